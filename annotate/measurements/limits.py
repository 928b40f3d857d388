"""Bland and Altman's limits of agreement, between raters and for algorithms against them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from aam.arrays import Floats, Ints
from annotate.measurements.reliability import LEAST_IMAGES
from annotate.truth.pooling import Design, means_of, ratio, sum_by

ALL_RATERS = "raters' mean"
_SDS = 1.96


@dataclass(frozen=True)
class Limits:
    """Where 95% of the differences between two observers fall: the first less the second.

    Attributes
    ----------
    raters : (str, str)
        Two raters, or an algorithm and ``raters' mean``.
    images : int
        How many both have measured.
    bias, low, high : float
        The mean difference, and 1.96 standard deviations to either side.
    """

    raters: tuple[str, str]
    images: int
    bias: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Readings:
    """C values of one measurement, each an observer's mean over their rounds on an image."""

    observers: tuple[str, ...]
    observer: Ints
    image: Ints
    value: Floats
    averaged_out: Floats
    """(C,) the variance of a single labelling that the mean over rounds no longer has."""

    @classmethod
    def of(cls, design: Design, values: Floats) -> Self:
        """From one number, or NaN, for each labelling of the design."""
        present = np.isfinite(values)
        means = means_of(design, np.nan_to_num(values), present)
        squares = design.by_cell(np.where(present, values - means.cell[design.cell], 0) ** 2)
        rater, count, filled = design.cell_rater, len(design.raters), means.rounds > 0
        dof = sum_by(rater, np.maximum(means.rounds - 1, 0), count)
        within = np.nan_to_num(ratio(sum_by(rater, squares, count), dof))
        return cls(
            tuple(design.raters.tolist()),
            rater[filled],
            design.cell_image[filled],
            means.cell[filled],
            within[rater[filled]] * (1 - 1 / means.rounds[filled]),
        )

    def pooled(self) -> "Readings":
        """The observers' mean on each image, as one observer."""
        image, place = np.unique(self.image, return_inverse=True)
        mean = np.bincount(place, self.value) / np.bincount(place)
        return Readings((ALL_RATERS,), np.zeros(len(image), int), image, mean, 0 * mean)

    def by(self, observer: str) -> tuple[Ints, Floats]:
        """One observer's images and values."""
        own = self.observer == self.observers.index(observer)
        return self.image[own], self.value[own]


def limits_between(first: Readings, second: Readings) -> list[Limits]:
    """For each observer of one with each of the other; or for each pair, if they are the same.

    The limits are those of single labellings: the variance that averaging over rounds took out is
    put back (Bland and Altman 1999, section 5).
    """
    if not (len(first.value) and len(second.value)):
        return []
    images = max(first.image.max(), second.image.max()) + 1
    # Measured from something near them, the values' squares lose no digits.
    near = np.zeros(images)
    near[second.image] = second.value
    a, b = first.value - near[first.image], second.value - near[second.image]

    def summed(left: Floats | float, right: Floats | float) -> Floats:
        """Over the images that each pair shares."""
        one, other = (
            csr_array((x + 0 * r.value, (r.observer, r.image)), (len(r.observers), images))
            for r, x in ((first, left), (second, right))
        )
        return (one @ other.T).toarray()

    shared = summed(1, 1)
    enough = shared >= LEAST_IMAGES
    pairs = np.nonzero(np.triu(enough, 1) if first is second else enough)
    count = shared[pairs]
    bias = (summed(a, 1) - summed(1, b))[pairs] / count
    squares = (summed(a**2, 1) - 2 * summed(a, b) + summed(1, b**2))[pairs]
    restored = (summed(first.averaged_out, 1) + summed(1, second.averaged_out))[pairs] / count
    reach = _SDS * np.sqrt(np.maximum(squares - count * bias**2, 0) / (count - 1) + restored)
    columns = (x.tolist() for x in (*pairs, count, bias, reach))
    return [
        Limits((first.observers[i], second.observers[j]), int(n), mean, mean - half, mean + half)
        for i, j, n, mean, half in zip(*columns, strict=True)
    ]
