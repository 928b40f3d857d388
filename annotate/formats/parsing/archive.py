"""Zip files, as workbooks, ROI sets and .npz are."""

import io
import zipfile
import zlib
from pathlib import Path

from annotate.formats.parsing.contents import fault
from annotate.text.decoding import MAX_FILE_BYTES, read_bytes

ARCHIVE_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError)
"""What reading a damaged or encrypted member raises."""


def open_archive(path: Path) -> zipfile.ZipFile:
    """Refuses one that would unpack to more than any file may hold."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(read_bytes(path)))
    except ARCHIVE_ERRORS as error:
        raise fault(path, "", f"this is not a whole zip file ({error})") from None
    if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
        raise fault(path, "", "it unpacks to more than the limit of 1 GiB; split it")
    return archive
