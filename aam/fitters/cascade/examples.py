"""The training images as the cascade uses them: in pyramids, and in folds to hold out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aam.arrays import Array, Floats, Mask, evenly
from aam.fitters.cascade.copies import with_warped_copies
from aam.fitters.cascade.covariances import error_covariance, shape_covariance
from aam.fitters.cascade.patches import LENGTH, LONGEST_STEP, Pyramid, build_pyramid, describe
from aam.fitters.cascade.symmetry import with_mirror_twins
from aam.shape.procrustes import as_complex, as_coordinates, mean_shape, poses_of, without_pose
from aam.threads import in_threads
from aam.training_set import TrainingSet

FOLDS = 5
COPY_RESEMBLANCE = 0.4
"""Copies of one image are more alike than its two halves can be."""
MOST_IMAGES = 1500
"""More than this are thinned evenly: the regressions have long stopped gaining by then."""


@dataclass(frozen=True, eq=False)
class Examples:
    """I images, in an order that makes each fold a slice."""

    pyramids: list[Pyramid]
    shapes: Array
    present: Mask
    folds: list[slice]
    assisted: Mask
    labelled: int
    """How many of the images are neither mirror twins nor warped copies."""
    mean: Array
    poses: Array
    own: Array
    """The shapes in their own frames."""
    sharpness: Floats
    """(I,) pixels per radius."""

    def describe(
        self, centres: Array, axes: Array, steps: Floats, beyond: Floats | None = None
    ) -> Floats:
        """`describe` with a leading axis of images on all but `steps`."""
        out = np.empty((*centres.shape, LENGTH), np.float32)
        for i, pyramid in enumerate(self.pyramids):
            out[i] = describe(
                pyramid, centres[i], axes[i], steps, None if beyond is None else beyond[i]
            )
        return out

    def placed(self, own: Array) -> Array:
        """(I, S, V) in image pixels, from each labelled shape's frame."""
        return self.shapes.mean(1)[:, None, None] + self.poses[:, None, None] * own

    def errors(self, shapes: Array) -> Array:
        """(I, S, V) in radii."""
        return (shapes - self.shapes[:, None]) / self.poses[:, None, None]

    def error_covariance(self, errors: Array, held_out: slice = slice(0)) -> Floats:
        counted = self.present.copy()
        counted[held_out] = False
        return error_covariance(errors, counted, self.mean)

    def shape_covariance(self, held_out: slice = slice(0)) -> Floats:
        return shape_covariance(np.delete(self.own, held_out, 0), self.mean, self.variance)

    def mean_without(self, held_out: slice) -> Array:
        return np.delete(self.own, held_out, 0).mean(0)

    @cached_property
    def variance(self) -> float:
        """Of a coordinate from shape to shape. Even identical shapes are allowed a little."""
        return max(float(as_coordinates(self.own).var(0, ddof=1).mean()), 0.005**2)


def gather_examples(data: TrainingSet, random: np.random.Generator) -> Examples:
    rows = evenly(len(data), MOST_IMAGES)
    data = data.take(rows) if len(rows) > 1 else with_warped_copies(data, random)
    fold_of = data.folds(FOLDS)
    data = data.take(np.argsort(fold_of, kind="stable"))
    data = with_mirror_twins(data) if len(rows) > 1 else with_mirror_twins(data, COPY_RESEMBLANCE)
    fold_of = np.sort(fold_of).repeat(len(data) // len(fold_of))
    edges = np.searchsorted(fold_of, np.arange(fold_of[-1] + 2)).tolist()
    folds = list(map(slice, edges, edges[1:]))

    shapes, mean = as_complex(data.shapes), as_complex(mean_shape(data.shapes))
    sizes, poses = shapes.std(1), poses_of(shapes, mean)
    pyramids = in_threads(
        lambda i: build_pyramid(data.views[i], LONGEST_STEP * sizes[i]), range(len(data))
    )
    sharpness = sizes * [view.scale for view in data.views]
    return Examples(
        list(pyramids),
        shapes,
        data.present,
        folds,
        data.assisted,
        len(rows),
        mean,
        poses,
        without_pose(shapes, poses),
        sharpness,
    )
