"""A coarse picture of the whole object in gradient directions, to slide over an image.

The image is described once for each size. It is the picture that is rotated and mirrored.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve
from scipy.ndimage import map_coordinates

from aam.arrays import Array, Floats, Mask
from aam.fitters.cascade.patches import DIRECTIONS, contrast_and_brightest
from aam.kernels import kernel
from aam.search.cells import CELL_PIXELS, gradient_cells
from aam.shape.procrustes import as_complex, as_points, poses_of
from aam.training_set import TrainingSet
from aam.views import View

CELL = 0.4
"""In radii."""
ROTATION_STEP, SCALE_STEP = math.radians(22.5), 1.25
"""Between the poses that a search tries."""
MARGIN, LEAST_REACH, MOST_REACH = 0.35, 0.9, 2.2
"""In radii: the window's room around the landmarks, and how far it reaches from their centre."""
MOST_IMAGES, OBJECT_WINDOWS, OTHER_WINDOWS = 300, 400, 1600
SHRINKAGE = 1.0
_PEAK_SHARE = 0.3
"""Of the best score at a size. Lower peaks are not worth listing."""


@dataclass(frozen=True, eq=False)
class Detector:
    weights: Floats
    """(rows, columns, DIRECTIONS), on cells less `neutral`."""
    neutral: float
    """The mean value of a cell, which is what lies outside an image."""
    corner: Floats
    """x and y of the window's top left corner, in radii from the object's centre."""
    cell: float = 0.25
    """In radii."""


@dataclass(frozen=True, eq=False)
class DetectorBank:
    """A detector at T rotations, as windows of one size that are centred on the object."""

    detector: Detector
    rotations: Floats
    mirrored: Mask
    """(T,): whether x is negated after the rotation."""
    weights: Floats
    """(window rows * T, window columns * DIRECTIONS)."""

    def peaks(self, view: View, contrast: float, radius: float) -> Floats:
        """(N, 4) the score, x, y and window of each local maximum, for an object of this radius."""
        step = self.detector.cell * radius
        view = view.reduced(CELL_PIXELS / step)
        cells = gradient_cells(view.pixels, contrast)
        strips = _strips(cells, np.float32(self.detector.neutral), self.weights.shape[1])
        row_scores = (self.weights @ strips.T).reshape(-1, len(self.rotations), len(strips))
        peaks = _peaks(row_scores, cells.shape[1])
        peaks[:, 1:3] = view.to_image(CELL_PIXELS * (peaks[:, 1:3] + 0.5) - 0.5)
        return peaks


def learn_detector(data: TrainingSet, mean: Array, random: np.random.Generator) -> Detector:
    """The linear discriminant between windows on the object and windows at any other pose."""
    points = as_points(mean)
    before = np.round(np.clip(MARGIN - points.min(0), LEAST_REACH, MOST_REACH) / CELL - 0.5)
    after = np.round(np.clip(MARGIN + points.max(0), LEAST_REACH, MOST_REACH) / CELL - 0.5)
    columns, rows = (before + after + 1).astype(int).tolist()
    corner = -CELL * (before + 0.5)
    # With a cell to spare on each side, on which the outer cells' values depend.
    y, x = (np.indices((CELL_PIXELS * (rows + 2), CELL_PIXELS * (columns + 2))) + 0.5) / CELL_PIXELS
    grid = (complex(*corner) + CELL * (x - 1 + 1j * (y - 1))).astype(np.complex64)

    chosen = random.permutation(len(data))[:MOST_IMAGES]
    near, anywhere = (-(-count // len(chosen)) for count in (OBJECT_WINDOWS, OTHER_WINDOWS))
    windows = []
    for i in chosen:
        shape = as_complex(data.shapes[i])
        pose = poses_of(shape, mean)
        x, y, rotation, growth = random.uniform(-0.5, 0.5, (4, near + anywhere))
        centres = shape.mean() + pose * CELL * (x + 1j * y)
        # Of the other windows, half are near misses and half lie anywhere in the image.
        centres[near:] += 3 * pose * (x + 1j * y)[near:]
        width, height = data.sizes[i]
        centres[near::2] = ((x + 0.5) * width + 1j * (y + 0.5) * height)[near::2]
        rotation[near:] *= 2 * np.pi / ROTATION_STEP
        growth[near:] *= 4
        poses = pose * SCALE_STEP**growth * np.exp(1j * ROTATION_STEP * rotation)
        view = data.overviews[i].reduced(CELL_PIXELS / (CELL * abs(pose)))
        places = centres[:, None, None] + poses[:, None, None] * grid
        stacked = gradient_cells(np.vstack(view.at(places)), contrast_and_brightest(view.pixels)[0])
        cells = stacked.reshape(len(poses), rows + 2, columns + 2, DIRECTIONS)
        middles = places[:, 2::CELL_PIXELS, 2::CELL_PIXELS]
        x, y = middles.real, middles.imag
        cells[(x < 0) | (x >= width) | (y < 0) | (y >= height)] = np.nan
        windows.append(cells[:, 1:-1, 1:-1].reshape(len(poses), -1))
    seen = np.array(windows)
    neutral = float(np.nanmean(seen))
    seen = np.nan_to_num(seen - neutral)
    objects, others = (part.reshape(-1, seen.shape[-1]) for part in np.split(seen, [near], 1))
    difference = objects.mean(0) - others.mean(0)
    spread = np.vstack([objects - objects.mean(0), others - others.mean(0)])
    scatter = spread.T @ spread
    scatter[np.diag_indices_from(scatter)] += SHRINKAGE * scatter.diagonal().mean() + 1e-3
    weights = solve(scatter, difference, assume_a="pos", check_finite=False)
    return Detector(weights.reshape(rows, columns, DIRECTIONS), neutral, corner, CELL)


def make_bank(detector: Detector, rotations: Floats, mirrors: bool) -> DetectorBank:
    """At each of these rotations, and if `mirrors` at their mirror images too."""
    reach = math.ceil(MOST_REACH / detector.cell)
    y, x = np.indices((2 * reach + 1, 2 * reach + 1)) - reach
    own = (x + 1j * y) * np.exp(-1j * rotations)[:, None, None]
    own -= complex(*detector.corner) / detector.cell + 0.5 + 0.5j
    planes = [
        map_coordinates(plane, [own.imag, own.real], mode="grid-constant")
        for plane in np.moveaxis(detector.weights, 2, 0)
    ]
    # A rotation shifts the directions round their circle, mostly by a fraction of one.
    phases = np.exp(-1j * np.outer(rotations, np.arange(DIRECTIONS // 2 + 1)))
    windows = np.fft.irfft(np.fft.rfft(np.stack(planes, -1)) * phases[:, None, None])
    mirrored = np.zeros(len(rotations), bool)
    if mirrors:
        opposite = (DIRECTIONS // 2 - np.arange(DIRECTIONS)) % DIRECTIONS
        windows = np.vstack([windows, windows[:, :, ::-1, opposite]])
        rotations, mirrored = np.tile(rotations, 2), np.append(mirrored, ~mirrored)

    energy = (windows**2).sum((0, 3))
    used = [abs(offset)[energy > 0].max(initial=0) for offset in (y, x)]
    for axis, offset in enumerate((y, x)):
        while energy[abs(offset) >= used[axis]].sum() < 0.02 * energy.sum():
            used[axis] -= 1
    tall, wide = used
    windows = windows[:, reach - tall : reach + tall + 1, reach - wide : reach + wide + 1]
    weights = windows.swapaxes(0, 1).reshape(-1, (2 * wide + 1) * DIRECTIONS)
    return DetectorBank(detector, rotations, mirrored, weights.astype(np.float32))


@kernel
def _strips(cells: Floats, neutral: float, length: int) -> Floats:
    """(rows * columns, length): for each cell, the part of its row that a window there covers."""
    rows, columns = cells.shape[:2]
    strips = np.empty((rows * columns, length), np.float32)
    line = np.zeros(columns * DIRECTIONS + length, np.float32)
    middle, flat = line[(length - DIRECTIONS) // 2 :], cells.reshape(rows, -1)
    for y in range(rows):
        for i in range(columns * DIRECTIONS):
            middle[i] = flat[y, i] - neutral
        for x in range(columns):
            part = line[x * DIRECTIONS :]
            for i in range(length):
                strips[y * columns + x, i] = part[i]
    return strips


@kernel
def _peaks(row_scores: Floats, columns: int) -> Floats:
    """From (window rows, T, cells), what each row of each window scores on each cell."""
    tall, windows, count = row_scores.shape
    scores = np.zeros((windows, count), np.float32)
    for row in range(tall):
        shift = (row - tall // 2) * columns
        for window in range(windows):
            total, part = scores[window, max(-shift, 0) :], row_scores[row, window, max(shift, 0) :]
            for i in range(count - abs(shift)):
                total[i] += part[i]
    best, rows = scores.max(), count // columns
    least = min(_PEAK_SHARE * best, best)
    peaks = []  # type: list[tuple[float, float, float, float]]
    for window in range(windows):
        grid = scores[window].reshape(rows, columns)
        for y in range(rows):
            for x in range(columns):
                score = grid[y, x]
                if score >= least:
                    left, right = grid[y, max(x - 1, 0)], grid[y, min(x + 1, columns - 1)]
                    above, below = grid[max(y - 1, 0), x], grid[min(y + 1, rows - 1), x]
                    if score >= max(left, right, above, below) and (score > 0 or not peaks):
                        across, down = _vertex(left, score, right), _vertex(above, score, below)
                        peaks.append((float(score), x + across, y + down, float(window)))
    return np.array(peaks)


@kernel
def _vertex(before: float, middle: float, after: float) -> float:
    """Where the parabola through three values peaks, from the middle one."""
    return (after - before) / (2 * (2 * middle - before - after) + 1e-12)
