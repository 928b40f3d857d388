"""Plain distances between raters, and between each rater's own rounds."""

from dataclasses import dataclass

import numpy as np

from aam.arrays import Floats, Ints
from annotate.agreement.raters import MIN_IMAGES
from annotate.geometry.nearest import project
from annotate.labels import MANUAL
from annotate.truth.estimate import GroundTruth
from annotate.truth.means import columns, finished
from annotate.truth.pooling import ratio, sum_by

MOST_RATERS = 50
"""The pairs of a larger crowd are too many to read, and their number grows with its square."""


@dataclass(frozen=True, eq=False)
class Pairs:
    """P pairs of raters who share an image. A rater with repeats is also paired with themselves.

    A distance is the mean over landmarks between two labellings of an image, averaged over all such
    two, and then over images. Slips are included. It is NaN if it rests on too few images.
    """

    raters: tuple[tuple[str, str], ...]
    images: Ints
    pixels: Floats
    mm: Floats
    """On the images with a scale."""


def rater_pairs(truth: GroundTruth) -> Pairs:
    """Of the finished manual labellings. Beyond `MOST_RATERS`, only each rater's own rounds."""
    labels, rows = truth.labels, finished(truth.labels, MANUAL)
    design, z, present = columns(labels, rows)
    raters, who = len(design.raters), design.cell_rater[design.cell]
    first, second = _pairs_within(design.image if raters <= MOST_RATERS else design.cell)
    total, count = np.zeros((2, len(first)))
    shapes = labels.points[rows]
    for curve in truth.curves:
        points, nodes = shapes[:, curve.sliding], shapes[:, curve.points]
        ways = [
            project(points[a], nodes, b, curve.closed).distances
            for a, b in ((first, second), (second, first))
        ]
        gaps = np.abs(ways).mean(0)
        total += np.nansum(gaps, 1)
        count += np.isfinite(gaps).sum(1)
    for v in np.flatnonzero(~truth.sliding):
        both = present[v, first] & present[v, second]
        total += np.abs(z[v, first] - z[v, second]) * both
        count += both
    first, second, distance = (
        first[count > 0],
        second[count > 0],
        ratio(total, count)[count > 0],
    )

    pair = np.minimum(who[first], who[second]) * raters + np.maximum(who[first], who[second])
    cases, case = np.unique(pair * design.images + design.image[first], return_inverse=True)
    on_image = sum_by(case, distance, len(cases)) / np.bincount(case, minlength=len(cases))
    pairs, group, images = np.unique(
        cases // design.images, return_inverse=True, return_counts=True
    )

    def mean(values: Floats) -> Floats:
        known = sum_by(group, np.isfinite(values), len(pairs))
        total = sum_by(group, np.nan_to_num(values), len(pairs))
        return np.where(known >= MIN_IMAGES, ratio(total, known), np.nan)

    names = design.raters[np.stack(np.divmod(pairs, raters), 1)].tolist()
    in_mm = on_image * labels.mm_per_pixel[cases % design.images]
    return Pairs(tuple(map(tuple, names)), images, mean(on_image), mean(in_mm))


def _pairs_within(group: Ints) -> tuple[Ints, Ints]:
    """Every two rows of one group, once."""
    order = np.argsort(group, kind="stable")
    later = np.searchsorted(group[order], group[order], "right") - np.arange(len(order)) - 1
    first = np.arange(len(order)).repeat(later)
    step = 1 + np.arange(len(first)) - (np.cumsum(later) - later)[first]
    return order[first], order[first + step]
