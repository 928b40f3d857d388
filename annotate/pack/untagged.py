"""Copies of images that show the same pixels and say nothing else."""

import re
from pathlib import Path

import numpy as np

from aam.arrays import Array
from aam.files import write_file
from annotate.images.pixels import load_image, plain_file

_START, _END = b"\xff\xd8", b"\xff\xd9"
# Within compressed data, 0xFF is followed only by zero or by the number of a restart.
_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
_SCAN, _COLOUR_TRANSFORM, _COMMENT = 0xDA, 0xEE, 0xFE
_TAGS = {*range(0xE0, 0xF0), _COMMENT} - {_COLOUR_TRANSFORM}


def write_untagged(source: Path, pixels: Array, stem: Path) -> Path:
    """Write the pixels that were read from `source` under `stem`, and return the file.

    A JPEG keeps its compressed data, as encoding it again would change the pixels by which the
    image is known when the labels come back. Where that shows other pixels, as it does without
    the tag that turned it upright, the pixels themselves are written without loss.
    """
    if source.suffix.lower() in (".jpg", ".jpeg") and (jpeg := _bare_jpeg(source.read_bytes())):
        path = stem.with_suffix(".jpg")
        write_file(path, jpeg)
        if np.array_equal(load_image(path), pixels):
            return path
        path.unlink()

    suffix, content = plain_file(pixels)
    write_file(stem.with_suffix(suffix), content)
    return stem.with_suffix(suffix)


def _bare_jpeg(content: bytes) -> bytes | None:
    """The first picture without its tags, thumbnails or trailer; None if it is no whole JPEG."""
    if not content.startswith(_START):
        return None
    kept = [_START]
    marker = _MARKER.search(content, len(_START))
    while marker and marker[0] != _END:
        code, start = marker[0][1], marker.start()
        end = marker.end() + int.from_bytes(content[marker.end() : marker.end() + 2])
        marker = _MARKER.search(content, end)
        if code == _SCAN and marker:
            end = marker.start()
        if code not in _TAGS:
            kept.append(content[start:end])
    return b"".join([*kept, _END]) if marker else None
