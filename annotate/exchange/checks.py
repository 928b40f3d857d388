"""Noticing that a file's coordinates are in another convention than they were read in."""

import numpy as np

from aam.arrays import Floats
from aam.shape.procrustes import align, mean_shape
from annotate.labels import ALGORITHM, Labels

FAR_BETTER = 4
"""How many times closer another reading must come before an import stops."""
_MOST_SHAPES = 2000

_FLIP = "y may run the other way: try --y-axis up (for TPS: down)"
_SWAP = "x and y may have changed places: try --swap-xy"
_MIRROR = "they may have been placed on mirrored copies of the images"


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
        advice = "They may be from larger copies (--scale-factor) or in other units (--units)"
        if inside(points[:, ::-1]) > 0.95:
            advice = f"They fit when transposed, so {_SWAP}"
        return f"{1 - inside(points):.0%} of the points fall outside their images. {advice}."
    if (np.abs(points) <= 1).all() and size.min() > 10 and (points % 1).any():
        return (
            "All points lie within a pixel of the image's corner. They may be fractions of its "
            "size: try --units image."
        )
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
    for how, candidate, advice in (
        ("flipped top to bottom", flipped(1), _FLIP),
        ("transposed", points[..., ::-1], _SWAP),
        ("flipped left to right", flipped(0), _MIRROR),
    ):
        better = FAR_BETTER * distance(candidate) < as_read
        if better.mean() > 0.5:
            before, after = (
                np.median(d[better] / count[better, 0, 0]) for d in (as_read, distance(candidate))
            )
            return (
                f"The points fit the study's labels far better when {how} ({after:.1f} px away "
                f"instead of {before:.1f}); {advice}."
            )
    return ""


def _against_usual_shape(new: Labels, existing: Labels) -> str:
    """On other images only handedness tells, and only if each side keeps to one."""
    old = existing.points[_spread(np.arange(len(existing)))]
    old, shapes = (s[(~np.isnan(s[..., 0])).sum(1) >= 4] for s in (old, new.points))
    if min(len(old), len(shapes)) < 3:
        return ""
    usual = mean_shape(old)

    def mirrored(shapes: Floats) -> float:
        direct, either = (
            np.nansum(np.linalg.norm(align(shapes, usual, reflect=r)(shapes) - usual, axis=-1), 1)
            for r in (False, True)
        )
        return float((FAR_BETTER * either < direct).mean())

    if mirrored(shapes) > 0.8 and mirrored(old) < 0.05:
        return (
            "The shapes are mirror images of those in the study. Unless the specimens are, they "
            f"are flipped or transposed: {_FLIP}; or {_SWAP}."
        )
    return ""
