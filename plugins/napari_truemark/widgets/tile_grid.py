"""A scrolling grid of captioned tiles. Only those in sight cost any time."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from qtpy.QtCore import QEvent, QPoint, QRect, Qt, Signal
from qtpy.QtGui import (
    QColor,
    QHelpEvent,
    QHideEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from qtpy.QtWidgets import QAbstractScrollArea, QFrame, QToolTip

from aam.arrays import Floats
from napari_truemark.widgets.controls import as_tooltip
from napari_truemark.widgets.cover import Cover

BACKGROUND = "#16181C"
CAPTION_HEIGHT = 16
_GAP = 4
_CLICK_PIXELS = 3
_WIDTHS = (56, 400)


class TileGrid(QAbstractScrollArea):
    """Has `paint` draw each of `items` in its rectangle. `cover` lays it over napari's canvas.

    Places in a tile are given from its centre, with x from -1 to 1 and y to the same scale.
    """

    scrolled = Signal()
    """Other tiles are in sight, or their size has changed."""
    clicked = Signal(int, object)
    """An item, and the keyboard's modifiers."""
    opened = Signal()
    """The item that was last clicked was clicked twice."""
    dragged = Signal(int, object, object, bool)
    """An item, the places from and to which, and whether the mouse has been let go."""

    def __init__(
        self,
        width: int,
        paint: Callable[[QPainter, int, QRect], None],
        describe: Callable[[int], str],
    ) -> None:
        super().__init__()
        self.items: Sequence[int] = ()
        self.aspect = 1.0
        """A tile's height over its width."""
        self.columns = 1
        self.if_empty = ""
        self._size_was_chosen = False
        self._wanted_width, self._paint, self._describe = width, paint, describe
        self._pressed: tuple[int, QPoint] | None = None
        self._pointer = QPoint()
        self._dragging = False
        self.cover = Cover(self)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def show_items(self, items: Sequence[int]) -> None:
        """Show these in this order, at the present scroll."""
        self.items = items
        self._lay_out()

    @property
    def tile_size(self) -> tuple[int, int]:
        """Width and height, without the caption."""
        width = max((self.viewport().width() - _GAP) // self.columns - _GAP, 8)
        return width, round(width * self.aspect)

    def in_sight(self) -> range:
        """The places in `items` of the tiles that show, wholly or in part."""
        top = self.verticalScrollBar().value()
        first, last = top // self._pitch, (top + self.viewport().height() - 1) // self._pitch
        return range(first * self.columns, min((last + 1) * self.columns, len(self.items)))

    def rectangle(self, place: int) -> QRect:
        """Where the picture of the tile at a place in `items` is."""
        (width, height), (line, column) = self.tile_size, divmod(place, self.columns)
        top = _GAP + line * self._pitch - self.verticalScrollBar().value()
        return QRect(_GAP + column * (width + _GAP), top, width, height)

    def scroll_to(self, place: int) -> None:
        """Bring a tile into sight."""
        bar, top = self.verticalScrollBar(), place // self.columns * self._pitch
        lowest = top + self._pitch + _GAP - self.viewport().height()
        bar.setValue(min(max(bar.value(), lowest), top))

    def enlarge(self, direction: int) -> None:
        """One column fewer (1) or more (-1), with the first tile in sight staying so."""
        first, columns = self.in_sight().start, max(self.columns - direction, 1)
        self._size_was_chosen = True
        self._wanted_width = int(np.clip(self.viewport().width() / columns - _GAP, *_WIDTHS))
        self._lay_out()
        self.verticalScrollBar().setValue(first // self.columns * self._pitch)

    def viewportEvent(self, event: QEvent) -> bool:
        """Describe the tile under a resting mouse."""
        if isinstance(event, QHelpEvent) and (place := self._place_at(event.pos())) is not None:
            text = self._describe(self.items[place])
            QToolTip.showText(event.globalPos(), as_tooltip(text), self)
            return True
        return super().viewportEvent(event)

    def hideEvent(self, event: QHideEvent) -> None:
        """Let go of the mouse."""
        self._pressed = None

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Lay the tiles out again."""
        self._lay_out()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        """Tell of the tiles that come into sight before they are painted."""
        self.scrolled.emit()
        self.viewport().update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scroll or, with Ctrl, change the tiles' size."""
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.enlarge(int(np.sign(event.angleDelta().y())))
        elif not self._dragging:
            super().wheelEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the tiles in sight."""
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), QColor(BACKGROUND))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if not len(self.items):
                painter.setPen(QColor("white"))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.viewport().rect(), flags, self.if_empty)
            font = painter.font()
            font.setPixelSize(CAPTION_HEIGHT - 5)
            painter.setFont(font)
            for place in self.in_sight():
                self._paint(painter, self.items[place], self.rectangle(place))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Begin a click or a drag."""
        place, self._dragging = self._place_at(event.position().toPoint()), False
        if place is not None and event.button() == Qt.MouseButton.LeftButton:
            self._pointer = event.position().toPoint()
            self._pressed = place, self._pointer
            self.clicked.emit(self.items[place], event.modifiers())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Go on with a drag."""
        self._pointer = event.position().toPoint()
        self._drag(released=False)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """End a drag."""
        self._pointer = event.position().toPoint()
        self.let_go()

    def let_go(self) -> None:
        """End any drag where the mouse last was."""
        self._drag(released=True)
        self._pressed, self._dragging = None, False

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Open an item."""
        if self._place_at(event.position().toPoint()) is not None:
            self.opened.emit()

    @property
    def _pitch(self) -> int:
        _, height = self.tile_size
        return height + CAPTION_HEIGHT + _GAP

    def _count_columns(self) -> int:
        """Fewer than usual, down to half, if all the tiles are still in sight."""
        width, height = self.viewport().width(), self.viewport().height()
        usual = max(round(width / (self._wanted_width + _GAP)), 1)
        for columns in () if self._size_was_chosen else range(math.ceil(usual / 2), usual):
            pitch = width / columns * self.aspect + CAPTION_HEIGHT + _GAP
            if math.ceil(len(self.items) / columns) * pitch <= height:
                return columns
        return usual

    def _lay_out(self) -> None:
        self.columns = self._count_columns()
        bar, height = self.verticalScrollBar(), self.viewport().height()
        lines = math.ceil(len(self.items) / self.columns)
        bar.setRange(0, max(lines * self._pitch + _GAP - height, 0))
        bar.setPageStep(height)
        bar.setSingleStep(self._pitch // 3)
        self._pressed = None
        self.scrollContentsBy(0, 0)

    def _place_at(self, point: QPoint) -> int | None:
        with_caption = (0, 0, 0, CAPTION_HEIGHT)
        places = self.in_sight()
        return next(
            (x for x in places if self.rectangle(x).adjusted(*with_caption).contains(point)), None
        )

    def _drag(self, released: bool) -> None:
        if self._pressed is None:
            return
        (place, start), now = self._pressed, self._pointer
        self._dragging = self._dragging or (now - start).manhattanLength() > _CLICK_PIXELS
        if self._dragging:
            rectangle = self.rectangle(place)
            ends = (_in_tile(point, rectangle) for point in (start, now))
            self.dragged.emit(self.items[place], *ends, released)


def _in_tile(point: QPoint, tile: QRect) -> Floats:
    offset = [point.x() - tile.x() - tile.width() / 2, point.y() - tile.y() - tile.height() / 2]
    return np.array(offset) * 2 / tile.width()
