"""One rater's or algorithm's errors point by point: a row for each landmark, and the worst."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from aam.arrays import Array, Floats, Ints
from annotate.scores.distances import mean_of_known
from annotate.scores.headings import FORMATS, TITLES, success_columns
from annotate.scores.measures import within
from annotate.scores.results import Score, Scores
from annotate.scores.uncertainty import landmark_ellipses_tables
from annotate.tables import Column, Table
from annotate.truth.pooling import ratio

WORST_POINTS = 10


@dataclass(frozen=True, eq=False)
class _Points:
    """The N labellings of one result."""

    image: Ints
    offsets: Array
    pixels: Floats
    mahalanobis: Floats
    """(N, V), as are `offsets` and `pixels`."""
    missed: Ints
    """(V,) on the images that the thresholds apply to."""

    @classmethod
    def of(cls, scores: Scores, result: Score) -> Self:
        source, row = scores.place_of(result.rows)
        parts = []
        for number in np.unique(source):
            labels, errors, rows = (
                scores.sources[number],
                scores.errors[number],
                row[source == number],
            )
            left_out = np.isnan(labels.points[rows, :, 0]) & ~labels.excluded[rows]
            # By landmark, as they lie in memory.
            parts.append([a.T.take(rows, 1).T for a in (errors.offsets, errors.point_mahalanobis)])
            parts[-1].append(left_out)
        offsets, mahalanobis, left_out = (
            part[0] if len(part) == 1 else np.concatenate(part) for part in zip(*parts, strict=True)
        )
        sticks, image = scores.yardsticks, scores.measured.image[result.rows]
        owed = (scores.truth.count > 0) & np.isfinite(sticks.per_pixel(sticks.unit))[:, None]
        missed = (owed[image] & left_out).sum(0) + owed[result.unanswered].sum(0)
        return cls(image, offsets, np.abs(offsets), mahalanobis, missed)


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
    points = _Points.of(scores, result)
    return _landmarks_table(scores, points), _worst_table(scores, result, points)


def all_point_tables(scores: Scores) -> list[Table]:
    """`point_tables` of every result, each kind joined in one table under a column of names.

    Any stated ellipses by landmark follow.
    """
    each = [point_tables(scores, result) for result in scores.results]
    names = [result.label for result in scores.results]
    joined = [Table.joined(tables, names) for tables in zip(*each, strict=True)]
    return joined + landmark_ellipses_tables(scores)


def _landmarks_table(scores: Scores, points: _Points) -> Table:
    sticks, known = scores.yardsticks, np.isfinite(points.pixels)
    unit, per_pixel = sticks.unit, sticks.per_pixel(sticks.unit)[points.image]
    ordered = np.sort(points.pixels.T * per_pixel, 1)  # NaN goes last.
    count = np.isfinite(ordered).sum(1)
    mean = mean_of_known(ordered)
    sd = np.sqrt(ratio(mean_of_known((ordered - mean[:, None]) ** 2) * count, count - 1))
    median = np.take_along_axis(ordered, np.stack([(count - 1) // 2, count // 2], 1), 1).mean(1)
    successes = within(points.pixels, sticks.thresholds, per_pixel, 0)
    bias = ratio(points.offsets.sum(0, where=known), known.sum(0))
    order = np.argsort(points.image, kind="stable")
    firsts = np.flatnonzero(np.diff(points.image[order], prepend=-1))
    return Table(
        "by_landmark",
        "Errors by landmark",
        "Plain distances from the truth, with their mean, sd and median; Mahalanobis is as in the "
        "ranking. A point that is left out is within no distance. Bias is the mean offset in "
        "pixels, along the images' axes.",
        (
            Column("landmark", "landmark", scores.truth.labels.landmarks),
            Column("images", "images", np.logical_or.reduceat(known[order], firsts).sum(0), ",d"),
            _errors("mahalanobis", mean_of_known(points.mahalanobis, 0)),
            _errors("pixels", mean_of_known(points.pixels, 0)),
            _errors("mm", mean if unit == "mm" else mean * np.nan),
            Column(f"{unit}_sd", f"sd {TITLES[unit]}", sd, FORMATS[unit]),
            Column(f"{unit}_median", f"median {TITLES[unit]}", median, FORMATS[unit]),
            *success_columns(sticks.thresholds, unit, ratio(successes.T, count + points.missed)),
            Column("bias_x", "bias x", bias.real, "+.2f"),
            Column("bias_y", "bias y", bias.imag, "+.2f"),
        ),
    )


def _worst_table(scores: Scores, result: Score, points: _Points) -> Table:
    labels, sticks, values = scores.truth.labels, scores.yardsticks, points.mahalanobis
    if sticks.measure != "mahalanobis":
        values = points.pixels * sticks.per_pixel(sticks.measure)[points.image, None]
    # The worst points lie in the labellings whose own worst are the worst.
    rows = np.argsort(-np.fmax.reduce(values, 1), kind="stable")[:WORST_POINTS]
    most = min(WORST_POINTS, np.isfinite(values[rows]).sum())
    place, v = np.divmod(np.argsort(-values[rows].ravel(), kind="stable")[:most], values.shape[1])
    row, image = rows[place], points.image[rows[place]]
    return Table(
        "worst_points",
        "The worst points",
        f"By {TITLES[sticks.measure]} error, however good the rest of their labelling is.",
        (
            Column("image", "image", [labels.images[index] for index in image]),
            Column("round", "round", scores.measured.round[result.rows[row]], "d"),
            Column("landmark", "landmark", [labels.landmarks[index] for index in v]),
            _errors("mahalanobis", points.mahalanobis[row, v]),
            _errors("pixels", points.pixels[row, v]),
            _errors("mm", points.pixels[row, v] * sticks.mm_per_pixel[image]),
        ),
    )


def _errors(measure: str, values: Floats) -> Column:
    return Column(measure, TITLES[measure], values, FORMATS[measure])
