"""What a row of someone's table is: a header, units, a comment, data or a summary."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from annotate.formats.parsing.numerals import is_number, number

_UNIT = re.compile(r"(?:\s?[(\[]([^()\[\]]{1,12})[)\]]|(?<=[xy])[ _](px|mm))$", re.I)
_UNIT_NAMES = {"\u03bcm": "um", "micron": "um", "microns": "um", "inch": "in", "inches": "in"}


@dataclass(frozen=True)
class Row:
    """One of a table's first rows, with its cells stripped."""

    line: int
    cells: list[str]
    width: int
    """With the empty cells at its end, which `cells` leaves out."""

    @cached_property
    def keys(self) -> list[str]:
        """The cells as column titles: `File Name` gives `file_name`, and `X (px)` gives `x`."""
        return [cell if cell.replace(".", "").isdecimal() else _key(cell) for cell in self.cells]


def has_x_and_y(row: Row) -> bool:
    return {"x", "y"} <= set(row.keys)


def without_unit(title: str) -> str:
    return _UNIT.sub("", title)


def unit_of(title: str) -> str:
    """The unit that a coordinate column's title gives; pixels if it gives none."""
    found = _UNIT.search(title)
    unit = (found[1] or found[2]).strip().casefold() if found else "px"
    return "px" if unit.startswith(("px", "pix")) else _UNIT_NAMES.get(unit, unit)


def lacks_first_title(header: Row, rows: list[Row]) -> bool:
    """R's `write.table` and CelebA's lists give no title to the names in the first column."""
    if {row.width for row in rows} != {header.width + 1}:
        return False
    if all(len(row.cells) <= header.width for row in rows):
        return False
    first = [row.cells[0] for row in rows]
    numbered = first == [str(count) for count in range(1, len(rows) + 1)]
    # Otherwise the column with no title could be the last: so the first title must be a coordinate.
    named = all(not is_number(cell) or re.match(r"0\d", cell) for cell in first)
    return numbered or (named and bool(re.search(r"(?<![a-z])[xy](?![a-z])", header.keys[0])))


def is_units(row: list[str]) -> bool:
    return all(cell.strip("()[] ").lower() in ("", "-", "px", "pixel", "pixels") for cell in row)


def is_data(row: Row) -> bool:
    values = [number(cell) for cell in row.cells if cell]
    words = values.count(None)
    return len(values) > 2 * words


def summary_rows(rows: list[list[str]]) -> int:
    """How many of the last rows are a spreadsheet's totals, or ImageJ's summary."""
    words = [
        next((cell.strip(" :").lower() for cell in row[:2] if number(cell) is None), "")
        for row in rows[-4:]
    ]
    if words == ["mean", "sd", "min", "max"]:
        return 4
    first = next(filter(None, rows[-1])).strip(" :").lower()
    return int(first in ("total", "totals", "grand total", "sum", "mean", "average"))


def is_comment(row: list[str]) -> bool:
    return row[0].startswith(("#", "```")) and not any(map(is_number, row[1:])) and not _titled(row)


def plausibility(head: list[Row], separator: str) -> float:
    """The right separator sets numbers free, and leaves no other separator inside the cells."""
    score = 0.0
    for row in head[:4] + head[4:][-6:]:
        cells = row.cells[:40]
        text = [cell for cell in cells if not is_number(cell)]
        leftover = any(mark in cell for cell in text for mark in ",;\t")
        leftover |= separator == " " and any(cell.endswith(",") for cell in cells)
        if leftover:
            score -= 1
        # Names hold spaces and numbers, so a space counts only where it splits the row cleanly.
        if len(row.cells) > 1 and not (leftover and separator == " "):
            score += len(cells) - len(text) + 0.01
    return score if head else -float("inf")


@lru_cache(1024)
def _key(title: str) -> str:
    return re.sub(r"[\s_-]+", "_", without_unit(title).casefold().lstrip("# "))


def _titled(row: list[str]) -> bool:
    """Whether a row has a coordinate's title, as in the `# x,y` that numpy writes."""
    return any(re.search(r"(?<![a-z])y\d*$", cell.strip(), re.I) for cell in row[1:])
