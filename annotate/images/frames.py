"""The frames of a stack, each named like a file of its own: `stack.tif[3]`, counted from 1."""

import re
from collections.abc import Callable
from functools import lru_cache, wraps
from pathlib import Path
from threading import Lock
from typing import NamedTuple, TypeVar

T = TypeVar("T")
_FRAME = re.compile(r"(.+)\[([1-9][0-9]{0,8})\]", re.S)


class ImageHeader(NamedTuple):
    """What a file says of one frame, apart from its pixels."""

    width: int
    """As stored, before the orientation is applied."""
    height: int
    orientation: int = 1
    """As in EXIF, from 1 to 8."""
    mm_per_pixel: float | None = None
    at_detector: bool = False
    """Whether that scale is the X-ray detector's, on which the patient is magnified."""
    window: tuple[float, float] | None = None
    """The pixel values to show as black and as white."""


def frame_name(file: str, frame: int, frames: int) -> str:
    """A file with one frame needs no number."""
    return f"{file}[{frame}]" if frames > 1 else file


def split_frame(name: str) -> tuple[str, int | None]:
    """`stack.tif[3]` gives ("stack.tif", 3), and `a.jpg` gives ("a.jpg", None)."""
    match = _FRAME.fullmatch(name) if name.endswith("]") else None
    return (match[1], int(match[2])) if match else (name, None)


def file_and_frame(path: Path) -> tuple[Path, int | None]:
    """As `split_frame`, but a file that really has such a name is itself."""
    file, frame = split_frame(path.name)
    return (path, None) if frame is None or path.exists() else (path.with_name(file), frame)


def once_per_file(kept: int) -> Callable[[Callable[[Path], T]], Callable[[Path], T]]:
    """Remember a function's last results for as long as their files, or stacks, are unchanged."""

    def decorate(read: Callable[[Path], T]) -> Callable[[Path], T]:
        lock = Lock()

        @lru_cache(kept)
        def slot(*stamp: object) -> tuple[Lock, list[T]]:
            return Lock(), []

        @wraps(read)
        def remembering(path: Path) -> T:
            status = file_and_frame(path)[0].stat()
            with lock:
                reading, result = slot(
                    path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
                )
            # Threads that ask for the frames of one stack wait for the first, and do not repeat it.
            with reading:
                if not result:
                    result.append(read(path))
            return result[0]

        return remembering

    return decorate
