"""Excel and OpenDocument workbooks, whose sheets are then read as any other table."""

import csv
import io
import re
import zipfile
from pathlib import Path
from typing import Any

from annotate.formats.parsing.archive import ARCHIVE_ERRORS, open_archive
from annotate.formats.parsing.contents import MAX_POINTS, fault
from annotate.text.decoding import read_bytes

_LAST_CELL = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')


def workbook_sheets(path: Path) -> dict[str, str]:
    """Each sheet that is not empty, by name, as tab-separated text with a line for each row."""
    from python_calamine import CalamineError, CalamineWorkbook

    content = io.BytesIO(read_bytes(path))
    try:
        if zipfile.is_zipfile(content):
            _check_extent(path, open_archive(path))
        content.seek(0)
        book = CalamineWorkbook.from_filelike(content)
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False, preserve_errors=True
            )
            for name in book.sheet_names
        }
    except (CalamineError, *ARCHIVE_ERRORS) as error:
        raise fault(path, "", f"this is not a workbook that can be read ({error})") from None
    return {name: _text(rows) for name, rows in sheets.items() if rows}


def _check_extent(path: Path, archive: zipfile.ZipFile) -> None:
    """A sheet is held as a full grid, so one stray cell in a far corner would take all memory."""
    for name in archive.namelist():
        with archive.open(name) as member:
            last = _LAST_CELL.search(member.read(4000))
        if last:
            places = enumerate(reversed(last[1]))
            columns = sum((letter - ord("A") + 1) * 26**place for place, letter in places)
            if columns * int(last[2]) > MAX_POINTS:
                cell = (last[1] + last[2]).decode()
                raise fault(path, "", f"a sheet reaches to cell {cell}; delete what is not data")


def _text(rows: list[list[Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        # A workbook holds every number as a float, but the specimen 7 is not called 7.0.
        return int(value) if value.is_integer() else value
    # An error such as #REF! must not pass for an empty cell.
    return getattr(value, "value", value)
