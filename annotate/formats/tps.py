"""TPS, from tpsDig and its kin: `LM=`, the points with y up, then `IMAGE=`, `ID=` and `SCALE=`."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from aam.errors import Caveat, Remedy
from annotate.formats.parsing.columns import provenance, read_provenance
from annotate.formats.parsing.contents import (
    Contents,
    Specimen,
    check_size,
    fault,
    three_dimensional,
)
from annotate.formats.parsing.numerals import is_number, number, read_point_lines
from annotate.formats.parsing.source import Source
from annotate.formats.parsing.writer import Writer, distinct
from annotate.images.names import without_suffix
from annotate.labels import Labels
from annotate.text.spreadsheet import table_lines
from annotate.text.wording import counted

MARK = "Truemark "
TABLE_HEADER = ("id", "image", "rater", "round", "kind", "subject")


@dataclass
class _Stanza:
    line: int
    points: list[tuple[int, str]] = field(default_factory=list)
    keys: dict[str, tuple[int, str]] = field(default_factory=dict)
    has_curves: bool = False


def recognises(source: Source) -> bool:
    has_count = re.search(r"^[ \t]*lm3?[ \t]*=[ \t]*\d+\s", source.start, re.I | re.M)
    return source.suffix == ".tps" or bool(has_count)


def read(source: Source) -> Contents:
    specimens = list(_specimens(source))
    if not specimens:
        raise fault(source.path, "", "there is no LM= line, which begins each specimen")
    points = read_point_lines(source.path, [row for one in specimens for row in one.points])
    points[(points == -1).all(1)] = np.nan
    records, start = [], 0
    for specimen in specimens:
        fields = _fields(source, specimen, alone=len(specimens) == 1)
        stop = start + len(specimen.points)
        records.append(Specimen(f"line {specimen.line}", points=points[start:stop], **fields))
        start = stop

    notes: list[str] = []
    if any(specimen.has_curves for specimen in specimens) and not source.options.curves:
        add_them = Remedy("To add them after the landmarks", "curves", True)
        notes.append(Caveat("curves-not-read", "Curve points are not read.", add_them))
    if any("scale" in specimen.keys for specimen in specimens):
        notes.append("SCALE= is taken as mm per pixel; the points stay in pixels.")
    return Contents(records, notes, y_axis="up")


def _specimens(source: Source) -> Iterator[_Stanza]:
    path, lines = source.path, source.lines()
    specimen, at = None, 0
    while at < len(lines):
        line, text = lines[at]
        key, is_key, value = (part.strip() for part in text.partition("="))
        key, at = key.lower(), at + 1
        if not is_key:
            if specimen or all(map(is_number, text.split())):
                raise fault(path, line, f"'{text[:40]}' is not among the points that LM= counts")
            continue
        if key == "lm3":
            raise three_dimensional(path, line)
        if key == "lm":
            if specimen:
                yield specimen
            specimen = _Stanza(line)
            value, *name = value.split(None, 1) or [""]
            if name:
                specimen.keys["name"] = line, name[0]
        if specimen is None:
            continue
        if key in ("lm", "points"):
            rows = _counted_rows(path, lines, at, f"{key.upper()}=", value)
            at += len(rows)
            specimen.has_curves |= key == "points"
            if key == "lm" or source.options.curves:
                specimen.points += rows
        elif value and (key != "comment" or value.startswith(MARK)):
            _, first = specimen.keys.setdefault(key, (line, value))
            if key == "image" and value != first:
                raise fault(path, line, "a second IMAGE= for one specimen; is an LM= missing?")
    if specimen:
        yield specimen


def _counted_rows(
    path: Path, lines: list[tuple[int, str]], at: int, key: str, value: str
) -> list[tuple[int, str]]:
    line = lines[at - 1][0]
    if not (value.isdecimal() and len(value) < 10):
        raise fault(path, line, f"{key} needs a whole number, not '{value[:40]}'")
    check_size(path, 1, int(value))
    rows = lines[at : at + int(value)]
    found = next((n for n, (_, text) in enumerate(rows) if "=" in text), len(rows))
    if found < int(value):
        raise fault(path, line, f"{key}{value} is followed by {counted(found, 'point')}")
    return rows


def _fields(source: Source, specimen: _Stanza, *, alone: bool) -> dict[str, Any]:
    path, keys = source.path, specimen.keys
    fields: dict[str, Any] = {}
    if "comment" in keys and keys["comment"][1].startswith(MARK + "{"):
        line, text = keys["comment"]
        try:
            fields = read_provenance(path, line, json.loads(text.removeprefix(MARK)))
        except (ValueError, RecursionError):
            raise fault(path, line, "the comment with the rater and round is damaged") from None
    named = keys.get("image") or keys.get("name") or keys.get("id")
    if not (named or alone or not specimen.points):
        raise fault(path, specimen.line, "the specimen has no IMAGE= or ID= to name its image")
    fields["image"] = re.sub(r'^"(.*)"$', r"\1", named[1]) if named else source.image
    if "scale" in keys:
        line, text = keys["scale"]
        scale = number(text)
        if scale is None or scale < 0 or scale > 1e9:
            raise fault(path, line, f"SCALE= needs a positive number, not '{text[:40]}'")
        fields["mm_per_pixel"] = scale or np.nan
    return fields


def _files(labels: Labels, out: Path) -> dict[Path, Iterable[str]]:
    """The TPS file, from points whose y is up already, and a table of who made each specimen."""
    images = [" ".join(labels.images[index].splitlines()) for index in labels.image]
    names: Iterable[str] = map(without_suffix, images)
    if len(set(images)) < len(images):
        names = map("{}_{}_{}".format, names, labels.rater, labels.round)
    ids = distinct(re.sub(r"[^\w.-]+", "_", name) for name in names)
    table = zip(
        ids,
        images,
        labels.rater,
        labels.round,
        labels.kind,
        labels.subject[labels.image],
        strict=True,
    )
    return {
        out: _text(labels, images, ids),
        out.with_name(f"{out.stem}-specimens.csv"): table_lines(chain([TABLE_HEADER], table)),
    }


def _text(labels: Labels, images: list[str], ids: list[str]) -> Iterator[str]:
    caveats = {"caveats": [caveat.text for caveat in labels.caveats]} if labels.caveats else {}
    for row, points in enumerate(labels.points):
        scale = labels.mm_per_pixel[labels.image[row]]
        # Other readers look for keys anywhere in a line, so the comment must hold no second `=`.
        about = json.dumps(provenance(labels, row) | ({} if row else caveats)).replace(
            "=", "\\u003d"
        )
        yield "".join(
            [
                f"LM={len(points)}\n",
                *(f"{x} {y}\n" if x == x else "-1 -1\n" for x, y in points.tolist()),
                f"IMAGE={images[row]}\nID={ids[row]}\n",
                f"SCALE={scale}\n" if scale > 0 else "",
                f"COMMENT={MARK}{about}\n",
            ]
        )


WRITER = Writer(_files, "Points are in pixels, SCALE= is in mm, and -1 -1 is missing.", y_up=True)
