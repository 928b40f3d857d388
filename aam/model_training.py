"""Training a model: the parts that its fitters share, and then each fitter."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from aam.appearance.appearance_model import learn_appearance
from aam.arrays import Array, Floats, Mask
from aam.errors import TruemarkError
from aam.fitters.cascade.cascade_training import train_cascade
from aam.model import Model, image_units
from aam.progress import Progress, silent
from aam.registry import available_fitters, check_fitters
from aam.search.finding import learn_search
from aam.settings import DEFAULTS, Settings
from aam.shape.shape_model import ShapeModel, learn_shape_model
from aam.training_set import TrainingSet, read_training_set


def train(
    images: Sequence[Array] | Array,
    shapes: Floats,
    fitters: Sequence[str] | None = None,
    settings: Settings = DEFAULTS,
    subjects: Sequence[object] | Array | None = None,
    progress: Progress = silent,
    assisted: Mask | None = None,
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

    Returns
    -------
    Model

    Examples
    --------
    >>> import aam, annotate
    >>> study = annotate.open_study("wings")
    >>> truth = annotate.ground_truth(study.labels())
    >>> images = [study.pixels(name) for name in truth.labels.images[:3]]
    >>> aam.train(images, truth.mean[:3], ["cascade"])
    <Model of 15 landmarks: cascade>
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
        for name, fitter in available_fitters().items()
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
    search_cascade = results.get(train_cascade) or train_cascade(
        data, settings, progress, local_stages=1
    )
    return Model(
        shape=shape,
        appearance=appearance,
        usual_place=_usual_place(data, shape),
        search=learn_search(data, search_cascade.mean, settings),
        short_cascade=None if "cascade" in wanted else search_cascade,
        parameters={name: results[fitter.train] for name, fitter in wanted.items()},
        landmarks=tuple(map(str, range(len(shape.mean)))),
        notes=tuple(notes),
    )


def _usual_place(data: TrainingSet, shape: ShapeModel) -> Floats:
    places = shape.project(data.shapes)[:, :4] / image_units(data.sizes)
    poses = places[:, 0] + 1j * places[:, 1]
    pose = np.median(abs(poses)) * np.exp(1j * np.angle(np.exp(1j * np.angle(poses)).sum()))
    return np.array([pose.real, pose.imag, *places[:, 2:].mean(0)])
