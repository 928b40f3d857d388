"""95% intervals for a mean, by resampling whole images or whole subjects."""

import math
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from aam.arrays import Floats, Ints
from annotate.labels import Labels
from annotate.tables import Estimate

ALPHA = 0.05
MIN_UNITS = 3
RESAMPLES = 1999
_TOO_FEW_TO_RESAMPLE = 9
# Beyond this many units a mean is as good as normal, and resampling only costs time.
NORMAL_BEYOND = 1000


def resampling_units(labels: Labels) -> Ints:
    """(I,) a number for each subject, and for each image whose subject is unknown."""
    subject = np.unique(labels.subject, return_inverse=True)[1]
    return np.where(labels.subject == "", -1 - np.arange(len(subject)), subject)


def bootstrap(values: Floats, units: Ints, alpha: float = ALPHA, resample: bool = True) -> Estimate:
    """The mean of the known values, with an expanded percentile interval over their units.

    Plain percentiles are too close together for the 10 to 30 subjects that many studies have, so
    they are moved out as far as Student's t is beyond the normal. A studentised bootstrap would
    also mend that, but one gross slip makes its limits absurd. Without `resample` it is
    Student's interval, for an `alpha` so small that the resamples would not show its tails.
    """
    known = np.isfinite(values)
    if not known.any():
        return Estimate(np.nan)
    mean = float(values[known].mean())
    unit = units[known] - units[known].min()
    sizes = np.bincount(unit)
    sums = np.bincount(unit, values[known] - mean)[sizes > 0]
    sizes, count = sizes[sizes > 0], len(sums)
    if count < MIN_UNITS:
        return Estimate(mean)
    critical = _critical(count, alpha) * math.sqrt(count / (count - 1))
    if is_resampled(count) and resample:
        tail, draws = NormalDist().cdf(-critical), _draws(count)
        below, above = np.quantile(draws @ sums / (draws @ sizes), (tail, 1 - tail))
    else:
        above = critical * np.linalg.norm(sums) / sizes.sum()
        below = -above
    return Estimate(mean, mean + float(below), mean + float(above))


def mean_error(values: Floats, units: Ints) -> Estimate:
    """`bootstrap`, for values that cannot be negative."""
    found = bootstrap(values, units)
    return found._replace(low=float(np.maximum(found.low, 0)))


def is_resampled(units: int) -> bool:
    """Whether an interval over this many units is a bootstrap's, and not from a standard error."""
    return _TOO_FEW_TO_RESAMPLE < units <= NORMAL_BEYOND


def _critical(units: int, alpha: float) -> float:
    if units > NORMAL_BEYOND:
        return NormalDist().inv_cdf(1 - alpha / 2)
    from scipy.special import stdtrit

    return float(stdtrit(units - 1, 1 - alpha / 2))


@lru_cache(maxsize=4)
def _draws(units: int) -> Floats:
    """How often each resample takes each unit. Seeded, so that a study always reports the same."""
    picks = np.random.default_rng(units).integers(units, size=(RESAMPLES, units))
    places = picks + units * np.arange(RESAMPLES)[:, None]
    return np.bincount(places.ravel(), minlength=picks.size).reshape(picks.shape).astype(float)
