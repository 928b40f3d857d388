"""Covariances of whole shapes, (2V, 2V), that stay sound when estimated from a few images."""

import numpy as np

from aam.arrays import Array, Floats, Mask
from aam.shape.procrustes import as_coordinates, from_coordinates

TINY = 1e-4
"""In radii: no deviation is taken to be smaller, so that identical shapes divide by no zero."""
UNSEEN_SHAPES, UNSEEN_ERRORS = 20.0, 4.0
"""How many images the assumption of smooth, round variation is worth beside the real ones."""


def nearness(mean: Array, reach: float) -> Floats:
    """(V, V) correlation of a smooth deformation that carries over `reach` radii."""
    return np.exp(-0.5 * (abs(mean[:, None] - mean) / reach) ** 2)


def isotropic(correlation: Floats) -> Floats:
    return np.kron(correlation, np.eye(2))


def pose_covariance(mean: Array, shift: float, rotation: float) -> Floats:
    """Of shifts by `shift` radii, and of rotations and changes of scale by `rotation`."""
    ones = np.ones(len(mean))
    moves = as_coordinates(
        np.array([shift * ones, 1j * shift * ones, rotation * mean, 1j * rotation * mean])
    )
    return moves.T @ moves


def deformation(mean: Array) -> Floats:
    """Unit variance of the kind that any object shows: mostly smooth, a little of it local."""
    return isotropic(
        0.88 * nearness(mean, 0.5) + 0.09 * nearness(mean, 0.15) + 0.03 * np.eye(len(mean))
    )


def shape_covariance(shapes: Array, mean: Array, variance: float) -> Floats:
    """Of (I, V) shapes in their own frames, plus deformations that so few cannot have shown."""
    deviations = as_coordinates(shapes - shapes.mean(0))
    seen = deviations.T @ deviations / max(len(shapes) - 1, 1)
    return seen + variance * UNSEEN_SHAPES / len(shapes) * deformation(mean)


def error_covariance(errors: Array, present: Mask, mean: Array) -> Floats:
    """Of (I, S, V) errors where (I, V) `present`. Far-apart landmarks are taken as independent."""
    images, samples, count = errors.shape
    sizes = abs(errors)
    typical = max(float(np.median(sizes.transpose(1, 0, 2)[:, present])), TINY)
    # A lost fit or a slip in a label must not become the rule.
    limit = 4 * np.maximum(landmark_medians(sizes, present), typical)
    errors = errors * np.minimum(1, limit / np.maximum(sizes, TINY**2)) * present[:, None]
    rows = as_coordinates(errors).reshape(images * samples, -1)
    taper = 0.8 * nearness(mean, 0.5) + 0.2 * np.eye(count)
    sums = rows.T @ rows / samples * np.kron(taper, np.ones((2, 2)))
    # The median of a round normal error's length is sqrt(ln 4) deviations.
    sums += (
        UNSEEN_ERRORS
        * typical**2
        / np.log(4)
        * isotropic(0.5 * nearness(mean, 0.25) + 0.5 * np.eye(count))
    )
    counts = np.sqrt(np.repeat(present.sum(0) + UNSEEN_ERRORS, 2))
    return sums / np.outer(counts, counts)


def landmark_medians(values: Floats, present: Mask) -> Floats:
    """(V,) of (I, S, V) values where (I, V) `present`."""
    ordered = np.sort(np.where(present[:, None], values, np.inf).reshape(-1, values.shape[-1]), 0)
    return ordered[present.sum(0) * values.shape[1] // 2, np.arange(values.shape[-1])]


def blocks(covariance: Floats) -> Floats:
    """(V, 2, 2): each landmark's own part."""
    count = len(covariance) // 2
    return covariance.reshape(count, 2, count, 2)[np.arange(count), :, np.arange(count)]


def draw(covariance: Floats, images: int, samples: int, random: np.random.Generator) -> Array:
    """(images, samples, V) normal displacements, in opposite pairs so that their mean is zero."""
    root = np.linalg.cholesky(covariance + TINY**2 * np.eye(len(covariance)))
    half = from_coordinates(random.standard_normal((images, -(-samples // 2), len(root))) @ root.T)
    return np.concatenate([half, -half], 1)[:, :samples]
