"""Whether points lie on their images' features, judged with no other labels to go by.

A landmark looks alike on every image, and more so at its own place than at the place that it has
on another image. Points that are flipped or resized lose that advantage.
"""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from aam.arrays import Floats, Ints, evenly
from aam.errors import TruemarkError
from aam.shape.procrustes import align, as_complex, mean_shape, radius
from aam.threads import in_threads
from annotate.images.frames import once_per_file
from annotate.images.names import photograph_of
from annotate.labels import Labels

_LEAST_IMAGES, _MOST_IMAGES = 8, 12
_LEAST_LANDMARKS, _MOST_LANDMARKS = 3, 20
_LONGEST_SIDE = 1024
_PATCH_SIDE = 7
_PATCH_REACH = 0.25
"""From a patch's centre to its edge, as a share of the shape's radius."""
_FLAT = 0.05
"""A patch with less contrast than this share of its image's counts for little."""
_CLEAR, _FAR_BETTER = 0.15, 1.5
_SURE = 4
"""Standard errors."""

_STEPS = np.linspace(-1, 1, _PATCH_SIDE)
_GRID = (_STEPS + 1j * _STEPS[:, None]).ravel()
_SLOPES = np.linalg.qr(np.stack([np.ones(len(_GRID)), _GRID.real, _GRID.imag], 1))[0]


class Advantage(NamedTuple):
    """How much better the landmarks' patches correlate at their own places than at others'."""

    mean: float
    standard_error: float

    @property
    def is_clear(self) -> bool:
        """Whether the points do lie on features that the images share."""
        return self.mean >= max(_CLEAR, _SURE * self.standard_error)

    def outdoes(self, other: "Advantage") -> bool:
        """Whether it is clear, and far beyond the other."""
        doubt = np.hypot(self.standard_error, other.standard_error)
        is_beyond = self.mean >= max(_FAR_BETTER * other.mean, other.mean + _SURE * doubt)
        return self.is_clear and bool(is_beyond)


class _Thumbnail(NamedTuple):
    sums: Floats
    """The summed-area table of its grey values, which have a standard deviation of 1."""
    reduction: int


class PixelEvidence:
    """A few labellings of different images, with those images' pixels."""

    def __init__(self, points: Floats, size: Ints, thumbnails: list[_Thumbnail]) -> None:
        self.points, self.size, self._thumbnails = points, size[:, None], thumbnails
        self.as_read = self.advantage(points)

    @classmethod
    def of(cls, labels: Labels, files: Mapping[str, str]) -> Self | None:
        """None if too few of the images are at hand."""
        if len(files) < _LEAST_IMAGES:
            return None
        points = labels.points[:, evenly(len(labels.landmarks), _MOST_LANDMARKS)]
        is_shape = ((~np.isnan(points[..., 0])).sum(1) >= _LEAST_LANDMARKS) & (radius(points) > 0)
        by_file = {}
        for row in np.flatnonzero(is_shape).tolist():
            name = labels.images[labels.image[row]]
            by_file[files.get(name) or files.get(photograph_of(name))] = row
        paths = [path for path in by_file if path]
        if len(paths) < _LEAST_IMAGES:
            return None
        paths = [paths[n] for n in evenly(len(paths), _MOST_IMAGES)]
        read = zip(paths, in_threads(_readable_thumbnail, paths), strict=True)
        found = {by_file[path]: thumbnail for path, thumbnail in read if thumbnail}
        if len(found) < _LEAST_IMAGES:
            return None
        rows = list(found)
        return cls(points[rows], labels.size[labels.image[rows]], list(found.values()))

    def advantage(self, points: Floats) -> Advantage:
        """Of another reading of `self.points`, in the same order."""
        poses = align(mean_shape(points, reflect=True), points, reflect=True)
        grids = np.where(poses.mirrors[:, None], _GRID.conj(), _GRID)
        grids = grids * _PATCH_REACH * poses.factor[:, None]
        own = self._correlations(points, grids)
        others = [
            self._correlations(
                np.roll(points / self.size, shift, 0) * self.size, np.roll(grids, shift, 0)
            )
            for shift in (1, 2)
        ]
        gains = own - np.mean(others, 0)
        return Advantage(float(gains.mean()), float(gains.std(ddof=1) / np.sqrt(len(gains))))

    def _correlations(self, points: Floats, grids: Floats) -> Floats:
        """(L,) of each image's patches with the other images' patches of the same landmarks."""
        patches = np.array(list(map(_patches, self._thumbnails, points, grids)))
        patches -= patches @ _SLOPES @ _SLOPES.T
        patches /= np.linalg.norm(patches, axis=-1, keepdims=True) + _FLAT * _PATCH_SIDE
        with_others = (patches * (patches.sum(0) - patches)).sum(-1) / (len(patches) - 1)
        return np.asarray(with_others.mean(1))


def _patches(thumbnail: _Thumbnail, shape: Floats, grid: Floats) -> Floats:
    """(V, cells) mean grey values; flat for a missing point."""
    sums, reduction = thumbnail
    is_placed = ~np.isnan(shape[:, 0])
    centres = (np.nan_to_num(as_complex(shape))[:, None] + grid + 0.5 + 0.5j) / reduction
    side = int(np.clip(round(abs(grid[1] - grid[0]) / reduction), 1, min(sums.shape) - 1))
    top, left = (
        np.rint(place - side / 2).clip(0, length - 1 - side).astype(int)
        for place, length in zip((centres.imag, centres.real), sums.shape, strict=True)
    )
    bottom, right = top + side, left + side
    total = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
    return np.where(is_placed[:, None], total / side**2, 0)


def _readable_thumbnail(path: str) -> _Thumbnail | None:
    with suppress(TruemarkError, OSError):
        return _thumbnail(Path(path))
    return None


# The import dialog reads a file again at each change of an option.
@once_per_file(kept=_MOST_IMAGES)
def _thumbnail(path: Path) -> _Thumbnail:
    from annotate.images.pixels import load_image

    pixels = load_image(path)
    reduction = -(-max(pixels.shape) // _LONGEST_SIDE)
    pixels = pixels[reduction // 2 :: reduction, reduction // 2 :: reduction]
    grey = np.atleast_3d(pixels).mean(2, dtype=float)
    grey = (grey - grey.mean()) / (grey.std() or 1)
    return _Thumbnail(np.pad(grey.cumsum(0).cumsum(1), (1, 0)).astype(np.float32), reduction)
