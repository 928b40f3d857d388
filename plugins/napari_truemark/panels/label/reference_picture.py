"""The small picture that shows where the current landmark belongs."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from qtpy.QtCore import QLineF, QPointF, QRectF, QSize, QSizeF
from qtpy.QtGui import QColor, QImage, QPainter, QPaintEvent
from qtpy.QtWidgets import QSizePolicy, QWidget

from aam.arrays import Array, Floats
from annotate.colours import ORANGE, SKY, VERMILION
from annotate.geometry.curves import Curve
from annotate.geometry.splines import spline
from annotate.study.template import Template
from napari_truemark.canvas.marks import Lines, connections, paths
from napari_truemark.canvas.name_tags import Tag, paint_tag
from napari_truemark.widgets.pixmaps import cased, to_qimage

_LONGEST_SIDE = 1500


class ReferencePicture(QWidget):
    """The template on its picture, with one landmark ringed."""

    def __init__(self) -> None:
        super().__init__()
        self.setMinimumHeight(120)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self._template = Template()
        self._current = 0
        self._questioned: Sequence[int] = ()
        self._curve: Curve | None = None
        self.path: Path | None = None
        """The file of the picture on show."""
        self._picture: QImage | None = None
        self._bounds = QRectF()

    def show_landmark(
        self, template: Template, index: int, curve: Curve | None, questioned: Sequence[int]
    ) -> None:
        """Ring a landmark, or mark its traced curve, unless there are `questioned` ones to box."""
        self._template, self._current, self._curve = template, index, curve
        self._questioned = questioned
        self.update()

    def forget_picture(self) -> None:
        """Show the template on a plain ground."""
        self.path = self._picture = None

    def show_picture(self, path: Path, pixels: Array) -> None:
        """Use the pixels of this file as the picture."""
        self.path = path
        step = max(1, max(pixels.shape) // _LONGEST_SIDE)
        self._picture = to_qimage(pixels[step // 2 :: step, step // 2 :: step])
        self._bounds = QRectF(QPointF(-0.5, -0.5), QSizeF(self._picture.size() * step))
        self.update()

    def sizeHint(self) -> QSize:
        """Small, so that a laptop's screen has room for the list below."""
        return QSize(300, 120)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Fit the template's shape into the widget."""
        shape = self._template.shape
        known = shape[np.isfinite(shape[:, 0])]
        if len(known) == 0:
            return
        low, high = known.min(0), known.max(0)
        span = high - low + 0.2 * max((high - low).max(), 200)
        size = np.array([self.width(), self.height()])
        scale = (size / span).min()
        offset = size / 2 - (low + high) / 2 * scale
        shape = shape * scale + offset

        with QPainter(self) as painter:
            hints = QPainter.RenderHint
            painter.setRenderHints(hints.Antialiasing | hints.SmoothPixmapTransform)
            painter.fillRect(self.rect(), QColor("#202428"))
            if self._picture is not None:
                corner = self._bounds.topLeft() * scale + QPointF(*offset)
                painter.drawImage(QRectF(corner, self._bounds.size() * scale), self._picture)
            lines = connections(shape, self._template.edges, self._template.curves)
            for _ in cased(painter, SKY, 1):
                _draw(painter, lines)
            for _ in cased(painter, SKY, 2):
                for point in known * scale + offset:
                    painter.drawEllipse(QPointF(*point), 1, 1)
            if self._questioned:
                self._paint_questioned(painter, shape)
                return
            for _ in cased(painter, ORANGE, 2.5):
                if (curve := self._curve) is not None:
                    _draw(painter, paths(spline(shape[list(curve.points)], curve.closed)))
                elif np.isfinite(shape[self._current]).all():
                    painter.drawEllipse(QPointF(*shape[self._current]), 10, 10)

    def _paint_questioned(self, painter: QPainter, shape: Floats) -> None:
        """The upper one's name goes above it and the lower one's below, so that they never meet."""
        by_height = sorted(self._questioned, key=lambda index: shape[index, 1])
        for index, side in zip(by_height, (-1, 1), strict=True):
            (x, y), name = shape[index].tolist(), self._template.names[index]
            for _ in cased(painter, VERMILION, 2):
                painter.drawRect(QRectF(x - 7, y - 7, 14, 14))
            box = QRectF(painter.fontMetrics().boundingRect(name)).adjusted(-4, 0, 4, 0)
            box.moveCenter(QPointF(x, y + 19 * side))
            box.moveLeft(max(min(box.left(), self.width() - box.width()), 0))
            paint_tag(painter, Tag(name, box, stressed=True))


def _draw(painter: QPainter, lines: Lines) -> None:
    ends = np.reshape(lines.segments, (-1, 4))
    painter.drawLines([QLineF(*line) for line in ends[np.isfinite(ends).all(1)].tolist()])
