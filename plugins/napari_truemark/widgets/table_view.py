"""A sortable view of a table of results. Cells are made as they scroll into sight."""

from collections.abc import Sequence
from typing import Any

from qtpy.QtCore import QAbstractTableModel, Qt, Signal
from qtpy.QtWidgets import QAbstractItemView, QTableView

from annotate.tables import Column, Table, plain

_WIDEST = 170


class _Model(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.columns: Sequence[Column] = ()
        self.order: list[int] = []

    def rowCount(self, parent: Any = None) -> int:
        return len(self.order)

    def columnCount(self, parent: Any = None) -> int:
        return len(self.columns)

    def data(self, index: Any, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.DisplayRole:
            return self.columns[index.column()].text(self.order[index.row()])
        return None

    def headerData(
        self, section: int, orientation: Any, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        if role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal:
            return self.columns[section].title
        return None

    def sort(self, column: int, order: Any = Qt.SortOrder.AscendingOrder) -> None:
        """By value, not by text, with the rows that have none at the end."""
        self.beginResetModel()
        rows = range(len(self.columns[0].values) if self.columns else 0)
        self.order = list(rows)
        if 0 <= column < len(self.columns):
            values = [plain(value) for value in self.columns[column].values]
            known = (row for row in rows if values[row] is not None)
            descending = order == Qt.SortOrder.DescendingOrder
            self.order = sorted(known, key=values.__getitem__, reverse=descending)
            self.order += (row for row in rows if values[row] is None)
        self.endResetModel()


class TableView(QTableView):
    chosen = Signal()
    """The selection changed, or was lost to sorting."""

    def __init__(self, rows: int) -> None:
        super().__init__()
        self._model = _Model()
        self.setModel(self._model)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setWordWrap(False)
        line = self.fontMetrics().height() + 6
        self.setFixedHeight(line * (rows + 2))
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(line)
        header = self.horizontalHeader()
        header.setResizeContentsPrecision(30)
        header.setMaximumSectionSize(_WIDEST)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(True)
        self.selectionModel().selectionChanged.connect(self.chosen)
        header.sectionClicked.connect(self.chosen)

    def show_table(self, table: Table | None, first: Sequence[str] = ()) -> None:
        """first: the keys of the columns to put in front. The same columns stay sorted alike."""
        shown = {column.key: column for column in table.shown} if table is not None else {}
        columns = [shown[key] for key in dict.fromkeys([*first, *shown]) if key in shown]
        header = self.horizontalHeader()
        if [c.key for c in columns] != [c.key for c in self._model.columns]:
            header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self._model.columns = columns
        self._model.sort(header.sortIndicatorSection(), header.sortIndicatorOrder())
        self.resizeColumnsToContents()

    @property
    def place(self) -> int | None:
        """Of the selected row, counted from the top."""
        return next((index.row() for index in self.selectionModel().selectedRows()), None)

    @property
    def selected(self) -> int | None:
        """The selected row's number in the table, however the view is sorted."""
        return None if self.place is None else self._model.order[self.place]
