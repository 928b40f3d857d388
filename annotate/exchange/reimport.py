"""How the labellings in a file stand to those that the study has already."""

from collections import defaultdict
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from aam.progress import Progress
from annotate.formats.matching.reading import UNKNOWN_RATER
from annotate.labels import ALGORITHM
from annotate.study.records import Labelling, LabellingKey
from annotate.study.view import Study

SAME_POINT = 1e-3
"""Pixels. Passing through another format's convention changes the last digits."""


class Verdict(StrEnum):
    NEW = "new"
    ECHO = "new, but with the very points of another rater or round, which understates the scatter"
    NAMED = f"moved from the rater '{UNKNOWN_RATER}' to their own"
    REPLACED = "replaced"
    PRESENT = "already in the study"
    SUPERSEDED = "imported before and since reviewed or corrected"
    CONFLICT = "in conflict"


class Judgement(NamedTuple):
    verdict: Verdict
    record: Labelling | None = None
    """What to store, if anything."""


def compare(
    study: Study, labellings: Sequence[Labelling], replace: bool, progress: Progress
) -> list[Judgement]:
    versions = study.history()
    if not (versions or study.has_labellings()):
        return [Judgement(Verdict.NEW, new) for new in labellings]
    history: dict[LabellingKey, list[Labelling]] = defaultdict(list)
    for record in versions:
        history[record.key].append(record)
    judgements = []
    for done, new in enumerate(labellings):
        if done % 2000 == 0:
            progress("Comparing with the study", done, len(labellings))
        key = new.key
        verdict = _verdict(new, study.labelling_at(key), history.get(key, ()), replace)
        stored = verdict is Verdict.NEW or verdict is Verdict.REPLACED
        judgements.append(Judgement(verdict, new if stored else None))
    return _without_double_counting(study, judgements)


def _verdict(
    new: Labelling, current: Labelling | None, history: Sequence[Labelling], replace: bool
) -> Verdict:
    if current is None or not (current.finished or current.state.any()):
        return Verdict.NEW
    if _same_points(new, current):
        # Most formats cannot say what is occluded or unfinished, so that is no conflict.
        if replace and not current.review:
            same = current.finished == new.finished and new.agrees_with(current)
            return Verdict.PRESENT if same else Verdict.REPLACED
        return Verdict.SUPERSEDED if current.withdrawn else Verdict.PRESENT
    if (current.review or not replace) and any(_same_points(new, old) for old in history):
        return Verdict.SUPERSEDED
    return Verdict.REPLACED if replace else Verdict.CONFLICT


def _without_double_counting(study: Study, judgements: list[Judgement]) -> list[Judgement]:
    """A file that comes once with a rater's name and once without is still one person's work."""
    if not study.has_labellings():
        return judgements
    stored = {_essence(old): old for old in study.stored_labellings()}
    new = {n: x for n, (verdict, x) in enumerate(judgements) if x and verdict is Verdict.NEW}
    twins = {n: stored.pop(_essence(x), None) for n, x in new.items() if x.kind != ALGORITHM}
    # With few landmarks, some whole-pixel clicks coincide by chance.
    if 2 * sum(twin is not None for twin in twins.values()) <= len(twins):
        return judgements
    for n, twin in twins.items():
        if twin is None:
            continue
        if (twin.rater == UNKNOWN_RATER) == (new[n].rater == UNKNOWN_RATER):
            judgements[n] = Judgement(Verdict.ECHO, new[n])
        elif twin.rater == UNKNOWN_RATER:
            named = twin._replace(rater=new[n].rater, round=new[n].round)
            judgements[n] = Judgement(Verdict.NAMED, named)
        else:
            judgements[n] = Judgement(Verdict.PRESENT)
    return judgements


def _essence(labelling: Labelling) -> tuple[str, str, int]:
    return labelling.image, labelling.kind, hash(labelling.points.round(6).tobytes())


def _same_points(new: Labelling, old: Labelling) -> bool:
    points = old.points if old.landmarks == new.landmarks else old.on(new.landmarks).points
    if points.tobytes() == new.points.tobytes():
        return True
    return np.allclose(points, new.points, rtol=0, atol=SAME_POINT, equal_nan=True)
