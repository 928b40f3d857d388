"""What a lab lead should know about a study: what is wrong with it, and who has done what."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from annotate.labels import ALGORITHM, MANUAL
from annotate.study.catalogue import FileStatus
from annotate.study.records import Labelling, Record
from annotate.study.view import Study
from annotate.text.wording import counted

_SHOWN = 10


@dataclass(frozen=True)
class RaterProgress:
    rater: str
    finished: tuple[int, ...]
    """Blind labellings, for each round."""
    unfinished: int
    assisted: int
    median_seconds: float | None


def summary(study: Study) -> str:
    counts = {
        "image": sum(entry.status != FileStatus.RETIRED for entry in study.images.values()),
        "landmark": len(study.template),
        "round": study.rounds,
    }
    return ", ".join(counted(n, noun) for noun, n in counts.items())


def study_notes(study: Study) -> list[str]:
    """Damaged files, conflicting records, and images that are missing or have changed."""
    notes = list(study.store.problems)
    for status, consequence in (
        (FileStatus.MISSING, "Missing or unreadable images, whose labels are kept"),
        (
            FileStatus.CHANGED,
            "Images whose pixels have changed, whose labels are left out until you decide with "
            "`truemark images STUDY --changed keep` or `--changed relabel`",
        ),
    ):
        if names := [entry.name for entry in study.images.values() if entry.status == status]:
            notes.append(f"{consequence}: {_some(names)}.")
    conflicts = [_conflict(study, claims) for claims in study.ledger.conflicts()]
    notes += conflicts[:_SHOWN]
    if len(conflicts) > _SHOWN:
        notes.append(f"There are {len(conflicts) - _SHOWN} more conflicts.")
    unlisted = {key[0] for key in study.ledger.labellings.copy()} - study.images_by_id.keys()
    if unlisted:
        notes.append(
            f"Labels of {len(unlisted)} images are not used, because the file that lists those "
            f"images has not arrived in {study.store.folder}."
        )
    return notes


def rater_progress(study: Study) -> list[RaterProgress]:
    by_rater = defaultdict(list)
    for labelling in study.labellings():
        if labelling.kind != ALGORITHM:
            by_rater[labelling.key[1]].append(labelling)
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


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _SHOWN} more" if len(names) > _SHOWN else ""
    return ", ".join(names[:_SHOWN]) + more


def _conflict(study: Study, claims: tuple[Record, ...]) -> str:
    winner = claims[0]
    if isinstance(winner, Labelling):
        entry = study.images_by_id.get(winner.image)
        what = f"{winner.rater}'s round {winner.round} of {entry.name if entry else winner.image}"
        return (
            f"Conflict: {what} has {len(claims)} versions. All are kept, and the latest finished "
            "one counts; editing or reviewing it settles this."
        )
    entry = study.images_by_id.get(winner.about)
    name = winner.value["name"] if isinstance(winner.value, dict) else entry and entry.name
    return (
        f"Conflict: the {winner.topic} {name or winner.about or 'of the study'} was changed in "
        f"{len(claims)} places at once. The latest change counts; changing it again settles this."
    )
