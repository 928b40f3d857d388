"""IMM's `.asf`: a count, the points as fractions of the image with their paths, then the image."""

from annotate.formats.parsing.contents import Contents, Specimen, check_size, fault, is_count
from annotate.formats.parsing.numerals import is_number, read_points
from annotate.formats.parsing.source import Source
from annotate.text.wording import counted


def recognises(source: Source) -> bool:
    return source.suffix == ".asf" or "AAM Shape File" in source.start


def read(source: Source) -> Contents:
    path, lines = source.path, source.lines()
    if not (lines and is_count(lines[0][1])):
        raise fault(path, lines[0][0] if lines else "", "the number of points should come first")
    count = int(lines[0][1])
    check_size(path, 1, count)
    rows, rest = [(n, text.split()) for n, text in lines[1 : count + 1]], lines[count + 1 :]
    for line, cells in rows:
        if len(cells) < 7 or not all(map(is_count, cells[4:7])):
            cause = "a point needs a path, a type, x, y, its number and its two neighbours' numbers"
            raise fault(path, line, cause)
    if len(rows) < count or len(rest) > 1 or (rest and _is_point(rest[0][1])):
        raise fault(
            path, lines[0][0], f"the file does not have the {counted(count, 'point')} it announces"
        )

    points = read_points(path, [xy for _, cells in rows for xy in cells[2:4]], [n for n, _ in rows])
    index = {int(cells[4]): position for position, (_, cells) in enumerate(rows)}
    edges = tuple(
        (position, index.get(int(neighbour), -1))
        for position, (_, cells) in enumerate(rows)
        for neighbour in cells[5:7]
    )
    image = rest[0][1] if rest else source.image
    return Contents([Specimen("", image, points, edges=edges)], units="image")


def _is_point(text: str) -> bool:
    return sum(map(is_number, text.split())) >= 7
