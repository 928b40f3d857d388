"""What every reader gives: labellings as the file has them, before any matching or conversion."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from aam.arrays import Floats, Ints
from aam.errors import Remedy, TruemarkError
from annotate.labels import MAX_LANDMARKS, Links

MAX_POINTS = 30_000_000
MAX_NAME = 500
_NO_TEXT = re.compile("[\x00-\x08\ud800-\udfff]")


class Specimen(NamedTuple):
    """One labelling. An empty or None field is one that the file does not give."""

    place: str
    """Where in the file, such as `line 12`."""
    image: str
    points: Floats
    """(V, 2) x and y, NaN where missing."""
    names: tuple[str, ...] = ()
    state: Ints | None = None
    edges: Links = ()
    rater: str = ""
    round: int | None = None
    kind: str = ""
    finished: bool = True
    trained_on: bool = False
    object: str = ""
    """What the file calls the thing that was labelled, if an image may hold several."""
    mm_per_pixel: float = np.nan
    subject: str = ""
    size: tuple[int, int] = (0, 0)


@dataclass(frozen=True)
class Contents:
    """One file's records, and the conventions of its format."""

    records: Sequence[Specimen]
    notes: Sequence[str] = ()
    y_axis: Literal["down", "up"] = "down"
    origin: Literal["zero-based", "one-based", "corner"] = "zero-based"
    units: str = "px"
    """`px`, `mm`, or `image` for fractions of the width and height."""
    several_objects: bool = False
    """Two records of one image and rater are two objects, not a repeat."""
    names_are_positions: bool = False
    empty_is_meant: bool = False
    """A record without points says that all are absent; it is no placeholder."""


def fault(path: Path, place: str | int, cause: str, *remedies: Remedy) -> TruemarkError:
    """The error for a place in a file; a number is a line."""
    return TruemarkError(f"{place_in(path, place)}: {cause}.", *remedies)


def place_in(path: Path, place: str | int) -> str:
    place = f"line {place}" if isinstance(place, int) else place
    return f"{path}, {place}" if place else str(path)


def three_dimensional(path: Path, place: str | int) -> TruemarkError:
    return fault(path, place, "these points are 3-D, and Truemark works on 2-D images only")


def check_size(path: Path, labellings: int, landmarks: int) -> None:
    """Call before making a (labellings, landmarks) array, which a sparse file could inflate."""
    if landmarks > MAX_LANDMARKS:
        raise fault(path, "", f"{landmarks:,} landmarks are past the limit of {MAX_LANDMARKS:,}")
    if labellings * landmarks > MAX_POINTS:
        cause = f"{labellings:,} labellings of {landmarks:,} landmarks"
        raise fault(path, "", f"{cause} are past the limit of {MAX_POINTS:,} points")


def check_names(path: Path, records: Sequence[Specimen]) -> None:
    names = {name for names in {record.names for record in records} for name in names}
    names.update(name for r in records for name in (r.image, r.rater, r.subject, r.object))
    for name in names:
        if len(name) > MAX_NAME or _NO_TEXT.search(name):
            cause = f"is not plain text of at most {MAX_NAME} characters"
            raise fault(path, "", f"the name {name[:40]!r} {cause}")
