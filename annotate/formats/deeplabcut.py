"""DeepLabCut CSV: header rows for scorer, individual, body part and coordinate; a row per image."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate
from pathlib import Path

import numpy as np

from annotate.formats.parsing.contents import (
    Contents,
    Specimen,
    check_size,
    fault,
    three_dimensional,
)
from annotate.formats.parsing.sheet import Row
from annotate.formats.parsing.source import Source
from annotate.formats.parsing.writer import Writer, distinct, file_name
from annotate.labels import ALGORITHM, Labels, name_key, tidy_name
from annotate.text.spreadsheet import cell_text, table_lines

_LEVELS = ("scorer", "individuals", "bodyparts", "coords")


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
    kind = ALGORITHM if "likelihood" in axes else ""

    records: list[Specimen] = []
    for block in table.blocks(last.line, len(axes)):
        check_size(path, len(records) // len(groups), len(axes) // 3)
        shapes = [table.points(block, columns) for _, _, _, columns in groups]
        for index, (line, row) in enumerate(zip(block.lines, block.rows, strict=True)):
            image = "/".join(filter(None, map(cell_text, row[:start])))
            records += (
                Specimen(
                    f"line {line}", image, points[index], names, rater=who, kind=kind, object=what
                )
                for (who, what, names, _), points in zip(groups, shapes, strict=True)
            )
    note = "The likelihood columns mark these as predictions, of kind algorithm."
    return Contents(records, [note] if kind else [])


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
    """One file, or one for each round and kind, since the format has no place for those."""
    layers = list(dict.fromkeys(zip(labels.round.tolist(), labels.kind.tolist(), strict=True)))
    if len(set(zip(labels.image.tolist(), labels.rater.tolist(), strict=True))) == len(labels):
        return {out: _text(labels)}
    names = distinct(file_name(f"{out.stem}-round{round}-{kind}") for round, kind in layers)
    return {
        out.with_name(name + out.suffix): _text(
            labels.take((labels.round == round) & (labels.kind == kind))
        )
        for name, (round, kind) in zip(names, layers, strict=True)
    }


def _text(labels: Labels) -> Iterator[str]:
    scorers, scorer = np.unique(labels.rater, return_inverse=True)
    columns = [(who, part, axis) for who in scorers for part in labels.landmarks for axis in "xy"]
    levels = zip(("scorer", "bodyparts", "coords"), *columns, strict=True)
    yield from table_lines(levels)
    rows_of: dict[int, list[int]] = defaultdict(list)
    for row, image in enumerate(labels.image.tolist()):
        rows_of[image].append(row)
    for image, rows in rows_of.items():
        points = np.full((len(scorers), *labels.points.shape[1:]), np.nan)
        points[scorer[rows]] = labels.points[rows]
        yield from table_lines([[labels.images[image], *points.ravel().tolist()]])


WRITER = Writer(_files, "The format holds no round or kind.", marks_kind=False)
