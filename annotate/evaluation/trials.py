"""Testing fitters on a study: train without some subjects, and follow each fit to them."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from aam.arrays import Array, Floats, Ints
from aam.errors import Caveat, Remedy, TruemarkError
from aam.fitters.displacements import starts_near
from aam.model import Model, fit
from aam.model_training import train
from aam.progress import Progress, silent
from aam.registry import check_fitters
from aam.settings import DEFAULTS, Displacement, Settings
from aam.shape.procrustes import radius
from aam.training_set import folds, is_outside, is_trainable, subject_numbers
from annotate.evaluation.plan import Plan
from annotate.exchange.subjects import read_subjects
from annotate.fitting.training import examples, with_suspects_named
from annotate.images.names import Only
from annotate.scores import RaterBand, leading_measure, rater_band, shape_errors
from annotate.study.view import Study
from annotate.text.wording import counted
from annotate.truth import GroundTruth, ground_truth

LEAST_IMAGES = 2
DEFAULT_PLAN = Plan()
_KNOWN_IMAGES = Caveat(
    "known-images", "The models were trained on these images, so the errors flatter them."
)
_NO_SUBJECTS = Caveat(
    "no-subjects",
    "Each image counts as a subject of its own, and neighbours by name share a fold.",
    Remedy("If some share one", "subjects"),
)


class Trial(NamedTuple):
    """One fit. Each array has its start and then its iterations."""

    image: int
    """Among the truth's images."""
    fold: int
    flagged: bool
    seconds: Floats
    mahalanobis: Floats
    pixels: Floats
    radii: Floats
    """From the nearest shape that the model can take, which is what IEBM's bounds are about."""

    @property
    def converged(self) -> bool:
        """Saragih and Goecke's rule."""
        return bool(self.pixels[-1] < self.pixels[0])


@dataclass(frozen=True, eq=False)
class Evaluation:
    """What `evaluate` found. `evaluation_tables` sums it up, and `save_evaluation` plots it.

    Attributes
    ----------
    plan : Plan
    truth : GroundTruth
    band : RaterBand
        The raters' own errors on each image.
    subjects : array of int
        A number for each of the truth's images.
    trials : dict of str to list of Trial
        Every fit, by fitter. All have the same images and starts.
    bounds : array
        (folds, 1 + stages) IEBM's bounds on the point-to-point error, in radii; or empty.
    notes : tuple of str
        The study's caveats, and what training and testing left out or assumed.
    """

    plan: Plan
    truth: GroundTruth
    band: RaterBand
    subjects: Ints
    trials: dict[str, list[Trial]]
    bounds: Floats
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        errors = (
            f"{name} {self.final_errors(name, 'pixels').mean():.2f} px" for name in self.trials
        )
        return f"<Evaluation on {counted(len(self.images), 'image')}: {', '.join(errors)}>"

    @property
    def caveats(self) -> list[Caveat]:
        """The notes, as data."""
        return [note if isinstance(note, Caveat) else Caveat("note", note) for note in self.notes]

    @property
    def measure(self) -> str:
        """The error that leads: ``mahalanobis``, or ``pixels`` in a study without repeats."""
        return leading_measure(self.truth)

    @property
    def images(self) -> Ints:
        """Those that were tested, among the truth's images."""
        return np.unique([trial.image for trials in self.trials.values() for trial in trials])

    @property
    def raters(self) -> Floats:
        """Their minimum, mean and maximum, averaged over the tested images; NaN without repeats."""
        band = np.array([self.band.minimum, self.band.mean, self.band.maximum])[:, self.images]
        scored = np.isfinite(band).all(0) & (self.truth.count[self.images] > 1).any(1)
        return band[:, scored].mean(1) if scored.any() else np.full(3, np.nan)

    def final_errors(self, fitter: str, measure: str) -> Floats:
        """Each of a fitter's fits' error, in ``mahalanobis``, ``pixels`` or ``radii``."""
        return np.array([getattr(trial, measure)[-1] for trial in self.trials[fitter]])


def evaluate(
    study: Study,
    plan: Plan = DEFAULT_PLAN,
    only: Only | None = None,
    settings: Settings = DEFAULTS,
    progress: Progress = silent,
) -> Evaluation:
    """Train fitters on part of a study and test them on the rest, fold by fold.

    Each fold's training shapes are estimated afresh, from its training images' labels alone.

    Parameters
    ----------
    study : Study
    plan : Plan
    only : list of str, or path, optional
        The images to keep to, by name or in a text file. By default, all with a ground truth.
    settings : aam.Settings
    progress : callable
        Called with (task, steps done, steps in all). Raise from it to cancel.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> import annotate
    >>> plan = annotate.Plan(folds=2, fitters=("cascade",))
    >>> only = ["wing-01.jpg", "wing-02.jpg", "wing-03.jpg", "wing-04.jpg"]
    >>> found = annotate.evaluate(annotate.open_study("wings"), plan, only)
    >>> annotate.evaluation_tables(found)[0].records()[0]["fits"]
    4
    """
    check_fitters(plan.fitters)
    data = examples(study, only, progress)
    truth = ground_truth(study.labels(), plan.protocol, progress)
    row_of = {name: row for row, name in enumerate(truth.labels.images)}
    images = np.array([row_of[name] for name in data.names], int)
    subjects = _subjects(truth, images, plan.subjects)
    splits = _splits(plan, truth.labels.images, images, is_trainable(truth.mean)[images], subjects)
    trials: dict[str, list[Trial]] = {}
    bounds: list[Floats] = []
    notes: list[str] = []
    for fold, (training, tested) in enumerate(splits):

        def in_fold(*_: object, done: int = fold) -> None:
            progress("Training and testing", done, len(splits))

        own = examples(study, [truth.labels.images[image] for image in training], in_fold)
        groups = subjects[[row_of[name] for name in own.names]]
        with own.naming_files():
            model = train(
                own, own.shapes - own.origins, plan.fitters, settings, groups, in_fold, own.assisted
            )
        notes += with_suspects_named(model, own)
        if "iebm" in model.parameters:
            bounds.append(model.parameters["iebm"].point_bounds)
        with threadpool_limits(1):
            for image in tested.tolist():
                pixels, origin, *_ = study.cutout(truth.labels.images[image])
                shape = truth.mean[image] - origin
                starts = _starts(model, shape, pixels, plan, settings, image)
                nearest = nearest_shape(model, shape)
                for fitter, start in product(model.fitters, starts):
                    in_fold()
                    if fitter not in trials:
                        # Not kept: a first call loads the kernels, which would spoil its time.
                        _fit(model, fitter, pixels, start, plan)
                    seconds, shapes, flagged = _fit(model, fitter, pixels, start, plan)
                    errors = shape_errors(truth, image, shapes + origin)
                    radii = np.linalg.norm(shapes - nearest, axis=-1).mean(-1) / radius(nearest)
                    trials.setdefault(fitter, []).append(
                        Trial(
                            image, fold, flagged, seconds, errors.mahalanobis, errors.pixels, radii
                        )
                    )
    if plan.test == "known":
        notes.append(_KNOWN_IMAGES)
    elif len(np.unique(subjects[images])) == len(data):
        notes.append(_NO_SUBJECTS)
    unique = tuple(dict.fromkeys([*truth.labels.caveats, *truth.notes(), *notes]))
    return Evaluation(plan, truth, rater_band(truth), subjects, trials, np.array(bounds), unique)


def _subjects(truth: GroundTruth, images: Ints, given: str | Path | None) -> Ints:
    names = truth.labels.images
    if not given:
        return subject_numbers(truth.labels.subject, len(names))
    found = read_subjects(str(given), [names[image] for image in images])
    return subject_numbers([found.get(name) for name in names], len(names))


def _splits(
    plan: Plan, names: tuple[str, ...], images: Ints, testable: Array, subjects: Ints
) -> list[tuple[Ints, Ints]]:
    """The training and the test images of each fold."""
    tested = images[testable]
    if not len(tested):
        raise TruemarkError("Nothing to test on: no image has a finished manual labelling.")
    if plan.test == "known":
        return [(images, tested)]
    count = len(np.unique(subjects[tested]))
    wanted = min(plan.folds, count) if plan.test == "k-fold" else count
    fold = folds(subjects[tested], wanted)
    if count == len(tested):
        # Nobody said which are alike, but neighbours by name tend to share a subject or a video.
        fold = np.argsort(np.argsort(np.array(names)[tested])) * wanted // count
    held_out = (tested[fold == number] for number in range(fold.max() + 1))
    splits = [(images[~np.isin(subjects[images], subjects[own])], own) for own in held_out]
    if (fewest := min(len(training) for training, _ in splits)) < LEAST_IMAGES:
        raise TruemarkError(
            f"Too few images or subjects to hold some out: a fold would train on {fewest} "
            f"of the {len(images)} labelled images, and needs {LEAST_IMAGES}."
        )
    return splits


def _starts(
    model: Model, shape: Floats, pixels: Array, plan: Plan, settings: Settings, image: int
) -> Floats:
    """With none, the usual place stands for what is known before the search."""
    if plan.start == "none":
        return model.usual_start(pixels.shape)[None]
    count = plan.starts if plan.start == "displaced" else 0
    random = np.random.default_rng([settings.seed, image])
    return starts_near(model.shape, shape, count, settings, random)


def _fit(
    model: Model, fitter: str, pixels: Array, start: Floats, plan: Plan
) -> tuple[Floats, Floats, bool]:
    """When each shape was reached, the shapes, and whether the fit was flagged."""
    if plan.start == "none":
        result = fit(model, pixels, None, fitter, any_way_round=plan.any_way_round)
        shapes = np.vstack([[start], result.shapes])
        return np.append(0, result.times), _last_seen(shapes, start), result.flagged
    if is_outside(start, pixels.shape):
        return np.zeros(1), start[None], True
    result = fit(model, pixels, start, fitter)
    return result.times, _last_seen(result.shapes, start), result.flagged


def _last_seen(shapes: Floats, start: Floats) -> Floats:
    """A point that a fitter gives as NaN stays where it last was, so that losing it never pays."""
    filled = [start]
    for shape in shapes:
        filled.append(np.where(np.isfinite(shape), shape, filled[-1]))
    return np.array(filled[1:])


def nearest_shape(model: Model, shape: Floats) -> Floats:
    """(V, 2) the nearest to `shape` that the model can take."""
    undisplaced = Settings(displacement=Displacement(0, 0, 0, 0))
    return starts_near(model.shape, shape, 1, undisplaced, np.random.default_rng(0))[0]
