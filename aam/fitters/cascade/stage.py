"""One stage of the cascade: describe patches around the points, and regress where they belong."""

from dataclasses import dataclass

import numpy as np

from aam.arrays import Array, Floats, Ints
from aam.fitters.cascade.patches import Pyramid, axes_of, describe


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
    pull: Floats | None
    """(2V, 2V): from the regressed shape's difference to the expected one, a correction."""
    errors: Floats
    """(2V, 2V) the covariance of what the stage leaves wrong on held-out images, in radii."""


def frames(shapes: Array, mean: Array) -> tuple[Array, Array]:
    """The poses (...) of shapes (..., V), and the shapes in their own frames."""
    poses = np.dot(shapes, mean.conj()) / len(mean)
    poses += poses == 0
    return poses, ((shapes.T - shapes.sum(-1).T / len(mean)) / poses.T).T


def as_real(shapes: Array) -> Floats:
    """(..., 2V): x and y of each point in turn."""
    return np.ascontiguousarray(shapes, complex).view(float)


def as_shapes(coordinates: Floats) -> Array:
    return np.ascontiguousarray(coordinates, float).view(complex)


def advance(stage: Stage, mean: Array, expected: Array, pyramid: Pyramid, shape: Array) -> Array:
    """The (V,) shape after the stage. `expected`, in radii, is what it is pulled towards."""
    pose, own = frames(shape, mean)
    features = describe(pyramid, shape[None, stage.landmarks], axes_of(pose)[None], stage.steps)
    moves = stage.weights @ features.reshape(len(stage.weights), -1, 1)
    moves = as_shapes(moves.ravel()) + stage.bias
    if stage.pull is not None:
        moves += as_shapes(as_real(expected - own - moves) @ stage.pull)
    return shape + pose * moves
