"""How far labellings are from the ground truth: one path for people and algorithms."""

import math
from dataclasses import dataclass

import numpy as np

from aam.arrays import Array, Floats, Ints, Mask
from aam.shape.procrustes import as_complex
from annotate.labels import ALGORITHM, MANUAL, Labels
from annotate.truth.covariance import mahalanobis
from annotate.truth.estimate import FAIR, GroundTruth
from annotate.truth.means import finished
from annotate.truth.pooling import Design, by_landmark, means_of, ratio
from annotate.truth.sliding import ACROSS_WEIGHT


@dataclass(frozen=True, eq=False)
class Errors:
    """How far points (..., V) are from the truth; NaN where either is missing.

    Attributes
    ----------
    point_mahalanobis, point_pixels : ndarray, (..., V)
        Under ``fair``, a rater's are from the other raters, adjusted to compare with an outsider's.
    offsets : ndarray of complex, (..., V)
        x + iy from the truth, in pixels, never adjusted.
    """

    point_mahalanobis: Floats
    point_pixels: Floats
    offsets: Array

    @property
    def mahalanobis(self) -> Floats:
        """(...) the mean over landmarks (Mercier et al., eq. 6)."""
        return mean_of_known(self.point_mahalanobis)

    @property
    def pixels(self) -> Floats:
        """(...) the mean over landmarks."""
        return mean_of_known(self.point_pixels)


def mean_of_known(values: Floats, axis: int = -1) -> Floats:
    """The mean of the finite values; NaN, with no warning, if there are none."""
    if np.isfinite(total := values.sum(axis)).all():
        return ratio(total, values.shape[axis])
    known = np.isfinite(values)
    return ratio(values.sum(axis, where=known), known.sum(axis))


def shape_errors(truth: GroundTruth, image: int | Ints, shapes: Floats) -> Errors:
    """Score bare shapes that had no part in the truth, such as a fit's iterations.

    Parameters
    ----------
    truth : GroundTruth
    image : int or ndarray of int
        An index into ``truth.labels.images``, or one for each shape.
    shapes : ndarray, (..., V, 2)
        x and y in pixels, with the landmarks in the truth's order.

    Returns
    -------
    Errors
        With ``mahalanobis`` and ``pixels`` (...), the means over each shape's landmarks.
    """
    points, smoothed = truth.straightened(shapes, image)
    offsets = as_complex(points - truth.mean[image])
    distances = mahalanobis(offsets, truth.image_covariance[image])
    return Errors(distances * _weights(truth, image, smoothed), np.abs(offsets), offsets)


def _weights(truth: GroundTruth, image: int | Ints, smoothed: Floats | float) -> Floats | float:
    """What gives a semilandmark's Mahalanobis distance a landmark's meaning, wherever it slid."""
    if not truth.curves:
        return 1.0
    smoothing = np.sqrt(1 - smoothed / (1 + truth.count[image]))
    return np.where(truth.sliding, ACROSS_WEIGHT, 1) / smoothing


def labelling_errors(truth: GroundTruth, outsiders: Labels | None = None) -> Errors:
    """The errors (L, V) of the truth's own labellings, or of `outsiders`, which had no part in it.

    `outsiders` must have the truth's images and landmarks.
    """
    labels = truth.labels if outsiders is None else outsiders
    points, smoothed = truth.straightened(labels.points, labels.image)
    if outsiders is None and truth.curves:
        smoothed = smoothed * ~truth.counted  # The curve is drawn towards the points that made it.
    z, present = by_landmark(points)
    people = labels.kind != ALGORITHM
    leave_out = (
        outsiders is None and truth.protocol == FAIR and people.any() and not truth.reference
    )
    if leave_out:
        design = Design.of(len(labels.images), labels.image, labels.rater)
        counted = truth.counted.T.copy()
    distances, algorithms = np.empty((2, *z.shape)), np.flatnonzero(~people)
    for v, plain in enumerate(z):
        plain -= as_complex(truth.mean[:, v]).take(labels.image)
        plain[~present[v]] = np.nan
        offsets = plain
        if leave_out:
            offsets = _from_others(truth, v, design, plain, counted[v])
            offsets[algorithms] = plain[algorithms]
        plain[np.isnan(np.abs(offsets, out=distances[1, v]))] = np.nan
        covariance = truth.image_covariance[:, v].copy().take(labels.image, 0)
        distances[0, v] = mahalanobis(offsets, covariance)
    if truth.curves:
        distances[0] *= np.transpose(_weights(truth, labels.image, smoothed))
    return Errors(distances[0].T, distances[1].T, z.T)


def _from_others(
    truth: GroundTruth, v: int, design: Design, offsets: Array, counted: Mask
) -> Array:
    """Offsets from the mean as offsets from the other raters' mean, shrunk for its extra noise.

    Variances are in units of tr S.
    """
    cell_rounds = design.by_cell(counted)
    per_round = 1 / np.maximum(cell_rounds, 1)
    cell_sums = design.by_cell(np.where(counted, offsets, 0))
    within = _within_share(truth.within[v], truth.covariance[v])
    took_part = cell_rounds > 0
    variance = took_part * (1 - within + within * per_round)
    total = design.cells_by_image(variance).take(design.cell_image)
    raters = design.cells_by_image(took_part).take(design.cell_image)
    per_other = ratio(1, raters - took_part)
    shrink = np.sqrt((1 + ratio(total, raters**2)) / (1 + (total - variance) * per_other**2))
    result = (cell_sums * (per_round * per_other)).take(design.cell)
    result += offsets
    result *= shrink.take(design.cell)
    if truth.between_raters[v]:
        return result
    # Against their own other rounds: k / (k - 1) times the offset, shrunk by sqrt(1 - 1 / k^2).
    rounds = cell_rounds[design.cell]
    own = offsets * np.where(counted, np.sqrt(ratio(rounds + 1, rounds - 1)), 1)
    return np.where(np.isnan(per_other[design.cell]), own, result)


def _within_share(within: Floats, covariance: Floats) -> Floats:
    share = ratio(within.trace(axis1=-2, axis2=-1), covariance.trace(axis1=-2, axis2=-1))
    return np.minimum(np.nan_to_num(share), 1)


def in_sample_correction(truth: GroundTruth) -> float:
    """How many times larger an outsider's Mahalanobis error is than an equally good rater's.

    The covariance was fitted to the raters' own errors. For Gaussian errors and f degrees of
    freedom that is worth exactly (f - 1) / (f - 2): little, but enough to tip a paired test on
    30 images. Across a curve, in one dimension, it is about half as much. Rounds add to f by
    Satterthwaite's rule.
    """
    if truth.protocol != FAIR or not truth.has_covariance:
        return 1.0
    labels, rows = truth.labels, finished(truth.labels, MANUAL)
    cells = len(Design.of(len(labels.images), labels.image[rows], labels.rater[rows]).cell_image)
    repeats = rows.sum() - cells
    share = _within_share(truth.within, truth.covariance) * truth.between_raters
    share = share * repeats / rows.sum()
    dof = 1 / (ratio((1 - share) ** 2, truth.dof) + share**2 / max(repeats, 1))
    estimated = np.isfinite(truth.covariance[:, 0, 0])
    dof = np.maximum(dof, truth.dof)[estimated]
    log_gamma = np.vectorize(math.lgamma)
    across = np.exp(log_gamma((dof + 1) / 2) + log_gamma((dof - 1) / 2) - 2 * log_gamma(dof / 2))
    return float(np.mean(np.where(truth.sliding[estimated], across, (dof - 1) / (dof - 2))))


@dataclass(frozen=True, eq=False)
class RaterBand:
    """(I,) each: the raters' best labelling, their mean and their worst; NaN where unscored."""

    minimum: Floats
    mean: Floats
    maximum: Floats
    measure: str
    """By default `mahalanobis`, or `pixels` where the truth has no covariance."""


def leading_measure(truth: GroundTruth) -> str:
    """The name of the error that ranks and verdicts go by."""
    return "mahalanobis" if truth.has_covariance else "pixels"


def rater_band(truth: GroundTruth, values: Floats | None = None, measure: str = "") -> RaterBand:
    """values: (L,) the errors of the truth's labellings in `measure`, if they are at hand."""
    labels, measure = truth.labels, measure or leading_measure(truth)
    if values is None:
        values = getattr(labelling_errors(truth), measure)
    rows = finished(labels, MANUAL) & np.isfinite(values) & (labels.rater != truth.reference)
    design = Design.of(len(labels.images), labels.image[rows], labels.rater[rows])
    low, high = np.full((2, design.images), np.nan)
    np.fmin.at(low, design.image, values[rows])
    np.fmax.at(high, design.image, values[rows])
    means = means_of(design, values[rows], np.ones(rows.sum(), bool))
    return RaterBand(low, np.where(means.raters > 0, means.image, np.nan), high, measure)
