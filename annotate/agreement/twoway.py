"""The crossed model image + rater + image x rater + round, for any pattern of gaps.

It is fitted to the cells' means, so that raters count equally however many rounds they did
(Yates's unweighted means), and its variance parts are by Henderson's method III. On balanced data
both are the textbook analysis of variance.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, cg

from aam.arrays import Array, Floats, Mask
from annotate.truth.pooling import Design, Means, means_of, ratio, sum_by

EFFECTS = ("image", "rater", "image x rater", "round")


@dataclass(frozen=True, eq=False)
class RaterEffects:
    """One landmark's additive fit, in complex numbers."""

    means: Means
    bias: Array
    """(R,) summing to zero over raters who are linked by shared images."""
    residual: Array
    """(C,) what image and rater leave of each cell's mean."""


def rater_effects(design: Design, z: Array, counted: Mask) -> RaterEffects:
    means = means_of(design, z, counted)
    filled, raters = means.rounds > 0, len(design.raters)

    def off_image_mean(cells: Array) -> Array:
        centre = design.cells_by_image(cells * filled) / np.maximum(means.raters, 1)
        return (cells - centre[design.cell_image]) * filled

    def by_rater(cells: Array) -> Array:
        return sum_by(design.cell_rater, off_image_mean(cells), raters)

    # Matrix-free, because a crowd of raters would make the normal equations large.
    normal = LinearOperator(
        (raters, raters), lambda b: by_rater(b[design.cell_rater]), dtype=complex
    )
    rounding = 1e-12 * np.abs(means.cell).sum()
    bias = cg(normal, by_rater(means.cell), rtol=1e-10, atol=rounding)[0]
    return RaterEffects(means, bias, off_image_mean(means.cell - bias[design.cell_rater]))


@dataclass(frozen=True, eq=False)
class Squares:
    """Sums that add over landmarks, and the statistics that follow from them."""

    sums: Floats
    """(..., 4) for `EFFECTS`, of the cells' means; image and rater each adjusted for the other."""
    dof: Floats
    """(..., 4)"""
    weights: Floats
    """(..., 2) how often the variances of image and of rater enter their sums."""
    cells: Floats
    inverse_rounds: Floats
    """The sum over cells of 1 / rounds."""
    one_way: Floats
    """(..., 4) ignoring raters: the sums among and within images, the second's degrees of
    freedom, and how often the variance of image enters the first."""
    images_dof: Floats

    @property
    def rounds(self) -> Floats:
        """The harmonic mean over cells."""
        return ratio(self.cells, self.inverse_rounds)

    @property
    def variances(self) -> Floats:
        """(..., 4) for `EFFECTS`; NaN where the design cannot tell. Chance can make one negative.

        With one round each, the variance of rounds is part of image x rater.
        """
        mean = ratio(self.sums, self.dof)
        from_rounds = mean[..., 3] / self.rounds
        cell = np.where(np.isnan(mean[..., 2]), from_rounds, mean[..., 2])
        main = ratio(self.sums[..., :2] - self.dof[..., :2] * cell[..., None], self.weights)
        mixed = mean[..., 2] - np.nan_to_num(from_rounds)
        return np.stack([main[..., 0], main[..., 1], mixed, mean[..., 3]], -1)

    @property
    def icc(self) -> Floats:
        """Absolute agreement of single labellings by random raters: ICC(2,1)."""
        return ratio(self.variances[..., 0], np.nansum(self.variances, -1))

    @property
    def repeatability(self) -> Floats:
        """The share of the variance that lies among images in a one-way analysis: ICC(1,1)."""
        among, within, dof, weight = np.moveaxis(self.one_way, -1, 0)
        error = ratio(within, dof)
        signal = ratio(among - self.images_dof * error, weight)
        return ratio(signal, signal + error)


def squares_of(design: Design, z: Array, counted: Mask) -> Squares:
    effects = rater_effects(design, z, counted)
    means, filled = effects.means, effects.means.rounds > 0
    image, rater, cells = design.cell_image[filled], design.cell_rater[filled], means.cell[filled]
    images, raters = len(np.unique(image)), len(np.unique(rater))
    nodes = design.images + len(design.raters)
    links = coo_array((np.ones(len(image)), (image, design.images + rater)), (nodes, nodes))
    groups = connected_components(links, directed=False)[0] - (nodes - images - raters)

    mixed = energy(effects.residual)
    sums = [
        _within(rater, cells) - mixed,
        _within(image, cells) - mixed,
        mixed,
        _within(design.cell[counted], z[counted]),
    ]
    mixed_dof = len(cells) - images - raters + groups
    dof = [images - groups, raters - groups, mixed_dof, means.round_dof]
    points, on = int(counted.sum()), design.image[counted]
    within = _within(on, z[counted])
    weight = points - (np.bincount(on) ** 2).sum() / max(points, 1)
    return Squares(
        sums=np.array(sums),
        dof=np.array(dof, float),
        weights=np.array([len(cells) - raters, len(cells) - images], float),
        cells=np.array(len(cells), float),
        inverse_rounds=np.array((1 / means.rounds[filled]).sum()),
        one_way=np.array([_within(0 * on, z[counted]) - within, within, points - images, weight]),
        images_dof=np.array(max(images - 1, 0), float),
    )


def energy(z: Array) -> float:
    """The sum of squares, of real or complex values."""
    return float(np.vdot(z, z).real)


def _within(group: Array, z: Array) -> float:
    sizes = np.bincount(group)
    return energy(z - (sum_by(group, z, len(sizes)) / np.maximum(sizes, 1))[group])
