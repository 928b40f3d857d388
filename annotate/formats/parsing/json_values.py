"""Taking values of the expected type out of someone's JSON, with a message if they are not."""

import re
import unicodedata
from pathlib import Path
from typing import Any

import numpy as np

from aam.arrays import Array, Floats
from annotate.formats.parsing.contents import fault
from annotate.formats.parsing.numerals import MAX_COORDINATE
from annotate.labels import Links

_WORDS: dict[type, str] = {list: "a list", dict: "an object", str: "text"}


def member(
    path: Path, place: str, parent: Any, key: str, kind: type, *, needed: bool = True
) -> Any:
    """`parent[key]`, of that type; an empty one if it is missing and not needed."""
    value = parent.get(key) if isinstance(parent, dict) else None
    if isinstance(value, kind):
        return value
    if value is None and not needed and isinstance(parent, dict):
        return kind()
    raise fault(path, place, f"'{key}' should be there, as {_WORDS[kind]}")


def keyword(parent: Any, key: str) -> str:
    """`parent[key]` in lower case, as a fixed word is compared; empty if it is missing."""
    value = parent.get(key) if isinstance(parent, dict) else None
    return unicodedata.normalize("NFKC", str(value or "")).strip(" .").lower()


def numbers(path: Path, place: str, values: list[Any] | Array) -> Floats:
    """An array from nested lists; null gives NaN."""
    try:
        array = np.array(values, float)
    except (ValueError, TypeError, OverflowError):
        raise fault(path, place, "the points are not all numbers, in rows of one length") from None
    if (np.abs(array) > MAX_COORDINATE).any():
        raise fault(path, place, "a number is too large for a coordinate")
    return array


def links(path: Path, place: str, values: list[Any], first: int) -> Links:
    """Edges counted from 0, from pairs counted from `first`."""
    for pair in values:
        ends = pair if isinstance(pair, list) else []
        if len(ends) != 2 or not all(re.fullmatch(r"-?\d{1,9}(\.0)?", str(end)) for end in ends):
            raise fault(path, place, "each edge should be the numbers of two points")
    return tuple((int(float(a)) - first, int(float(b)) - first) for a, b in values)
