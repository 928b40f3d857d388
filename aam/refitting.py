"""Refitting one image again and again, as a user pins its points."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from aam.arrays import Array, Floats
from aam.fitter import Fit
from aam.model import Model, fit
from aam.shape.procrustes import align, is_mirrored, radius
from aam.views import checked_image, reduce


def refitter(model: Model, image: Array, shape: Floats) -> Callable[[Floats], Fit]:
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

    Returns
    -------
    callable
        From pinned points, (V, 2) with NaN for the free ones, to the `Fit` around them.
    """
    view = reduce(checked_image(image), model.search_cascade.scale_for(float(radius(shape))))
    start = view.from_image(shape)

    def refit(pinned: Floats) -> Fit:
        pins = view.from_image(pinned)
        result = fit(model, view.pixels, _facing(start, pins), pinned=pins)
        shapes = view.to_image(result.shapes)
        shapes[-1] = np.where(np.isnan(pinned), shapes[-1], pinned)
        covariance = None if result.covariance is None else result.covariance / view.scale**2
        return replace(result, shapes=shapes, covariance=covariance)

    return refit


def _facing(start: Floats, pinned: Floats) -> Floats:
    """The start, or its mirror image where the pins plainly belong to that."""
    return align(start, pinned, reflect=True)(start) if is_mirrored(pinned, start) else start
