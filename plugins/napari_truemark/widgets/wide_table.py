"""A table whose columns are dealt out to tabs where they would not fit side by side."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from qtpy.QtCore import QSignalBlocker, Qt
from qtpy.QtWidgets import QTabBar, QVBoxLayout, QWidget

from annotate.tables import Column, Table
from napari_truemark.widgets.controls import as_tooltip
from napari_truemark.widgets.table_view import TableView

_WIDEST_TEXT, _SCROLL_BAR = 124, 18


class WideTable(QWidget):
    """The columns that say what a row is stay in sight on every tab."""

    def __init__(self) -> None:
        super().__init__()
        self.view, self.pages = TableView(), QTabBar()
        self.view.fill_spare_height()
        self.pages.setStyleSheet("QTabBar::tab { padding: 2px 6px; min-width: 0 }")
        self.pages.setShape(QTabBar.Shape.RoundedSouth)
        self.pages.setDrawBase(False)
        self.pages.setExpanding(False)
        self.pages.setElideMode(Qt.TextElideMode.ElideRight)
        self.pages.hide()
        self.pages.currentChanged.connect(self._turn_page)
        self._table: Table | None = None
        self._kept: list[Column] = []
        self._others: list[Column] = []
        self._pages: list[list[Column]] = []
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.view, 1)
        layout.addWidget(self.pages)

    def show_table(
        self, table: Table | None, kept: Sequence[str] = (), first: Sequence[str] = ()
    ) -> None:
        """kept: the keys of the columns for every tab; by default the first. first: the next."""
        shown = {column.key: column for column in table.shown} if table is not None else {}
        self._table = table
        self._kept = [shown.pop(key) for key in kept or list(shown)[:1] if key in shown]
        self._others = [shown[key] for key in dict.fromkeys([*first, *shown]) if key in shown]
        self._deal()
        self._show_page()

    def resizeEvent(self, event: Any) -> None:
        """Deal the columns out again."""
        if self._deal():
            self._turn_page()

    def _deal(self) -> bool:
        """Returns whether the tabs have changed."""
        room = self.width() - _SCROLL_BAR - sum(map(self._width, self._kept))
        pages: list[list[Column]] = [[]]
        used = 0
        for column in self._others:
            width = self._width(column)
            if pages[-1] and used + width > room:
                pages.append([])
                used = 0
            pages[-1].append(column)
            used += width
        changed, self._pages = _titles(pages) != _titles(self._pages), pages
        if changed:
            with QSignalBlocker(self.pages):
                while self.pages.count():
                    self.pages.removeTab(0)
                for number, titles in enumerate(_titles(pages)):
                    name = "More columns" if number else "Main columns"
                    if number and len(pages) > 2:
                        name = f"More: {titles[0].replace('&', '&&')} …"
                    self.pages.setTabToolTip(self.pages.addTab(name), as_tooltip(", ".join(titles)))
            self.pages.setVisible(len(pages) > 1)
        return changed

    def _width(self, column: Column) -> int:
        """With its heading on two lines."""
        cells = self.view.cell_width(column, range(len(column.values)))
        heading = self.view.heading_width(column)
        return max(cells if column.format else min(cells, _WIDEST_TEXT), heading)

    def _show_page(self) -> None:
        columns = (*self._kept, *self._pages[max(self.pages.currentIndex(), 0)])
        self.view.show_table(None if self._table is None else replace(self._table, columns=columns))

    def _turn_page(self) -> None:
        selection = self.view.selection
        self._show_page()
        self.view.select(selection)


def _titles(pages: list[list[Column]]) -> list[list[str]]:
    return [[column.title for column in page] for page in pages]
