"""A coarse picture of the whole object in gradient directions, to slide over an image."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve

from aam.arrays import Array, Floats, Ints
from aam.fitters.cascade.patches import (
    CELLS,
    DIRECTIONS,
    SIDE,
    Pyramid,
    axes_of,
    build_pyramid,
    describe,
)
from aam.kernels import kernel
from aam.shape.procrustes import as_complex, poses_of
from aam.training_set import TrainingSet

CELL = 0.25
"""In radii."""
STEP = CELL * CELLS / SIDE
ROTATION_STEP, SCALE_STEP = math.radians(15), 1.2
"""Between the poses that a search tries."""
MARGIN, LEAST_REACH, MOST_REACH = 0.35, 0.9, 2.2
"""In radii: the window's room around the landmarks, and how far it reaches from their centre."""
MOST_IMAGES, OBJECT_WINDOWS, OTHER_WINDOWS = 300, 200, 1000
SHRINKAGE = 1.0


@dataclass(frozen=True, eq=False)
class Detector:
    weights: Floats
    """(rows, columns, DIRECTIONS), on cells less `neutral`."""
    neutral: float
    """The mean value of a cell, which is what lies outside an image."""
    corner: Floats
    """x and y of the window's top left corner, in radii from the object's centre."""


def learn_detector(data: TrainingSet, mean: Array, random: np.random.Generator) -> Detector:
    """The linear discriminant between windows on the object and windows at any other pose."""
    points = np.stack([mean.real, mean.imag])
    low = -np.clip(MARGIN - points.min(1), LEAST_REACH, MOST_REACH)
    high = np.clip(MARGIN + points.max(1), LEAST_REACH, MOST_REACH)
    columns, rows = np.round((high - low) / (2 * CELL)).astype(int).tolist()
    corner = (low + high) / 2 - CELL * np.array([columns, rows])
    grid = complex(*corner) + _patch_grid(rows, columns)

    chosen = random.permutation(len(data))[:MOST_IMAGES]
    near, anywhere = (-(-count // len(chosen)) for count in (OBJECT_WINDOWS, OTHER_WINDOWS))
    windows = []
    for i in chosen:
        shape = as_complex(data.shapes[i])
        pose = poses_of(shape, mean)
        x, y, rotation, growth = random.uniform(-0.5, 0.5, (4, near + anywhere))
        centres = shape.mean() + pose * CELL * (x + 1j * y)
        # Of the other windows, half are near misses and half lie anywhere in the image.
        centres[near:] += 12 * pose * CELL * (x + 1j * y)[near:]
        width, height = data.sizes[i]
        centres[near::2] = ((x + 0.5) * width + 1j * (y + 0.5) * height)[near::2]
        rotation[near:] *= 2 * np.pi / ROTATION_STEP
        growth[near:] *= 4
        poses = pose * SCALE_STEP**growth * np.exp(1j * ROTATION_STEP * rotation)
        pyramid = build_pyramid(data.overviews[i], STEP * abs(poses).max())
        places = centres[:, None, None] + poses[:, None, None] * grid
        cells = describe(
            pyramid, places.reshape(len(poses), -1), axes_of(poses), np.full(grid.size, STEP)
        )
        cells[~_inside(places, data.sizes[i]).reshape(len(poses), -1)] = np.nan
        windows.append(_middle_cells(cells.reshape(*places.shape, -1)).reshape(len(poses), -1))
    seen = np.array(windows)
    neutral = float(np.nanmean(seen))
    seen = np.nan_to_num(seen - neutral)
    objects, others = (part.reshape(-1, seen.shape[-1]) for part in np.split(seen, [near], 1))
    difference = objects.mean(0) - others.mean(0)
    spread = np.vstack([objects - objects.mean(0), others - others.mean(0)])
    scatter = spread.T @ spread
    scatter[np.diag_indices_from(scatter)] += SHRINKAGE * scatter.diagonal().mean() + 1e-3
    weights = solve(scatter, difference, assume_a="pos", check_finite=False)
    return Detector(weights.reshape(2 * rows, 2 * columns, DIRECTIONS), neutral, corner)


def best_places(
    detector: Detector, pyramid: Pyramid, size: Ints, pose: complex, count: int
) -> list[tuple[float, complex]]:
    """The `count` best (score, centre) at this pose, in an image of (width, height)."""
    width, height = size.tolist()
    corners = np.array([0, width, 1j * height, width + 1j * height]) / pose
    origin = complex(corners.real.min(), corners.imag.min())
    rows, columns = (math.ceil(np.ptp(v) / (2 * CELL)) for v in (corners.imag, corners.real))
    places = pose * (origin + _patch_grid(rows, columns))
    inside = _inside(places, size)
    found = describe(
        pyramid, places[inside][None], axes_of(np.array([pose])), np.full(inside.sum(), STEP)
    )
    patches = np.zeros((rows, columns, found.shape[-1]), np.float32)
    patches[inside] = found[0] - detector.neutral

    # Padded so that the object's centre, not its whole window, must lie in the image.
    left, top = np.round(-detector.corner / CELL).astype(int).tolist()
    tall, wide = detector.weights.shape[:2]
    cells = np.zeros((2 * rows + tall, 2 * columns + wide, DIRECTIONS), np.float32)
    cells[top : top + 2 * rows, left : left + 2 * columns] = _middle_cells(patches)
    scores = np.empty((2 * rows, 2 * columns), np.float32)
    _correlate(cells.reshape(len(cells), -1), detector.weights.reshape(tall, -1), scores)

    best = []
    for _ in range(count):
        y, x = divmod(int(scores.argmax()), 2 * columns)
        window = origin + CELL * complex(x - left, y - top)
        best.append((float(scores[y, x]), pose * (window - complex(*detector.corner))))
        scores[max(y - 2, 0) : y + 3, max(x - 2, 0) : x + 3] = -np.inf
    return best


def _patch_grid(rows: int, columns: int) -> Array:
    """The centres of patches whose middle 2 x 2 cells tile the plane from the origin, in radii."""
    y, x = np.indices((rows, columns))
    return CELL * (2 * x + 1 + 1j * (2 * y + 1))


def _middle_cells(patches: Floats) -> Floats:
    """(..., 2 rows, 2 columns, DIRECTIONS) from (..., rows, columns, LENGTH) descriptors."""
    *leading, rows, columns, _ = patches.shape
    middle = patches.reshape(-1, rows, columns, CELLS, DIRECTIONS, CELLS)[:, :, :, 1:3, :, 1:3]
    return middle.transpose(0, 1, 3, 2, 5, 4).reshape(*leading, 2 * rows, 2 * columns, DIRECTIONS)


def _inside(places: Array, size: Ints) -> Array:
    x, y = places.real, places.imag
    return (x >= 0) & (x < size[0]) & (y >= 0) & (y < size[1])


@kernel
def _correlate(cells: Floats, weights: Floats, scores: Floats) -> None:
    for y in range(scores.shape[0]):
        for x in range(scores.shape[1]):
            total = np.float32(0)
            for row in range(weights.shape[0]):
                for i in range(weights.shape[1]):
                    total += weights[row, i] * cells[y + row, x * DIRECTIONS + i]
            scores[y, x] = total
