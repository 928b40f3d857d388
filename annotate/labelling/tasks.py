"""The order in which a rater meets the images."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from annotate.labels import ASSISTED, MANUAL, name_key
from annotate.study.records import EXCLUDED, RELABEL, Labelling, LabellingKey
from annotate.study.sightings import images_seen
from annotate.study.view import Study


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
        return 1 if self.kind == ASSISTED else min(task.round, self.study.rounds)

    def progress(self, round: int) -> tuple[int, int]:
        """Finished images, and all images, in a round."""
        last = 1 if self.kind == ASSISTED else self.study.rounds
        tasks = [task for task in self.tasks if min(task.round, last) == round]
        return sum(map(self.is_done, tasks)), len(tasks)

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
        ahead = self.tasks[at + 1 :] if at >= 0 else []
        order = [*(task for task in ahead if task.round == self.tasks[at].round), *self.tasks]
        return self._unfinished([task for task in order if task != here], how_many, here.image)

    def beside(self, here: Task | None, direction: int) -> Task | None:
        """A neighbour in the same round. Once a later round is begun, finished work is passed."""
        at = len(self.tasks) if here is None else self._place(here)
        tasks = self.tasks[at + 1 :] if direction > 0 else self.tasks[: max(at, 0)][::-1]
        own = self.study.stored_labellings(self.rater)
        begun = (x.round for x in own if x.kind == self.kind == MANUAL and x.state.any())
        reached = min(max(begun, default=0), self.study.rounds)
        for task in tasks:
            same_round = here is None or task.round == self.tasks[at].round
            if same_round and (task.round >= reached or not self.is_done(task)):
                return task
        return None

    def _place(self, task: Task | None) -> int:
        if task is None:
            return -1
        if task in self.tasks:
            return self.tasks.index(task)
        work = stored_work(self.study, self.rater, task)
        corrected = Task(task.image, work.corrects) if work else None
        return self.tasks.index(corrected) if corrected and corrected in self.tasks else -1

    def _unfinished(self, order: list[Task], how_many: int, last_resort: str) -> list[Task]:
        found: list[Task] = []
        put_off: list[Task] = []
        for task in order:
            if len(found) == how_many:
                break
            if task not in found and not self.is_done(task):
                (put_off if task.image == last_resort else found).append(task)
        return (found + put_off)[:how_many]


def blind_queue(study: Study, rater: str) -> Queue:
    """Round by round, each in its own shuffled order, and never one image twice running.

    An image on which the rater has seen marks cannot be labelled blind. If they have not labelled
    it at all, it comes once, last in its round, as an assisted labelling.
    """
    images, seen = _available(study), images_seen(study, rater)
    own = {Task.of(x): x for x in study.stored_labellings(rater)}
    finished = {task for task, x in own.items() if x.finished and not x.withdrawn}
    labelled_blind = {task.image for task in finished if task.kind == MANUAL}
    assisted = {image: Task(image, 1, ASSISTED) for image in seen - labelled_blind}
    for task, x in sorted(own.items()):
        if task.kind == ASSISTED and not x.corrects and (x.is_draft or task.image in assisted):
            assisted[task.image] = task

    queue: list[Task] = []
    for round in range(1, study.rounds + 1):
        order = _shuffled(images, study, rater, round)
        tasks = [Task(id, round) for id in order if id not in seen or Task(id, round) in finished]
        last = (assisted[id] for id in order if id in assisted)
        tasks += (task for task in last if min(task.round, study.rounds) == round)
        tasks = [task for task in tasks if task not in own or own[task].review != EXCLUDED]
        if queue and len(tasks) > 1 and tasks[0].image == queue[-1].image:
            tasks.insert(len(tasks) // 2, tasks.pop(0))
        queue += tasks
    return Queue(study, rater, MANUAL, queue, frozenset(seen))


def blind_work_left(study: Study, rater: str) -> set[str]:
    """The ids of the images that the rater has yet to label blind, in any round."""
    done = {
        Task.of(x)
        for x in study.stored_labellings(rater)
        if x.finished and x.review != RELABEL and (x.withdrawn or not late_landmarks(study, x))
    }
    rounds, images = range(1, study.rounds + 1), set(_available(study)) - images_seen(study, rater)
    return {id for id in images if not all((id, round, MANUAL) in done for round in rounds)}


def assisted_queue(study: Study, rater: str, doubt: Mapping[str, float]) -> Queue:
    """Unlabelled images first, and among them those with the most `doubt` (by image id).

    An image with a blind labelling in progress is held back, as a proposal would spoil it.
    """
    own = study.stored_labellings(rater)
    held = {x.image for x in own if x.kind == MANUAL and x.is_draft}
    held |= {x.image for x in own if x.kind == ASSISTED and x.review == EXCLUDED}
    accepted = {x.image: x.time for x in own if x.kind == ASSISTED and x.finished}
    begun = {x.image: Task.of(x) for x in own if x.kind == ASSISTED}
    labelled = study.labelled_images()
    order = sorted(
        _shuffled([image for image in _available(study) if image not in held], study, rater, 0),
        key=lambda id: (id not in accepted, accepted.get(id), id in labelled, -doubt.get(id, 0)),
    )
    return Queue(study, rater, ASSISTED, [begun.get(id) or Task(id, 1, ASSISTED) for id in order])


def latest_draft(study: Study, rater: str, kinds: tuple[str, ...]) -> Task | None:
    """The unfinished labelling of one of these kinds that the rater touched last."""
    available = set(_available(study))
    drafts = [
        (x.time, Task.of(x))
        for x in study.stored_labellings(rater)
        if not x.finished and x.kind in kinds and x.image in available
    ]
    return max(drafts)[1] if drafts else None


def _available(study: Study) -> list[str]:
    reference = study.reference
    return [entry.id for entry in study.present_images() if entry.id != reference]


def _shuffled(images: Iterable[str], study: Study, rater: str, round: int) -> list[str]:
    """By a hash of the pixels, so that neither new images nor a merge moves the others."""
    seed, entries = f"{study.id} {name_key(rater)} {round}", study.images_by_id

    def lot(image: str) -> bytes:
        mark = entries[image].fingerprint
        return hashlib.sha256(f"{seed} {mark.pixels if mark else image}".encode()).digest()

    return sorted(images, key=lot)
