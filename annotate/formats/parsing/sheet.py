"""Tables as people save them: any separator, with titles, comments, blank rows and padding."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from aam.arrays import Floats
from aam.errors import Remedy
from aam.progress import Progress, silent
from annotate.formats.parsing.contents import fault
from annotate.formats.parsing.format import WORKBOOK_SUFFIXES
from annotate.formats.parsing.numerals import read_points
from annotate.formats.parsing.rows import (
    Row,
    is_comment,
    is_data,
    is_units,
    lacks_first_title,
    plausibility,
    summary_rows,
)
from annotate.formats.parsing.workbook import workbook_sheets
from annotate.images.names import without_suffix
from annotate.text.decoding import read_text
from annotate.text.spreadsheet import cell_text

HEAD_ROWS = 60
_SEPARATORS = ("\t", ";", ",", "|", " ")
_SEPARATOR_NAMES = {"tab": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_PART_LENGTH = 2**16
_HEAD_CELLS = 200_000
_LETTER = re.compile("[A-Za-z]")


class Block(NamedTuple):
    """Rows of equal length, as one list of cells, and the line of each."""

    lines: Sequence[int]
    cells: list[str]
    width: int

    @property
    def rows(self) -> list[list[str]]:
        return [self.cells[n : n + self.width] for n in range(0, len(self.cells), self.width)]

    def column(self, index: int) -> list[str]:
        return self.cells[index :: self.width]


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
        self._separator = marks[0]
        if len(marks) > 1:
            self._separator = max(marks, key=lambda mark: plausibility(heads[mark], mark))
        self.head = heads[self._separator]
        """The first rows that are not blank."""
        self.worded = [row for row in self.head if _LETTER.search("".join(row.cells))]

    def find(self, is_header: Callable[[Row], object]) -> Row | None:
        """The first row that is such a header, with a title for every column of the data."""
        header = next(filter(is_header, self.worded), None)
        if header and lacks_first_title(header, self.rows_below(header.line)):
            return Row(header.line, ["", *header.cells], header.width + 1)
        return header

    def rows_below(self, line: int) -> list[Row]:
        """Those of `head`."""
        return [row for row in self.head if row.line > line]

    def bare_body(self, *, ignore_header: bool = False) -> Body | None:
        """Rows of numbers, perhaps after a name, with nothing above that could be their header."""
        first = next(filter(is_data, self.head), None)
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
        for lines, text in self._parts(after):
            block = self._split(lines, text, width) if last else None
            if block is None or not _is_regular(block, titles):
                block = self._tidied(self._parsed(lines.start, text), width, titles, after + 1)
            if block.lines:
                yield block
                last = block
        if last and (count := summary_rows(last.rows)):
            cause = "this looks like a summary of the rows above; delete it"
            raise fault(self.path, last.lines[-count], cause)

    def points(self, block: Block, columns: Sequence[int]) -> Floats:
        """(rows, V, 2) from the columns of x, y, x, y ..."""
        cells = [""] * (len(block.lines) * len(columns))
        for place, column in enumerate(columns):
            cells[place :: len(columns)] = block.column(column)
        points = read_points(
            self.path,
            cells,
            block.lines,
            dots_may_group=self._separator == ";",
            decimal=self._decimal,
        )
        return points.reshape(len(block.lines), -1, 2)

    def numbers(self, block: Block, columns: Sequence[int]) -> Floats:
        """(rows, columns) of values that are not coordinates, read by the same rules."""
        return self.points(block, np.repeat(columns, 2).tolist())[..., 0]

    def _parts(self, after: int) -> Iterator[tuple[range, str]]:
        """The text below a line, in whole rows: few enough at a time to stay in the cache."""
        task, start, line = f"Reading {self.path.name}", 0, after + 1
        for _ in range(after):
            start = self._text.find("\n", start) + 1 or len(self._text)
        while start < len(self._text):
            self._progress(task, start, len(self._text))
            end = self._text.find("\n", start + _PART_LENGTH) + 1 or len(self._text)
            if '"' in self._text[start:end]:
                end = self._end_of_row(start, end)
            text = self._text[start:end].removesuffix("\n")
            lines = range(line, line + text.count("\n") + 1)
            yield lines, text
            start, line = end, lines.stop

    def _end_of_row(self, start: int, end: int) -> int:
        """The first from `end` on, since a quoted cell may hold line breaks."""
        lines = _Lines(self._text, start)
        with suppress(csv.Error):
            for _ in _reader(lines, self._separator):
                if lines.position >= end:
                    break
        return max(lines.position, end)

    def _split(self, lines: range, text: str, width: int) -> Block | None:
        """Several times as quick as parsing, for rows that are all whole and have no quotes."""
        if '"' in text or self._separator == " ":
            return None
        cells = text.replace("\n", f"{self._separator}\n{self._separator}").split(self._separator)
        ends = slice(width, None, width + 1)
        if len(cells) != len(lines) * (width + 1) - 1 or cells[ends].count("\n") != len(lines) - 1:
            return None
        del cells[ends]
        return Block(lines, cells, width)

    def _parsed(self, line: int, text: str) -> Iterator[tuple[int, list[str]]]:
        """Each row, with the line on which it begins."""
        reader, begins = _reader(io.StringIO(text), self._separator), line
        try:
            for row in reader:
                yield begins, row
                begins = line + reader.line_num
        except csv.Error as error:
            raise fault(self.path, begins, f"broken quotation marks or cell ({error})") from None

    def _tidied(
        self, rows: Iterable[tuple[int, list[str]]], width: int, titles: list[str], units_line: int
    ) -> Block:
        lines, cells = [], []
        for line, row in rows:
            if not "".join(row).strip() or is_comment(row):
                continue
            if titles and (row[: len(titles)] == titles or (line == units_line and is_units(row))):
                continue
            lines.append(line)
            cells += row if len(row) == width else self._padded(row, width, line)
        return Block(lines, cells, width)

    def _padded(self, row: list[str], width: int, line: int) -> list[str]:
        if "".join(row[width:]).strip():
            cause = f"{len(row)} cells, but the table has {width} columns"
            raise fault(self.path, line, cause, Remedy("If they are split wrongly", "separator"))
        if len(row) == 1 and without_suffix(row[0]) == row[0]:
            raise fault(self.path, line, f"'{row[0][:40]}' is not a row of the table")
        return row[:width] + [""] * (width - len(row))

    def _head(self, separator: str) -> list[Row]:
        reader, head = _reader(_Lines(self._text), separator), []
        # A wrong separator trips over quotation marks; with the right one, `blocks` reports it.
        with suppress(csv.Error):
            rows = (row for row in reader if "".join(row).strip() and not is_comment(row))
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


class _Lines:
    """Those of a text from some position, without a copy of it, and how far they have got."""

    def __init__(self, text: str, position: int = 0) -> None:
        self._text, self.position = text, position

    def __iter__(self) -> Iterator[str]:
        while (start := self.position) < len(self._text):
            self.position = self._text.find("\n", start) + 1 or len(self._text)
            yield self._text[start : self.position]


def _reader(lines: Iterable[str], separator: str) -> Any:
    tidied = map(str.strip, lines) if separator == " " else lines
    return csv.reader(tidied, delimiter=separator, skipinitialspace=True, strict=True)


def read_sheet(path: Path) -> Sheet:
    """A text table, or the first sheet of a workbook that is not empty."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return Sheet(path, next(iter(workbook_sheets(path).values()), ""), silent, "tab")
    return Sheet(path, read_text(path), silent)


def _is_regular(block: Block, titles: list[str]) -> bool:
    """A quick proof that no row needs tidying."""
    firsts = set(map(str.strip, set(block.column(0))))
    return firsts.isdisjoint(["", *titles[:1]]) and not any(
        first.startswith(("#", "```")) for first in firsts
    )
