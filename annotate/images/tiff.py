"""TIFF files. Every page is a frame, but for thumbnails, masks and a pyramid's smaller levels."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tifffile
from PIL import Image
from tifffile import COMPRESSION, PHOTOMETRIC

from aam.arrays import Array
from annotate.images.frames import ImageHeader, once_per_file

_ORIENTATION = 274
_JPEG = (COMPRESSION.JPEG, COMPRESSION.OJPEG, COMPRESSION.ALT_JPEG, COMPRESSION.JPEG_LOSSY)
_AS_STORED = (
    PHOTOMETRIC.RGB,
    PHOTOMETRIC.LINEAR_RAW,
    PHOTOMETRIC.MINISBLACK,
    PHOTOMETRIC.MINISWHITE,
)
_PILLOW_MODES = {PHOTOMETRIC.YCBCR: "YCbCr", PHOTOMETRIC.CIELAB: "LAB", PHOTOMETRIC.ICCLAB: "LAB"}


class _Plane(NamedTuple):
    header: ImageHeader
    directory: int
    """Where its page's tags are in the file, so that no frame costs a walk through all others."""
    follows: int = 0
    """ImageJ's large stacks have tags for their first plane only; this many planes lie between."""


def frame_count(path: Path) -> int:
    """How many frames the file has."""
    return len(_planes(path))


def header(path: Path, index: int) -> ImageHeader:
    """Of the frame with this index, from 0."""
    return _planes(path)[index].header


def decode(path: Path, index: int) -> Array:
    """One frame's pixels in grey or RGB, with white as the highest value."""
    plane = _planes(path)[index]
    with _opened(path) as file:
        file.filehandle.seek(plane.directory)
        page = tifffile.TiffPage(file, index)
        if plane.follows:
            file.filehandle.seek(page.dataoffsets[0] + plane.follows * page.nbytes)
            stored = np.dtype(page.dtype).newbyteorder(file.byteorder)
            return _as_shown(
                file.filehandle.read_array(stored, page.size).reshape(page.shape), page
            )
        return _as_shown(page.asarray(), page)


def _opened(path: Path) -> tifffile.TiffFile:
    # As OME, one file would bring in the planes of others, which are images in their own right.
    return tifffile.TiffFile(path, is_ome=False)


@once_per_file(kept=64)
def _planes(path: Path) -> list[_Plane]:
    with _opened(path) as file:
        first, *others = (page.aspage() for page in file.pages)
        if first.imagedepth > 1:
            raise ValueError("it holds a volume in one page; save it with a page for each slice")
        if not others:
            count = file.series[0].size // first.size if file.series[0].is_truncated else 1
            return [_Plane(_header(first), first.offset, follows) for follows in range(count)]
        smaller: set[int] = set()
        if any(page.shape != first.shape for page in others):
            levels = (level for series in file.series for level in series.levels[1:])
            smaller = {page.offset for level in levels for page in level.pages if page}
        pages = [p for p in others if not (p.is_reduced or p.is_mask or p.offset in smaller)]
        return [_Plane(_header(page), page.offset) for page in (first, *pages)]


def _header(page: Any) -> ImageHeader:
    return ImageHeader(page.imagewidth, page.imagelength, page.tags.valueof(_ORIENTATION))


def _as_shown(pixels: Array, page: Any) -> Array:
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        return np.asarray(page.colormap.T[pixels])
    if "S" in page.axes:
        pixels = np.moveaxis(pixels, page.axes.index("S"), -1)
        if page.photometric == PHOTOMETRIC.SEPARATED:
            inks = np.invert(pixels[..., :4]) / np.float32(np.iinfo(pixels.dtype).max)
            return np.asarray((255 * inks[..., :3] * inks[..., 3:]).round(), np.uint8)
        pixels = _in_rgb(pixels[..., :3], page) if pixels.shape[-1] >= 3 else pixels[..., 0]
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        pixels = -pixels if pixels.dtype.kind == "f" else np.invert(pixels)
    return pixels.astype(np.uint8) * 255 if pixels.dtype == bool else pixels


def _in_rgb(pixels: Array, page: Any) -> Array:
    space = page.photometric
    # Where a decoder has to put the channels together, it converts them too.
    is_converted = page.is_subsampled or (page.compression in _JPEG and page.axes.endswith("S"))
    if space in _AS_STORED or (space == PHOTOMETRIC.YCBCR and is_converted):
        return pixels
    if space not in _PILLOW_MODES or pixels.dtype.kind != "u" or page.bitspersample < 8:
        name = getattr(space, "name", space)
        raise ValueError(f"its colours are {name} in {pixels.dtype.name}; save it as RGB")
    pixels = (pixels >> (page.bitspersample - 8)).astype(np.uint8)
    if space == PHOTOMETRIC.ICCLAB:
        pixels[..., 1:] ^= 128  # Pillow takes a and b as signed bytes.
    size = page.imagewidth, page.imagelength
    return np.asarray(Image.frombytes(_PILLOW_MODES[space], size, pixels.tobytes()).convert("RGB"))
