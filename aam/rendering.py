"""Pictures of what a model has learnt. They are grey, from 0 to 1, and NaN outside the mesh."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import LinearNDInterpolator

from aam.appearance.appearance_model import mesh_through, texture_under
from aam.arrays import Array, Floats
from aam.model import Model
from aam.shape.procrustes import as_points, is_mirrored, radius
from aam.views import box_around, checked_image, reduce

_CONTRAST = 3.0
"""Black and white lie this many standard deviations from a texture's mean."""


def draw_model(
    model: Model, shape_weights: ArrayLike = (), appearance_weights: ArrayLike = (), side: int = 240
) -> Floats:
    """Draw the object as the shape and appearance models make it.

    Parameters
    ----------
    model : Model
    shape_weights, appearance_weights : sequence of float
        On the leading modes, in standard deviations. The other modes stay at 0.
    side : int
        Of the picture, in pixels.

    Returns
    -------
    array
        (side, side) grey from 0 to 1, and NaN outside the mesh.
    """
    parameters = np.concatenate(
        [model.usual_place[:2], [0, 0], _padded(shape_weights, model.shape.deviations)]
    )
    appearance = model.appearance
    texture = (
        appearance.mean + _padded(appearance_weights, appearance.deviations) @ appearance.modes
    )
    at_rest = model.shape.shapes(np.where(np.arange(len(parameters)) < 4, parameters, 0))
    return _painted(model, texture, model.shape.shapes(parameters), at_rest, side)


def reconstruct(
    model: Model, image: Array, shape: Floats, side: int = 240
) -> tuple[Floats, Floats]:
    """Show what the appearance model makes of an image.

    Parameters
    ----------
    model : Model
    image : array
        (height, width) or (height, width, 3), of any number type.
    shape : array
        (V, 2) in pixels: where the object is.
    side : int
        Of the pictures, in pixels.

    Returns
    -------
    seen, made : array
        (side, side) grey from 0 to 1, and NaN outside the mesh: the image under the shape, and
        the nearest texture that the model can make.
    """
    image, appearance = checked_image(image), model.appearance
    if is_mirrored(shape, model.shape.points):
        seen, made = reconstruct(
            model, image[:, ::-1], shape * [-1, 1] + [image.shape[1] - 1, 0], side
        )
        return seen[:, ::-1], made[:, ::-1]
    size = float(radius(shape))
    view = reduce(image, appearance.frame.radius / size, box_around(shape, size))
    texture = texture_under(appearance.frame, model.shape, view, shape)
    nearest = appearance.mean + appearance.modes @ (texture - appearance.mean) @ appearance.modes
    return _painted(model, texture, shape, shape, side), _painted(
        model, nearest, shape, shape, side
    )


def _padded(weights: ArrayLike, deviations: Floats) -> Floats:
    leading = np.asarray(weights, float)[: len(deviations)]
    return np.pad(leading, (0, len(deviations) - len(leading))) * deviations


def _painted(model: Model, texture: Floats, shape: Floats, framed: Floats, side: int) -> Floats:
    """The texture carried onto `shape`, in a square that holds `framed`."""
    frame = model.appearance.frame
    mesh = frame.mesh
    corners = np.repeat(mesh.triangles, np.diff(mesh.first), 0)
    places = (mesh_through(frame, model.shape, shape)[corners] * mesh.corner_weights.T).sum(1)
    bounds = np.reshape(box_around(framed, 0.3 * float(radius(framed))), (2, 2))
    steps = np.linspace(-0.5, 0.5, side) * np.ptp(bounds, axis=0).max()
    x, y = bounds.mean(0)
    grey = np.clip(0.5 + (texture - texture.mean()) / (2 * _CONTRAST * (texture.std() or 1)), 0, 1)
    return LinearNDInterpolator(as_points(places), grey)(x + steps, y + steps[:, None])
