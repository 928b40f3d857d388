"""Putting a record's points in the template's order."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aam.arrays import Ints
from annotate.formats.parsing.contents import Specimen
from annotate.labels import Links, name_key


class Order(NamedTuple):
    target: Ints
    """For each of a record's points, its landmark in the template; -1 if there is none."""
    note: str = ""


def first_template(records: Sequence[Specimen], *, names_vary: bool) -> tuple[str, ...]:
    """The fullest list of names; or if there are none, as many numbers as most records have."""
    names = max((record.names for record in records), key=len)
    if names_vary:
        spellings: dict[str, str] = {}
        for name in (name for some in (names, *(r.names for r in records)) for name in some):
            spellings.setdefault(name_key(name), name)
        names = tuple(spellings.values())
    if sorted(names) == sorted(numbers := [str(n + 1) for n in range(len(names))]):
        names = tuple(numbers)
    count = Counter(len(record.points) for record in records).most_common(1)[0][0]
    return names or tuple(str(number + 1) for number in range(count))


def order_of(names: Sequence[str], template: Sequence[str], *, are_positions: bool) -> Order:
    """Match by name. Without names, or with numbers that the template lacks, go by position."""
    if not names:
        return Order(np.arange(len(template)))
    index = {name_key(name): position for position, name in enumerate(template)}
    by_name = np.array([index.get(name_key(name), -1) for name in names], int)
    numbered = all(re.fullmatch(r"\d{1,8}(\.0)?", name) for name in names)
    if not numbered or (by_name.min() >= 0 and not are_positions):
        return Order(by_name)
    numbers = np.array([int(float(name)) for name in names])
    first = int(numbers.min())
    if first <= 1 and sorted(numbers - first) == list(range(len(template))):
        target = numbers - first
    elif are_positions and numbers.max() < len(template) and len(set(numbers)) == len(names):
        first, target = 0, numbers
    else:
        return Order(by_name)
    note = f"Landmarks are matched by position: the file's {first} is '{template[0]}'."
    return Order(target, "" if (target == by_name).all() else note)


def carried_edges(edges: Links, target: Ints) -> Links:
    """A record's edges between the template's landmarks, each once."""
    ends = np.array([e for e in edges if min(e) >= 0 and max(e) < len(target)], int).reshape(-1, 2)
    pairs = (sorted(pair) for pair in target[ends].tolist())
    return tuple(dict.fromkeys((a, b) for a, b in pairs if 0 <= a != b))
