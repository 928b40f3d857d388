"""The mean of each image's labellings, with raters counting equally and slips set aside."""

from functools import partial
from typing import NamedTuple

import numpy as np

from aam.arrays import Array, Floats, Ints, Mask
from aam.progress import Progress, silent
from aam.shape.procrustes import as_points
from annotate.labels import MANUAL, Labels
from annotate.truth.pooling import Design, by_landmark, means_of
from annotate.truth.sliding import distances_across, level_with
from annotate.truth.slips import Screening, screen

_NOWHERE = complex(np.nan, np.nan)


class ScreenedMean(NamedTuple):
    """The N finished manual labellings, what became of their points, and their mean."""

    design: Design
    z: Array
    present: Mask
    """(V, N), as is `z`."""
    screening: Screening
    mean: Floats
    """(I, V, 2)"""


def screened_mean(labels: Labels, progress: Progress = silent) -> ScreenedMean:
    """The first half of the fair protocol, for those who need no covariance."""
    rows = finished(labels, MANUAL)
    curves, points = labels.curves, labels.points if rows.all() else labels.points[rows]
    design, z, present = level_columns(labels, rows)
    across = partial(distances_across, curves, points, which=design.image)
    screening = screen(design, z, present, labels.reviewed[rows], across, progress)
    if curves:
        # A slip bends its labelling's curve, so the curves of that image are drawn again without.
        again = np.isin(design.image, design.image[(present & ~screening.counted).any(0)])
        clean = np.where(screening.counted.T[again, :, None], points[again], np.nan)
        z[:, again] = by_landmark(
            level_with(curves, clean, screening.medians[design.image[again]])
        )[0]
    mean = mean_of_raters(design, z, screening.counted)
    return ScreenedMean(design, z, present, screening, mean)


def finished(labels: Labels, kind: str) -> Mask:
    """(L,) the finished labellings of that kind."""
    return labels.finished & (labels.kind == kind)


def columns(labels: Labels, rows: Mask) -> tuple[Design, Array, Mask]:
    """These labellings as `pooling` takes them."""
    design = Design.of(len(labels.images), labels.image[rows], labels.rater[rows])
    return design, *by_landmark(labels.points if rows.all() else labels.points[rows])


def level_columns(labels: Labels, rows: Mask) -> tuple[Design, Array, Mask]:
    """`columns`, with the semilandmarks of each image's labellings level with each other."""
    design, z, present = columns(labels, rows)
    several = np.bincount(design.image)[design.image] > 1
    if labels.curves and several.any():
        rough = mean_of_raters(design, z, present)[design.image[several]]
        own = labels.points[np.flatnonzero(rows)[several]]
        z[:, several] = by_landmark(level_with(labels.curves, own, rough))[0]
    return design, z, present


def mean_of_raters(design: Design, z: Array, used: Mask) -> Floats:
    """(I, V, 2) the mean of the raters' means of the points (V, N) that are used."""
    means = (means_of(design, *column) for column in zip(z, used, strict=True))
    return as_points(np.stack([np.where(m.raters > 0, m.image, _NOWHERE) for m in means], 1))


def count_by_image(design: Design, used: Mask) -> Ints:
    """(I, V) how many of the points (V, N) are used."""
    return np.stack([design.by_image(column) for column in used], 1).astype(np.int32)


def among(rows: Mask, flags: Mask) -> Mask:
    """Flags of some labellings, as flags of them all."""
    spread = np.zeros((len(rows), *flags.shape[1:]), bool)
    spread[rows] = flags
    return spread
