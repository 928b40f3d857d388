"""Each labelling's errors in every unit that the field uses."""

from dataclasses import dataclass, fields

import numpy as np

from aam.arrays import Array, Floats, Ints, Mask
from aam.errors import TruemarkError
from aam.shape.procrustes import align, as_complex
from annotate.labels import ALGORITHM, ASSISTED, Labels
from annotate.scores.errors import Errors, leading_measure, mean_of_known
from annotate.truth.estimate import GroundTruth, landmarks_named
from annotate.truth.pooling import ratio

HUMAN = "human"
MEASURES = ("mahalanobis", "pixels", "mm", "nme")
SUCCESS_MM = (2.0, 2.5, 3.0, 4.0)


@dataclass(frozen=True, eq=False)
class Normaliser:
    """The length that the normalised mean error is a share of."""

    description: str
    length: Floats
    """(I,) in pixels."""


def normaliser_of(truth: GroundTruth, between: tuple[str, str] | None) -> Normaliser:
    """The distance between two landmarks of the truth; by default, two at the object's ends."""
    names, pose = truth.labels.landmarks, as_complex(truth.pose)
    if between:
        a, b = landmarks_named(names, between)
        if a == b:
            raise TruemarkError("Normalising takes two different landmarks.")
    elif np.isfinite(pose).sum() < 2:
        return Normaliser("none", np.full(len(truth.mean), np.nan))
    else:
        end = int(np.nanargmax(np.abs(pose - np.nanmean(pose))))
        a, b = sorted((end, int(np.nanargmax(np.abs(pose - pose[end])))))
    length = np.linalg.norm(truth.mean[:, a] - truth.mean[:, b], axis=-1)
    # Where an end has no truth, the mean shape laid over the other points stands in.
    lacking = np.isnan(length) & ((truth.count > 0).sum(1) > 1)
    ends = align(truth.pose, truth.mean[lacking], reflect=True)(truth.pose[[a, b]])
    length[lacking] = np.linalg.norm(ends[:, 0] - ends[:, 1], axis=-1)
    return Normaliser(f"the distance from landmark {names[a]} to landmark {names[b]}", length)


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
    leading: Floats
    """The error that ranks and verdicts go by."""
    pixels: Floats
    """Like `mm` and `nme`, the plain distance from the truth, for raters too."""
    mm: Floats
    nme: Floats
    points: Ints
    """How many were scored."""
    missed_points: Ints
    """Points that have a truth, but that the labelling leaves out, and no reviewer excluded."""
    successes: Ints
    """(N, 4) how many points are within each of `SUCCESS_MM`."""

    @classmethod
    def of(
        cls, truth: GroundTruth, labels: Labels, errors: Errors, normaliser: Normaliser
    ) -> "Measured":
        """Row for row as `labels`, whose `errors` these are."""
        distances = np.abs(errors.offsets)
        pixels, scale = mean_of_known(distances), truth.labels.mm_per_pixel[labels.image]
        missed = (
            (truth.count > 0)[labels.image] & np.isnan(labels.points[..., 0]) & ~labels.excluded
        )
        adjusted = {"mahalanobis": errors.mahalanobis, "pixels": errors.pixels}
        # With slack, so that 20 px at 0.1 mm a pixel is within 2 mm however it rounds.
        reach = [(limit / scale)[:, None] * (1 + 1e-9) for limit in SUCCESS_MM]
        return cls(
            name=labels.rater,
            kind=np.where(np.isin(labels.kind, (ASSISTED, ALGORITHM)), labels.kind, HUMAN),
            trained_on=labels.trained_on & (labels.kind == ALGORITHM),
            image=labels.image,
            round=labels.round,
            mahalanobis=adjusted["mahalanobis"],
            adjusted_pixels=adjusted["pixels"],
            leading=adjusted[leading_measure(truth)],
            pixels=pixels,
            mm=pixels * scale,
            nme=ratio(pixels, normaliser.length[labels.image]),
            points=np.isfinite(distances).sum(1),
            missed_points=missed.sum(1),
            successes=np.stack([(distances <= limit).sum(1) for limit in reach], 1),
        )

    @classmethod
    def stacked(cls, parts: "list[Measured]", rows: Ints) -> "Measured":
        """These rows of the parts laid end to end."""
        return cls(
            *(np.concatenate([getattr(p, f.name) for p in parts])[rows] for f in fields(cls))
        )
