"""ImageJ results and other plain lists of points: the columns X and Y, or two bare columns."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from annotate.formats.parsing.columns import TITLES, find_columns, read_cells, unused_columns
from annotate.formats.parsing.contents import (
    Contents,
    Specimen,
    fault,
    point_names,
    three_dimensional,
)
from annotate.formats.parsing.numerals import number
from annotate.formats.parsing.rows import Row, has_x_and_y, unit_of
from annotate.formats.parsing.source import Source
from annotate.images.names import without_suffix
from annotate.labels import tidy_name
from annotate.text.spreadsheet import cell_text

AUTOMATIC_NAME = re.compile(r"\d{4,6}(-\d{4,6}){1,2}(-\d+)?")
"""ImageJ calls a selection after its slice and position."""

# Here an `id` numbers the points, not the images.
_ABOUT = TITLES | {"image": tuple(title for title in TITLES["image"] if title != "id")}
_POINT_TITLES = {"x": ("x",), "y": ("y",), "label": ("label", "name"), "slice": ("slice", "frame")}
_NUMBERING = re.compile(
    r"((landmark|lm|point|pt|keypoint|kp|vertex|node|marker)s?[_.]?)?"
    r"(id|idx|index|n|no\.?|nr\.?|num|number|order)?"
)

_Rows = list[list[str]]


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
    lines, rows, points = source.table.everything(
        header.line, header.width, (columns["x"], columns["y"]), header
    )
    if not header.cells[0] and any(number(row[0]) is None for row in rows):
        columns.setdefault("label", 0)
    used = {*about.values(), *columns.values()}
    _check_unused(path, header, rows, used)

    labels = [cell_text(row[columns["label"]]) if "label" in columns else "" for row in rows]
    slices = [row[columns["slice"]].strip() if "slice" in columns else "" for row in rows]
    images = _images(source, header, labels, slices, named="image" in about)
    groups: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for index, (row, image) in enumerate(zip(rows, images, strict=True)):
        groups[image, *(tidy_name(row[n]) for n in about.values())].append(index)
    numbering, numbers = _numbering(header, rows, used, list(groups.values()))
    is_titled = numbering < len(header.cells) and header.cells[numbering]
    runs_on = len(set(numbers)) == len(numbers) and (len(groups) > 1 or not is_titled)

    records = []
    for (image, *cells), members in groups.items():
        line = lines[members[0]]
        if len({slices[n] for n in members}) > 1 and not image:
            raise fault(path, line, "the points lie on several slices of a stack, so they are 3-D")
        if numbers:
            members = sorted(members, key=numbers.__getitem__)
        names = () if image else point_names(path, line, [labels[n] for n in members])
        if all(AUTOMATIC_NAME.fullmatch(name) for name in names):
            names = () if runs_on or not numbers else tuple(str(numbers[n]) for n in members)
        given = ({"image": image} if image else {}) | dict(zip(about, cells, strict=True))
        fields = read_cells(source, line, given.items())
        records.append(Specimen(f"line {line}", points=points[members], names=names, **fields))
    is_imagej = not header.cells[0] and header.cells[columns["x"]] == "X"
    return Contents(
        records,
        unused_columns(header, used | {numbering} if numbers else used),
        units=unit_of(header.cells[columns["x"]]),
        exif="ignored" if is_imagej else None,
    )


def _check_unused(path: Path, header: Row, rows: _Rows, used: set[int]) -> None:
    for column, title in enumerate(header.cells):
        values = set() if column in used else {row[column] for row in rows}
        if len(values) > 1 and any(number(value) is None for value in values):
            cause = f"what the column '{title}' holds is unclear"
            raise fault(
                path, header.line, f"{cause}; call it image, rater or landmark, or delete it"
            )


def _numbering(
    header: Row, rows: _Rows, used: set[int], groups: list[list[int]]
) -> tuple[int, list[int]]:
    """The column that numbers the points, and its numbers; none if there is no such column.

    Its title says so, or its numbers run from 0 or 1 without a gap. A titled column comes first.
    """
    keys = header.keys + [""] * (header.width - len(header.cells))
    for column in sorted(set(range(len(keys))) - used, key=lambda n: (not keys[n], n)):
        values = [number(row[column]) for row in rows]
        if not rows or not all(value is not None and value.is_integer() for value in values):
            continue
        numbers = [int(value or 0) for value in values]
        counts_up = min(numbers) in (0, 1) and max(numbers) - min(numbers) == len(set(numbers)) - 1
        unique = all(len({numbers[n] for n in group}) == len(group) for group in groups)
        if unique and (_NUMBERING.fullmatch(keys[column]) or (counts_up and max(numbers) > 1)):
            return column, numbers
    return 0, []


def _images(
    source: Source, header: Row, labels: list[str], slices: list[str], *, named: bool
) -> list[str]:
    """The image that each row's label and slice give; empty where they give none.

    A label is `wing.tif`, then the selection's name, then in a stack the slice's own label.
    """
    if not any(labels) and not any(slices):
        return labels
    files = [_image_in(label) for label in labels]
    if named or (len(set(slices)) <= 1 and all(files)):
        return files
    last = [label.rpartition(":")[2] if ":" in label else "" for label in labels]
    pairs = set(zip(slices, last, strict=True))
    names_slices = all(slices) and len(pairs) == len(set(slices)) == len(set(last))
    if names_slices and not any(n in ("", at) or AUTOMATIC_NAME.fullmatch(n) for at, n in pairs):
        return last
    points_on = Counter(zip(files, slices, strict=True))
    if len(points_on) == len(set(files)):
        return files
    if min(points_on.values()) == 1 or len(set(points_on.values())) > 1:
        cause = "the points lie on several slices of a stack, so they are 3-D"
        raise fault(source.path, header.line, cause)
    return [f"{file or source.image}[{n}]" for file, n in zip(files, slices, strict=True)]


def _image_in(label: str) -> str:
    parts = (*reversed(label.split(":")), label) if label[1:2] != ":" else (label,)
    return next((part for part in parts if without_suffix(part) != part), "")


def _read_bare(source: Source) -> Contents:
    path, body = source.path, source.table.bare_body(ignore_header=True)
    if body is None or len(body.columns) > 3:
        raise fault(path, "", "there are no columns X and Y")
    lines, rows, points = source.table.everything(body.after, body.columns.stop, body.columns[-2:])
    first = [cell_text(row[body.columns[0]]) for row in rows] if len(body.columns) == 3 else []
    if any(map(_image_in, first)):
        raise fault(path, lines[0], "add a header that names the columns, such as image,x,y")
    numbers = [number(cell) for cell in first]
    if None in numbers:
        return Contents([Specimen("", source.image, points, point_names(path, lines[0], first))])
    if first:
        points = points[_row_order(path, lines[0], numbers)]
    return Contents([Specimen("", source.image, points)])


def _row_order(path: Path, line: int, numbers: Sequence[float | None]) -> list[int]:
    """Before x and y may stand row numbers, in any order; other numbers are a third coordinate."""
    row_of = {value: row for row, value in enumerate(numbers)}
    first = 0 if 0 in row_of else 1
    if any(value not in row_of for value in range(first, first + len(numbers))):
        raise three_dimensional(path, line)
    return [row_of[value] for value in range(first, first + len(numbers))]
