"""Arrays of pixels as Qt paints them."""

from PIL import Image
from qtpy.QtGui import QImage

from aam.arrays import Array
from annotate.images.contrast import as_bytes


def to_qimage(pixels: Array) -> QImage:
    """A copy of (height, width) or (height, width, 3) pixels of any number type."""
    image = Image.fromarray(as_bytes(pixels)).convert("RGB")
    data = image.tobytes()
    return QImage(data, *image.size, 3 * image.width, QImage.Format.Format_RGB888).copy()
