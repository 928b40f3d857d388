"""Painting with Qt: arrays of pixels, and strokes that show on any of them."""

from collections.abc import Iterator

from PIL import Image
from qtpy.QtCore import Qt
from qtpy.QtGui import QColor, QImage, QPainter, QPen

from aam.arrays import Array
from annotate.images.contrast import as_bytes


def to_qimage(pixels: Array) -> QImage:
    """A copy of (height, width) or (height, width, 3) pixels of any number type."""
    image = Image.fromarray(as_bytes(pixels)).convert("RGB")
    data = image.tobytes()
    return QImage(data, *image.size, 3 * image.width, QImage.Format.Format_RGB888).copy()


def cased(painter: QPainter, colour: str, width: float) -> Iterator[None]:
    """Set a dark, wider pen and then the coloured one. Draw the same with each."""
    for pen in (QPen(QColor(0, 0, 0, 180), width + 2), QPen(QColor(colour), width)):
        pen.setCapStyle(Qt.PenCapStyle.RoundCap)
        painter.setPen(pen)
        yield
