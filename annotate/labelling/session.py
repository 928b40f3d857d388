"""One rater at work: the queue, the labelling in hand, and its undo. Each change is saved."""

import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from aam.arrays import Floats, Ints, Mask
from aam.errors import TruemarkError
from annotate.geometry.curves import Curve, respaced
from annotate.images.boxes import Cutout
from annotate.labelling import tracing
from annotate.labelling.tasks import (
    Task,
    assisted_queue,
    blind_queue,
    late_landmarks,
    latest_draft,
    stored_work,
)
from annotate.labels import ASSISTED, MANUAL, State, name_key, tidy_name
from annotate.study.boxing import reference_image
from annotate.study.catalogue import ImageEntry
from annotate.study.decisions import decision_after_edit
from annotate.study.raters import present_name, stored_name
from annotate.study.records import Labelling, LabellingKey
from annotate.study.sightings import images_seen, note_look, settle_looks
from annotate.study.view import Study
from annotate.text.wording import readable

IDLE_SECONDS = 120
"""A longer pause between two actions is a break, and only this much of it counts as work."""


class _Edit(NamedTuple):
    task: Task
    before: Labelling
    after: Labelling


class Session:
    """A rater at work, as in the Label panel. Each change is on the disk when its call returns.

    Parameters
    ----------
    study : Study
    rater : str
        Their name, in any letter case.
    was_watching : bool
        Whether this is who was at the screen when the viewer last showed marks on this computer
        with nobody signed in. If so, those images are no longer blind for them.
    clock : callable, optional
        Gives seconds, for the time spent.

    Attributes
    ----------
    task : Task or None
        The image (by id), round and kind in hand; None when nothing is left to do.
    current : int
        The index of the landmark that `place` places.

    Examples
    --------
    >>> import annotate
    >>> with annotate.open_study("wings") as study:
    ...     session = annotate.Session(study, "Ann")
    ...     session.place((120.5, 88.0))
    >>> session.points[0].tolist(), session.progress()
    ([120.5, 88.0], (0, 30))
    """

    def __init__(
        self,
        study: Study,
        rater: str,
        was_watching: bool = True,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        if not (rater := tidy_name(readable(rater))):
            raise TruemarkError("Give the rater's name.")
        if not study.template.landmarks:
            raise TruemarkError("The study has no landmarks yet: make its template first.")
        self.study = study
        self._stored_name = stored_name(study, study.raters().get(name_key(rater), rater))
        self._landmarks = study.template.ids
        self.task: Task | None = None
        self.current = 0
        self.finishes = 0
        """Rises whenever finished work changes, so that a model knows when it is stale."""
        self._clock = clock
        self._undo: list[_Edit] = []
        self._redo: list[_Edit] = []
        self._late: dict[Task, set[str]] = {}
        study.tidy_up()
        settle_looks(study, self.rater, was_watching)
        self.switch(assisted=False)
        self._go(latest_draft(study, self.rater, (MANUAL, ASSISTED)) or self.task)

    def __repr__(self) -> str:
        done, total = self.progress()
        return f"<Session of {self.rater}: {done} of {total} done in this round>"

    @property
    def rater(self) -> str:
        """Their name, as it is after any renaming."""
        return present_name(self.study, self._stored_name)

    # The queue

    def switch(self, assisted: bool, doubt: Mapping[str, float] | None = None) -> None:
        """Take up the blind queue, or the one for images that begin from a proposal."""
        self.assisted, self.task = assisted, None
        self._forget_steps()  # Or undo would bring a blind labelling under a proposal.
        self.requeue(doubt)
        if (draft := latest_draft(self.study, self.rater, (self.queue.kind,))) in self.queue:
            self._go(draft)

    def requeue(self, doubt: Mapping[str, float] | None = None) -> None:
        """Follow a change in the study, staying on the same image if it is still there."""
        study = self.study
        if any(step.task.image not in study.images_by_id for step in (*self._undo, *self._redo)):
            self._forget_steps()
        if not set(study.template.ids) <= set(self._landmarks):
            self._forget_steps()  # Or undo would change the points that a late landmark locks.
        self._landmarks, self._reference = study.template.ids, reference_image(study) or ""
        settle_looks(study, self.rater, was_watching=True)  # Those in another window, meanwhile.
        if self.task is not None:
            self.task = self.task._replace(image=study.current_id(self.task.image))
        self._seen = images_seen(study, self.rater)
        self._give_up_blindness(self._seen)
        if self.assisted:
            self.queue = assisted_queue(study, self.rater, doubt or {})
        else:
            self.queue = blind_queue(study, self.rater)
        self.current = min(self.current, len(study.template) - 1)
        if self.task not in self.queue:
            self._go(self.queue.first())
        elif self.task is not None:
            self._note_late_landmarks(self.task)

    def progress(self) -> tuple[int, int]:
        """Finished images, and all images, in the round in hand."""
        last = Task("", self.study.rounds)
        return self.queue.progress(self.queue.round_of(self.task or last))

    def step_image(self, direction: int) -> bool:
        """Go to the next image (1) or the previous one (-1) of this round, if there is one."""
        if task := self.queue.beside(self.task, direction):
            self._go(task)
        return task is not None

    # The labelling in hand

    @property
    def image(self) -> ImageEntry:
        """The image in hand."""
        return self.study.images_by_id[self.study.current_id(self._task.image)]

    @property
    def labelling(self) -> Labelling:
        """The record in hand, with the template's landmarks first."""
        return self._work_on(self._task)

    @property
    def locked(self) -> Mask:
        """(V,) the earlier points, while the rater adds a late landmark to a finished labelling.

        They are neither shown nor changed, since they would leak into the rater's later rounds.
        """
        late, ids = self._late.get(self._task), self.study.template.ids
        return np.array([id not in late for id in ids]) if late else np.zeros(len(ids), bool)

    @property
    def points(self) -> Floats:
        """(V, 2) in pixels; NaN where unplaced, absent or `locked`."""
        points = self.labelling.points[: len(self.study.template)]
        return np.where(self.locked[:, None], np.nan, points)

    @property
    def state(self) -> Ints:
        """(V,) of `State`: 0 unplaced, 1 placed, 2 occluded, 3 absent."""
        return self.labelling.state[: len(self.study.template)]

    @property
    def edges(self) -> Floats:
        """(2, 2): the top left and bottom right corners of where a point may be."""
        bounds = self.image.bounds
        return np.array([(-np.inf,) * 2, (np.inf,) * 2]) if bounds is None else bounds.edges

    def select(self, index: int) -> None:
        """Make a landmark the current one, by its index in the template."""
        self.current = index % len(self.study.template)
        labelling = self.labelling
        if not labelling.finished:
            self._save(labelling._replace(cursor=labelling.landmarks[self.current]))

    def move_on(self) -> None:
        """Make the current landmark an unplaced one, if there is any."""
        self.current = self._next_unplaced(self.state, self.current - 1, self.current)

    def place(self, xy: ArrayLike, occluded: bool = False) -> None:
        """Place the current landmark, and move on to the next one that is unplaced.

        Parameters
        ----------
        xy : (float, float)
            In pixels of the whole image.
        occluded : bool
            The landmark is hidden, and this is a guess.
        """
        self._set([self.current], xy, State.OCCLUDED if occluded else State.PLACED, move_on=True)

    def move(self, index: int, xy: ArrayLike) -> None:
        """Put a landmark somewhere, leaving the current one as it is.

        Parameters
        ----------
        index : int
            The landmark's, in the template.
        xy : (float, float)
            In pixels of the whole image.
        """
        occluded = self.state[index] == State.OCCLUDED
        self._set([index], xy, State.OCCLUDED if occluded else State.PLACED)

    def toggle_occluded(self, index: int, proposed: Floats | None = None) -> None:
        """Mark a point as a guess, or no longer. `proposed` is its place, if a proposal gave it."""
        xy = self.points[index] if proposed is None else proposed
        if np.isnan(xy).any():
            raise TruemarkError("Place the landmark at your best guess, then mark it occluded.")
        state = State.PLACED if self.state[index] == State.OCCLUDED else State.OCCLUDED
        self._set([index], xy, state)

    def mark_absent(self) -> None:
        """Say that the image does not have the current landmark, and move on."""
        self._set([self.current], None, State.ABSENT, move_on=True)

    def clear(self, index: int) -> None:
        """Take a point away, and make its landmark the current one."""
        self.current = index
        self._set([index], None, State.UNPLACED)

    def finish(self, proposal: Floats | None = None) -> None:
        """Finish the labelling in hand, and go to the next image.

        Parameters
        ----------
        proposal : (V, 2) array, optional
            In pixels. It fills the unplaced landmarks, and makes the labelling assisted.
        """
        if proposal is not None:
            self.see_marks(self._task.image)
            self._make_assisted(self._task)
        labelling = self._filled_from(proposal, range(len(self.study.template)))
        if not labelling.state.any():
            raise TruemarkError("Nothing is marked yet. Skip the image, or mark landmarks absent.")
        if proposal is not None or not self.queue.is_done(self._task):
            self._change(labelling._replace(finished=True), finishing=True)
        self._go(next(iter(self.queue.after(self._task, 1)), None))

    def undo(self) -> bool:
        """Take back the last change, on whichever image. False if there is none."""
        return self._travel(self._undo, self._redo)

    def redo(self) -> bool:
        """Make the change that was last undone. False if there is none."""
        return self._travel(self._redo, self._undo)

    # Curves

    def handles(self, curve: Curve) -> Floats:
        """(K, 2): the points between its ends that one of the template's curves passes through."""
        hidden = self.locked[list(curve.sliding)].any()
        return np.empty((0, 2)) if hidden else tracing.handles_of(self.labelling, curve)

    def trace(self, curve: Curve, handles: ArrayLike, proposal: Floats | None = None) -> None:
        """Draw a curve through some points, and space its semilandmarks evenly along it.

        Parameters
        ----------
        curve : Curve
            One of the template's. It becomes the current one; `move_on` leaves it.
        handles : (K, 2) array_like
            In order between its ends, which must be placed. With none, the curve is taken away.
        proposal : (V, 2) array, optional
            Gives an end that the rater has not placed.
        """
        handles = np.asarray(handles, float).reshape(-1, 2)
        self._check_open(curve.sliding, handles)
        labelling = tracing.traced(
            self._filled_from(proposal, curve.ends), self.study.template, curve, handles
        )
        self._change(labelling._replace(cursor=labelling.landmarks[curve.sliding[0]]))
        self.current = curve.sliding[0]

    def snap(
        self, curve: Curve, cutout: Cutout | None = None, proposal: Floats | None = None
    ) -> None:
        """Move a curve onto the nearest edge in the image. Its ends stay where they are.

        Parameters
        ----------
        curve : Curve
            One of the template's, which is traced, placed or proposed.
        cutout : Cutout, optional
            The image's pixels, if they are at hand.
        proposal : (V, 2) array, optional
            Gives the points that the rater has not placed.
        """
        self._check_open(curve.sliding)
        labelling = self._filled_from(proposal, curve.points)
        handles = tracing.snapped(labelling, curve, cutout or self.study.cutout(self.image.name))
        self.trace(curve, np.clip(handles, *self.edges), proposal)

    def mark_curve(self, curve: Curve, state: State) -> None:
        """Mark all of a curve as absent, and move on; or as occluded, or as placed again."""
        points = None if state == State.ABSENT else self.points[list(curve.sliding)]
        if points is not None and np.isnan(points).any():
            raise TruemarkError("Trace the curve at your best guess, then mark it occluded.")
        self._set(curve.sliding, points, state, move_on=points is None)

    # Blindness

    def see_marks(self, *images: str) -> None:
        """Record that marks are on show for these images (by id).

        Whatever the rater does on them from now on is assisted, in this sitting and in any other.
        """
        note_look(self.study, images, self.rater)
        if fresh := set(images) - self._seen:
            self._seen |= fresh
            self._give_up_blindness(fresh)
            if not self.assisted:
                self.queue = blind_queue(self.study, self.rater)

    def _give_up_blindness(self, images: Collection[str]) -> None:
        """The blind drafts on these images become assisted, and so does the task in hand."""
        own = self.study.stored_labellings(self.rater) if images else ()
        for draft in [Task.of(x) for x in own if x.is_draft and x.image in images]:
            self._make_assisted(draft)
        if self.task is not None and self.task.image in images and not self.labelling.finished:
            self._make_assisted(self.task)

    def _make_assisted(self, old: Task) -> None:
        """A draft changes its kind. A finished blind labelling stays, and we go on with a copy."""
        if old.kind != MANUAL:
            return
        labelling = self._work_on(old)
        places = (LabellingKey.of(old.image, self.rater, n, ASSISTED) for n in count(old.round))
        round = next(key.round for key in places if self.study.labelling_at(key) is None)
        copy = labelling._replace(kind=ASSISTED, round=round, review="", undoes_to="")
        if labelling.finished:
            self.study.append(copy._replace(id="", corrects=old.round))
        elif labelling.id:
            self.study.append(copy)
        new = Task(old.image, round, ASSISTED)
        if self.task == old:
            self.task = new
        for steps in (self._undo, self._redo):
            steps[:] = [step._replace(task=new) if step.task == old else step for step in steps]

    # Saving

    @property
    def _task(self) -> Task:
        if self.task is None:
            raise TruemarkError("There is no image left to label.")
        return self.task

    def _work_on(self, task: Task) -> Labelling:
        work = stored_work(self.study, self.rater, task)
        if work is None:
            image, round, kind = task
            nothing = np.empty((0, 2)), np.empty(0, np.uint8)
            work = Labelling((), *nothing, image, self.rater, round, kind, finished=False)
        return work.led_by(self.study.template.ids)

    def _go(self, task: Task | None) -> None:
        if task is not None and task.kind == MANUAL and task.image in self._seen:
            own = self.study.stored_labellings(self.rater)
            corrections = (x for x in own if (x.image, x.corrects) == (task.image, task.round))
            task = next((Task.of(x) for x in corrections if not x.withdrawn), task)
        self.task, self._last_action = task, self._clock()
        if task is not None:
            self._note_late_landmarks(task)
            ids, cursor = self.study.template.ids, self.labelling.cursor
            resumes = cursor in ids and task not in self._late
            self.current = ids.index(cursor) if resumes else self._next_unplaced(self.state, -1, 0)

    def _note_late_landmarks(self, task: Task) -> None:
        work = stored_work(self.study, self.rater, task)
        if work is None or not work.finished:
            self._late.pop(task, None)
        if (late := late_landmarks(self.study, work)) and task.image not in self._seen:
            self._late.setdefault(task, set()).update(late)

    def _forget_steps(self) -> None:
        self._undo.clear()
        self._redo.clear()

    def _next_unplaced(self, state: Ints, after: int, otherwise: int) -> int:
        """The first unplaced landmark after this one, wrapping round."""
        unplaced = np.flatnonzero((state == State.UNPLACED) & ~self.locked)
        if len(unplaced) == 0:
            return otherwise
        return int(unplaced[np.searchsorted(unplaced, after, "right") % len(unplaced)])

    def _check_open(self, indices: Sequence[int], xy: ArrayLike | None = None) -> None:
        low, high = self.edges
        if self.locked[list(indices)].any():
            raise TruemarkError("You have finished this image before; only new landmarks are open.")
        if xy is not None and not ((low <= xy) & (high >= xy)).all():
            raise TruemarkError("That is outside the image.")

    def _set(
        self, indices: Sequence[int], xy: ArrayLike | None, state: State, move_on: bool = False
    ) -> None:
        self._check_open(indices, xy)
        labelling, template, rows = self.labelling, self.study.template, list(indices)
        labelling.points[rows], labelling.state[rows] = np.nan if xy is None else xy, state
        if xy is not None:
            labelling = tracing.following(labelling, template, set(rows))
        current = self.current
        if move_on:
            current = self._next_unplaced(labelling.state[: len(template)], rows[0], rows[0])
        self._change(labelling._replace(cursor=labelling.landmarks[current]))
        self.current = current

    def _filled_from(self, proposal: Floats | None, indices: Iterable[int]) -> Labelling:
        """The labelling, with the proposal's points for those of these that are unplaced."""
        labelling, curves = self.labelling, self.study.template.curves
        if proposal is None:
            return labelling
        unplaced = (self.state == State.UNPLACED) & np.isfinite(proposal[:, 0])
        rows = [index for index in indices if unplaced[index]]
        labelling.points[rows], labelling.state[rows] = proposal[rows], State.PLACED
        filled = (curve for curve in curves if not set(rows).isdisjoint(curve.sliding))
        return labelling._replace(points=respaced(labelling.points, filled))

    def _change(self, changed: Labelling, finishing: bool = False) -> None:
        self._keep_blind_work_blind()
        if self._reference in self.study.images_by_id and self._reference not in self._seen:
            # Its marks are beside the rater throughout, and another picture may take its place.
            self.see_marks(self._reference)
        before = self.labelling
        late = self._late.get(self._task, ())
        before = before._replace(cursor=before.landmarks[self.current])
        after = before._replace(
            points=changed.points,
            state=changed.state,
            handles=changed.handles,
            finished=changed.finished,
            cursor=before.cursor if finishing else changed.cursor,
        ).unasked(() if finishing else late)
        self._save(after)
        if self._undo and self._undo[-1].task.round < after.round and after.kind == MANUAL:
            self._undo.clear()  # Or undo would be a way to look at the earlier round.
        self._undo.append(_Edit(self._task, before.unasked(late), after))
        self._redo.clear()

    def _travel(self, source: list[_Edit], target: list[_Edit]) -> bool:
        if not source:
            return False
        self._go(source[-1].task)
        if not self.labelling.agrees_with(source[-1].after):
            self._forget_steps()  # A reviewer or another window has changed it since.
            return False
        self._keep_blind_work_blind()
        self._save(source[-1].before)
        step = source.pop()
        target.append(step._replace(before=step.after, after=step.before))
        self._go(self._task)
        return True

    def _keep_blind_work_blind(self) -> None:
        if self._task.image in self._seen:
            self._make_assisted(self._task)

    def _save(self, content: Labelling) -> None:
        now, stored = self._clock(), self.labelling
        self.study.append(
            content._replace(
                id=stored.id,
                round=stored.round,
                kind=stored.kind,
                corrects=stored.corrects,
                excluded=stored.excluded,
                seconds=stored.seconds + min(now - self._last_action, IDLE_SECONDS),
                clicked=self.study.now(),
                **decision_after_edit(self.study, stored),
            )
        )
        self._last_action = now
        self.finishes += content.finished or stored.finished
