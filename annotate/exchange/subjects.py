"""Who or what each image shows: from a pattern on its name, or from a table."""

import re
from collections.abc import Sequence
from pathlib import Path

from aam.errors import TruemarkError
from annotate.dataset.image_columns import SUBJECT, read_image_columns
from annotate.formats.parsing.format import TABLE_SUFFIXES
from annotate.labels import name_key
from annotate.text.wording import listed


def read_subjects(pattern_or_table: str, names: Sequence[str]) -> dict[str, str]:
    """A table has the columns `image` and `subject`. A pattern is a regular expression whose
    first group, or else whole match, is the subject. Every image must get one.
    """
    if pattern_or_table.lower().endswith(TABLE_SUFFIXES):
        subjects = _from_table(Path(pattern_or_table), names)
    else:
        subjects = _from_pattern(pattern_or_table, names)
    if missing := [name for name in names if not subjects.get(name)]:
        raise TruemarkError(f"{pattern_or_table} gives no subject for {listed(missing)}.")
    return subjects


def _from_pattern(pattern: str, names: Sequence[str]) -> dict[str, str]:
    try:
        expression = re.compile(pattern)
    except re.error as error:
        raise TruemarkError(f"{pattern} is not a regular expression: {error}.") from error
    matches = ((name, expression.search(name)) for name in names)
    return {name: match[min(expression.groups, 1)] for name, match in matches if match}


def _from_table(path: Path, names: Sequence[str]) -> dict[str, str]:
    cells, _ = read_image_columns(path, names)
    if SUBJECT not in next(iter(cells.values())):
        raise TruemarkError(f"{path} needs a header with the columns `image` and `subject`.")
    spelling: dict[str, str] = {}
    return {
        name: spelling.setdefault(name_key(row[SUBJECT]), row[SUBJECT])
        for name, row in cells.items()
    }
