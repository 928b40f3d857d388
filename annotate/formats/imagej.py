"""ImageJ results and other plain lists of points: the columns X and Y, or two bare columns."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from annotate.formats.parsing.columns import TITLES, find_columns, read_cells, unused_columns
from annotate.formats.parsing.contents import Contents, Specimen, fault, three_dimensional
from annotate.formats.parsing.numerals import number
from annotate.formats.parsing.sheet import Row, has_x_and_y, unit_of
from annotate.formats.parsing.source import Source
from annotate.images.names import without_suffix
from annotate.labels import tidy_name
from annotate.text.spreadsheet import cell_text

# Here an `id` numbers the points, not the images.
_ABOUT = TITLES | {"image": tuple(title for title in TITLES["image"] if title != "id")}
_POINT_TITLES = {"x": ("x",), "y": ("y",), "label": ("label", "name"), "slice": ("slice", "frame")}


def recognises(source: Source) -> bool:
    if source.table.find(has_x_and_y):
        return True
    body = source.table.bare_body()
    return body is not None and len(body.columns) <= 3


def read(source: Source) -> Contents:
    header = source.table.find(has_x_and_y)
    return _read_results(source, header) if header else _read_bare(source)


def _read_results(source: Source, header: Row) -> Contents:
    path = source.path
    if "z" in header.keys:
        raise three_dimensional(path, header.line)
    about, columns = find_columns(path, header, _ABOUT), find_columns(path, header, _POINT_TITLES)
    used = {*about.values(), *columns.values()}
    lines, rows, points = source.table.everything(
        header.line, header.width, (columns["x"], columns["y"]), header
    )
    for column, title in enumerate(header.cells):
        values = {row[column] for row in rows}
        if column not in used and len(values) > 1 and any(number(v) is None for v in values):
            cause = f"what the column '{title}' holds is unclear"
            raise fault(
                path, header.line, f"{cause}; call it image, rater or landmark, or delete it"
            )

    groups: dict[tuple[Any, ...], list[int]] = {}
    labels = [cell_text(row[columns["label"]]) if "label" in columns else "" for row in rows]
    for index, (row, label) in enumerate(zip(rows, labels, strict=True)):
        groups.setdefault((_image_in(label), *(row[n] for n in about.values())), []).append(index)
    records = []
    for (image, *cells), members in groups.items():
        line = lines[members[0]]
        if "slice" in columns and len({rows[n][columns["slice"]].strip() for n in members}) > 1:
            raise fault(path, line, "the points lie on several slices of a stack, so they are 3-D")
        given = ({"image": image} if image else {}) | dict(zip(about, cells, strict=True))
        names = () if image else point_names(path, line, [labels[n] for n in members])
        fields = read_cells(source, line, given.items())
        records.append(Specimen(f"line {line}", points=points[members], names=names, **fields))
    return Contents(
        records, unused_columns(header, used), units=unit_of(header.cells[columns["x"]])
    )


def _image_in(label: str) -> str:
    """ImageJ labels a point `wing.tif`, or `wing.tif:0123-0456` with the name of its selection."""
    return next((part for part in (label, *label.split(":")) if without_suffix(part) != part), "")


def point_names(path: Path, line: int, labels: Sequence[str]) -> tuple[str, ...]:
    """The labels as landmark names; nothing if all are alike, and so name something else."""
    names = tuple(tidy_name(cell_text(label)) for label in labels)
    if len(set(names)) <= 1:
        return ()
    if not all(names) or len(set(names)) < len(names):
        cause = "the points' labels are repeated or empty, so they cannot be landmark names"
        raise fault(path, line, f"{cause}; give each a name of its own, or delete the column")
    return names


def _read_bare(source: Source) -> Contents:
    path, body = source.path, source.table.bare_body(ignore_header=True)
    if body is None or len(body.columns) > 3:
        raise fault(path, "", "there are no columns X and Y")
    lines, rows, points = source.table.everything(body.after, body.columns.stop, body.columns[-2:])
    first = [cell_text(row[body.columns[0]]) for row in rows] if len(body.columns) == 3 else []
    if any(map(_image_in, first)):
        raise fault(path, lines[0], "add a header that names the columns, such as image,x,y")
    return Contents([Specimen("", source.image, points, _row_names(path, lines[0], first))])


def _row_names(path: Path, line: int, first: Sequence[str]) -> tuple[str, ...]:
    """Before x and y may stand names or row numbers; other numbers are a third coordinate."""
    numbers = [number(cell) for cell in first]
    if None in numbers:
        return point_names(path, line, first)
    if first and numbers not in ([*range(len(first))], [*range(1, len(first) + 1)]):
        raise three_dimensional(path, line)
    return ()
