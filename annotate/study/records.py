"""The two kinds of record that a study is made of. A record never changes; another replaces it."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from aam.arrays import Array, Floats, Ints, Mask
from annotate.labels import MANUAL, State, name_key

EXCLUDED, RELABEL, KEPT = "excluded", "relabel", "kept"
POINTS_EXCLUDED, SWAPPED, RELABELLED = "points excluded", "swapped", "labelled again"
CHECKED = "checked"
"""The kind of a shape that someone corrected or approved. It is never among the labellings."""

_MANY_OBJECTS = 100_000
_rater_key = cache(name_key)
_key = tuple.__new__  # Half the time of the constructor, for every record that is read.


class LabellingKey(NamedTuple):
    """A labelling's place in the study, which only one can hold."""

    image: str
    rater: str
    """The `name_key` of the rater's name."""
    round: int
    kind: str

    @classmethod
    def of(cls, image: str, rater: str, round: int, kind: str) -> "LabellingKey":
        """The key for an image's id and a rater's name in any spelling."""
        return cls(image, _rater_key(rater), round, kind)


class FactKey(NamedTuple):
    """A fact's place in the study."""

    topic: str
    about: str
    study: str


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
    handles: str = ""
    """JSON text: the clicks that its curves were traced through."""
    clicked: float = 0.0
    """When the rater last changed it; 0 if it was imported."""
    corrects: int = 0
    """The round of the rater's own blind labelling that this one corrects, if any."""
    trained_on: bool = False
    covariance: Floats | None = None
    """(V, 2, 2) a fit's own uncertainty."""
    review: str = ""
    """What a reviewer decided, with their reason in `note` and their name in `reviewer`."""
    note: str = ""
    reviewer: str = ""
    excluded: tuple[str, ...] = ()
    """The ids of the landmarks whose points reviewers have taken out."""
    undoes_to: str = ""
    """The id of the record as it was before that decision."""
    basis: str = ""
    """What a check rested on, or the model that made a fit."""
    id: str = ""
    time: float = 0.0
    replaces: tuple[str, ...] = ()

    @property
    def key(self) -> LabellingKey:
        return _key(LabellingKey, (self.image, _rater_key(self.rater), self.round, self.kind))

    @property
    def precedence(self) -> tuple[Any, ...]:
        """Among rivals for a place. A reviewer's decision outranks a later edit that missed it."""
        reviewed = self.review not in ("", KEPT)
        return self.finished, self.is_draft, self.withdrawn, reviewed, self.time, self.id

    @property
    def withdrawn(self) -> bool:
        return self.review in (EXCLUDED, RELABEL)

    @property
    def is_draft(self) -> bool:
        """Begun, and not finished."""
        return not self.finished and bool(self.state.any())

    def agrees_with(self, other: "Labelling") -> bool:
        """Whether it would make no difference which of the two counts."""
        if self.withdrawn != other.withdrawn:
            return False
        # Two copies that imported one file have thousands of exact twins.
        if self._content() == other._content():
            return True
        points, state = stack([self, other], tuple({*self.landmarks, *other.landmarks}))
        same_points = np.array_equal(points[0], points[1], equal_nan=True)
        return same_points and np.array_equal(state[0], state[1])

    def differs_from(self, other: "Labelling") -> Mask:
        """(V,) the points that have another place or state in a version on the same landmarks."""
        moved = ~np.isclose(self.points, other.points, rtol=0, atol=0, equal_nan=True).all(1)
        return moved | (self.state != other.state)

    def _content(self) -> tuple[tuple[str, ...], bytes, bytes]:
        return self.landmarks, self.points.tobytes(), self.state.tobytes()

    def on(self, landmarks: tuple[str, ...]) -> "Labelling":
        """A copy with these landmarks in this order; new ones are unplaced."""
        points, state = stack([self], landmarks)
        covariance = self.covariance
        if covariance is not None:
            own = dict(zip(self.landmarks, covariance, strict=True))
            covariance = np.array([own.get(id, np.full((2, 2), np.nan)) for id in landmarks])
        return self._replace(
            landmarks=landmarks, points=points[0], state=state[0], covariance=covariance
        )

    def led_by(self, landmarks: tuple[str, ...]) -> "Labelling":
        """These landmarks first, then any others, so that editing loses no removed landmark."""
        return self.on(tuple(dict.fromkeys(landmarks + self.landmarks)))

    def without(self, landmarks: Iterable[str]) -> "Labelling":
        """A copy in which these landmarks' points are taken out, as by a reviewer."""
        taken = set(landmarks)
        out = np.array([id in taken for id in self.landmarks], bool)
        return self._replace(
            points=np.where(out[:, None], np.nan, self.points),
            state=np.where(out, np.uint8(State.UNPLACED), self.state),
            excluded=tuple(sorted({*self.excluded, *taken})),
        )

    def unasked(self, landmarks: Iterable[str]) -> "Labelling":
        """A copy without those of these landmarks that are unplaced, as if they were still new."""
        new = set(landmarks)
        asked = zip(self.landmarks, self.state, strict=True)
        return self.on(tuple(id for id, state in asked if state or id not in new)) if new else self

    def excluded_now(self) -> set[str]:
        """The landmarks that a reviewer took out, and that the rater has not placed again."""
        if not self.excluded:
            return set()
        placed = (id for id, state in zip(self.landmarks, self.state, strict=True) if state)
        return set(self.excluded).difference(placed)


class Fact(NamedTuple):
    """Anything else: a landmark, an image, a scale, a setting. `store/layout.py` has the topics."""

    topic: str
    about: str
    value: Any
    """JSON data."""
    study: str = ""
    """The study whose own view this is, such as its name for a landmark; empty if it is shared."""
    id: str = ""
    time: float = 0.0
    replaces: tuple[str, ...] = ()

    @property
    def key(self) -> FactKey:
        return _key(FactKey, (self.topic, self.about, self.study))

    @property
    def precedence(self) -> tuple[Any, ...]:
        return self.time, self.id

    def agrees_with(self, other: "Fact") -> bool:
        """Whether the two say the same, but for a place in a list."""
        if isinstance(self.value, dict) and isinstance(other.value, dict):
            return {**self.value, "order": 0} == {**other.value, "order": 0}
        return bool(self.value == other.value)


Record = Labelling | Fact


def labelling_name(rater: str, round: int, image: str) -> str:
    """A labelling as messages name it: ``Ann's round 1 of wing-03.jpg``."""
    return f"{rater}'s round {round} of {image}"


def time_saved(record: Record) -> str:
    """In local time, to the minute."""
    return datetime.fromtimestamp(record.time).strftime("%Y-%m-%d %H:%M")


def exchanged(points: Array, swaps: Iterable[tuple[int, int]]) -> Array:
    """A labelling's (V, ...) points or states, with each pair in each other's place."""
    order = np.arange(len(points))
    for a, b in swaps:
        order[[a, b]] = order[[b, a]]
    return points[order]


def same(topic: str, one: str, other: str) -> Fact:
    """The record that two ids mean one thing."""
    ids = sorted((one, other))
    return Fact(topic, " ".join(ids), ids)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Records form no cycles, and scanning them over and over takes a third of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            # Many new objects are made old at once, or each generation would scan them in turn.
            # Counting the frozen ones is slow, so that comes second.
            if gc.get_count()[0] > _MANY_OBJECTS and not gc.get_freeze_count():
                gc.freeze()
                gc.unfreeze()
            gc.enable()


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
        their_points = [labellings[row].points for row in rows]
        their_state = [labellings[row].state for row in rows]
        if layout == landmarks:
            points[rows], state[rows] = their_points, their_state
            continue
        source = [index for index, name in enumerate(layout) if name in column]
        target = np.ix_(rows, [column[layout[index]] for index in source])
        points[target] = np.array(their_points)[:, source]
        state[target] = np.array(their_state)[:, source]
    return points, state
