"""TPS, from tpsDig and its kin: `LM=`, the points with y up, then `IMAGE=`, `ID=` and `SCALE=`."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from aam.arrays import Floats
from aam.errors import Caveat, Remedy
from annotate.formats.parsing.columns import image_columns, provenance, read_provenance
from annotate.formats.parsing.contents import (
    MM_PER_UNIT,
    Contents,
    Outline,
    Specimen,
    check_size,
    fault,
    is_count,
    three_dimensional,
)
from annotate.formats.parsing.numerals import is_number, number, read_point_lines
from annotate.formats.parsing.source import Source
from annotate.formats.parsing.writer import Writer, distinct
from annotate.images.names import photograph_of, without_suffix
from annotate.labels import Labels
from annotate.text.spreadsheet import table_lines
from annotate.text.wording import counted, listed

MARK = "Truemark "


@dataclass
class _Stanza:
    line: int
    points: list[tuple[int, str]] = field(default_factory=list)
    keys: dict[str, tuple[int, str]] = field(default_factory=dict)
    curves: list[list[tuple[int, str]]] = field(default_factory=list)


def recognises(source: Source) -> bool:
    has_count = "=" in source.start and re.search(
        r"^[ \t]*lm3?[ \t]*=[ \t]*\d+\s", source.start, re.I | re.M
    )
    return source.suffix == ".tps" or bool(has_count)


def read(source: Source) -> Contents:
    specimens = list(_specimens(source))
    if not specimens:
        raise fault(source.path, "", "there is no LM= line, which begins each specimen")
    points = _points(source.path, [row for one in specimens for row in one.points])
    records, start = [], 0
    for specimen in specimens:
        fields = _fields(source, specimen, alone=len(specimens) == 1)
        stop = start + len(specimen.points)
        if specimen.curves:
            fields["outlines"] = tuple(
                Outline("", _points(source.path, x)) for x in specimen.curves
            )
        records.append(Specimen(f"line {specimen.line}", points=points[start:stop], **fields))
        start = stop

    notes: list[str] = []
    ours = all("truemark" in specimen.keys for specimen in specimens)
    if any(record.mm_per_pixel > 0 for record in records):
        unit = "mm" if ours else source.options.scale_unit or "mm"
        text = f"SCALE= is taken as {unit} per pixel; the points stay in pixels."
        other = Remedy("For another unit, such as the cm of many published files", "scale_unit")
        is_said = ours or source.options.scale_unit
        notes.append(text if is_said else Caveat("assumed-unit", text, other))
    return Contents(records, notes, y_axis="up", exif="applied" if ours else None)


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
            if key == "lm":
                specimen.points = rows
            elif rows:
                specimen.curves.append(rows)
        elif value:
            key = "truemark" if key == "comment" and value.startswith(MARK + "{") else key
            _, first = specimen.keys.setdefault(key, (line, value))
            if key == "image" and value != first:
                raise fault(path, line, "a second IMAGE= for one specimen; is an LM= missing?")
    if specimen:
        yield specimen


def _points(path: Path, rows: list[tuple[int, str]]) -> Floats:
    points = read_point_lines(path, rows)
    points[(points == -1).all(1)] = np.nan
    return points


def _counted_rows(
    path: Path, lines: list[tuple[int, str]], at: int, key: str, value: str
) -> list[tuple[int, str]]:
    line = lines[at - 1][0]
    if not is_count(value):
        raise fault(path, line, f"{key} needs a whole number, not '{value[:40]}'")
    check_size(path, 1, int(value))
    rows = lines[at : at + int(value)]
    found = next((n for n, (_, text) in enumerate(rows) if "=" in text), len(rows))
    if found < int(value):
        raise fault(path, line, f"{key}{value} is followed by {counted(found, 'point')}")
    return rows


def _fields(source: Source, specimen: _Stanza, *, alone: bool) -> dict[str, Any]:
    path, keys = source.path, specimen.keys
    fields: dict[str, Any] = {
        "metadata": tuple((key.upper(), keys[key][1]) for key in ("id", "comment") if key in keys)
    }
    named = keys.get("image") or keys.get("name") or keys.get("id")
    if not (named or alone or not (specimen.points or specimen.curves)):
        raise fault(path, specimen.line, "the specimen has no IMAGE= or ID= to name its image")
    fields["image"] = re.sub(r'^"(.*)"$', r"\1", named[1]) if named else source.image
    if "scale" in keys:
        line, text = keys["scale"]
        scale = number(text)
        if scale is None or scale < 0 or scale > 1e9:
            raise fault(path, line, f"SCALE= needs a positive number, not '{text[:40]}'")
        unit = None if "truemark" in keys else source.options.scale_unit
        fields["mm_per_pixel"] = scale * MM_PER_UNIT[unit or "mm"] or np.nan
    if "truemark" in keys:
        fields |= _own_fields(path, *keys["truemark"], fields["image"])
    return fields


def _own_fields(path: Path, line: int, comment: str, image: str) -> dict[str, Any]:
    """What our own comment holds. Our ID= is made up unless the comment has it too."""
    try:
        about = json.loads(comment.removeprefix(MARK))
        fields = {
            "image": image + str(about.get("box", "")),
            "subject": str(about.get("subject", "")),
            "metadata": tuple((k, str(v)) for k, v in about.get("metadata", {}).items()),
        }
        scale = {"mm_per_pixel": float(about["scale"] or np.nan)} if "scale" in about else {}
    except (ValueError, RecursionError, AttributeError, TypeError, OverflowError):
        raise fault(path, line, "the comment with the rater and round is damaged") from None
    return read_provenance(path, line, about) | fields | scale


def _files(labels: Labels, out: Path) -> dict[Path, Iterable[str]]:
    """The TPS file, from points whose y is up already, and a table of who made each specimen."""
    images = [_one_line(labels.images[index]) for index in labels.image]
    ids = _ids(labels, images)
    further = {"subject": labels.subject, **image_columns(labels, lambda row: row.keys == ["id"])}
    columns = (cells[labels.image] for cells in further.values())
    table = zip(ids, images, labels.rater, labels.round, labels.kind, *columns, strict=True)
    header = ("id", "image", "rater", "round", "kind", *further)
    return {
        out: _text(labels, images, ids),
        out.with_name(f"{out.stem}-specimens.csv"): table_lines(chain([header], table)),
    }


def _ids(labels: Labels, images: list[str]) -> list[str]:
    """The ID that was imported, else the subject, else the image; with the rater among repeats."""
    imported = labels.metadata.get("ID", np.full(len(labels.images), ""))[labels.image].tolist()
    subjects = labels.subject[labels.image].tolist()
    made_up = [s or without_suffix(image) for s, image in zip(subjects, images, strict=True)]
    if len(set(images)) < len(images):
        names = (given or name for given, name in zip(imported, made_up, strict=True))
        made_up = list(map("{}_{}_{}".format, names, labels.rater, labels.round))
        imported = [""] * len(labels)
    made_up = distinct(re.sub(r"[^\w.-]+", "_", name) for name in made_up)
    return [_one_line(given) or name for given, name in zip(imported, made_up, strict=True)]


def _text(labels: Labels, images: list[str], ids: list[str]) -> Iterator[str]:
    scales = labels.mm_per_pixel[labels.image]
    all_scaled = (scales > 0).all()
    # geomorph takes any line with SCALE in it for the scale, unless a true one comes before.
    needs_scale = any("SCALE" in name for name in (*images, *ids))
    for row, points in enumerate(labels.points):
        image, about = labels.image[row], provenance(labels, row)
        metadata = {key: cells[image] for key, cells in labels.metadata.items() if cells[image]}
        about |= {"subject": labels.subject[image]} if labels.subject[image] else {}
        about |= {"metadata": metadata} if metadata else {}
        if labels.caveats and row == 0:
            about["caveats"] = [caveat.text for caveat in labels.caveats]
        if not all_scaled and (needs_scale or scales[row] > 0):
            about["scale"] = scales[row] if scales[row] > 0 else None
        if (photograph := photograph_of(images[row])) != images[row]:
            about["box"] = images[row].removeprefix(photograph)

        keys = [f"IMAGE={photograph}", f"ID={ids[row]}"]
        # Likewise it takes the first line with ID in it, and the first with IMAGE.
        if "ID" in images[row]:
            keys.reverse()
        if all_scaled or needs_scale:
            keys.insert(0 if needs_scale else 2, f"SCALE={scales[row] if all_scaled else 1}")
        if "COMMENT" in metadata:
            keys.append(f"COMMENT={_one_line(metadata['COMMENT'])}")
        # Other readers look for keys anywhere in a line, so the comment must hold no second `=`.
        keys.append(f"COMMENT={MARK}" + json.dumps(about).replace("=", "\\u003d"))
        coordinates = (f"{x} {y}" if x == x else "-1 -1" for x, y in points.tolist())
        yield "\n".join([f"LM={len(points)}", *coordinates, *keys, ""])


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())


def _caveats(labels: Labels) -> Iterator[Caveat]:
    images = np.unique(labels.image)
    lacking = [labels.images[image] for image in images[np.isnan(labels.mm_per_pixel[images])]]
    if 0 < len(lacking) < len(images):
        text = (
            f"No SCALE= is written, since {listed(lacking)} would then be in pixels and the rest "
            "in mm. The table of specimens has the scales that are known."
        )
        yield Caveat(
            "mixed-scales", text, Remedy("To give them one", "scale", command="set"), about=lacking
        )


WRITER = Writer(
    _files,
    "Points are in pixels, SCALE= is in mm, and -1 -1 is missing.",
    y_up=True,
    keeps_metadata=True,
    exif=None,
    caveats=_caveats,
)
