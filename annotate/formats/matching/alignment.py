"""Fitting files' records to the template and the images."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from aam.arrays import Floats, Ints
from aam.errors import TruemarkError
from annotate.formats.matching.conventions import Convention, ImageFacts, Objection
from annotate.formats.matching.image_table import ImageTable
from annotate.formats.matching.landmark_files import LandmarkFile
from annotate.formats.matching.landmark_order import carried_edges, order_of
from annotate.formats.matching.uncertainty import Stated, in_pixels, stated_by
from annotate.formats.parsing.contents import (
    Specimen,
    check_letter_case,
    declared_size,
    fault,
    place_in,
)
from annotate.formats.parsing.read_options import ReadOptions
from annotate.images.orientation import UPRIGHT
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
    """The records that fit, with their (L, V, 2) points in our pixels, and why others do not."""

    entries: list[Entry]
    points: Floats
    state: Ints
    edges: Links
    misfits: list[str]
    notes: list[str]
    obstacle: TruemarkError | None
    stated: Stated

    def moved(self, images: Mapping[int, int]) -> "Aligned":
        """Only these rows, each on the image that is given for it."""
        rows = list(images)
        return self._replace(
            entries=[self.entries[row]._replace(image=image) for row, image in images.items()],
            points=self.points[rows],
            state=self.state[rows],
            stated={name: values[rows] for name, values in self.stated.items()},
        )


def align(
    chosen: Sequence[tuple[LandmarkFile, Sequence[Specimen]]],
    landmarks: Sequence[str],
    images: ImageTable,
    options: ReadOptions,
) -> Aligned:
    """The records of some files that share one convention."""
    files: list[LandmarkFile] = []
    records: list[Specimen] = []
    spellings: list[str] = []
    causes: dict[int, str] = {}
    for file, own in chosen:
        found, unmatched = images.match([record.image for record in own], options.as_is)
        if unmatched:
            numbered = enumerate(own, len(records))
            causes |= {row: unmatched[r.image] for row, r in numbered if r.image in unmatched}
        files += [file] * len(own)
        records += own
        spellings += [found.get(record.image, "") for record in own]
    contents = chosen[0][0].contents
    layouts: dict[tuple[tuple[str, ...], int], list[int]] = defaultdict(list)
    for row, record in enumerate(records):
        layouts[() if options.by_position else record.names, len(record.points)].append(row)

    points = np.full((len(records), len(landmarks), 2), np.nan)
    state = np.zeros(points.shape[:2], np.uint8)
    edges: Links = ()
    stated: Stated = {}
    notes = []
    for (names, count), rows in layouts.items():
        alike = [records[row] for row in rows]
        if not names and count != len(landmarks):
            has = f"has {counted(count, 'landmark')}, but the template has {len(landmarks)}"
            causes |= {row: f"'{records[row].image}' {has}" for row in rows}
            continue
        target, note = order_of(names, landmarks, are_positions=contents.names_are_positions)
        if np.bincount(target + 1)[1:].max(initial=0) > 1:
            file = files[rows[0]]
            check_letter_case(file.path, alike[0].place, names)
            raise fault(file.path, "", f"two landmarks have the same name among {listed(names)}")
        given, their_state = _stacked(alike)
        unknown = (target < 0) & ~np.isnan(given[..., 0])
        for n in np.flatnonzero(unknown.any(1)):
            strays = listed([names[index] for index in np.flatnonzero(unknown[n])])
            causes[rows[n]] = f"the template has no landmark {strays}; it has {listed(landmarks)}"
        into = np.ix_(np.array(rows), target[target >= 0])
        points[into], state[into] = given[:, target >= 0], their_state[:, target >= 0]
        for name, values in stated_by(alike).items():
            if name not in stated:
                stated[name] = np.full((*state.shape, *values.shape[2:]), np.nan)
            stated[name][into] = values[:, target >= 0]
        edges = edges or carried_edges(alike[0].edges, target)
        notes.append(note)

    fitting = [row for row in range(len(records)) if row not in causes]
    entries = [
        Entry(files[n], records[n], images.index(spellings[n]), spellings[n]) for n in fitting
    ]
    misfits = [f"{place_in(files[n].path, records[n].place)}: {causes[n]}." for n in sorted(causes)]
    convention = Convention.of(contents, options)
    facts = _image_facts(entries, images, convention)
    for unknown_fact in convention.unknowns(facts):
        if unknown_fact.rows.any():
            raise _error(entries, unknown_fact)
    if (convention.turn(facts) != UPRIGHT).any():
        notes.append("Points on a turned photograph's stored pixels are turned upright with it.")
    other_size = convention.other_size(facts)
    obstacle = _error(entries, other_size) if other_size else None
    points = convention.to_pixels(points[fitting], facts)
    stated = in_pixels({name: own[fitting] for name, own in stated.items()}, convention, facts)
    return Aligned(entries, points, state[fitting], edges, misfits, notes, obstacle, stated)


def _error(entries: Sequence[Entry], objection: Objection) -> TruemarkError:
    entry = entries[int(objection.rows.argmax())]
    text = f"{entry.place}, image '{entry.record.image}': {objection.cause}."
    return TruemarkError(text, *objection.remedies)


def _stacked(records: Sequence[Specimen]) -> tuple[Floats, Ints]:
    points = np.array([record.points for record in records])
    state = np.where(np.isnan(points[..., 0]), State.ABSENT, State.PLACED)
    if said := [row for row, record in enumerate(records) if record.state is not None]:
        state[said] = np.array([records[row].state for row in said])
    return points, state


def _image_facts(
    entries: Sequence[Entry], images: ImageTable, convention: Convention
) -> ImageFacts:
    needs_size = convention.needs_size
    for file, record, image, _ in entries:
        images.learn(image, record, convention.options)
        if needs_size:
            images.measure_beside(image, file.path.parent)
    distinct, same_image = np.unique([entry.image for entry in entries], return_inverse=True)
    indices = distinct.tolist()
    size, scale = images.completed(indices, convention.options)
    declared = np.zeros((len(entries), 2))
    if any(entry.record.size[0] for entry in entries):
        declared[:] = [entry.record.size for entry in entries]
    elif any(entry.record.metadata for entry in entries):
        declared[:] = _sizes_in_columns(entries, size[same_image])
    orientation = images.orientations(indices)
    return ImageFacts(size[same_image], declared, scale[same_image], orientation[same_image])


def _sizes_in_columns(entries: Sequence[Entry], size: Floats) -> Floats:
    """A table's width and height may be a specimen's, unless they have the image's proportions."""
    declared = np.zeros((len(entries), 2))
    for row, entry in enumerate(entries):
        cells = {title.casefold(): text for title, text in entry.record.metadata}
        for prefix in ("", "image_", "img_"):
            if f"{prefix}width" in cells:
                declared[row] = declared_size(cells[f"{prefix}width"], cells.get(f"{prefix}height"))
    # Exactly, or a specimen's box would now and then pass by chance.
    alike = declared[:, 0] * size[:, 1] == declared[:, 1] * size[:, 0]
    return declared if alike.all() else np.zeros_like(declared)
