"""What to do when one rater has labelled an image more than once in the files."""

from collections.abc import Sequence

import numpy as np

from aam.arrays import Floats
from annotate.formats.matching.alignment import Entry
from annotate.formats.parsing.contents import fault
from annotate.formats.parsing.options import ReadOptions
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
            other = f"{entries[first].file.path.name}, {entries[first].record.place}".rstrip(", ")
            raise fault(
                entry.file.path,
                entry.record.place,
                f"'{entry.record.image}' has other points by the rater '{raters[row]}' in round "
                f"{rounds[row]} already ({other}). If these are repeats, add --repeats-as-rounds; "
                "if they are different people's, read each file with its own --rater. A study has "
                "one object per image",
            )
        number = latest.get(key, rounds[row])
        while (*key[:3], number) in holder:
            number += 1
        rounds[row] = latest[key] = number
        holder[*key[:3], number] = row
        seen.add((key, points[row].tobytes()))
        copies.add((key, entry.copy))

    dropped = rounds.count(0)
    moved = len(repeats) - dropped
    return rounds, [
        *[f"Counted once: {counted(dropped, 'exact duplicate')}."] * bool(dropped),
        *[f"Numbered as later rounds: {counted(moved, 'repeat')} of an image."] * bool(moved),
    ]
