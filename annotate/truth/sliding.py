"""Semilandmarks, whose place along their curve is arbitrary: only the way across it is error.

Each is restated as a point straight across from the truth's, at its own distance from the mean
curve. All other statistics then take it as they take any landmark.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aam.arrays import Array, Floats, Ints, Mask
from aam.shape.procrustes import as_complex, as_points
from annotate.geometry.curves import Curve
from annotate.geometry.nearest import project
from annotate.geometry.splines import STEPS, spline
from annotate.truth.covariance import principal_axes
from annotate.truth.object_frames import Frames

ACROSS_WEIGHT = np.pi / 2
"""A Gaussian's mean Mahalanobis distance in two dimensions (1.25) over that in one (0.80)."""
_HALF_WIDTH_95 = 1.96
_LEVEL = 0.1
"""Points within this share of their spacing of each other cut a 25th of a chord's sag at most."""
_SMOOTHING = 0.18
"""The share of the mean curve's variance that its spline smooths away, midway between two points.

It is 0.36 if neighbours' errors are independent and 0 if they move together. Taking the middle
leaves a score within 3% of right in either case.
"""


def sliding_mask(curves: Sequence[Curve], landmarks: int) -> Mask:
    """(V,) the semilandmarks."""
    return np.isin(np.arange(landmarks), [v for curve in curves for v in curve.sliding])


def distances_across(
    curves: Sequence[Curve], shapes: Floats, references: Floats, which: Ints
) -> dict[int, Floats]:
    """By semilandmark, the signed distances (N,) of shapes (N, V, 2) from `references[which]`."""
    found: dict[int, Floats] = {}
    for curve in curves:
        nodes = references[:, curve.points]
        distances = project(shapes[:, curve.sliding], nodes, which, curve.closed).distances
        found |= zip(curve.sliding, distances.T, strict=True)
    return found


def level_with(curves: Sequence[Curve], shapes: Floats, targets: Floats) -> Floats:
    """Shapes (N, V, 2) whose semilandmarks have slid along their own curves to those of `targets`.

    A mean of such shapes keeps to the curve, where a mean of points far apart cuts its corners.
    """
    level = shapes.copy()
    for curve in curves:
        own, wanted = as_complex(shapes[:, curve.points]), as_complex(targets[:, curve.sliding])
        spacing = np.abs(own[:, 2:] - own[:, :-2]) / 2
        is_level = np.abs(own[:, 1:-1] - wanted) < _LEVEL * spacing
        rows = np.flatnonzero(~is_level.all(1))
        nodes, numbers = as_points(own[rows]), np.arange(len(rows))
        feet = project(as_points(wanted[rows]), nodes, numbers, curve.closed).feet
        level[rows[:, None], curve.sliding] = as_points(
            np.where(np.isnan(feet), own[rows, 1:-1], feet)
        )
    return level


class Straightened(NamedTuple):
    """Shapes with each semilandmark straight across from the truth's."""

    points: Floats
    """(..., V, 2)"""
    smoothed: Floats | float
    """(..., V) the share of the truth's own variance that is gone where each was measured."""


def straightened(
    curves: Sequence[Curve], shapes: Floats, image: Ints, mean: Floats, pose: Floats, frames: Frames
) -> Straightened:
    """Shapes (N, V, 2), each against the mean (I, V, 2) of its image.

    "Across" is the pose's direction, carried into the image, so that all images pool on one axis.
    """
    straight, smoothed = as_complex(shapes), np.zeros(shapes.shape[:2])
    frames = frames.take(image[:, None])
    for curve in curves:
        nodes, ahead = mean[:, curve.points], as_complex(pose[list(curve.points)])
        heading = np.exp(1j * np.angle(np.nan_to_num(ahead[2:] - ahead[:-2])))
        heading = np.where(frames.mirrored, heading.conj(), heading) * frames.factor
        _, distances, shares = project(shapes[:, curve.sliding], nodes, image, curve.closed)
        across = 1j * heading * (distances / np.abs(frames.factor))
        straight[:, curve.sliding] = as_complex(nodes[:, 1:-1])[image] + across
        smoothed[:, curve.sliding] = _SMOOTHING * 4 * shares * (1 - shares)
    return Straightened(as_points(straight), smoothed)


def band_outline(curve: Curve, centres: Floats, covariances: Floats) -> Floats:
    """The closed outline (N, 2) of the band that holds 95% of labellings of a curve.

    centres: (V, 2). covariances: (V, 2, 2), of the truth. Empty where too little is known.
    """
    points = np.array([v for v in curve.points if np.isfinite(centres[v, 0])], int)
    sd = np.sqrt(principal_axes(covariances[points])[0])
    measured = np.flatnonzero(np.isin(points, curve.sliding) & np.isfinite(sd))
    if len(points) < 2 or not len(measured):
        return np.empty((0, 2))
    path: Array = as_complex(spline(centres[points], curve.closed and points[0] == points[-1]))
    width = _HALF_WIDTH_95 * np.interp(np.arange(len(path)), measured * STEPS, sd[measured])
    side = 1j * width * np.exp(1j * np.angle(np.gradient(path)))
    return as_points(np.concatenate([path + side, (path - side)[::-1], (path + side)[:1]]))
