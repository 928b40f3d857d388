"""DeepLabCut CSV: header rows for scorer, individual, body part and coordinate; a row per image."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from annotate.formats.parsing.columns import with_kind, without_kind
from annotate.formats.parsing.contents import (
    Contents,
    Specimen,
    check_size,
    fault,
    three_dimensional,
)
from annotate.formats.parsing.rows import Row
from annotate.formats.parsing.sheet import Block, Sheet
from annotate.formats.parsing.source import Source
from annotate.formats.parsing.writer import Writer, distinct, file_name, rows_by_photograph
from annotate.images.names import box_number
from annotate.labels import ALGORITHM, Labels, name_key, tidy_name
from annotate.text.spreadsheet import cell_text, table_lines

_LEVELS = ("scorer", "individuals", "bodyparts", "coords")
_ROOT = "labeled-data"
_NO_VIDEO = "truemark"
"""The folder under which we write images that are in none, since DeepLabCut needs one."""


def recognises(source: Source) -> bool:
    return {"bodyparts", "coords"} <= _header(source).keys()


def _header(source: Source) -> dict[str, Row]:
    rows: dict[str, Row] = {}
    for row in source.table.worded:
        level = name_key(next(filter(None, row.cells), ""))
        if level in _LEVELS and "coords" not in rows:
            rows[level] = row
    return rows


def read(source: Source) -> Contents:
    path, table, header = source.path, source.table, _header(source)
    if not recognises(source):
        raise fault(path, "", "the header rows bodyparts and coords are missing")
    last = header["coords"]
    axes = last.keys
    if "z" in axes:
        raise three_dimensional(path, last.line)
    if "x" not in axes:
        raise fault(path, last.line, "no column is an x coordinate")
    start = min(axes.index(axis) for axis in ("x", "y") if axis in axes)
    groups = _column_groups(path, header, start)
    predicted = "likelihood" in axes
    about: list[dict[str, Any]] = []
    for scorer, individual, names, _ in groups:
        rater, kind = without_kind(scorer)
        kind = ALGORITHM if predicted else kind
        about.append({"rater": rater, "kind": kind, "object": individual, "names": names})

    records: list[Specimen] = []
    for block in table.blocks(last.line, len(axes)):
        check_size(path, len(records) // len(groups), len(axes) // 3)
        shapes = [table.points(block, columns) for _, _, _, columns in groups]
        for points in shapes if predicted else ():
            # DeepLabCut pads an animal that it did not find with -1.
            points[(points == -1).all(-1)] = np.nan
        likelihoods = [_likelihoods(table, block, axes, columns) for *_, columns in groups]
        for index, (line, row) in enumerate(zip(block.lines, block.rows, strict=True)):
            image = "/".join(filter(None, map(cell_text, row[:start])))
            image = image.removeprefix(f"{_ROOT}/{_NO_VIDEO}/")
            records += (
                Specimen(f"line {line}", image, points[index], confidence=sure[index], **fields)
                for fields, points, sure in zip(about, shapes, likelihoods, strict=True)
            )
    note = "The likelihood columns mark these as predictions, of kind algorithm."
    return Contents(records, [note] if predicted else [])


def _likelihoods(table: Sheet, block: Block, axes: Sequence[str], columns: list[int]) -> Any:
    """For each row, (V,) from the column that follows each x and y; None unless all have one."""
    after = [max(pair) + 1 for pair in zip(columns[::2], columns[1::2], strict=True)]
    if all(column < len(axes) and axes[column] == "likelihood" for column in after):
        return table.numbers(block, after)
    return [None] * len(block.lines)


def _column_groups(
    path: Path, header: dict[str, Row], start: int
) -> list[tuple[str, str, tuple[str, ...], list[int]]]:
    """For each scorer and individual: their landmarks, and the columns of x, y, x, y ..."""
    axes = header["coords"].keys

    def level(name: str) -> Iterable[str]:
        # A spreadsheet's merged cell names only the first column that it spans.
        cells = [*(header[name].cells if name in header else []), *[""] * len(axes)]
        return accumulate(map(tidy_name, cells[start : len(axes)]), lambda last, new: new or last)

    found: dict[tuple[str, str], dict[str, list[tuple[str, int]]]] = defaultdict(dict)
    for column, (scorer, individual, part) in enumerate(
        zip(*map(level, _LEVELS[:3]), strict=True), start
    ):
        if axes[column] in ("x", "y"):
            found[scorer, individual].setdefault(part, []).append((axes[column], column))
    for parts in found.values():
        for part, columns in parts.items():
            if not part or sorted(axis for axis, _ in columns) != ["x", "y"]:
                cause = f"the body part '{part}' needs a name, one x column and one y column"
                raise fault(path, header["coords"].line, cause)
    return [
        (*key, tuple(parts), [column for pair in parts.values() for _, column in sorted(pair)])
        for key, parts in found.items()
    ]


def _files(labels: Labels, out: Path) -> dict[Path, Iterable[str]]:
    """DeepLabCut takes one scorer in a file, and has no place for a round."""
    rows_of: dict[tuple[str, int, str], list[int]] = defaultdict(list)
    columns = labels.rater.tolist(), labels.round.tolist(), labels.kind.tolist()
    for row, layer in enumerate(zip(*columns, strict=True)):
        rows_of[layer].append(row)
    raters, kinds = set(labels.rater.tolist()), set(labels.kind.tolist())
    if len(raters) == len(kinds) == 1 and len(set(labels.image.tolist())) == len(labels):
        return {out: _text(labels)}
    names = distinct(
        file_name(f"{out.stem}{f'-{rater}' if len(raters) > 1 else ''}-round{round}-{kind}")
        for rater, round, kind in rows_of
    )
    return {
        out.with_name(name + out.suffix): _text(labels.take(np.array(rows)))
        for name, rows in zip(names, rows_of.values(), strict=True)
    }


def _text(labels: Labels) -> Iterator[str]:
    scorer = with_kind(str(labels.rater[0]), str(labels.kind[0]))
    # Each box on a photograph is one of DeepLabCut's individuals.
    boxes = [box_number(labels.images[image]) for image in labels.image.tolist()]
    slots = {box: slot for slot, box in enumerate(sorted({max(box, 1) for box in boxes}))}
    columns = [
        (scorer, f"individual{box}", part, axis)
        for box in slots
        for part in labels.landmarks
        for axis in "xy"
    ]
    for level, titles in zip(_LEVELS, zip(*columns, strict=True), strict=True):
        if level != "individuals" or any(boxes):
            yield from table_lines([[level, "", "", *titles]])
    for name, rows in rows_by_photograph(labels).items():
        points = np.full((len(slots), *labels.points.shape[1:]), np.nan)
        points[[slots[max(boxes[row], 1)] for row in rows]] = labels.points[rows]
        video, _, frame = name.removeprefix(f"{_ROOT}/").rpartition("/")
        yield from table_lines([[_ROOT, video or _NO_VIDEO, frame, *points.ravel().tolist()]])


WRITER = Writer(
    _files,
    f"DeepLabCut looks for it as {_ROOT}/FOLDER/CollectedData_SCORER.csv, beside the images. "
    f"FOLDER is the images' subfolder, or else {_NO_VIDEO}.",
    marks_kind=False,
    exif=None,
)
