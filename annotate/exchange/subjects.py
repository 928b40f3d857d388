"""Who or what each image shows: from a pattern on its name, or from a table."""

import re
from collections.abc import Sequence
from pathlib import Path

from aam.errors import TruemarkError
from aam.progress import silent
from annotate.formats.parsing.sheet import Sheet
from annotate.images.names import ImageNames
from annotate.labels import name_key
from annotate.text.decoding import read_text
from annotate.text.spreadsheet import cell_text
from annotate.text.wording import listed

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt")


def read_subjects(pattern_or_table: str, names: Sequence[str]) -> dict[str, str]:
    """A table has the columns `image` and `subject`. A pattern is a regular expression whose
    first group, or else whole match, is the subject. Every image must get one.
    """
    if pattern_or_table.lower().endswith(_TABLE_SUFFIXES):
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
    table, known = Sheet(path, read_text(path), silent), ImageNames(names)
    header = table.find(lambda row: {"image", "subject"} <= set(row.keys))
    if header is None:
        raise TruemarkError(f"{path} needs a header with the columns `image` and `subject`.")
    columns = [header.keys.index(key) for key in ("image", "subject")]
    subjects: dict[str, str] = {}
    for block in table.blocks(header.line, len(header.cells), header):
        for line, row in zip(block.lines, block.rows, strict=True):
            image, subject = (cell_text(row[column].strip()) for column in columns)
            index, subject = known.find(image), name_key(subject)
            if index is not None and subjects.setdefault(names[index], subject) != subject:
                raise TruemarkError(f"{path}, line {line}: {image} has two subjects.")
    return subjects
