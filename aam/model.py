"""A trained model, and fitting it to an image."""

import math
import time
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from aam.appearance.appearance_model import Appearance
from aam.arrays import Array, Floats
from aam.errors import TruemarkError
from aam.fit_checks import checked_points, checked_start, divergence, moved
from aam.fitter import SEVERAL, Fit, either_handed
from aam.fitters.cascade.cascade_fitting import Cascade
from aam.layouts import Tree
from aam.parts.locating import Parts, find_candidates, fit_parts
from aam.registry import check_fitters, get_fitter
from aam.screening import SuspectShape
from aam.search.finding import Search, find_objects, posed_mean
from aam.shape.shape_model import ShapeModel, size_of
from aam.views import checked_image

MOST_OBJECTS = 500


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
    search : Search or None
        Finds a start, if some fitter needs one.
    short_cascade : Cascade or None
        Tries the search's candidates, in a model without the ``cascade`` fitter.
    parts : Parts or None
        A detector for each landmark, which ``cascade`` uses for a jointed animal.
    suspects : tuple of SuspectShape
        The training shapes that looked like mistakes, and were left out.
    missing_fitters : dict
        What the file holds for fitters that are not installed, by name. Saving keeps it.
    image_names, image_digests : tuple of str
        The training images by name and by content, where they came from files.
    notes : tuple of str
        What training left out, as sentences for the user.
    """

    shape: ShapeModel
    appearance: Appearance
    usual_place: Floats
    parameters: dict[str, Any]
    landmarks: tuple[str, ...]
    search: Search | None = None
    short_cascade: Cascade | None = None
    parts: Parts | None = None
    suspects: tuple[SuspectShape, ...] = ()
    missing_fitters: dict[str, Tree] = field(default_factory=dict)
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
        if name in self.missing_fitters:
            raise TruemarkError(f"This model has the fitter {name!r}, but that is not installed.")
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
    origin: tuple[int, int] = (0, 0),
) -> Fit:
    """Find the landmarks in a grey or RGB image. Use the result's `points`, or heed its flags.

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
    origin : (x, y)
        Where ``image[0, 0]`` lies, if the image is cut from a larger one. All points are then in
        the larger one's pixels.

    Returns
    -------
    Fit

    Examples
    --------
    >>> import aam, annotate
    >>> study = annotate.open_study("wings")
    >>> model = annotate.train_study(study, ["wing-01.jpg", "wing-02.jpg"], ["cascade"])
    >>> found = aam.fit(model, study.pixels("wing-03.jpg"))
    >>> found.failure, found.shape.shape == (len(study.template), 2)
    (None, True)
    """
    began = time.perf_counter()
    name = model.choose_fitter(fitter)
    image = checked_image(image)
    if pinned is not None:
        pinned = checked_points(len(model.landmarks), pinned, "The pinned points") - origin
        known = np.isfinite(pinned).all(-1, keepdims=True)
        pinned = np.where(known, pinned, np.nan) if known.any() else None
    if start is not None:
        start = checked_start(model.shape, start, image.shape, origin)
    result, *others = _fits(model, name, image, start, pinned, any_way_round, most=2)
    return _finished(result, name, began, SEVERAL if others else None, origin)


def fit_all(
    model: Model, image: Array, fitter: str | None = None, any_way_round: bool = False
) -> list[Fit]:
    """Find every object in an image, up to 500.

    Parameters
    ----------
    model : Model
    image : array
        (height, width) or (height, width, 3), of any size and number type.
    fitter : str, optional
        By default, the model's most accurate.
    any_way_round : bool
        Search at every rotation, and for mirror images.

    Returns
    -------
    list of Fit
        In reading order, or one failed fit if there is none. A fitter that does without the
        search, as for a jointed animal before a fixed camera, gives one fit only.
    """
    began = time.perf_counter()
    name = model.choose_fitter(fitter)
    fits = _fits(model, name, checked_image(image), None, None, any_way_round, MOST_OBJECTS + 1)
    if len(fits) > MOST_OBJECTS:
        raise TruemarkError(f"The image has over {MOST_OBJECTS} objects; cut it into parts.")
    return [_finished(result, name, began) for result in _in_reading_order(fits)]


def _fits(
    model: Model,
    name: str,
    image: Array,
    start: Floats | None,
    pinned: Floats | None,
    any_way_round: bool,
    most: int,
) -> list[Fit]:
    """One for each object: a start is on one, and the search finds up to `most`."""
    parts = model.parts if name == "cascade" else None
    if parts is not None and parts.body is None:
        return [fit_parts(parts, find_candidates(parts, image, None, any_way_round), start, pinned)]
    if model.search is None or not get_fitter(name).needs_start:
        return [_run(model, name, image, start, pinned)]

    def checked(result: Fit) -> Fit:
        ran_away = not result.failure and divergence(np.asarray(result.shapes, float), image.shape)
        return replace(result, failure=ran_away) if ran_away else result

    def from_start(start: Floats) -> Fit:
        run = partial(_run, model, name)
        return checked(either_handed(run, model.shape.points, image, start, pinned))

    def from_found(found: Fit) -> Fit:
        result = from_start(posed_mean(model.search_cascade, found.shape))
        return replace(result, failure=found.failure or result.failure, search_seconds=searched)

    if start is not None:
        fits = [from_start(start)]
    else:
        began = time.perf_counter()
        fits = find_objects(model.search, model.search_cascade, image, pinned, any_way_round, most)
        searched = time.perf_counter() - began
        fits = list(map(checked if name == "cascade" else from_found, fits))
    if parts is None:
        return fits
    return [
        fit_parts(parts, find_candidates(parts, image, body.shape, False), None, pinned)
        for body in fits
    ]


def _run(model: Model, name: str, image: Array, start: Floats | None, pinned: Floats | None) -> Fit:
    fitter, parameters = get_fitter(name), model.parameters[name]
    if pinned is not None and fitter.refit:
        return fitter.refit(parameters, image, start, pinned)
    free = fitter.fit(parameters, image, start)
    if not isinstance(free, Fit) or np.shape(free.shapes)[1:] != (len(model.landmarks), 2):
        raise TruemarkError(
            f"The fitter {name!r} must give a Fit of (steps, {len(model.landmarks)}, 2) shapes."
        )
    if pinned is None:
        return free
    whole = model.shape.complete(free.shape) if np.isnan(free.shape).any() else free.shape
    return Fit(np.vstack([free.shapes, [model.shape.through(whole, pinned)]]), free.failure)


def _finished(
    result: Fit,
    name: str,
    began: float,
    failure: str | None = None,
    origin: tuple[int, int] = (0, 0),
) -> Fit:
    shapes = moved(np.ascontiguousarray(result.shapes, float), *origin)
    lost = np.zeros(shapes.shape[1], bool) if result.lost is None else result.lost
    absent = np.zeros(shapes.shape[1], bool) if result.absent is None else result.absent
    if not math.isfinite(size_of(shapes[-1])):
        lost = lost | ~(np.isfinite(shapes[-1]).all(1) | absent)
    known: dict[str, Any] = {"shapes": shapes, "fitter": name, "lost": lost, "absent": absent}
    known |= {"failure": failure or result.failure, "seconds": time.perf_counter() - began}
    return Fit(**vars(result) | known)  # `replace` would add a twentieth to IEBM's time.


def _in_reading_order(fits: list[Fit]) -> list[Fit]:
    """Row by row, where a row ends at an object that lies over a radius below its first."""
    rows: list[list[Fit]] = []
    for found in sorted(fits, key=lambda found: found.shape[:, 1].mean()):
        if not rows or (found.shape - rows[-1][0].shape)[:, 1].mean() > size_of(found.shape):
            rows.append([])
        rows[-1].append(found)
    return [found for row in rows for found in sorted(row, key=lambda own: own.shape[:, 0].mean())]


def image_units(sizes: Array) -> Floats:
    """What each of a pose's and a centre's two numbers is measured in, for (..., 2) image sizes."""
    side = np.sqrt(sizes.prod(-1, keepdims=True))
    return np.concatenate([side, side, sizes], -1)
