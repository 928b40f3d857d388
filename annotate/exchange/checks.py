"""Noticing that a file's coordinates are in another convention than they were read in."""

import numpy as np

from aam.arrays import Floats
from aam.errors import Caveat, Remedy
from aam.shape.procrustes import is_mirrored, mean_shape
from annotate.labels import ALGORITHM, Labels

FAR_BETTER = 4
"""How many times closer another reading must come before an import stops."""
_MOST_SHAPES = 2000

_FLIP = Remedy("If y runs the other way", "y_axis")
_SWAP = Remedy("If x and y have changed places", "swap_xy", True)
_RESIZE = Remedy("If they were placed on larger copies", "scale_factor")


def diagnose(new: Labels, existing: Labels) -> str:
    """What seems wrong with `new`, or nothing. Its images begin with those of `existing`."""
    new = new.take(_spread(np.flatnonzero(~np.isnan(new.points).all((1, 2)))))
    existing = existing.take(existing.kind != ALGORITHM)
    if not len(new):
        return ""
    shared = np.isin(new.image, existing.image)
    if shared.any():
        return _against_same_images(new.take(shared), existing) or _outside(new)
    return _outside(new) or _against_usual_shape(new, existing)


def _spread(rows: np.ndarray) -> np.ndarray:
    return rows[:: len(rows) // _MOST_SHAPES + 1]


def _outside(new: Labels) -> str:
    size = np.broadcast_to(new.size[new.image][:, None], new.points.shape)
    judged = (size[..., 0] > 0) & ~np.isnan(new.points[..., 0])
    points, size = new.points[judged], size[judged]
    if not len(points):
        return ""

    def inside(points: Floats) -> float:
        return float(((points >= -1) & (points <= size)).all(-1).mean())

    if inside(points) < 0.5:
        text = f"{1 - inside(points):.0%} of the points fall outside their images."
        return Caveat("outside", text, _SWAP if inside(points[:, ::-1]) > 0.95 else _RESIZE)
    if (np.abs(points) <= 1).all() and size.min() > 10 and (points % 1).any():
        fractions = Remedy("If they are fractions of its size", "units", "image")
        return Caveat("tiny", "All points lie within a pixel of the image's corner.", fractions)
    return ""


def _against_same_images(new: Labels, existing: Labels) -> str:
    rows = np.zeros(len(new.images), int)
    rows[existing.image] = np.arange(len(existing))
    reference, size = existing.points[rows[new.image]], new.size[new.image]
    shared = ~np.isnan(new.points + reference)[..., :1]
    count = shared.sum(1, keepdims=True)
    points, reference = np.where(shared, new.points, 0), np.where(shared, reference, 0)

    def distance(candidate: Floats) -> Floats:
        return np.linalg.norm((candidate - reference) * shared, axis=-1).sum(1)

    def flipped(axis: int) -> Floats:
        # Without the image's size, the line to flip about is whichever fits best.
        fitted = (points + reference)[..., axis].sum(1) / np.maximum(count[:, 0, 0], 3)
        extent = np.where(size[:, axis] > 0, size[:, axis], fitted)
        result = points.copy()
        result[..., axis] = extent[:, None] - points[..., axis]
        return result

    as_read = distance(points)
    for how, candidate, remedies in (
        ("flipped top to bottom", flipped(1), [_FLIP]),
        ("transposed", points[..., ::-1], [_SWAP]),
        ("flipped left to right", flipped(0), []),
    ):
        better = FAR_BETTER * distance(candidate) < as_read
        if better.mean() > 0.5:
            before, after = (
                np.median(d[better] / count[better, 0, 0]) for d in (as_read, distance(candidate))
            )
            gain = f"{after:.1f} px away instead of {before:.1f}"
            text = f"The points fit the study's labels far better when {how} ({gain})."
            return Caveat("flipped", text, *remedies)
    return ""


def _against_usual_shape(new: Labels, existing: Labels) -> str:
    """On other images only handedness tells, and only if each side keeps to one."""
    old = existing.points[_spread(np.arange(len(existing)))]
    old, shapes = (s[(~np.isnan(s[..., 0])).sum(1) >= 4] for s in (old, new.points))
    if min(len(old), len(shapes)) < 3:
        return ""
    usual = mean_shape(old)

    if is_mirrored(shapes, usual).mean() > 0.8 and is_mirrored(old, usual).mean() < 0.05:
        text = "The shapes are mirror images of those in the study."
        return Caveat("mirrored", text, _FLIP, _SWAP)
    return ""
