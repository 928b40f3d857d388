"""One rater at work: the queue, the labelling in hand, and its undo. Each change is saved."""

import time
from collections.abc import Callable, Iterable, Mapping
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from aam.arrays import Floats, Ints
from aam.errors import TruemarkError
from annotate.labelling.tasks import Task, assisted_queue, blind_queue, latest_draft, stored_work
from annotate.labels import ASSISTED, MANUAL, State, name_key, tidy_name
from annotate.study.catalogue import ImageEntry
from annotate.study.decisions import decision_after_edit
from annotate.study.records import Labelling, labelling_key
from annotate.study.view import Study

IDLE_SECONDS = 120
"""A longer pause between two actions is a break, and only this much of it counts as work."""


class _Step(NamedTuple):
    task: Task
    before: Labelling
    after: Labelling


class Session:
    def __init__(
        self,
        study: Study,
        rater: str,
        seen: Iterable[str] = (),
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """seen: the ids of the images that were shown with marks before the rater signed in."""
        if not tidy_name(rater):
            raise TruemarkError("Give the rater's name.")
        if not study.template.landmarks:
            raise TruemarkError("The study has no landmarks yet: make its template first.")
        self.study = study
        self.rater = study.raters().get(name_key(rater), tidy_name(rater))
        self.task: Task | None = None
        """None when nothing is left to do."""
        self.current = 0
        """The index of the landmark that the next click places."""
        self.finishes = 0
        """Rises whenever finished work changes, so that a model knows when it is stale."""
        self._clock = clock
        self._seen_with_marks: set[str] = set()
        self._undo: list[_Step] = []
        self._redo: list[_Step] = []
        study.store.seal_abandoned()
        for image in seen:
            self.see_marks(image)
        self.switch(assisted=False)
        self._go(latest_draft(study, self.rater, (MANUAL, ASSISTED)) or self.task)

    # The queue

    def switch(self, assisted: bool, doubt: Mapping[str, float] | None = None) -> None:
        """Take up the blind queue, or the one for images that begin from a proposal."""
        self.assisted, self.task = assisted, None
        self._undo.clear()  # Or undo would bring a blind labelling under a proposal.
        self._redo.clear()
        self.requeue(doubt)
        if (draft := latest_draft(self.study, self.rater, (self.queue.kind,))) in self.queue:
            self._go(draft)

    def requeue(self, doubt: Mapping[str, float] | None = None) -> None:
        """Follow a change in the study, staying on the same image if it is still there."""
        if self.assisted:
            self.queue = assisted_queue(self.study, self.rater, doubt or {})
        else:
            self.queue = blind_queue(self.study, self.rater, self._seen_with_marks)
        self.current = min(self.current, len(self.study.template) - 1)
        if self.task not in self.queue:
            self._go(self.queue.first())

    def progress(self) -> tuple[int, int]:
        """Finished images, and all images, in the round in hand."""
        last = self.study.rounds
        return self.queue.progress(
            1 if self.assisted else min(self.task.round, last) if self.task else last
        )

    def step_image(self, direction: int) -> bool:
        if task := self.queue.beside(self.task, direction):
            self._go(task)
        return task is not None

    # The labelling in hand

    @property
    def image(self) -> ImageEntry:
        return self.study.images_by_id[self._task.image]

    @property
    def labelling(self) -> Labelling:
        work = stored_work(self.study, self.rater, self._task)
        if work is None:
            image, round, kind = self._task
            nothing = np.empty((0, 2)), np.empty(0, np.uint8)
            work = Labelling((), *nothing, image, self.rater, round, kind, finished=False)
        return work.led_by(self.study.template.ids)

    @property
    def points(self) -> Floats:
        return self.labelling.points[: len(self.study.template)]

    @property
    def state(self) -> Ints:
        return self.labelling.state[: len(self.study.template)]

    def select(self, index: int) -> None:
        self.current = index % len(self.study.template)
        labelling = self.labelling
        if not labelling.finished:
            self._save(labelling._replace(cursor=labelling.landmarks[self.current]))

    def move_on(self) -> None:
        """Make the current landmark an unplaced one, if there is any."""
        self.current = _next_unplaced(self.state, self.current - 1, self.current)

    def place(self, xy: ArrayLike, occluded: bool = False) -> None:
        """Place the current landmark, and move on to the next one that is unplaced."""
        self._set(self.current, xy, State.OCCLUDED if occluded else State.PLACED, move_on=True)

    def move(self, index: int, xy: ArrayLike) -> None:
        occluded = self.state[index] == State.OCCLUDED
        self._set(index, xy, State.OCCLUDED if occluded else State.PLACED)

    def toggle_occluded(self, index: int, proposed: Floats | None = None) -> None:
        xy = self.points[index] if proposed is None else proposed
        if np.isnan(xy).any():
            raise TruemarkError("Place the landmark at your best guess, then mark it occluded.")
        state = State.PLACED if self.state[index] == State.OCCLUDED else State.OCCLUDED
        self._set(index, xy, state)

    def mark_absent(self) -> None:
        self._set(self.current, None, State.ABSENT, move_on=True)

    def clear(self, index: int) -> None:
        self.current = index
        self._set(index, None, State.UNPLACED)

    def finish(self, proposal: Floats | None = None) -> None:
        """Finish, and go to the next image. A (V, 2) proposal fills the unplaced landmarks."""
        labelling = self.labelling
        if proposal is not None:
            self._become_assisted()
            labelling = self.labelling
            rows = np.flatnonzero((self.state == State.UNPLACED) & np.isfinite(proposal[:, 0]))
            labelling.points[rows], labelling.state[rows] = proposal[rows], State.PLACED
        if not labelling.state.any():
            raise TruemarkError("Nothing is marked yet. Skip the image, or mark landmarks absent.")
        if not labelling.finished or proposal is not None:
            self._change(points=labelling.points, state=labelling.state, finished=True)
        if self._task.kind != self.queue.kind:
            self.queue = blind_queue(self.study, self.rater, self._seen_with_marks)
        self._go(next(iter(self.queue.after(self._task, 1)), None))

    def undo(self) -> bool:
        return self._travel(self._undo, self._redo)

    def redo(self) -> bool:
        return self._travel(self._redo, self._undo)

    # Blindness

    def is_blind_on(self, image: str) -> bool:
        """Whether marks on this image (by id) would leak into a blind labelling in progress."""
        return bool(self._blind_tasks(image))

    def see_marks(self, image: str) -> None:
        """Other marks are on show for this image: what the rater does on it now is assisted."""
        here, current = self.task, self.current
        for task in self._blind_tasks(image):
            self.task = task
            self._become_assisted()
            here = self.task if task == here else here
        self.task, self.current = here, current
        self._seen_with_marks.add(image)

    def _blind_tasks(self, image: str) -> list[Task]:
        tasks = []
        for task in (Task(image, round) for round in range(1, self.study.rounds + 1)):
            work = stored_work(self.study, self.rater, task)
            begun = task == self.task or (work is not None and work.state.any())
            if begun and not (work and work.finished):
                tasks.append(task)
        return tasks

    def _become_assisted(self) -> None:
        """A draft changes its kind. A finished blind labelling stays, and we go on with a copy."""
        old, labelling = self._task, self.labelling
        if old.kind == ASSISTED:
            return
        taken = self.study.ledger.labellings
        round = next(
            n
            for n in count(old.round)
            if labelling_key(old.image, self.rater, n, ASSISTED) not in taken
        )
        replaced = "" if labelling.finished else labelling.id
        self.study.append(labelling._replace(kind=ASSISTED, round=round, id=replaced, review=""))
        self.task = new = Task(old.image, round, ASSISTED)
        for steps in (self._undo, self._redo):
            steps[:] = [step._replace(task=new) if step.task == old else step for step in steps]

    # Saving

    @property
    def _task(self) -> Task:
        if self.task is None:
            raise TruemarkError("There is no image left to label.")
        return self.task

    def _go(self, task: Task | None) -> None:
        self.task, self._last_action = task, self._clock()
        if task is not None:
            ids, cursor = self.study.template.ids, self.labelling.cursor
            self.current = ids.index(cursor) if cursor in ids else _next_unplaced(self.state, -1, 0)

    def _set(self, index: int, xy: ArrayLike | None, state: State, move_on: bool = False) -> None:
        labelling, size = self.labelling, np.array(self.image.size)
        if xy is not None and not (np.abs(np.asarray(xy) - (size - 1) / 2) <= size / 2).all():
            raise TruemarkError("That is outside the image.")
        labelling.points[index], labelling.state[index] = np.nan if xy is None else xy, state
        current = self.current
        if move_on:
            current = _next_unplaced(labelling.state[: len(self.study.template)], index, index)
        self._change(
            points=labelling.points, state=labelling.state, cursor=labelling.landmarks[current]
        )
        self.current = current

    def _change(self, **fields: Any) -> None:
        self._keep_blind_work_blind()
        before = self.labelling
        before = before._replace(cursor=before.landmarks[self.current])
        after = before._replace(**fields)
        self._save(after)
        if self._undo and self._undo[-1].task.round < after.round and after.kind == MANUAL:
            self._undo.clear()  # Or undo would be a way to look at the earlier round.
        self._undo.append(_Step(self._task, before, after))
        self._redo.clear()

    def _travel(self, source: list[_Step], target: list[_Step]) -> bool:
        if not source:
            return False
        self._go(source[-1].task)
        self._keep_blind_work_blind()
        step = source[-1]
        self._save(step.before)
        target.append(source.pop()._replace(before=step.after, after=step.before))
        self._go(step.task)
        return True

    def _keep_blind_work_blind(self) -> None:
        if self._task.image in self._seen_with_marks and self.queue.is_done(self._task):
            self._become_assisted()

    def _save(self, content: Labelling) -> None:
        now, stored = self._clock(), self.labelling
        worked = min(now - self._last_action, IDLE_SECONDS)
        self.study.append(
            content._replace(
                id=stored.id,
                round=stored.round,
                kind=stored.kind,
                seconds=stored.seconds + worked,
                **decision_after_edit(self.study, stored),
            )
        )
        self._last_action = now
        self.finishes += content.finished or stored.finished


def _next_unplaced(state: Ints, after: int, otherwise: int) -> int:
    """The first unplaced landmark after this one, wrapping round."""
    unplaced = np.flatnonzero(state == State.UNPLACED)
    if len(unplaced) == 0:
        return otherwise
    return int(unplaced[np.searchsorted(unplaced, after, "right") % len(unplaced)])
