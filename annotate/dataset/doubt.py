"""How much each image, and each of its points, deserves a second look, and why."""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

import numpy as np

from aam.arrays import Floats, Ints
from annotate.dataset.norms import Norms
from annotate.dataset.shapes import DROPPED, PROPOSED, Dataset
from annotate.labels import State
from annotate.truth.slips import SLIP_DISTANCE

DOUBTFUL = SLIP_DISTANCE
"""The doubt above which an image deserves a look."""


class Cause(IntEnum):
    SHAPE = 0
    UNCERTAIN = 1
    POSE = 2
    TAKEN_BACK = 3
    UNPLACED = 4
    OUTSIDE = 5
    MIRRORED = 6
    DISPUTED = 7
    FAILED = 8


# These have no measure of their own. They rank among the others by how surely they mean an error.
_FIXED = {
    Cause.TAKEN_BACK: 7.0,
    Cause.UNPLACED: 7.0,
    Cause.OUTSIDE: 10.0,
    Cause.MIRRORED: 20.0,
    Cause.DISPUTED: 50.0,
    Cause.FAILED: 100.0,
}
# A specimen may well lie oddly, so that alone never outranks a point that is plainly astray.
_MOST_FOR_POSE = 7.0
_SLACK = 1.0
"""Pixels by which a point on the image's edge may lie beyond it."""


@dataclass(frozen=True, eq=False)
class Doubt:
    """The doubt of a data set's I images and V landmarks, from `find_doubt`.

    Attributes
    ----------
    point : (I, V) array
        Roughly in standard deviations; above 6 deserves a look. NaN for an image that is dropped
        or has no shape.
    cause : (I, V) array of `Cause`
        The greatest of each point's reasons for doubt.
    """

    data: Dataset
    norms: Norms | None
    point: Floats
    cause: Ints

    @cached_property
    def image(self) -> Floats:
        """(I,) the doubt of each image's most doubtful point."""
        return np.fmax.reduce(self.point, 1, initial=np.nan)

    def order(self, landmark: int | None = None) -> Ints:
        """All rows, most doubtful first: by the whole image, or by one landmark."""
        doubt = self.image if landmark is None else self.point[:, landmark]
        # Reasons with a fixed doubt make ties, which the image's other points break.
        return np.lexsort((-self.point.sum(1), -doubt))

    def reason(self, row: int, landmark: int | None = None) -> str:
        """Why an image, or one of its points, has its doubt. Empty if it has none."""
        if not self.image[row] > 0:
            return ""
        landmark = int(self.point[row].argmax()) if landmark is None else landmark
        name, doubt = f"'{self.data.landmarks[landmark]}'", self.point[row, landmark]
        match Cause(self.cause[row, landmark]):
            case Cause.FAILED:
                return str(self.data.failure[row])
            case Cause.DISPUTED:
                return f"The raters disagree on where {name} is."
            case Cause.MIRRORED:
                return "The shape is a mirror image of nearly all the others."
            case Cause.OUTSIDE:
                return f"{name} lies outside the image."
            case Cause.UNPLACED:
                return f"{name} is neither placed nor marked absent."
            case Cause.TAKEN_BACK:
                return "It was checked, but its labellings or its pixels have changed since."
            case _ if doubt <= DOUBTFUL / 2:
                return "Nothing stands out."
            case Cause.POSE:
                return "The fit's position, size or rotation is unlike the others'."
            case Cause.UNCERTAIN:
                sd = np.sqrt(np.trace(self.data.covariance[row, landmark]))
                return f"The model is less sure of {name} than usual: give or take {sd:.1f} px."
            case Cause.SHAPE:
                how = "far" if doubt > DOUBTFUL else "a little way"
                return f"{name} lies {how} from where the other points put it."

    def after(self, data: Dataset, rows: Ints) -> "Doubt":
        """With these rows of an edited data set judged again, and the others as they were."""
        point, cause = self.point.copy(), self.cause.copy()
        point[rows], cause[rows] = _judge(data, self.norms or Norms.of(data), rows)
        return replace(self, data=data, point=point, cause=cause)


def find_doubt(data: Dataset) -> Doubt:
    """Rank a data set's images and points by how likely they are to be wrong.

    Each point is judged by how far it lies from where the image's other points put it, given how
    the study's shapes vary, and by how unsure its model was.

    Parameters
    ----------
    data : Dataset

    Returns
    -------
    Doubt

    Examples
    --------
    >>> from annotate import find_doubt, open_study, read_dataset
    >>> data = read_dataset(open_study("wings"))
    >>> doubt = find_doubt(data)
    >>> doubt.point.shape == data.state.shape
    True
    """
    norms = Norms.of(data)
    return Doubt(data, norms, *_judge(data, norms, np.arange(len(data.images))))


def _judge(data: Dataset, norms: Norms, rows: Ints) -> tuple[Floats, Ints]:
    shapes, state, bounds = data.shapes[rows], data.state[rows], data.bounds[rows]
    proposed = data.status[rows] == PROPOSED
    pose = np.minimum(norms.pose_oddity(data, rows), _MOST_FOR_POSE) * proposed

    doubt = norms.oddity(data, rows)
    cause = np.full(doubt.shape, Cause.SHAPE, np.uint8)
    beyond = (shapes < bounds[:, :1] - _SLACK) | (shapes > bounds[:, 1:] + _SLACK)
    found = {
        Cause.TAKEN_BACK: data.taken_back[rows, None],
        Cause.UNPLACED: state == State.UNPLACED,
        Cause.OUTSIDE: beyond.any(-1) & (state == State.PLACED),
        Cause.MIRRORED: norms.mirrored(shapes)[:, None],
        Cause.DISPUTED: data.disputed[rows],
        Cause.FAILED: data.failure[rows, None] != "",
    }
    others = {Cause.UNCERTAIN: norms.uncertainty(data, rows), Cause.POSE: pose[:, None]}
    others |= {key: _FIXED[key] * at for key, at in found.items()}
    for other, amount in others.items():
        cause[amount > doubt] = other
        doubt = np.maximum(doubt, amount)
    judged = (state.any(1) | (data.failure[rows] != "")) & (data.status[rows] != DROPPED)
    doubt[~judged] = np.nan
    return doubt, cause
