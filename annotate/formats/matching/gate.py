"""One question for every file, whatever its format: can these be points on these images?"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher

import numpy as np

from aam.arrays import Floats, Mask
from aam.errors import Remedy, TruemarkError
from annotate.formats.matching.alignment import Entry
from annotate.formats.matching.conventions import Convention
from annotate.formats.matching.known import Known
from annotate.formats.matching.misplacement import misplacement
from annotate.formats.parsing.read_options import ReadOptions
from annotate.labels import ALGORITHM, MANUAL, Labels, State

_SAME_POINT = 0.01
_MOST_SPELLINGS = 300


def objection(
    new: Labels, entries: Sequence[Entry], known: Known, options: ReadOptions
) -> TruemarkError | None:
    """The first reason to doubt `new`, which is row for row with `entries`.

    Each file, each folder of one-image files and each algorithm is judged by itself, so that sound
    ones cannot outvote one that is wrong.
    """
    if not known.landmarks and (stray := _stray_spelling(new)):
        return stray.at(entries[0].file.path)
    existing = known.labels
    if existing is None or existing.landmarks != new.landmarks:
        existing = new.take(np.zeros(len(new), bool))
    people = existing.take(existing.kind != ALGORITHM)
    new = _with_known_scales(new, known)
    sets: dict[object, list[int]] = defaultdict(list)
    algorithms = np.where(new.kind == ALGORITHM, new.rater, "").tolist()
    for row, (entry, algorithm) in enumerate(zip(entries, algorithms, strict=True)):
        sets[entry.file.set_name, algorithm].append(row)
    for rows in sets.values():
        some, (file, record, _, _) = new.take(np.array(rows)), entries[rows[0]]
        found = misplacement(some, people, Convention.of(file.contents, options), known)
        if not (found or record.kind or options.kind):
            found = _not_by_a_person(some.take(some.kind == MANUAL), existing)
        if found:
            return found.at(file.path)
    return None


def _with_known_scales(new: Labels, known: Known) -> Labels:
    scale = np.array(new.mm_per_pixel)
    if known.mm_per_pixel is not None:
        own = scale[: len(known.images)]
        own[:] = np.where(own > 0, own, known.mm_per_pixel)
    return replace(new, mm_per_pixel=scale)


def _stray_spelling(new: Labels) -> TruemarkError | None:
    """Two landmarks with nearly one name, of which no labelling has both."""
    has = new.state != State.UNPLACED
    partial = np.flatnonzero(~has.all(0) & has.any(0))[:_MOST_SPELLINGS]
    present = has[:, partial].astype(np.float32)
    for first, second in partial[np.argwhere(np.triu(present.T @ present == 0))].tolist():
        names = new.landmarks[first], new.landmarks[second]
        if _are_spellings(*names):
            return TruemarkError(
                f"no labelling has both '{names[0]}' and '{names[1]}', so they may be one landmark "
                "that is spelt in two ways. If so, correct the file."
            )
    return None


def _are_spellings(first: str, second: str) -> bool:
    """Names that differ in a number or a side are two landmarks, however alike."""
    names = [unicodedata.normalize("NFKC", name).lower() for name in (first, second)]
    words = [re.sub(r"\d+|(?<![a-z])(left|right|l|r)(?![a-z])", "#", name) for name in names]
    if words[0] == words[1]:
        return names[0] == names[1]
    return SequenceMatcher(None, words[0], words[1]).ratio() > 0.65


def _not_by_a_person(new: Labels, existing: Labels) -> TruemarkError | None:
    """A mean or a fit that lost its kind in another program still has its very points."""
    new = new.take(new.image < len(existing.images))
    if not len(new) or not len(existing):
        return None
    manual = existing.take((existing.kind == MANUAL) & existing.finished)
    candidates = {"the mean of the study's raters": (_means(manual), ALGORITHM)}
    others = existing.take(existing.kind != MANUAL)
    for rater, kind in dict.fromkeys(zip(others.rater.tolist(), others.kind.tolist(), strict=True)):
        theirs = others.take((others.rater == rater) & (others.kind == kind))
        shapes = np.full((len(existing.images), *new.points.shape[1:]), np.nan)
        shapes[theirs.image] = theirs.points
        candidates[f"the study's {kind} labellings by '{rater}'"] = shapes, kind
    for source, (shapes, kind) in candidates.items():
        if _coincide(new.points, shapes[new.image]):
            return TruemarkError(
                f"these are the very points of {source}, and so no one's own work.",
                Remedy("To store them as what they are", "kind", kind),
            )
    return None


def _means(manual: Labels) -> Floats:
    """(I, V, 2), NaN on an image where a labelling has the mean's own shape."""
    placed = ~np.isnan(manual.points)
    total, count = np.zeros((2, len(manual.images), *manual.points.shape[1:]))
    np.add.at(total, manual.image, np.nan_to_num(manual.points))
    np.add.at(count, manual.image, placed)
    means = total / np.where(count > 0, count, np.nan)
    offsets = manual.points - means[manual.image]
    scatter = np.fmax.reduce(offsets, 1) - np.fmin.reduce(offsets, 1)
    means[manual.image[(scatter < _SAME_POINT).all(1)]] = np.nan
    return means


def _coincide(points: Floats, shapes: Floats) -> bool:
    placed: Mask = ~np.isnan(points[..., 0])
    if placed.sum() < 4:
        return False
    # Whole pixels coincide by chance, so nearly all of them must.
    is_whole = not np.nansum(points % 1)
    near = np.abs(points - shapes).max(-1) <= _SAME_POINT + (0.5 if is_whole else 0)
    return bool(near[placed].mean() > (0.9 if is_whole else 0.5))
