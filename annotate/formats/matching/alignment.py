"""Fitting one file's records to the template and the images."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aam.arrays import Floats, Ints
from aam.errors import TruemarkError
from annotate.formats.matching.conventions import Convention
from annotate.formats.matching.image_table import ImageTable
from annotate.formats.matching.landmark_files import LandmarkFile
from annotate.formats.matching.landmark_order import carried_edges, order_of
from annotate.formats.parsing.contents import Specimen, fault, place_in
from annotate.formats.parsing.read_options import ReadOptions
from annotate.labels import Links, State
from annotate.text.wording import counted, listed


class Entry(NamedTuple):
    """A record that fits."""

    file: LandmarkFile
    record: Specimen
    image: int
    copy: str
    """Which of the image's names it was made on."""

    @property
    def place(self) -> str:
        return place_in(self.file.path, self.record.place)


class Aligned(NamedTuple):
    entries: list[Entry]
    points: Floats
    state: Ints
    edges: Links
    misfits: list[str]
    notes: list[str]


def align_file(
    file: LandmarkFile,
    records: Sequence[Specimen],
    landmarks: Sequence[str],
    images: ImageTable,
    options: ReadOptions,
) -> Aligned:
    spellings, unmatched = images.match(record.image for record in records)
    causes = {n: unmatched[r.image] for n, r in enumerate(records) if r.image in unmatched}
    layouts: dict[tuple[tuple[str, ...], int], list[int]] = defaultdict(list)
    for row, record in enumerate(records):
        layouts[record.names, len(record.points)].append(row)

    points = np.full((len(records), len(landmarks), 2), np.nan)
    state = np.zeros(points.shape[:2], np.uint8)
    edges: Links = ()
    notes = []
    for (names, count), rows in layouts.items():
        alike = [records[row] for row in rows]
        if not names and count != len(landmarks):
            has = f"has {counted(count, 'landmark')}, but the template has {len(landmarks)}"
            causes |= {row: f"'{records[row].image}' {has}" for row in rows}
            continue
        target, note = order_of(names, landmarks, are_positions=file.contents.names_are_positions)
        if np.bincount(target + 1)[1:].max(initial=0) > 1:
            raise fault(file.path, "", f"two landmarks have the same name among {listed(names)}")
        given, their_state = _stacked(alike)
        unknown = (target < 0) & ~np.isnan(given[..., 0])
        for n in np.flatnonzero(unknown.any(1)):
            strays = listed([names[index] for index in np.flatnonzero(unknown[n])])
            causes[rows[n]] = f"the template has no landmark {strays}; it has {listed(landmarks)}"
        into = np.ix_(np.array(rows), target[target >= 0])
        points[into], state[into] = given[:, target >= 0], their_state[:, target >= 0]
        edges = edges or carried_edges(alike[0].edges, target)
        notes.append(note)

    fitting = [row for row in range(len(records)) if row not in causes]
    entries = [
        Entry(file, record, images.index(spellings[record.image]), spellings[record.image])
        for record in map(records.__getitem__, fitting)
    ]
    misfits = [f"{place_in(file.path, records[n].place)}: {causes[n]}." for n in sorted(causes)]
    points = _in_pixels(file, entries, points[fitting], images, options)
    return Aligned(entries, points, state[fitting], edges, misfits, notes)


def _stacked(records: Sequence[Specimen]) -> tuple[Floats, Ints]:
    points = np.array([record.points for record in records])
    if records[0].state is None:
        return points, np.where(np.isnan(points[..., 0]), State.ABSENT, State.PLACED)
    return points, np.array([record.state for record in records])


def _in_pixels(
    file: LandmarkFile,
    entries: Sequence[Entry],
    points: Floats,
    images: ImageTable,
    options: ReadOptions,
) -> Floats:
    convention = Convention.of(file.contents, options)
    for _, record, image, _ in entries:
        images.learn(image, record, convention.factor)
    sizes, scales = np.zeros((len(entries), 2)), np.zeros(len(entries))
    image_of = [entry.image for entry in entries]
    _, first_rows, same_image = np.unique(image_of, return_index=True, return_inverse=True)
    for row in sorted(first_rows.tolist()):
        _, record, image, _ = entries[row]
        if convention.needs_size:
            images.measure_beside(image, file.path.parent)
        size, scale = images.completed(image, options)
        try:
            convention.check(*size, scale)
        except TruemarkError as error:
            raise error.at(f"{place_in(file.path, record.place)}, image '{record.image}'") from None
        sizes[row], scales[row] = size, scale
    rows = first_rows[same_image]
    return convention.to_pixels(points, sizes[rows], scales[rows])
