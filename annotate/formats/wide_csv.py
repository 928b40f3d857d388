"""Wide CSV: a row per labelling, with columns `X1,Y1,X2 ...` or `name_x,name_y`, or no header."""

import re
from collections.abc import Iterator
from pathlib import Path

from annotate.formats.parsing.bare_rows import bare_layout
from annotate.formats.parsing.columns import ESCAPE, TITLES, find_columns, image_columns
from annotate.formats.parsing.contents import Contents, check_letter_case, fault, three_dimensional
from annotate.formats.parsing.rows import Row, has_x_and_y, unit_of, without_unit
from annotate.formats.parsing.shape_rows import ColumnRoles, read_rows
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
_NO_POINT = re.compile(
    r"((image|img|pixel|voxel)[ _.]?)?(size|resolution|spacing|dpi|scale)|bbox.*"
)

_Coordinates = dict[str, list[tuple[str, str, int]]]
"""For each landmark, its columns: the name as spelled, the axis and the column's index."""


def recognises(source: Source) -> bool:
    if source.options.columns or source.table.find(_coordinates):
        return True
    body = None if source.table.find(has_x_and_y) else source.table.bare_body()
    return body is not None and len(body.columns) > 3


def read(source: Source) -> Contents:
    path, header = source.path, source.table.find(_coordinates)
    if header is None or source.options.columns:
        layout, note = bare_layout(source)
        return Contents(read_rows(source, layout)[0], [note])
    ours = header.cells[: len(HEADER)] == list(HEADER)
    found = _coordinates(header)
    if not ours:
        expected = set(map(name_key, source.template))
        found = {k: v for k, v in found.items() if k in expected or not _NO_POINT.fullmatch(k)}
    if not found:
        raise fault(path, header.line, "no column holds a landmark's coordinate")
    names, columns = _named_columns(path, header, found)
    about = _about_columns(path, header, columns)
    layout = ColumnRoles(columns, about, header.line, header.width, header, names)
    records, notes = read_rows(source, layout)
    return Contents(
        records,
        notes,
        units=unit_of(header.cells[columns[0]]),
        exif="applied" if ours else None,
        empty_is_meant="kind" in about,
    )


def _coordinates(row: Row) -> _Coordinates:
    """The row's coordinate columns, in the style of title that gives the most whole pairs."""
    titles = ["" if cell.startswith(ESCAPE) else without_unit(cell) for cell in row.cells]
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


def _named_columns(
    path: Path, header: Row, coordinates: _Coordinates
) -> tuple[tuple[str, ...], list[int]]:
    names: list[str] = []
    columns: list[int] = []
    for found in coordinates.values():
        name = found[0][0]
        axes = sorted((axis, column) for _, axis, column in found)
        if any(axis == "z" for axis, _ in axes):
            raise three_dimensional(path, header.line)
        if len(axes) > 2:
            check_letter_case(path, header.line, [spelling for spelling, _, _ in found])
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
    further = image_columns(labels, lambda row: _is_coordinate(row.cells[0]))
    coordinates = (f"{name}_{axis}" for name in labels.landmarks for axis in "xy")
    yield from table_lines([[*HEADER, *further, *coordinates]])
    about = zip(*(getattr(labels, name).tolist() for name in HEADER), strict=True)
    yield from table_lines(
        [
            labels.images[image],
            *rest,
            *(cells[image] for cells in further.values()),
            *points.ravel().tolist(),
        ]
        for (image, *rest), points in zip(about, labels.points, strict=True)
    )


def _is_coordinate(title: str) -> bool:
    title = without_unit(title)
    return title.lower() in ("x", "y") or any(style.fullmatch(title) for style in _STYLES)


WRITER = Writer(lambda labels, out: {out: _text(labels)}, keeps_metadata=True)
