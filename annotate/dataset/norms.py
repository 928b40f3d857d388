"""What is usual in a data set, learnt so that the errors among its shapes do not count as usual."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from aam.arrays import Array, Floats, Ints, Mask
from aam.shape.procrustes import align, radius
from annotate.dataset.shapes import DROPPED, Dataset
from annotate.truth.covariance import MEDIAN_DISTANCE
from annotate.truth.object_frames import has_frame, mean_pose
from annotate.truth.shape_prior import ShapePrior, shape_prior

_LEAST_SHAPES = 3
_MOST_SHAPES = 500
_SD_PER_DEVIATION = 1.4826
# However alike the others are, smaller differences than these mean nothing.
_LEAST_MISFIT = 0.01
"""In radii of the shape."""
_LEAST_UNCERTAINTY_SD = 0.15
"""Of its logarithm."""
_LEAST_POSE_SD = 0.05
"""In radii, in radians and in the logarithm of the size."""


@dataclass(frozen=True)
class RobustScale:
    """The median and a robust standard deviation of each of K columns."""

    median: Floats
    sd: Floats

    @classmethod
    def of(cls, values: Floats, least_sd: float) -> Self:
        """values: (N, K), NaN where unknown."""
        median = _median(values)
        return cls(median, np.fmax(_SD_PER_DEVIATION * _median(abs(values - median)), least_sd))

    def scores(self, values: Floats) -> Floats:
        """Standard deviations above the median; 0 where unknown."""
        return np.nan_to_num((values - self.median) / self.sd)


@dataclass(frozen=True, eq=False)
class Norms:
    """The usual shape, pose and uncertainty of a data set with V landmarks."""

    pose: Floats
    """(V, 2) the mean shape, lying as it usually does."""
    prior: ShapePrior | None
    """None while the shapes are too few to show how they vary."""
    poses: RobustScale
    uncertainties: RobustScale
    blind_unit: float = 1.0
    assisted_unit: float = 1.0
    """Fits are smoother than clicks, so each is measured against its own kind."""

    @classmethod
    def of(cls, data: Dataset) -> Self:
        """Dropped images and failed fits have no say."""
        trusted = (data.status != DROPPED) & (data.failure == "") & has_frame(data.shapes)
        rows = np.flatnonzero(trusted)
        sample = _some(rows)
        pose = usual_pose(data)
        norms = cls(
            pose,
            shape_prior(np.where(trusted[:, None, None], data.shapes, np.nan)),
            RobustScale.of(_poses(data, sample, pose), _LEAST_POSE_SD),
            RobustScale.of(
                _log_uncertainty(data, _some(_with_covariance(data, rows))), _LEAST_UNCERTAINTY_SD
            ),
        )
        kinds = (_some(rows[data.assisted[rows] == assisted]) for assisted in (False, True))
        blind, assisted = (norms._unit(data, own, sample) for own in kinds)
        return replace(norms, blind_unit=blind, assisted_unit=assisted)

    def oddity(self, data: Dataset, rows: Ints) -> Floats:
        """(N, V) standard deviations from where a shape's other points put each point."""
        unit = np.where(data.assisted[rows], self.assisted_unit, self.blind_unit)
        return np.nan_to_num(self._distances(data, rows) / unit[:, None])

    def uncertainty(self, data: Dataset, rows: Ints) -> Floats:
        """(N, V) standard deviations by which a fit is less sure of a point than is usual."""
        return np.maximum(self.uncertainties.scores(_log_uncertainty(data, rows)), 0)

    def pose_oddity(self, data: Dataset, rows: Ints) -> Floats:
        """(N,) standard deviations from the usual position, size or rotation."""
        return abs(self.poses.scores(_poses(data, rows, self.pose))).max(1)

    def mirrored(self, shapes: Floats) -> Mask:
        """(N,) the mirror images, in a study that has hardly any."""
        return self.prior.mirrored(shapes) if self.prior else np.zeros(len(shapes), bool)

    def _distances(self, data: Dataset, rows: Ints) -> Floats:
        shapes = data.shapes[rows]
        if self.prior:
            return self.prior.distances(rows, shapes)
        misfit = np.linalg.norm(align(shapes, self.pose, reflect=True)(shapes) - self.pose, axis=-1)
        return misfit / (_LEAST_MISFIT * (radius(self.pose) or 1))

    def _unit(self, data: Dataset, own: Ints, everyone: Ints) -> float:
        rows = own if len(own) >= _LEAST_SHAPES else everyone
        typical = _median(self._distances(data, rows).reshape(-1, 1))[0]
        return float(np.fmax(typical / MEDIAN_DISTANCE, 1))


def usual_pose(data: Dataset) -> Floats:
    """(V, 2) the mean of the data set's shapes, at their usual size, place and rotation."""
    rows = np.flatnonzero(has_frame(data.shapes) & (data.failure == ""))
    return mean_pose(data.shapes[_some(rows)] if len(rows) else data.shapes)


def _some(rows: Ints) -> Ints:
    """Enough for a median, evenly spread."""
    return rows[:: len(rows) // _MOST_SHAPES + 1]


def _with_covariance(data: Dataset, rows: Ints) -> Ints:
    return rows[np.isfinite(data.covariance[rows, :, 0, 0]).any(1)]


def _median(values: Floats) -> Floats:
    """Of each column; NaN for one with no number."""
    if not len(values):
        return np.full(values.shape[1], np.nan)
    return np.ma.median(np.ma.masked_invalid(values), 0).filled(np.nan)


def _log_uncertainty(data: Dataset, rows: Ints) -> Floats:
    """(N, V) of each point's standard deviation in radii of its shape."""
    variance = data.covariance[rows, :, 0, 0] + data.covariance[rows, :, 1, 1]
    return _log(variance) / 2 - _log(radius(data.shapes[rows]))[:, None]


def _poses(data: Dataset, rows: Ints, pose: Floats) -> Floats:
    """(N, 4): each shape's place in its image in radii of `pose`, its log size and its rotation."""
    shapes = data.shapes[rows] - np.nan_to_num(data.bounds[rows].mean(1, keepdims=True))
    centred = pose - np.nansum(pose, 0) / max(np.isfinite(pose[:, 0]).sum(), 1)
    onto = align(centred, shapes, reflect=True)
    values = [*(onto.shift / (radius(pose) or 1)).T, _log(abs(onto.factor)), np.angle(onto.factor)]
    # A mirror image has no rotation in common with the others.
    values[-1] = np.where(onto.mirrors, np.nan, values[-1])
    return np.where(has_frame(shapes)[:, None], np.stack(values, 1), np.nan)


def _log(values: Array) -> Floats:
    return np.log(np.where(values > 0, values, np.nan))
