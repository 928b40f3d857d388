"""Loading a study's images before they are asked for, and checking that they are the right ones."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, TypeVar

from aam.arrays import Array
from aam.errors import TruemarkError
from annotate.study.view import Study

T = TypeVar("T")
_KEPT = 4


class ReadAhead(Generic[T]):
    def __init__(self, study: Study, prepare: Callable[[Array], T]) -> None:
        self._study, self._prepare = study, prepare
        self._pool = ThreadPoolExecutor(2)
        self._loads: dict[str, Future[T]] = {}

    def expect(self, names: Iterable[str]) -> None:
        for name in names:
            self._load(name)

    def get(self, name: str) -> T:
        try:
            return self._load(name).result()
        except TruemarkError:
            self._loads.pop(self._study.image(name).id, None)
            raise

    def _load(self, name: str) -> Future[T]:
        id = self._study.image(name).id
        load = self._loads.pop(id, None) or self._pool.submit(
            lambda: self._prepare(self._study.pixels(name))
        )
        self._loads[id] = load
        if len(self._loads) > _KEPT:
            self._loads.pop(next(iter(self._loads))).cancel()
        return load
