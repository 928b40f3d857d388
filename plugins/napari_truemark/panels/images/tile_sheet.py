"""What the contact sheet and the landmark sheet share: a tile for each image, and choosing."""

import time
from typing import Any

from qtpy.QtCore import QRect, Qt
from qtpy.QtGui import QColor, QPainter, QPen

from aam.arrays import Floats
from annotate.colours import GREY, VERMILION, YELLOW
from annotate.dataset import CHECKED, DOUBTFUL, DROPPED, LABELLED, PROPOSED, UNLABELLED
from napari_truemark.canvas.style import OWN
from napari_truemark.panel import Panel
from napari_truemark.panels.images.image_list import ImageList
from napari_truemark.panels.images.tile_cutter import Cut, TileCutter
from napari_truemark.widgets.tile_grid import CAPTION_HEIGHT, TileGrid
from napari_truemark.workspace import Workspace

_BRIGHT_GREEN = "#1FE0A0"
STATUS_COLOURS = {
    UNLABELLED: GREY,
    PROPOSED: YELLOW,
    LABELLED: OWN,
    CHECKED: _BRIGHT_GREEN,
    DROPPED: GREY,
}
_SIGNS = {CHECKED: "✓ ", DROPPED: "✕ "}
_REPAINT_SECONDS = 0.12


class TileSheet(Panel):
    """A view of the Images tab that covers the canvas with tiles."""

    def __init__(
        self, workspace: Workspace, images: ImageList, cutter: TileCutter, tile_width: int
    ) -> None:
        super().__init__(workspace)
        self.images, self._cutter = images, cutter
        self.order: list[int] = []
        """The rows of the data set that have a tile, from the top left."""
        self.withheld: set[str] = set()
        """The ids of the images whose marks may not be shown."""
        self.marks_hidden = False
        self._chosen: set[int] = set()
        self._repainted = 0.0
        self.grid = TileGrid(tile_width, self._paint, self.describe)
        self.grid.scrolled.connect(lambda: workspace.attempt(self._look))
        self.grid.clicked.connect(self._clicked)

    def enter(self) -> None:
        """Cover the canvas."""
        self.workspace.jobs.ticked.connect(self._show_fresh_tiles, unique=True)
        self.canvas.foreign_changed.connect(self._give_way, unique=True)
        self.canvas.show(None)
        self.grid.items = ()
        self.grid.cover.lay_over_canvas(self.widget.native)
        self.reorder()
        self.follow()

    def leave(self) -> None:
        """Uncover the canvas, and cut no more tiles."""
        self.workspace.jobs.ticked.disconnect(self._show_fresh_tiles)
        self.canvas.foreign_changed.disconnect(self._give_way)
        self.grid.items = ()
        self.grid.cover.lift()
        self._cutter.want(())

    def reorder(self) -> None:
        """Follow the list's order."""
        self.withheld = self.workspace.blindness.withheld()
        self.order = self.arrange()
        self.grid.show_items(self.order)

    def follow(self) -> None:
        """Follow the list's selection, and edits."""
        if self.images.row in self.order and self._chosen != set(self.images.chosen):
            self.grid.scroll_to(self.order.index(self.images.row))
        self._chosen = set(self.images.chosen)
        row = self.images.row
        self.workspace.withhold(row is not None and self.images.entries[row].id in self.withheld)
        self.grid.viewport().update()

    @property
    def is_complete(self) -> bool:
        """Whether every tile in sight has its picture."""
        cuts = (self._cut(self.order[place]) for place in self.grid.in_sight())
        return all(self._cutter.get(cut) is not None for cut in cuts)

    def arrange(self) -> list[int]:
        """The rows to show, in order."""
        raise NotImplementedError

    def frame(self, row: int) -> tuple[Floats, Floats]:
        """The (2, 2) matrix and (2,) shift that take a place in a tile to its image's pixels."""
        raise NotImplementedError

    def paint_marks(self, painter: QPainter, row: int, tile: QRect) -> None:
        """Draw over a tile's picture."""
        raise NotImplementedError

    def colour(self, row: int) -> str:
        """That of an image's status."""
        return self.canvas.style.resolved(STATUS_COLOURS[self.images.data.status[row]])

    def doubt(self, row: int) -> float:
        """That of what a tile shows."""
        return float(self.images.doubt.image[row])

    def describe(self, row: int) -> str:
        """What a tile shows, and why it is in doubt."""
        return self.images.describe(row)

    def note_looks(self, rows: list[int]) -> None:
        """These tiles are about to be painted."""

    def arrow(self, dx: int, dy: int) -> None:
        """Choose a neighbouring tile."""
        if self.images.row in self.order:
            place = self.order.index(self.images.row) + dx + dy * self.grid.columns
            self.images.choose(self.order[min(max(place, 0), len(self.order) - 1)])
        elif self.order:
            self.images.choose(self.order[0])

    def accept(self) -> None:
        """Open the chosen image."""
        self.grid.opened.emit()

    def enlarge(self, direction: int) -> None:
        """Make the tiles larger (1) or smaller (-1)."""
        self.grid.enlarge(direction)

    def toggle_marks(self) -> None:
        """Hide or show the marks."""
        self.marks_hidden = not self.marks_hidden
        self.grid.viewport().update()

    def _give_way(self) -> None:
        """Or whatever the user opens in napari would lie unseen beneath the tiles."""
        self.grid.setHidden(self.canvas.shows_foreign_layers)

    def _cut(self, row: int) -> Cut:
        width, height = (round(x * self.grid.devicePixelRatioF()) for x in self.grid.tile_size)
        return Cut.of(self.images.entries[row], *self.frame(row), width, height)

    def _look(self) -> None:
        places = self.grid.in_sight()
        self.note_looks([self.order[place] for place in places])
        ahead = self.grid.items[places.start : places.stop + len(places) // 2]
        self._cutter.want(map(self._cut, ahead))

    def _show_fresh_tiles(self) -> None:
        due = time.monotonic() > self._repainted + _REPAINT_SECONDS
        if self._cutter.fresh and (due or self._cutter.idle):
            self._cutter.fresh, self._repainted = False, time.monotonic()
            self.grid.viewport().update()

    def _clicked(self, row: int, modifiers: Any) -> None:
        images, together = self.images, None
        if modifiers & Qt.KeyboardModifier.ControlModifier:
            together = sorted({*images.chosen} ^ {row})
        elif modifiers & Qt.KeyboardModifier.ShiftModifier and images.row in self.order:
            first, last = sorted((self.order.index(images.row), self.order.index(row)))
            together = self.order[first : last + 1]
        # Scrolling a half-hidden tile into sight would pull it from under a drag.
        self._chosen = set([row] if together is None else together)
        images.choose(row, together)

    def _paint(self, painter: QPainter, row: int, tile: QRect) -> None:
        status, withheld = (
            self.images.data.status[row],
            self.images.entries[row].id in self.withheld,
        )
        picture = self._cutter.get(self._cut(row))
        painter.save()
        painter.setClipRect(tile)
        painter.setOpacity(0.3 if status == DROPPED else 1)
        if picture is None or picture.isNull():
            painter.fillRect(tile, QColor("#262930"))
        else:
            painter.drawImage(tile, picture)
        if picture is not None and not (withheld or self.marks_hidden):
            self.paint_marks(painter, row, tile)
        painter.restore()
        if withheld or (picture is not None and picture.isNull()):
            painter.setPen(QColor(GREY))
            corner = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignBottom
            painter.drawText(
                tile.adjusted(0, 0, -3, -2), corner, "blind" if withheld else "no file"
            )
        self._paint_caption(painter, row, tile)

    def _paint_caption(self, painter: QPainter, row: int, tile: QRect) -> None:
        data = self.images.data
        caption = QRect(tile.x(), tile.bottom() + 1, tile.width(), CAPTION_HEIGHT)
        sign, colour = _SIGNS.get(data.status[row], ""), self.colour(row)
        if self.doubt(row) > DOUBTFUL:
            painter.fillRect(caption, QColor(VERMILION))
            sign, colour = f"! {sign}", "white"
        words, metrics = caption.adjusted(3, 0, -2, 0), painter.fontMetrics()
        room = words.width() - metrics.horizontalAdvance(sign)
        name = metrics.elidedText(data.images[row], Qt.TextElideMode.ElideLeft, room)
        painter.setPen(QColor(colour))
        painter.drawText(words, Qt.AlignmentFlag.AlignVCenter, sign + name)
        if row in self._chosen:
            painter.setPen(QPen(QColor("white"), 3))
            painter.drawRect(tile.united(caption))
