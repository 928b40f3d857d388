"""Setting gross slips aside, so that they shape neither a mean nor a covariance."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from aam.arrays import Array, Floats, Mask
from aam.progress import Progress
from aam.shape.procrustes import as_points
from annotate.truth.covariance import VARIANCE_FLOOR, principal_axes
from annotate.truth.object_frames import Frames, mean_pose
from annotate.truth.pooling import MIN_DOF, Design, means_of, pooled, quantile_by, ratio, votes
from annotate.truth.swaps import swap_gaps

SLIP_DISTANCE = 6.0
# Asking a reviewer to look costs less than dropping a point, so it takes less evidence.
DOUBT_DISTANCE = 5.0
_MAX_PASSES = 40
_SWAP_REACH = 0.4
"""A share of a swap's length. Just under half, so that neither side is near their midpoint."""


@dataclass(frozen=True, eq=False)
class Screening:
    """What became of N labellings' points."""

    counted: Mask
    """(V, N)"""
    doubtful: Mask
    """(V, N) the points that do not count, or only just."""
    disputed: Mask
    """(V, I)"""
    medians: Floats
    """(I, V, 2)"""


def screen(
    design: Design,
    z: Array,
    present: Mask,
    kept: Mask,
    across: Callable[[Floats], dict[int, Floats]],
    progress: Progress,
) -> Screening:
    """z, present: (V, N). kept: (N,), the labellings that a reviewer stands by.

    across: each semilandmark's distances (N,) from the curves of the images' shapes (I, V, 2).
    """
    centres = _medians(design, z, present)
    medians = as_points(centres.T)
    frames = Frames.of(mean_pose(medians), medians).take(design.image)
    scale, distances = np.abs(frames.factor), across(medians)
    floor = VARIANCE_FLOOR / scale**2

    def verdict(v: int, reach: Floats | float = np.inf, lent: float = np.inf) -> _Verdict:
        if v in distances:
            offsets = np.nan_to_num(distances[v]) / scale + 0j
        else:
            offsets = frames.to_pose(z[v] - np.nan_to_num(centres[v])[design.image]) * present[v]
        return _screen_landmark(design, offsets, present[v], kept, floor, reach, lent)

    verdicts = []
    for v in range(len(z)):
        progress("Estimating the ground truth", v, len(z))
        verdicts.append(verdict(v))
    lent = _lent_scale(verdicts)
    if np.isfinite(lent).any():
        gaps = swap_gaps(design, z, present, lent, scale)
        for v in np.flatnonzero(np.isfinite(lent)).tolist():
            verdicts[v] = verdict(v, _SWAP_REACH * gaps[v, design.image], lent[v])
    counted, doubtful, disputed, *_ = map(np.array, zip(*verdicts, strict=True))
    return Screening(counted, doubtful, disputed, medians)


class _Verdict(NamedTuple):
    counted: Mask
    doubtful: Mask
    disputed: Mask
    dof: int
    typical: float
    """The usual distance of one labelling from the truth, whatever the slips."""


def _lent_scale(verdicts: list[_Verdict]) -> Floats:
    """(V,) the typical error of each landmark with few repeats; infinite for the others.

    A few repeats may all be close by luck, so no landmark is taken to be sharper than most are.
    """
    dof, typical = np.array([(verdict.dof, verdict.typical) for verdict in verdicts]).T
    few = (dof > 0) & (np.array([slip_limit(count) for count in dof]) > SLIP_DISTANCE)
    shared = max(np.median(typical[dof > 0]), np.sqrt(2 * VARIANCE_FLOOR)) if few.any() else 0
    return np.where(few, np.fmax(typical * (dof >= MIN_DOF), shared), np.inf)


def slip_limit(dof: int) -> float:
    """Six, or more where the covariance is so uncertain that honest points would pass six.

    The wider limit is the one that Hotelling's T-squared passes once in 10,000.
    """
    if dof < MIN_DOF:
        return np.inf
    return max(SLIP_DISTANCE, float(np.sqrt(dof * (1e4 ** (2 / (dof - 1)) - 1))))


def _medians(design: Design, z: Array, present: Mask) -> Array:
    """(V, I), taken along axes that turn with the object, so that its pose changes nothing."""
    rough = np.array(
        [ratio(design.by_image(zv), design.by_image(p)) for zv, p in zip(z, present, strict=True)]
    )
    arms = np.nan_to_num(rough - ratio(np.nansum(rough, 0), np.isfinite(rough).sum(0)))
    axis = np.exp(1j * np.angle(arms[np.abs(arms).argmax(0), np.arange(design.images)]))
    level = axis.conj()[design.image]
    for v in range(len(z)):
        along, weights = z[v] * level, votes(design, present[v])
        x, y = (
            quantile_by(design.image, part, weights, design.images, 0.5)
            for part in (along.real, along.imag)
        )
        rough[v] = (x + 1j * y) * axis
    return rough


def _screen_landmark(
    design: Design,
    z: Array,
    present: Mask,
    kept: Mask,
    floor: Floats,
    reach: Floats | float,
    lent: float,
) -> _Verdict:
    """Which points count and which are doubtful (N,), and where the raters are split (I,).

    z: offsets from the images' medians, at the mean pose. reach: (N,) no point beyond this counts,
    whatever the covariance. lent: the typical error, as the other landmarks show it.
    """
    image = design.image
    everyone = means_of(design, z, present)
    limit = slip_limit(everyone.dof)
    if not everyone.dof:
        return _Verdict(present, np.zeros_like(present), np.zeros(design.images, bool), 0, np.nan)
    weights = votes(design, present)
    # Two who disagree are each only half their difference from the centre that they define.
    stretch = np.where(design.by_image(present) == 2, np.sqrt(2), 1)[image]

    def near(offsets: Array, covariance: Floats) -> Mask:
        major, minor, angle = principal_axes(covariance)
        along = offsets * np.exp(-1j * angle)
        squared = along.real**2 / np.fmax(major, floor) + along.imag**2 / np.fmax(minor, floor)
        return present & (squared <= limit**2) & (np.abs(offsets) < reach)

    repeated = everyone.raters > 1 if everyone.between_raters else design.by_image(present) > 1
    # Above the median, since of three labellings one is the median itself and tells nothing.
    typical = quantile_by(0 * image, np.abs(z * stretch), weights * repeated[image], 1, 0.6)
    covariance, centre = typical[0] ** 2 * np.eye(2), np.zeros(design.images, complex)
    counted = np.zeros_like(present)
    for _ in range(_MAX_PASSES):
        close = near((z - centre[image]) * stretch, covariance)
        disputed = (everyone.raters > 0) & (
            design.by_image(weights * close) < everyone.raters / 2 + 1e-9
        )
        previous, counted = counted, close & ~disputed[image]
        if np.array_equal(counted, previous):
            break
        means = means_of(design, z, counted)
        centre = means.image
        if means.dof >= 2:
            covariance = pooled(design, z, counted, means)[0]

    # A point pulls the mean towards itself, which hides part of its distance.
    leverage = np.minimum(weights / np.maximum(everyone.raters, 1)[image], 0.5)
    deleted = (z - centre[image]) / np.sqrt(1 - leverage)
    sure = near(deleted * SLIP_DISTANCE / DOUBT_DISTANCE, covariance)
    if everyone.dof >= MIN_DOF:
        sure &= np.abs(deleted) < SLIP_DISTANCE * lent
    doubtful = present & ~(counted & sure)
    vouched = present & kept & disputed[image]
    if vouched.any():
        settled = means_of(design, z, vouched)
        agrees = near(z - settled.image[image], covariance) & (settled.raters > 0)[image]
        counted, doubtful = counted | vouched | agrees, doubtful & ~(vouched | agrees)
        disputed &= settled.raters == 0
    return _Verdict(counted, doubtful, disputed, everyone.dof, typical[0])
