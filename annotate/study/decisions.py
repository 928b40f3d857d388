"""A reviewer's decisions. Each is a record that replaces the labelling, and can be undone."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from aam.errors import TruemarkError
from annotate.labels import MANUAL, State, tidy_name
from annotate.study.records import EXCLUDED, KEPT, RELABEL, Labelling, labelling_key
from annotate.study.view import Study

POINTS_EXCLUDED, SWAPPED, RELABELLED = "points excluded", "swapped", "labelled again"


def find_labelling(
    study: Study, image: str, rater: str, round: int, kind: str = MANUAL
) -> Labelling:
    """The current record, even if it is excluded, on the template's landmarks."""
    found = study.ledger.labellings.get(labelling_key(study.image(image).id, rater, round, kind))
    if found is None:
        raise TruemarkError(f"{image} has no {kind} labelling by {rater} in round {round}.")
    return found.led_by(study.template.ids)


def keep(study: Study, labelling: Labelling, reviewer: str = "", reason: str = "") -> Labelling:
    return _decide(study, labelling, KEPT, reviewer, reason)


def exclude(
    study: Study, labelling: Labelling, reason: str, reviewer: str = "", points: Iterable[int] = ()
) -> Labelling:
    """Leave out the whole labelling or, given landmark indices, only those points."""
    if not reason.strip():
        raise TruemarkError("Give a reason for the exclusion; it goes into the report.")
    indices = list(points)
    if not indices:
        return _decide(study, labelling, EXCLUDED, reviewer, reason)
    xy, state = labelling.points.copy(), labelling.state.copy()
    xy[indices], state[indices] = np.nan, State.UNPLACED
    names = ", ".join(study.template.names[index] for index in indices)
    note = f"{names}: {reason}"
    return _decide(study, labelling, POINTS_EXCLUDED, reviewer, note, points=xy, state=state)


def swap(
    study: Study, labelling: Labelling, pairs: Iterable[tuple[int, int]], reviewer: str = ""
) -> Labelling:
    """Exchange the points of each pair of landmarks."""
    order, names, notes = np.arange(len(labelling.state)), study.template.names, []
    for a, b in pairs:
        order[[a, b]] = order[[b, a]]
        notes.append(f"{names[a]} and {names[b]}")
    if not notes:
        raise TruemarkError("Name the two landmarks to swap.")
    swapped = {"points": labelling.points[order], "state": labelling.state[order]}
    return _decide(study, labelling, SWAPPED, reviewer, "; ".join(notes), **swapped)


def send_back(
    study: Study, labelling: Labelling, reviewer: str = "", reason: str = ""
) -> Labelling:
    """Withdraw the labelling; the image returns, blank, to its rater's queue."""
    return _decide(study, labelling, RELABEL, reviewer, reason)


def undo(study: Study, labelling: Labelling) -> Labelling:
    """Take back the latest decision on a labelling; again, the one before."""
    before = _before(study, labelling)
    if not labelling.review or before is None:
        raise TruemarkError("There is no decision on this labelling to undo.")
    restored = before._replace(id=labelling.id)
    return _save(study, labelling, restored)


def decisions(study: Study) -> list[Labelling]:
    """Every decision in force, oldest first, each as the record that it made."""
    found = []
    for current in study.ledger.labellings.copy().values():
        record: Labelling | None = current
        while record is not None and record.review:
            found.append(record)
            record = _before(study, record)
    return sorted(found, key=lambda record: record.time)


def decision_after_edit(study: Study, labelling: Labelling) -> dict[str, Any]:
    """The review fields for a rater's change. An approval lapses; other decisions stand."""
    last = study.ledger.labellings.get(labelling.key)
    while last is not None and last.review == KEPT:
        last = _before(study, last)
    fields = {name: getattr(last, name, "") for name in ("review", "note", "reviewer", "undoes_to")}
    return fields | {"review": RELABELLED} if fields["review"] == RELABEL else fields


def _before(study: Study, labelling: Labelling) -> Labelling | None:
    before = study.ledger.records.get(labelling.undoes_to)
    return before if isinstance(before, Labelling) else None


def _decide(
    study: Study, labelling: Labelling, review: str, reviewer: str, note: str, **changes: Any
) -> Labelling:
    if not labelling.finished:
        raise TruemarkError(f"{labelling.rater} has not finished this labelling yet.")
    changes |= {"review": review, "reviewer": tidy_name(reviewer), "note": note.strip()}
    return _save(study, labelling, labelling._replace(undoes_to=labelling.id, **changes))


def _save(study: Study, seen: Labelling, new: Labelling) -> Labelling:
    if study.ledger.labellings[seen.key].id != seen.id:
        raise TruemarkError("This labelling has changed since it was shown; look at it again.")
    study.append(new)
    return study.ledger.labellings[new.key]
