"""Pictures of what a model has learnt. They are grey, from 0 to 1, and NaN outside the mesh."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

from aam.appearance.appearance_model import mesh_through, texture_under
from aam.appearance.warp import MARGIN
from aam.arrays import Array, Floats
from aam.model import Model
from aam.shape.procrustes import as_points, flipped, is_mirrored, radius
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
    appearance = model.appearance
    weights = _padded(appearance_weights, appearance.deviations)
    texture = appearance.mean + weights @ appearance.modes
    paint = _Painter(model, _in_usual_pose(model, shape_weights), _in_usual_pose(model), side)
    return paint(_grey(texture, texture))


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
    textures = Textures.under(model, image, np.asarray(shape, float)[None])
    seen, made, _ = textures.pictures(0, side, on=shape)
    return seen, made


@dataclass(frozen=True, eq=False)
class Textures:
    """What lies under each of a fit's T shapes, and the nearest texture that the model can make."""

    model: Model
    seen: Floats
    """(T, N), each of length 1; NaN where the shape has a gap."""
    made: Floats
    mirrored: bool

    @classmethod
    def under(cls, model: Model, image: Array, shapes: Floats) -> "Textures":
        """shapes: (T, V, 2) in the image's pixels."""
        image, appearance = checked_image(image), model.appearance
        seen = np.full((len(shapes), len(appearance.mean)), np.nan, np.float32)
        # A fit that diverges may leave every sensible number behind.
        whole = np.flatnonzero((np.abs(shapes) < 10 * max(image.shape)).all((1, 2)))
        whole = whole[radius(shapes[whole]) > 0]
        mirrored = bool(len(whole) and is_mirrored(shapes[whole[0]], model.shape.points))
        if mirrored:
            image, shapes = image[:, ::-1], flipped(shapes, image.shape[1])
        if len(whole):
            size = float(np.median(radius(shapes[whole])))
            box = box_around(shapes[whole].reshape(-1, 2), size)
            view = reduce(image, appearance.frame.radius / size, box)
            for step in whole:
                seen[step] = texture_under(appearance.frame, model.shape, view, shapes[step])
        made = appearance.mean + (seen - appearance.mean) @ appearance.modes.T @ appearance.modes
        return cls(model, seen, made, mirrored)

    @property
    def residual(self) -> Floats:
        """(T,) what the model cannot make, as a share of the contrast under the shape."""
        return np.linalg.norm(self.seen - self.made, axis=1)

    def pictures(self, step: int, side: int, on: Floats | None = None) -> list[Floats]:
        """What is seen, what is made and their difference, in which mid grey is zero.

        They are drawn on the mean shape, as the fitters see them, unless `on` gives another.
        """
        if on is None:
            paint = _mean_painter(self.model, side)
        else:
            on = on * [-1 if self.mirrored else 1, 1]
            paint = _Painter(self.model, on, on, side)
        seen, made = self.seen[step], self.made[step]
        pictures = [paint(_grey(texture, seen)) for texture in (seen, made, seen - made)]
        return [picture[:, ::-1] for picture in pictures] if self.mirrored else pictures


@lru_cache(maxsize=1)
def _mean_painter(model: Model, side: int) -> "_Painter":
    return _Painter(model, _in_usual_pose(model), _in_usual_pose(model), side)


def _padded(weights: ArrayLike, deviations: Floats) -> Floats:
    leading = np.asarray(weights, float)[: len(deviations)]
    return np.pad(leading, (0, len(deviations) - len(leading))) * deviations


def _in_usual_pose(model: Model, shape_weights: ArrayLike = ()) -> Floats:
    modes = _padded(shape_weights, model.shape.deviations)
    return model.shape.shapes(np.concatenate([model.usual_place[:2], [0, 0], modes]))


def _grey(texture: Floats, like: Floats) -> Floats:
    return np.clip(0.5 + texture / (2 * _CONTRAST * (like.std() or 1)), 0, 1)


class _Painter:
    """Carries textures onto `shape`, in a square that holds `framed`."""

    def __init__(self, model: Model, shape: Floats, framed: Floats, side: int) -> None:
        frame = model.appearance.frame
        bounds = np.reshape(box_around(framed, MARGIN * float(radius(framed))), (2, 2))
        vertices = as_points(mesh_through(frame, model.shape, shape)) - bounds.mean(0)
        vertices = (vertices / np.ptp(bounds, axis=0).max() + 0.5) * (side - 1)
        corners, drawn = vertices[frame.mesh.triangles], Image.new("I", (side, side), -1)
        for number, triangle in enumerate(corners):
            ImageDraw.Draw(drawn).polygon(triangle.round().ravel().tolist(), number)
        triangles = np.asarray(drawn)
        self._inside = triangles >= 0

        in_frame = as_points(frame.mesh.mean) * frame.radius
        in_frame -= in_frame.min(0)
        homogeneous = np.pad(corners, ((0, 0), (0, 0), (0, 1)), constant_values=1)
        affine = np.linalg.pinv(homogeneous) @ in_frame[frame.mesh.triangles]
        y, x = np.nonzero(self._inside)
        places = np.einsum("in,nij->nj", [x, y, np.ones(len(x))], affine[triangles[y, x]])

        # Bilinear among those of a place's four neighbours that the texture has.
        index = np.full(frame.grid.max(0) + 4, -1)
        index[tuple(frame.grid.T + 1)] = np.arange(len(frame.grid))
        places = np.clip(places + 1, 0, np.array(index.shape) - 2)
        neighbours = places.astype(int) + np.array([[[0, 0]], [[1, 0]], [[0, 1]], [[1, 1]]])
        self._sources = index[neighbours[..., 0], neighbours[..., 1]]
        weights = (1 - np.abs(neighbours - places)).prod(-1) * (self._sources >= 0)
        self._weights = weights / np.where(weights.any(0), weights.sum(0), np.nan)

    def __call__(self, texture: Floats) -> Floats:
        picture = np.full(self._inside.shape, np.nan)
        picture[self._inside] = (texture[self._sources] * self._weights).sum(0)
        return picture
