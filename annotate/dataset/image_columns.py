"""Reading a table that has a row for each image, and keeping its cells as they are typed."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from aam.errors import Caveat, TruemarkError
from annotate.formats.parsing.sheet import Row, read_sheet
from annotate.images.names import ImageNames, wholes_of
from annotate.labels import name_key, tidy_name
from annotate.text.spreadsheet import cell_text
from annotate.text.wording import counted, listed

IMAGE, SUBJECT, SCALE = "image", "subject", "mm_per_pixel"
MAX_COLUMNS = 1000


def column_title(text: str) -> str:
    """A title as typed, but that those with a meaning have one spelling: `mm/px`."""
    key = re.sub(r"[\s_-]+", "_", name_key(text).lstrip("# ").replace("/", " per "))
    key = key.replace("_px", "_pixel")
    return key if key in (IMAGE, SUBJECT, SCALE) else tidy_name(text)


def read_image_columns(
    path: Path, names: Sequence[str], copies: Mapping[str, str] | None = None
) -> tuple[dict[str, dict[str, str]], list[Caveat]]:
    """The cells by image and column, and a caveat for rows that name none of these images.

    `copies` are further names of the images, each with its name in `names`. A row for a stack,
    or for a photograph with boxes, holds for all its parts.
    """
    table = read_sheet(path)
    header = table.find(lambda row: len(row.cells) > 1 and IMAGE in map(column_title, row.cells))
    if header is None:
        raise TruemarkError(f"{path} needs a header with the column `image`, and others beside it.")
    titles = _titles(path, header)
    wholes = {whole for name in names for whole in wholes_of(name)}
    meant = {**(copies or {}), **{name: name for name in (*sorted(wholes), *names)}}
    known = ImageNames(list(meant))
    cells: dict[str, dict[str, str]] = {}
    unknown = []
    for block in table.blocks(header.line, len(titles), header):
        for line, texts in zip(block.lines, block.rows, strict=True):
            row = {
                title: cell_text(text) for title, text in zip(titles, texts, strict=True) if title
            }
            try:
                index = known.find(image := row.pop(IMAGE))
                if index is None:
                    unknown.append(image or f"line {line}")
                else:
                    _add(cells.setdefault(meant[known.names[index]], row), row, image)
            except TruemarkError as error:
                raise error.at(f"{path}, line {line}") from None
    cells = {name: row for name in names if (row := _inherited(name, cells))}
    if not cells:
        named = f"; it has {listed(unknown)}" if unknown else ""
        raise TruemarkError(f"{path} names none of the study's images{named}.")
    if not unknown:
        return cells, []
    text = f"Passed over {counted(len(unknown), 'row')} of {path}, for images that the study lacks"
    return cells, [Caveat("unknown-image", f"{text}: {listed(unknown)}.", about=unknown)]


def _inherited(name: str, cells: Mapping[str, dict[str, str]]) -> dict[str, str]:
    """An image's own cells and, where those are empty, the cells of what it is a part of."""
    row: dict[str, str] = {}
    for source in (name, *wholes_of(name)):
        row |= {title: row.get(title) or text for title, text in cells.get(source, {}).items()}
    return row


def _titles(path: Path, header: Row) -> list[str]:
    """A column without a title, such as the row numbers that R writes, is passed over."""
    titles = list(map(column_title, header.cells))
    if len(titles) > MAX_COLUMNS:
        raise TruemarkError(f"{path} has {len(titles):,} columns; the limit is {MAX_COLUMNS:,}.")
    keys = [name_key(title) for title in titles]
    for title, key in zip(titles, keys, strict=True):
        if key and keys.count(key) > 1:
            raise TruemarkError(f"{path}, line {header.line}: two columns are called '{title}'.")
    return titles


def _add(earlier: dict[str, str], row: Mapping[str, str], image: str) -> None:
    """An image may have several rows, if they do not contradict each other."""
    for title, text in row.items():
        if text and earlier[title] and name_key(earlier[title]) != name_key(text):
            raise TruemarkError(
                f"{image} has two values of {title!r}: {listed([earlier[title], text])}."
            )
        earlier[title] = earlier[title] or text
