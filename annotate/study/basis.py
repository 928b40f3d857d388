"""What a checked shape rests on, so that work which arrives after the check can be noticed."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from aam.arrays import Floats
from annotate.labels import ALGORITHM
from annotate.study.records import Labelling


def work_by_image(labellings: Iterable[Labelling]) -> dict[str, list[Labelling]]:
    """People's finished labellings, by the image's id."""
    work = defaultdict(list)
    for labelling in labellings:
        if labelling.finished and labelling.kind != ALGORITHM:
            work[labelling.image].append(labelling)
    return work


def work_digest(shapes: Iterable[Floats]) -> str:
    """Names these (V, 2) shapes, in any order. A check's `basis` begins with it."""
    work = b" ".join(sorted(points[np.isfinite(points)].tobytes() for points in shapes))
    return hashlib.sha256(work).hexdigest()[:16]
