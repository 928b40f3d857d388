"""Laying one widget over another, as the sheets and the start page lie over napari's canvas."""

from qtpy.QtCore import QEvent, QObject
from qtpy.QtGui import QResizeEvent
from qtpy.QtWidgets import QMainWindow, QWidget

from napari_truemark.widgets.controls import outermost


class Cover(QObject):
    """Keeps a widget over the whole of another."""

    def __init__(self, widget: QWidget) -> None:
        super().__init__()
        self._widget = widget

    def lay_over(self, covered: QWidget) -> None:
        """Show the widget on top, until it is lifted."""
        if self._widget.parent() is None:
            self._widget.setParent(covered)
            self._widget.setGeometry(covered.rect())
            covered.installEventFilter(self)
        self._widget.show()
        self._widget.raise_()

    def lay_over_canvas(self, docked: QWidget) -> None:
        """Take the middle of the window that another widget is docked in."""
        window = outermost(docked)
        if isinstance(window, QMainWindow) and (middle := window.centralWidget()):
            self.lay_over(middle)

    def lift(self) -> None:
        """Show what was covered."""
        if (covered := self._widget.parent()) is not None:
            covered.removeEventFilter(self)
            self._widget.hide()
            self._widget.setParent(None)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Keep to the size of what is covered."""
        if isinstance(event, QResizeEvent):
            self._widget.resize(event.size())
        return False
