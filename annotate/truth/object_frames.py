"""The object's frame: how each image lies against the study's mean pose."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from aam.arrays import Array, Floats, Ints, Mask
from aam.shape.procrustes import align, as_complex, as_points, mean_shape
from annotate.truth.covariance import VARIANCE_FLOOR, from_axes, principal_axes
from annotate.truth.pooling import ratio

MIN_POINTS = 3


@dataclass(frozen=True, eq=False)
class Frames:
    """An offset z at the mean pose is factor * z in its image, conjugated first where mirrored."""

    factor: Array
    mirrored: Mask

    @classmethod
    def upright(cls, count: int) -> Self:
        return cls(np.ones(count, complex), np.zeros(count, bool))

    @classmethod
    def of(cls, pose: Floats, shapes: Floats) -> Self:
        """pose: (V, 2). shapes: (I, V, 2); one with under three points is left as it lies."""
        onto, enough = align(pose, shapes, reflect=True), has_frame(shapes + pose)
        return cls(np.where(enough, onto.factor, 1), enough & onto.mirrors)

    def take(self, rows: Ints) -> "Frames":
        return Frames(self.factor[rows], self.mirrored[rows])

    def to_pose(self, offsets: Array) -> Array:
        """offsets: complex (..., I), in their images."""
        turned = offsets / self.factor
        return np.where(self.mirrored, turned.conj(), turned)

    def carry(self, covariance: Floats) -> Floats:
        """(V, 2, 2) at the mean pose as (I, V, 2, 2) in the images, floored."""
        major, minor, angle = principal_axes(covariance)
        scale = np.abs(self.factor)[:, None]
        direction = np.cos(angle) + 1j * np.where(self.mirrored, -1, 1)[:, None] * np.sin(angle)
        return from_axes(
            np.maximum(major * scale**2, VARIANCE_FLOOR),
            np.maximum(minor * scale**2, VARIANCE_FLOOR),
            direction * (self.factor[:, None] / scale),
        )


def has_frame(shapes: Floats) -> Mask:
    return np.isfinite(shapes[..., 0]).sum(-1) >= MIN_POINTS


def mean_pose(shapes: Floats) -> Floats:
    """The mean (V, 2) of (I, V, 2) shapes, at their median size and place and mean direction.

    It is handed as most of them are.
    """
    if not has_frame(shapes).any():
        return ratio(np.nansum(shapes, 0), np.isfinite(shapes).sum(0))
    shapes = shapes[has_frame(shapes)]
    unit = mean_shape(shapes, reflect=True)
    onto = align(unit, shapes, reflect=True)
    factor, mirrored = onto.factor, onto.mirrors
    mostly_mirrored = mirrored.mean() > 0.5
    direction = np.angle((factor / np.abs(factor))[mirrored == mostly_mirrored].sum())
    z = as_complex(unit).conj() if mostly_mirrored else as_complex(unit)
    size, place = np.median(np.abs(factor)), np.median(onto.shift, 0)
    return as_points(z * size * np.exp(1j * direction)) + place
