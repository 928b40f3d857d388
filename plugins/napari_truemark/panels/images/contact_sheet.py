"""The contact sheet: every listed image, small, with its shape."""

from functools import lru_cache

import numpy as np
from qtpy.QtCore import QLineF, QPointF, QRect, QRectF
from qtpy.QtGui import QColor, QPainter, QPen, QPolygonF

from aam.arrays import Floats
from annotate.colours import VERMILION
from annotate.dataset import DOUBTFUL
from annotate.geometry.curves import Curve
from annotate.images.boxes import Box
from napari_truemark.canvas.marks import connections
from napari_truemark.panels.images.image_list import ImageList
from napari_truemark.panels.images.tile_cutter import TileCutter
from napari_truemark.panels.images.tile_sheet import TileSheet
from napari_truemark.widgets.controls import column
from napari_truemark.widgets.pixmaps import cased
from napari_truemark.workspace import Workspace

_TILE_WIDTH = 160
_SAMPLE = 200
_ASPECTS = (0.4, 1.5)


class ContactSheet(TileSheet):
    """Its tiles are too coarse to count as a look at the marks."""

    def __init__(self, workspace: Workspace, images: ImageList, cutter: TileCutter) -> None:
        super().__init__(workspace, images, cutter, _TILE_WIDTH)
        self.grid.if_empty = "No image matches."
        self.widget = column()

    def arrange(self) -> list[int]:
        """As in the list, in tiles of the images' usual proportions."""
        sizes = [bounds.size for entry in self.images.entries[:_SAMPLE] if (bounds := entry.bounds)]
        if sizes:
            usual = np.median([height / width for width, height in sizes])
            self.grid.aspect = float(np.clip(usual, *_ASPECTS))
        return list(self.images.order)

    def frame(self, row: int) -> tuple[Floats, Floats]:
        """The whole image or box or, where its size is unknown, the shape."""
        bounds, shape = self.images.entries[row].bounds, self.images.data.shapes[row]
        if bounds is None:
            bounds = Box.around(shape) if np.isfinite(shape).any() else Box(0, 0, 1, 1)
        width, height = bounds.size
        return np.eye(2) * max(width, height / self.grid.aspect) / 2, bounds.edges.mean(0)

    def paint_marks(self, painter: QPainter, row: int, tile: QRect) -> None:
        """The shape in its status's colour, with doubtful points ringed."""
        data, (linear, shift) = self.images.data, self.frame(row)
        points = (data.shapes[row] - shift) / linear[0, 0] * tile.width() / 2
        template = self.workspace.study.template
        lines, dots = _outline(points.tobytes(), template.edges, template.curves)
        colour = self.colour(row)
        painter.translate(QRectF(tile).center())
        painter.setPen(QPen(QColor(colour), 1))
        painter.drawLines(lines)
        for _ in cased(painter, colour, 4 if len(points) < 40 else 2):
            painter.drawPoints(dots)
        painter.setPen(QPen(QColor(VERMILION), 2))
        doubtful = np.isfinite(points[:, 0]) & (self.images.doubt.point[row] > DOUBTFUL)
        for xy in points[doubtful].tolist():
            painter.drawEllipse(QPointF(*xy), 6, 6)


@lru_cache(maxsize=500)
def _outline(
    shape: bytes, edges: tuple[tuple[int, int], ...], curves: tuple[Curve, ...]
) -> tuple[list[QLineF], QPolygonF]:
    """A shape's lines and points for Qt, which take longer to make than to paint."""
    points = np.frombuffer(shape).reshape(-1, 2)
    ends = np.asarray(connections(points, edges, curves).segments)
    lines = [QLineF(*x) for x in ends[np.isfinite(ends).all((1, 2))].reshape(-1, 4).tolist()]
    return lines, QPolygonF([QPointF(*xy) for xy in points[np.isfinite(points[:, 0])].tolist()])
