"""Dividing a photograph of several specimens into boxes, each of them an image of the study."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from aam.arrays import Floats
from aam.errors import Remedy, TruemarkError
from annotate.images.boxes import Box, match_boxes
from annotate.images.pixels import part_digest
from annotate.labels import ALGORITHM
from annotate.study.catalogue import ImageEntry, images_worked_on
from annotate.study.records import Fact, Labelling, Record, same
from annotate.study.view import Study

LEAST_SIDE = 8
SAME_SPECIMEN = 0.5
"""Two people's boxes that share more of the area that they cover are around one specimen."""


class BoxPlan:
    """New boxes, to be stored in one commit, alone or with the labellings that are in them."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self.added: list[ImageEntry] = []
        self._boxes: dict[str, list[ImageEntry]] = defaultdict(list)
        for entry in study.images.values():
            if entry.box is not None:
                self._boxes[entry.whole.id].append(entry)
        self._work: dict[str, list[Labelling]] = defaultdict(list)
        for labelling in (*study.stored_labellings(), *study.checks().values()):
            self._work[labelling.image].append(labelling)

    def add(self, photograph: ImageEntry, box: Box, number: int = 0) -> ImageEntry:
        """A new box, by default with the next number; or the one that has these very bounds."""
        box, boxes = _fitted(box, photograph), self._boxes[photograph.id]
        if twin := next((entry for entry in boxes if entry.box == box), None):
            # A number says that this is another specimen, and only bounds tell boxes apart.
            return self.add(photograph, _narrower(box), number) if number else twin
        number = number or 1 + max((entry.box_number for entry in boxes), default=0)
        # The id follows from the bounds, so that two copies of the study agree on it.
        entry = photograph.boxed(box, number, part_digest(photograph.id, tuple(box))[:16])
        if _is_anothers(self._study, entry):
            return self.add(photograph, _narrower(box), number)
        boxes.append(entry)
        self.added.append(entry)
        return entry

    def place(self, photograph: ImageEntry, shapes: Floats) -> list[ImageEntry]:
        """The box of each of (N, V, 2) different specimens: one that holds it, or a new one."""
        shapes, boxes = np.asarray(shapes, float), list(self._boxes[photograph.id])
        found = match_boxes(shapes, [entry.box for entry in boxes if entry.box])
        return [
            self.add(photograph, Box.around(shape)) if index is None else boxes[index]
            for index, shape in zip(found, shapes, strict=True)
        ]

    def records(self) -> list[Record]:
        """The new boxes. Each takes over its photograph's metadata, and the labels inside it."""
        records: list[Record] = [entry.fact() for entry in self.added]
        metadata, on_photograph = self._study.facts("metadata"), defaultdict(list)
        for entry in self.added:
            on_photograph[entry.whole.id].append(entry)
            if entry.whole.id in metadata:
                records.append(Fact("metadata", entry.id, metadata[entry.whole.id]))
        labelled = {x.image for x in self._study.history()} if on_photograph else set()
        for photograph, entries in on_photograph.items():
            heirs = set()
            for labelling in self._work[photograph]:
                (index,) = match_boxes(labelling.points[None], [e.box for e in entries if e.box])
                if index is not None:
                    records.append(labelling._replace(image=entries[index].id))
                    heirs.add(entries[index].id)
            for heir in sorted(heirs):
                records += _handed_on(self._study, photograph, heir)
            # With no labelling to say which specimen had the marks, any of them may have.
            for box in sorted(
                heirs if heirs or photograph in labelled else {e.id for e in entries}
            ):
                records += _looks_handed_on(self._study, photograph, box)
        return records


def add_boxes(study: Study, image: str, boxes: Iterable[ArrayLike]) -> list[str]:
    """Make each of several specimens on one photograph an image of the study.

    The boxes take the photograph's place. Labels that it has already go to the box that holds them.

    Parameters
    ----------
    study : Study
    image : str
        The name of the photograph, or of a frame.
    boxes : iterable of (left, top, right, bottom)
        In pixels; a box shows ``pixels[top:bottom, left:right]``.

    Returns
    -------
    list of str
        The boxes' names.

    Examples
    --------
    >>> import annotate
    >>> study = annotate.create_study("halves", "wings/images")
    >>> annotate.add_boxes(study, "wing-01.jpg", [(0, 0, 320, 420), (320, 0, 640, 420)])
    ['wing-01.jpg#1', 'wing-01.jpg#2']
    """
    plan, photograph = BoxPlan(study), study.image(image).whole
    entries = [plan.add(photograph, _as_box(box)) for box in boxes]
    if records := plan.records():
        study.append(*records)
    return [study.images_by_id[study.current_id(entry.id)].name for entry in entries]


def move_box(study: Study, name: str, box: ArrayLike) -> None:
    """Give a box other bounds. Its labels stay where they are, so it must still hold them.

    Parameters
    ----------
    study : Study
    name : str
        Such as ``plate.jpg#2``.
    box : (left, top, right, bottom)
        In pixels.
    """
    entry = _box_called(study, name)
    bounds = _fitted(_as_box(box), entry.whole)
    moved = entry.whole.boxed(bounds, entry.box_number, entry.id)
    if _is_anothers(study, moved, moving=True):
        raise TruemarkError(f"Another box on {entry.whole.name} has, or had, these very bounds.")
    for labelling in (*study.labellings(), *study.checks().values()):
        if labelling.image == entry.id and labelling.kind != ALGORITHM and entry.box:
            points = labelling.points[entry.box.holds(labelling.points)]
            if not bounds.holds(points).all():
                raise TruemarkError(f"That would leave labelled points of {name} outside its box.")
    study.append(moved.fact())


def remove_box(study: Study, name: str) -> None:
    """Remove a box that nobody has labelled. With none left, the photograph is an image again.

    Parameters
    ----------
    study : Study
    name : str
        Such as ``plate.jpg#2``.
    """
    entry = _box_called(study, name)
    if entry.id in images_worked_on(study._store.ledger):
        raise TruemarkError(
            f"{name} has labels, so its box stays.", Remedy("To leave it out", command="drop")
        )
    study.append(replace(entry, listed=False).fact())


def reference_image(study: Study) -> str | None:
    """The id of the image that the template is drawn on, or of the box there that holds it."""
    boxes = {e.id: e.box for e in study.images.values() if e.box and e.whole.id == study.reference}
    (index,) = match_boxes(study.template.shape[None], list(boxes.values()))
    return study.reference if index is None else list(boxes)[index]


def copy_box(entry: ImageEntry, photograph: ImageEntry) -> Fact:
    """The record that puts a box on another study's copy of its photograph, as the same image."""
    assert entry.box is not None
    return photograph.boxed(entry.box, entry.box_number, entry.id).fact()


def join_boxes_drawn_apart(study: Study, ours: Collection[str], theirs: Collection[str]) -> None:
    """After a merge, make one of any two boxes around one specimen.

    `ours` and `theirs` are the ids of the images that each side knew. Boxes that either side held
    apart stay apart, however much they overlap.
    """
    ours, theirs = (set(map(study.current_id, ids)) for ids in (ours, theirs))
    sides: dict[str, tuple[dict[Box, str], dict[Box, str]]] = defaultdict(lambda: ({}, {}))
    for entry in study.images.values():
        if entry.box and (entry.id in ours) != (entry.id in theirs):
            sides[entry.whole.id][entry.id in theirs][entry.box] = entry.id
    links, joined = [], []
    for own, other in sides.values():
        for one, another in _overlapping_pairs(list(own), list(other)):
            links.append(same("same image", own[one], other[another]))
            older = study.images_by_id[min(own[one], other[another], key=study.time_added)]
            both = Box(*map(min, one[:2], another[:2]), *map(max, one[2:], another[2:]))
            joined.append((older, both))
    study.commit(links)
    study.commit(
        entry.whole.boxed(box, entry.box_number, study.current_id(entry.id)).fact()
        for entry, box in joined
    )


def _overlapping_pairs(some: list[Box], others: list[Box]) -> list[tuple[Box, Box]]:
    if not (some and others):
        return []
    from scipy.optimize import linear_sum_assignment

    overlap = np.array([[box.overlap(other) for other in others] for box in some])
    overlap[overlap <= SAME_SPECIMEN] = 0
    pairs = zip(*linear_sum_assignment(overlap, maximize=True), strict=True)
    return [(some[row], others[column]) for row, column in pairs if overlap[row, column]]


def _box_called(study: Study, name: str) -> ImageEntry:
    entry = study.image(name)
    if entry.box is None or not entry.listed:
        raise TruemarkError(f"{name} is not one of the study's boxes.")
    return entry


def _as_box(bounds: ArrayLike) -> Box:
    numbers = np.asarray(bounds)
    if numbers.shape != (4,) or numbers.dtype.kind not in "iuf" or not np.isfinite(numbers).all():
        raise TruemarkError(f"A box is four numbers, left, top, right and bottom, not {bounds!r}.")
    return Box(*(round(number) for number in numbers.tolist()))


def _fitted(box: Box, photograph: ImageEntry) -> Box:
    fitted = box.within(photograph.bounds or Box(0, 0, box.right, box.bottom))
    if min(fitted.size) < LEAST_SIDE:
        raise TruemarkError(
            f"A box must cover at least {LEAST_SIDE} x {LEAST_SIDE} pixels of {photograph.name}, "
            f"and {tuple(box)} does not."
        )
    return fitted


def _narrower(box: Box) -> Box:
    return box._replace(right=box.right - 1)


def _is_anothers(study: Study, entry: ImageEntry, moving: bool = False) -> bool:
    """Bounds that a box once had still mean that box. A removed one may be drawn afresh."""
    digests = entry.fingerprint.digests if entry.fingerprint else ()
    id = study._store.ledger.identities.image_showing(digests) or study.current_id(entry.id)
    other = study.images_by_id.get(id)
    return other is not None and other.listed and not (moving and other.id == entry.id)


def _handed_on(study: Study, photograph: str, box: str) -> Iterator[Fact]:
    """What was known of the specimen on a photograph."""
    for topic in ("subject", "drop"):
        if value := study.facts(topic).get(photograph):
            yield Fact(topic, box, value)


def _looks_handed_on(study: Study, photograph: str, box: str) -> Iterator[Fact]:
    for look in study.facts("seen").values():
        if study.current_id(look["image"]) == photograph:
            yield Fact("seen", f"{box} {look['rater']}", look | {"image": box})
    for about, others in study.facts("seen here").items():
        account, image = about.split()
        if study.current_id(image) == photograph:
            yield Fact("seen here", f"{account} {box}", others)
