"""A table of results that the terminal, the panels, the report, CSV and JSON all draw on."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from aam.files import FilePath
from aam.outputs import Output
from annotate.text.spreadsheet import table_lines

P_VALUE = "p-value"
TABLE_OUTPUT = Output("a table of results", (".csv",))


class Estimate(NamedTuple):
    """A mean and its 95% interval; NaN where undefined."""

    mean: float
    low: float = math.nan
    high: float = math.nan


class Column(NamedTuple):
    key: str
    """Its name in CSV and JSON."""
    title: str
    values: Any
    format: str = ""
    """How a number is shown; empty for text."""

    def text(self, row: int) -> str:
        value = self.values[row]
        if isinstance(value, Estimate):
            mean, low, high = (self._shown(number) for number in value)
            return mean if math.isnan(value.low) else f"{mean} ({low} to {high})"
        return self._shown(value)

    def _shown(self, value: Any) -> str:
        if plain(value) is None:
            return "-"
        if self.format == P_VALUE:
            return "< 0.0001" if value < 1e-4 else f"{value:.4f}"
        return format(value, self.format)


@dataclass(frozen=True)
class Table:
    key: str
    title: str
    caption: str
    columns: tuple[Column, ...]

    def __len__(self) -> int:
        return len(self.columns[0].values)

    @property
    def shown(self) -> list[Column]:
        """The columns that have something to say. Files keep them all, for scripts."""
        first, *rest = self.columns
        return [first, *(c for c in rest if any(plain(v) not in (None, "") for v in c.values))]

    def text(self) -> tuple[list[str], list[list[str]]]:
        shown = self.shown
        return [c.title for c in shown], [[c.text(row) for c in shown] for row in range(len(self))]

    def records(self) -> list[dict[str, Any]]:
        flat = dict(self._flat())
        return [dict(zip(flat, row, strict=True)) for row in zip(*flat.values(), strict=True)]

    def csv(self) -> Iterator[str]:
        flat = dict(self._flat())
        return table_lines(chain([list(flat)], zip(*flat.values(), strict=True)))

    def save(self, path: FilePath, overwrite: bool = False) -> None:
        TABLE_OUTPUT.write(path, self.csv(), overwrite)

    def _flat(self) -> Iterable[tuple[str, list[Any]]]:
        for key, _, values, _ in self.columns:
            yield key, [plain(value) for value in values]
            if len(values) and isinstance(values[0], Estimate):
                yield f"{key}_low", [plain(value.low) for value in values]
                yield f"{key}_high", [plain(value.high) for value in values]


def plain(value: Any) -> Any:
    """As JSON can hold it: Python's own types, None for NaN, and an estimate's mean."""
    value = value.mean if isinstance(value, Estimate) else value
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
