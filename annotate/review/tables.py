"""Suspects and decisions as tables."""

from collections.abc import Sequence

from annotate.review.suspect_queue import Suspect
from annotate.study.decisions import decisions
from annotate.study.records import RELABEL, time_saved
from annotate.study.view import Study
from annotate.tables import Column, Table


def suspects_table(found: Sequence[Suspect]) -> Table:
    """Row for row as `found`."""
    return Table(
        "suspects",
        "Unreviewed suspects",
        "Worst first. The distance is that of the worst point, in standard deviations.",
        (
            Column("image", "image", [s.image for s in found]),
            Column("rater", "rater", [s.rater for s in found]),
            Column("round", "round", [s.round for s in found], "d"),
            Column("kind", "kind", [s.kind for s in found]),
            Column("reason", "reason", [s.diagnosis.reason for s in found]),
            Column("distance", "distance", [s.diagnosis.distance for s in found], ".1f"),
            Column("detail", "detail", [s.diagnosis.detail for s in found]),
        ),
    )


def decisions_table(study: Study) -> Table:
    """Row for row as `decisions(study)`."""
    made, entries = decisions(study), study.images_by_id
    images = [entries[d.image].name if d.image in entries else d.image for d in made]
    return Table(
        "decisions",
        "Exclusions and other decisions",
        "What reviewers have decided, oldest first.",
        (
            Column("image", "image", images),
            Column("rater", "rater", [d.rater for d in made]),
            Column("round", "round", [d.round for d in made], "d"),
            Column(
                "decision",
                "decision",
                ["sent back" if d.review == RELABEL else d.review for d in made],
            ),
            Column("reason", "reason", [d.note for d in made]),
            Column("reviewer", "reviewer", [d.reviewer for d in made]),
            Column("time", "time", list(map(time_saved, made))),
        ),
    )
