"""MorphoJ's exported datasets: a table with `Id`, classifiers, sizes and `RawCoord1`, 2, 3 ..."""

import re

import numpy as np

from aam.errors import Caveat, Remedy
from annotate.formats.parsing.columns import TITLES, find_columns
from annotate.formats.parsing.contents import Contents, fault, three_dimensional
from annotate.formats.parsing.numerals import number
from annotate.formats.parsing.rows import Row
from annotate.formats.parsing.shape_rows import ColumnRoles, read_rows
from annotate.formats.parsing.source import Source

_COMPUTED = re.compile(r"(log_)?centroid_size|(raw|proc|symm|asym)coord\d+|(pc|cv)\d+")


def recognises(source: Source) -> bool:
    return source.table.find(_is_header) is not None


def _is_header(row: Row) -> bool:
    return not {"rawcoord1", "proccoord1"}.isdisjoint(row.keys)


def read(source: Source) -> Contents:
    path, header = source.path, source.table.find(_is_header)
    if header is None or "rawcoord1" not in header.keys:
        cause = "only raw coordinates lie on the images; export 'Raw coordinates' from MorphoJ"
        raise fault(path, "", cause)
    keys = header.keys
    numbered = {int(key[8:]): n for n, key in enumerate(keys) if re.fullmatch(r"rawcoord\d+", key)}
    columns = [numbered[position] for position in sorted(numbered)]
    if sorted(numbered) != list(range(1, len(columns) + 1)):
        raise fault(path, header.line, "a RawCoord column is missing")
    if len(columns) % 2 or _size_is_of_three_dimensions(source, header, columns):
        raise three_dimensional(path, header.line)
    computed = frozenset(n for n, key in enumerate(keys) if _COMPUTED.fullmatch(key))
    layout = ColumnRoles(
        columns, find_columns(path, header, TITLES), header.line, header.width, header
    )
    records, notes = read_rows(source, layout, unread=computed)
    text = "MorphoJ keeps the axes and the units of the file that it was given."
    from_tps = Remedy("If that was a TPS file", "y_axis", "up")
    axes = [] if source.options.y_axis else [Caveat("assumed-axes", text, from_tps)]
    return Contents(records, [*notes, *axes], unsaid="y_axis")


def _size_is_of_three_dimensions(source: Source, header: Row, columns: list[int]) -> bool:
    """The table does not say how many coordinates a landmark has, but its centroid size does."""
    rows = source.table.rows_below(header.line)
    if len(columns) % 3 or "centroid_size" not in header.keys or not rows:
        return False
    cells = [*rows[0].cells, *[""] * header.width]
    wanted = [header.keys.index("centroid_size"), *columns]
    values = np.array([number(cells[column]) for column in wanted], float)
    with np.errstate(all="ignore"):
        points = values[1:].reshape(-1, 3)
        return bool(np.isclose(np.linalg.norm(points - points.mean(0)), values[0], rtol=1e-4))
