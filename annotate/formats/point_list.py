"""A line for each point of one image, after a count (WebMorph) or before class codes (ISBI)."""

import re

from annotate.formats.parsing.contents import Contents, Specimen, check_size, fault, is_count
from annotate.formats.parsing.numerals import read_point_lines
from annotate.formats.parsing.source import Source
from annotate.text.wording import counted

_CODES = re.compile(r"\n *\d\s*\n *\d\s*$")
_POINT = re.compile(r"[-+\d.,eE]+([,;\s]+[-+\d.,eE]+){1,2}")


def recognises(source: Source) -> bool:
    texts = [text for _, text in source.lines(source.start[:500])]
    first = next((text for text in texts[:2] if not is_count(text)), "")
    if len(first) > 100 or not _POINT.fullmatch(first):
        return False
    # Several codes, since a file that was cut short ends in one bare number too.
    return bool(is_count(texts[0]) or _CODES.search(source.text[-100:]))


def read(source: Source) -> Contents:
    path, lines = source.path, source.lines()
    if lines and is_count(lines[0][1]):
        (line, count), *rest = lines
        check_size(path, 1, int(count))
        rows, rest = rest[: int(count)], rest[int(count) :]
        # WebMorph goes on with the lines that join the points, again after a count.
        if len(rows) < int(count) or (rest and not is_count(rest[0][1])):
            raise fault(
                path, line, f"it does not have the {counted(int(count), 'point')} it counts"
            )
        if source.suffix == ".tem":
            rest = []
    else:
        end = next((n for n, (_, text) in enumerate(lines) if is_count(text)), len(lines))
        rows, rest = lines[:end], lines[end:]
    for line, text in rest:
        if not is_count(text):
            raise fault(path, line, f"'{text[:40]}' comes after the points; a file holds one shape")
    notes = (
        ["The lone numbers after the points, such as class codes, are not read."] if rest else []
    )
    return Contents([Specimen("", source.image, read_point_lines(path, rows))], notes)
