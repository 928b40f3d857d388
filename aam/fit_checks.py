"""Refusing points that cannot be fitted from, and noticing a fit that ran away."""

import math

import numpy as np

from aam.arrays import Floats
from aam.errors import TruemarkError
from aam.shape.shape_model import ShapeModel, size_of
from aam.training_set import is_outside


def checked_points(count: int, points: Floats, what: str) -> Floats:
    try:
        points = np.array(points, float, order="C")
    except (TypeError, ValueError) as error:
        raise TruemarkError(f"{what} must be numbers: {error}") from error
    if points.shape != (count, 2):
        raise TruemarkError(
            f"{what} must be ({count}, 2) for this model's {count} landmarks, not {points.shape}."
        )
    return points


def moved(points: Floats, x: float, y: float) -> Floats:
    """Mostly by nothing, and then adding would be a tenth of a fast fit's time."""
    return np.add(points, (x, y)) if x or y else points


def checked_start(
    model: ShapeModel, start: Floats, image_shape: tuple[int, ...], origin: tuple[int, int]
) -> Floats:
    start = moved(checked_points(len(model.mean), start, "The start"), -origin[0], -origin[1])
    if math.isnan(size := size_of(start)):
        known = start[np.isfinite(start).all(-1)]
        if len(np.unique(known, axis=0)) < 2:
            raise TruemarkError("The start needs at least two different points.")
        size = size_of(start := model.complete(start))
    if is_outside(start, image_shape):
        x, y = start.mean(0)
        raise TruemarkError(
            f"The start lies outside the image: its centre is at ({x:.6g}, {y:.6g}), "
            f"and the image has {image_shape[1]} x {image_shape[0]} pixels."
        )
    if size < 1:
        raise TruemarkError("The start has no size: its points all lie within about a pixel.")
    if size > 10 * max(image_shape):
        raise TruemarkError("The start is far larger than the image: a point must be astray.")
    return start


def divergence(shapes: Floats, image_shape: tuple[int, ...]) -> str | None:
    """Why a fit's (steps, V, 2) shapes show that it ran away, or None. Lost points do not count."""
    start, end = shapes[0], shapes[-1]
    if math.isnan(size := size_of(end)):
        kept = np.isfinite(end).all(1)
        if kept.sum() < 2:
            return "The fit diverged: it lost its points."
        start, end, size = start[kept], end[kept], size_of(end[kept])
    if is_outside(end, image_shape):
        return "The fit diverged: it left the image."
    if not size / 2.5 < size_of(start) < size / 0.4:
        return "The fit diverged: it ended at a very different size from its start."
    return None
