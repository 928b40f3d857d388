"""Each rater's systematic bias and precision, in pixels at the study's mean pose."""

from dataclasses import dataclass

import numpy as np

from aam.arrays import Array, Floats, Ints, Mask
from aam.progress import Progress
from aam.shape.procrustes import as_complex, as_points
from annotate.agreement.twoway import RaterEffects, rater_effects
from annotate.labels import MANUAL
from annotate.truth.covariance import mahalanobis, principal_axes
from annotate.truth.estimate import GroundTruth
from annotate.truth.means import columns, finished
from annotate.truth.pooling import Design, ratio, sum_by

FALSE_DISCOVERIES = 0.05
MIN_IMAGES = 4
"""A distance, a bias or a variance that rests on fewer repeated images than this is withheld."""


@dataclass(frozen=True, eq=False)
class RaterAgreement:
    """For R raters. Spreads are root mean square distances, over all landmarks."""

    names: tuple[str, ...]
    labellings: Ints
    shared_images: Ints
    """(R,) those that another rater labelled too."""
    repeated_images: Ints
    """(R,) those that they labelled more than once."""
    set_aside: Ints
    """(R,) points."""
    bias: Floats
    """(R, V, 2) from the median rater; NaN where too few of their shared images have the point."""
    systematic: Mask
    """(R, V) where chance is an unlikely cause of the bias."""
    precision: Floats
    """(R,) of one labelling about the truth plus that rater's bias. It takes three raters."""
    repeat_spread: Floats
    """(R,) of one labelling about that rater's own mean. It takes two rounds."""


def rater_agreement(truth: GroundTruth, progress: Progress) -> RaterAgreement:
    """Of the points that count in a fair truth."""
    rows = finished(truth.labels, MANUAL)
    design, z, _ = columns(truth.straight_labels, rows)
    frames, raters = truth.frames.take(design.image), len(design.raters)
    who = design.cell_rater[design.cell]
    angles = np.nan_to_num(principal_axes(truth.covariance)[2])
    biases, p_values, spreads = [], [], np.zeros((4, raters))
    for v, counted in enumerate(truth.counted[rows].T):
        progress("Comparing the raters", v, len(z))
        mean = np.nan_to_num(as_complex(truth.mean[:, v]))[design.image]
        offsets = frames.to_pose(z[v] - mean) * counted
        effects = rater_effects(design, offsets, counted)
        bias, p_value = _bias(design, effects, np.exp(1j * angles[v]))
        biases.append(bias)
        p_values.append(p_value)
        spreads += _spreads(design, offsets, counted, effects)
    crowd = np.bincount(design.cell_image)[design.cell_image]
    shared, with_two_others, repeated = (
        _by_rater(design, cells).astype(int)
        for cells in (crowd > 1, crowd > 2, np.bincount(design.cell) > 1)
    )
    precision = np.sqrt(np.maximum(ratio(spreads[0], spreads[1]), 0))
    return RaterAgreement(
        names=tuple(design.raters.tolist()),
        labellings=np.bincount(who, minlength=raters),
        shared_images=shared,
        repeated_images=repeated,
        set_aside=sum_by(who, truth.set_aside[rows].sum(1), raters).astype(int),
        bias=as_points(np.stack(biases, 1)),
        systematic=_discoveries(np.stack(p_values, 1)),
        precision=np.where(with_two_others >= MIN_IMAGES, precision, np.nan),
        repeat_spread=np.where(
            repeated >= MIN_IMAGES, np.sqrt(ratio(spreads[2], spreads[3])), np.nan
        ),
    )


def _by_rater(design: Design, cells: Array) -> Array:
    return sum_by(design.cell_rater, cells, len(design.raters))


def _shared(design: Design, effects: RaterEffects, raters: int) -> Mask:
    """(C,) the cells with points, on images that at least this many raters labelled."""
    return (effects.means.rounds > 0) & (effects.means.raters[design.cell_image] >= raters)


def _bias(design: Design, effects: RaterEffects, axis: complex) -> tuple[Array, Floats]:
    """Each rater's bias, and its p-value by Hotelling's test over their images.

    Measured from the mean, one rater's bias would show in all the others too. So it is measured
    from the median, and has to pass the test both ways, since only the test from the mean is exact.
    """
    images = _by_rater(design, _shared(design, effects, 2))
    from_mean = np.where(images > 0, effects.bias, complex(np.nan, np.nan))
    if not images.any():
        return from_mean, np.full(len(images), np.nan)
    middle = as_complex(np.nanmedian(as_points(from_mean / axis), 0)) * axis
    x, y = effects.residual.real, effects.residual.imag
    sums = np.stack([_by_rater(design, part) for part in (x * x, x * y, x * y, y * y)], -1)
    scatters = sums.reshape(-1, 2, 2) + 1e-6 * np.eye(2)
    distance = np.minimum(*(mahalanobis(b, scatters) for b in (from_mean, from_mean - middle)))
    p_value = (1 + images * distance**2) ** (1 - images / 2)
    enough = images >= MIN_IMAGES
    bias = np.where(enough, from_mean - middle, complex(np.nan, np.nan))
    return bias, np.where(enough, p_value, np.nan)


def _spreads(design: Design, z: Array, counted: Mask, effects: RaterEffects) -> Floats:
    """(4, R): the sums of squares and the degrees of freedom of precision, then of repeats."""
    means = effects.means
    own = design.by_cell(np.abs(z - means.cell[design.cell]) ** 2 * counted)
    # A residual also holds the other raters' noise. Grubbs's estimator takes that out again.
    usable = _shared(design, effects, 3)
    raters = np.maximum(means.raters, 3)[design.cell_image]
    squares = np.abs(effects.residual) ** 2
    of_all = design.cells_by_image(squares)[design.cell_image] / (raters * (raters - 1))
    of_mean = _by_rater(design, (squares - of_all) * raters / (raters - 2) * usable)
    of_rounds = _by_rater(design, own / np.maximum(means.rounds, 1) * usable)
    images = _by_rater(design, usable)
    # Fitting the bias took one of the images that the rater shares.
    left = 1 - 1 / np.maximum(_by_rater(design, _shared(design, effects, 2)), 1)
    return np.stack(
        [
            (of_mean + of_rounds * left) * (left > 0),
            images * left,
            _by_rater(design, own),
            _by_rater(design, np.maximum(means.rounds - 1, 0)),
        ]
    )


def _discoveries(p_values: Floats) -> Mask:
    """Benjamini and Hochberg's procedure over every rater and landmark that could be tested."""
    if not (p_values <= FALSE_DISCOVERIES).any():
        return np.zeros(p_values.shape, bool)
    from scipy.stats import false_discovery_control  # Half a second, so not unless it can matter.

    tested = np.isfinite(p_values)
    adjusted = np.ones_like(p_values)
    adjusted[tested] = false_discovery_control(p_values[tested])
    return adjusted <= FALSE_DISCOVERIES
