"""A reviewer's decisions, given as people name things."""

from collections.abc import Sequence
from enum import StrEnum

from aam.errors import Remedy, TruemarkError
from annotate.labels import ALGORITHM, MANUAL, Links
from annotate.review.suspect_queue import suspects
from annotate.study import decisions
from annotate.study.records import Labelling, labelling_name
from annotate.study.view import Study
from annotate.truth.estimate import ground_truth, landmarks_named


class Action(StrEnum):
    """What a reviewer can do about a labelling."""

    KEEP = "keep"
    EXCLUDE = "exclude"
    SWAP = "swap"
    RELABEL = "relabel"
    UNDO = "undo"


def labelling_named(
    study: Study, image: str, rater: str, round: int | None = None, kind: str | None = None
) -> Labelling:
    """A person's labelling, even an excluded one: the manual one, unless `kind` says or none is."""
    entry = study.image(study.choose_images([image])[0])
    own = [x for x in study.stored_labellings(rater) if x.image == entry.id and x.kind != ALGORITHM]
    own = [x for x in own if round in (None, x.round) and kind in (None, x.kind)]
    own = [x for x in own if x.kind == MANUAL] or own
    if len(own) > 1:
        rounds = ", ".join(str(number) for number in sorted(x.round for x in own))
        raise TruemarkError(
            f"{rater} labelled {entry.name} in rounds {rounds}.", Remedy("To say which", "round")
        )
    round, kind = (own[0].round, own[0].kind) if own else (round or 1, kind or MANUAL)
    return decisions.find_labelling(study, entry.name, rater, round, kind)


def decide(
    study: Study,
    labelling: Labelling,
    action: Action,
    landmarks: Sequence[str] = (),
    reason: str = "",
    reviewer: str = "",
) -> str:
    """Record the decision, and say what was done.

    landmarks: the points to exclude (else all), or the pairs to swap (else those found swapped).
    """
    image = study.images_by_id[labelling.image].name
    what = labelling_name(labelling.rater, labelling.round, image)
    points = landmarks_named(study.template.names, landmarks)
    if labelling.withdrawn and action != Action.UNDO:
        raise TruemarkError(f"{what} is excluded or sent back already; undo that first.")
    match action:
        case Action.KEEP:
            decisions.keep(study, labelling, reviewer, reason)
            return f"Kept {what}."
        case Action.EXCLUDE:
            decisions.exclude(study, labelling, reason, reviewer, points)
            return (
                f"Excluded {', '.join(landmarks)} from {what}." if points else f"Excluded {what}."
            )
        case Action.SWAP:
            if len(points) % 2 or len(set(points)) < len(points):
                raise TruemarkError("Name the landmarks to swap in pairs, each once.")
            pairs = tuple(zip(points[::2], points[1::2], strict=True))
            made = decisions.swap(study, labelling, pairs or _found(study, labelling), reviewer)
            return f"Swapped {made.note} in {what}."
        case Action.RELABEL:
            decisions.send_back(study, labelling, reviewer, reason)
            return f"Sent {what} back to be labelled again."
        case Action.UNDO:
            decisions.undo(study, labelling)
            return f"Undid the latest decision on {what}."


def _found(study: Study, labelling: Labelling) -> Links:
    rows = study.labellings()
    found = suspects(ground_truth(study.labels()))
    if swaps := next((s.diagnosis.swaps for s in found if rows[s.row].key == labelling.key), ()):
        return swaps
    raise TruemarkError(
        "No swap was found in this labelling.", Remedy("To name the two", "landmark")
    )
