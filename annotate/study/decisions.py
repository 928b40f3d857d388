"""A reviewer's decisions. Each is a record that replaces the labelling, and can be undone."""

from collections.abc import Iterable, Sequence
from typing import Any

from aam.errors import TruemarkError
from annotate.labels import MANUAL, tidy_name
from annotate.study.records import (
    CHECKED,
    EXCLUDED,
    KEPT,
    POINTS_EXCLUDED,
    RELABEL,
    RELABELLED,
    SWAPPED,
    Labelling,
    LabellingKey,
    exchanged,
)
from annotate.study.sightings import images_seen
from annotate.study.view import Study
from annotate.text.wording import readable


def find_labelling(
    study: Study, image: str, rater: str, round: int, kind: str = MANUAL
) -> Labelling:
    """The current record, even if it is excluded, on the template's landmarks."""
    found = study.labelling_at(LabellingKey.of(study.image(image).id, rater, round, kind))
    if found is None:
        raise TruemarkError(f"{image} has no {kind} labelling by {rater} in round {round}.")
    return found.led_by(study.template.ids)


def keep(study: Study, labelling: Labelling, reviewer: str = "", reason: str = "") -> Labelling:
    """Stand by the labelling: it is no slip."""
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
    reduced = labelling.without(labelling.landmarks[index] for index in indices)
    names = ", ".join(study.template.names[index] for index in indices)
    note = f"{names}: {reason}"
    return _decide(study, reduced, POINTS_EXCLUDED, reviewer, note)


def swap(
    study: Study, labelling: Labelling, pairs: Sequence[tuple[int, int]], reviewer: str = ""
) -> Labelling:
    """Exchange the points of each pair of landmarks."""
    if not pairs:
        raise TruemarkError("Name the two landmarks to swap.")
    names = study.template.names
    points, state = exchanged(labelling.points, pairs), exchanged(labelling.state, pairs)
    note = "; ".join(f"{names[a]} and {names[b]}" for a, b in pairs)
    return _decide(study, labelling._replace(points=points, state=state), SWAPPED, reviewer, note)


def send_back(
    study: Study, labelling: Labelling, reviewer: str = "", reason: str = ""
) -> Labelling:
    """Withdraw the labelling; the image returns, blank, to its rater's queue."""
    if labelling.kind == MANUAL and labelling.image in images_seen(study, labelling.rater):
        raise TruemarkError(
            f"{labelling.rater} has seen marks on this image, and cannot label it blind again. "
            "Exclude the labelling instead."
        )
    return _decide(study, labelling, RELABEL, reviewer, reason)


def undo(study: Study, labelling: Labelling) -> Labelling:
    """Take back the latest decision on a labelling; again, the one before."""
    before = _before(study, labelling)
    if not labelling.review or before is None:
        raise TruemarkError("There is no decision on this labelling to undo.")
    before = _with_later_clicks(study, before, labelling)
    return _save(
        study, before._replace(id=labelling.id, rater=labelling.rater, round=labelling.round)
    )


def _with_later_clicks(study: Study, before: Labelling, now: Labelling) -> Labelling:
    """The labelling before a decision, but for the points that its rater has changed since."""
    if now.review == RELABELLED or now.clicked == before.clicked:
        return before
    decided = next(x for x in study.history(now.image) if x.undoes_to == before.id)
    before, decided = before.on(now.landmarks), decided.on(now.landmarks)
    changed = now.differs_from(decided)
    before.points[changed], before.state[changed] = now.points[changed], now.state[changed]
    return before._replace(clicked=now.clicked, seconds=now.seconds, handles=now.handles)


def undo_decision(study: Study, decision: Labelling) -> Labelling:
    """Take back one of `decisions(study)`, unless a later one on its labelling builds on it."""
    current = study.labelling_at(decision.key)
    if current is None or current.undoes_to != decision.undoes_to:
        raise TruemarkError("Undo the later decision on this labelling first.")
    return undo(study, current)


def decisions(study: Study) -> list[Labelling]:
    """Every decision in force, oldest first, each as the record that it made."""
    found = {}
    rivals = (
        x for claims in study._store.ledger.rivals() for x in claims if isinstance(x, Labelling)
    )
    for current in (*study.stored_labellings(), *(x for x in rivals if x.kind != CHECKED)):
        record: Labelling | None = current
        while record is not None and record.review:
            found[record.id] = record
            record = _before(study, record)
    return sorted(found.values(), key=lambda record: record.time)


def decision_after_edit(study: Study, labelling: Labelling) -> dict[str, Any]:
    """The review fields for a rater's change. An approval lapses; other decisions stand."""
    last = study.labelling_at(labelling.key)
    while last is not None and last.review == KEPT:
        last = _before(study, last)
    fields = {name: getattr(last, name, "") for name in ("review", "note", "reviewer", "undoes_to")}
    return fields | {"review": RELABELLED} if fields["review"] == RELABEL else fields


def _before(study: Study, labelling: Labelling) -> Labelling | None:
    before = study._store.ledger.records.get(labelling.undoes_to)
    return before if isinstance(before, Labelling) else None


def _decide(study: Study, labelling: Labelling, review: str, reviewer: str, note: str) -> Labelling:
    if not labelling.finished:
        raise TruemarkError(f"{labelling.rater} has not finished this labelling yet.")
    who, why = tidy_name(readable(reviewer)), readable(note.strip())
    return _save(
        study, labelling._replace(undoes_to=labelling.id, review=review, reviewer=who, note=why)
    )


def _save(study: Study, changed: Labelling) -> Labelling:
    """`changed` still has the id of the record that was shown."""
    current = study.labelling_at(changed.key)
    if current is None or current.id != changed.id:
        raise TruemarkError("This labelling has changed since it was shown; look at it again.")
    study.append(changed.unasked(set(changed.landmarks) - set(current.landmarks)))
    return (study.labelling_at(changed.key) or changed).led_by(study.template.ids)
