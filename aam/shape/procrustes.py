"""Aligning shapes by similarity. Points that are NaN drop out; leading axes broadcast."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from aam.arrays import Array, Floats, Mask

MIRROR_GAIN, MIRROR_MARGIN = 4.0, 0.03
"""A mirror image must leave this many times less of a shape's variance unexplained, and this share
of it less again, as points near one line fit about as well either way."""


@dataclass(frozen=True)
class Similarity:
    """points -> linear @ point + shift, with linear (..., 2, 2) and shift (..., 2)."""

    linear: Floats
    shift: Floats

    def __call__(self, shapes: Floats) -> Floats:
        """shapes: (..., V, 2)."""
        return shapes @ np.swapaxes(self.linear, -1, -2) + self.shift[..., None, :]

    @property
    def factor(self) -> Array:
        """(...) complex: the rotation and the scale, which follow any mirroring."""
        return as_complex(self.linear[..., 0])

    @property
    def mirrors(self) -> Mask:
        """(...): whether y is negated first."""
        return np.linalg.det(self.linear) < 0


def as_complex(shapes: Floats) -> Array:
    return shapes[..., 0] + 1j * shapes[..., 1]


def as_points(z: Array) -> Floats:
    """Complex x + iy (...) as (..., 2)."""
    return np.array(np.asarray(z)[..., None], complex, order="C").view(float)


def as_coordinates(z: Array) -> Floats:
    """Complex (..., V) as (..., 2V): x and y of each point in turn."""
    return np.ascontiguousarray(z, complex).view(float)


def from_coordinates(coordinates: Floats) -> Array:
    """The inverse of `as_coordinates`."""
    return np.ascontiguousarray(coordinates, float).view(complex)


def poses_of(shapes: Array, mean: Array) -> Array:
    """The least-squares rotation and scale (...) of whole complex shapes (..., V), never 0.

    mean: (V,) complex, centred, of radius 1.
    """
    poses = np.dot(shapes, mean.conj()) / len(mean)
    return poses + (poses == 0)


def without_pose(shapes: Array, poses: Array) -> Array:
    """Complex shapes (..., V) in their own frames: centred, upright and in radii."""
    return ((shapes.T - shapes.sum(-1).T / shapes.shape[-1]) / poses.T).T


def flipped(points: Floats, width: int) -> Floats:
    """Where (..., 2) points lie once an image of this width is flipped left to right."""
    return points * [-1, 1] + [width - 1, 0]


def is_mirrored(shapes: Floats, reference: Floats) -> Mask:
    """(...): whether shapes (..., V, 2) are clearly mirror images of `reference` (..., V, 2).

    Only the points that both have count, so fewer than three are never mirrored.
    """
    z, w = _centred(shapes, reference)[:2]
    energy = np.vecdot(z, z).real * np.vecdot(w, w).real
    return mirror_fits_better(energy, np.vecdot(z, w), (z * w).sum(-1))


def mirror_fits_better(energy: Any, direct: Any, mirrored: Any) -> Any:
    """The rule of `is_mirrored`, for centred complex shapes z and w.

    energy: |z|² |w|². direct and mirrored: the sums of conj(z) w and of z w.
    """
    left_direct, left_mirrored = energy - abs(direct) ** 2, energy - abs(mirrored) ** 2
    return left_direct > MIRROR_GAIN * left_mirrored + MIRROR_MARGIN * energy


def _centred(source: Floats, target: Floats) -> tuple[Array, Array, Array, Array]:
    """Both as complex shapes about the centres of their shared points, and those centres."""
    z, w = from_coordinates(source)[..., 0], from_coordinates(target)[..., 0]
    shared = np.isfinite(z) & np.isfinite(w)
    count = np.maximum(shared.sum(-1), 1)
    z, w = np.where(shared, z, 0), np.where(shared, w, 0)
    z_centre, w_centre = z.sum(-1) / count, w.sum(-1) / count
    z, w = (z - z_centre[..., None]) * shared, (w - w_centre[..., None]) * shared
    return z, w, z_centre, w_centre


def align(source: Floats, target: Floats, *, reflect: bool = False) -> Similarity:
    """The similarity that carries `source` onto `target`, both (..., V, 2).

    Rotation is by least squares and scale by centroid size, over the points that both have, so
    that the inverse is the alignment the other way round. With `reflect`, the source is mirrored
    where that fits better, however slightly: for a verdict, ask `is_mirrored`. Fewer than two
    distinct shared points give a pure translation.
    """
    z, w, z_centre, w_centre = _centred(source, target)
    direct, mirrored = (z.conj() * w).sum(-1), (z * w).sum(-1)
    # Points on one line fit equally well both ways; rounding must not decide.
    flip = reflect & (np.abs(mirrored) > np.abs(direct) * (1 + 1e-9))
    z_size, w_size = np.linalg.norm(z, axis=-1), np.linalg.norm(w, axis=-1)
    spread = (z_size > 0) & (w_size > 0)
    scale = np.where(spread, w_size, 1) / np.where(spread, z_size, 1)
    factor = scale * np.exp(1j * np.angle(np.where(flip, mirrored, direct)))

    sign = np.where(flip, -1, 1)
    linear = np.stack([factor.real, -sign * factor.imag, factor.imag, sign * factor.real], -1)
    shift = w_centre - factor * np.where(flip, np.conj(z_centre), z_centre)
    return Similarity(linear.reshape(*factor.shape, 2, 2), np.stack([shift.real, shift.imag], -1))


def radius(shapes: Floats) -> Floats:
    """The size of a shape: its points' root mean square distance from their centroid."""
    z = as_complex(shapes)
    present = np.isfinite(z)
    count = np.maximum(present.sum(-1, keepdims=True), 1)
    centred = np.where(present, z - np.where(present, z, 0).sum(-1, keepdims=True) / count, 0)
    return np.linalg.norm(centred, axis=-1) / np.sqrt(count[..., 0])


def mean_shape(shapes: Floats, *, reflect: bool = False) -> Floats:
    """Generalised Procrustes mean of (I, V, 2) shapes: centred, radius 1, NaN where none has it.

    It lies the way that the most complete shape does.
    """
    present = np.isfinite(shapes).all(-1, keepdims=True)
    count = np.where(present.any(0), present.sum(0), np.nan)
    mean = shapes[present.sum((1, 2)).argmax()]
    for _ in range(50):
        aligned = align(shapes, mean, reflect=reflect)(shapes)
        update = np.where(present, aligned, 0).sum(0) / count
        update = (update - np.nanmean(update, 0)) / (float(radius(update)) or 1)
        settled = np.allclose(update, mean, rtol=0, atol=1e-10, equal_nan=True)
        mean = update
        if settled:
            break
    return mean
