"""Loading a study's images before they are asked for."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, TypeVar

from aam.arrays import Array
from aam.errors import TruemarkError
from annotate.study.view import Study

T = TypeVar("T")
_KEPT = 4


class ReadAhead(Generic[T]):
    """Keeps the last few images, each as `prepare` has made it from its pixels."""

    def __init__(self, study: Study, prepare: Callable[[Array], T]) -> None:
        self._study, self._prepare = study, prepare
        self._pool = ThreadPoolExecutor(2)
        self._loads: dict[str, Future[T]] = {}

    def expect(self, names: Iterable[str]) -> None:
        """Begin to load these."""
        for name in names:
            self.load(name)

    def get(self, name: str) -> T:
        """The prepared image, waiting for it if need be."""
        try:
            return self.load(name).result()
        except TruemarkError:
            self._loads.pop(self._study.image(name).id, None)
            raise

    def load(self, name: str) -> Future[T]:
        """The prepared image, as it will be."""
        id = self._study.image(name).id
        load = self._loads.pop(id, None) or self._pool.submit(
            lambda: self._prepare(self._study.pixels(name))
        )
        self._loads[id] = load
        if len(self._loads) > _KEPT:
            self._loads.pop(next(iter(self._loads))).cancel()
        return load
