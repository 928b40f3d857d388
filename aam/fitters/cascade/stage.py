"""One stage of the cascade: describe patches around the points, and regress where they belong."""

from dataclasses import dataclass
from functools import cached_property

from aam.arrays import Array, Floats, Ints
from aam.fitters.cascade.patches import Pyramid, axes_of, describe
from aam.shape.prediction import PointGaussian
from aam.shape.procrustes import as_coordinates, from_coordinates, poses_of, without_pose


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
    pose = poses_of(shape, mean)
    features = describe(pyramid, shape[None, stage.landmarks], axes_of(pose)[None], stage.steps)
    moves = stage.weights @ features.reshape(len(stage.weights), -1, 1)
    moves = from_coordinates(moves.ravel()) + stage.bias
    if stage.shape_prior is not None:
        moves += from_coordinates(
            as_coordinates(expected - without_pose(shape, pose) - moves) @ stage.shape_prior
        )
    return shape + pose * moves
