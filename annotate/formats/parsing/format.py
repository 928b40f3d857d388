"""A line of the table of formats. Its module is imported on first use, so `--help` stays light."""

from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *WORKBOOK_SUFFIXES)

_imported = cache(import_module)


class Format(NamedTuple):
    """What is known of a format without importing it."""

    title: str
    module_name: str
    suffixes: str
    """Those that its files usually have, with spaces between."""
    written_as: str = ""
    """The suffix of an export; empty if the format is only read."""

    @property
    def module(self) -> Any:
        return _imported(f"annotate.formats.{self.module_name}")
