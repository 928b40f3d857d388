"""Training a model: the parts that its fitters share, and then each fitter."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from aam.appearance.appearance_model import learn_appearance
from aam.arrays import Array, Floats, Mask, evenly
from aam.errors import Caveat, TruemarkError
from aam.fitter import Fitter
from aam.fitters.cascade.cascade_training import train_cascade
from aam.model import Model, fit, image_units
from aam.parts.choosing import learn_parts
from aam.progress import Progress, silent
from aam.registry import check_fitters, fitter_names, get_fitter
from aam.screening import find_suspects
from aam.search.finding import learn_search
from aam.settings import DEFAULTS, Settings
from aam.shape.shape_model import ShapeModel, learn_shape_model
from aam.training_set import TrainingSet, read_training_set

SUSPECT_SHAPES = "suspect-shapes"
SELF_TAUGHT, MOST_UNLABELLED = 2, 40
KEPT_SHARES = (0.5, 0.8)
"""Of the fits to unlabelled images, in each round."""


def train(
    images: Sequence[Array] | Array,
    shapes: Floats,
    fitters: Sequence[str] | None = None,
    settings: Settings = DEFAULTS,
    subjects: Sequence[object] | Array | None = None,
    progress: Progress = silent,
    assisted: Mask | None = None,
    unlabelled: Sequence[Array] | Array = (),
) -> Model:
    """Learn a model from images and their landmarks.

    Parameters
    ----------
    images : sequence of arrays
        I images, each (height, width) or (height, width, 3), of any size and number type. The
        sequence may be lazy: it is read on worker threads, and no whole image is kept.
    shapes : array
        (I, V, 2) x and y in pixels, with NaN for missing points.
    fitters : sequence of str, optional
        By default, all but the baselines.
    settings : Settings
    subjects : sequence, optional
        (I,). Images of one subject stay on one side wherever training holds some out.
    progress : callable
        Called with (task, steps done, steps in all). Raise from it to cancel.
    assisted : array of bool, optional
        (I,) the shapes that began as a model's proposal, and so cannot measure its error.
    unlabelled : sequence of arrays, optional
        More images of such objects. With only one or two labelled, the model learns from its own
        fits to up to 40 of these.

    Returns
    -------
    Model
        Its `suspects` are the shapes that looked like mistakes, and were left out.

    Examples
    --------
    >>> import aam, annotate
    >>> study = annotate.open_study("wings")
    >>> truth = annotate.ground_truth(study.labels())
    >>> images = [study.pixels(name) for name in truth.labels.images[:3]]
    >>> aam.train(images, truth.mean[:3], ["cascade"])
    <Model of 25 landmarks: cascade>
    """
    check_fitters(fitters or ())
    data = read_training_set(images, shapes, subjects, progress, assisted)
    wanted, notes = _chosen_fitters(fitters, len(data))
    if left_out := len(images) - len(data):
        notes.append(f"Left out {left_out} of the {len(images)} images: they have too few points.")
    if suspects := tuple(find_suspects(data)):
        images_at_fault = [suspect.image for suspect in suspects]
        data = data.take(np.flatnonzero(~np.isin(data.indices, images_at_fault)))
        text = (
            f"Left out the shapes at {images_at_fault} (counting from 0), which look like mistakes."
        )
        notes.append(Caveat(SUSPECT_SHAPES, text))
    labelled = len(data)
    if labelled <= SELF_TAUGHT and len(unlabelled) and "cascade" in wanted:
        taught = _with_own_fits(data, unlabelled, settings, progress)
        if len(taught) > len(data):
            notes.append(
                f"Learnt from its own fits to {len(taught) - len(data)} unlabelled images too."
            )
        data = taught
    model = _train_on(data, wanted, settings, progress)
    if "cascade" in wanted and labelled > SELF_TAUGHT:
        model = replace(
            model,
            parts=learn_parts(data, model.search_cascade, partial(fit, model), settings, progress),
        )
    if model.parts is not None:
        notes.append("The landmarks move apart, so each has a detector of its own.")
    return replace(model, suspects=suspects, notes=tuple(notes))


def _chosen_fitters(
    names: Sequence[str] | None, images: int
) -> tuple[dict[str, Fitter], list[str]]:
    """Those named, or else all that can be trained; and notes on the rest."""
    wanted, notes = {}, []
    for name in fitter_names():
        if names and name not in names:
            continue
        try:
            fitter = get_fitter(name)
        except TruemarkError as error:
            notes.append(error.text)
            continue
        if fitter.baseline and not names:
            continue
        reason = f"it needs {fitter.least_images} labelled images and has {images}"
        if images >= fitter.least_images:
            wanted[name] = fitter
        elif names:
            raise TruemarkError(f"Too few images to train {name}: {reason}.")
        else:
            notes.append(f"Did not train {name}: {reason}.")
    return wanted, notes


def _train_on(
    data: TrainingSet, wanted: dict[str, Fitter], settings: Settings, progress: Progress
) -> Model:
    shape = learn_shape_model(data.shapes, settings.shape_modes)
    appearance = learn_appearance(data, shape, settings.pixels, settings.appearance_modes, progress)
    trainers = dict.fromkeys(fitter.train for fitter in wanted.values())
    results = {trainer: trainer(data, settings, progress) for trainer in trainers}
    model = Model(
        shape=shape,
        appearance=appearance,
        usual_place=_usual_place(data, shape),
        parameters={name: results[fitter.train] for name, fitter in wanted.items()},
        landmarks=tuple(map(str, range(len(shape.mean)))),
    )
    if not any(fitter.needs_start for fitter in wanted.values()):
        return model
    if "cascade" not in wanted:
        model = replace(
            model, short_cascade=train_cascade(data, settings, progress, local_stages=1)
        )
    return replace(model, search=learn_search(data, model.search_cascade.mean, settings))


def _with_own_fits(
    data: TrainingSet, unlabelled: Sequence[Array] | Array, settings: Settings, progress: Progress
) -> TrainingSet:
    """The labelled images, and those fits to others that look best, after some rounds of both."""
    chosen = evenly(len(unlabelled), MOST_UNLABELLED)
    images = _Joined([(data.source, i) for i in data.indices] + [(unlabelled, i) for i in chosen])
    shapes = np.full((len(images), *data.points.shape[1:]), np.nan)
    shapes[: len(data)] = data.points
    assisted = np.append(data.assisted, np.ones(len(chosen), bool))
    taught = data
    for share in KEPT_SHARES:
        model = _train_on(taught, {"cascade": get_fitter("cascade")}, settings, progress)
        fits: list[tuple[float, int, Floats]] = []
        for row in range(len(data), len(images)):
            progress("Fitting unlabelled images", len(fits), len(chosen))
            try:
                found = fit(model, images[row])
            except TruemarkError:  # An unreadable image that nobody has labelled costs only itself.
                continue
            if not found.failure:
                fits.append((found.similarity, row, found.shape))
        shapes[len(data) :] = np.nan
        for _, row, shape in sorted(fits, reverse=True)[: round(share * len(fits))]:
            shapes[row] = shape
        taught = read_training_set(images, shapes, None, progress, assisted)
    return taught


@dataclass(frozen=True)
class _Joined(Sequence[Array]):
    """Images from several lazy sequences."""

    members: list[tuple[Any, Any]]

    def __len__(self) -> int:
        return len(self.members)

    def __getitem__(self, index: Any) -> Any:
        images, place = self.members[index]
        return images[int(place)]


def _usual_place(data: TrainingSet, shape: ShapeModel) -> Floats:
    places = shape.project(data.shapes)[:, :4] / image_units(data.sizes)
    poses = places[:, 0] + 1j * places[:, 1]
    pose = np.median(abs(poses)) * np.exp(1j * np.angle(np.exp(1j * np.angle(poses)).sum()))
    return np.array([pose.real, pose.imag, *places[:, 2:].mean(0)])
