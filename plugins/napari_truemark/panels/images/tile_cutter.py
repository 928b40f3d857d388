"""Cutting small pictures out of a study's images, in the background, as they scroll into sight."""

import threading
from collections import OrderedDict, deque
from collections.abc import Callable, Hashable, Iterable
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from PIL import Image
from qtpy.QtGui import QImage

from aam.arrays import Array, Floats
from aam.errors import TruemarkError
from aam.progress import Progress
from aam.threads import cores
from annotate.images.contrast import as_bytes
from annotate.study.catalogue import ImageEntry
from napari_truemark.jobs import Job
from napari_truemark.widgets.pixmaps import to_qimage
from napari_truemark.widgets.tile_grid import BACKGROUND
from napari_truemark.workspace import Workspace

T = TypeVar("T")
_TILE_BYTES, _REDUCED_BYTES = 100e6, 300e6
_MOST_THREADS = 3


class Cut(NamedTuple):
    """A tile of an image. Across the tile, x runs from -1 to 1, and y is to the same scale."""

    image: ImageEntry
    linear: tuple[float, ...]
    shift: tuple[float, ...]
    """The tile's point t shows the image's pixel linear @ t + shift."""
    width: int
    height: int

    @classmethod
    def of(cls, image: ImageEntry, linear: Floats, shift: Floats, width: int, height: int) -> "Cut":
        """From a (2, 2) and a (2,) array."""
        return cls(image, tuple(linear.ravel().tolist()), tuple(shift.tolist()), width, height)

    @property
    def step(self) -> Floats:
        """(2, 2): how far in the image one pixel of the tile goes."""
        return np.reshape(self.linear, (2, 2)) * 2 / self.width

    @property
    def reduction(self) -> int:
        """How many times smaller the image may be made, at no loss to the tile."""
        return max(int(np.linalg.norm(self.step[:, 0])), 1)


class _Reduced(NamedTuple):
    image: Image.Image
    reduction: int
    origin: tuple[int, int]


class TileCutter:
    """Holds the tiles of one study. `fresh` is set whenever another has been cut."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.fresh = False
        self._wanted: deque[Cut] = deque()
        self._cutting: set[Cut] = set()
        self._jobs: list[Job] = []
        self._tiles: _Cache[QImage] = _Cache(_TILE_BYTES, QImage.sizeInBytes)
        # So that the next landmark's sheet need not decode the same photographs again.
        self._reduced: _Cache[_Reduced] = _Cache(
            _REDUCED_BYTES, lambda kept: 4 * kept.image.width * kept.image.height
        )

    def get(self, cut: Cut) -> QImage | None:
        """None until it has been cut, and a null image if its file cannot be read."""
        return self._tiles.get(cut)

    @property
    def idle(self) -> bool:
        """Whether every tile that was asked for has been cut."""
        return not (self._wanted or self._cutting)

    def want(self, cuts: Iterable[Cut]) -> None:
        """Cut these next, in place of any that are still waiting."""
        self._wanted = deque(x for x in cuts if self.get(x) is None and x not in self._cutting)
        self._jobs = [job for job in self._jobs if not (job.cancelled or job.future.done())]
        while len(self._jobs) < min(len(self._wanted), cores(), _MOST_THREADS):
            self._jobs.append(self._workspace.run("", self._work, lambda _: self._carry_on()))

    def _carry_on(self) -> None:
        """For tiles that were asked for just as a thread ran out of work."""
        self.want(self._wanted.copy())

    def _work(self, progress: Progress) -> None:
        while True:
            progress("", 0, 0)
            try:
                cut = self._wanted.popleft()
            except IndexError:
                return
            self._cutting.add(cut)
            try:
                self._tiles.put(cut, to_qimage(_cut_out(self._reduce(cut), cut)))
            except TruemarkError:
                self._tiles.put(cut, QImage())
            self._cutting.discard(cut)
            self.fresh = True

    def _reduce(self, cut: Cut) -> _Reduced:
        kept = self._reduced.get(cut.image)
        if kept is None or not kept.reduction <= cut.reduction:
            cutout = self._workspace.study.cutout(cut.image.name)
            image = Image.fromarray(as_bytes(cutout.pixels, cutout.window))
            kept = _Reduced(image.reduce(cut.reduction), cut.reduction, cutout.origin)
            self._reduced.put(cut.image, kept)
        further = cut.reduction // kept.reduction
        return _Reduced(kept.image.reduce(further), kept.reduction * further, kept.origin)


def _cut_out(source: _Reduced, cut: Cut) -> Array:
    # Pillow measures from a pixel's corner, and we from its centre.
    corner = (
        np.subtract(cut.shift, source.origin) + 0.5 - cut.step @ [cut.width / 2, cut.height / 2]
    )
    matrix = np.column_stack([cut.step, corner]) / source.reduction
    tile = source.image.transform(
        (cut.width, cut.height),
        Image.Transform.AFFINE,
        matrix.ravel().tolist(),
        Image.Resampling.BILINEAR,
        fillcolor=BACKGROUND,
    )
    return np.asarray(tile)


class _Cache(Generic[T]):
    """Forgets what was used longest ago, once it holds more than `capacity` bytes."""

    def __init__(self, capacity: float, size: Callable[[T], int]) -> None:
        self._room, self._size = capacity, size
        self._items: OrderedDict[Hashable, T] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> T | None:
        with self._lock:
            if key in self._items:
                self._items.move_to_end(key)
            return self._items.get(key)

    def put(self, key: Hashable, item: T) -> None:
        with self._lock:
            if key in self._items:
                self._room += self._size(self._items.pop(key))
            self._items[key] = item
            self._room -= self._size(item)
            while self._room < 0:
                _, oldest = self._items.popitem(last=False)
                self._room += self._size(oldest)
