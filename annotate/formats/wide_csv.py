"""Wide CSV: a row per labelling, with columns `X1,Y1,X2 ...` or `name_x,name_y`, or no header."""

import re
from collections.abc import Iterator
from pathlib import Path

from annotate.formats.parsing.columns import TITLES, find_columns, read_cells, unused_columns
from annotate.formats.parsing.contents import (
    Contents,
    Specimen,
    check_size,
    fault,
    three_dimensional,
)
from annotate.formats.parsing.sheet import Row, has_x_and_y, unit_of, without_unit
from annotate.formats.parsing.source import Source
from annotate.formats.parsing.writer import Writer
from annotate.labels import Labels, name_key, tidy_name
from annotate.text.spreadsheet import table_lines

HEADER = ("image", "rater", "round", "kind", "trained_on")
_STYLES = [
    re.compile(pattern, re.I)
    for pattern in (
        r"(?P<name>.+)[_.\s:-](?P<axis>[xyz])",
        r"(?P<axis>[xyz])[_.\s:-](?P<name>.+)",
        r"(?P<axis>[xyz])(?P<name>\d+)",
        r"(?P<name>.*\d)(?P<axis>[xyz])",
    )
]

_Coordinates = dict[str, list[tuple[str, str, int]]]
"""For each landmark, its columns: the name as spelled, the axis and the column's index."""


def recognises(source: Source) -> bool:
    if source.table.find(_coordinates):
        return True
    body = None if source.table.find(has_x_and_y) else source.table.bare_body()
    return body is not None and len(body.columns) > 3


def read(source: Source) -> Contents:
    path, table = source.path, source.table
    header, units, notes = table.find(_coordinates), "px", []
    if header:
        names, columns = _named_columns(path, header)
        about = _about_columns(path, header, columns)
        blocks = table.blocks(header.line, header.width, header)
        units = unit_of(header.cells[columns[0]])
        notes = unused_columns(header, {*columns, *about.values()})
    elif body := table.bare_body(ignore_header=True):
        has_id = len(body.columns) % 2
        names, columns = (), list(body.columns[has_id:])
        about = {"image": body.columns[0]} if has_id else {}
        blocks = table.blocks(body.after, body.columns.stop)
        notes = [f"No coordinate titles: the columns are {', '.join([*about, 'x1, y1, x2 ...'])}"]
    else:
        raise fault(path, "", "there are no columns like X1, Y1 or name_x, name_y")

    records: list[Specimen] = []
    for block in blocks:
        check_size(path, len(records), len(columns) // 2)
        if "image" not in about and len(records) + len(block.rows) > 1:
            raise fault(path, block.lines[0], "no column names the image; add one called image")
        shapes = table.points(block, columns)
        for line, row, points in zip(block.lines, block.rows, shapes, strict=True):
            cells = ((name, row[column]) for name, column in about.items())
            fields = read_cells(source, line, cells)
            records.append(Specimen(f"line {line}", points=points, names=names, **fields))
    return Contents(records, notes, units=units, empty_is_meant="kind" in about)


def _coordinates(row: Row) -> _Coordinates:
    """The row's coordinate columns, in the style of title that gives the most whole pairs."""
    titles = [without_unit(cell) for cell in row.cells]
    best: tuple[int, _Coordinates] = (0, {})
    for style in _STYLES:
        found: _Coordinates = {}
        for column, title in enumerate(titles):
            if len(title) < 500 and (match := style.fullmatch(title)):
                name, axis = tidy_name(match["name"]), match["axis"].lower()
                found.setdefault(name_key(name), []).append((name, axis, column))
        pairs = sum({"x", "y"} <= {axis for _, axis, _ in axes} for axes in found.values())
        if pairs > best[0]:
            best = pairs, found
    return best[1]


def _named_columns(path: Path, header: Row) -> tuple[tuple[str, ...], list[int]]:
    names: list[str] = []
    columns: list[int] = []
    for found in _coordinates(header).values():
        name = found[0][0]
        axes = sorted((axis, column) for _, axis, column in found)
        if any(axis == "z" for axis, _ in axes):
            raise three_dimensional(path, header.line)
        if [axis for axis, _ in axes] != ["x", "y"]:
            raise fault(path, header.line, f"'{name}' needs one x column and one y column")
        names.append(name)
        columns += (column for _, column in axes)
    return tuple(names), columns


def _about_columns(path: Path, header: Row, coordinates: list[int]) -> dict[str, int]:
    about = find_columns(path, header, TITLES)
    others = [n for n in range(min(coordinates)) if n not in about.values()]
    if others and "image" not in about:
        # An untitled column before a titled one holds the row numbers of R or pandas.
        titled = [column for column in others if header.cells[column]]
        about["image"] = (titled or others[-1:])[0]
    return about


def _text(labels: Labels) -> Iterator[str]:
    yield from table_lines([[*HEADER, *(f"{n}_{axis}" for n in labels.landmarks for axis in "xy")]])
    about = zip(*(getattr(labels, name).tolist() for name in HEADER), strict=True)
    yield from table_lines(
        [labels.images[image], *rest, *points.ravel().tolist()]
        for (image, *rest), points in zip(about, labels.points, strict=True)
    )


WRITER = Writer(lambda labels, out: {out: _text(labels)})
