"""The one way that users' files become text."""

from pathlib import Path

from aam.errors import TruemarkError

MAX_FILE_BYTES = 2**30


def read_text(path: Path) -> str:
    """The text of a UTF-8, UTF-16 or Windows-1252 file, with every line end as a line feed."""
    from bs4 import UnicodeDammit

    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise TruemarkError(f"{path} is larger than the limit of 1 GiB; split it.")
        content = path.read_bytes()
    except OSError as error:
        raise TruemarkError(f"Cannot read {path}: {error.strerror or error}.") from error
    if not content:
        return ""
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup
    if text is None or "\0" in text:
        raise TruemarkError(f"{path} is not a text file. Save it as plain text or CSV, in UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")
