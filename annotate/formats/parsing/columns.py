"""The fields that say whose labelling of which image a record is, in tables and as extras."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from aam.arrays import Array
from aam.errors import Remedy, TruemarkError
from annotate.formats.parsing.contents import fault
from annotate.formats.parsing.numerals import number
from annotate.formats.parsing.read_options import MAX_ROUND
from annotate.formats.parsing.rows import Row
from annotate.formats.parsing.source import Source
from annotate.images.names import read_image_list
from annotate.labels import KINDS, MANUAL, Labels
from annotate.text.spreadsheet import cell_text
from annotate.text.wording import listed

# For each field of a record, the titles that its column may have, the likeliest first.
TITLES = {
    "image": (
        *("image", "image_name", "file", "file_name", "filename", "image_file", "image_path"),
        *("img", "photo", "path", "image_id", "id", "specimen", "specimen_id", "specimen_name"),
    ),
    "rater": ("rater", "annotator", "observer", "scorer", "operator"),
    "round": ("round", "repeat", "replicate"),
    "kind": ("kind",),
    "trained_on": ("trained_on",),
    "finished": ("finished",),
    "object": ("object", "individual", "instance"),
    "subject": ("subject",),
    "mm_per_pixel": ("mm_per_pixel",),
}
ESCAPE = "metadata:"
"""Before the title of a metadata column that would be read as something else."""
_RESERVED = {"image", *(t for field, titles in TITLES.items() if field != "image" for t in titles)}
_OF_FITS = re.compile(r"(^|[_.])(likelihood|confidence|conf|score|visibility|visible|v\d*)$")
_PROVENANCE = ("rater", "round", "kind", "trained_on")
_KIND_MARK = re.compile(r"\(Truemark (assisted|algorithm)\)", re.I)
_Field = tuple[str, Any]


def find_columns(path: Path, header: Row, titles: Mapping[str, tuple[str, ...]]) -> dict[str, int]:
    keys, columns = header.keys, {}
    for name, spellings in titles.items():
        if title := next((title for title in spellings if title in keys), None):
            if keys.count(title) > 1:
                raise fault(path, header.line, f"two columns are called '{title}'")
            columns[name] = keys.index(title)
    return columns


def unused_columns(header: Row, used: set[int]) -> list[str]:
    """A note on the columns that were not read, if there are any."""
    titles = [title for index, title in enumerate(header.cells) if title and index not in used]
    return [f"Columns not read: {listed(titles)}."] if titles else []


def metadata_columns(header: Row, used: set[int]) -> dict[str, int]:
    """The further columns that may describe the specimen, by the name that each is kept under."""
    return {
        title.removeprefix(ESCAPE): index
        for index, (title, key) in enumerate(zip(header.cells, header.keys, strict=True))
        if title and index not in used and (title.startswith(ESCAPE) or not _OF_FITS.search(key))
    }


def image_columns(labels: Labels, is_taken: Callable[[Row], object]) -> dict[str, Array]:
    """The subject, scale and metadata, (I,) each, under titles that no reader takes for others."""
    columns = {"subject": labels.subject} if (labels.subject != "").any() else {}
    if (labels.mm_per_pixel > 0).any():
        columns["mm_per_pixel"] = labels.mm_per_pixel
    for title, cells in labels.metadata.items():
        row = Row(0, [title], 1)
        (key,) = row.keys
        clashes = key in _RESERVED or _OF_FITS.search(key) or title.startswith(ESCAPE)
        columns[ESCAPE + title if clashes or is_taken(row) else title] = cells
    return columns


def listed_images(source: Source, count: int) -> list[str]:
    """The images of `count` shapes that a file does not name."""
    listing = source.options.image_list
    if listing is None:
        if count == 1:
            return [source.image]
        cause = f"nothing names the images of its {count:,} shapes"
        raise fault(source.path, "", cause, Remedy("To list them in a file", "image_list"))
    names = [name for _, name in read_image_list(listing)]
    if len(names) != count:
        raise fault(source.path, "", f"it has {count:,} shapes, but {listing} lists {len(names):,}")
    return names


def read_cells(source: Source, line: int, cells: Iterable[tuple[str, str]]) -> dict[str, Any]:
    """Fields of a record from named cells. With no image column, the file names the image."""
    return {"image": source.image, **_parsed(source.path, line, map(_cell_field, cells))}


def provenance(labels: Labels, row: int) -> dict[str, Any]:
    """What a labelling must keep in formats that have no field for it, but room for extras."""
    return {name: getattr(labels, name)[row].item() for name in _PROVENANCE}


def read_provenance(path: Path, place: str | int, extras: Mapping[str, Any]) -> dict[str, Any]:
    given = (name for name in _PROVENANCE if extras.get(name) is not None)
    return _parsed(path, place, (_field(name, str(extras[name]).strip()) for name in given))


def with_kind(text: str, kind: str) -> str:
    """For formats with no field for the kind: after some text, if it is not a person's own work."""
    return text if kind == MANUAL else f"{text} (Truemark {kind})"


def without_kind(text: str) -> tuple[str, str]:
    """The text and the kind that `with_kind` was given; the kind is empty if it is not marked."""
    marked = _KIND_MARK.search(text)
    return (text[: marked.start()].rstrip(), marked[1].lower()) if marked else (text, "")


def _parsed(path: Path, place: str | int, fields: Iterable[_Field | None]) -> dict[str, Any]:
    try:
        return dict(filter(None, fields))
    except TruemarkError as error:
        raise fault(path, place, error.text) from None


@lru_cache(1024)
def _cell_field(cell: tuple[str, str]) -> _Field | None:
    return _field(cell[0], cell_text(cell[1]))


def _field(name: str, text: str) -> _Field | None:
    if not text:
        if name == "image":
            raise TruemarkError("the image is not named")
        return None
    parse, expected = _PARSERS.get(name, (str, ""))
    if (value := parse(text)) is None:
        raise TruemarkError(f"{name} is '{text[:40]}', but must be {expected}")
    return name, value


def _round(text: str) -> int | None:
    value = number(text)
    return int(value) if value and value.is_integer() and 1 <= value <= MAX_ROUND else None


def _scale(text: str) -> float | None:
    value = number(text)
    return None if value is None or value <= 0 or value > 1e9 else value


def _one_of(meanings: Mapping[str, object]) -> Callable[[str], object]:
    return lambda text: meanings.get(text.casefold())


_truth = _one_of({"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False})
_PARSERS: dict[str, tuple[Callable[[str], object], str]] = {
    "round": (_round, "a whole number from 1"),
    "kind": (_one_of({"human": MANUAL} | {k: k for k in KINDS}), "manual, assisted or algorithm"),
    "trained_on": (_truth, "true or false"),
    "finished": (_truth, "true or false"),
    "mm_per_pixel": (_scale, "a positive number"),
}
