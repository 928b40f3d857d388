"""The linear shape model: shape = pose * (mean + weights @ modes) + centre.

Points are complex numbers here, so that a rotation with a change of scale is one multiplication.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aam.arrays import Array, Floats
from aam.kernels import kernel
from aam.pca import principal_components
from aam.shape.prediction import PointGaussian
from aam.shape.procrustes import align, as_complex, as_coordinates, as_points, mean_shape, poses_of

MOST_MODES = 60


@dataclass(frozen=True, eq=False)
class ShapeModel:
    mean: Array
    """(V,) complex, centred, of radius 1."""
    modes: Array
    """(n, V) complex: orthonormal as real vectors, and orthogonal to every change of pose."""
    deviations: Floats
    """(n,) the standard deviation of each mode's weight."""

    @cached_property
    def points(self) -> Floats:
        """(V, 2) the mean shape."""
        return as_points(self.mean)

    @cached_property
    def moves(self) -> Array:
        """(4 + n, V) complex: how each parameter moves the mean shape's points."""
        return parameter_moves(self.mean, self.modes)

    def project(self, shapes: Floats) -> Floats:
        """Parameters (..., 4 + n) of whole shapes (Mercier et al., eq. 5, in the object's frame).

        They are the pose's real and imaginary part, the centre's x and y, and the weights.
        """
        products = np.ascontiguousarray(shapes, float).view(complex)[..., 0] @ self._projector
        weights = (products[..., 2:] / products[..., :1]).real
        return np.concatenate([products[..., :2].view(float), weights], -1)

    def shapes(self, parameters: Floats) -> Floats:
        similarity = np.ascontiguousarray(parameters[..., :4], float).view(complex)
        points = (parameters[..., 4:] @ self.modes.view(float)).view(complex) + self.mean
        return as_points(similarity[..., :1] * points + similarity[..., 1:])

    @cached_property
    def _projector(self) -> Array:
        pose_and_centre = np.array([self.mean, np.ones_like(self.mean)]) / len(self.mean)
        return np.vstack([pose_and_centre, self.modes]).conj().T.copy()

    def complete(self, shape: Floats) -> Floats:
        """A (V, 2) shape with each NaN point where the others make it most likely."""
        shape = np.where(np.isfinite(shape), shape, np.nan)
        return self.through(align(self.points, shape)(self.points), shape)

    def through(self, shape: Floats, pinned: Floats) -> Floats:
        """Move the points to `pinned` where that is not NaN, and the rest as the model expects."""
        known = np.isfinite(as_complex(pinned))
        points = as_complex(shape)
        centred = points - points.mean()
        pose = poses_of(points, self.mean)
        shift = np.full(len(points), pose)
        # Changes of pose are cheap, and the modes cost what the training shapes say.
        moves = np.vstack(
            [centred, 1j * centred, shift, 1j * shift, pose * self.deviations[:, None] * self.modes]
        )
        moves[:4] *= 0.1
        gaussian = PointGaussian(as_coordinates(moves), float(0.02 * abs(pose)) ** 2)
        moved = shape + gaussian.predict(known, (pinned - shape)[known])
        return np.where(known[:, None], pinned, moved)


def parameter_moves(mean: Array, modes: Array) -> Array:
    return np.vstack([mean, 1j * mean, np.ones_like(mean), np.full_like(mean, 1j), modes])


def learn_shape_model(shapes: Floats, keep: float) -> ShapeModel:
    """From whole (I, V, 2) shapes, in the tangent space at their Procrustes mean."""
    mean = as_complex(mean_shape(shapes))
    points = as_complex(shapes)
    points = points - points.mean(-1, keepdims=True)
    pose = poses_of(points, mean)
    # A shape that is nothing like the mean has a pose near zero; it must not become the model.
    least = 0.5 * np.linalg.norm(points, axis=-1) / np.sqrt(len(mean))
    residuals = (points - pose[:, None] * mean) * (
        np.exp(-1j * np.angle(pose)) / np.maximum(abs(pose), least)
    )[:, None]
    modes, deviations = principal_components(residuals.view(float), keep, MOST_MODES)
    return ShapeModel(mean, modes.view(complex), deviations)


def fill_missing(shapes: Floats) -> Floats:
    """(I, V, 2) shapes with their NaN points estimated, by refitting the model a few times."""
    missing = np.isnan(shapes)
    if not missing.any():
        return shapes
    mean = mean_shape(shapes)
    filled = np.where(missing, align(mean, shapes)(mean), shapes)
    for _ in range(4):
        model = learn_shape_model(filled, 0.95)
        for i in np.flatnonzero(missing.any((1, 2))):
            filled[i] = model.complete(shapes[i])
    return filled


@kernel
def size_of(shape: Floats) -> float:
    """One shape's radius, or NaN if it lacks a point."""
    x = y = energy = 0.0
    for k in range(len(shape)):
        x, y = x + shape[k, 0] / len(shape), y + shape[k, 1] / len(shape)
    for k in range(len(shape)):
        energy += (shape[k, 0] - x) ** 2 + (shape[k, 1] - y) ** 2
    return math.sqrt(energy / len(shape))


@kernel
def products_with(shape: Floats, mean: Floats) -> tuple[float, complex, complex]:
    """The arguments of `mirror_fits_better`, for one whole (V, 2) shape and a centred mean."""
    direct = mirrored = 0j
    for k in range(len(shape)):
        z, w = complex(shape[k, 0], shape[k, 1]), complex(mean[k, 0], mean[k, 1])
        direct, mirrored = direct + z.conjugate() * w, mirrored + z * w
    return (len(shape) * size_of(shape) * size_of(mean)) ** 2, direct, mirrored
