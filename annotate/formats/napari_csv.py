"""A napari Points layer saved as CSV: `index,axis-0,axis-1`, where the last axis is x."""

import re

import numpy as np

from annotate.formats.parsing.contents import (
    Contents,
    Specimen,
    fault,
    point_names,
    three_dimensional,
)
from annotate.formats.parsing.numerals import is_number, number
from annotate.formats.parsing.rows import Row
from annotate.formats.parsing.source import Source
from annotate.text.spreadsheet import cell_text


def recognises(source: Source) -> bool:
    return source.table.find(_is_header) is not None


def _is_header(row: Row) -> bool:
    return {"axis_0", "axis_1"} <= set(row.keys)


def read(source: Source) -> Contents:
    path, header = source.path, source.table.find(_is_header)
    if header is None:
        raise fault(path, "", "there are no columns axis-0 and axis-1")
    keys = header.keys
    if "shape_type" in keys:
        raise fault(path, header.line, "this is a Shapes layer; landmarks are read from Points")
    axes = sorted({key for key in keys if re.fullmatch(r"axis_\d", key)})
    *leading, y, x = map(keys.index, axes)
    _, rows, points = source.table.everything(header.line, header.width, (x, y), header)
    if any(len({number(row[n]) for row in rows if is_number(row[n])}) > 1 for n in leading):
        raise three_dimensional(path, header.line)
    if "index" in keys:
        # The rows may have been sorted in a spreadsheet since.
        order = np.argsort([number(row[keys.index("index")]) or 0 for row in rows], kind="stable")
        rows, points = [rows[n] for n in order], points[order]
    titled = [keys.index(title) for title in ("landmark", "name", "label") if title in keys]
    labels = [cell_text(row[titled[0]]) for row in rows] if titled else []
    names = point_names(path, header.line, labels)
    return Contents([Specimen("", source.image, points, names)])
