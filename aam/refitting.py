"""Refitting one image again and again, as a user pins its points."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from aam.arrays import Array, Floats
from aam.fitter import Fit
from aam.model import Model, fit
from aam.parts.locating import find_candidates, fit_parts
from aam.registry import BUILT_IN
from aam.shape.procrustes import align, is_mirrored, radius
from aam.views import checked_image, reduce


def refitter(
    model: Model,
    image: Array,
    shape: Floats,
    any_way_round: bool = False,
    origin: tuple[int, int] = (0, 0),
) -> Callable[[Floats], Fit]:
    """Prepare to fit one image again and again, as a user pins its points.

    The image is read here, once, so that a refit takes the same few milliseconds whatever the
    image's size and number type.

    Parameters
    ----------
    model : Model
    image : array
        (height, width) or (height, width, 3), of any number type.
    shape : array
        (V, 2) in pixels: the proposal that the user corrects.
    any_way_round : bool
        Whether the fit that gave `shape` searched at every rotation, and for the mirror image.
    origin : (x, y)
        Where ``image[0, 0]`` lies, if the image is cut from a larger one. All points are then in
        the larger one's pixels.

    Returns
    -------
    callable
        From pinned points, (V, 2) with NaN for the free ones, to the `Fit` around them.
    """
    refit = _refitter(model, checked_image(image), shape - origin, any_way_round)

    def from_origin(pinned: Floats) -> Fit:
        result = refit(pinned - origin)
        shapes = result.shapes + origin
        shapes[-1] = np.where(np.isnan(pinned), shapes[-1], pinned)
        return replace(result, shapes=shapes)

    return from_origin


def _refitter(
    model: Model, image: Array, shape: Floats, any_way_round: bool
) -> Callable[[Floats], Fit]:
    parts = model.parts
    if parts is not None:
        candidates = find_candidates(parts, image, shape, any_way_round)
        return lambda pinned: replace(fit_parts(parts, candidates, None, pinned), fitter="cascade")
    if model.fitters[0] not in BUILT_IN:
        return lambda pinned: fit(
            model, image, shape if np.isfinite(shape).all() else None, pinned=pinned
        )
    view = reduce(image, model.search_cascade.scale_for(float(radius(shape))))
    start = view.from_image(shape)

    def refit(pinned: Floats) -> Fit:
        pins = view.from_image(pinned)
        result = fit(model, view.pixels, _facing(start, pins), pinned=pins)
        covariance = None if result.covariance is None else result.covariance / view.scale**2
        return replace(result, shapes=view.to_image(result.shapes), covariance=covariance)

    return refit


def _facing(start: Floats, pinned: Floats) -> Floats:
    """The start, or its mirror image where the pins plainly belong to that."""
    return align(start, pinned, reflect=True)(start) if is_mirrored(pinned, start) else start
