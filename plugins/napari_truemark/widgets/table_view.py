"""The one table widget. Cells are made as they scroll into sight."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from qtpy.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QSignalBlocker,
    Qt,
    Signal,
)
from qtpy.QtGui import QColor, QResizeEvent
from qtpy.QtWidgets import QAbstractItemView, QHeaderView, QSizePolicy, QTableView

from annotate.colours import BLUE
from annotate.glossary import explain
from annotate.tables import Column, Table, plain
from napari_truemark.widgets.controls import as_tooltip

_NARROWEST_TEXT = 64
_PADDING = 14
_ROWS_MEASURED = 30


class _Model(QAbstractTableModel):
    edited = Signal(int, int, str)

    def __init__(self) -> None:
        super().__init__()
        self.columns: Sequence[Column] = ()
        self.rows: Sequence[int] = ()
        self.order: list[int] = []
        self.swatches: Sequence[str] = ()
        self.wrapped: set[int] = set()
        """The columns whose headings take two lines."""

    def rowCount(self, parent: Any = None) -> int:
        return len(self.order)

    def columnCount(self, parent: Any = None) -> int:
        return len(self.columns)

    def data(self, index: Any, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        row = self.order[index.row()]
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.EditRole):
            return self.columns[index.column()].text(row)
        if role == Qt.ItemDataRole.ToolTipRole:
            return as_tooltip(self.columns[index.column()].text(row))
        if role == Qt.ItemDataRole.DecorationRole and index.column() == 0 and self.swatches:
            return QColor(self.swatches[row])
        return None

    def flags(self, index: Any) -> Any:
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable

    def setData(self, index: Any, value: Any, role: int = Qt.ItemDataRole.EditRole) -> bool:
        if value != self.data(index):
            self.edited.emit(self.order[index.row()], index.column(), value)
        return True

    def headerData(
        self, section: int, orientation: Any, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return str(section + 1) if role == Qt.ItemDataRole.DisplayRole else None
        if section >= len(self.columns):
            return None
        title = self.columns[section].title
        if role == Qt.ItemDataRole.DisplayRole:
            return "\n".join(_two_lines(title)) if section in self.wrapped else title
        if role == Qt.ItemDataRole.ToolTipRole:
            return as_tooltip(explain(title) or title)
        if role == Qt.ItemDataRole.InitialSortOrderRole and self.columns[section].format:
            return Qt.SortOrder.DescendingOrder.value
        return None

    def sort(self, column: int, order: Any = Qt.SortOrder.AscendingOrder) -> None:
        """By value, not by text, with the rows that have none at the end."""
        self.beginResetModel()
        self.order = list(rows := self.rows)
        if 0 <= column < len(self.columns):
            values = [plain(value) for value in self.columns[column].values]
            known = (row for row in rows if values[row] is not None)
            descending = order == Qt.SortOrder.DescendingOrder
            self.order = sorted(known, key=values.__getitem__, reverse=descending)
            self.order += (row for row in rows if values[row] is None)
        self.endResetModel()


class TableView(QTableView):
    """Whole rows to select. It is `rows` high, or else takes the height that there is.

    If it is `editable`, it emits `edited(row, column, text)`, and its owner shows the result.
    """

    chosen = Signal()
    """The selection changed, or was lost to sorting."""
    reordered = Signal()

    def __init__(self, rows: int | None = None, editable: bool = False) -> None:
        super().__init__()
        self._model = _Model()
        self.setModel(self._model)
        self.edited = self._model.edited
        if not editable:
            self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setWordWrap(False)
        self.setStyleSheet(f"QTableView::item:selected {{ background: {BLUE}; color: white }}")
        line = self.fontMetrics().height() + 6
        if rows is not None:
            self.setFixedHeight(line * (rows + 2))
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(line)
        header = self.horizontalHeader()
        header.setMinimumSectionSize(24)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignBottom)
        header.setStretchLastSection(True)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        # Or painting a heading asks of every row whether it is selected.
        header.setSelectionModel(QItemSelectionModel(self._model, header))
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.selectionModel().selectionChanged.connect(self.chosen)
        header.sectionClicked.connect(self.reordered)
        header.sectionClicked.connect(self.chosen)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Share a new width among the columns."""
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._fit_columns()

    def number_rows(self) -> None:
        """From 1, as the points are numbered on the image."""
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().show()

    def fill_spare_height(self) -> None:
        """Ask for only a few rows, so that a small screen need not scroll the whole panel."""
        self.setMinimumHeight(90)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)

    def show_table(
        self, table: Table | None, first: Sequence[str] = (), rows: Sequence[int] | None = None
    ) -> None:
        """Show all of a table, or only `rows`. The same columns stay sorted alike.

        first: the keys of the columns to put in front.
        """
        shown = {column.key: column for column in table.shown} if table is not None else {}
        columns = [shown[key] for key in dict.fromkeys([*first, *shown]) if key in shown]
        header = self.horizontalHeader()
        if [c.key for c in columns] != [c.key for c in self._model.columns]:
            header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self._model.columns = columns
        self._model.rows = range(len(table or ())) if rows is None else rows
        self.setSortingEnabled(True)
        self._model.sort(header.sortIndicatorSection(), header.sortIndicatorOrder())
        self._fit_columns()

    def show_rows(
        self, header: Sequence[str], rows: Iterable[Sequence[object]], swatches: Sequence[str] = ()
    ) -> None:
        """Rows that keep their order, each after a swatch of colour if those are given."""
        cells, model = list(rows), self._model
        resized = (len(cells), len(header)) != (model.rowCount(), model.columnCount())
        model.rows, model.swatches = range(len(cells)), swatches
        model.columns = [Column(x, x, [row[n] for row in cells]) for n, x in enumerate(header)]
        if resized:  # Otherwise the selection stays, so that Tab goes on to edit the next cell.
            model.sort(-1)
        self._fit_columns()
        self.viewport().update()

    def show_changes(self, table: Table) -> None:
        """New values for the table on show. No row moves, and the selection stays."""
        columns = {column.key: column for column in table.columns}
        self._model.columns = [columns.get(old.key, old) for old in self._model.columns]
        self.viewport().update()

    def sort_by(self, key: str, descending: bool = False) -> None:
        """As a click on the heading of the column with this key would, if it is on show."""
        keys = [column.key for column in self._model.columns]
        if key in keys:
            order = Qt.SortOrder.DescendingOrder if descending else Qt.SortOrder.AscendingOrder
            self.sortByColumn(keys.index(key), order)
            self.reordered.emit()

    def select(self, rows: Iterable[int]) -> None:
        """Select rows by their numbers in the table, without emitting `chosen`."""
        wanted, model, selection = set(rows), self._model, QItemSelection()
        places = groupby(range(len(model.order)), lambda place: model.order[place] in wanted)
        for run in (list(run) for is_wanted, run in places if is_wanted):
            selection.select(model.index(run[0], 0), model.index(run[-1], model.columnCount() - 1))
        with QSignalBlocker(self):
            self.selectionModel().select(
                selection, QItemSelectionModel.SelectionFlag.ClearAndSelect
            )

    def text(self, row: int, column: int) -> str:
        """What a cell shows."""
        return str(self._model.index(row, column).data())

    @property
    def sorted_by(self) -> str | None:
        """The key of the column that the rows are sorted by."""
        column, columns = self.horizontalHeader().sortIndicatorSection(), self._model.columns
        return columns[column].key if 0 <= column < len(columns) else None

    @property
    def order(self) -> list[int]:
        """The numbers in the table of the rows on show, from the top."""
        return self._model.order

    @property
    def selection(self) -> list[int]:
        """The numbers in the table of all the selected rows."""
        ranges: Any = self.selectionModel().selection()
        return [row for part in ranges for row in self.order[part.top() : part.bottom() + 1]]

    @property
    def place(self) -> int | None:
        """Of the selected row, counted from the top."""
        return next((index.row() for index in self.selectionModel().selectedRows()), None)

    @property
    def selected(self) -> int | None:
        """The selected row's number in the table, however the view is sorted."""
        return None if self.place is None else self._model.order[self.place]

    def cell_width(self, column: Column, rows: Sequence[int]) -> int:
        """The width that a column's cells need, going by a sample of these rows."""
        spread = rows[:: max(len(rows) // _ROWS_MEASURED, 1)]
        return self._width_of(map(column.text, {*rows[:_ROWS_MEASURED], *spread}))

    def heading_width(self, column: Column) -> int:
        """The width that a column's heading needs on two lines."""
        return self._width_of(_two_lines(column.title))

    def _fit_columns(self) -> None:
        """To the view's width: first headings wrap, then long text is cut, but never a number."""
        model, room = self._model, self.viewport().width()
        if not model.columns:
            return
        cells = np.array([self.cell_width(column, model.order) for column in model.columns])
        if self.editTriggers() != QAbstractItemView.EditTrigger.NoEditTriggers:
            cells[0] = max(cells[0], 2 * _NARROWEST_TEXT)  # Room to type a name.
        cells[0] += 24 if model.swatches else 0
        whole = np.maximum(cells, [self._width_of([x.title]) for x in model.columns])
        headings = np.array([self.heading_width(x) for x in model.columns])
        widths = whole if whole.sum() <= room else np.maximum(cells, headings)
        model.wrapped = set(np.flatnonzero(widths < whole).tolist())
        is_text = [not (x.format or _is_numbers(x, model.order)) for x in model.columns]
        least = np.where(is_text, np.maximum(headings, _NARROWEST_TEXT), widths)
        for widest in range(int(widths.max()), 0, -4):
            fitted = np.minimum(widths, np.maximum(least, widest))
            # If it must scroll in any case, names may as well be legible.
            if fitted.sum() <= room or (least.sum() > 1.2 * room and widest < 2 * _NARROWEST_TEXT):
                break
        model.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, len(model.columns) - 1)
        for column, width in enumerate(fitted.tolist()):
            self.setColumnWidth(column, width)
        self.updateGeometries()

    def _width_of(self, texts: Iterable[str]) -> int:
        metrics = self.fontMetrics()
        return max((metrics.horizontalAdvance(x[:200]) for x in texts), default=0) + _PADDING


def _is_numbers(column: Column, rows: Sequence[int]) -> bool:
    """For rows that came as text."""
    return all(re.fullmatch(r"[-+\d.,% s]*", column.text(row)) for row in rows[:_ROWS_MEASURED])


def _two_lines(title: str) -> list[str]:
    """Broken at the space nearest its middle, if it has one."""
    spaces = [place for place, letter in enumerate(title) if letter == " "]
    if not spaces:
        return [title]
    place = min(spaces, key=lambda place: abs(place - len(title) / 2))
    return [title[:place], title[place + 1 :]]
