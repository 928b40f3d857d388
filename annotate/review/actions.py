"""A reviewer's decisions, given as people name things."""

from collections.abc import Sequence
from enum import StrEnum

from aam.errors import TruemarkError
from annotate.images.names import ImageNames
from annotate.labels import MANUAL, Links, name_key
from annotate.review.suspect_queue import suspects
from annotate.study import decisions
from annotate.study.records import Labelling
from annotate.study.view import Study
from annotate.truth.estimate import ground_truth, landmarks_named


class Action(StrEnum):
    KEEP = "keep"
    EXCLUDE = "exclude"
    SWAP = "swap"
    RELABEL = "relabel"
    UNDO = "undo"


def labelling_named(study: Study, image: str, rater: str, round: int | None = None) -> Labelling:
    """A manual labelling, even an excluded one. The round may be left out if there is one."""
    names = ImageNames(list(study.images))
    index = names.find(image)
    entry = study.image(image if index is None else names.names[index])
    if round is None:
        wanted = (entry.id, name_key(rater), MANUAL)
        rounds = sorted(k[2] for k in study.ledger.labellings.copy() if (*k[:2], k[3]) == wanted)
        if len(rounds) > 1:
            listed = ", ".join(map(str, rounds))
            raise TruemarkError(f"{rater} labelled {entry.name} in rounds {listed}; give --round.")
        round = rounds[0] if rounds else 1
    return decisions.find_labelling(study, entry.name, rater, round)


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
    what = f"{labelling.rater}'s round {labelling.round} of {image}"
    points = landmarks_named(study.template.names, landmarks)
    if labelling.withdrawn and action != Action.UNDO:
        raise TruemarkError(f"{what} is excluded or sent back already; undo that first.")
    match action:
        case Action.KEEP:
            decisions.keep(study, labelling, reviewer, reason)
            return f"Kept {what}."
        case Action.EXCLUDE:
            decisions.exclude(study, labelling, reason, reviewer, points)
            return f"Excluded {', '.join(landmarks) + ' from ' if points else ''}{what}."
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
    raise TruemarkError("No swap was found in this labelling; name the two with --landmark.")
