"""The sheet of one landmark: the same crop of every specimen, most doubtful first."""

import numpy as np
from qtpy.QtCore import QLineF, QPointF, QRect, QRectF
from qtpy.QtGui import QColor, QPainter
from qtpy.QtWidgets import QComboBox

from aam.arrays import Floats
from aam.shape.procrustes import Similarity
from annotate.dataset import DROPPED, tile_frames
from annotate.text.wording import counted
from napari_truemark.panels.images.image_list import ImageList
from napari_truemark.panels.images.tile_cutter import TileCutter
from napari_truemark.panels.images.tile_sheet import TileSheet
from napari_truemark.widgets.controls import column, row, text
from napari_truemark.widgets.pixmaps import cased
from napari_truemark.workspace import Workspace

_TILE_WIDTH = 88
_CROSS = np.array([[5, 0, 11, 0], [-5, 0, -11, 0], [0, 5, 0, 11], [0, -5, 0, -11]])
"""The arms of the mark, in screen pixels. Its middle is open, to show what the point is on."""


class LandmarkSheet(TileSheet):
    """Dragging in a tile corrects its specimen. The tile stays put, so that the move shows."""

    def __init__(self, workspace: Workspace, images: ImageList, cutter: TileCutter) -> None:
        super().__init__(workspace, images, cutter, _TILE_WIDTH)
        self._frames = Similarity(np.empty((0, 2, 2)), np.empty((0, 2)))
        self._ranked: list[str] | None = None
        """The images by doubt, kept so that a corrected one is still in its place on returning."""
        self._noted: set[str] = set()
        self._dragged: tuple[int, Floats] | None = None
        self.grid.if_empty = "None of the listed images has a shape to show."
        self.grid.dragged.connect(lambda *drag: workspace.attempt(lambda: self._drag(*drag)))
        workspace.key_pressed.connect(self._let_go)
        self.landmark, self._hint = QComboBox(), text()
        self.landmark.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.on(self.landmark.activated, lambda: self._show_landmark(self.landmark.currentIndex()))
        back = self.button("◀", lambda: self.step_landmark(-1), "Previous landmark (A)")
        on = self.button("▶", lambda: self.step_landmark(1), "Next landmark (D)")
        back.max_width = on.max_width = 32
        self.widget = column(row(back, self.landmark, on), self._hint)

    def rank_afresh(self) -> None:
        """Begin at the most doubtful tile when the sheet is next shown."""
        self._ranked = None

    def reorder(self) -> None:
        """Follow the list's filter."""
        afresh = self._ranked is None
        if afresh:
            self.grid.show_items(())
        super().reorder()
        if afresh and self.order:
            self.images.choose(self.order[0])

    def arrange(self) -> list[int]:
        """The listed images that have a shape which may be seen, by this landmark's doubt."""
        images, data, landmark = self.images, self.images.data, self.images.landmark
        self.landmark.clear()
        self.landmark.addItems(data.landmarks)
        self.landmark.setCurrentIndex(landmark)
        self._noted.clear()
        if not data.landmarks:
            return []
        self._frames = tile_frames(data, landmark)
        shown = np.isin(np.arange(len(data.images)), images.order) & (data.status != DROPPED)
        shown &= np.isfinite(self._frames.shift[:, 0])
        if self._ranked is None or set(self._ranked) != set(data.images):
            self._ranked = [data.images[row] for row in images.doubt.order(landmark)]
        rows = [row for row in map(data.index, self._ranked) if shown[row]]
        # Where a tile is cut tells where the point is, so a blind image has no tile at all.
        visible = [row for row in rows if self.images.entries[row].id not in self.withheld]
        lines = [self.workspace.study.template.landmarks[landmark].hint or "Drag to correct."]
        if hidden := len(rows) - len(visible):
            lines.append(f"Left out, as still to be labelled blind: {counted(hidden, 'image')}.")
        self._hint.value = "\n".join(lines)
        return visible

    def frame(self, row: int) -> tuple[Floats, Floats]:
        """Centred on the point, and rotated and scaled as the mean shape is."""
        return self._frames.linear[row], self._frames.shift[row]

    def doubt(self, row: int) -> float:
        """That of this landmark alone."""
        return float(self.images.doubt.point[row, self.images.landmark])

    def describe(self, row: int) -> str:
        """With the reason for this landmark's doubt."""
        return self.images.describe(row, self.images.landmark)

    def note_looks(self, rows: list[int]) -> None:
        """A tile shows a point closely enough to end blindness on its image."""
        if fresh := {self.images.entries[row].id for row in rows} - self._noted:
            self.workspace.blindness.note(*fresh)
            self._noted |= fresh

    def step_landmark(self, direction: int) -> None:
        """Show the next (1) or the previous (-1) landmark."""
        if count := len(self.images.data.landmarks):
            self._show_landmark((self.images.landmark + direction) % count)

    def paint_marks(self, painter: QPainter, row: int, tile: QRect) -> None:
        """A cross in the colour of the image's status, or a question mark if there is no point."""
        point, (linear, shift) = self._point(row), self.frame(row)
        if self._dragged is not None:
            dragged_row, dragged_to = self._dragged
            point = dragged_to if row == dragged_row else point
        colour = self.colour(row)
        if np.isnan(point).any():
            painter.fillRect(QRect(tile.x(), tile.y(), tile.width(), 14), QColor(0, 0, 0, 170))
            painter.setPen(QColor(colour))
            painter.drawText(tile.topLeft() + QPointF(3, 11).toPoint(), "no point")
            return
        offset = np.linalg.solve(linear, point - shift) * tile.width() / 2
        centre = QRectF(tile).center() + QPointF(*offset)
        arms = [QLineF(*arm).translated(centre) for arm in _CROSS.tolist()]
        for _ in cased(painter, colour, 2):
            painter.drawLines(arms)

    def _point(self, row: int) -> Floats:
        return self.images.data.shapes[row, self.images.landmark]

    def _show_landmark(self, index: int) -> None:
        self.images.landmark = index
        self.rank_afresh()
        self.reorder()

    def _let_go(self) -> None:
        if self._dragged is not None:
            self.grid.let_go()

    def _drag(self, row: int, start: Floats, end: Floats, released: bool) -> None:
        point, (linear, shift) = self._point(row), self.frame(row)
        # By as much as the mouse moves, so that the pointer need not hide the place.
        place = shift + linear @ end if np.isnan(point).any() else point + linear @ (end - start)
        inside = abs(end).max() <= 1 and not self.marks_hidden
        self._dragged = (row, place) if inside and not released else None
        self.grid.viewport().update()
        if inside and released:
            name, landmark = self.images.data.images[row], self.images.landmark
            self.images.edit(lambda editor: editor.move(name, landmark, place))
