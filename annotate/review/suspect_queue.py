"""The queue of suspect labellings, worst first."""

from dataclasses import dataclass, replace

import numpy as np

from aam.arrays import Floats, Ints
from aam.progress import Progress, silent
from annotate.labels import MANUAL
from annotate.review.diagnosis import (
    DISPUTED,
    STRAY,
    Diagnosis,
    against_others,
    against_shapes,
    named,
)
from annotate.study.records import labelling_name
from annotate.truth.estimate import FAIR, GroundTruth
from annotate.truth.means import finished
from annotate.truth.shape_prior import ShapePrior, shape_prior


@dataclass(frozen=True, eq=False, repr=False)
class Suspect:
    """A labelling that a reviewer should look at.

    Attributes
    ----------
    row : int
        Its index in the truth's labels.
    image, rater, round, kind
        Which labelling that is.
    diagnosis : Diagnosis
        Its likeliest slip: ``reason``, ``detail``, ``distance``, ``landmarks`` and ``swaps``.
    expected : ndarray, (V, 2)
        Where the other labellings put each landmark, in pixels; NaN where there are none.
    """

    row: int
    image: str
    rater: str
    round: int
    kind: str
    diagnosis: Diagnosis
    expected: Floats

    def __repr__(self) -> str:
        which = labelling_name(self.rater, self.round, self.image)
        return f"<Suspect: {which}, {self.diagnosis.reason}: {self.diagnosis.detail}>"


def suspects(truth: GroundTruth, progress: Progress = silent) -> list[Suspect]:
    """List the labellings that await review, worst first, each with its likeliest slip.

    Parameters
    ----------
    truth : GroundTruth
        Under either protocol; the list is the same.
    progress : callable, optional
        Called with a task's name, the steps done and the steps in all.

    Returns
    -------
    list of Suspect

    Examples
    --------
    >>> from annotate import ground_truth, open_study, suspects
    >>> labels = open_study("wings").labels()
    >>> labels.points[0, [0, 1]] = labels.points[0, [1, 0]]
    >>> [s.diagnosis.reason for s in suspects(ground_truth(labels)) if s.row == 0]
    ['swapped']
    """
    truth = truth.under(FAIR, progress)
    labels, rows = truth.labels, np.flatnonzero(truth.suspect).tolist()
    manual = np.flatnonzero(finished(labels, MANUAL))
    manual = manual[np.argsort(labels.image[manual], kind="stable")]
    starts = np.searchsorted(labels.image[manual], np.arange(len(labels.images) + 1))
    kinds = set(labels.kind[rows].tolist())
    priors = {k: shape_prior(truth.mean if k == MANUAL else truth.best_means) for k in kinds}
    found = []
    for done, row in enumerate(rows):
        progress("Examining the suspects", done, len(rows))
        image = labels.image[row]
        on_image = manual[starts[image] : starts[image + 1]]
        others, prior = on_image[on_image != row], priors[labels.kind[row]]
        if labels.kind[row] != MANUAL and not truth.doubtful[row].any():
            others = others[:0]
        expected = _expected(truth, row, others)
        if prior and not len(others):
            diagnosis = against_shapes(truth, row, prior)
        else:
            diagnosis = against_others(truth, row, expected)
            if prior:
                diagnosis = _with_blame(truth, row, expected, diagnosis, prior)
        who = (labels.images[image], str(labels.rater[row]), int(labels.round[row]))
        found.append(Suspect(row, *who, str(labels.kind[row]), diagnosis, expected))
    # Both sides of a dispute are equally far from each other: the one with a cause goes first.
    return sorted(
        found, key=lambda s: (-round(s.diagnosis.distance, 6), s.diagnosis.reason == DISPUTED)
    )


def _expected(truth: GroundTruth, row: int, others: Ints) -> Floats:
    """The truth without this labelling; on a disputed point, someone from the other side."""
    labels = truth.labels
    expected = truth.mean[labels.image[row]].copy()
    if not len(others):
        return expected * np.nan
    for v in np.flatnonzero(truth.doubtful[row] & truth.counted[row]):
        if (counted := truth.counted[others, v]).any():
            expected[v] = labels.points[others[counted], v].mean(0)
    for v in np.flatnonzero(truth.disputed[labels.image[row]]):
        theirs = labels.points[others, v]
        gaps = np.linalg.norm(theirs - labels.points[row, v], axis=1)
        if known := np.isfinite(gaps).sum():
            expected[v] = theirs[np.argsort(gaps)[3 * known // 4]]
    return expected


def _with_blame(
    truth: GroundTruth, row: int, expected: Floats, diagnosis: Diagnosis, prior: ShapePrior
) -> Diagnosis:
    """Without a majority, a slip looks the same from both sides. The usual shape tells whose."""
    image, doubted = truth.labels.image[row], list(diagnosis.landmarks)
    if not doubted or (truth.count[image, doubted] > 2 * truth.counted[row, doubted]).any():
        return diagnosis
    both = truth.labels.points[[row, row]]
    both[1, doubted] = expected[doubted]
    mine, theirs = np.nansum(prior.distances(np.array([image, image]), both) ** 2, 1)
    mirrored = prior.mirrored(np.stack([both[0], expected]))
    if mirrored[0] != mirrored[1]:
        mine, theirs = mirrored
    split = f"the labellings are split over {named(truth.labels.landmarks, np.array(doubted))}"
    if 2 * mine < theirs:
        return replace(
            diagnosis, reason=DISPUTED, detail=f"{split}; this shape is the more usual", swaps=()
        )
    if 2 * theirs < mine and diagnosis.reason == DISPUTED:
        return replace(diagnosis, reason=STRAY, detail=f"{split}; this shape is the less usual")
    return diagnosis
