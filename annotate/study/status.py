"""What a lab lead should know about a study: who has done what."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import median

from annotate.labels import ALGORITHM, MANUAL
from annotate.study.catalogue import FileStatus
from annotate.study.view import Study
from annotate.text.wording import counted


@dataclass(frozen=True)
class RaterProgress:
    """One person's work so far."""

    rater: str
    finished: tuple[int, ...]
    """Blind labellings, for each round."""
    unfinished: int
    assisted: int
    median_seconds: float | None


def summary(study: Study) -> str:
    """The numbers of images, landmarks and rounds, in a line."""
    counts = {
        "image": sum(entry.status != FileStatus.RETIRED for entry in study.images.values()),
        "landmark": len(study.template),
        "round": study.rounds,
    }
    return ", ".join(counted(n, noun) for noun, n in counts.items())


def rater_progress(study: Study) -> list[RaterProgress]:
    """For each person, in name order."""
    by_rater = defaultdict(list)
    for labelling in study.labellings():
        if labelling.kind != ALGORITHM:
            by_rater[labelling.key.rater].append(labelling)
    rounds = max(
        [study.rounds, *(x.round for xs in by_rater.values() for x in xs if x.kind == MANUAL)]
    )
    names, table = study.raters(), []
    for key, labellings in sorted(by_rater.items()):
        done = [x for x in labellings if x.finished]
        blind = Counter(x.round for x in done if x.kind == MANUAL)
        seconds = [x.seconds for x in done if x.seconds]
        table.append(
            RaterProgress(
                names[key],
                tuple(blind[round] for round in range(1, rounds + 1)),
                len(labellings) - len(done),
                len(done) - blind.total(),
                median(seconds) if seconds else None,
            )
        )
    return table


def progress_table(study: Study) -> tuple[list[str], list[list[str]]]:
    """`rater_progress` as a header and rows of text."""
    table = rater_progress(study)
    rounds = len(table[0].finished) if table else study.rounds
    header = ["rater", *(f"round {n}" for n in range(1, rounds + 1))]
    rows = [
        [
            row.rater,
            *map(str, (*row.finished, row.unfinished, row.assisted)),
            "-" if row.median_seconds is None else f"{row.median_seconds:.0f} s",
        ]
        for row in table
    ]
    return [*header, "unfinished", "assisted", "median time"], rows
