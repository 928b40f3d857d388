"""The one way that image files become pixels, so that every part sees the same upright image."""

import hashlib
import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType

import numpy as np
from PIL import Image

from aam.arrays import Array
from aam.errors import TruemarkError
from aam.files import FilePath
from annotate.images.frames import ImageHeader, file_and_frame, frame_name, once_per_file
from annotate.images.orientation import TRANSPOSED, UPRIGHT, upright_pixels

TIFF_SUFFIXES = (".tif", ".tiff")
IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".dcm", ".dicom", *TIFF_SUFFIXES)
IMAGE_KINDS = "JPEG, PNG, TIFF, BMP or DICOM"
MAX_PIXELS = 400_000_000
MAX_FRAMES = 100_000

# A DICOM file without its preamble starts with one of the first tags of group 8.
_BARE_DICOM = (b"\x08\0\0\0", b"\x08\0\x05\0", b"\x08\0\x08\0", b"\0\x08\0\0", b"\0\x08\0\x05")


def is_image_file(path: Path) -> bool:
    """By its suffix or, as DICOM often has none, by its first bytes."""
    with suppress(OSError):
        return path.is_file() and (path.suffix.lower() in IMAGE_SUFFIXES or is_dicom(path))
    return False


def is_dicom(path: Path) -> bool:
    """By the first bytes of a file, or of a frame's."""
    file, _ = file_and_frame(path)
    with file.open("rb") as stream:
        start, suffix = stream.read(132), file.suffix.lower()
    # A file can be both, and a TIFF's pixels stay those that were labelled.
    if suffix in TIFF_SUFFIXES and start.startswith((b"II", b"MM")):
        return False
    may_be_bare = suffix in IMAGE_SUFFIXES or not suffix[1:].isalpha()
    return start[128:] == b"DICM" or (may_be_bare and start.startswith(_BARE_DICOM))


def frames_of(path: Path) -> list[Path]:
    """The images in a file: itself, or `stack.tif[1]` and so on, or none if it has no picture.

    Every function here takes such a path as it takes a file's.
    """
    if file_and_frame(path)[1] is not None:
        return [path]
    with _reading(path):
        count = _reader(path).frame_count(path)
    if count > MAX_FRAMES:
        raise TruemarkError(f"{path} has {count:,} frames; the limit is {MAX_FRAMES:,}.")
    return [path.with_name(frame_name(path.name, n, count)) for n in range(1, count + 1)]


def load_image(path: FilePath) -> Array:
    """Read a JPEG, PNG, TIFF, BMP or DICOM file as Truemark sees it.

    An EXIF orientation is applied. DICOM values are rescaled, and white is always the highest.

    Parameters
    ----------
    path : path
        A file, or one frame of a stack, counted from 1: ``stack.tif[3]``.

    Returns
    -------
    ndarray
        (height, width) or (height, width, 3), in the file's own number type; float32 if rescaled.

    Examples
    --------
    >>> import annotate
    >>> annotate.load_image("wings/images/wing-01.jpg").shape
    (420, 640, 3)
    """
    path = Path(path)
    with _reading(path):
        reader, file, index = _frame(path)
        width, height, orientation, *_ = _header(reader, file, index)
        if width * height > MAX_PIXELS:
            raise TruemarkError(
                f"{path} has {width} x {height} pixels; the limit is {MAX_PIXELS:,} in all."
            )
        pixels = upright_pixels(reader.decode(file, index), orientation)
    if pixels.dtype.kind == "f":
        pixels = np.nan_to_num(pixels, posinf=0, neginf=0)
    return np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("="))


def read_image_header(path: Path) -> ImageHeader:
    """What a file says of its image, or of one frame, without decoding it."""
    with _reading(path):
        return _header(*_frame(path))


def image_size(path: Path) -> tuple[int, int]:
    """Width and height of the upright image, without decoding it."""
    width, height, orientation, *_ = read_image_header(path)
    return (height, width) if orientation in TRANSPOSED else (width, height)


def file_digest(path: Path) -> str:
    """Names a file by its bytes, and a frame by those and its number."""
    file, frame = file_and_frame(path)
    with _reading(path):
        digest = _digest(file) if frame is None else _stack_digest(file)
    # The first frame has the file's own, by which version 1 knew it.
    return digest if frame in (None, 1) else part_digest(digest, frame)


def part_digest(digest: str, part: object) -> str:
    """Names a frame or a box by the digest of what it is a part of."""
    return hashlib.sha256(f"{digest} {part}".encode()).hexdigest()[:32]


def pixel_digest(pixels: Array) -> str:
    """Names what `load_image` gave, whatever the file's name, tags and lossless format."""
    digest = hashlib.sha256(f"{pixels.shape} {pixels.dtype}".encode())
    digest.update(pixels.data)
    return digest.hexdigest()[:32]


def plain_file(pixels: Array) -> tuple[str, bytes]:
    """The suffix and the content of a file that holds exactly these pixels, and no tag."""
    content = io.BytesIO()
    if pixels.dtype == np.uint8:
        Image.fromarray(pixels).save(content, "PNG", compress_level=1)
        return ".png", content.getvalue()
    import tifffile

    colours = "rgb" if pixels.ndim == 3 else "minisblack"
    tifffile.imwrite(
        content, pixels, photometric=colours, compression="zlib", metadata=None, software=False
    )
    return ".tif", content.getvalue()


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


def _digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:32]


_stack_digest = once_per_file(kept=64)(_digest)


def _reader(file: Path) -> ModuleType:
    """The module with `frame_count`, `header` and `decode` for a file. Each is slow to import."""
    if is_dicom(file):
        return import_module("annotate.images.dicom")
    is_tiff = file.suffix.lower() in TIFF_SUFFIXES
    return import_module("annotate.images.tiff" if is_tiff else "annotate.images.bitmaps")


def _header(reader: ModuleType, file: Path, index: int) -> ImageHeader:
    header: ImageHeader = reader.header(file, index)
    orientation = int(header.orientation) if header.orientation in range(1, 9) else UPRIGHT
    return header._replace(
        width=int(header.width), height=int(header.height), orientation=orientation
    )


def _frame(path: Path) -> tuple[ModuleType, Path, int]:
    """The reader, the file, and the frame's index in it."""
    file, frame = file_and_frame(path)
    reader = _reader(file)
    count = reader.frame_count(file)
    if count == 0:
        raise TruemarkError(f"{file} is a DICOM file with no picture in it.")
    if frame is None and count > 1:
        raise TruemarkError(f"{file} is a stack of {count} frames; name one, as in {file.name}[1].")
    if frame is not None and frame > count:
        raise TruemarkError(f"{file} has no frame {frame}; its last is {count}.")
    return reader, file, (frame or 1) - 1
