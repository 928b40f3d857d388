"""A trained model, and fitting it to an image."""

import math
import time
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from aam.appearance.appearance_model import Appearance
from aam.arrays import Array, Floats
from aam.errors import TruemarkError
from aam.fitter import Fit, either_handed
from aam.fitters.cascade.cascade_fitting import Cascade
from aam.registry import available_fitters, check_fitters
from aam.search.finding import SEVERAL, Search, find_objects, posed_mean
from aam.shape.shape_model import ShapeModel, size_of
from aam.training_set import is_outside
from aam.views import checked_image


@dataclass(frozen=True, eq=False)
class Model:
    """What training learnt about one kind of object. `train` and `load_model` give one.

    Attributes
    ----------
    landmarks : tuple of str
        The V names.
    edges : tuple of (int, int)
        The landmarks that are joined in a drawing.
    parameters : dict
        What each fitter's training gave, by its name, most accurate first.
    shape : ShapeModel
    appearance : Appearance
        For showing the model. Each fitter keeps what it needs for itself.
    usual_place : array
        (4,) the mean pose and centre in the training images, in units of the image's size.
    search : Search
        For fits that are given no start.
    short_cascade : Cascade or None
        Tries the search's candidates, in a model without the ``cascade`` fitter.
    image_names, image_digests : tuple of str
        The training images by name and by content, where they came from files.
    notes : tuple of str
        What training left out, as sentences for the user.
    """

    shape: ShapeModel
    appearance: Appearance
    usual_place: Floats
    search: Search
    parameters: dict[str, Any]
    landmarks: tuple[str, ...]
    short_cascade: Cascade | None = None
    edges: tuple[tuple[int, ...], ...] = ()
    image_names: tuple[str, ...] = ()
    image_digests: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        images = f" from {len(self.image_names)} images" if self.image_names else ""
        return f"<Model of {len(self.landmarks)} landmarks{images}: {', '.join(self.fitters)}>"

    @property
    def fitters(self) -> tuple[str, ...]:
        """The names of the fitters that were trained, most accurate first."""
        return tuple(self.parameters)

    @property
    def search_cascade(self) -> Cascade:
        """The cascade that tries the search's candidates."""
        return self.short_cascade or self.parameters["cascade"]

    def usual_start(self, image_shape: tuple[int, ...]) -> Floats:
        """The mean shape where the object usually lies, for an image of (height, width, ...)."""
        height, width = image_shape[:2]
        parameters = np.zeros(4 + len(self.shape.modes))
        parameters[:4] = self.usual_place * image_units(np.array([width, height]))
        return self.shape.shapes(parameters)

    def choose_fitter(self, name: str | None) -> str:
        """`name` if the model has it, or for None the most accurate fitter that it has."""
        if name is None:
            return self.fitters[0]
        if name not in self.parameters:
            check_fitters([name])
            raise TruemarkError(
                f"This model was trained without {name}; it has {', '.join(self.fitters)}."
            )
        return name


def fit(
    model: Model,
    image: Array,
    start: Floats | None = None,
    fitter: str | None = None,
    pinned: Floats | None = None,
    any_way_round: bool = False,
) -> Fit:
    """Find the landmarks in a grey or RGB image. Look at the result's `failure` before using it.

    Parameters
    ----------
    model : Model
    image : array
        (height, width) or (height, width, 3), of any size and number type.
    start : array, optional
        (V, 2) in pixels, in which NaN points are estimated. Without it the object is searched for.
    fitter : str, optional
        By default, the model's most accurate.
    pinned : array, optional
        (V, 2) in pixels, NaN but for points that are known, which the others are fitted around.
    any_way_round : bool
        Search at every rotation, and for the object's mirror image.

    Returns
    -------
    Fit

    Examples
    --------
    >>> import aam, annotate
    >>> study = annotate.open_study("wings")
    >>> model = annotate.train_study(study, ["wing-01.jpg", "wing-02.jpg"], ["cascade"])
    >>> found = aam.fit(model, study.pixels("wing-03.jpg"))
    >>> found.failure, found.shape.shape
    (None, (15, 2))
    """
    began = time.perf_counter()
    name = model.choose_fitter(fitter)
    image = checked_image(image)
    if pinned is not None:
        pinned = _checked_points(model, pinned, "The pinned points")
        known = np.isfinite(pinned).all(-1, keepdims=True)
        pinned = np.where(known, pinned, np.nan) if known.any() else None
    lost, result, searched = None, None, 0.0
    if start is None:
        found, *others = find_objects(
            model.search, model.search_cascade, image, pinned, any_way_round, 2
        )
        lost = SEVERAL if others else found.failure
        if name == "cascade":
            result = found
        else:
            start = posed_mean(model.search_cascade, found.shape)
        searched = time.perf_counter() - began
    else:
        start = _checked_start(model, start, image.shape)
    if result is None:
        assert start is not None
        result = either_handed(partial(_run, model, name), model.shape.points, image, start, pinned)
    failure = lost or result.failure or _divergence(result.shapes, image.shape)
    return replace(
        result,
        failure=failure,
        fitter=name,
        seconds=time.perf_counter() - began,
        search_seconds=searched,
    )


def _run(model: Model, name: str, image: Array, start: Floats, pinned: Floats | None) -> Fit:
    fitter, parameters = available_fitters()[name], model.parameters[name]
    if pinned is None:
        return fitter.fit(parameters, image, start)
    if fitter.refit:
        return fitter.refit(parameters, image, start, pinned)
    free = fitter.fit(parameters, image, start)
    return Fit(np.vstack([free.shapes, [model.shape.through(free.shape, pinned)]]), free.failure)


def _checked_points(model: Model, points: Floats, what: str) -> Floats:
    try:
        points = np.array(points, float, order="C")
    except (TypeError, ValueError) as error:
        raise TruemarkError(f"{what} must be numbers: {error}") from error
    count = len(model.landmarks)
    if points.shape != (count, 2):
        raise TruemarkError(
            f"{what} must be ({count}, 2) for this model's {count} landmarks, not {points.shape}."
        )
    return points


def _checked_start(model: Model, start: Floats, image_shape: tuple[int, ...]) -> Floats:
    start = _checked_points(model, start, "The start")
    if math.isnan(size_of(start)):
        known = start[np.isfinite(start).all(-1)]
        if len(np.unique(known, axis=0)) < 2:
            raise TruemarkError("The start needs at least two different points.")
        start = model.shape.complete(start)
    if is_outside(start, image_shape):
        x, y = start.mean(0)
        raise TruemarkError(
            f"The start lies outside the image: its centre is at ({x:.6g}, {y:.6g}), "
            f"and the image has {image_shape[1]} x {image_shape[0]} pixels."
        )
    if (size := size_of(start)) < 1:
        raise TruemarkError("The start has no size: its points all lie within about a pixel.")
    if size > 10 * max(image_shape):
        raise TruemarkError("The start is far larger than the image: a point must be astray.")
    return start


def _divergence(shapes: Floats, image_shape: tuple[int, ...]) -> str | None:
    if is_outside(shapes[-1], image_shape):
        return "The fit diverged: it left the image."
    if not 0.4 * size_of(shapes[0]) < size_of(shapes[-1]) < 2.5 * size_of(shapes[0]):
        return "The fit diverged: it ended at a very different size from its start."
    return None


def image_units(sizes: Array) -> Floats:
    """What each of a pose's and a centre's two numbers is measured in, for (..., 2) image sizes."""
    side = np.sqrt(sizes.prod(-1, keepdims=True))
    return np.concatenate([side, side, sizes], -1)
