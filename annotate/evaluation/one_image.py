"""Every fitter of a model on one image from one start, followed iteration by iteration."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from aam.arrays import Floats
from aam.errors import TruemarkError
from aam.fitter import Fit
from aam.fitters.displacements import starts_near
from aam.model import Model, fit
from aam.progress import Progress
from aam.rendering import Textures
from aam.settings import Settings
from aam.shape.procrustes import radius
from aam.training_set import is_trainable
from annotate.evaluation.trials import nearest_shape
from annotate.images.boxes import Cutout
from annotate.scores import RaterBand, labelling_errors, rater_band, shape_errors
from annotate.study.view import Study
from annotate.truth import GroundTruth

StartKind = Literal["found", "true-pose", "displaced", "usual"]


@dataclass(frozen=True, eq=False)
class Referee:
    """A ground truth, with its raters' errors on each image."""

    truth: GroundTruth
    bands: dict[str, RaterBand]

    @classmethod
    def of(cls, truth: GroundTruth) -> "Referee":
        errors, measures = labelling_errors(truth), ("mahalanobis", "pixels")
        return cls(truth, {key: rater_band(truth, getattr(errors, key), key) for key in measures})

    def true_shape(self, image: str) -> Floats | None:
        """(V, 2), if enough of the image's points have a truth to give its pose."""
        shape = self.truth.mean[self.truth.labels.images.index(image)]
        return shape if is_trainable(shape[None])[0] else None

    def errors(self, image: str, shapes: Floats) -> dict[str, Floats]:
        """(T,) for (T, V, 2) shapes, in each measure that this image can give."""
        errors = shape_errors(self.truth, self.truth.labels.images.index(image), shapes)
        return self._known(image, errors.mahalanobis, errors.pixels)

    def raters(self, image: str) -> dict[str, Floats]:
        """The raters' best, mean and worst error, in each measure that this image can give."""
        index = self.truth.labels.images.index(image)
        if not (self.truth.count[index] > 1).any():
            return {}
        bands = (np.array([x.minimum, x.mean, x.maximum])[:, index] for x in self.bands.values())
        return self._known(image, *bands)

    def _known(self, image: str, mahalanobis: Floats, pixels: Floats) -> dict[str, Floats]:
        scale = self.truth.labels.mm_per_pixel[self.truth.labels.images.index(image)]
        found = {"mahalanobis": mahalanobis, "mm": pixels * scale, "pixels": pixels}
        return {key: values for key, values in found.items() if np.isfinite(values).any()}


class Bound(NamedTuple):
    """IEBM's promise at its start and after each stage, and how this fit kept it. In pixels."""

    promised: Floats
    reached: Floats | None
    """From the nearest shape to the truth that the model can take; None without a truth."""


@dataclass(frozen=True, eq=False)
class Run:
    """One fitter's way from the start. Arrays have the start, and then each iteration."""

    fit: Fit
    errors: dict[str, Floats]
    """As `Referee.errors` gives them."""
    textures: Textures
    bound: Bound | None

    def moments(self, by_time: bool) -> Floats:
        """When each shape was reached: in milliseconds, or in iterations."""
        return 1000 * self.fit.times if by_time else np.arange(len(self.fit.shapes), dtype=float)

    def step_at(self, moment: float, by_time: bool) -> int:
        """The last of its shapes that it had reached by then."""
        return max(int(np.searchsorted(self.moments(by_time), moment, "right")) - 1, 0)


def apart_from(study: Study, names: list[str], tested: str) -> list[str]:
    """Those of the images that a model may learn from, if it is to be tested on `tested`."""
    labels = study.labels()
    subjects = dict(zip(labels.images, labels.subject.tolist(), strict=True))
    own = subjects.get(tested)
    rest = [name for name in names if name != tested and not (own and subjects.get(name) == own)]
    if not rest:
        raise TruemarkError(f"Without {tested} and its subject there is no image to train on.")
    return rest


def make_start(
    kind: StartKind,
    model: Model,
    cutout: Cutout,
    true_shape: Floats | None,
    settings: Settings,
    any_way_round: bool = False,
) -> Floats:
    """(V, 2) in the frame's pixels. A displaced start is a new one each time."""
    usual = model.usual_start(cutout.pixels.shape) + cutout.origin
    if kind == "usual":
        return usual
    if kind == "found":
        found = fit(model, cutout.pixels, any_way_round=any_way_round, origin=cutout.origin)
        return found.shapes[0] if np.isfinite(found.shapes[0]).all() else usual
    if true_shape is None:
        raise TruemarkError("That start is made from the ground truth, and this image has none.")
    count = 1 if kind == "displaced" else 0
    return starts_near(model.shape, true_shape, count, settings, np.random.default_rng())[0]


def run_fitters(
    model: Model, cutout: Cutout, start: Floats, referee: Referee, image: str, progress: Progress
) -> list[Run]:
    """A run for each of the model's fitters, on the study's image of that name."""
    runs = []
    for done, fitter in enumerate(model.fitters):
        progress(f"Fitting with {fitter}", done, len(model.fitters))
        # The quickest of a few: a first call loads the kernels, and any may be interrupted.
        fits = [fit(model, cutout.pixels, start, fitter, origin=cutout.origin) for _ in range(3)]
        found = min(fits, key=lambda one: one.seconds)
        textures = Textures.under(model, cutout.pixels, found.shapes - cutout.origin)
        bound = _bound(model, found, referee.true_shape(image)) if fitter == "iebm" else None
        runs.append(Run(found, referee.errors(image, found.shapes), textures, bound))
    return runs


def _bound(model: Model, found: Fit, true_shape: Floats | None) -> Bound:
    in_radii = model.parameters["iebm"].point_bounds
    if true_shape is None:
        return Bound(in_radii * radius(found.shapes[0]), None)
    nearest = nearest_shape(model, true_shape)
    reached = np.linalg.norm(found.shapes - nearest, axis=-1).mean(-1)
    return Bound(in_radii * radius(nearest), reached)
