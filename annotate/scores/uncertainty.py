"""Whether an algorithm knows how good its points are: its ellipses, and its confidences."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np

from aam.arrays import Array, Floats, Ints, Mask
from annotate.scores.bootstrap import bootstrap
from annotate.scores.distances import mean_of_known
from annotate.scores.headings import FORMATS, TITLES
from annotate.scores.results import Score, Scores
from annotate.tables import Column, Estimate, Table
from annotate.truth.covariance import from_axes, mahalanobis, principal_axes
from annotate.truth.pooling import ratio

KEPT_SHARES = (1.0, 0.9, 0.75, 0.5)
_LEAST_VARIANCE = 1e-6
_ELONGATED = 1.1
"""An ellipse whose axes are more alike than this has no direction to speak of."""


@dataclass(frozen=True, eq=False)
class StatedPoints:
    """The N labellings of one result, with what it says of each point; NaN for nothing."""

    scores: Scores
    result: Score
    image: Ints
    offsets: Array
    confidence: Floats
    """(N, V), as is `offsets`."""
    covariance: Floats
    """(N, V, 2, 2)"""

    @classmethod
    def of(cls, scores: Scores, result: Score) -> Self | None:
        """None if it states no uncertainty for any point that was scored."""
        source, row = scores.place_of(result.rows)
        sets = {number: scores.sources[number] for number in np.unique(source)}
        if not any(labels.uncertainty for labels in sets.values()):
            return None
        shape = (len(row), len(scores.truth.pose))
        offsets = np.empty(shape, complex)
        confidence, covariance = np.full(shape, np.nan), np.full((*shape, 2, 2), np.nan)
        for number, labels in sets.items():
            own = source == number
            offsets[own] = scores.errors[number].offsets[row[own]]
            if labels.confidence is not None:
                confidence[own] = labels.confidence[row[own]]
            if labels.covariance is not None:
                major, minor, angle = principal_axes(labels.covariance[row[own]])
                major, minor = np.maximum([major, minor], _LEAST_VARIANCE)
                covariance[own] = from_axes(major, minor, np.exp(1j * angle))
        confidence[np.isnan(offsets)], covariance[np.isnan(offsets)] = np.nan, np.nan
        if np.isnan(confidence).all() and np.isnan(covariance).all():
            return None
        image = scores.measured.image[result.rows]
        return cls(scores, result, image, offsets, confidence, covariance)

    @property
    def scored(self) -> Mask:
        """(N, V) the points that are placed and have a truth."""
        return np.isfinite(self.offsets)

    def reach(self, level: float) -> Floats:
        """(N, V) how far the truth lies, where 1 is the edge of the ellipse that claims `level`.

        It is infinite for a point without an ellipse, so that leaving one out never pays. A
        semilandmark errs only across its curve, and so has a band in place of an ellipse.
        """
        distances = mahalanobis(self.offsets, self.covariance)
        distances /= np.sqrt(-2 * np.log(1 - level))
        sliding = self.scores.truth.sliding
        offsets = np.stack([self.offsets.real, self.offsets.imag], -1)[:, sliding]
        across = np.einsum("nvi,nvij,nvj->nv", offsets, self.covariance[:, sliding], offsets)
        in_sds = (offsets**2).sum(-1) / np.sqrt(np.maximum(across, 1e-300))
        distances[:, sliding] = in_sds / NormalDist().inv_cdf((1 + level) / 2)
        return np.where(self.scored & np.isnan(distances), np.inf, distances)

    def held(self, level: float) -> Floats:
        """(N, V) 1 where that ellipse holds the truth, 0 where it does not, NaN where unscored."""
        return np.where(self.scored, self.reach(level) <= 1, np.nan)

    def against_raters(self) -> dict[str, Floats]:
        """(N, V) each: the angle between the ellipses, and the logarithms of the three factors."""
        truth = self.scores.truth
        theirs = truth.image_covariance[self.image]
        theirs[np.isnan(self.covariance) | truth.sliding[:, None, None]] = np.nan
        (a, b, own_angle), (c, d, angle) = principal_axes(self.covariance), principal_axes(theirs)
        turn = np.abs((own_angle - angle + np.pi / 2) % np.pi - np.pi / 2)
        elongated = (a > _ELONGATED**2 * b) & (c > _ELONGATED**2 * d)
        # With both at unit area, tr(C^-1 S) is s + 1 / s, where s is the stretch from one to other.
        own_log, log = np.log(a / b) / 2, np.log(c / d) / 2
        half_trace = np.cosh(own_log) * np.cosh(log)
        half_trace -= np.sinh(own_log) * np.sinh(log) * np.cos(2 * turn)
        return {
            "axis_angle": np.where(elongated, np.degrees(turn), np.nan),
            "size": np.log(a * b / (c * d)) / 4,
            "stretch": np.arccosh(np.maximum(half_trace, 1)),
            "circle_stretch": log,
        }

    def giving_up(self) -> tuple[Floats, Floats]:
        """The mean error of the 1, 2, 3 ... most confident points, and of the best ones.

        The errors are plain distances, in the unit of the thresholds. Points that are equally
        confident share their errors, so that their order in a file does not matter.
        """
        sticks = self.scores.yardsticks
        per_pixel = sticks.per_pixel(sticks.unit)[self.image, None]
        errors, doubt = np.abs(self.offsets) * per_pixel, -self.confidence
        if np.isnan(doubt).all():
            doubt = self.covariance.trace(axis1=-2, axis2=-1) * per_pixel**2
        known = np.isfinite(errors)
        errors, doubt = errors[known], np.where(np.isnan(doubt), np.inf, doubt)[known]
        _, tie, sizes = np.unique(doubt, return_inverse=True, return_counts=True)
        ordered = np.repeat(np.bincount(tie, errors) / sizes, sizes)
        kept = np.arange(1, len(errors) + 1)
        return ordered.cumsum() / kept, np.sort(errors).cumsum() / kept


def stated_points(scores: Scores) -> list[StatedPoints]:
    """Of each result that states an uncertainty, in the ranking's order."""
    if not any(labels.uncertainty for labels in scores.sources):
        return []
    return [found for result in scores.results if (found := StatedPoints.of(scores, result))]


def uncertainty_tables(scores: Scores) -> list[Table]:
    """Score the confidences and the covariances that predictions came with.

    Parameters
    ----------
    scores : Scores

    Returns
    -------
    list of Table
        ``ellipses``, for those with covariances, and ``giving_up``, for those with either; none
        is empty.

    Examples
    --------
    >>> import numpy as np
    >>> from annotate import ground_truth, open_study, score
    >>> from annotate.scores import uncertainty_tables
    >>> truth = ground_truth(open_study("wings").labels())
    >>> circles = np.broadcast_to(4 * np.eye(2), (*truth.mean.shape, 2))
    >>> scores = score(truth, truth.mean + 1, truth.labels.images, covariance=circles)
    >>> uncertainty_tables(scores)[0].records()[0]["in_95"]
    1.0
    """
    stated = stated_points(scores)
    tables = [_ellipses_table(with_ellipses(stated)), _giving_up_table(scores, stated)]
    return [table for table in tables if len(table)]


def with_ellipses(stated: list[StatedPoints]) -> list[StatedPoints]:
    """Those that state a covariance."""
    return [points for points in stated if np.isfinite(points.covariance).any()]


def landmark_ellipses_tables(scores: Scores) -> list[Table]:
    """One table with a row for each algorithm and landmark; none if nobody states a covariance."""
    stated = with_ellipses(stated_points(scores))
    names = [points.result.label for points in stated]
    return [Table.joined(list(map(_by_landmark, stated)), names)] if stated else []


def _by_landmark(points: StatedPoints) -> Table:
    return Table(
        "ellipses_by_landmark",
        "Stated ellipses by landmark",
        "As for all landmarks together. A semilandmark has no shape to compare.",
        (
            Column("landmark", "landmark", points.scores.truth.labels.landmarks),
            Column("in_95", "in 95% ellipse", mean_of_known(points.held(0.95), 0), ".1%"),
            *_shape_columns({k: mean_of_known(v, 0) for k, v in points.against_raters().items()}),
        ),
    )


def _ellipses_table(stated: list[StatedPoints]) -> Table:
    shapes = [points.against_raters() for points in stated]
    keys = ("axis_angle", "size", "stretch", "circle_stretch")
    means = {key: np.array([mean_of_known(own[key].ravel()) for own in shapes]) for key in keys}
    widen = [np.quantile(p.reach(0.95)[p.scored], 0.95, method="inverted_cdf") for p in stated]
    return Table(
        "ellipses",
        "Stated ellipses",
        "How often the truth lies in an algorithm's own ellipses, and what they must be multiplied "
        "by to hold 95%. A placed point with no ellipse is in none. Against the raters' ellipses: "
        "the ratio of sizes, the degrees between the long axes (chance is 45), and the stretch "
        "that gives one the other's shape (1 is the same), beside that of plain circles.",
        (
            Column("name", "name", [points.result.label for points in stated]),
            Column("points", "points", [points.scored.sum() for points in stated], ",d"),
            Column("in_50", "in 50% ellipse", [_coverage(p, 0.5) for p in stated], ".1%"),
            Column("in_95", "in 95% ellipse", [_coverage(p, 0.95) for p in stated], ".1%"),
            Column("widen_by", "widen by", widen, ".2f"),
            *_shape_columns(means),
        ),
    )


def _shape_columns(means: dict[str, Floats]) -> tuple[Column, ...]:
    return (
        Column("size", "size", np.exp(means["size"]), ".2f"),
        Column("axis_angle", "axis angle", means["axis_angle"], ".1f"),
        Column("stretch", "stretch", np.exp(means["stretch"]), ".2f"),
        Column("circle_stretch", "a circle's stretch", np.exp(means["circle_stretch"]), ".2f"),
    )


def _coverage(points: StatedPoints, level: float) -> Estimate:
    held = points.held(level)
    units = points.scores.units[points.image].repeat(held.shape[1])
    return Estimate(*np.clip(bootstrap(held.ravel(), units), 0, 1).tolist())


def _giving_up_table(scores: Scores, stated: list[StatedPoints]) -> Table:
    unit = scores.yardsticks.unit
    curves = {p.result.label: both for p in stated if len((both := p.giving_up())[0])}

    def keeping(share: float) -> Column:
        errors = [own[max(round(share * len(own)), 1) - 1] for own, _ in curves.values()]
        title = f"keeping {share:.0%}, {TITLES[unit]}"
        return Column(f"keeping_{100 * share:.0f}_{unit}", title, errors, FORMATS[unit])

    gains = [
        float(ratio(own[-1] - own.mean(), np.round(own[-1] - best.mean(), 12)))
        for own, best in curves.values()
    ]
    return Table(
        "giving_up",
        "Giving up the least confident points",
        "The plain mean error of the points that are kept: those of highest confidence or, without "
        "one, of smallest total variance. Gain is the fall in error, averaged over every share "
        "kept, as a part of the fall that knowing each error would give: 0 is chance, 1 perfect.",
        (
            Column("name", "name", list(curves)),
            Column("points", "points", [len(own) for own, _ in curves.values()], ",d"),
            *map(keeping, KEPT_SHARES),
            Column("gain", "gain", gains, "z.2f"),
        ),
    )
