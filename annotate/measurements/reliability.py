"""How much of a measurement's variance lies between images: the ICC, with its interval."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import fdtri

from aam.arrays import Floats, Mask
from annotate.agreement.twoway import Squares, squares_of
from annotate.tables import Estimate
from annotate.truth.pooling import Design, ratio

LEAST_IMAGES = 3
"""A figure that rests on fewer repeated images is withheld."""
_UNKNOWN = Estimate(np.nan)


@dataclass(frozen=True)
class Reliability:
    """The spread of one measurement. A figure that the design cannot give is NaN.

    Attributes
    ----------
    images : int
        How many were measured more than once.
    raters : int
    icc : Estimate
        ICC(2,1): the absolute agreement of single labellings by different raters. With no two
        raters on the same images, that of one rater's rounds.
    icc_within : Estimate
        ICC(1,1) of a rater's own rounds.
    sd_within, sd_between : float
        Of one labelling, when the same rater repeats it and when another does.
    """

    images: int
    raters: int
    icc: Estimate = _UNKNOWN
    icc_within: Estimate = _UNKNOWN
    sd_within: float = np.nan
    sd_between: float = np.nan


def reliability(design: Design, values: Floats) -> Reliability:
    """`values` has one number for each labelling of the design, or NaN."""
    present = np.isfinite(values)
    rounds = design.by_cell(present)
    images = int((design.by_image(present) > 1).sum())
    found = Reliability(images, len(np.unique(design.cell_rater[rounds > 0])))
    if not images:
        return found
    centred = np.where(present, values - values[present].mean(), 0).astype(complex)
    if (design.cells_by_image(rounds > 1) > 0).sum() >= LEAST_IMAGES:
        own = _rounds_alone(design, centred, present & (rounds > 1)[design.cell])
        icc, sd = icc_of(own), float(np.sqrt(own.variances[3]))
        found = replace(found, icc=icc, icc_within=icc, sd_within=sd)
    if (design.cells_by_image(rounds > 0) > 1).sum() >= LEAST_IMAGES:
        squares = squares_of(design, centred, present)
        sd = float(np.sqrt(np.nansum(squares.variances[1:]).clip(0)))
        found = replace(found, icc=icc_of(squares), sd_between=sd)
    return found


def icc_of(squares: Squares) -> Estimate:
    """The ICC with its 95% F interval (McGraw and Wong 1996, case 2A), for any pattern of gaps.

    The images' mean square is set against what the others predict for it at this ICC. That is a
    sum of mean squares, whose degrees of freedom are Satterthwaite's.
    """
    icc, dof = float(squares.icc), squares.dof
    if np.isnan(icc) or not squares.sums[1:].sum() > 1e-12 * squares.sums[0]:
        return Estimate(icc, icc, icc)
    # The variances are linear in the sums, so each sum's part can be found with it alone.
    alone = replace(squares, sums=np.diag(squares.sums)[1:]).variances
    wanted = icc / (1 - icc) * np.nansum(alone[:, 1:], 1)
    terms = (wanted - alone[:, 0])[dof[1:] > 0]
    pooled = float(ratio(terms.sum() ** 2, (terms**2 / dof[1:][dof[1:] > 0]).sum()))
    factors = 1 / fdtri(dof[0], pooled, 0.975), fdtri(pooled, dof[0], 0.975)
    if not np.isfinite(factors).all():
        return Estimate(icc)
    low, high = (replace(squares, sums=squares.sums * (x, 1, 1, 1)).icc for x in factors)
    return Estimate(icc, float(low), float(high))


def _rounds_alone(design: Design, z: Floats, counted: Mask) -> Squares:
    """A one-way analysis, in which each rater's view of an image is a subject of its own."""
    cells = Design.of(len(design.cell_image), design.cell, np.zeros(len(z), int))
    return squares_of(cells, z, counted)
