"""Grey, cropped and properly reduced views of an image: the only pixels that fitters see."""

import math
from dataclasses import dataclass

import numpy as np

from aam.arrays import Array, Floats
from aam.errors import TruemarkError
from aam.kernels import kernel

Box = tuple[float, float, float, float]
"""Left, top, right, bottom."""

_NO_DATA = 1e15
"""Larger values, like NaN, mark missing pixels; their squares would overflow."""
_GREY = np.ones(1, np.float32)
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


@dataclass(frozen=True, eq=False)
class View:
    """Part of an image, whose point p lies at p * scale + offset in `pixels`."""

    pixels: Floats
    """(height, width) float32, at least 2 x 2, on the image's own scale of brightness."""
    scale: float
    offset: Floats

    def from_image(self, points: Floats) -> Floats:
        return points * self.scale + self.offset

    def to_image(self, points: Floats) -> Floats:
        return (points - self.offset) / self.scale

    def reduced(self, scale: float, box: Box | None = None) -> "View":
        """`reduce` from this view; `scale` and `box` still refer to the original image."""
        if box is not None:
            (left, top), (right, bottom) = self.from_image(np.reshape(box, (2, 2)))
            box = left, top, right, bottom
        inner = reduce(self.pixels, scale / self.scale, box, finite=True)
        return View(inner.pixels, inner.scale * self.scale, inner.from_image(self.offset))

    def flipped(self) -> "View":
        """Of the image in which x has become -x."""
        offset = np.array([self.pixels.shape[1] - 1 - self.offset[0], self.offset[1]])
        return View(np.ascontiguousarray(self.pixels[:, ::-1]), self.scale, offset)

    def at(self, places: Array) -> Floats:
        """The brightness at complex places in the image. Beyond the edge, the edge continues."""
        inside = places.ravel() * self.scale + complex(*self.offset)
        out = np.empty(places.size, np.float32)
        interpolate(
            self.pixels, inside.real.astype(np.float32), inside.imag.astype(np.float32), out
        )
        return out.reshape(places.shape)


def checked_image(image: Array) -> Array:
    """(height, width) or (height, width, 3), without any alpha channel."""
    image = np.asarray(image)
    if image.ndim == 3 and 1 <= image.shape[2] <= 4:
        image = image[..., :3] if image.shape[2] >= 3 else image[..., 0]
    elif image.ndim != 2:
        raise TruemarkError(
            f"An image must be (height, width) or (height, width, 3), not {image.shape}."
        )
    if image.dtype.kind not in "buif" or image.size == 0:
        raise TruemarkError(
            f"An image of shape {image.shape} and type {image.dtype} has no pixels."
        )
    return image


def box_around(shape: Floats, margin: float) -> Box:
    """The bounds of (V, 2) points, none of them NaN, widened by `margin` pixels."""
    x, y = shape.T.tolist()
    return min(x) - margin, min(y) - margin, max(x) + margin, max(y) + margin


def reduce(image: Array, scale: float, box: Box | None = None, *, finite: bool = False) -> View:
    """The part of a grey or RGB image inside `box`, shrunk by `scale` under a tent filter.

    It is never enlarged, so read the scale off the result. Time goes with the box, not the image.
    `finite` promises float32 pixels of which none is missing.
    """
    scale = min(float(scale), 1.0)
    height, width = image.shape[:2]
    left, top, right, bottom = box or (0, 0, width, height)
    left, right = _span(left, right, width)
    top, bottom = _span(top, bottom, height)
    shape = max(2, math.ceil((bottom - top) * scale)), max(2, math.ceil((right - left) * scale))
    offset = np.array([(0.5 - left) * scale - 0.5, (0.5 - top) * scale - 0.5])

    if not ((finite or image.dtype == np.uint8) and image.flags.c_contiguous):
        image = image[top:bottom, left:right]
        left, top, right, bottom = 0, 0, right - left, bottom - top
        image = np.ascontiguousarray(image, np.uint8 if image.dtype == np.uint8 else np.float32)
        if image.dtype != np.uint8 and not -_NO_DATA < image.min() <= image.max() < _NO_DATA:
            image = np.where(abs(image) < _NO_DATA, image, 0)
    rows = image.reshape(len(image), -1)
    # Numba would compile once for writable arrays and again for read-only ones.
    rows.flags.writeable = False
    pixels = np.empty(shape, np.float32)
    _shrink(rows, _GREY if image.ndim == 2 else _LUMA, left, top, right, bottom, scale, pixels)
    return View(pixels, scale, offset)


def _span(low: float, high: float, size: int) -> tuple[int, int]:
    first = min(max(math.floor(low), 0), size - 1)
    return first, min(max(math.ceil(high) + 1, first + 1), size)


@kernel
def _tent(count: int, size: int, scale: float) -> tuple[Array, Array]:
    """For each of `count` outputs, the first of `size` inputs that it draws on, and the weights."""
    taps = min(math.ceil(2 / scale), size)
    first = np.empty(count, np.uint32)
    weights = np.empty((count, taps), np.float32)
    for i in range(count):
        centre = min((i + 0.5) / scale - 0.5, size - 1.0)
        start = min(max(math.floor(centre - 1 / scale) + 1, 0), size - taps)
        first[i] = start
        total = 0.0
        for k in range(taps):
            weights[i, k] = max(1 - abs(start + k - centre) * scale, 0.0)
            total += weights[i, k]
        for k in range(taps):
            weights[i, k] /= total
    return first, weights


@kernel
def _shrink(
    rows: Array, luma: Array, left: int, top: int, right: int, bottom: int, scale: float, out: Array
) -> None:
    """Down the columns first, since that pass vectorises and leaves less for the other."""
    height, width = out.shape
    channels = len(luma)
    first_row, row_weights = _tent(height, bottom - top, scale)
    first_column, column_weights = _tent(width, right - left, scale)
    lines = np.empty((4, (right - left) * channels), np.float32)
    for first in range(0, height, 4):
        for y in range(first, first + 4):
            line, last = lines[y - first], min(y, height - 1)
            for x in range(len(line)):
                line[x] = 0
            for k in range(row_weights.shape[1]):
                weight = row_weights[last, k]
                if weight > 0:
                    source = rows[top + first_row[last] + k][left * channels :]
                    for x in range(len(line)):
                        line[x] += weight * np.float32(source[x])
            if channels == 3:
                for x in range(right - left):
                    line[x] = (
                        luma[0] * line[3 * x]
                        + luma[1] * line[3 * x + 1]
                        + luma[2] * line[3 * x + 2]
                    )
            if scale == 1 and width == right - left:
                for x in range(width):
                    out[last, x] = line[x]
        if scale == 1 and width == right - left:
            continue
        # Four rows at once share the look-up of the columns and their weights.
        below = np.minimum(np.arange(first, first + 4), height - 1)
        for x in range(width):
            a = b = c = d = np.float32(0)
            for k in range(column_weights.shape[1]):
                weight, at = column_weights[x, k], np.uint64(first_column[x] + k)
                a, b = a + weight * lines[0, at], b + weight * lines[1, at]
                c, d = c + weight * lines[2, at], d + weight * lines[3, at]
            out[first, x], out[np.uint64(below[1]), x] = a, b
            out[np.uint64(below[2]), x], out[np.uint64(below[3]), x] = c, d


@kernel
def interpolate(pixels: Floats, xs: Floats, ys: Floats, out: Floats) -> None:
    """Bilinear, in passes of which all but the look-up vectorise. Overwrites xs and ys."""
    height, width = pixels.shape
    zero, inside = np.float32(0), np.float32(1 - 1e-6)
    right, bottom = np.float32(width - 1) * inside, np.float32(height - 1) * inside
    corners = np.empty(len(out), np.uint32)
    for i in range(len(out)):
        # Written so that NaN lands on zero.
        x, y = xs[i] if xs[i] > zero else zero, ys[i] if ys[i] > zero else zero
        x, y = x if x < right else right, y if y < bottom else bottom
        column, row = np.int32(x), np.int32(y)
        xs[i], ys[i] = x - np.float32(column), y - np.float32(row)
        corners[i] = row * np.int32(width) + column
    flat, one, down = pixels.reshape(-1), np.uint64(1), np.uint64(width)
    for i in range(len(out)):
        at = np.uint64(corners[i])
        upper = flat[at] + xs[i] * (flat[at + one] - flat[at])
        lower = flat[at + down] + xs[i] * (flat[at + down + one] - flat[at + down])
        out[i] = upper + ys[i] * (lower - upper)
