"""Long CSV, our own format: `image,rater,round,landmark,x,y`, a row per point."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache
from itertools import count, repeat
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from aam.arrays import Array, Ints, Mask
from annotate.formats.parsing.columns import (
    TITLES,
    find_columns,
    image_columns,
    metadata_columns,
    read_cells,
    unused_columns,
)
from annotate.formats.parsing.contents import (
    Contents,
    Specimen,
    check_letter_case,
    check_size,
    fault,
    three_dimensional,
)
from annotate.formats.parsing.sheet import Block, Row, has_x_and_y, unit_of
from annotate.formats.parsing.source import Source
from annotate.formats.parsing.writer import Writer
from annotate.images.names import relative_name
from annotate.labels import Labels, State, name_key, tidy_name
from annotate.text.spreadsheet import cell, cell_text

HEADER = "image,rater,round,landmark,x,y,kind,state,trained_on"
_POINT_TITLES = {
    "landmark": ("landmark", "landmark_name", "landmark_id", "point", "keypoint", "bodypart", "lm"),
    "x": ("x",),
    "y": ("y",),
    "state": ("state",),
}
_STATES = {state.name.lower(): int(state) for state in State}
_NUMBER_AS_FLOAT = re.compile(r"\d+\.0+|\d(\.\d+)?E\+0\d|[\uff10-\uff19]+")
_UNSAID = len(State)


def recognises(source: Source) -> bool:
    return source.table.find(_is_header) is not None


def _is_header(row: Row) -> bool:
    return has_x_and_y(row) and not set(row.keys).isdisjoint(_POINT_TITLES["landmark"])


class _Distinct:
    """Numbers the distinct values of some columns, so that each is interpreted only once."""

    def __init__(self, columns: Iterable[int]) -> None:
        self._columns = list(columns)
        self._numbers: dict[Hashable, int] = defaultdict(count().__next__)
        self._of_rows: list[Ints] = []

    def add(self, block: Block) -> None:
        values = map(itemgetter(*self._columns), block.rows) if self._columns else repeat(())
        numbers = map(self._numbers.__getitem__, values)
        self._of_rows.append(np.fromiter(numbers, np.int32, len(block.rows)))

    def values(self, lines: Ints) -> Iterator[tuple[int, Any]]:
        """Each distinct value as a tuple of cells, with the line where it first stands."""
        first = np.flatnonzero(
            np.diff(np.maximum.accumulate(np.concatenate(self._of_rows)), prepend=-1)
        )
        values = ((value,) if isinstance(value, str) else value for value in self._numbers)
        return zip(lines[first].tolist(), values, strict=True)

    def cells(self, rows: Ints) -> list[str]:
        """The text of a single column in these rows."""
        values = list(self._numbers)
        return [cell_text(str(values[n])) for n in np.concatenate(self._of_rows)[rows].tolist()]

    def same(self, others: Ints) -> bool:
        """Whether every row has the value of the row that `others` gives for it."""
        numbers = np.concatenate(self._of_rows)
        return bool((numbers == numbers[others]).all())

    def spread(self, meanings: Sequence[int]) -> Ints:
        """For each row, the meaning of its value."""
        return np.array(meanings)[np.concatenate(self._of_rows)]


def read(source: Source) -> Contents:
    path, table = source.path, source.table
    header = table.find(_is_header)
    if header is None:
        raise fault(path, "", "there is no header with the columns image, landmark, x and y")
    if "z" in header.keys:
        raise three_dimensional(path, header.line)
    about, columns = find_columns(path, header, TITLES), find_columns(path, header, _POINT_TITLES)
    who, what = _Distinct(about.values()), _Distinct([columns["landmark"]])
    how = _Distinct([columns["state"]] if "state" in columns else [])
    used = {*about.values(), *columns.values()}
    further = metadata_columns(header, used)
    extras = {title: _Distinct([column]) for title, column in further.items()}

    point_blocks, line_blocks = [], []
    for block in table.blocks(header.line, header.width, header):
        point_blocks.append(table.points(block, (columns["x"], columns["y"]))[:, 0])
        line_blocks.append(np.fromiter(block.lines, int))
        for distinct in (who, what, how, *extras.values()):
            distinct.add(block)
    if not point_blocks:
        return Contents([])
    points, lines = np.concatenate(point_blocks), np.concatenate(line_blocks)

    fields, labelling = _labellings(source, list(about), who, lines)
    names, landmark = _landmarks(path, what, lines)
    state = _states(path, how, lines, np.isnan(points[:, 0]))
    # A landmark's second row in one labelling belongs to a second labelling with the same fields.
    earlier = _occurrence(labelling * len(names) + landmark)
    if earlier.any():
        # Two spellings in one labelling are two landmarks, and no repeat of one.
        row = int((earlier > 0).argmax())
        same = np.flatnonzero((labelling == labelling[row]) & (landmark == landmark[row]))
        check_letter_case(path, int(lines[row]), map(tidy_name, what.cells(same)))
    if "image" not in about and earlier.any():
        raise fault(path, header.line, "no column names the image; call that column image")
    _, first, record = np.unique(
        labelling + earlier * len(fields), return_index=True, return_inverse=True
    )
    check_size(path, len(first), len(names))
    shapes = np.full((len(first), len(names), 2), np.nan)
    states = np.zeros(shapes.shape[:2], np.uint8)
    shapes[record, landmark], states[record, landmark] = points, state
    order = np.argsort(first)
    starts = zip(
        order.tolist(), lines[first[order]].tolist(), labelling[first[order]].tolist(), strict=True
    )
    records = [
        Specimen(f"line {line}", points=shapes[n], names=names, state=states[n], **fields[whose])
        for n, line, whose in starts
    ]
    # A column that changes within a labelling is about its points, and not about the specimen.
    metadata = {t: one.cells(first[order]) for t, one in extras.items() if one.same(first[record])}
    if metadata:
        rows = zip(records, zip(*metadata.values(), strict=True), strict=True)
        records = [r._replace(metadata=tuple(zip(metadata, c, strict=True))) for r, c in rows]
    return Contents(
        records,
        unused_columns(header, {*used, *(further[title] for title in metadata)}),
        exif="applied",
        units=unit_of(header.cells[columns["x"]]),
        empty_is_meant="state" in columns,
    )


def _labellings(
    source: Source, titles: list[str], who: _Distinct, lines: Ints
) -> tuple[list[dict[str, Any]], Ints]:
    numbers: dict[Hashable, int] = {}
    fields: list[dict[str, Any]] = []
    meanings, rater_key, image_key = [], cache(name_key), cache(relative_name)
    for line, cells in who.values(lines):
        given = read_cells(source, line, zip(titles, cells, strict=True))
        rater = rater_key(given.get("rater", ""))
        key = (
            image_key(given["image"]),
            rater,
            given.get("round"),
            given.get("kind"),
            given.get("object"),
        )
        number = numbers.setdefault(key, len(numbers))
        if number == len(fields):
            fields.append(given)
        else:
            fields[number] = given | fields[number]
        meanings.append(number)
    return fields, who.spread(meanings)


def _landmarks(path: Path, what: _Distinct, lines: Ints) -> tuple[tuple[str, ...], Ints]:
    known: dict[str, tuple[int, str]] = {}
    meanings = []
    for line, (text,) in what.values(lines):
        name = tidy_name(cell_text(text))
        if _NUMBER_AS_FLOAT.fullmatch(name):
            name = f"{float(name):g}"
        if not name:
            raise fault(path, line, "the landmark is not named")
        meanings.append(known.setdefault(name_key(name), (len(known), name))[0])
    return tuple(name for _, name in known.values()), what.spread(meanings)


def _states(path: Path, how: _Distinct, lines: Ints, missing: Mask) -> Ints:
    meanings = []
    for line, cells in how.values(lines):
        text = "".join(cells).strip()
        if text and text.lower() not in _STATES:
            raise fault(path, line, f"state is '{text[:40]}', but must be {', '.join(_STATES)}")
        meanings.append(_STATES.get(text.lower(), _UNSAID))
    state = how.spread(meanings)
    state = np.where(state == _UNSAID, np.where(missing, State.ABSENT, State.PLACED), state)
    if (wrong := np.isin(state, (State.PLACED, State.OCCLUDED)) == missing).any():
        row = wrong.argmax()
        cause = f"the point is {State(state[row]).name.lower()}, but x and y are"
        raise fault(path, int(lines[row]), f"{cause} {'empty' if missing[row] else 'given'}")
    return state


def _occurrence(keys: Ints) -> Ints:
    """How many times each key has come before."""
    order = np.argsort(keys, kind="stable")
    position = np.arange(len(keys))
    run_start = np.maximum.accumulate(np.where(np.diff(keys[order], prepend=-1), position, 0))
    before = np.empty_like(position)
    before[order] = position - run_start
    return before


def streamed(batches: Iterable[Labels]) -> Iterator[str]:
    """The text of finished labellings, made as they arrive."""
    yield HEADER + "\n"
    for batch in batches:
        yield from _rows(batch, [batch.trained_on])


def _text(labels: Labels) -> Iterator[str]:
    further = {} if labels.finished.all() else {"finished": labels.finished}
    for title, cells in image_columns(labels, _is_point_title).items():
        further[title] = cells[labels.image]
    yield ",".join([HEADER, *map(cell, further)]) + "\n"
    yield from _rows(labels, [labels.trained_on, *further.values()])


def _is_point_title(row: Row) -> bool:
    return any(row.keys[0] in titles for titles in (*_POINT_TITLES.values(), ["z"]))


def _rows(labels: Labels, last_columns: Sequence[Array]) -> Iterator[str]:
    landmarks, states = [cell(name) for name in labels.landmarks], list(_STATES)
    for row in range(len(labels)):
        image, kind = labels.images[labels.image[row]], labels.kind[row]
        before = f"{cell(image)},{cell(labels.rater[row])},{labels.round[row]}"
        after = ",".join(cell(column[row]) for column in last_columns)
        points = zip(
            landmarks, labels.points[row].tolist(), labels.state[row].tolist(), strict=True
        )
        yield "".join(
            f"{before},{name},{f'{x},{y}' if x == x else ','},{kind},{states[state]},{after}\n"
            for name, (x, y), state in points
        )


WRITER = Writer(
    lambda labels, out: {out: _text(labels)},
    marks_occluded=True,
    marks_unfinished=True,
    keeps_metadata=True,
)
