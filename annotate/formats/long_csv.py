"""Long CSV, our own format: `image,rater,round,landmark,x,y`, a row per point."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import count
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
from annotate.formats.parsing.distinct import DistinctValues
from annotate.formats.parsing.rows import Row, has_x_and_y, unit_of
from annotate.formats.parsing.source import Source
from annotate.formats.parsing.stated_columns import STATED_TITLES, StatedColumns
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


def read(source: Source) -> Contents:
    path, table = source.path, source.table
    header = table.find(_is_header)
    if header is None:
        raise fault(path, "", "there is no header with the columns image, landmark, x and y")
    if "z" in header.keys:
        raise three_dimensional(path, header.line)
    about, columns = find_columns(path, header, TITLES), find_columns(path, header, _POINT_TITLES)
    titles = [title for title in about if title != "image"]
    where = DistinctValues([about["image"]] if "image" in about else [])
    who, what = (
        DistinctValues(about[title] for title in titles),
        DistinctValues([columns["landmark"]]),
    )
    how = DistinctValues([columns["state"]] if "state" in columns else [])
    stated = StatedColumns(source, header)
    used = {*about.values(), *columns.values(), *stated.columns.values()}
    further = metadata_columns(header, used)
    extras = {title: DistinctValues([column]) for title, column in further.items()}

    point_blocks, line_blocks = [], []
    for block in table.blocks(header.line, header.width, header):
        point_blocks.append(table.points(block, (columns["x"], columns["y"]))[:, 0])
        line_blocks.append(_as_array(block.lines))
        stated.add(block)
        for distinct in (where, who, what, how, *extras.values()):
            distinct.add(block)
    if not point_blocks:
        return Contents([])
    points, lines = np.concatenate(point_blocks), np.concatenate(line_blocks)

    images, image = _images(source, where, lines)
    fields, layer = _fields(source, titles, who, lines)
    labelling = image * len(fields) + layer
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
        labelling + earlier * (labelling.max() + 1), return_index=True, return_inverse=True
    )
    check_size(path, len(first), len(names))
    shapes = np.full((len(first), len(names), 2), np.nan)
    states = np.zeros(shapes.shape[:2], np.uint8)
    shapes[record, landmark], states[record, landmark] = points, state
    order = np.argsort(first)
    codes = who.codes
    about_each = [fields[code] for code in codes[first].tolist()]
    # A subject or a scale may stand in only some of a labelling's rows.
    for row in np.flatnonzero(codes != codes[first][record]).tolist():
        about_each[record[row]] = fields[codes[row]] | about_each[record[row]]
    starts = zip(
        order.tolist(),
        lines[first[order]].tolist(),
        where.codes[first[order]].tolist(),
        strict=True,
    )
    records = [
        Specimen(f"line {line}", images[code], shapes[n], names, states[n], **about_each[n])
        for n, line, code in starts
    ]
    for name, values in stated.by_row(lines).items():
        own = np.full((*states.shape, *values.shape[1:]), np.nan)
        own[record, landmark] = values
        records = [r._replace(**{name: one}) for r, one in zip(records, own[order], strict=True)]
    used = {*about.values(), *columns.values(), *stated.columns.values()}
    # A column that changes within a labelling is about its points, and not about the specimen.
    metadata = {t: one.cells(first[order]) for t, one in extras.items() if one.same(first[record])}
    if metadata:
        rows = zip(records, zip(*metadata.values(), strict=True), strict=True)
        records = [r._replace(metadata=tuple(zip(metadata, c, strict=True))) for r, c in rows]
    return Contents(
        records,
        [*unused_columns(header, {*used, *(further[title] for title in metadata)}), *stated.notes],
        exif="applied",
        units=unit_of(header.cells[columns["x"]]),
        empty_is_meant="state" in columns,
    )


def _as_array(lines: Sequence[int]) -> Ints:
    return np.arange(lines.start, lines.stop) if isinstance(lines, range) else np.array(lines)


def _images(source: Source, where: DistinctValues, lines: Ints) -> tuple[list[str], Ints]:
    """Each distinct cell's name, and for each row a number that spellings of one name share."""
    names = []
    for line, cells in where.values(lines):
        names.append(cell_text(cells[0]) if cells else source.image)
        if not names[-1]:
            raise fault(source.path, line, "the image is not named")
    numbers: dict[str, int] = defaultdict(count().__next__)
    return names, where.spread([numbers[relative_name(name)] for name in names])


def _fields(
    source: Source, titles: list[str], who: DistinctValues, lines: Ints
) -> tuple[list[dict[str, Any]], Ints]:
    """Each distinct value's fields, and for each row a number for its rater, round and so on."""
    fields = [
        read_cells(source, n, zip(titles, cells, strict=True)) for n, cells in who.values(lines)
    ]
    numbers: dict[Hashable, int] = defaultdict(count().__next__)
    meanings = []
    for given in fields:
        del given["image"]
        rest = map(given.get, ("round", "kind", "object"))
        meanings.append(numbers[name_key(given.get("rater", "")), *rest])
    return fields, who.spread(meanings)


def _landmarks(path: Path, what: DistinctValues, lines: Ints) -> tuple[tuple[str, ...], Ints]:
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


def _states(path: Path, how: DistinctValues, lines: Ints, missing: Mask) -> Ints:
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
    """The text of fits with their covariances, made as they arrive."""
    yield f"{HEADER},var_x,cov_xy,var_y\n"
    for batch in batches:
        unknown = np.full((*batch.points.shape, 2), np.nan)
        covariance = unknown if batch.covariance is None else batch.covariance
        ends = [
            [f",{xx:.6g},{xy:.6g},{yy:.6g}" if xx == xx else ",,," for (xx, xy), (_, yy) in row]
            for row in np.where(np.isnan(batch.points)[..., None], np.nan, covariance).tolist()
        ]
        yield from _rows(batch, [batch.trained_on], ends)


def _text(labels: Labels) -> Iterator[str]:
    further = {} if labels.finished.all() else {"finished": labels.finished}
    for title, cells in image_columns(labels, _is_point_title).items():
        further[title] = cells[labels.image]
    yield ",".join([HEADER, *map(cell, further)]) + "\n"
    yield from _rows(labels, [labels.trained_on, *further.values()])


def _is_point_title(row: Row) -> bool:
    taken = (*_POINT_TITLES.values(), *STATED_TITLES.values(), ["z"])
    return any(row.keys[0] in titles for titles in taken)


def _rows(
    labels: Labels, last_columns: Sequence[Array], ends: Sequence[Sequence[str]] = ()
) -> Iterator[str]:
    """ends: (L, V) further cells of each point, each after its comma."""
    landmarks, states = [cell(name) for name in labels.landmarks], list(_STATES)
    for row in range(len(labels)):
        image, kind = labels.images[labels.image[row]], labels.kind[row]
        before = f"{cell(image)},{cell(labels.rater[row])},{labels.round[row]}"
        after = ",".join(cell(column[row]) for column in last_columns)
        points = zip(
            landmarks,
            labels.points[row].tolist(),
            labels.state[row].tolist(),
            ends[row] if ends else [""] * len(landmarks),
            strict=True,
        )
        yield "".join(
            f"{before},{name},{f'{x},{y}' if x == x else ','},{kind},{states[state]},{after}{end}\n"
            for name, (x, y), state, end in points
        )


WRITER = Writer(
    lambda labels, out: {out: _text(labels)},
    marks_occluded=True,
    marks_unfinished=True,
    keeps_metadata=True,
)
