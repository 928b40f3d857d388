"""A panel's keys. They are Qt's shortcuts, as napari's lose keys to whatever has the focus."""

from collections.abc import Callable, Sequence
from functools import partial

from qtpy.QtGui import QKeySequence, QShortcut
from qtpy.QtWidgets import (
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDialog,
    QLineEdit,
    QTextEdit,
    QVBoxLayout,
    QWidget,
)

from napari_truemark.shortcuts import Shortcut
from napari_truemark.widgets.controls import outermost
from napari_truemark.widgets.table_view import TableView


class Keys:
    """Calls `pressed` with a shortcut of the table, except while the user is typing."""

    def __init__(self, table: Sequence[Shortcut], pressed: Callable[[Shortcut], object]) -> None:
        self._table, self._pressed = table, pressed
        self._bound: list[QShortcut] = []

    def bind(self, widget: QWidget) -> None:
        """Listen in the whole window that a widget is in."""
        self.release()
        for item in self._table:
            for key in item.keys:
                shortcut = QShortcut(QKeySequence(key), outermost(widget))
                shortcut.setAutoRepeat(item.repeats)
                shortcut.activated.connect(partial(self._pressed, item))
                self._bound.append(shortcut)
        _application().focusChanged.connect(self._follow_focus)
        self._follow_focus()

    def release(self) -> None:
        """Give the keys back to napari."""
        if self._bound:
            _application().focusChanged.disconnect(self._follow_focus)
        while self._bound:
            shortcut = self._bound.pop()
            shortcut.setEnabled(False)
            shortcut.deleteLater()

    def _follow_focus(self, *_: object) -> None:
        focus = QApplication.focusWidget()
        typing = isinstance(focus, QLineEdit | QTextEdit | QAbstractSpinBox) or (
            isinstance(focus, QComboBox) and focus.isEditable()
        )
        for shortcut in self._bound:
            shortcut.setEnabled(not typing)


def show_keys(parent: QWidget, rows: Sequence[tuple[str, str]]) -> None:
    """Open a window that lists what to do and what it does."""
    dialog, table = QDialog(parent), TableView()
    dialog.setWindowTitle("Truemark: mouse and keys")
    table.show_rows(("Do", "To"), rows)
    QVBoxLayout(dialog).addWidget(table)
    dialog.resize(700, 640)
    dialog.show()


def _application() -> QApplication:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    return application
