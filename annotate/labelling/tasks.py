"""The order in which a rater meets the images."""

import math
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, product, takewhile
from typing import NamedTuple

from annotate.labels import ASSISTED, MANUAL, name_key
from annotate.study.design import DAY, available_images, design_of, lot, rounds_wanted
from annotate.study.records import EXCLUDED, RELABEL, Labelling, LabellingKey
from annotate.study.sightings import images_seen
from annotate.study.view import Study

_BLOCK = 10


class Task(NamedTuple):
    """One labelling for a rater to make."""

    image: str
    """The image's id."""
    round: int
    kind: str = MANUAL

    @classmethod
    def of(cls, labelling: Labelling) -> "Task":
        """The task that a labelling is the work on."""
        return cls(labelling.image, labelling.round, labelling.kind)


def stored_work(study: Study, rater: str, task: Task) -> Labelling | None:
    """What the rater has done of a task. A labelling that was sent back is as if never made."""
    found = study.labelling_at(LabellingKey.of(task.image, rater, task.round, task.kind))
    return None if found is None or found.review == RELABEL else found


def late_landmarks(study: Study, work: Labelling | None) -> set[str]:
    """The ids of the landmarks that joined the template after a blind labelling was finished."""
    if work is None or not work.finished or work.kind != MANUAL:
        return set()
    ids = study.template.ids
    return set() if work.landmarks == ids else set(ids).difference(work.landmarks)


@dataclass(frozen=True)
class Queue:
    """A rater's tasks in order, done or not."""

    study: Study
    rater: str
    kind: str
    tasks: list[Task]
    seen: frozenset[str] = frozenset()
    """The images on which the rater has seen marks."""
    next_due: float | None = None
    """When the first task that is held back by the wait between rounds comes due."""

    def __contains__(self, task: Task | None) -> bool:
        """Also true of the correction of a task."""
        return self._place(task) >= 0

    def is_done(self, task: Task) -> bool:
        """Whether it is finished, with no landmark added since that could be placed blind."""
        work = stored_work(self.study, self.rater, task)
        if work is None or not work.finished:
            return False
        return task.image in self.seen or not late_landmarks(self.study, work)

    def round_of(self, task: Task) -> int:
        """The round in which a task comes. An assisted one may have a higher number."""
        return min(task.round, self._last_round)

    def progress(self, round: int) -> tuple[int, int]:
        """Finished images, and all images, in a round."""
        tasks = [task for task in self.tasks if self.round_of(task) == round]
        begun = {x.image for x in self.study.stored_labellings(self.rater)}
        return sum(self.is_done(task) for task in tasks if task.image in begun), len(tasks)

    def first(self) -> Task | None:
        """Where to begin: not with the image that the rater finished last, if there is another."""
        own = self.study.stored_labellings(self.rater)
        _, latest = max(
            ((x.time, x.image) for x in own if x.finished and not x.review), default=(0, "")
        )
        return next(iter(self._unfinished(self.tasks, 1, latest)), None)

    def after(self, here: Task, how_many: int) -> list[Task]:
        """The unfinished tasks that come next: the rest of this round, then those skipped."""
        at = self._place(here)
        order = chain(self._rest_of_round(at, 1) if at >= 0 else [], self.tasks)
        return self._unfinished((task for task in order if task != here), how_many, here.image)

    def beside(self, here: Task | None, direction: int) -> Task | None:
        """A neighbour in the same round. Once a later round is begun, finished work is passed."""
        at = self._place(here)
        if at >= 0:
            tasks = list(self._rest_of_round(at, direction))
        elif here is None:
            tasks = self.tasks[::-1] if direction < 0 else []
        else:
            tasks = self._unfinished(self.tasks, 1, here.image)
        images, own = {task.image for task in tasks}, self.study.stored_labellings(self.rater)
        blind = (x for x in own if x.image in images and x.kind == self.kind == MANUAL)
        reached = min(max((x.round for x in blind if x.state.any()), default=0), self.study.rounds)
        return next(
            (task for task in tasks if task.round >= reached or not self.is_done(task)), None
        )

    @cached_property
    def _last_round(self) -> int:
        return 1 if self.kind == ASSISTED else self.study.rounds

    def _rest_of_round(self, at: int, direction: int) -> Iterator[Task]:
        tasks = self.tasks[at + 1 :] if direction > 0 else self.tasks[:at][::-1]
        round = self.round_of(self.tasks[at])
        return takewhile(lambda task: self.round_of(task) == round, tasks)

    def _place(self, task: Task | None) -> int:
        if task is None:
            return -1
        if task in self.tasks:
            return self.tasks.index(task)
        work = stored_work(self.study, self.rater, task)
        corrected = Task(task.image, work.corrects) if work else None
        return self.tasks.index(corrected) if corrected and corrected in self.tasks else -1

    def _unfinished(self, order: Iterable[Task], how_many: int, last_resort: str) -> list[Task]:
        found: list[Task] = []
        put_off: list[Task] = []
        for task in order:
            if len(found) == how_many:
                break
            if task not in found and not self.is_done(task):
                (put_off if task.image == last_resort else found).append(task)
        return (found + put_off)[:how_many]


def blind_queue(study: Study, rater: str) -> Queue:
    """Round by round, the repeated images first, and never one image twice running.

    An image on which the rater has seen marks cannot be labelled blind. If they have not labelled
    it at all, it comes once, last in its round, as an assisted labelling.
    """
    wanted, seen, design = rounds_wanted(study, rater), images_seen(study, rater), design_of(study)
    own = {Task.of(x): x for x in study.stored_labellings(rater) if x.image in wanted}
    finished = {task for task, x in own.items() if x.finished and not x.withdrawn}
    labelled_blind = {task.image for task in finished if task.kind == MANUAL}
    assisted = {image: Task(image, 1, ASSISTED) for image in seen - labelled_blind}
    for task in sorted(task for task in own if task.kind == ASSISTED):
        if not own[task].corrects and (own[task].is_draft or task.image in assisted):
            assisted[task.image] = task

    queue: list[Task] = []
    due: list[float] = []
    for images, round in product(_passes(study, wanted, own), range(1, study.rounds + 1)):
        order = _shuffled(images, study, rater, round, design.repeated)
        tasks = [Task(id, round) for id in order if round <= wanted[id]]
        tasks = [task for task in tasks if task.image not in seen or task in finished]
        last = (assisted[id] for id in order if id in assisted)
        tasks += (task for task in last if min(task.round, study.rounds) == round)
        tasks = [task for task in tasks if task not in own or own[task].review != EXCLUDED]
        if design.wait and round > 1:
            times = {task: _due(study, task, own, design.wait) for task in tasks}
            tasks = [task for task in tasks if times[task] <= time.time()]
            due += (when for when in times.values() if time.time() < when < math.inf)
        if queue and len(tasks) > 1 and tasks[0].image == queue[-1].image:
            tasks.insert(min(len(tasks), _BLOCK) // 2, tasks.pop(0))
        queue += tasks
    return Queue(study, rater, MANUAL, queue, frozenset(seen), min(due, default=None))


def _passes(study: Study, images: Iterable[str], own: Mapping[Task, Labelling]) -> list[list[str]]:
    """Images added after the rater had left round 1 get their rounds after the others'."""
    batches = defaultdict(list)
    for image in images:
        batches[study.time_added(image)].append(image)
    passes: list[list[str]] = []
    left_round_one = 0.0
    for added, batch in sorted(batches.items()):
        if added > left_round_one or not passes:
            passes.append([])
            last_of_round_one, first_of_round_two = 0.0, math.inf
        passes[-1] += batch
        for image in batch:
            last_of_round_one = max(last_of_round_one, _worked_at(own.get(Task(image, 1))))
            first_of_round_two = min(first_of_round_two, _worked_at(own.get(Task(image, 2))))
        left_round_one = min(last_of_round_one, first_of_round_two)
    return passes


def _worked_at(work: Labelling | None) -> float:
    return math.inf if work is None else work.clicked or work.time


def _due(study: Study, task: Task, own: Mapping[Task, Labelling], wait: float) -> float:
    """When the wait after the rater's last round of this image is over."""
    if task in own and not late_landmarks(study, own[task]):
        return 0
    earlier = own.get(Task(task.image, task.round - 1))
    if earlier is None or not earlier.finished or late_landmarks(study, earlier):
        return math.inf
    return _worked_at(earlier) + wait * DAY


def blind_work_left(study: Study, rater: str) -> set[str]:
    """The ids of the images that the rater has yet to label blind, in any round."""
    done = {
        Task.of(x)
        for x in study.stored_labellings(rater)
        if x.finished and x.review != RELABEL and (x.withdrawn or not late_landmarks(study, x))
    }
    return {
        image
        for image, rounds in rounds_wanted(study, rater).items()
        if not all(Task(image, round) in done for round in range(1, rounds + 1))
    } - images_seen(study, rater)


def assisted_queue(study: Study, rater: str, doubt: Mapping[str, float]) -> Queue:
    """Unlabelled images first, and among them those with the most `doubt` (by image id).

    A proposal would spoil a blind labelling in progress, or one that the design has everyone
    repeat, so those images are held back.
    """
    own = study.stored_labellings(rater)
    held = {x.image for x in own if x.kind == MANUAL and x.is_draft}
    held |= {x.image for x in own if x.kind == ASSISTED and x.review == EXCLUDED}
    if repeated := design_of(study).repeated:
        held |= repeated & blind_work_left(study, rater)
    accepted = {x.image: x.time for x in own if x.kind == ASSISTED and x.finished}
    begun = {x.image: Task.of(x) for x in own if x.kind == ASSISTED}
    labelled = study.labelled_images()
    order = sorted(
        _shuffled(
            [image for image in available_images(study) if image not in held],
            study,
            rater,
            0,
            frozenset(),
        ),
        key=lambda id: (id not in accepted, accepted.get(id), id in labelled, -doubt.get(id, 0)),
    )
    return Queue(study, rater, ASSISTED, [begun.get(id) or Task(id, 1, ASSISTED) for id in order])


def latest_draft(study: Study, rater: str, kinds: tuple[str, ...]) -> Task | None:
    """The unfinished labelling of one of these kinds that the rater touched last."""
    available = set(available_images(study))
    drafts = [
        (x.time, Task.of(x))
        for x in study.stored_labellings(rater)
        if not x.finished and x.kind in kinds and x.image in available
    ]
    return max(drafts)[1] if drafts else None


def _shuffled(
    images: Iterable[str], study: Study, rater: str, round: int, repeated: frozenset[str] | None
) -> list[str]:
    """The repeated images, then the rest, each in an order of the rater's own.

    All raters take the repeated ones in the same blocks, so that they overlap from the start.
    """
    draw = f"{name_key(rater)} {round}"

    def own_lot(image: str) -> bytes:
        return lot(study, image, draw)

    rest = set() if repeated is None else set(images) - repeated
    common = sorted(set(images) - rest, key=lambda image: lot(study, image, "order"))
    blocks = [common[start : start + _BLOCK] for start in range(0, len(common), _BLOCK)]
    return [image for block in (*blocks, rest) for image in sorted(block, key=own_lot)]
