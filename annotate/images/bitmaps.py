"""JPEG, PNG and BMP files, which have one frame."""

from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import BmpImagePlugin, ExifTags, Image, JpegImagePlugin, PngImagePlugin

from aam.arrays import Array
from annotate.images.frames import ImageHeader

_READERS = (JpegImagePlugin.JpegImageFile, PngImagePlugin.PngImageFile, BmpImagePlugin.BmpImageFile)


def frame_count(path: Path) -> int:
    """Always 1: a camera's further pictures in a JPEG are previews and depth maps."""
    return 1


def header(path: Path, index: int) -> ImageHeader:
    """Read without decoding the pixels."""
    with _opened(path) as image:
        # The base method: the PNG plugin's own decodes the whole image to look for late tags.
        tags = Image.Image.getexif(image)
        return ImageHeader(*image.size, tags.get(ExifTags.Base.Orientation, 1))


def decode(path: Path, index: int) -> Array:
    """The pixels as they are stored."""
    with _opened(path) as image:
        if image.mode in ("L", "RGB", "I", "I;16", "F"):
            return np.asarray(image)
        return np.asarray(image.convert("L" if image.mode in ("1", "LA") else "RGB"))


def _opened(path: Path) -> Image.Image:
    """Not `Image.open`, whose size limit is below ours and can be lifted only for everyone."""
    for reader in _READERS:
        with suppress(SyntaxError):
            return reader(path)
    raise ValueError("it is not a JPEG, PNG, BMP or DICOM file")
