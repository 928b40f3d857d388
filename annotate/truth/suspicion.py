"""Which labellings await a reviewer's look."""

import numpy as np

from aam.arrays import Array, Floats, Ints, Mask
from annotate.labels import Labels
from annotate.truth.pooling import Design
from annotate.truth.shape_prior import shape_prior
from annotate.truth.slips import Screening

_SIDES_SHOWN = 6


def manual_suspects(
    design: Design, z: Array, present: Mask, screening: Screening, mean: Floats
) -> Mask:
    """(N,) those with a doubtful point, a side in a dispute or, if unrepeated, an odd shape."""
    disputed = present & screening.disputed[:, design.image]
    suspect: Mask = (screening.doubtful & ~disputed).sum(0) > 0
    sides: dict[tuple[int, int], list[int]] = {}
    for v, row in np.argwhere(disputed):
        sides.setdefault((v, design.image[row]), []).append(row)
    for (v, _), rows in sides.items():
        # One decision settles a dispute, so a few labellings from across it stand for a crowd.
        offsets = z[v, rows] - z[v, rows].mean()
        order = np.argsort((offsets * np.exp(-0.5j * np.angle((offsets**2).sum()))).real)
        spaced = (np.arange(_SIDES_SHOWN) + 0.5) * len(rows) / _SIDES_SHOWN
        suspect[np.take(rows, order[spaced.astype(int)])] = True
    alone = np.bincount(design.image)[design.image] == 1
    if alone.any() and (prior := shape_prior(mean)):
        suspect[alone] = prior.odd(design.image[alone], mean[design.image[alone]])
    return suspect


def has_witness(labels: Labels, rows: Ints, counted: Mask) -> Mask:
    """For assisted labellings: whether the truth of their image is fit to judge them.

    It is not if it is only their own rater's one manual labelling, which they may be correcting.
    """
    manual = np.flatnonzero(counted.any(1))
    labellings = np.bincount(labels.image[manual], minlength=len(labels.images))[labels.image[rows]]
    labeller = np.zeros(len(labels.images), int)
    labeller[labels.image[manual]] = manual
    someone_else = labels.rater[labeller[labels.image[rows]]] != labels.rater[rows]
    return (labellings > 1) | ((labellings == 1) & someone_else)
