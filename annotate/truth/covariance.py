"""2 x 2 covariances in closed form: distances under them, their axes and their ellipses."""

import numpy as np

from aam.arrays import Array, Floats
from aam.shape.procrustes import as_points

# The variance of rounding to a whole pixel: clicks that coincide do not show perfect precision.
VARIANCE_FLOOR = 1 / 12
RADIUS_95 = float(np.sqrt(-2 * np.log(0.05)))
MEDIAN_DISTANCE = float(np.sqrt(-2 * np.log(0.5)))
"""The Mahalanobis distances within which 95% and half of a two-dimensional Gaussian lie."""


def scatter(z: Array, weights: Array | float = 1.0) -> Floats:
    """The weighted sum of outer products (2, 2) of the complex offsets z (N,)."""
    points = np.stack([z.real, z.imag])
    return (points * weights) @ points.T


def mahalanobis(offsets: Array, covariance: Floats) -> Floats:
    """offsets: complex (...). covariance: (..., 2, 2)."""
    x, y = offsets.real, offsets.imag
    xx, xy, yy = covariance[..., 0, 0], covariance[..., 0, 1], covariance[..., 1, 1]
    return np.sqrt(np.abs((yy * x * x - 2 * xy * x * y + xx * y * y) / (xx * yy - xy * xy)))


def principal_axes(covariance: Floats) -> tuple[Floats, Floats, Floats]:
    """The larger variance, the smaller, and the angle of the larger from x towards y."""
    xx, xy, yy = covariance[..., 0, 0], covariance[..., 0, 1], covariance[..., 1, 1]
    middle, gap = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    return middle + gap, np.maximum(middle - gap, 0), np.arctan2(2 * xy, xx - yy) / 2


def from_axes(major: Floats, minor: Floats, direction: Array) -> Floats:
    """The covariance with these variances, the first along the complex unit `direction`."""
    x, y, excess = direction.real, direction.imag, major - minor
    entries = [minor + excess * x * x, excess * x * y, excess * x * y, minor + excess * y * y]
    return np.stack(entries, -1).reshape(*entries[0].shape, 2, 2)


def ellipse_outlines(centres: Floats, covariances: Floats, corners: int = 48) -> Floats:
    """Closed outlines (..., corners + 1, 2) that hold 95% of a Gaussian; NaN where it is unknown.

    centres: (..., 2). covariances: (..., 2, 2).
    """
    major, minor, angle = (value[..., None] for value in principal_axes(covariances))
    phase = np.linspace(0, 2 * np.pi, corners + 1)
    upright = np.sqrt(major) * np.cos(phase) + 1j * np.sqrt(minor) * np.sin(phase)
    direction = np.cos(angle) + 1j * np.sin(angle)
    return centres[..., None, :] + RADIUS_95 * as_points(upright * direction)
