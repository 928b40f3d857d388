"""A table of results that the terminal, the panels, the report, CSV and JSON all draw on."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from itertools import chain
from pathlib import Path
from textwrap import fill
from typing import Any, NamedTuple

import numpy as np

from aam.arrays import Ints
from aam.errors import Caveat
from aam.files import FilePath
from aam.outputs import Output
from annotate.text.markup import latex_table, markdown_table
from annotate.text.spreadsheet import table_lines
from annotate.text.wording import counted

P_VALUE = "p-value"
_ROWS_SHOWN = 30
_AND = " and "
"""Between the names of a cell that holds several, which JSON gives as a list."""
TABLE_OUTPUT = Output("a table of results", (".csv", ".md", ".tex"))


class Estimate(NamedTuple):
    """A mean and its 95% interval; NaN where undefined."""

    mean: float
    low: float = math.nan
    high: float = math.nan


class Column(NamedTuple):
    """A table's values under one heading."""

    key: str
    """Its name in CSV and JSON."""
    title: str
    values: Any
    format: str = ""
    """How a number is shown; empty for text."""

    def text(self, row: int) -> str:
        """One value, rounded for reading."""
        value = self.values[row]
        if isinstance(value, Estimate):
            mean, low, high = (self._shown(number) for number in value)
            return mean if math.isnan(value.low) else f"{mean} ({low} to {high})"
        return self._shown(value)

    def _shown(self, value: Any) -> str:
        if plain(value) is None:
            return "-"
        if isinstance(value, bool | np.bool_):
            return "yes" if value else "no"
        if isinstance(value, tuple):
            return _AND.join(value)
        if self.format == P_VALUE:
            return "< 0.0001" if value < 1e-4 else f"{value:.4f}"
        return format(value, self.format)


@dataclass(frozen=True, repr=False)
class Table:
    """Rows of results, with a title and a caption that says what they mean.

    Printing it rounds the numbers. `records`, `to_pandas` and a saved CSV do not.

    Attributes
    ----------
    key : str
        A fixed name, which is also that of its part of the JSON and of its file in a report.
    title, caption : str
    columns : tuple of Column
        Each has a ``key``, a ``title`` and its ``values``.

    Examples
    --------
    >>> import annotate
    >>> scores = annotate.score(annotate.ground_truth(annotate.open_study("wings").labels()))
    >>> tables = {table.key: table for table in annotate.score_tables(scores)}
    >>> tables["usual_figures"].save("usual-figures.tex")
    >>> tables["scores"].to_pandas()["rank"].tolist()
    [1, 2, 3]
    """

    key: str
    title: str
    caption: str
    columns: tuple[Column, ...]

    def __len__(self) -> int:
        return len(self.columns[0].values)

    def __repr__(self) -> str:
        header, rows = self.text(_ROWS_SHOWN)
        widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in (header, *rows)]
        more = [f"... {counted(len(self), 'row')} in all"] if len(self) > len(rows) else []
        return "\n".join([fill(f"{self.title}. {self.caption}", 100), *lines, *more])

    @property
    def shown(self) -> list[Column]:
        """The columns that have something to say. Files keep them all, for scripts."""
        first, *rest = self.columns
        return [first, *(c for c in rest if any(plain(v) not in (None, "") for v in c.values))]

    def text(self, most: int | None = None) -> tuple[list[str], list[list[str]]]:
        """The header and the first `most` rows, rounded for reading."""
        shown, rows = self.shown, range(len(self))[:most]
        return [c.title for c in shown], [[c.text(row) for c in shown] for row in rows]

    @classmethod
    def joined(cls, tables: Sequence["Table"], names: Sequence[str], key: str = "name") -> "Table":
        """Tables with the same columns, end to end, after a column that says whose each row is."""
        whose = [name for name, table in zip(names, tables, strict=True) for _ in range(len(table))]
        columns = (
            same[0]._replace(values=[value for column in same for value in column.values])
            for same in zip(*(table.columns for table in tables), strict=True)
        )
        return replace(tables[0], columns=(Column(key, key, whose), *columns))

    def take(self, rows: Sequence[int] | Ints) -> "Table":
        """These rows, in this order."""
        columns = (c._replace(values=[c.values[row] for row in rows]) for c in self.columns)
        return replace(self, columns=tuple(columns))

    def to_pandas(self) -> Any:
        """A ``pandas.DataFrame`` of the CSV's columns, unrounded. pandas must be installed."""
        return import_module("pandas").DataFrame(dict(self._flat()))

    def records(self) -> list[dict[str, Any]]:
        """A dict for each row, by the columns' keys, as JSON holds it."""
        flat = dict(self._flat())
        return [dict(zip(flat, row, strict=True)) for row in zip(*flat.values(), strict=True)]

    def csv(self) -> Iterator[str]:
        """The lines of its CSV file."""
        flat = dict(self._flat())
        cells = ([_AND.join(v) if isinstance(v, tuple) else v for v in c] for c in flat.values())
        return table_lines(chain([list(flat)], zip(*cells, strict=True)))

    def save(self, path: FilePath, overwrite: bool = False) -> None:
        """Write it as ``.csv``, ``.md`` or ``.tex``, replacing only our own unless `overwrite`."""
        TABLE_OUTPUT.write(path, self.lines(Path(path).suffix), overwrite)

    def lines(self, suffix: str) -> Iterator[str]:
        """Its content in a file with that suffix. Markdown and LaTeX are rounded for reading."""
        if markup := {".md": markdown_table, ".tex": latex_table}.get(suffix.lower()):
            right = [bool(column.format) for column in self.shown]
            return markup(f"{self.title}. {self.caption}", *self.text(), right)
        return self.csv()

    def _flat(self) -> Iterable[tuple[str, list[Any]]]:
        for key, _, values, _ in self.columns:
            yield key, [plain(value) for value in values]
            if len(values) and isinstance(values[0], Estimate):
                yield f"{key}_low", [plain(value.low) for value in values]
                yield f"{key}_high", [plain(value.high) for value in values]


def notes_json(notes: Sequence[str]) -> dict[str, Any]:
    """The part of every JSON result that says what to beware of."""
    return {
        "caveats": [note.record() for note in notes if isinstance(note, Caveat)],
        "notes": [note.text if isinstance(note, Caveat) else note for note in notes],
    }


def plain(value: Any) -> Any:
    """As JSON can hold it: Python's own types, None for NaN, and an estimate's mean."""
    value = value.mean if isinstance(value, Estimate) else value
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
