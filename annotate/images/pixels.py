"""The one way that image files become pixels, so that every part sees the same upright image."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from PIL import BmpImagePlugin, ExifTags, Image, JpegImagePlugin, PngImagePlugin

from aam.arrays import Array
from aam.errors import TruemarkError
from aam.files import FilePath

TIFF_SUFFIXES = (".tif", ".tiff")
IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", *TIFF_SUFFIXES)
MAX_PIXELS = 400_000_000

_PILLOW_READERS = (
    JpegImagePlugin.JpegImageFile,
    PngImagePlugin.PngImageFile,
    BmpImagePlugin.BmpImageFile,
)


def find_images(folder: Path) -> list[Path]:
    """The image files in a folder and its subfolders, hidden ones apart, in name order."""
    paths = (path for path in folder.rglob("*") if path.suffix.lower() in IMAGE_SUFFIXES)
    return sorted(p for p in paths if "/." not in f"/{p.relative_to(folder).as_posix()}")


def load_image(path: FilePath) -> Array:
    """Read a JPEG, PNG, TIFF or BMP file as Truemark sees it, with its EXIF orientation applied.

    Parameters
    ----------
    path : path

    Returns
    -------
    ndarray
        (height, width) or (height, width, 3), in the file's own number type.

    Examples
    --------
    >>> import annotate
    >>> annotate.load_image("wings/images/wing-01.jpg").shape
    (420, 640, 3)
    """
    path = Path(path)
    with _reading(path):
        width, height, orientation = _header(path)
        if width * height > MAX_PIXELS:
            raise TruemarkError(
                f"{path} has {width} x {height} pixels; the limit is {MAX_PIXELS:,} in all."
            )
        pixels = _decode_tiff(path) if _is_tiff(path) else _decode(path)
    if orientation >= 5:
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    if pixels.dtype.kind == "f":
        pixels = np.nan_to_num(pixels, posinf=0, neginf=0)
    return np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("="))


def image_size(path: Path) -> tuple[int, int]:
    """Width and height of the upright image, without decoding it."""
    with _reading(path):
        width, height, orientation = _header(path)
    return (height, width) if orientation >= 5 else (width, height)


def exif_orientation(path: FilePath) -> int:
    """From 1, for pixels that are stored upright, to 8."""
    with _reading(Path(path)):
        *_, orientation = _header(Path(path))
    return orientation


def file_digest(path: Path) -> str:
    """Names a file by its bytes."""
    with _reading(path), path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:32]


def pixel_digest(pixels: Array) -> str:
    """Names what `load_image` gave, whatever the file's name, tags and lossless format."""
    digest = hashlib.sha256(f"{pixels.shape} {pixels.dtype}".encode())
    digest.update(pixels.data)
    return digest.hexdigest()[:32]


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise TruemarkError(f"The image {path} is missing.") from error
    except TruemarkError:
        raise
    except Exception as error:  # Decoders raise nearly anything on a broken file.
        raise TruemarkError(f"{path} cannot be read as an image: {error}") from error


def _is_tiff(path: Path) -> bool:
    return path.suffix.lower() in TIFF_SUFFIXES


def _opened(path: Path) -> Image.Image:
    """Not `Image.open`, whose size limit is below ours and can be lifted only for everyone."""
    for reader in _PILLOW_READERS:
        with suppress(SyntaxError):
            return reader(path)
    raise ValueError("it is not a JPEG, PNG or BMP file")


def _header(path: Path) -> tuple[int, int, int]:
    """Width and height as stored, and the EXIF orientation from 1 to 8."""
    if _is_tiff(path):
        import tifffile

        with tifffile.TiffFile(path) as file:
            page = file.pages.first
            size, orientation = (page.imagewidth, page.imagelength), page.tags.valueof(274)
    else:
        with _opened(path) as image:
            # The base method: the PNG plugin's own decodes the whole image to look for late tags.
            size, orientation = (
                image.size,
                Image.Image.getexif(image).get(ExifTags.Base.Orientation),
            )
    return *size, int(orientation) if orientation in range(1, 9) else 1


def _decode(path: Path) -> Array:
    with _opened(path) as image:
        if image.mode in ("L", "RGB", "I", "I;16", "F"):
            return np.asarray(image)
        return np.asarray(image.convert("L" if image.mode in ("1", "LA") else "RGB"))


def _decode_tiff(path: Path) -> Array:
    import tifffile

    with tifffile.TiffFile(path) as file:
        page, series = file.pages.first, file.series[0]
        if not set(series.axes) <= set("YXS"):
            raise TruemarkError(f"{path} is a stack of shape {series.shape}; save one 2-D image.")
        pixels = page.asarray()
        if page.photometric == tifffile.PHOTOMETRIC.PALETTE and page.colormap is not None:
            return page.colormap.T[pixels]
        if "S" in page.axes:
            pixels = np.moveaxis(pixels, page.axes.index("S"), -1)
            if page.photometric == tifffile.PHOTOMETRIC.SEPARATED:
                inks = np.invert(pixels[..., :4]) / np.float32(np.iinfo(pixels.dtype).max)
                return (255 * inks[..., :3] * inks[..., 3:]).round().astype(np.uint8)
            pixels = pixels[..., :3] if pixels.shape[-1] >= 3 else pixels[..., 0]
        if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
            pixels = -pixels if pixels.dtype.kind == "f" else np.invert(pixels)
        return pixels.astype(np.uint8) * 255 if pixels.dtype == bool else pixels
