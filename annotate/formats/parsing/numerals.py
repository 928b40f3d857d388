"""Numbers as people and spreadsheets write them."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from aam.arrays import Floats
from aam.errors import Remedy
from annotate.formats.parsing.contents import fault, three_dimensional

MAX_COORDINATE = 1e9
MISSING = frozenset(("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "?"))

_HALF_A_POINT = "a point has only one of x and y"
_PLAIN = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,'\u2019\s])\d{3}(\1\d{3})*((?!\1)[.,]\d*)?")
_THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9]\d?[.,]\d{3}")


def number(text: str) -> float | None:
    """NaN for a missing value, None for text. A lone comma is a decimal mark."""
    if text.replace(".", "", 1).isdecimal():
        return float(text)
    text = text.strip().replace("\u2212", "-")
    if _PLAIN.fullmatch(text):
        return float(text.replace(",", "."))
    if grouped := _GROUPED.fullmatch(text):
        return float(text.replace(grouped[1], "").replace(",", "."))
    return np.nan if text.casefold() in MISSING else None


def is_number(text: str) -> bool:
    value = number(text)
    return value is not None and value == value


def read_points(
    path: Path,
    cells: Sequence[str],
    lines: Sequence[int],
    *,
    dots_may_group: bool = False,
    decimal: str | None = None,
) -> Floats:
    """(N, 2) from x, y, x, y ... The cells are spread evenly over `lines`, for messages."""

    def line_of(index: int) -> int:
        return lines[int(index) * len(lines) // len(cells)]

    if decimal:
        cells = [_with_decimal_point(cell, decimal) for cell in cells]
    filled = cells if all(cells) else [cell or "nan" for cell in cells]
    try:
        values = np.fromiter(map(float, filled), float, len(cells))
        doubtful = "." if dots_may_group else ""
    except ValueError:
        parsed = [number(cell) for cell in cells]
        if None in parsed:
            at = parsed.index(None)
            raise fault(path, line_of(at), f"'{cells[at][:40]}' is not a number") from None
        values = np.array(parsed, float)
        doubtful = ",." if dots_may_group or any("," in cell for cell in cells) else ""

    for mark in "" if decimal else doubtful:
        if (found := _may_be_thousands(cells, values, mark)) is not None:
            cause = f"the '{mark}' in '{cells[found]}' could mark thousands or decimals"
            raise fault(path, line_of(found), cause, Remedy("To name the decimal mark", "decimal"))
    if (huge := np.abs(values) > MAX_COORDINATE).any():
        at = int(huge.argmax())
        raise fault(path, line_of(at), f"'{cells[at][:40]}' is too large for a coordinate")
    missing = np.isnan(values).reshape(-1, 2)
    if (half := missing[:, 0] != missing[:, 1]).any():
        raise fault(path, line_of(2 * int(half.argmax())), _HALF_A_POINT)
    return values.reshape(-1, 2)


def check_whole_points(path: Path, place: str, points: Floats) -> None:
    """Refuse (..., 2) points of which one is half missing."""
    if (np.isnan(points).sum(-1) == 1).any():
        raise fault(path, place, _HALF_A_POINT)


def read_point_lines(path: Path, lines: Sequence[tuple[int, str]]) -> Floats:
    """(N, 2) from numbered lines of x and y."""
    blocks: list[Floats] = [np.zeros((0, 2))]
    for start in range(0, len(lines), 10_000):
        numbers, texts = zip(*lines[start : start + 10_000], strict=True)
        cells: list[str] = []
        for line, text in zip(numbers, texts, strict=True):
            pair = text.replace(", ", " ").replace(";", " ").split()
            pair = pair[0].split(",") if len(pair) == 1 else pair
            if len(pair) != 2:
                if len(pair) == 3 and all(map(is_number, pair)):
                    raise three_dimensional(path, line)
                raise fault(path, line, f"'{text[:40]}' is not an x and a y")
            cells += pair
        blocks.append(read_points(path, cells, numbers))
    return np.concatenate(blocks)


def _with_decimal_point(cell: str, decimal: str) -> str:
    """The other mark may only separate thousands; elsewhere, the cell is left as no number."""
    other = "," if decimal == "." else "."
    if other not in cell:
        return cell.replace(decimal, ".")
    grouped = _GROUPED.fullmatch(cell.strip())
    if grouped and grouped[1] == other:
        return cell.replace(other, "").replace(decimal, ".")
    return f"{cell} (with '{decimal}' as the decimal mark)"


def _may_be_thousands(cells: Sequence[str], values: Floats, mark: str) -> int | None:
    """Where `1,285` stands among numbers like `686`, and nothing shows the mark to be decimal."""
    first = None
    for index, cell in enumerate(cells):
        if mark in cell and cell.rfind(mark) == max(cell.rfind("."), cell.rfind(",")):
            if not _THOUSANDS_OR_DECIMALS.fullmatch(cell.strip()):
                return None
            first = index if first is None else first
    return first if (np.abs(values) >= 100).any() else None
