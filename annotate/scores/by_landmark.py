"""One rater's or algorithm's errors point by point: a row for each landmark, and the worst."""

import numpy as np

from aam.arrays import Array, Floats, Ints, Mask
from annotate.scores.distances import mean_of_known
from annotate.scores.headings import FORMATS, TITLES, success_columns
from annotate.scores.measures import missed, within
from annotate.scores.results import Score, Scores
from annotate.scores.uncertainty import landmark_ellipses_tables
from annotate.tables import Column, Table
from annotate.truth.pooling import ratio

WORST_POINTS = 10
_POINTS_AT_ONCE = 50_000
"""Few enough to stay in the processor's cache."""


class _Points:
    """The N labellings of one result, which may lie in several of the sources."""

    def __init__(self, scores: Scores, result: Score) -> None:
        source, row = scores.place_of(result.rows)
        self.parts = [(number, row[source == number]) for number in np.unique(source)]
        self.image = scores.measured.image[result.rows]
        self.per_pixel = scores.yardsticks.per_pixel(scores.yardsticks.unit)[self.image]
        """(N,) of the thresholds' unit."""
        self._errors = scores.errors
        self._labellings = np.bincount(self.image)

    def take(self, error: str, landmarks: slice) -> Array:
        """(landmarks, N) of an attribute of `Errors`: by landmark, as it lies in memory."""
        parts = [
            getattr(self._errors[n], error).T[landmarks].take(rows, 1) for n, rows in self.parts
        ]
        return parts[0] if len(parts) == 1 else np.concatenate(parts, 1)

    def at(self, error: str, places: Ints) -> Array:
        """(places, V) of an attribute of `Errors`, for a few of the N."""
        source = np.concatenate([np.full(len(rows), number) for number, rows in self.parts])
        row = np.concatenate([rows for _, rows in self.parts])
        return np.array([getattr(self._errors[source[n]], error)[row[n]] for n in places])

    def images_with(self, known: Mask) -> Ints:
        """(landmarks,) how many images have a point, given the (landmarks, N) that are known."""
        images = len(self._labellings)
        landmark, row = np.divmod(np.flatnonzero(~known), len(self.image))
        places, gaps = np.unique(landmark * images + self.image[row], return_counts=True)
        without = places[gaps == self._labellings[places % images]] // images
        return np.count_nonzero(self._labellings) - np.bincount(without, minlength=len(known))

    def blocks(self, landmarks: int) -> list[slice]:
        """All the landmarks, some at a time."""
        step = max(_POINTS_AT_ONCE // len(self.image), 1)
        return [slice(first, first + step) for first in range(0, landmarks, step)]


def point_tables(scores: Scores, result: Score) -> tuple[Table, Table]:
    """One rater's or algorithm's errors by landmark, and its worst points.

    Parameters
    ----------
    scores : Scores
    result : Score
        One of ``scores.results``, such as ``scores["net"]``.

    Returns
    -------
    by_landmark : Table
        A row for each landmark, in the template's order.
    worst_points : Table
        The ten worst, worst first.
    """
    points = _Points(scores, result)
    return _landmarks_table(scores, result, points), _worst_table(scores, result, points)


def all_point_tables(scores: Scores) -> list[Table]:
    """`point_tables` of every result, each kind joined in one table under a column of names.

    Any stated ellipses by landmark follow.
    """
    each = [point_tables(scores, result) for result in scores.results]
    names = [result.label for result in scores.results]
    joined = [Table.joined(tables, names) for tables in zip(*each, strict=True)]
    return joined + landmark_ellipses_tables(scores)


def _figures(scores: Scores, points: _Points, landmarks: slice) -> dict[str, Array]:
    """Each with those landmarks along its first axis."""
    sticks = scores.yardsticks
    offsets = points.take("offsets", landmarks)
    pixels = np.abs(offsets)
    ordered = pixels * points.per_pixel
    ordered.sort()  # NaN goes last.
    count, mean = np.isfinite(ordered).sum(1), mean_of_known(ordered)
    middles = np.take_along_axis(ordered, np.stack([(count - 1) // 2, count // 2], 1), 1)
    return {
        "images": points.images_with(np.isfinite(pixels)),
        "mahalanobis": mean_of_known(points.take("point_mahalanobis", landmarks)),
        "pixels": mean_of_known(pixels),
        "count": count,
        "mean": mean,
        "sd": np.sqrt(ratio(mean_of_known((ordered - mean[:, None]) ** 2) * count, count - 1)),
        "median": middles.mean(1),
        "successes": within(ordered.T, sticks.thresholds, np.ones(1), 0),
        "bias": mean_of_known(offsets),
    }


def _misses(scores: Scores, result: Score) -> Ints:
    """(V,) on the images that the thresholds apply to."""
    truth, sticks, measured = scores.truth, scores.yardsticks, scores.measured
    usable = np.isfinite(sticks.per_pixel(sticks.unit))
    count = (truth.count[result.unanswered[usable[result.unanswered]]] > 0).sum(0)
    gaps = (measured.missed_points[result.rows] > 0) & usable[measured.image[result.rows]]
    source, row = scores.place_of(result.rows[gaps])
    for number in np.unique(source):
        count += missed(truth, scores.sources[number], row[source == number]).sum(0)
    return count


def _landmarks_table(scores: Scores, result: Score, points: _Points) -> Table:
    sticks, unit = scores.yardsticks, scores.yardsticks.unit
    blocks = [_figures(scores, points, block) for block in points.blocks(len(scores.truth.pose))]
    found = {key: np.concatenate([block[key] for block in blocks]) for key in blocks[0]}
    shares = ratio(found["successes"].T, found["count"] + _misses(scores, result))
    return Table(
        "by_landmark",
        "Errors by landmark",
        "Plain distances from the truth, with their mean, sd and median; Mahalanobis is as in the "
        "ranking. A point that is left out is within no distance. Bias is the mean offset in "
        "pixels, along the images' axes.",
        (
            Column("landmark", "landmark", scores.truth.labels.landmarks),
            Column("images", "images", found["images"], ",d"),
            _errors("mahalanobis", found["mahalanobis"]),
            _errors("pixels", found["pixels"]),
            _errors("mm", found["mean"] * (1 if unit == "mm" else np.nan)),
            Column(f"{unit}_sd", f"sd {TITLES[unit]}", found["sd"], FORMATS[unit]),
            Column(f"{unit}_median", f"median {TITLES[unit]}", found["median"], FORMATS[unit]),
            *success_columns(sticks.thresholds, unit, shares),
            Column("bias_x", "bias x", found["bias"].real, "+.2f"),
            Column("bias_y", "bias y", found["bias"].imag, "+.2f"),
        ),
    )


def _worst_table(scores: Scores, result: Score, points: _Points) -> Table:
    labels, sticks = scores.truth.labels, scores.yardsticks
    # The worst points lie in the labellings whose own worst are the worst.
    rows = np.argsort(-scores.measured.worst_point[result.rows], kind="stable")[:WORST_POINTS]
    mahalanobis, pixels = points.at("point_mahalanobis", rows), np.abs(points.at("offsets", rows))
    values = mahalanobis
    if sticks.measure != "mahalanobis":
        values = pixels * sticks.per_pixel(sticks.measure)[points.image[rows], None]
    most = min(WORST_POINTS, np.isfinite(values).sum())
    place, v = np.divmod(np.argsort(-values.ravel(), kind="stable")[:most], values.shape[1])
    row, image = rows[place], points.image[rows[place]]
    mahalanobis, pixels = mahalanobis[place, v], pixels[place, v]
    return Table(
        "worst_points",
        "The worst points",
        f"By {TITLES[sticks.measure]} error, however good the rest of their labelling is.",
        (
            Column("image", "image", [labels.images[index] for index in image]),
            Column("round", "round", scores.measured.round[result.rows[row]], "d"),
            Column("landmark", "landmark", [labels.landmarks[index] for index in v]),
            _errors("mahalanobis", mahalanobis),
            _errors("pixels", pixels),
            _errors("mm", pixels * sticks.mm_per_pixel[image]),
        ),
    )


def _errors(measure: str, values: Floats) -> Column:
    return Column(measure, TITLES[measure], values, FORMATS[measure])
