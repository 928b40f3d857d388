"""Each image's final shape and status: the evidence, overruled by whoever checked or dropped it."""

from dataclasses import replace

import numpy as np

from aam.arrays import Mask
from aam.progress import Progress, silent
from annotate.dataset.evidence import Evidence, gather_evidence
from annotate.dataset.shapes import CHECKED, DROPPED, LABELLED, PROPOSED, Dataset
from annotate.images.names import Only
from annotate.study.records import stack
from annotate.study.view import Study
from annotate.truth import FAIR

APPROVED, CORRECTED = "approved", "corrected"
_DECIDED = (
    "status",
    "shapes",
    "state",
    "disputed",
    "covariance",
    "assisted",
    "source",
    "failure",
    "taken_back",
)


def read_dataset(
    study: Study,
    only: Only | None = None,
    rows: Mask | None = None,
    protocol: str = FAIR,
    progress: Progress = silent,
) -> Dataset:
    """Find each image's final shape and status.

    The final shape is the one that someone corrected or approved; else the mean of each rater's
    latest word, with slips set aside; else the template's, on the picture that it is drawn on.
    A fit that nobody has approved is no final shape.

    Parameters
    ----------
    study : Study
    only : path or iterable of str, optional
        The other images have no shape, and no influence on which points are slips.
    rows : (L,) array of bool, optional
        Use these of ``study.labels()`` alone, and neither checks nor the template.
    protocol : {"fair", "mercier"}
        How the raters' mean is taken, as in `ground_truth`.
    progress : callable, optional

    Returns
    -------
    Dataset

    Examples
    --------
    >>> from annotate import open_study, read_dataset
    >>> data = read_dataset(open_study("wings"))
    >>> data.final.shape == (len(data.images), len(data.landmarks), 2)
    True
    """
    return decide(study, gather_evidence(study, only, rows, protocol, progress))


def decide(study: Study, evidence: Evidence) -> Dataset:
    """The data set that the evidence and the study's checks and drops give."""
    return decide_again(study, evidence, evidence.data, list(range(len(evidence.entries))))


def decide_again(study: Study, evidence: Evidence, data: Dataset, rows: list[int]) -> Dataset:
    """A copy of `data`, in which these rows follow the study's checks and drops as they are now."""
    data = replace(data, **{name: getattr(data, name).copy() for name in _DECIDED})
    for name in _DECIDED:
        getattr(data, name)[rows] = getattr(evidence.data, name)[rows]

    checks, drops, shown = study.checks(), study.facts("drop"), {}
    for row in rows:
        check = checks.get(evidence.entries[row].id)
        if check is None or not evidence.checkable[row]:
            continue
        data.taken_back[row] = not evidence.bears_out(row, check)
        # Without a labelling, the shape that was checked is still better than the fit before it.
        if not data.taken_back[row] or data.status[row] != LABELLED:
            shown[row] = check
            data.source[row] = signed(check.note, check.reviewer)
    at = list(shown)
    points, state = stack(list(shown.values()), evidence.landmarks)
    data.assisted[at] |= ~np.isclose(points, data.shapes[at], equal_nan=True).all((1, 2))
    data.shapes[at], data.state[at] = points, state
    data.status[at] = np.where(data.taken_back[at], PROPOSED, CHECKED)
    data.disputed[at], data.covariance[at], data.failure[at] = False, np.nan, ""

    for row in rows:
        if reason := drops.get(evidence.entries[row].id):
            data.status[row], data.source[row] = DROPPED, f"dropped: {reason}"
    return data


def signed(what: str, who: str) -> str:
    """Such as "corrected by AB"."""
    return f"{what} by {who}" if who else what
