"""What every reader gives: labellings as the file has them, before any matching or conversion."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from aam.arrays import Floats, Ints
from aam.errors import Remedy, TruemarkError
from annotate.formats.parsing.read_options import Exif
from annotate.labels import MAX_LANDMARKS, Links, name_key, tidy_name

MAX_POINTS = 30_000_000
MAX_NAME = 500
MM_PER_UNIT = {"um": 0.001, "mm": 1.0, "cm": 10.0, "m": 1000.0, "in": 25.4}
_NO_TEXT = re.compile("[\x00-\x08\ud800-\udfff]")


class Outline(NamedTuple):
    """A curve as a file holds it."""

    name: str
    points: Floats
    """(K, 2) from end to end."""
    is_dense: bool = False
    """It has a point for every pixel, and not a chosen number of them."""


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
    """The width and height that the file declares for the image."""
    metadata: tuple[tuple[str, str], ...] = ()
    """The titles and cells of further columns, such as sex."""
    outlines: tuple[Outline, ...] = ()
    confidence: Floats | None = None
    """(V,) of a prediction's points."""
    covariance: Floats | None = None
    """(V, 2, 2) in the file's own units and axes."""


@dataclass(frozen=True)
class Contents:
    """One file's records, and the conventions of its format."""

    records: Sequence[Specimen]
    notes: Sequence[str] = ()
    y_axis: Literal["down", "up"] = "down"
    origin: Literal["zero-based", "one-based", "corner"] = "zero-based"
    units: str = "px"
    """`px`, a key of `MM_PER_UNIT`, or `image` for fractions of the width and height."""
    exif: Exif | None = None
    """What the format's tools do with a photograph's EXIF orientation; None if they differ."""
    unsaid: Literal["y_axis", "units"] | None = None
    """The option in which the format's files differ, with nothing in them to show it."""
    several_objects: bool = False
    """Two records of one image and rater are two objects, not a repeat."""
    names_are_positions: bool = False
    names_vary: bool = False
    """A record names only the points that it has, so none need have the whole template."""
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


def is_count(text: str) -> bool:
    """Whether it is a whole number, and short enough to be converted at no cost."""
    return text.isdecimal() and len(text) < 10


def declared_size(width: object, height: object) -> tuple[int, int]:
    """An image's size as a file gives it; (0, 0) unless both sides are whole and positive."""
    sides = [str(side).removesuffix(".0") for side in (width, height)]
    if all(is_count(side) and int(side) for side in sides):
        return int(sides[0]), int(sides[1])
    return 0, 0


def point_names(path: Path, place: str | int, labels: Sequence[str]) -> tuple[str, ...]:
    """The labels as landmark names; nothing if all are alike, and so name something else."""
    names = tuple(map(tidy_name, labels))
    if len(set(names)) <= 1:
        return ()
    if not all(names) or len(set(names)) < len(names):
        cause = "the points' labels are repeated or empty, so they cannot be landmark names"
        raise fault(path, place, f"{cause}; give each a name of its own")
    return names


def check_size(path: Path, labellings: int, landmarks: int) -> None:
    """Call before making a (labellings, landmarks) array, which a sparse file could inflate."""
    if landmarks > MAX_LANDMARKS:
        raise fault(path, "", f"{landmarks:,} landmarks are past the limit of {MAX_LANDMARKS:,}")
    if labellings * landmarks > MAX_POINTS:
        cause = f"{labellings:,} labellings of {landmarks:,} landmarks"
        raise fault(path, "", f"{cause} are past the limit of {MAX_POINTS:,} points")


def check_letter_case(path: Path, place: str | int, names: Iterable[str]) -> None:
    """Refuse landmarks of one labelling whose names a template could not tell apart."""
    first: dict[str, str] = {}
    for name in names:
        if (other := first.setdefault(name_key(name), name)) != name:
            cause = f"the landmarks '{other}' and '{name}' differ only in letter case"
            raise fault(path, place, f"{cause}; rename one, as in '{name} 2'")


def check_names(path: Path, records: Sequence[Specimen]) -> None:
    names = {name for names in {record.names for record in records} for name in names}
    for field in ("image", "rater", "subject", "object"):
        names.update(map(attrgetter(field), records))
    names.update(title for record in records for title, _ in record.metadata)
    for name in names:
        if len(name) > MAX_NAME or _NO_TEXT.search(name):
            cause = f"is not plain text of at most {MAX_NAME} characters"
            raise fault(path, "", f"the name {name[:40]!r} {cause}")
