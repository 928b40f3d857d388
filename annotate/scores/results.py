"""The scores of raters and algorithms, and the paired comparisons between them."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from aam.arrays import Floats, Ints, Mask
from aam.errors import Caveat, TruemarkError
from aam.options import checked
from annotate.labels import ALGORITHM, ASSISTED, Labels
from annotate.scores.bootstrap import ALPHA, MIN_UNITS, bootstrap
from annotate.scores.choices import Positive, ScoreOptions
from annotate.scores.distances import Errors, RaterBand, in_sample_correction
from annotate.scores.measures import HUMAN, Measured
from annotate.scores.yardsticks import Yardsticks
from annotate.tables import Estimate
from annotate.text.wording import counted
from annotate.truth.estimate import GroundTruth
from annotate.truth.pooling import ratio, sum_by

RATERS = "the raters"
BETTER, WORSE, NOT_DISTINGUISHABLE = "better", "worse", "not distinguishable"
TOO_FEW = "too few images to tell"
EVERY_PAIR_UP_TO = 12
"""More algorithms than this are each compared with the best one only."""


@dataclass(frozen=True, eq=False, repr=False)
class Score:
    """One rater or algorithm. Each error is an `Estimate`: ``mean``, ``low`` and ``high`` (95%).

    Attributes
    ----------
    name : str
    kind : {"human", "assisted", "algorithm"}
    trained_on : bool
        These are fits to the model's own training images.
    rows : ndarray of int
        Its labellings, as rows of `Scores.measured`.
    images, scaled_images : int
        How many images its errors rest on, and how many of those have a scale.
    mahalanobis, adjusted_pixels, adjusted_mm : Estimate
        For ranks and verdicts. Under ``fair``, a rater's are against the other raters, and are
        adjusted to compare with an algorithm's.
    leading : Estimate
        Whichever error decides the ranks: see `Scores.measure`.
    pixels, mm, nme : Estimate
        Plain mean distances from the truth; `nme` as a share of the normalising length.
    success, clinical_success : tuple of float
        The share of points within each of ``scores.yardsticks.thresholds``, and within 2, 2.5, 3
        and 4 mm. A point that is left out fails.
    curve_errors : ndarray
        Each labelling's `nme`; infinite for one that leaves a point out, and for a missed image.
    auc, failure_rate : float
        Of the cumulative curve of those.
    missed_points, missed_images : int
        Those with a truth that it leaves out.
    extra_points : int
        Those that it places where the raters call the landmark absent. They enter no error.
    unanswered : ndarray of int
        The images that an algorithm has no labelling of.
    rank : int or None
        None if it is incomplete or `trained_on`.
    has_namesake : bool
        A person who labelled blind has this name.
    """

    name: str
    kind: str
    trained_on: bool
    rows: Ints
    images: int
    scaled_images: int
    mahalanobis: Estimate
    adjusted_pixels: Estimate
    adjusted_mm: Estimate
    leading: Estimate
    pixels: Estimate
    mm: Estimate
    nme: Estimate
    success: tuple[float, ...]
    clinical_success: tuple[float, ...]
    curve_errors: Floats
    auc: float
    failure_rate: float
    missed_points: int
    missed_images: int
    extra_points: int
    unanswered: Ints
    rank: int | None = None
    has_namesake: bool = False

    def __repr__(self) -> str:
        return (
            f"<Score: {self.label}, rank {self.rank}, Mahalanobis {self.mahalanobis.mean:.3f}, "
            f"{self.pixels.mean:.2f} px on {counted(self.images, 'image')}>"
        )

    @property
    def label(self) -> str:
        """A name that tells the rows of one rater or algorithm apart."""
        if self.trained_on:
            return f"{self.name} (training images)"
        if self.kind == ASSISTED or (self.kind == ALGORITHM and self.has_namesake):
            return f"{self.name} ({self.kind})"
        return self.name

    @property
    def complete(self) -> bool:
        """Whether it leaves nothing out."""
        return not (self.missed_points or self.missed_images)

    @property
    def competes(self) -> bool:
        """Whether it may have a rank and a verdict."""
        return self.complete and not self.trained_on and bool(np.isfinite(self.pixels.mean))


@dataclass(frozen=True)
class Comparison:
    """Two sets of errors on the same images."""

    name: str
    against: str
    images: int
    difference: Estimate
    """In the leading measure, image by image; below zero where `name` is closer to the truth."""
    equivalent: bool | None = None
    """Whether it is shown to be within the margin of the raters; None if that was not tested."""

    @property
    def verdict(self) -> str:
        """Better, worse or not distinguishable, by whether the interval excludes zero."""
        if np.isnan(self.difference.low):
            return TOO_FEW
        # Not zero: the errors of two who tie by construction differ in their last digits.
        if self.difference.high < -1e-9:
            return BETTER
        return WORSE if self.difference.low > 1e-9 else NOT_DISTINGUISHABLE


@dataclass(frozen=True, eq=False, repr=False)
class Scores:
    """Every rater's and algorithm's errors. ``scores["name"]`` is one `Score`.

    `annotate.scores.score_tables` lays them out to read, to save or for pandas.

    Attributes
    ----------
    truth : GroundTruth
    options : ScoreOptions
        The keywords that `score` was given.
    results : tuple of Score
        Best first.
    images : ndarray of bool, (I,)
        Those that everyone is scored on.
    units : ndarray of int, (I,)
        The subject that intervals resample each image with; negative for an image by itself.
    measured : Measured
        Each scored labelling's errors.
    sources : tuple of Labels
        The study's labellings, then the predictions.
    errors : tuple of Errors
        Of each point of those.
    origin : ndarray of int
        Where each row of `measured` is in those, laid end to end.
    band : RaterBand
        The raters' best, mean and worst error on each image.
    yardsticks : Yardsticks
        The leading measure, the normalising length and the thresholds of success.
    groups : mapping of str to tuple of Score
        With `split`, the results on the images of each value of that column.
    given : set of str
        The names of the results whose predictions were given, even if the study holds them too.
    reading_notes : tuple of str
        On reading and matching the predictions. `notes` has these and all others.
    """

    truth: GroundTruth
    options: ScoreOptions
    images: Mask
    units: Ints
    measured: Measured
    sources: tuple[Labels, ...]
    errors: tuple[Errors, ...]
    origin: Ints
    band: RaterBand
    yardsticks: Yardsticks
    results: tuple[Score, ...]
    groups: Mapping[str, tuple[Score, ...]]
    given: set[str]
    reading_notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        heading = f"Scores on {counted(self.images.sum(), 'image')}, {self.truth.protocol} protocol"
        return "\n  ".join([heading, *map(repr, self.results)])

    def __getitem__(self, label: str) -> Score:
        return {result.label: result for result in self.results}[label]

    @property
    def measure(self) -> str:
        """The error that ranks and verdicts go by."""
        return self.yardsticks.measure

    @property
    def normaliser(self) -> str:
        """The length that normalises the mean error, in words."""
        return self.yardsticks.normaliser

    @cached_property
    def in_sample_correction(self) -> float:
        """What comparisons multiply the raters' errors by, as the covariance was fitted to them."""
        return in_sample_correction(self.truth) if self.measure == "mahalanobis" else 1.0

    def worst(self, result: Score) -> Ints:
        """Its scored labellings as rows of `measured`, worst first."""
        values = self.measured.leading[result.rows]
        return result.rows[np.argsort(-values)[: np.isfinite(values).sum()]]

    def place_of(self, rows: Ints) -> tuple[Ints, Ints]:
        """For rows of `measured`: which of `sources` each is from, and its row there."""
        starts = np.cumsum([0, *map(len, self.sources)])
        source = np.searchsorted(starts, self.origin[rows], "right") - 1
        return source, self.origin[rows] - starts[source]

    def labelling(self, row: int) -> tuple[Floats, Floats | None]:
        """The (V, 2) points of a row of `measured`, and any (V, 2, 2) covariance that it states."""
        (source,), (there,) = self.place_of(np.array([row]))
        labels = self.sources[source]
        return labels.points[there], None if labels.covariance is None else labels.covariance[there]

    def compare(self, result: Score, other: Score | None = None, among: int = 1) -> Comparison:
        """Compare two results image by image, on the images that both have.

        Parameters
        ----------
        result : Score
            Such as ``scores["net"]``.
        other : Score, optional
            By default, the raters' mean error on each image.
        among : int
            How many comparisons share the 5% risk of an error (Bonferroni).

        Returns
        -------
        Comparison
            With a ``verdict``, and the ``difference`` in `measure` with its interval.
        """
        raters = self.band.mean * self.in_sample_correction
        gaps = self._on_equal_terms(result) - (self._on_equal_terms(other) if other else raters)
        difference, equivalent = (
            bootstrap(gaps, self.units, ALPHA / among, resample=among == 1),
            None,
        )
        if (margin := self.options.margin) and not other:
            # Two one-sided tests, for each algorithm.
            alpha = 2 * ALPHA / max(len(self.contenders), 1)
            _, low, high = bootstrap(gaps, self.units, alpha, resample=False)
            equivalent = -margin < low and high < margin
        against, images = other.name if other else RATERS, int(np.isfinite(gaps).sum())
        return Comparison(result.name, against, images, difference, equivalent)

    @cached_property
    def contenders(self) -> list[Score]:
        """The algorithms that get verdicts, best first."""
        return [r for r in self.results if r.kind == ALGORITHM and r.competes]

    @property
    def family(self) -> int:
        """How many comparisons the verdicts are adjusted for: all that could be made."""
        count = len(self.contenders)
        return math.comb(count, 2) + (
            count if np.isfinite(self.band.mean[self.images]).any() else 0
        )

    def comparisons(self) -> list[Comparison]:
        """Each contender against the raters, then against each other; of many, against the best."""
        algorithms, among = self.contenders, max(self.family, 1)
        pairs: list[tuple[Score, Score | None]] = [(result, None) for result in algorithms]
        if len(algorithms) <= EVERY_PAIR_UP_TO:
            pairs += combinations(algorithms, 2)
        else:
            pairs += ((result, algorithms[0]) for result in algorithms[1:])
        return [c for pair in pairs if (c := self.compare(*pair, among)).images]

    def failing(self, limit: float) -> list[str]:
        """Judge the predictions that were given or, without any, the study's own algorithms.

        Parameters
        ----------
        limit : float
            The highest mean error that passes, in `measure`.

        Returns
        -------
        list of str
            A sentence for each that is above the limit or incomplete; empty if all pass.
        """
        limit = checked("fail_above", limit, Positive)
        judged = [
            r for r in self.results if (r.name in self.given if self.given else r.kind == ALGORITHM)
        ]
        if not judged:
            raise TruemarkError("There is no algorithm to pass or fail; give its predictions.")
        reasons = [f"{r.label} is incomplete." for r in judged if not r.complete]
        return reasons + [
            f"{r.label} has a mean error of {r.leading.mean:.4g} ({self.measure}), above {limit:g}."
            for r in judged
            if r.complete and not r.leading.mean <= limit
        ]

    def notes(self) -> list[str]:
        """All that the user should be told. Each `Caveat` among them is also data."""
        return [*self.reading_notes, *self.truth.notes(), *self._own_caveats()]

    def _own_caveats(self) -> Iterator[Caveat]:
        scored, known = self.images.sum(), self.truth.count.any(1).sum()
        if scored < known:
            text = f"Scored on {scored:,} of the {counted(known, 'image')} with a truth."
            yield Caveat("some-images", text)
        if names := [r.name for r in self.results if not r.complete]:
            text = "A row that misses points or images is incomplete: no rank or verdict."
            yield Caveat("incomplete", text, about=names)
        if placing := [r for r in self.results if r.extra_points]:
            counts = ", ".join(f"{r.extra_points:,} by {r.label}" for r in placing)
            text = f"Points placed where the raters call them absent enter no score: {counts}."
            yield Caveat("extra-points", text, about=[r.name for r in placing])
        if names := [r.name for r in self.results if r.trained_on]:
            text = "Fits on training images flatter the model: no rank or verdict."
            yield Caveat("training-images", text, about=names)
        if names := [r.name for r in self.results if r.images and np.isnan(r.pixels.low)]:
            text = f"An interval takes at least {MIN_UNITS} images, or subjects if known."
            yield Caveat("no-interval", text, about=names)
        if 0 < (scaled := np.isfinite(self.truth.labels.mm_per_pixel[self.images]).sum()) < scored:
            text = f"Figures in mm cover only the {counted(scaled, 'image')} with a scale."
            yield Caveat("some-scales", text)

    def _on_equal_terms(self, result: Score) -> Floats:
        """(I,) its mean error on each image, in the leading measure, as an outsider's would be."""
        values = self.measured.leading[result.rows]
        if result.kind == HUMAN and result.name in self.truth.labels.rater:
            values = values * self.in_sample_correction
        image, known = self.measured.image[result.rows], np.isfinite(values)
        totals = sum_by(image[known], values[known], len(self.images))
        return ratio(totals, sum_by(image, known, len(self.images)))
