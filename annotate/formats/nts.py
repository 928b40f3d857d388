"""NTSYS rectangular matrices, as tpsUtil writes them: a row of coordinates for each specimen."""

import re

from annotate.formats.parsing.columns import listed_images
from annotate.formats.parsing.contents import (
    Contents,
    Specimen,
    check_size,
    fault,
    three_dimensional,
)
from annotate.formats.parsing.numerals import number, read_points
from annotate.formats.parsing.source import Source

_PARAMETERS = re.compile(
    r"1\s+(?P<rows>\d{1,9})(?P<row_labels>[lb]?)\s+(?P<columns>\d{1,9})(?P<column_labels>l?)"
    r"\s+(0|1\s+(?P<missing>\S+))(\s+dim\s*=\s*(?P<dimensions>\d))?",
    re.I,
)


def recognises(source: Source) -> bool:
    return source.suffix == ".nts"


def read(source: Source) -> Contents:
    path = source.path
    lines = [(line, text) for line, text in source.lines() if text[0] not in "\"'"]
    found = _PARAMETERS.fullmatch(lines[0][1]) if lines else None
    if found is None or found["row_labels"].lower() == "b" or not found["dimensions"]:
        raise fault(path, "", "an NTS file should begin like `1 20L 24 0 DIM=2`; convert it to TPS")
    rows, columns = int(found["rows"]), int(found["columns"])
    if found["dimensions"] != "2" or columns % 2:
        raise three_dimensional(path, lines[0][0])
    check_size(path, rows, max(columns // 2, 1))
    words = [(line, word) for line, text in lines[1:] for word in text.split()]
    names = [word for _, word in words[:rows]] if found["row_labels"] else []
    words = words[len(names) + (columns if found["column_labels"] else 0) :]
    if len(words) != rows * columns or not words:
        cause = f"it announces {rows:,} rows of {columns:,} numbers, but has {len(words):,} in all"
        raise fault(path, lines[0][0], cause)
    numbers, cells = zip(*words, strict=True)
    points = read_points(path, cells, numbers).reshape(rows, -1, 2)
    if found["missing"]:
        points[(points == number(found["missing"])).any(-1)] = float("nan")
    shapes = zip(numbers[::columns], names or listed_images(source, rows), points, strict=True)
    return Contents([Specimen(f"line {n}", image, xy) for n, image, xy in shapes], y_axis="up")
