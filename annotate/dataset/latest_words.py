"""The mean of what the raters last said of each image."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from aam.arrays import Floats, Ints, Mask
from aam.progress import Progress
from annotate.labels import ALGORITHM, ASSISTED, MANUAL, Labels, State
from annotate.study.records import Labelling
from annotate.truth import FAIR, ground_truth
from annotate.truth.means import screened_mean


@dataclass(frozen=True, eq=False)
class MeanShapes:
    """For I images and V landmarks; the fields are those of `Dataset`."""

    shapes: Floats
    state: Ints
    disputed: Mask
    assisted: Mask
    raters: list[tuple[str, ...]]


def mean_of_latest_words(
    labels: Labels, labellings: Sequence[Labelling], protocol: str | None, progress: Progress
) -> MeanShapes:
    """Raters count equally, and slips are set aside. `labellings` is row for row with `labels`.

    Without a protocol, one labelling of each image stands for its mean, which is much quicker.
    """
    words, corrections = _latest_words(labels, labellings)
    # A correction is a second look, so it settles a dispute as a reviewer's decision does.
    as_blind = replace(
        labels, kind=np.full(len(labels), MANUAL), reviewed=labels.reviewed | corrections
    )
    image = labels.image[words]
    size = (len(labels.images), len(labels.landmarks))
    shapes, disputed = np.full((*size, 2), np.nan), np.zeros(size, bool)
    if protocol is None or len(np.unique(image)) == len(image):
        shapes[image] = labels.points[words]
    elif protocol == FAIR:
        screened = screened_mean(as_blind.take(words), progress)
        shapes, disputed = screened.mean, screened.screening.disputed.T
    else:
        shapes = ground_truth(as_blind.take(words), protocol, progress=progress).mean
    for row in sorted(words[disputed[image].any(1)], key=lambda row: labellings[row].time):
        split = disputed[labels.image[row]] & np.isfinite(labels.points[row, :, 0])
        shapes[labels.image[row], split] = labels.points[row, split]

    assisted = np.isin(np.arange(size[0]), image[labels.kind[words] == ASSISTED])
    raters: list[tuple[str, ...]] = [()] * size[0]
    for index, rater in sorted(set(zip(image.tolist(), labels.rater[words].tolist(), strict=True))):
        raters[index] += (rater,)
    return MeanShapes(
        shapes, _state(shapes, image, labels.state[words]), disputed, assisted, raters
    )


def _latest_words(labels: Labels, labellings: Sequence[Labelling]) -> tuple[Ints, Mask]:
    """The rows that count, and (L,) those of them that stand in for a blind labelling.

    An assisted labelling takes the place of the round that it corrects, or else of its own.
    """
    words = labels.finished & (labels.kind != ALGORITHM)
    assisted = np.flatnonzero(words & (labels.kind == ASSISTED))
    blind = words & (labels.kind == MANUAL) & np.isin(labels.image, labels.image[assisted])
    places: dict[tuple[str, str, int], int] = {}
    corrections = np.zeros(len(labels), bool)
    by_time = sorted(assisted.tolist(), key=lambda row: labellings[row].time)
    for row in [*np.flatnonzero(blind).tolist(), *by_time]:
        labelling = labellings[row]
        place = labelling.image, labelling.key.rater, labelling.corrects or labelling.round
        if place in places:
            words[places[place]], corrections[row] = False, True
        places[place] = row
    return np.flatnonzero(words), corrections


def _state(shapes: Floats, image: Ints, states: Ints) -> Ints:
    """(I, V) from the states (N, V) of the labellings of `image` (N,)."""

    def votes(state: State) -> Ints:
        rows, landmarks = np.nonzero(states == state)
        cells = np.bincount(
            image[rows] * shapes.shape[1] + landmarks, minlength=shapes[..., 0].size
        )
        return cells.reshape(shapes.shape[:2])

    occluded = votes(State.OCCLUDED)
    hidden = occluded > votes(State.PLACED) if occluded.any() else False
    there = np.where(hidden, State.OCCLUDED, State.PLACED)
    missing = np.where(votes(State.ABSENT) > 0, State.ABSENT, State.UNPLACED)
    return np.where(np.isfinite(shapes[..., 0]), there, missing).astype(np.uint8)
