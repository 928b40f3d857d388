"""Tables as people save them: any separator, with titles, comments, blank rows and padding."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate, chain, islice
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from aam.arrays import Floats
from aam.errors import Remedy
from aam.progress import Progress, silent
from annotate.formats.parsing.contents import fault
from annotate.formats.parsing.numerals import is_number, number, read_points
from annotate.formats.parsing.workbook import WORKBOOK_SUFFIXES, workbook_sheets
from annotate.images.names import without_suffix
from annotate.text.decoding import read_text
from annotate.text.spreadsheet import cell_text

HEAD_ROWS = 60
_SEPARATORS = ("\t", ";", ",", "|", " ")
_SEPARATOR_NAMES = {"tab": "\t", "space": " ", "comma": ",", "semicolon": ";"}
# Few enough rows to stay in the cache, and to be gone before the garbage collector sees them.
_BLOCK_CELLS = 4000
_HEAD_CELLS = 200_000
_LETTER = re.compile("[A-Za-z]")
_UNIT = re.compile(r"(?:\s?[(\[]([^()\[\]]{1,12})[)\]]|(?<=[xy])[ _](px|mm))$", re.I)
_UNIT_NAMES = {"\u03bcm": "um", "micron": "um", "microns": "um", "inch": "in", "inches": "in"}


class Row(NamedTuple):
    line: int
    cells: list[str]
    width: int
    """With the empty cells at its end, which `cells` leaves out."""

    @property
    def keys(self) -> list[str]:
        """The cells as column titles: `File Name` gives `file_name`, and `X (px)` gives `x`."""
        return list(map(_key, self.cells))


class Block(NamedTuple):
    """Rows of equal length as the parser gave them, and the line of each."""

    lines: Sequence[int]
    rows: list[list[str]]


class Body(NamedTuple):
    """Where the data are in a table that has no header."""

    after: int
    columns: range


class Sheet:
    """A table's text. The separator and the decimal mark are found unless they are given."""

    def __init__(
        self,
        path: Path,
        text: str,
        progress: Progress,
        separator: str | None = None,
        decimal: str | None = None,
    ) -> None:
        self.path, self._text, self._progress, self._decimal = path, text, progress, decimal
        start = text[:100_000]
        marks = [mark for mark in _SEPARATORS if mark in start or mark == ","]
        if separator:
            marks = [_SEPARATOR_NAMES.get(separator, separator)]
        heads = {mark: self._head(mark) for mark in marks}
        self._separator = max(heads, key=lambda mark: _plausibility(heads[mark], mark))
        self.head = heads[self._separator]
        """The first rows that are not blank."""
        self.worded = [row for row in self.head if _LETTER.search("".join(row.cells))]

    def find(self, is_header: Callable[[Row], object]) -> Row | None:
        """The first row that is such a header, with a title for every column of the data."""
        header = next(filter(is_header, self.worded), None)
        if header and _lacks_first_title(header, self.rows_below(header.line)):
            return Row(header.line, ["", *header.cells], header.width + 1)
        return header

    def rows_below(self, line: int) -> list[Row]:
        """Those of `head`."""
        return [row for row in self.head if row.line > line]

    def bare_body(self, *, ignore_header: bool = False) -> Body | None:
        """Rows of numbers, perhaps after a name, with nothing above that could be their header."""
        first = next(filter(_is_data, self.head), None)
        if first is None:
            return None
        rows = [row.cells for row in self.head if row.line >= first.line and row.cells]
        start = min(next(n for n, cell in enumerate(cells) if cell) for cells in rows)
        columns = range(start, max(map(len, rows)))
        above = (row.cells for row in self.head if row.line < first.line)
        titled = not ignore_header and any(len(cells) == columns.stop for cells in above)
        return None if titled or len(columns) < 2 else Body(first.line - 1, columns)

    def everything(
        self, after: int, width: int, xy: Sequence[int], header: Row | None = None
    ) -> tuple[list[int], list[list[str]], Floats]:
        """The lines, rows and (N, 2) points of a table that has a row per point."""
        blocks = list(self.blocks(after, width, header))
        lines = [line for block in blocks for line in block.lines]
        rows = [row for block in blocks for row in block.rows]
        points = [self.points(block, xy)[:, 0] for block in blocks]
        return lines, rows, np.concatenate([np.zeros((0, 2)), *points])

    def blocks(self, after: int, width: int, header: Row | None = None) -> Iterator[Block]:
        """The rows below a line, padded to `width`. A repeat of the header is passed over."""
        titles = header.cells if header else []
        last = None
        for block in self._raw_blocks(after, _BLOCK_CELLS // width + 1):
            if last is None or not _is_regular(block, width, titles):
                block = self._tidied(block, width, titles, after + 1)
            if block.rows:
                yield block
                last = block
        if last and (count := _summary_rows(last.rows)):
            cause = "this looks like a summary of the rows above; delete it"
            raise fault(self.path, last.lines[-count], cause)

    def points(self, block: Block, columns: Sequence[int]) -> Floats:
        """(rows, V, 2) from the columns of x, y, x, y ..."""
        cells = list(chain.from_iterable(map(itemgetter(*columns), block.rows)))
        points = read_points(
            self.path,
            cells,
            block.lines,
            dots_may_group=self._separator == ";",
            decimal=self._decimal,
        )
        return points.reshape(len(block.rows), -1, 2)

    def _raw_blocks(self, after: int, size: int) -> Iterator[Block]:
        task, total = f"Reading {self.path.name}", self._text.count("\n") + 1
        reader = self._reader(self._separator, after)
        while True:
            start = after + reader.line_num + 1
            rows: list[list[str]] = []
            self._progress(task, start - 1, total)
            try:
                rows.extend(islice(reader, size))
            except csv.Error as error:
                cause = f"broken quotation marks or cell ({error})"
                raise fault(self.path, _first_lines(start, rows)[-1], cause) from None
            if not rows:
                return
            lines = range(start, after + reader.line_num + 1)
            yield Block(lines if len(lines) == len(rows) else _first_lines(start, rows)[:-1], rows)

    def _tidied(self, block: Block, width: int, titles: list[str], units_line: int) -> Block:
        lines, rows = [], []
        for line, row in zip(*block, strict=True):
            if not "".join(row).strip() or _is_comment(row):
                continue
            if titles and (row[: len(titles)] == titles or (line == units_line and _is_units(row))):
                continue
            lines.append(line)
            rows.append(row if len(row) == width else self._padded(row, width, line))
        return Block(lines, rows)

    def _padded(self, row: list[str], width: int, line: int) -> list[str]:
        if "".join(row[width:]).strip():
            cause = f"{len(row)} cells, but the table has {width} columns"
            raise fault(self.path, line, cause, Remedy("If they are split wrongly", "separator"))
        if len(row) == 1 and without_suffix(row[0]) == row[0]:
            raise fault(self.path, line, f"'{row[0][:40]}' is not a row of the table")
        return row[:width] + [""] * (width - len(row))

    def _reader(self, separator: str, after: int = 0) -> Any:
        lines = islice(chain.from_iterable(map(io.StringIO, _pieces(self._text))), after, None)
        tidied = map(str.strip, lines) if separator == " " else lines
        return csv.reader(tidied, delimiter=separator, skipinitialspace=True, strict=True)

    def _head(self, separator: str) -> list[Row]:
        reader, head = self._reader(separator), []
        # A wrong separator trips over quotation marks; with the right one, `blocks` reports it.
        with suppress(csv.Error):
            rows = (row for row in reader if "".join(row).strip() and not _is_comment(row))
            cells_left = _HEAD_CELLS
            for row in islice(rows, HEAD_ROWS):
                cells = [cell_text(cell) for cell in row[:cells_left]]
                while cells and not cells[-1]:
                    cells.pop()
                head.append(Row(reader.line_num, cells, len(row)))
                cells_left -= len(row)
                if cells_left <= 0:
                    break
        return head


def read_sheet(path: Path) -> Sheet:
    """A text table, or the first sheet of a workbook that is not empty."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return Sheet(path, next(iter(workbook_sheets(path).values()), ""), silent, "tab")
    return Sheet(path, read_text(path), silent)


def has_x_and_y(row: Row) -> bool:
    return {"x", "y"} <= set(row.keys)


def without_unit(title: str) -> str:
    return _UNIT.sub("", title)


def unit_of(title: str) -> str:
    """The unit that a coordinate column's title gives; pixels if it gives none."""
    found = _UNIT.search(title)
    unit = (found[1] or found[2]).strip().casefold() if found else "px"
    return "px" if unit.startswith(("px", "pix")) else _UNIT_NAMES.get(unit, unit)


@lru_cache(1024)
def _key(title: str) -> str:
    return re.sub(r"[\s_-]+", "_", without_unit(title).casefold().lstrip("# "))


def _lacks_first_title(header: Row, rows: list[Row]) -> bool:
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


def _first_lines(start: int, rows: list[list[str]]) -> list[int]:
    """Where each row begins, and the one after them. A quoted cell may hold line breaks."""
    return list(accumulate((1 + "".join(row).count("\n") for row in rows), initial=start))


def _is_regular(block: Block, width: int, titles: list[str]) -> bool:
    """A quick proof that no row needs tidying."""
    return set(map(len, block.rows)) == {width} and not any(
        not first.strip() or first.startswith(("#", "```")) or [first] == titles[:1]
        for first in set(map(itemgetter(0), block.rows))
    )


def _is_units(row: list[str]) -> bool:
    return all(cell.strip("()[] ").lower() in ("", "-", "px", "pixel", "pixels") for cell in row)


def _is_data(row: Row) -> bool:
    values = [number(cell) for cell in row.cells if cell]
    words = values.count(None)
    return len(values) > 2 * words


def _summary_rows(rows: list[list[str]]) -> int:
    """How many of the last rows are a spreadsheet's totals, or ImageJ's summary."""
    words = [
        next((cell.strip(" :").lower() for cell in row[:2] if number(cell) is None), "")
        for row in rows[-4:]
    ]
    if words == ["mean", "sd", "min", "max"]:
        return 4
    first = next(filter(None, rows[-1])).strip(" :").lower()
    return int(first in ("total", "totals", "grand total", "sum", "mean", "average"))


def _is_comment(row: list[str]) -> bool:
    return row[0].startswith(("#", "```")) and not any(map(is_number, row[1:])) and not _titled(row)


def _titled(row: list[str]) -> bool:
    """Whether a row has a coordinate's title, as in the `# x,y` that numpy writes."""
    return any(re.search(r"(?<![a-z])y\d*$", cell.strip(), re.I) for cell in row[1:])


def _plausibility(head: list[Row], separator: str) -> float:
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


def _pieces(text: str) -> Iterator[str]:
    """Whole lines, a little at a time: a StringIO of everything takes four bytes a character."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + 2**16) + 1 or len(text)
        yield text[start:end]
        start = end
