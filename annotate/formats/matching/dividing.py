"""Putting each of several objects on a photograph into its box: a known one, or a new one."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from aam.arrays import Floats
from aam.errors import Remedy, TruemarkError
from annotate.formats.matching.alignment import Entry
from annotate.formats.matching.image_table import ImageTable
from annotate.formats.matching.known import Known
from annotate.formats.matching.objects import holds_objects
from annotate.images.boxes import Box, match_boxes
from annotate.images.names import box_number, photograph_of
from annotate.labels import ALGORITHM
from annotate.text.wording import counted

MAX_OBJECTS = 2000
_SAME_SPECIMEN = 0.05
"""Two shapes whose points are closer than this share of their size are of one specimen."""


class Divided(NamedTuple):
    """What became of some entries."""

    images: list[int | None]
    """Each one's image; None for an object without a point, which nothing ties to a box."""
    new_boxes: dict[str, Box]
    obstacle: TruemarkError | None = None


class _Photograph:
    """The boxes on one photograph, by their names."""

    def __init__(self, name: str, boxes: dict[str, Box | None]) -> None:
        self.name, self.boxes = name, boxes
        self.new: dict[str, Box] = {}

    def find(self, shapes: Floats, named: Sequence[str], is_fit: bool) -> list[str | None]:
        """The points decide, as numbers differ between studies; a name settles what they leave."""
        placed = {name: box for name, box in self.boxes.items() if box is not None}
        if all(
            name in placed and match_boxes(shape[None], [placed[name]]) == [0]
            for shape, name in zip(shapes, named, strict=True)
        ):
            return list(named)
        names = list(placed)
        found = [None if n is None else names[n] for n in match_boxes(shapes, [*placed.values()])]
        for row, name in enumerate(named):
            is_free = found[row] is None and name in self.boxes and name not in found
            if is_free and (is_fit or np.isnan(shapes[row]).all()):
                found[row] = name
        return found

    def nearest_free(self, shape: Floats, taken: Iterable[str | None]) -> str | None:
        """For a fit that misses every specimen, and must count as a miss of one."""
        free = {n: box for n, box in self.boxes.items() if box is not None and n not in taken}
        centre = np.nansum(shape, 0) / max(np.isfinite(shape[:, 0]).sum(), 1)
        return min(free, key=lambda n: np.hypot(*free[n].edges.mean(0) - centre), default=None)

    def add(self, shape: Floats, number: int) -> str:
        if not number or f"{self.name}#{number}" in self.boxes:
            number = 1 + max(map(box_number, self.boxes), default=0)
        name = f"{self.name}#{number}"
        self.boxes[name] = self.new[name] = Box.around(shape)
        return name


def divide(
    entries: Sequence[Entry],
    points: Floats,
    raters: Sequence[str],
    kinds: Sequence[str],
    images: ImageTable,
    known: Known,
) -> Divided | None:
    """None if no entry is on a photograph that has, or now gets, boxes."""
    may_make = known.boxes is not None
    if not (images.boxes_on or (may_make and _may_hold_several(entries))):
        return None
    groups = _groups(entries, raters, kinds, images)
    photographs = {
        name: _Photograph(name, dict.fromkeys(images.boxes_on.get(name, ())))
        for (name, *_), rows in groups.items()
        if name in images.boxes_on or (may_make and _needs_boxes(rows, entries, points))
    }
    if not photographs:
        return None
    for name, box in (_around_labels(known) if known.boxes is None else known.boxes).items():
        if photograph_of(name) in photographs:
            photographs[photograph_of(name)].boxes[name] = box

    result: list[int | None] = [entry.image for entry in entries]
    on_known_boxes, strays = 0, []
    for (name, *_), group in groups.items():
        if (photograph := photographs.get(name)) is None:
            continue
        for rows in _at_once(group, entries, points):
            is_fit = kinds[rows[0]] == ALGORITHM
            named = [images.names[entries[row].image] for row in rows]
            found = photograph.find(points[rows], named, is_fit)
            for place, row in enumerate(rows):
                if found[place] is None and is_fit and not may_make:
                    found[place] = photograph.nearest_free(points[row], found)
                if found[place] is None and not np.isnan(points[row]).all():
                    found[place] = photograph.add(
                        points[row], box_number(entries[row].record.image)
                    )
                home = found[place]
                result[row] = None if home is None else images.add_box(home)
                if name in images.boxes_on and may_make:
                    on_known_boxes += 1
                    strays += [entries[row]] if home in photograph.new else []
    new = {name: box for one in photographs.values() for name, box in one.new.items()}
    return Divided(result, new, _strays(strays) if 2 * len(strays) > on_known_boxes else None)


def _may_hold_several(entries: Sequence[Entry]) -> bool:
    is_repeated = len({entry.image for entry in entries}) < len(entries)
    return is_repeated or any("#" in entry.record.image for entry in entries)


def _groups(
    entries: Sequence[Entry], raters: Sequence[str], kinds: Sequence[str], images: ImageTable
) -> dict[tuple[str, str, str, int | None, int], list[int]]:
    """The rows of one pass over one photograph: by one rater, in one round and one file."""
    photograph = {box: name for name, boxes in images.boxes_on.items() for box in boxes}
    names = [photograph.get(name, name) for name in images.names]
    groups = defaultdict(list)
    for row, (file, record, image, _) in enumerate(entries):
        groups[names[image], raters[row], kinds[row], record.round, id(file)].append(row)
    return groups


def _needs_boxes(rows: list[int], entries: Sequence[Entry], points: Floats) -> bool:
    file, record, _, spelling = entries[rows[0]]
    if "#" in record.image and box_number(record.image) and not box_number(spelling):
        return True
    if len(rows) == 1:
        return False
    # tpsDig gives each specimen on a photograph a record, just as it does each repeat.
    is_tps = file.format == "tps"
    return holds_objects(file.contents, [record]) or (is_tps and _lie_apart(points[rows]))


def _at_once(rows: list[int], entries: Sequence[Entry], points: Floats) -> list[list[int]]:
    """Different specimens share out the boxes; records that may be repeats each seek their own."""
    first = entries[rows[0]]
    if len(rows) > MAX_OBJECTS:
        cause = f"'{first.record.image}' has more than {MAX_OBJECTS:,} objects, which is the limit."
        raise TruemarkError(cause).at(first.place)
    if holds_objects(first.file.contents, [first.record]):
        _refuse_twins(rows, entries, points)
        return [rows]
    named_apart = len({entries[row].record.image for row in rows}) == len(rows)
    return [rows] if named_apart or _lie_apart(points[rows]) else [[row] for row in rows]


def _lie_apart(shapes: Floats) -> bool:
    boxes = [Box.spanning(shape) for shape in shapes if np.isfinite(shape[:, 0]).sum() > 2]
    if len(boxes) != len(shapes) or len(boxes) > MAX_OBJECTS:
        return False
    return all(min(one.within(other).size) == 0 for one, other in combinations(boxes, 2))


def _refuse_twins(rows: list[int], entries: Sequence[Entry], points: Floats) -> None:
    for place, row in enumerate(rows[:-1]):
        others = rows[place + 1 :]
        furthest = np.fmax.reduce(np.abs(points[others] - points[row]), (1, 2))
        size = np.fmax.reduce(np.fmax.reduce(points[row]) - np.fmin.reduce(points[row]))
        if len(twins := np.flatnonzero(furthest <= _SAME_SPECIMEN * size)):
            raise TruemarkError(
                f"{entries[others[twins[0]]].place}: two objects on '{entries[row].record.image}' "
                "lie on each other, so they are not two specimens.",
                Remedy("To choose one by its name or its number from 1", "object"),
            )


def _around_labels(known: Known) -> dict[str, Box]:
    """A ground truth has no boxes, but its labellings show where each specimen is."""
    if (labels := known.labels) is None:
        return {}
    rows = np.flatnonzero((labels.kind != ALGORITHM) & ~np.isnan(labels.points).all((1, 2)))
    shapes = defaultdict(list)
    for row, image in zip(rows.tolist(), labels.image[rows].tolist(), strict=True):
        if box_number(labels.images[image]):
            shapes[labels.images[image]].append(labels.points[row])
    return {name: Box.around(np.concatenate(own)) for name, own in shapes.items()}


def _strays(entries: Sequence[Entry]) -> TruemarkError:
    return TruemarkError(
        f"{entries[0].place}: the study's boxes hold none of {counted(len(entries), 'object')}, "
        f"such as this one on '{entries[0].record.image}'."
    )
