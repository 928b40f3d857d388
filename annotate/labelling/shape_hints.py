"""What the template alone can say about a labelling. Nobody's labels are used, so none leak."""

import numpy as np

from aam.arrays import Floats, Mask
from aam.errors import Caveat
from aam.shape.procrustes import align, is_mirrored, radius
from annotate.study.template import Template

_SWAP_GAIN = 3.0
_SWAP_CANDIDATES = 200


def guess(template: Template, points: Floats, index: int, size: tuple[int, int]) -> Floats:
    """Where a landmark probably is, given the (V, 2) points so far and the image's size."""
    shape, middle = template.shape, (np.array(size) - 1) / 2
    known = _shared(shape, points)
    if np.isfinite(points[index, 0]):
        return points[index]
    if np.isnan(shape[index, 0]):
        placed = points[np.isfinite(points[:, 0])]
        return placed.mean(0) if len(placed) else middle
    expected = (shape - np.nanmean(shape, 0)) * min(size) / 3 / (radius(shape) or 1) + middle
    if known.any():
        expected = align(expected, points, reflect=bool(is_mirrored(points, shape)))(expected)
        # Neighbours miss their expected places alike.
        weight = 1 / (((expected[known] - expected[index]) ** 2).sum(1) + 1) ** 2
        expected += np.average(points[known] - expected[known], 0, weight)
    return np.clip(expected[index], 0, 2 * middle)


def oddity(template: Template, points: Floats) -> Caveat | None:
    """A question for the rater, if the (V, 2) points look mirrored or two of them swapped.

    It is `about` the two that may be swapped.
    """
    known = _shared(template.shape, points)
    shape, points = template.shape[known], points[known]
    if len(shape) < 4:
        return None
    mirrored = bool(is_mirrored(points, shape))
    pair = _swapped_pair(shape, points, mirrored) if len(shape) > 4 else None
    if pair is not None:
        first, second = np.array(template.names)[known][list(pair)].tolist()
        question = f"Could “{first}” and “{second}” have changed places?"
        return Caveat("swapped", question, about=(first, second))
    if mirrored:
        question = "This looks like a mirror image of the template."
        return Caveat("mirrored", f"{question} Could left and right be exchanged?")
    return None


def _shared(shape: Floats, points: Floats) -> Mask:
    return np.isfinite(shape[:, 0]) & np.isfinite(points[:, 0])


def _misfit(shape: Floats, points: Floats, reflect: bool) -> Floats:
    return np.linalg.norm(align(shape, points, reflect=reflect)(shape) - points, axis=-1)


def _swapped_pair(shape: Floats, points: Floats, mirrored: bool) -> tuple[int, int] | None:
    """Two points that are both far off, and both in place once exchanged."""
    before = _misfit(shape, points, mirrored)
    worst = np.argsort(-before)[: int((2 * _SWAP_CANDIDATES) ** 0.5)]
    a, b = (worst[side] for side in np.triu_indices(len(worst), 1))
    trials, trial = np.repeat(points[None], len(a), 0), np.arange(len(a))
    trials[trial, a], trials[trial, b] = points[b], points[a]
    after = _misfit(shape, trials, mirrored)
    best = (after**2).sum(1).argmin()
    pair = [a[best], b[best]]
    usual = max(after[best, pair].max(), np.median(after[best]), 0.02 * radius(points))
    return (int(min(pair)), int(max(pair))) if before[pair].min() > _SWAP_GAIN * usual else None
