"""Describing patches of an image by histograms of gradient direction, at any rotation and scale."""

import math
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from aam.arrays import Array, Floats, Ints
from aam.kernels import kernel
from aam.views import View

SIDE = 16
"""Steps along a patch."""
CELLS = 4
DIRECTIONS = 8
LENGTH = CELLS * CELLS * DIRECTIONS
LONGEST_STEP = 0.12
"""In radii. Such a patch is about as wide as the object."""
STRIDE = 2.4
"""The most pixels of a pyramid level that one step may span before the next level takes over."""
FAINT = 30.0
"""Gradients that sum to less than this many times the image's contrast are not amplified."""

_AXES = np.array([1, 1j])
_GRID = SIDE + 2
_LANES = 8
_ROW = SIDE * _LANES
_V, _U = (np.indices((_GRID, _GRID)).reshape(2, -1) - (_GRID - 1) / 2).astype(np.float32)
_CELL_CENTRES = (np.arange(CELLS)[:, None] + 0.5) * SIDE / CELLS - 0.5
_POOL = np.maximum(1 - abs(np.arange(SIDE) - _CELL_CENTRES) * CELLS / SIDE, 0).astype(np.float32)


class Pyramid(NamedTuple):
    """An image at L levels, each half the size of the one before, in a form that kernels take."""

    finest: Floats
    """The first level's pixels, flat. They are shared with its view."""
    coarser: Floats
    """Those of the other levels, one after another."""
    extents: Ints
    """(L, 3) where each level begins in its array, its height and its width."""
    placements: Floats
    """(L, 3) each level's scale and offset, as in `View`."""
    contrast: float
    brightest: float


def build_pyramid(view: View, longest_step: float) -> Pyramid:
    """With levels enough for steps of up to `longest_step` image pixels."""
    levels = [view]
    while levels[-1].scale * longest_step > STRIDE and min(levels[-1].pixels.shape) > 4:
        levels.append(levels[-1].reduced(levels[-1].scale / 2))
    finest, *coarser = (level.pixels.ravel() for level in levels)
    starts = (0, *accumulate(map(len, coarser), initial=0))
    return Pyramid(
        finest,
        np.concatenate([finest[:0], *coarser]),
        np.array(
            [(start, *level.pixels.shape) for start, level in zip(starts, levels, strict=False)]
        ),
        np.array([(level.scale, *level.offset.tolist()) for level in levels]),
        *contrast_and_brightest(levels[-1].pixels),
    )


@kernel
def contrast_and_brightest(pixels: Floats) -> tuple[float, float]:
    """The standard deviation, or 1 for a blank, and the maximum."""
    flat = pixels.reshape(-1)
    total, squares, brightest = 0.0, 0.0, flat[0]
    for value in flat:
        brightest = value if value > brightest else brightest
    for i in range(len(flat)):
        difference = np.float64(flat[i] - brightest)
        total += difference
        squares += difference * difference
    variance = squares / len(flat) - (total / len(flat)) ** 2
    return math.sqrt(variance) if variance > 0 else 1.0, float(brightest)


def axes_of(poses: Array) -> Array:
    """(..., 2) where a unit step right and a unit step down lead in the image."""
    return np.multiply.outer(poses, _AXES)


def describe(
    pyramid: Pyramid, centres: Array, axes: Array, steps: Floats, beyond: Floats | None = None
) -> Floats:
    """(S, P, LENGTH) square roots of each patch's shares by cell row, direction and cell column.

    centres: (S, P) in image pixels. axes: (S, 2), see `axes_of`. steps: (P,) in units of the axes.
    beyond: (S,) the brightness outside the image, as a share of the brightest inside; where it
    is NaN or None the border is repeated.
    """
    beyond = np.full(len(centres), np.nan) if beyond is None else beyond * pyramid.brightest
    return histograms(pyramid, np.ascontiguousarray(centres), axes, steps, beyond)


@kernel
def histograms(
    pyramid: Pyramid, centres: Array, axes: Array, steps: Floats, beyond: Floats
) -> Floats:
    """`describe` for kernels, with `beyond` as a brightness.

    Several patches are interleaved in the buffers, to give the inner loops a length worth
    vectorising.
    """
    count, faint = centres.size, FAINT * pyramid.contrast
    out = np.empty((centres.shape[0], centres.shape[1], LENGTH), np.float32)
    zero, root2, one = np.float32(0), np.float32(2**0.5), np.uint64(1)
    corners = np.empty(_GRID * _GRID, np.uint32)
    fractions = np.empty((2, _GRID * _GRID), np.float32)
    grid = np.empty((1, _GRID * _GRID * _LANES), np.float32)
    votes = np.empty((1, DIRECTIONS * _ROW), np.float32)
    bands = np.empty((CELLS, DIRECTIONS * _ROW), np.float32)
    for i in range(grid.size):
        grid[0, i] = 0
    for first in range(0, count, _LANES):
        lanes = min(_LANES, count - first)
        for lane in range(lanes):
            s, p = divmod(first + lane, len(steps))
            level, span = 0, abs(axes[s, 0]) * steps[p]
            while level + 1 < len(pyramid.extents) and span * pyramid.placements[level, 0] > STRIDE:
                level += 1
            pixels = pyramid.coarser if level else pyramid.finest
            start, width = np.int32(pyramid.extents[level, 0]), np.int32(pyramid.extents[level, 2])
            right, bottom = np.float32(width - 1.01), np.float32(pyramid.extents[level, 1] - 1.01)
            scale, down = pyramid.placements[level, 0], np.uint64(width)
            step = steps[p] * scale
            x0 = np.float32(centres[s, p].real * scale + pyramid.placements[level, 1])
            y0 = np.float32(centres[s, p].imag * scale + pyramid.placements[level, 2])
            xu, yu = np.float32(axes[s, 0].real * step), np.float32(axes[s, 0].imag * step)
            xv, yv = np.float32(axes[s, 1].real * step), np.float32(axes[s, 1].imag * step)
            for i in range(_GRID * _GRID):
                x, y = x0 + xu * _U[i] + xv * _V[i], y0 + yu * _U[i] + yv * _V[i]
                # Written so that NaN, too, ends up inside the image.
                x, y = x if x > zero else zero, y if y > zero else zero
                x, y = x if x < right else right, y if y < bottom else bottom
                corners[i] = np.int32(np.int32(y) * width) + np.int32(x) + start
                fractions[0, i], fractions[1, i] = x - np.floor(x), y - np.floor(y)
            for i in range(_GRID * _GRID):
                corner, along = np.uint64(corners[i]), fractions[0, i]
                upper, lower = pixels[corner], pixels[corner + down]
                upper += along * (pixels[corner + one] - upper)
                lower += along * (pixels[corner + down + one] - lower)
                grid[0, i * _LANES + lane] = upper + fractions[1, i] * (lower - upper)
            if beyond[s] == beyond[s]:
                for i in range(_GRID * _GRID):
                    x, y = x0 + xu * _U[i] + xv * _V[i], y0 + yu * _U[i] + yv * _V[i]
                    if not (-0.5 < x < right + 0.5 and -0.5 < y < bottom + 0.5):
                        grid[0, i * _LANES + lane] = beyond[s]

        for band in range(CELLS):
            for i in range(DIRECTIONS * _ROW):
                bands[band, i] = 0
        for line in range(SIDE):
            for i in range(_ROW):
                at = ((line + 1) * _GRID + 1) * _LANES + i
                gx = grid[0, at + _LANES] - grid[0, at - _LANES]
                gy = grid[0, at + _GRID * _LANES] - grid[0, at - _GRID * _LANES]
                # A gradient is the sum of its parts along the two nearest of the eight directions.
                votes[0, i] = max(gx - abs(gy), zero)
                votes[0, _ROW + i] = root2 * max(min(gx, gy), zero)
                votes[0, 2 * _ROW + i] = max(gy - abs(gx), zero)
                votes[0, 3 * _ROW + i] = root2 * max(min(-gx, gy), zero)
                votes[0, 4 * _ROW + i] = max(-gx - abs(gy), zero)
                votes[0, 5 * _ROW + i] = root2 * max(min(-gx, -gy), zero)
                votes[0, 6 * _ROW + i] = max(-gy - abs(gx), zero)
                votes[0, 7 * _ROW + i] = root2 * max(min(gx, -gy), zero)
            for band in range(CELLS):
                weight = _POOL[band, line]
                if weight > 0:
                    for i in range(DIRECTIONS * _ROW):
                        bands[band, i] += weight * votes[0, i]

        for lane in range(lanes):
            s, p = divmod(first + lane, len(steps))
            energy = np.float32(faint)
            for band in range(CELLS):
                for direction in range(DIRECTIONS):
                    for cell in range(CELLS):
                        total = zero
                        for i in range(SIDE):
                            if _POOL[cell, i] > 0:
                                total += (
                                    _POOL[cell, i]
                                    * bands[band, direction * _ROW + i * _LANES + lane]
                                )
                        out[s, p, (band * DIRECTIONS + direction) * CELLS + cell] = total
                        energy += total
            for i in range(LENGTH):
                out[s, p, i] = np.sqrt(out[s, p, i] / energy)
    return out
