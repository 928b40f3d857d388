"""Training a model, and fitting it to an image."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from aam.appearance.appearance_model import Appearance, learn_appearance
from aam.arrays import Array, Floats, Mask
from aam.errors import TruemarkError
from aam.fitter import Fit
from aam.fitters import FITTERS
from aam.fitters.cascade.fitting import Cascade
from aam.fitters.cascade.training import train_cascade
from aam.progress import Progress, silent
from aam.search.finding import Search, find_object, learn_search
from aam.settings import DEFAULTS, Settings
from aam.shape.procrustes import is_mirrored
from aam.shape.shape_model import ShapeModel, learn_shape_model, size_of
from aam.training_set import TrainingSet, is_outside, read_training_set
from aam.views import checked_image


@dataclass(frozen=True, eq=False)
class Model:
    shape: ShapeModel
    appearance: Appearance
    """For showing the model. Each fitter keeps what it needs for itself."""
    usual_place: Floats
    """The mean pose and centre in the training images, in units of the image's size."""
    search: Search
    short_cascade: Cascade | None
    """For the search, in a model without the `cascade` fitter."""
    learnt: dict[str, Any]
    """What each fitter's training gave, most accurate fitter first."""
    landmarks: tuple[str, ...]
    edges: tuple[tuple[int, ...], ...] = ()
    image_names: tuple[str, ...] = ()
    image_digests: tuple[str, ...] = ()
    """The training images by content, where they came from files."""
    notes: tuple[str, ...] = ()
    """What training left out, as sentences for the user."""

    @property
    def fitters(self) -> tuple[str, ...]:
        return tuple(self.learnt)

    @property
    def scout(self) -> Cascade:
        """The cascade that tries the search's candidates."""
        return self.short_cascade or self.learnt["cascade"]

    def usual_start(self, image_shape: tuple[int, ...]) -> Floats:
        """The mean shape where the object usually lies, for an image of (height, width, ...)."""
        height, width = image_shape[:2]
        parameters = np.zeros(4 + len(self.shape.modes))
        parameters[:4] = self.usual_place * _image_units(np.array([width, height]))
        return self.shape.shapes(parameters)

    def choose_fitter(self, name: str | None) -> str:
        """`name` if the model has it, or for None the most accurate fitter that it has."""
        if name is None:
            return self.fitters[0]
        if name not in self.learnt:
            check_fitters([name])
            raise TruemarkError(
                f"This model was trained without {name}; it has {', '.join(self.fitters)}."
            )
        return name


def train(
    images: Sequence[Array] | Array,
    shapes: Floats,
    fitters: Sequence[str] | None = None,
    settings: Settings = DEFAULTS,
    subjects: Sequence[object] | Array | None = None,
    progress: Progress = silent,
    assisted: Mask | None = None,
) -> Model:
    """Learn from grey or RGB images and their (I, V, 2) shapes, with NaN for missing points.

    `images` may be a lazy sequence; each is read once. By default every fitter but the baselines
    is trained. Images with equal `subjects` stay on one side wherever training holds some out.
    `assisted` marks the shapes that began as a model's proposal, and so cannot measure its error.
    """
    check_fitters(fitters or ())
    data = read_training_set(images, shapes, subjects, progress, assisted)
    model = _train_on(data, fitters, settings, progress)
    if left_out := len(images) - len(data):
        note = f"Left out {left_out} of the {len(images)} images: they have too few points."
        model = replace(model, notes=(note, *model.notes))
    return model


def _train_on(
    data: TrainingSet, fitters: Sequence[str] | None, settings: Settings, progress: Progress
) -> Model:
    wanted = {
        name: fitter
        for name, fitter in FITTERS.items()
        if (name in fitters if fitters else not fitter.baseline)
    }
    notes = []
    for name, fitter in list(wanted.items()):
        if len(data) < fitter.least_images:
            reason = f"it needs {fitter.least_images} labelled images and has {len(data)}"
            if fitters or len(wanted) == 1:
                raise TruemarkError(f"Too few images to train {name}: {reason}.")
            notes.append(f"Did not train {name}: {reason}.")
            del wanted[name]

    shape = learn_shape_model(data.shapes, settings.shape_modes)
    appearance = learn_appearance(data, shape, settings.pixels, settings.appearance_modes, progress)
    trainers = dict.fromkeys(fitter.train for fitter in wanted.values())
    results = {trainer: trainer(data, settings, progress) for trainer in trainers}
    scout = results.get(train_cascade) or train_cascade(data, settings, progress, local_stages=1)
    return Model(
        shape=shape,
        appearance=appearance,
        usual_place=_usual_place(data, shape),
        search=learn_search(data, scout.mean, settings),
        short_cascade=None if "cascade" in wanted else scout,
        learnt={name: results[fitter.train] for name, fitter in wanted.items()},
        landmarks=tuple(map(str, range(len(shape.mean)))),
        notes=tuple(notes),
    )


def check_fitters(names: Sequence[str]) -> None:
    for name in names:
        if name not in FITTERS:
            raise TruemarkError(f"There is no fitter {name!r}; choose from {', '.join(FITTERS)}.")


def fit(
    model: Model,
    image: Array,
    start: Floats | None = None,
    fitter: str | None = None,
    pinned: Floats | None = None,
    any_way_round: bool = False,
) -> Fit:
    """Find the landmarks in a grey or RGB image. Look at the result's `failure` before using it.

    start: (V, 2), in which NaN points are estimated; without one the object is searched for, at
    any rotation and mirrored too if `any_way_round`. pinned: (V, 2), NaN but for points that are
    known, which the others are fitted around.
    """
    began = time.perf_counter()
    name = model.choose_fitter(fitter)
    image = checked_image(image)
    if pinned is not None:
        pinned = _checked_points(model, pinned, "The pinned points")
        known = np.isfinite(pinned).all(-1, keepdims=True)
        pinned = np.where(known, pinned, np.nan) if known.any() else None
    lost, searched = None, 0.0
    if start is None:
        found = find_object(model.search, model.scout, image, pinned, any_way_round)
        # The cascade judges its own fit; the other fitters cannot.
        start, lost = found.start, None if name == "cascade" else found.failure
        searched = time.perf_counter() - began
    else:
        start = _checked_start(model, start, image.shape)
    result = _fit_from(model, name, image, start, pinned)
    failure = lost or result.failure or _divergence(result.shapes, image.shape)
    seconds = time.perf_counter() - began
    return Fit(result.shapes, failure, result.covariance, name, seconds, result.costs, searched)


def _fit_from(model: Model, name: str, image: Array, start: Floats, pinned: Floats | None) -> Fit:
    """Fitters know one handedness, so a mirrored start is fitted in the flipped image."""
    if not is_mirrored(start, model.shape.points):
        return _run(model, name, image, start, pinned)

    def flip(points: Floats) -> Floats:
        return points * [-1, 1] + [image.shape[1] - 1, 0]

    result = _run(
        model, name, image[:, ::-1], flip(start), None if pinned is None else flip(pinned)
    )
    covariance = None if result.covariance is None else result.covariance * [[1, -1], [-1, 1]]
    return replace(result, shapes=flip(result.shapes), covariance=covariance)


def _run(model: Model, name: str, image: Array, start: Floats, pinned: Floats | None) -> Fit:
    fitter, learnt = FITTERS[name], model.learnt[name]
    if pinned is None:
        return fitter.fit(learnt, image, start)
    if fitter.refit:
        return fitter.refit(learnt, image, start, pinned)
    free = fitter.fit(learnt, image, start)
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


def _image_units(sizes: Array) -> Floats:
    """What each of a pose's and a centre's two numbers is measured in, for (..., 2) image sizes."""
    side = np.sqrt(sizes.prod(-1, keepdims=True))
    return np.concatenate([side, side, sizes], -1)


def _usual_place(data: TrainingSet, shape: ShapeModel) -> Floats:
    places = shape.project(data.shapes)[:, :4] / _image_units(data.sizes)
    poses = places[:, 0] + 1j * places[:, 1]
    pose = np.median(abs(poses)) * np.exp(1j * np.angle(np.exp(1j * np.angle(poses)).sum()))
    return np.array([pose.real, pose.imag, *places[:, 2:].mean(0)])
