"""StereoMorph's shape files, one for each image: tags like XML's around tab-separated rows."""

import re
from collections.abc import Iterator

import numpy as np

from annotate.formats.parsing.contents import (
    MM_PER_UNIT,
    Contents,
    Outline,
    Specimen,
    fault,
    point_names,
)
from annotate.formats.parsing.numerals import number, read_point_lines
from annotate.formats.parsing.source import Source
from annotate.labels import tidy_name


def recognises(source: Source) -> bool:
    return bool(re.match(r"<shapes\b", source.start))


def read(source: Source) -> Contents:
    path, rows = source.path, _rows(source, "landmarks.pixel")
    if not rows and _rows(source, "landmarks"):
        raise fault(path, "", "it holds only scaled or 3-D landmarks, and none in pixels")
    cells = [(line, *text.partition("\t")) for line, text in rows]
    points = read_point_lines(path, [(line, xy) for line, _, _, xy in cells])
    names = point_names(path, "", [name for _, name, _, _ in cells])
    outlines = tuple(_outlines(source))
    record = Specimen(
        "", source.image, points, names, mm_per_pixel=_scale(source), outlines=outlines
    )
    return Contents([record], names_vary=True)


def _outlines(source: Source) -> Iterator[Outline]:
    """Each curve is a tag of its own name, with a row for every pixel along it."""
    name, rows = "", []
    for line, text in _rows(source, "curves.pixel"):
        if not text.startswith("<"):
            rows.append((line, text))
        elif not text.startswith("</"):
            name, rows = tidy_name(re.split(r" type=|>", text[1:])[0]), []
        elif rows:
            yield Outline(name, read_point_lines(source.path, rows), is_dense=True)


def _rows(source: Source, tag: str) -> list[tuple[int, str]]:
    """The lines between a tag and its end, stripped, each with its number."""
    opening = re.search(rf"<{re.escape(tag)}(\s[^<>]*)?>", source.text)
    if opening is None:
        return []
    first = source.text.count("\n", 0, opening.end()) + 1
    end = source.text.find(f"</{tag}>", opening.end())
    if end < 0:
        raise fault(source.path, first, f"<{tag}> is never closed")
    lines = enumerate(map(str.strip, source.text[opening.end() : end].split("\n")), first)
    return [(line, text) for line, text in lines if text]


def _scale(source: Source) -> float:
    """Unknown unless the file gives both the scaling and its unit."""
    scaling, unit = (
        "".join(t for _, t in _rows(source, tag)) for tag in ("scaling", "scaling.units")
    )
    scale = (number(scaling) or np.nan) * MM_PER_UNIT.get(unit, np.nan)
    return scale if 0 < scale < 1e9 else np.nan
