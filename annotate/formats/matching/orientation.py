"""Between a photograph's stored pixels and the upright ones that its EXIF orientation asks for."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

import numpy as np

from aam.arrays import Array, Floats, Ints, Mask
from aam.errors import TruemarkError

UPRIGHT = 1
_FIRST_TRANSPOSED = 5
_MIRRORS_X, _MIRRORS_Y = (2, 3, 6, 7), (3, 4, 7, 8)


def orientations(names: Iterable[str], files: Mapping[str, str]) -> Ints:
    """From 1 to 8 for each image. One whose file is not at hand counts as upright."""
    return np.array(
        [_orientation(files[name]) if name in files else UPRIGHT for name in names], int
    )


def is_transposed(orientation: Ints) -> Mask:
    """Whether the stored width is the upright height."""
    return orientation >= _FIRST_TRANSPOSED


def stored_size(size: Array, orientation: Ints) -> Array:
    """(L, 2) from the upright width and height."""
    return np.where(is_transposed(orientation)[:, None], size[:, ::-1], size)


def to_upright(points: Floats, size: Array, orientation: Ints) -> Floats:
    """points: (L, V, 2) in stored pixels. size: (L, 2), upright. orientation: (L,)."""
    return _mirrored(_transposed(points, orientation), size, orientation)


def to_stored(points: Floats, size: Array, orientation: Ints) -> Floats:
    """The inverse of `to_upright`."""
    return _transposed(_mirrored(points, size, orientation), orientation)


def _transposed(points: Floats, orientation: Ints) -> Floats:
    return np.where(is_transposed(orientation)[:, None, None], points[..., ::-1], points)


def _mirrored(points: Floats, size: Array, orientation: Ints) -> Floats:
    mirrors = np.stack([np.isin(orientation, _MIRRORS_X), np.isin(orientation, _MIRRORS_Y)], -1)
    return np.where(mirrors[:, None], size[:, None] - 1 - points, points)


def _orientation(path: str) -> int:
    from annotate.images.pixels import exif_orientation

    with suppress(TruemarkError):
        return exif_orientation(path)
    return UPRIGHT
