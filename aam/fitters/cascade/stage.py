"""One stage of the cascade: describe patches around the points, and regress where they belong."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aam.arrays import Array, Floats, Ints
from aam.fitters.cascade.patches import Pyramid, histograms
from aam.kernels import kernel
from aam.shape.prediction import PointGaussian

_NO_PRIOR = np.empty((0, 0))


@dataclass(frozen=True, eq=False)
class Stage:
    """B regressions from D features each: one for the whole shape, or one for each landmark."""

    landmarks: Ints
    """(P,) the landmark that each patch lies on."""
    steps: Floats
    """(P,) each patch's step, in radii."""
    weights: Floats
    """(B, 2V / B, D)."""
    bias: Array
    """(V,)."""
    errors: Floats
    """(2V, 2V) the covariance of what the stage leaves wrong on held-out images, in radii."""
    shape_prior: Floats | None = None
    """(2V, 2V): from the regressed shape's difference to the expected one, a correction."""

    @cached_property
    def error_gaussian(self) -> PointGaussian:
        return PointGaussian.from_covariance(self.errors)


def advance(stage: Stage, mean: Array, expected: Array, pyramid: Pyramid, shape: Array) -> Array:
    """The (V,) shape after the stage. `expected`, in radii, is what it is pulled towards."""
    prior = _NO_PRIOR if stage.shape_prior is None else stage.shape_prior
    regression = stage.landmarks, stage.steps, stage.weights, stage.bias
    return _advance(*regression, prior, mean, expected, pyramid, shape)


@kernel
def describe_shape(pyramid: Pyramid, places: Array, pose: complex, steps: Floats) -> Floats:
    """(P, LENGTH) upright patches of an object at this pose."""
    axes = np.empty((1, 2), np.complex128)
    axes[0, 0], axes[0, 1] = pose, 1j * pose
    return histograms(pyramid, places.reshape(1, -1), axes, steps, np.full(1, np.nan))[0]


@kernel
def _advance(
    landmarks: Ints,
    steps: Floats,
    weights: Floats,
    bias: Array,
    prior: Floats,
    mean: Array,
    expected: Array,
    pyramid: Pyramid,
    shape: Array,
) -> Array:
    centre = pose = 0j
    for k in range(len(shape)):
        centre += shape[k] * (1 / len(shape))
        pose += shape[k] * mean[k].conjugate() * (1 / len(shape))
    pose = pose if pose else 1 + 0j
    places = np.empty(len(landmarks), np.complex128)
    for k in range(len(landmarks)):
        places[k] = shape[landmarks[k]]
    blocks, outputs, length = weights.shape
    features = describe_shape(pyramid, places, pose, steps).reshape(blocks, length)

    moves, gaps = bias.copy(), np.empty_like(shape)
    coordinates, gap_coordinates = moves.view(np.float64), gaps.view(np.float64)
    for block in range(blocks):
        for output in range(outputs):
            total = np.float32(0)
            for i in range(length):
                total += weights[block, output, i] * features[block, i]
            coordinates[block * outputs + output] += total
    for k in range(len(shape)):
        gaps[k] = expected[k] - (shape[k] - centre) / pose - moves[k]
    for row in range(len(prior)):
        gap = gap_coordinates[row]
        for i in range(len(coordinates)):
            coordinates[i] += gap * prior[row, i]
    for k in range(len(shape)):
        moves[k] = shape[k] + pose * moves[k]
    return moves
