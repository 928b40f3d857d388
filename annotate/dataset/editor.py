"""Correcting, approving and dropping images, each saved at once and each to be undone."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from aam.arrays import Floats, Ints
from aam.errors import Caveat, Remedy, TruemarkError
from aam.progress import Progress, silent
from annotate.dataset.doubt import DOUBTFUL, find_doubt
from annotate.dataset.evidence import gather_evidence
from annotate.dataset.final import APPROVED, CORRECTED, decide, decide_again
from annotate.dataset.history import Version, history
from annotate.dataset.shapes import CHECKED, DROPPED, PROPOSED
from annotate.images.names import Only
from annotate.labels import State, tidy_name
from annotate.study import records
from annotate.study.records import EXCLUDED, Fact, Labelling, Record
from annotate.study.view import Study
from annotate.text.wording import counted, listed

_MOST_FOR_THE_JOURNAL = 20


@dataclass(frozen=True)
class Edit:
    """What an edit did: a sentence, the images that it changed, and what it passed over."""

    text: str
    images: tuple[str, ...] = ()
    caveats: tuple[Caveat, ...] = ()


class _Step(NamedTuple):
    what: str
    """Such as "approved 3 images"."""
    do: Mapping[str, Record]
    undo: Mapping[str, Record]
    """Both by the image's id."""


class DatasetEditor:
    """Changes final shapes and statuses. No labelling, and so no ground truth, is ever touched.

    Parameters
    ----------
    study : Study
        Close it afterwards, or open it in a ``with``.
    who : str
        Stored with each check.
    progress : callable, optional

    Attributes
    ----------
    data : Dataset
        As it stands after the latest edit.
    doubt : Doubt
        Likewise. An edit changes the doubt of its own images alone, so the order stays still.

    Examples
    --------
    >>> from annotate import DatasetEditor, open_study
    >>> with open_study("wings") as study:
    ...     editor = DatasetEditor(study, "AB")
    ...     edit = editor.move(editor.data.images[0], 2, (120.5, 88.0))
    >>> print(editor.data.status[0], editor.data.final[0, 2])
    checked [120.5  88. ]
    """

    def __init__(self, study: Study, who: str = "", progress: Progress = silent) -> None:
        self.study, self.who = study, who
        self._done: list[_Step] = []
        self._undone: list[_Step] = []
        self.refresh(progress)

    def refresh(self, progress: Progress = silent) -> None:
        """Take in what has changed in the study. Edits can still be undone."""
        revision, evidence = self.study.revision, gather_evidence(self.study, progress=progress)
        data = decide(self.study, evidence)
        self.data, self.doubt = data, find_doubt(data)
        self._revision, self._evidence = revision, evidence

    @property
    def stale(self) -> bool:
        """Whether the study has changed by other hands since `refresh`."""
        return self.study.revision != self._revision

    def correct(self, image: str, points: Floats, state: Ints | None = None) -> Edit:
        """Make these points the image's checked shape.

        Parameters
        ----------
        image : str
            Its name.
        points : (V, 2) array
            In pixels, and NaN where there is none.
        state : (V,) array of int, optional
            0 unplaced, 1 placed, 2 occluded, 3 absent. By default each point keeps its own, and
            one that has become NaN is absent.
        """
        row = self._row(image)
        points, before = np.array(points, float), self.data.state[row]
        if points.shape != (len(before), 2) or np.isinf(points).any():
            raise TruemarkError(f"A shape here is {len(before)} points, each with an x and a y.")
        there = np.isfinite(points).all(1)
        if state is None:
            placed = np.where(before == State.OCCLUDED, State.OCCLUDED, State.PLACED)
            state = np.where(there, placed, np.where(before, State.ABSENT, State.UNPLACED))
        if not np.array_equal(np.isin(state, (State.PLACED, State.OCCLUDED)), there):
            raise TruemarkError("Placed and occluded points need a position, and no others do.")
        if not np.any(state):
            raise TruemarkError(f"Nothing is marked on {image}.")
        points[~there] = np.nan
        return self._do(f"corrected {image}", [self._check(row, points, state, CORRECTED)])

    def move(self, image: str, landmark: int, xy: Sequence[float] | Floats) -> Edit:
        """Correct one point, which checks the whole shape as it is shown.

        Parameters
        ----------
        image : str
            Its name.
        landmark : int
            Its index in the template.
        xy : (float, float)
            In pixels.
        """
        points = self.data.shapes[self._row(image)].copy()
        points[landmark] = xy
        return self.correct(image, points)

    def mark(self, image: str, landmark: int, state: State) -> Edit:
        """Correct one point's state, which checks the whole shape as it is shown.

        Parameters
        ----------
        image : str
            Its name.
        landmark : int
            Its index in the template.
        state : int
            0 unplaced, 1 placed, 2 occluded, 3 absent.
        """
        row = self._row(image)
        points, states = self.data.shapes[row].copy(), self.data.state[row].copy()
        states[landmark] = state
        if state in (State.ABSENT, State.UNPLACED):
            points[landmark] = np.nan
        return self.correct(image, points, states)

    def history(self, image: str) -> list[Version]:
        """Every shape that the image has had, oldest first."""
        return history(self.study, image)

    def go_back(self, image: str, version: Version) -> Edit:
        """Make a version from `history` the checked shape. The later ones stay in the history."""
        return self.correct(image, version.points, version.state)

    def approve(self, images: Only | None = None) -> Edit:
        """Check these images' shapes as they are shown.

        A failed fit, a dispute and a check that was taken back are approved only alone.

        Parameters
        ----------
        images : iterable of str, or path, optional
            Their names, or a file that lists them. By default, all proposals that lack no point.
        """
        data = self.data
        rows = np.flatnonzero(data.status == PROPOSED) if images is None else self._rows(images)
        together = images is None or len(rows) > 1
        rows = rows[data.status[rows] != CHECKED]
        lacks_a_point = (data.state == State.UNPLACED).any(1)
        obstacles = {
            "dropped": data.status == DROPPED,
            "without a shape": ~data.state.any(1),
            "with a failed fit, to be approved alone": together & (data.failure != ""),
            "with a disputed point, to be approved alone": together & data.disputed.any(1),
            "changed since a check, to be approved alone": together & data.taken_back,
            "with an unplaced point, to be corrected or named": (images is None) & lacks_a_point,
        }
        caveats = []
        for why, stopped in obstacles.items():
            if names := [data.images[row] for row in rows[stopped[rows]]]:
                text = f"Did not approve {counted(len(names), 'image')} {why}: {listed(names)}."
                caveats.append(Caveat("not-approved", text, about=names))
            rows = rows[~stopped[rows]]
        if caveats and not len(rows) and images is not None:
            raise TruemarkError(" ".join(caveats))
        doubtful = rows[self.doubt.image[rows] > DOUBTFUL]
        if together and (names := [data.images[row] for row in doubtful]):
            text = f"Some of the approved shapes are doubtful: {listed(names)}."
            caveats.append(Caveat("approved-doubtful", text, about=names))
        checks = [self._check(row, data.shapes[row], data.state[row], APPROVED) for row in rows]
        return self._do(f"approved {counted(len(rows), 'image')}", checks, caveats)

    def withdraw(self, images: Only | None = None) -> Edit:
        """Take back these images' checks; by default all approvals, but no correction."""
        checks = self.study.checks()
        if images is None:
            chosen = [check for check in checks.values() if check.note == APPROVED]
        else:
            chosen = [checks[id] for id in self._ids(images) if id in checks]
        what = f"withdrew the check of {counted(len(chosen), 'image')}"
        return self._do(what, map(_withdrawn, chosen))

    def drop(self, images: Only, reason: str) -> Edit:
        """Take images out of the final shapes, training and the queues. Their labellings stay.

        Parameters
        ----------
        images : iterable of str, or path
            Their names, or a file that lists them.
        reason : str
            Such as "torn wing". Exports give it for each image that they leave out.
        """
        if not reason.strip():
            raise TruemarkError("An image is dropped for a reason.", Remedy("To say why", "reason"))
        facts = [Fact("drop", id, reason.strip()) for id in self._ids(images)]
        return self._do(f"dropped {counted(len(facts), 'image')}", facts)

    def restore(self, images: Only) -> Edit:
        """Bring dropped images back, each with the status that it had."""
        drops = self.study.facts("drop")
        facts = [Fact("drop", id, None) for id in self._ids(images) if drops.get(id)]
        return self._do(f"brought back {counted(len(facts), 'image')}", facts)

    @property
    def can_undo(self) -> bool:
        return bool(self._done)

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    def undo(self) -> Edit:
        """Reverse this editor's latest edit, however many images it changed."""
        if not self._done:
            return Edit("There is nothing to undo.")
        images = self._save(self._done[-1].undo)
        self._undone.append(self._done.pop())
        return Edit(f"Undone: {self._undone[-1].what}.", images)

    def redo(self) -> Edit:
        """Reverse the latest `undo`."""
        if not self._undone:
            return Edit("There is nothing to redo.")
        images = self._save(self._undone[-1].do)
        self._done.append(self._undone.pop())
        return Edit(f"Done again: {self._done[-1].what}.", images)

    def _row(self, image: str) -> int:
        row = self.data.index(image)
        if self.data.status[row] == DROPPED:
            raise TruemarkError(f"{image} is dropped; bring it back first.")
        if self.data.changed[row]:
            self.study.path_of(image)  # Says what to do about it.
        return row

    def _rows(self, images: Only) -> Ints:
        return np.array([self.data.index(name) for name in self.study.choose_images(images)], int)

    def _ids(self, images: Only) -> list[str]:
        return [self._evidence.entries[row].id for row in self._rows(images)]

    def _check(self, row: int, points: Floats, state: Ints, note: str) -> Labelling:
        """It rests on what was on show, so work that has arrived since takes it back at once."""
        return Labelling(
            self._evidence.landmarks,
            points.copy(),
            np.array(state, np.uint8),
            self._evidence.entries[row].id,
            rater="",
            kind=records.CHECKED,
            note=note,
            reviewer=tidy_name(self.who),
            basis=self._evidence.basis(row),
        )

    def _do(self, what: str, changes: Iterable[Record], caveats: Iterable[Caveat] = ()) -> Edit:
        checks, drops = self.study.checks(), self.study.facts("drop")
        do: dict[str, Record] = {}
        undo: dict[str, Record] = {}
        for change in changes:
            if isinstance(change, Fact):
                id = change.about
                undo[id] = change._replace(value=drops.get(id))
            else:
                id = change.image
                undo[id] = checks.get(id) or _withdrawn(change)
            do[id] = change
        images = self._save(do)
        if do:
            self._done.append(_Step(what, do, undo))
            self._undone.clear()
        return Edit(f"{what[0].upper()}{what[1:]}.", images, tuple(caveats))

    def _save(self, changes: Mapping[str, Record]) -> tuple[str, ...]:
        fresh = [change._replace(id="", replaces=()) for change in changes.values()]
        was_stale = self.stale
        if len(fresh) > _MOST_FOR_THE_JOURNAL:
            self.study.commit(fresh)
        elif fresh:
            self.study.append(*fresh)
        if not was_stale:
            self._revision = self.study.revision
        ids = set(map(self.study.current_id, changes))
        rows = [row for row, entry in enumerate(self._evidence.entries) if entry.id in ids]
        self.data = decide_again(self.study, self._evidence, self.data, rows)
        self.doubt = self.doubt.after(self.data, np.array(rows, int))
        return tuple(self.data.images[row] for row in rows)


def _withdrawn(check: Labelling) -> Labelling:
    return check._replace(review=EXCLUDED)
