"""`.pts`: ibug's, with braces and pixels counted from 1, and elastix's, with neither."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from annotate.formats.parsing.columns import with_kind, without_kind
from annotate.formats.parsing.contents import Contents, Specimen, check_size, fault
from annotate.formats.parsing.numerals import read_point_lines
from annotate.formats.parsing.source import Source
from annotate.formats.parsing.writer import Writer, files_by_image
from annotate.labels import Labels
from annotate.text.wording import counted

_COUNT = re.compile(r"^[ \t]*n_points[ \t]*:[ \t]*(\d{1,9})(?!\d)", re.I | re.M)
_ELASTIX = re.compile(r"(point|index)\s+(\d{1,9})\s*\n", re.I)


def recognises(source: Source) -> bool:
    return source.suffix == ".pts" or bool(
        _COUNT.search(source.start) or _ELASTIX.match(source.start)
    )


def read(source: Source) -> Contents:
    path, lines = source.path, source.lines()
    texts = [text for _, text in lines]
    elastix = _ELASTIX.match("\n".join([*texts[:2], ""]))
    if elastix:
        count, rows = int(elastix[2]), lines[2:]
    elif (declared := _COUNT.search(source.start)) and "{" in texts:
        if texts[-1] != "}":
            raise fault(path, lines[-1][0], "the file does not end with the closing brace")
        count, rows = int(declared[1]), lines[texts.index("{") + 1 : -1]
    else:
        cause = (
            "this is neither ibug's layout (n_points: and braces) nor elastix's (point, a count)"
        )
        raise fault(path, "", cause)
    check_size(path, 1, count)
    if len(rows) != count:
        raise fault(path, "", f"it announces {counted(count, 'point')}, but has {len(rows):,}")
    _, kind = without_kind(source.start)
    record = Specimen("", source.image, read_point_lines(path, rows), kind=kind)
    return Contents([record], origin="zero-based" if elastix else "one-based")


def _files(labels: Labels, out: Path) -> dict[Path, Iterable[str]]:
    files = files_by_image(labels, out, ".pts")
    return {path: _text(labels, rows[0]) for path, rows in files.items()}


def _text(labels: Labels, row: int) -> Iterator[str]:
    points = labels.points[row] + 1
    # On the first line, since many readers skip exactly three.
    yield with_kind("version: 1", labels.kind[row])
    yield f"\nn_points: {len(points)}\n{{\n"
    yield "".join(f"{x} {y}\n" for x, y in points.tolist()) + "}\n"


WRITER = Writer(_files, "The format holds no rater or round.", marks_kind=False, exif=None)
