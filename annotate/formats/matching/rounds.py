"""What to do when one rater has labelled an image more than once in the files."""

from collections.abc import Sequence

import numpy as np

from aam.arrays import Floats
from aam.errors import Remedy, TruemarkError
from annotate.formats.matching.alignment import Entry
from annotate.formats.parsing.read_options import ReadOptions
from annotate.text.wording import counted


def number_rounds(
    entries: Sequence[Entry],
    raters: Sequence[str],
    kinds: Sequence[str],
    points: Floats,
    options: ReadOptions,
) -> tuple[list[int], list[str]]:
    """Each entry's round, or 0 for one that only repeats another's points; and notes."""
    rounds = [entry.record.round or options.round or 1 for entry in entries]
    keys = list(zip((entry.image for entry in entries), raters, kinds, rounds, strict=True))
    holder: dict[tuple[int, str, str, int], int] = {}
    repeats = [row for row, key in enumerate(keys) if holder.setdefault(key, row) != row]
    seen = {(keys[row], points[row].tobytes()) for row in holder.values()} if repeats else set()
    copies = {(keys[row], entries[row].copy) for row in holder.values()} if repeats else set()
    latest: dict[object, int] = {}
    for row in repeats:
        key, entry, first = keys[row], entries[row], holder[keys[row]]
        placed = ~np.isnan(points[row])
        if (key, points[row].tobytes()) in seen or (points[row] == points[first])[placed].all():
            rounds[row] = 0
            continue
        on_a_copy = (key, entry.copy) not in copies and not (entry.record.round or options.round)
        if not (on_a_copy or options.repeats_as_rounds):
            partial = 2 * placed.sum() < (~np.isnan(points[first])).sum()
            raise _second_labelling(entry, entries[first], raters[row], rounds[row], partial)
        image, rater, kind, _ = key
        number = latest.get(key, rounds[row])
        while (image, rater, kind, number) in holder:
            number += 1
        rounds[row] = latest[key] = number
        holder[image, rater, kind, number] = row
        seen.add((key, points[row].tobytes()))
        copies.add((key, entry.copy))

    notes = []
    if dropped := rounds.count(0):
        notes.append(f"Counted once: {counted(dropped, 'exact duplicate')}.")
    if moved := len(repeats) - dropped:
        notes.append(f"Numbered as later rounds: {counted(moved, 'repeat')} of an image.")
    return rounds, notes


def _second_labelling(
    entry: Entry, first: Entry, rater: str, round: int, partial: bool
) -> TruemarkError:
    """Only what can be a repeat is advised to be stored as one."""
    text = (
        f"{entry.place}: '{entry.record.image}' has other points by the rater '{rater}' in round "
        f"{round} already ({first.place})."
    )
    if differing := sorted(set(entry.record.metadata) - set(first.record.metadata)):
        return TruemarkError(
            f"{text} They differ in '{differing[0][0]}': if that tells rounds, raters or objects "
            "apart, call it round, rater or object; if pictures, put it into the image's name."
        )
    if partial:
        return TruemarkError(f"{text} Only some landmarks come twice; delete the wrong rows.")
    remedies = [Remedy("If these are repeats by one person", "repeats_as_rounds", True)]
    if entry.file is not first.file:
        remedies.append(Remedy("If each file is another person's, and is read by itself", "rater"))
    return TruemarkError(text, *remedies)
