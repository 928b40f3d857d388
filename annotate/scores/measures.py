"""Each labelling's errors in every unit that the field uses."""

from dataclasses import dataclass, fields

import numpy as np

from aam.arrays import Array, Floats, Ints, Mask
from annotate.labels import ALGORITHM, ASSISTED, Labels
from annotate.scores.distances import Errors, mean_of_known
from annotate.scores.yardsticks import CLINICAL_MM, Yardsticks
from annotate.truth.estimate import GroundTruth

HUMAN = "human"
MEASURES = ("mahalanobis", "pixels", "mm", "nme")


@dataclass(frozen=True, eq=False)
class Measured:
    """A row for each scored labelling. Errors are means over its landmarks; NaN if undefined."""

    name: Array
    kind: Array
    """`human`, `assisted` or `algorithm`."""
    trained_on: Mask
    image: Ints
    round: Ints
    mahalanobis: Floats
    adjusted_pixels: Floats
    adjusted_mm: Floats
    leading: Floats
    """The error that ranks and verdicts go by."""
    worst_point: Floats
    """That of its worst point, which for a distance is the plain one."""
    pixels: Floats
    """Like `mm` and `nme`, the plain distance from the truth, for raters too."""
    mm: Floats
    nme: Floats
    points: Ints
    """How many were scored."""
    missed_points: Ints
    """Points that have a truth, but that the labelling leaves out, and no reviewer excluded."""
    extra_points: Ints
    """Points that the labelling places, but that the raters call absent."""
    successes: Ints
    """(N, T) how many points are within each of the thresholds."""
    clinical_successes: Ints
    """(N, 4) and within each of `CLINICAL_MM`, which JSON gives whatever the thresholds."""

    @classmethod
    def of(
        cls, truth: GroundTruth, labels: Labels, errors: Errors, sticks: Yardsticks
    ) -> "Measured":
        """Row for row as `labels`, whose `errors` these are."""
        distances, image = np.abs(errors.offsets), labels.image
        points = np.isfinite(distances).sum(1, np.int32)
        missed_points = np.zeros(len(points), int)
        gaps = np.flatnonzero(points < len(labels.landmarks))
        missed_points[gaps] = missed(truth, labels, gaps).sum(1)
        extra = truth.absent[image] & np.isfinite(labels.points[..., 0])
        pixels, mahalanobis, adjusted = mean_of_known(distances), errors.mahalanobis, errors.pixels
        leading, worst = mahalanobis, errors.point_mahalanobis
        per_pixel: Floats | float = 1.0
        if sticks.measure != "mahalanobis":
            per_pixel = sticks.per_pixel(sticks.measure)[image]
            leading, worst = adjusted * per_pixel, distances
        successes = within(distances, sticks.thresholds, sticks.per_pixel(sticks.unit)[image], 1)
        return cls(
            name=labels.rater,
            kind=np.where(np.isin(labels.kind, (ASSISTED, ALGORITHM)), labels.kind, HUMAN),
            trained_on=labels.trained_on & (labels.kind == ALGORITHM),
            image=image,
            round=labels.round,
            mahalanobis=mahalanobis,
            adjusted_pixels=adjusted,
            adjusted_mm=adjusted * sticks.per_pixel("mm")[image],
            leading=leading,
            worst_point=np.fmax.reduce(worst, 1) * per_pixel,
            pixels=pixels,
            mm=pixels * sticks.per_pixel("mm")[image],
            nme=pixels * sticks.per_pixel("nme")[image],
            points=points,
            missed_points=missed_points,
            extra_points=extra.sum(1),
            successes=successes,
            clinical_successes=within(distances, CLINICAL_MM, sticks.mm_per_pixel[image], 1),
        )

    @classmethod
    def stacked(cls, parts: "list[Measured]", rows: Ints) -> "Measured":
        """These rows of the parts laid end to end."""
        return cls(
            *(np.concatenate([getattr(p, f.name) for p in parts])[rows] for f in fields(cls))
        )


def missed(truth: GroundTruth, labels: Labels, rows: Ints) -> Mask:
    """(N, V) these rows' points that have a truth but are left out, and no reviewer excluded."""
    left_out = np.isnan(labels.points[rows, :, 0]) & ~labels.excluded[rows]
    return (truth.count[labels.image[rows]] > 0) & left_out


def within(pixels: Floats, limits: tuple[float, ...], per_pixel: Floats, axis: int) -> Ints:
    """How many distances (N, V) along `axis` are within each limit, given each row's unit (N,)."""
    if np.isnan(per_pixel).all():
        return np.zeros((pixels.shape[1 - axis], len(limits)), int)
    # With slack, so that 20 px at 0.1 mm a pixel is within 2 mm however it rounds.
    reaches = (limit * (1 + 1e-9) / per_pixel[:, None] for limit in limits)
    return np.stack([(pixels <= reach).sum(axis, np.int32) for reach in reaches], 1)
