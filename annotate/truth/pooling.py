"""One landmark's means and covariances, with raters counting equally.

Everything here takes one landmark at a time: its N points as complex numbers x + iy, which keeps
the arrays small enough for the processor's cache however large the study.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from aam.arrays import Array, Floats, Ints, Mask
from annotate.truth.covariance import scatter

# Below four degrees of freedom the inverse of a 2 x 2 sample covariance has no expected value.
MIN_DOF = 4


@dataclass(frozen=True, eq=False)
class Design:
    """Who labelled what. A cell is one rater on one image, and holds that rater's rounds."""

    images: int
    image: Ints
    """(N,)"""
    cell: Ints
    """(N,)"""
    cell_image: Ints
    """(C,)"""
    cell_rater: Ints
    """(C,) index into `raters`."""
    raters: Array

    @classmethod
    def of(cls, images: int, image: Ints, rater: Array) -> Self:
        raters, who = np.unique(rater, return_inverse=True)
        cells, cell = np.unique(image * len(raters) + who, return_inverse=True)
        cell_image, cell_rater = np.divmod(cells, max(len(raters), 1))
        return cls(images, image, cell, cell_image, cell_rater, raters)

    def by_cell(self, values: Array) -> Array:
        return sum_by(self.cell, values, len(self.cell_image))

    def cells_by_image(self, values: Array) -> Array:
        return sum_by(self.cell_image, values, self.images)

    def by_image(self, values: Array) -> Array:
        return sum_by(self.image, values, self.images)


@dataclass(frozen=True, eq=False)
class Means:
    rounds: Floats
    """(C,) how many points each cell has."""
    cell: Array
    """(C,) their mean; 0 without any."""
    raters: Floats
    """(I,) how many cells with points each image has."""
    image: Array
    """(I,) the mean of those cells' means; 0 without any."""

    @property
    def rater_dof(self) -> int:
        return int(np.maximum(self.raters - 1, 0).sum())

    @property
    def round_dof(self) -> int:
        return int(np.maximum(self.rounds - 1, 0).sum())

    @property
    def between_raters(self) -> bool:
        """Whether the covariance rests on different raters, or has to make do with rounds."""
        return self.rater_dof >= min(MIN_DOF, max(self.round_dof, 1))

    @property
    def dof(self) -> int:
        return self.rater_dof if self.between_raters else self.round_dof


def sum_by(group: Ints, values: Array, groups: int) -> Array:
    if values.dtype.kind == "c":
        return sum_by(group, values.real, groups) + 1j * sum_by(group, values.imag, groups)
    return np.bincount(group, values, groups)


def ratio(top: Array | float, bottom: Array | float) -> Array:
    """top / bottom, and NaN where there is nothing to divide by."""
    return top * (1 / np.where(np.greater(bottom, 0), bottom, np.nan))


def by_landmark(points: Floats) -> tuple[Array, Mask]:
    """(N, V, 2) points as complex (V, N), 0 where they are missing, and where they are not."""
    z = np.ascontiguousarray(points, float).view(complex)[..., 0].T.copy()
    present = np.isfinite(z)
    z[~present] = 0
    return z, present


def means_of(design: Design, z: Array, counted: Mask) -> Means:
    rounds = design.by_cell(counted)
    cell = design.by_cell(z * counted) * (1 / np.maximum(rounds, 1))
    raters = design.cells_by_image(rounds > 0)
    return Means(rounds, cell, raters, design.cells_by_image(cell) * (1 / np.maximum(raters, 1)))


def pooled(design: Design, z: Array, counted: Mask, means: Means) -> tuple[Floats, Floats]:
    """The covariance S of one labelling by a new rater, and W, its part within a rater.

    On one image, half the mean outer product of the differences between different raters'
    labellings is the sample covariance of the raters' means plus the mean of each rater's own
    scatter per round. Images weigh by their degrees of freedom.
    """
    own = (z - means.cell[design.cell]) * counted
    within = ratio(scatter(own), means.round_dof)
    if not means.between_raters:
        return within, within
    share = (1 - 1 / np.maximum(means.raters, 1))[design.cell_image] / np.maximum(means.rounds, 1)
    between = scatter((means.cell - means.image[design.cell_image]) * (means.rounds > 0))
    return ratio(between + scatter(own, share[design.cell]), means.rater_dof), within


def votes(design: Design, present: Mask) -> Floats:
    """(N,) weights that give each rater one vote on an image, split among their rounds."""
    return present / np.maximum(design.by_cell(present), 1)[design.cell]


def quantile_by(group: Ints, values: Floats, weights: Floats, groups: int, level: float) -> Floats:
    """Each group's weighted quantile, midway between two values on a tie; NaN without weight."""
    used = np.flatnonzero(weights)
    if not len(used):
        return np.full(groups, np.nan)
    # Two plain sorts are several times faster than a lexsort.
    order = used[np.argsort(values[used])]
    order = order[np.sort(group[order] * len(order) + np.arange(len(order))) % len(order)]
    total = sum_by(group, weights, groups)
    target = np.cumsum(total) - (1 - level) * total
    places = np.searchsorted(np.cumsum(weights[order]), [target - 1e-6, target + 1e-6])
    return np.where(total > 0, values[order.take(places, mode="clip")].mean(0), np.nan)
