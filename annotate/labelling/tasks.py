"""The order in which a rater meets the images."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from annotate.labels import ASSISTED, MANUAL, name_key
from annotate.study.records import EXCLUDED, RELABEL, Labelling, labelling_key
from annotate.study.view import Study


class Task(NamedTuple):
    image: str
    """The image's id."""
    round: int
    kind: str = MANUAL


def stored_work(study: Study, rater: str, task: Task) -> Labelling | None:
    """What the rater has done of a task. A labelling that was sent back is as if never made."""
    found = study.ledger.labellings.get(labelling_key(task.image, rater, task.round, task.kind))
    return None if found is None or found.review == RELABEL else found


@dataclass(frozen=True)
class Queue:
    study: Study
    rater: str
    kind: str
    tasks: list[Task]

    def __contains__(self, task: Task | None) -> bool:
        """Also true of a blind task that has since become assisted."""
        return self._place(task) >= 0

    def is_done(self, task: Task) -> bool:
        work = stored_work(self.study, self.rater, task)
        return work is not None and work.finished

    def progress(self, round: int) -> tuple[int, int]:
        """Finished images, and all images, in a round."""
        tasks = [task for task in self.tasks if task.round == round]
        return sum(map(self.is_done, tasks)), len(tasks)

    def first(self) -> Task | None:
        """Where to begin: not with the image that the rater finished last, if there is another."""
        done = [
            (x.time, x.image)
            for x in _own_work(self.study, self.rater)
            if x.finished and not x.review
        ]
        return next(iter(self._unfinished(self.tasks, 1, max(done)[1] if done else "")), None)

    def after(self, here: Task, how_many: int) -> list[Task]:
        """The unfinished tasks that come next: the rest of this round, then those skipped."""
        ahead = self.tasks[self.tasks.index(here) + 1 :] if here in self.tasks else []
        order = [*(task for task in ahead if task.round == here.round), *self.tasks]
        return self._unfinished([task for task in order if task != here], how_many, here.image)

    def beside(self, here: Task | None, direction: int) -> Task | None:
        """A neighbour in the same round. Once a later round is begun, finished work is passed."""
        at = len(self.tasks) if here is None else self._place(here)
        tasks = self.tasks[at + 1 :] if direction > 0 else self.tasks[: max(at, 0)][::-1]
        own = _own_work(self.study, self.rater)
        reached = max(
            (x.round for x in own if x.kind == self.kind == MANUAL and x.state.any()), default=0
        )
        for task in tasks:
            same_round = here is None or task.round == self.tasks[at].round
            if same_round and (
                task.round >= min(reached, self.study.rounds) or not self.is_done(task)
            ):
                return task
        return None

    def _place(self, task: Task | None) -> int:
        queued = task and task._replace(kind=self.kind)
        return self.tasks.index(queued) if queued and queued in self.tasks else -1

    def _unfinished(self, order: list[Task], how_many: int, last_resort: str) -> list[Task]:
        found: list[Task] = []
        put_off: list[Task] = []
        for task in order:
            if len(found) == how_many:
                break
            if task not in found and not self.is_done(task):
                (put_off if task.image == last_resort else found).append(task)
        return (found + put_off)[:how_many]


def blind_queue(study: Study, rater: str, seen: Collection[str] = ()) -> Queue:
    """Round by round, each in its own shuffled order, and never one image twice running."""
    images = _available(study)
    own = _own_work(study, rater)
    helped = {x.image for x in own if x.kind == ASSISTED} | set(seen)
    excluded = {Task(x.image, x.round, x.kind) for x in own if x.review == EXCLUDED}
    queue: list[Task] = []
    for round in range(1, study.rounds + 1):
        # Images that the rater has seen with marks on come last, to give memory time to fade.
        order = sorted(_shuffled(images, study, rater, round), key=helped.__contains__)
        tasks = [task for image in order if (task := Task(image, round)) not in excluded]
        if queue and len(tasks) > 1 and tasks[0].image == queue[-1].image:
            tasks.insert(len(tasks) // 2, tasks.pop(0))
        queue += tasks
    return Queue(study, rater, MANUAL, queue)


def assisted_queue(study: Study, rater: str, doubt: Mapping[str, float]) -> Queue:
    """Unlabelled images first, and among them those with the most `doubt` (by image id).

    An image with a blind labelling in progress is held back, as a proposal would spoil it.
    """
    own = _own_work(study, rater)
    held = {x.image for x in own if x.kind == MANUAL and not x.finished and x.state.any()}
    held |= {x.image for x in own if x.kind == ASSISTED and x.review == EXCLUDED}
    accepted = {x.image: x.time for x in own if x.kind == ASSISTED and x.finished}
    labelled = study.labelled_images()
    order = sorted(
        _shuffled([image for image in _available(study) if image not in held], study, rater, 0),
        key=lambda id: (id not in accepted, accepted.get(id), id in labelled, -doubt.get(id, 0)),
    )
    return Queue(study, rater, ASSISTED, [Task(image, 1, ASSISTED) for image in order])


def latest_draft(study: Study, rater: str, kinds: tuple[str, ...]) -> Task | None:
    available = set(_available(study))
    drafts = [
        (x.time, Task(x.image, x.round, x.kind))
        for x in _own_work(study, rater)
        if not x.finished and x.kind in kinds and x.image in available
    ]
    return max(drafts)[1] if drafts else None


def has_blind_draft(study: Study, image: str) -> bool:
    """Whether anybody has begun a blind labelling of this image (by id), and not finished it."""
    return any(
        key[0] == image and x.kind == MANUAL and not x.finished and x.state.any()
        for key, x in study.ledger.labellings.copy().items()
    )


def _own_work(study: Study, rater: str) -> list[Labelling]:
    wanted = name_key(rater)
    return [x for key, x in study.ledger.labellings.copy().items() if key[1] == wanted]


def _available(study: Study) -> list[str]:
    reference = study.reference
    return [e.id for e in study.images.values() if e.present and e.id != reference]


def _shuffled(images: list[str], study: Study, rater: str, round: int) -> list[str]:
    """By hash, so that adding images leaves the order of the others as it was."""
    seed = f"{study.id} {name_key(rater)} {round}"
    return sorted(images, key=lambda image: hashlib.sha256(f"{seed} {image}".encode()).digest())
