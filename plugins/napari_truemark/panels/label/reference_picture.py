"""The small picture that shows where the current landmark belongs."""

import numpy as np
from qtpy.QtCore import QLineF, QPointF, QRectF, QSize, QSizeF, Qt
from qtpy.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen
from qtpy.QtWidgets import QSizePolicy, QWidget

from aam.arrays import Array
from annotate.colours import ORANGE, SKY
from annotate.geometry.curves import Curve
from annotate.geometry.splines import spline
from annotate.study.template import Template
from napari_truemark.canvas.marks import Lines, connections, paths
from napari_truemark.widgets.pixmaps import to_qimage

_LONGEST_SIDE = 1500


class ReferencePicture(QWidget):
    """The template on its picture, with one landmark ringed."""

    def __init__(self) -> None:
        super().__init__()
        self.setMinimumHeight(120)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self._template = Template()
        self._current = 0
        self._curve: Curve | None = None
        self._picture: QImage | None = None
        self._bounds = QRectF()

    def show_landmark(self, template: Template, index: int, curve: Curve | None = None) -> None:
        """Ring this landmark of the template, or mark the curve that it is traced with."""
        self._template, self._current, self._curve = template, index, curve
        self.update()

    def show_pixels(self, pixels: Array) -> None:
        """Use this image as the picture."""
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
            painter.setPen(QPen(QColor(SKY), 1))
            _draw(painter, connections(shape, self._template.edges, self._template.curves))
            for point in known * scale + offset:
                painter.drawEllipse(QPointF(*point), 1.5, 1.5)
            for colour, width in ((QColor(Qt.GlobalColor.black), 5), (QColor(ORANGE), 2.5)):
                painter.setPen(QPen(colour, width))
                if (curve := self._curve) is not None:
                    _draw(painter, paths(spline(shape[list(curve.points)], curve.closed)))
                elif np.isfinite(shape[self._current]).all():
                    painter.drawEllipse(QPointF(*shape[self._current]), 8, 8)


def _draw(painter: QPainter, lines: Lines) -> None:
    ends = np.reshape(lines.segments, (-1, 4))
    painter.drawLines([QLineF(*line) for line in ends[np.isfinite(ends).all(1)].tolist()])
