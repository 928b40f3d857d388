"""CSV that is safe to open in a spreadsheet: no text in it is taken for a formula."""

import re
from collections.abc import Iterable, Iterator, Sequence

# Apostrophes before the sign are matched too, so that the guard can be taken off again exactly.
_FORMULA = re.compile(r"'*\s*[=+\-@]")
_NEEDS_QUOTES = re.compile(r'[",;\t\n\r]')


def table_lines(rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """Pass numbers as numbers: the text "-1" would be guarded."""
    return (",".join(map(cell, row)) + "\n" for row in rows)


def cell(value: object) -> str:
    """None and NaN are empty, truth values are `true` and `false`, and text is guarded."""
    if not isinstance(value, str):
        return "" if value is None or value != value else str(value).lower()
    text = f"'{value}" if _FORMULA.match(value) else value
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def cell_text(text: str) -> str:
    """The text that `cell` was given, from what a CSV parser read."""
    text = text.strip()
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
