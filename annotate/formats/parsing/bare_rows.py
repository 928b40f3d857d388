"""Which numbers are the coordinates, in a row for each labelling with no titles to say so."""

import re
from collections.abc import Sequence

import numpy as np

from aam.arrays import Floats
from aam.errors import Caveat, Remedy
from annotate.formats.parsing.columns import TITLES, find_columns
from annotate.formats.parsing.contents import fault
from annotate.formats.parsing.numerals import number
from annotate.formats.parsing.shape_rows import ColumnRoles
from annotate.formats.parsing.source import Source

CHOOSE_COLUMNS = Remedy("To say which columns hold x1, y1, x2, y2 and so on", "columns")
_OTHER_QUANTITY = re.compile("size|area|length|width|height|class|score|box|weight|mass|scale")
_LARGEST_CODE = 9
_WFLW_EXTRAS = 10
"""After WFLW's points come the four sides of a box and six flags."""


def bare_layout(source: Source) -> tuple[ColumnRoles, Caveat]:
    """The layout, and a note that says how it was taken."""
    path, table = source.path, source.table
    body = table.bare_body(ignore_header=True)
    if body is None:
        raise fault(path, "", "there are no columns like X1, Y1 or name_x, name_y")
    width, rows = body.columns.stop, [row.cells for row in table.rows_below(body.after)]
    cells = [[number(cell) for cell in row] + [np.nan] * (width - len(row)) for row in rows]
    worded = [column for column in body.columns if any(row[column] is None for row in cells)]
    values = np.array(cells, float)
    header = table.find(lambda row: row.line <= body.after and len(row.cells) >= width - 1)

    if source.options.columns:
        first, last = map(int, source.options.columns.split("-"))
        columns = range(first - 1, last)
        if not columns or len(columns) % 2 or last > width:
            cause = f"columns {first} to {last} are not pairs of x and y among its {width} columns"
            raise fault(path, "", cause, CHOOSE_COLUMNS)
        named = [n for n in (*worded, body.columns[0]) if n not in columns][:1]
    else:
        if header and (other := next(filter(_OTHER_QUANTITY.search, header.keys), None)):
            raise fault(path, header.line, f"'{other[:40]}' is no coordinate", CHOOSE_COLUMNS)
        if triples := _triples(values, body.columns, worded):
            named = [n for n in body.columns if n not in triples]
            about = {"image": named[0]} if named else {}
            text = "No coordinate titles: each point is taken as x, y and an unread visibility."
            coordinates = [n for n in triples if n not in triples[2::3]]
            return ColumnRoles(coordinates, about, body.after, width), Caveat(
                "assumed-columns", text
            )
        named, columns = _name_and_numbers(values, body.columns, worded)
        columns = _without_codes(values, columns, len(source.template))
        _check_pairs(source, values, columns)

    about = {"image": named[0]} if named else {}
    if header:
        titled = find_columns(path, header, TITLES)
        about |= {field: column for field, column in titled.items() if column not in columns}
    text = f"No coordinate titles: columns {columns[0] + 1} to {columns.stop} are x1, y1, x2 ..."
    if unread := len(set(body.columns) - {*columns, *about.values()}):
        text += f" The {unread:,} others, such as class codes or a box, are not coordinates."
    note = Caveat("assumed-columns", text, Remedy("For other columns", "columns"))
    return ColumnRoles(columns, about, body.after, width), note


def _triples(values: Floats, columns: range, worded: Sequence[int]) -> range | None:
    """The columns beside the name, if every third holds a visibility flag or a confidence."""
    if len(columns) % 3 == 1:
        columns = columns[:-1] if list(worded) == [columns[-1]] else columns[1:]
    if len(columns) % 3 or len(columns) < 6:
        return None
    points = values[:, columns].reshape(-1, 3)
    is_flag = ((points[:, 2] >= 0) & (points[:, 2] <= 1)) | (points[:, 2] == 2)
    return columns if is_flag.all() and np.mean(points[:, :2] > 10) > 0.5 else None


def _name_and_numbers(
    values: Floats, columns: range, worded: Sequence[int]
) -> tuple[list[int], range]:
    """The column that names the image, if one does, and the columns that are left."""
    first, last = columns[0], columns[-1]
    if list(worded) == [last]:
        flags = values[:, last - 6 : last]
        is_wflw = len(columns) > _WFLW_EXTRAS + 2 and np.isin(flags, (0, 1)).all()
        return [last], columns[: -1 - _WFLW_EXTRAS] if is_wflw else columns[:-1]
    if len(values) == 1 and 2 * values[0, first] == len(columns) - 1:
        return [], columns[1:]
    return ([first], columns[1:]) if first in worded or len(columns) % 2 else ([], columns)


def _without_codes(values: Floats, columns: range, landmarks: int) -> range:
    """Without the run of one-digit class codes that ends every row of some data sets."""
    is_code = np.isin(values[:, columns], range(_LARGEST_CODE + 1)).all(0)
    kept = int(np.flatnonzero(~is_code).max(initial=-1)) + 1
    kept += kept % 2
    codes, rest = len(columns) - kept, values[:, columns[:kept]]
    if codes <= 0 or len(columns) == 2 * landmarks or np.mean(rest > 50 if kept else 0) < 0.75:
        return columns
    # One last point may well lie near the corner, but hardly two, or the same one every time.
    convincing = codes > 2 or codes % 2 or len(values) >= 5 or kept == 2 * landmarks
    return columns[:kept] if convincing else columns


def _check_pairs(source: Source, values: Floats, columns: range) -> None:
    if not columns or len(columns) % 2:
        cause = f"the {len(columns):,} numbers of a row are not pairs of x and y"
        raise fault(source.path, "", cause, CHOOSE_COLUMNS)
    pairs = values[:, columns].reshape(len(values), -1, 2)
    constant = (pairs == pairs[0]).all((0, 2))
    if (
        len(values) >= 3
        and constant.sum() == 1
        and len(constant) > 2
        and pairs[0, constant].min() > 1
    ):
        column = columns[2 * int(constant.argmax())] + 1
        cause = f"columns {column} and {column + 1} are the same in every row, like an image's size"
        raise fault(source.path, "", cause, CHOOSE_COLUMNS)
