"""A whole image as a grid of cells, each a histogram of gradient direction."""

import numpy as np

from aam.arrays import Floats
from aam.fitters.cascade.patches import DIRECTIONS, FAINT
from aam.kernels import kernel

CELL_PIXELS = 4

_TENT = np.array([1, 3, 5, 7, 7, 5, 3, 1], np.float32) / 8
_NEIGHBOURHOOD = 16 / 9
"""Makes the 3 x 3 cells around a cell weigh as much as the 4 x 4 of a patch."""


def gradient_cells(pixels: Floats, contrast: float) -> Floats:
    """(rows, columns, DIRECTIONS): the cascade's patch features, with every cell computed once.

    The first cell begins at the top left corner of `pixels`.
    """
    rows, columns = (max(side // CELL_PIXELS, 1) for side in pixels.shape)
    cells = np.empty((rows, columns, DIRECTIONS), np.float32)
    _pool(pixels, cells)
    _normalise(cells, np.float32(FAINT * contrast))
    return cells


@kernel
def _pool(pixels: Floats, cells: Floats) -> None:
    """Down the columns first, in bands of which two are open at a time."""
    height, width = pixels.shape
    rows, columns = cells.shape[:2]
    zero, root2 = np.float32(0), np.float32(2**0.5)
    length = max(width, CELL_PIXELS * columns) + CELL_PIXELS
    votes = np.zeros((DIRECTIONS, length), np.float32)
    bands = np.zeros((2, DIRECTIONS * length), np.float32)
    across, down = np.zeros(length, np.float32), np.zeros(length, np.float32)
    flat = votes.reshape(-1)
    for group in range(rows + 1):
        opening, closing = bands[group % 2], bands[1 - group % 2]
        opening[:] = 0
        for line in range(CELL_PIXELS):
            y = CELL_PIXELS * group + line - 2
            if not 0 < y < height - 1:
                continue
            above, row, below = pixels[y - 1], pixels[y], pixels[y + 1]
            for x in range(width - 2):
                across[x + 3] = row[x + 2] - row[x]
                down[x + 3] = below[x + 1] - above[x + 1]
            for x in range(length):
                gx, gy = across[x], down[x]
                votes[0, x], votes[4, x] = max(gx - abs(gy), zero), max(-gx - abs(gy), zero)
                votes[2, x], votes[6, x] = max(gy - abs(gx), zero), max(-gy - abs(gx), zero)
            for x in range(length):
                gx, gy = root2 * across[x], root2 * down[x]
                votes[1, x], votes[3, x] = max(min(gx, gy), zero), max(min(-gx, gy), zero)
                votes[5, x], votes[7, x] = max(min(-gx, -gy), zero), max(min(gx, -gy), zero)
            rising, falling = _TENT[line], _TENT[CELL_PIXELS + line]
            for i in range(len(flat)):
                opening[i] += rising * flat[i]
                closing[i] += falling * flat[i]
        if group:
            for direction in range(DIRECTIONS):
                band = closing[direction * length :]
                for column in range(columns):
                    total = zero
                    for i in range(2 * CELL_PIXELS):
                        total += _TENT[i] * band[CELL_PIXELS * column + i]
                    cells[group - 1, column, direction] = total


@kernel
def _normalise(cells: Floats, faint: float) -> None:
    rows, columns = cells.shape[:2]
    energy = np.zeros((rows + 2, columns + 2), np.float32)
    for y in range(rows):
        for x in range(columns):
            total = np.float32(0)
            for direction in range(DIRECTIONS):
                total += cells[y, x, direction]
            energy[y + 1, x + 1] = total
    for y in range(rows):
        for x in range(columns):
            total = np.float32(0)
            for i in range(3):
                for j in range(3):
                    total += energy[y + i, x + j]
            gain = np.float32(1 / (_NEIGHBOURHOOD * total + faint))
            for direction in range(DIRECTIONS):
                cells[y, x, direction] = np.sqrt(gain * cells[y, x, direction])
