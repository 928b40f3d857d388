"""What errors are measured in: the leading measure, the normalising length and the thresholds."""

from dataclasses import dataclass

import numpy as np

from aam.arrays import Floats, Mask
from aam.errors import Remedy, TruemarkError
from aam.shape.procrustes import align, as_complex
from annotate.scores.choices import ScoreOptions
from annotate.scores.distances import leading_measure
from annotate.truth.estimate import GroundTruth, landmarks_named
from annotate.truth.pooling import ratio

CLINICAL_MM = (2.0, 2.5, 3.0, 4.0)
_CLINICAL_LENGTHS_MM = (30, 500)
"""Objects of about a head's or a hand's size, for which the field reports those distances."""
_ROUND_NUMBERS = np.outer(10.0 ** np.arange(-9, 9), [1, 2, 5]).ravel()
_FIRST_THRESHOLD = 0.005
"""Of any other object's length; rounded, and followed by the next three round numbers."""


@dataclass(frozen=True, eq=False)
class Yardsticks:
    """The lengths and limits of one scoring."""

    measure: str
    """The error that ranks and verdicts go by."""
    normaliser: str
    length: Floats
    """(I,) in pixels: what the normalised mean error is a share of, as `normaliser` words it."""
    mm_per_pixel: Floats
    unit: str
    """Of `thresholds`: `mm`, or `pixels` if no scored image has a scale."""
    thresholds: tuple[float, ...]

    @classmethod
    def of(cls, truth: GroundTruth, options: ScoreOptions, scored: Mask) -> "Yardsticks":
        """Refuses a measure that none of the (I,) `scored` images can give."""
        normaliser, length = _normaliser(truth, options.normalise_by)
        scale = np.where(truth.count.any(1), truth.labels.mm_per_pixel, np.nan)
        unit = "mm" if np.isfinite(scale[scored]).any() else "pixels"
        if options.by == "mm" and unit != "mm":
            raise TruemarkError(
                "No image has a scale, of those to be scored.",
                Remedy("To set one", "scale", command="set"),
            )
        if options.by == "mahalanobis" and not truth.has_covariance:
            raise TruemarkError(
                "There are too few repeats for a covariance.", Remedy("To go on", "by", "pixels")
            )
        if options.by == "nme" and not (length[scored] > 0).any():
            raise TruemarkError("No image has two landmarks apart to normalise the error by.")
        thresholds = options.within or _thresholds(length * scale if unit == "mm" else length, unit)
        measure = options.by or leading_measure(truth)
        return cls(measure, normaliser, length, scale, unit, tuple(sorted(set(thresholds))))

    def per_pixel(self, unit: str) -> Floats:
        """(I,) how much of `pixels`, `mm` or `nme` a pixel is; NaN where that is unknown."""
        if unit == "pixels":
            return np.ones(len(self.length))
        return self.mm_per_pixel if unit == "mm" else ratio(1, self.length)


def _thresholds(lengths: Floats, unit: str) -> tuple[float, ...]:
    if not (lengths > 0).any():
        return CLINICAL_MM
    length = np.median(lengths[lengths > 0])
    if unit == "mm" and _CLINICAL_LENGTHS_MM[0] <= length <= _CLINICAL_LENGTHS_MM[1]:
        return CLINICAL_MM
    first = np.abs(np.log(_ROUND_NUMBERS[:-3] / (_FIRST_THRESHOLD * length))).argmin()
    return tuple(float(f"{limit:.0e}") for limit in _ROUND_NUMBERS[first : first + 4])


def _normaliser(truth: GroundTruth, between: tuple[str, str] | None) -> tuple[str, Floats]:
    """The distance between two landmarks of the truth; by default, two at the object's ends."""
    names, pose = truth.labels.landmarks, as_complex(truth.pose)
    if between:
        a, b = landmarks_named(names, between)
        if a == b:
            raise TruemarkError("Normalising takes two different landmarks.")
    elif np.isfinite(pose).sum() < 2:
        return "none", np.full(len(truth.mean), np.nan)
    else:
        end = int(np.nanargmax(np.abs(pose - np.nanmean(pose))))
        a, b = sorted((end, int(np.nanargmax(np.abs(pose - pose[end])))))
    length = np.linalg.norm(truth.mean[:, a] - truth.mean[:, b], axis=-1)
    # Where an end has no truth, the mean shape laid over the other points stands in.
    lacking = np.isnan(length) & ((truth.count > 0).sum(1) > 1)
    ends = align(truth.pose, truth.mean[lacking], reflect=True)(truth.pose[[a, b]])
    length[lacking] = np.linalg.norm(ends[:, 0] - ends[:, 1], axis=-1)
    return f"the distance from landmark {names[a]} to landmark {names[b]}", length
