"""Between a photograph's stored pixels and the upright ones that its EXIF orientation asks for."""

import numpy as np

from aam.arrays import Array, Floats, Ints, Mask

UPRIGHT = 1
TRANSPOSED = (5, 6, 7, 8)
"""The orientations whose stored width is the upright height."""
_MIRRORS_X, _MIRRORS_Y = (2, 3, 6, 7), (3, 4, 7, 8)


def upright_pixels(pixels: Array, orientation: int) -> Array:
    """A view of the stored pixels."""
    if orientation in TRANSPOSED:
        pixels = pixels.swapaxes(0, 1)
    if orientation in _MIRRORS_X:
        pixels = pixels[:, ::-1]
    return pixels[::-1] if orientation in _MIRRORS_Y else pixels


def is_transposed(orientation: Ints) -> Mask:
    return np.isin(orientation, TRANSPOSED)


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
