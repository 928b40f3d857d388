"""The one way that users' files become text."""

import io
from pathlib import Path
from typing import NamedTuple

from aam.errors import Remedy, TruemarkError

MAX_FILE_BYTES = 2**30


class Decoded(NamedTuple):
    """A file's text, with every line end as a line feed, and the encoding that it was taken in."""

    text: str
    encoding: str


def read_bytes(path: Path) -> bytes:
    """The content of a user's file, unless it is past the limit."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise TruemarkError(f"{path} is larger than the limit of 1 GiB; split it.")
        return path.read_bytes()
    except OSError as error:
        raise TruemarkError(f"Cannot read {path}: {error.strerror or error}.") from error


def decode(path: Path, encoding: str | None = None) -> Decoded:
    """Without an encoding: UTF-16 if the file is marked so, else UTF-8, else Windows-1252."""
    from bs4 import UnicodeDammit

    content = read_bytes(path)
    if encoding or not content:
        try:
            text: str | None = content.decode(encoding or "utf-8")
        except (LookupError, UnicodeError) as error:
            cause = f"{path} cannot be read as {encoding} ({error})."
            raise TruemarkError(cause, Remedy("For another", "encoding")) from None
    else:
        found = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
        text, encoding = found.unicode_markup, found.original_encoding
    if text is None or "\0" in text:
        raise TruemarkError(f"{path} is not a text file. Save it as plain text or CSV, in UTF-8.")
    lines = io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)
    return Decoded(lines.removeprefix("\ufeff"), encoding or "utf-8")


def read_text(path: Path) -> str:
    """The text of a file whose encoding nobody is asked about, such as a list of images."""
    return decode(path).text
