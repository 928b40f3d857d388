"""The table of raters and algorithms, and the paired comparisons between them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from aam.arrays import Floats, Ints, Mask
from aam.errors import TruemarkError
from annotate.images.names import Only
from annotate.labels import ALGORITHM, MANUAL, Labels
from annotate.scores.bootstrap import MIN_UNITS, bootstrap, mean_error, resampling_units
from annotate.scores.errors import (
    RaterBand,
    home_advantage,
    labelling_errors,
    leading_measure,
    rater_band,
)
from annotate.scores.measures import (
    FAILURE_NME,
    HUMAN,
    MEASURES,
    Measured,
    normaliser_of,
)
from annotate.tables import Estimate
from annotate.truth.estimate import GroundTruth
from annotate.truth.pooling import ratio, sum_by

RATERS = "the raters"
BETTER, WORSE, NOT_DISTINGUISHABLE = "better", "worse", "not distinguishable"
TOO_FEW = "too few images to tell"


@dataclass(frozen=True, eq=False)
class Score:
    """One rater or algorithm. The errors are means over its scored labellings."""

    name: str
    kind: str
    trained_on: bool
    rows: Ints
    """Its labellings, as rows of `Scores.measured`."""
    images: int
    mahalanobis: Estimate
    pixels: Estimate
    mm: Estimate
    nme: Estimate
    success: tuple[float, ...]
    """The share of points within each of `SUCCESS_MM`."""
    auc: float
    failure_rate: float
    missed_points: int
    missed_images: int
    rank: int | None = None

    @property
    def complete(self) -> bool:
        return not (self.missed_points or self.missed_images)

    @property
    def competes(self) -> bool:
        """Whether it may have a rank and a verdict."""
        return self.complete and not self.trained_on and bool(np.isfinite(self.pixels.mean))


@dataclass(frozen=True)
class Comparison:
    name: str
    against: str
    images: int
    difference: Estimate
    """In the leading measure, image by image; below zero where `name` is closer to the truth."""

    @property
    def verdict(self) -> str:
        if np.isnan(self.difference.low):
            return TOO_FEW
        # Not zero: the errors of two who tie by construction differ in their last digits.
        if self.difference.high < -1e-9:
            return BETTER
        return WORSE if self.difference.low > 1e-9 else NOT_DISTINGUISHABLE


@dataclass(frozen=True, eq=False)
class Scores:
    truth: GroundTruth
    images: Mask
    """(I,) those that everyone is scored on."""
    measured: Measured
    sources: tuple[Labels, ...]
    """The study's labellings, then the fits."""
    origin: Ints
    """Where each row of `measured` is in those, laid end to end."""
    band: RaterBand
    normaliser: str
    failure_at: float
    results: tuple[Score, ...]
    """Best first."""
    reading_notes: tuple[str, ...] = ()

    @property
    def measure(self) -> str:
        return leading_measure(self.truth)

    @cached_property
    def home_advantage(self) -> float:
        return home_advantage(self.truth)

    def _on_equal_terms(self, result: Score) -> Floats:
        """(I,) its mean error on each image, in the leading measure, as an outsider's would be."""
        values = getattr(self.measured, self.measure)[result.rows]
        if result.kind == HUMAN and result.name in self.truth.labels.rater:
            values = values * self.home_advantage
        image, known = self.measured.image[result.rows], np.isfinite(values)
        totals = sum_by(image[known], values[known], len(self.images))
        return ratio(totals, sum_by(image, known, len(self.images)))

    def worst(self, result: Score) -> Ints:
        """Its scored labellings as rows of `measured`, worst first."""
        values = getattr(self.measured, self.measure)[result.rows]
        return result.rows[np.argsort(-values)[: np.isfinite(values).sum()]]

    def points_of(self, row: int) -> Floats:
        """(V, 2) for a row of `measured`."""
        starts = np.cumsum([0, *map(len, self.sources)])
        source = int(np.searchsorted(starts, self.origin[row], "right")) - 1
        return self.sources[source].points[self.origin[row] - starts[source]]

    def compare(self, result: Score, other: Score | None = None) -> Comparison:
        """Paired on the images that both have. Without `other`, against the raters' mean."""
        theirs = self._on_equal_terms(other) if other else self.band.mean * self.home_advantage
        gaps = self._on_equal_terms(result) - theirs
        difference = bootstrap(gaps, resampling_units(self.truth.labels))
        images = int(np.isfinite(gaps).sum())
        return Comparison(result.name, other.name if other else RATERS, images, difference)

    def comparisons(self) -> list[Comparison]:
        """Each algorithm that competes against the raters, then against each other one."""
        algorithms = [r for r in self.results if r.kind == ALGORITHM and r.competes]
        pairs = [*((a, None) for a in algorithms), *combinations(algorithms, 2)]
        return [c for pair in pairs if (c := self.compare(*pair)).images]

    def notes(self) -> list[str]:
        notes = [*self.reading_notes, *self.truth.notes()]
        known = self.truth.count.any(1).sum()
        if self.images.sum() < known:
            notes.append(f"Scored on {self.images.sum():,} of the {known:,} images with a truth.")
        if not all(result.complete for result in self.results):
            notes.append("A row that misses points or images is incomplete: no rank or verdict.")
        if any(result.trained_on for result in self.results):
            notes.append("Fits on training images flatter the model: no rank or verdict.")
        if any(np.isnan(r.pixels.low) and np.isfinite(r.pixels.mean) for r in self.results):
            notes.append(f"An interval takes at least {MIN_UNITS} images, or subjects if known.")
        scaled = np.isfinite(self.truth.labels.mm_per_pixel[self.images])
        if scaled.any() and not scaled.all():
            notes.append(f"Figures in mm cover only the {scaled.sum():,} images with a scale.")
        return notes


def score(
    truth: GroundTruth,
    fits: Sequence[Labels] = (),
    *,
    only: Only | None = None,
    normalise_by: tuple[str, str] | None = None,
    failure_at: float = FAILURE_NME,
) -> Scores:
    """Score the study's raters and algorithms, and `fits`, which have its images and landmarks.

    Everyone is scored on the images that `only` names, else on the union of the fits' images,
    else on all. `normalise_by` names the two landmarks whose distance normalises the mean error.
    """
    if not 0 < failure_at < np.inf:
        raise TruemarkError("The normalised error that counts as a failure must be above zero.")
    images: Mask = truth.count.sum(1) > 0
    if not images.any():
        raise TruemarkError(f"No ground truth: it takes finished labellings of kind {MANUAL}.")
    if only is not None:
        images &= np.isin(np.arange(len(images)), truth.labels.choose_images(only))
    elif fits:
        images &= np.isin(np.arange(len(images)), np.concatenate([f.image for f in fits]))
    if not images.any():
        raise TruemarkError("None of the images to be scored has a ground truth.")

    normaliser = normaliser_of(truth, normalise_by)
    own = labelling_errors(truth)
    parts = [Measured.of(truth, truth.labels, own, normaliser)]
    parts += (Measured.of(truth, f, labelling_errors(truth, f), normaliser) for f in fits)
    sources = (truth.labels, *fits)
    wanted = [(s.finished | (s.kind == ALGORITHM)) & images[s.image] for s in sources]
    origin = np.flatnonzero(np.concatenate(wanted))
    measured = Measured.stacked(parts, origin)
    results = _results(measured, images, resampling_units(truth.labels), failure_at)
    return Scores(
        truth,
        images,
        measured,
        sources,
        origin,
        rater_band(truth, own),
        normaliser.description,
        failure_at,
        _ranked(results, leading_measure(truth)),
    )


def _results(measured: Measured, images: Mask, units: Ints, failure_at: float) -> list[Score]:
    kinds = np.unique(measured.kind, return_inverse=True)[1]
    who = np.unique(measured.name, return_inverse=True)[1] * 3 + kinds
    order = np.argsort(who, kind="stable")
    results = []
    for all_rows in np.split(order, np.flatnonzero(np.diff(who[order])) + 1):
        # People share out the images among them; a prediction owes an answer on every one.
        answered = measured.image[all_rows][measured.points[all_rows] > 0]
        owes = measured.kind[all_rows[0]] == ALGORITHM
        missed_images = int(images.sum() - len(np.unique(answered))) if owes else 0
        for trained_on in np.unique(measured.trained_on[all_rows]):
            rows = all_rows[measured.trained_on[all_rows] == trained_on]
            results.append(_result(measured, rows, units, missed_images, failure_at))
    return results


def _result(
    measured: Measured, rows: Ints, units: Ints, missed_images: int, failure_at: float
) -> Score:
    mahalanobis, pixels, mm, nme = (
        mean_error(getattr(measured, name)[rows], units[measured.image[rows]]) for name in MEASURES
    )
    scaled = rows[np.isfinite(measured.mm[rows])]
    success = ratio(measured.successes[scaled].sum(0), measured.points[scaled].sum())
    normalised = measured.nme[rows][np.isfinite(measured.nme[rows])]
    return Score(
        name=str(measured.name[rows[0]]),
        kind=str(measured.kind[rows[0]]),
        trained_on=bool(measured.trained_on[rows[0]]),
        rows=rows,
        images=len(np.unique(measured.image[rows])),
        mahalanobis=mahalanobis,
        pixels=pixels,
        mm=mm,
        nme=nme,
        success=tuple(success.tolist()),
        auc=float(ratio(np.maximum(1 - normalised / failure_at, 0).sum(), len(normalised))),
        failure_rate=float(ratio((normalised > failure_at).sum(), len(normalised))),
        missed_points=int(measured.missed_points[rows].sum()),
        missed_images=missed_images,
    )


def _ranked(results: list[Score], measure: str) -> tuple[Score, ...]:
    values = np.round([getattr(r, measure).mean for r in results], 9)
    competes = np.array([r.competes for r in results]) & np.isfinite(values)
    ranks = np.searchsorted(np.sort(values[competes]), values) + 1
    return tuple(
        replace(results[i], rank=int(ranks[i]) if competes[i] else None)
        for i in np.lexsort((values, ~competes))
    )
