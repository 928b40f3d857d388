"""Loading a study's images before they are asked for."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, TypeVar

from aam.errors import TruemarkError
from annotate.images.boxes import Cutout
from annotate.study.view import Study

T = TypeVar("T")
_KEPT = 4


class ReadAhead(Generic[T]):
    """Keeps the last few images, each as `prepare` has made it from its pixels."""

    def __init__(self, study: Study, prepare: Callable[[Cutout], T]) -> None:
        self._study, self._prepare = study, prepare
        self._pool = ThreadPoolExecutor(2)
        self._loads: dict[object, Future[T]] = {}

    def expect(self, names: Iterable[str]) -> None:
        """Begin to load these."""
        for name in names:
            self.load(name)

    def get(self, name: str) -> T:
        """The prepared image, waiting for it if need be."""
        try:
            return self.load(name).result()
        except TruemarkError:
            self._loads.pop(self._key(name), None)
            raise

    def load(self, name: str) -> Future[T]:
        """The prepared image, as it will be."""
        key = self._key(name)
        load = self._loads.pop(key, None) or self._pool.submit(
            lambda: self._prepare(self._study.cutout(name))
        )
        self._loads[key] = load
        if len(self._loads) > _KEPT:
            self._loads.pop(next(iter(self._loads))).cancel()
        return load

    def _key(self, name: str) -> object:
        """A box that has been moved is read again."""
        entry = self._study.image(name)
        return entry.id, entry.box
