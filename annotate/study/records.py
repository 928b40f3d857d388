"""The two kinds of record that a study is made of. A record never changes; another replaces it."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from aam.arrays import Floats, Ints
from annotate.labels import MANUAL, State, name_key

EXCLUDED, RELABEL, KEPT = "excluded", "relabel", "kept"

_rater_key = cache(name_key)

Key = tuple[Any, ...]


# Named tuples, because a study opens by making one for each of 100,000 labellings.
class Labelling(NamedTuple):
    """One rater's pass over one image in one round, as it stood after one action."""

    landmarks: tuple[str, ...]
    """The ids of the landmarks that `points` (V, 2) and `state` (V,) describe."""
    points: Floats
    state: Ints
    image: str
    """The image's id."""
    rater: str
    round: int = 1
    kind: str = MANUAL
    finished: bool = True
    seconds: float = 0.0
    cursor: str = ""
    """The id of the landmark that the rater was about to place."""
    trained_on: bool = False
    review: str = ""
    """What a reviewer decided, with their reason in `note` and their name in `reviewer`."""
    note: str = ""
    reviewer: str = ""
    undoes_to: str = ""
    """The id of the record as it was before that decision."""
    id: str = ""
    time: float = 0.0
    replaces: tuple[str, ...] = ()

    @property
    def key(self) -> Key:
        return labelling_key(self.image, self.rater, self.round, self.kind)

    @property
    def precedence(self) -> tuple[bool, float, str]:
        return self.finished, self.time, self.id

    @property
    def withdrawn(self) -> bool:
        return self.review in (EXCLUDED, RELABEL)

    def agrees_with(self, other: "Labelling") -> bool:
        other = other.on(self.landmarks)
        return (
            self.withdrawn == other.withdrawn
            and np.array_equal(self.state, other.state)
            and np.array_equal(self.points, other.points, equal_nan=True)
        )

    def on(self, landmarks: tuple[str, ...]) -> "Labelling":
        """The same labelling with these landmarks in this order; new ones are unplaced."""
        points, state = stack([self], landmarks)
        return self._replace(landmarks=landmarks, points=points[0], state=state[0])

    def led_by(self, landmarks: tuple[str, ...]) -> "Labelling":
        """These landmarks first, then any others, so that editing loses no removed landmark."""
        return self.on(tuple(dict.fromkeys(landmarks + self.landmarks)))


class Fact(NamedTuple):
    """Anything else: a landmark, an edge, an image, a scale, a setting. `value` is JSON data."""

    topic: str
    about: str
    value: Any
    id: str = ""
    time: float = 0.0
    replaces: tuple[str, ...] = ()

    @property
    def key(self) -> Key:
        return self.topic, self.about

    @property
    def precedence(self) -> tuple[bool, float, str]:
        return True, self.time, self.id

    def agrees_with(self, other: "Fact") -> bool:
        return self.value == other.value


Record = Labelling | Fact


class Log(NamedTuple):
    """What one writer wrote in its first `length` actions. A longer log includes a shorter one."""

    writer: str
    length: int
    records: Sequence[Record]


@contextmanager
def collector_paused() -> Iterator[None]:
    """Records form no cycles, and scanning them over and over takes a sixth of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def labelling_key(image: str, rater: str, round: int, kind: str) -> Key:
    return image, _rater_key(rater), round, kind


def all_landmarks(labellings: Iterable[Labelling]) -> tuple[str, ...]:
    layouts = {id(labelling.landmarks): labelling.landmarks for labelling in labellings}
    return tuple(dict.fromkeys(name for layout in layouts.values() for name in layout))


def stack(labellings: Sequence[Labelling], landmarks: tuple[str, ...]) -> tuple[Floats, Ints]:
    """Points (L, V, 2) and states (L, V) on one list of landmark ids."""
    points = np.full((len(labellings), len(landmarks), 2), np.nan)
    state = np.full(points.shape[:2], State.UNPLACED, np.uint8)
    column = {name: index for index, name in enumerate(landmarks)}
    rows_by_layout: dict[int, list[int]] = {}
    for row, labelling in enumerate(labellings):
        rows_by_layout.setdefault(id(labelling.landmarks), []).append(row)
    for rows in rows_by_layout.values():
        layout = labellings[rows[0]].landmarks
        source = [index for index, name in enumerate(layout) if name in column]
        target = np.ix_(rows, [column[layout[index]] for index in source])
        for into, arrays in (
            (points, [labellings[row].points for row in rows]),
            (state, [labellings[row].state for row in rows]),
        ):
            if layout == landmarks:
                into[rows] = arrays
            else:
                into[target] = np.array(arrays)[:, source]
    return points, state
