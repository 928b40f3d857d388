"""Morphologika: sections in square brackets that hold the counts, the names and the points."""

import re
from collections import defaultdict

from annotate.formats.parsing.columns import listed_images
from annotate.formats.parsing.contents import Contents, Specimen, fault, three_dimensional
from annotate.formats.parsing.numerals import read_point_lines
from annotate.formats.parsing.source import Source

_COUNTS = ("individuals", "landmarks", "dimensions")


def recognises(source: Source) -> bool:
    return "\n[individuals]" in f"\n{source.start.lower()}"


def read(source: Source) -> Contents:
    path, section = source.path, ""
    sections: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for line, text in source.lines():
        if text.startswith("[") and text.endswith("]"):
            section = text[1:-1].lower()
        elif not text.startswith("'"):
            sections[section].append((line, text))
    counts = [" ".join(text for _, text in sections[name]) for name in _COUNTS]
    if not all(re.fullmatch(r"[1-9]\d{0,8}", count) for count in counts):
        raise fault(path, "", "[individuals], [landmarks] and [dimensions] each need a count")
    individuals, landmarks, dimensions = map(int, counts)
    if dimensions != 2:
        raise three_dimensional(path, "")
    rows, names = sections["rawpoints"], [text for _, text in sections["names"]]
    if len(rows) != individuals * landmarks or len(names) not in (0, individuals):
        cause = (
            f"[names] and [rawpoints] do not hold {individuals:,} shapes of {landmarks:,} points"
        )
        raise fault(path, "", cause)
    points = read_point_lines(path, rows).reshape(individuals, landmarks, 2)
    shapes = zip(
        rows[::landmarks], names or listed_images(source, individuals), points, strict=True
    )
    return Contents([Specimen(f"line {n}", image, xy) for (n, _), image, xy in shapes], y_axis="up")
