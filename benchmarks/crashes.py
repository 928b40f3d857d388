"""Kill writers at random moments, and count the acknowledged actions that the study has lost."""

import argparse
import multiprocessing
import random
import tempfile
import time
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np

from annotate import Template, create_study, open_study
from annotate.study.catalogue import ImageEntry
from annotate.study.conflicts import find_conflicts
from annotate.study.records import Labelling

WRITERS = 3
CLICKS = 40


def write_for_ever(folder: Path, rater: str, acknowledge: Connection) -> None:
    """Click through labellings, sealing now and then, and say which actions were saved."""
    study = open_study(folder)
    study.tidy_up()
    ids, image = study.template.ids, study.image("image").id
    for action in range(10**9):
        round, click = divmod(action, CLICKS)
        points, state = np.full((len(ids), 2), float(action)), np.ones(len(ids), np.uint8)
        study.append(
            Labelling(ids, points, state, image, rater, round + 1, finished=click == CLICKS - 1)
        )
        acknowledge.send(action)
        if random.random() < 0.05:
            study.close()


def kill_writers(folder: Path, kills: int, seed: int = 0) -> tuple[int, int]:
    """The number of acknowledged actions, and how many of them are not in the study."""
    study = create_study(folder, template=Template.of(map(str, range(68))))
    study.commit([ImageEntry.named("image", study.id).fact()])
    chance, context = random.Random(seed), multiprocessing.get_context("spawn")
    saved: dict[str, int] = {}
    lost = 0
    for first in range(0, kills, WRITERS):
        running = []
        for rater in map(str, range(first, min(first + WRITERS, kills))):
            acknowledged, acknowledge = context.Pipe(duplex=False)
            process = context.Process(target=write_for_ever, args=(folder, rater, acknowledge))
            process.start()
            acknowledge.close()
            running.append((rater, process, acknowledged))
        for *_, acknowledged in running:
            acknowledged.poll(60)
        for rater, process, acknowledged in running:
            time.sleep(chance.uniform(0, 0.03))
            process.kill()
            process.join()
            try:
                while True:
                    saved[rater] = acknowledged.recv() + 1
            except EOFError:
                pass
        lost = max(lost, _lost(folder, saved))
    return sum(saved.values()), lost


def _lost(folder: Path, saved: dict[str, int]) -> int:
    study = open_study(folder)
    if find_conflicts(study):
        raise AssertionError("a crash made a conflict")
    found = {(x.rater, x.round): int(x.points[0, 0]) + 1 for x in study.labellings()}
    return sum(
        max(min(count, start + CLICKS) - found.get((rater, start // CLICKS + 1), start), 0)
        for rater, count in saved.items()
        for start in range(0, count, CLICKS)
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=300)
    kills = parser.parse_args().kills
    with tempfile.TemporaryDirectory() as scratch:
        actions, lost = kill_writers(Path(scratch, "study"), kills)
    print(f"{kills} kills of {WRITERS} writers at once: {lost} of {actions:,} saved actions lost")
