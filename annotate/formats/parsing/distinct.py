"""The distinct values of a long table's columns, so that each is interpreted only once."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from aam.arrays import Ints
from annotate.formats.parsing.sheet import Block
from annotate.text.spreadsheet import cell_text


class DistinctValues:
    """Numbers the values of some columns, block by block."""

    def __init__(self, columns: Iterable[int]) -> None:
        self._columns = list(columns)
        self._numbers: dict[Hashable, int] = defaultdict(count().__next__)
        self._of_rows: list[Ints] = []

    def add(self, block: Block) -> None:
        columns = [block.column(column) for column in self._columns]
        if all(column.count(column[0]) == len(column) for column in columns):
            number = self._numbers[self._key([column[0] for column in columns])]
            self._of_rows.append(np.full(len(block.lines), number, np.int32))
            return
        values = columns[0] if len(columns) == 1 else zip(*columns, strict=True)
        numbers = map(self._numbers.__getitem__, values)
        self._of_rows.append(np.fromiter(numbers, np.int32, len(block.lines)))

    @staticmethod
    def _key(cells: list[str]) -> Hashable:
        return cells[0] if len(cells) == 1 else tuple(cells)

    @cached_property
    def codes(self) -> Ints:
        """For each row, the number of its value. To be asked after the last block."""
        return np.concatenate(self._of_rows)

    def values(self, lines: Ints) -> Iterator[tuple[int, Any]]:
        """Each distinct value as a tuple of cells, with the line where it first stands."""
        first = np.maximum.accumulate(self.codes).searchsorted(
            np.arange(len(self._numbers), dtype=np.int32)
        )
        values = ((value,) if isinstance(value, str) else value for value in self._numbers)
        return zip(lines[first].tolist(), values, strict=True)

    def cells(self, rows: Ints) -> list[str]:
        """The text of a single column in these rows."""
        values = list(self._numbers)
        return [cell_text(str(values[n])) for n in self.codes[rows].tolist()]

    def same(self, others: Ints) -> bool:
        """Whether every row has the value of the row that `others` gives for it."""
        numbers = self.codes
        return bool((numbers == numbers[others]).all())

    def spread(self, meanings: Sequence[int]) -> Ints:
        """For each row, the meaning of its value."""
        return np.array(meanings)[self.codes]
