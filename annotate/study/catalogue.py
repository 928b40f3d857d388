"""A study's list of images, and where on the disk each one is now."""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import count
from operator import attrgetter
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from aam.progress import Progress, silent
from annotate.images.boxes import Box
from annotate.images.fingerprints import ByContent, Fingerprint, fingerprint_files
from annotate.images.folders import image_files
from annotate.images.names import box_number, name_order, without_suffix
from annotate.images.orientation import UPRIGHT
from annotate.labels import ALGORITHM, name_key
from annotate.study.records import Fact, FactKey
from annotate.study.store.ledger import Ledger
from annotate.text.wording import readable


class FileStatus(StrEnum):
    """How an image's file stands to what was labelled."""

    PRESENT = "present"
    NO_FILE = "no file"
    """Known only by name, from imported labels."""
    MISSING = "missing"
    CHANGED = "changed"
    """The file of that name shows other pixels than those that were labelled."""
    RETIRED = "retired"
    """It changed, and the new pixels have taken its place."""


@dataclass(frozen=True, slots=True)
class ImageEntry:
    """One of a study's images: a file, a frame of a file, or a box within either."""

    id: str
    name: str
    """What users call it: as a rule, its `file`."""
    file: str
    """Its path from the image folder, with forward slashes; a frame's ends as in `a.tif[3]`."""
    aliases: tuple[str, ...] = ()
    """Its earlier names, and the names of its exact copies."""
    fingerprint: Fingerprint | None = None
    status: FileStatus = FileStatus.NO_FILE
    box: Box | None = None
    """The part of the frame that it is, if not all. Its points are in the frame's pixels still."""
    photograph: "ImageEntry | None" = None
    """For a box, the whole frame."""
    listed: bool = True
    """False for a photograph whose boxes stand in its place, and for a box that was removed."""
    orientation: int = UPRIGHT
    """Its file's EXIF orientation, if that is present."""

    @classmethod
    def named(cls, name: str, study: str) -> "ImageEntry":
        """An image that has labels but no file. Copies of the study agree on its id."""
        id = hashlib.sha256(f"{study} {readable(name)}".encode()).hexdigest()[:16]
        return cls(id, readable(name), name)

    @property
    def size(self) -> tuple[int, int] | None:
        """Width and height of the whole frame, if the file was ever seen."""
        return (self.fingerprint.width, self.fingerprint.height) if self.fingerprint else None

    @property
    def bounds(self) -> Box | None:
        """Its box, or else the whole frame, if that was ever seen."""
        return self.box or (Box(0, 0, *self.size) if self.size else None)

    @property
    def whole(self) -> "ImageEntry":
        """A box's photograph; any other image is its own."""
        return self.photograph or self

    @property
    def box_number(self) -> int:
        """2 for `plate.jpg#2`, and 0 for an image that is no box."""
        return box_number(self.name) if self.box else 0

    def boxed(self, box: Box, number: int, id: str) -> "ImageEntry":
        """A box on this photograph, which goes by its names and shares the fate of its file."""
        aliases = tuple(f"{alias}#{number}" for alias in self.aliases)
        mark = self.fingerprint.of_box(box) if self.fingerprint else None
        name = f"{self.name}#{number}"
        return ImageEntry(
            id, name, self.file, aliases, mark, self.status, box, self, orientation=self.orientation
        )

    @property
    def present(self) -> bool:
        """Whether its file is here, unchanged."""
        return self.status == FileStatus.PRESENT

    @property
    def usable(self) -> bool:
        """Whether its labels still describe it."""
        return self.status not in (FileStatus.CHANGED, FileStatus.RETIRED)

    def is_among(self, digests: Iterable[str]) -> bool:
        """Whether one of these digests, such as a model's of its training images, is its own."""
        return self.fingerprint is not None and not set(self.fingerprint.digests).isdisjoint(
            digests
        )

    def found_in(self, file: str, orientation: int) -> "ImageEntry":
        """Present in this file. If that is another than before, the old name stays an alias."""
        present = replace(self, status=FileStatus.PRESENT, orientation=orientation)
        if file == self.file:
            return present
        name = self.name if file == f"{self.file}[1]" else readable(file)
        aliases = tuple(sorted({self.name, readable(file), *self.aliases} - {name}))
        return replace(present, name=name, file=file, aliases=aliases)

    def fact(self) -> Fact:
        """The record that stores it."""
        value: dict[str, Any] = {
            "name": self.name,
            "file": None if self.file == self.name else self.file,
            "aliases": list(self.aliases),
            "fingerprint": self.fingerprint and list(self.fingerprint),
            "retired": self.status == FileStatus.RETIRED,
            "box": None,
        }
        if self.box is not None:
            box = {"photograph": self.whole.id, "number": self.box_number, "bounds": list(self.box)}
            value |= {"box": box, "aliases": [], "retired": not self.listed}
        return Fact("image", self.id, value)


def catalogue(ledger: Ledger, root: Path | None, progress: Progress = silent) -> list[ImageEntry]:
    """Every image and box in name order, each with its status; those not `listed` too."""
    images, boxes = _listings(ledger)
    entries = locate([_entry(id, facts) for id, facts in images.items()], root, progress)
    if not boxes:
        return entries
    # Whatever holds a person's work stays listed, even if another copy has removed or divided it.
    labelled = images_worked_on(ledger)
    on_photograph = defaultdict(list)
    for id in sorted(boxes, key=lambda id: (ledger.identities.first_listed[id], id)):
        value = boxes[id][0].value
        stored = _StoredBox(id, value["box"], id in labelled or not value["retired"])
        on_photograph[ledger.identities.image(value["box"]["photograph"])].append(stored)
    found = []
    for entry in entries:
        own = _boxes_on(entry, on_photograph.get(entry.id, []))
        if any(box.listed for box in own) and entry.id not in labelled:
            entry = replace(entry, listed=False)
            own = [replace(box, photograph=entry) for box in own]
        found += [entry, *own]
    return found


def images_worked_on(ledger: Ledger) -> set[str]:
    """The ids of the images on which a person has placed a point or checked a shape."""
    work = (*ledger.labellings.copy().values(), *ledger.checks.copy().values())
    return {x.image for x in work if x.kind != ALGORITHM and not x.withdrawn and x.state.any()}


class _StoredBox(NamedTuple):
    id: str
    value: dict[str, Any]
    listed: bool


def _boxes_on(photograph: ImageEntry, stored: list[_StoredBox]) -> list[ImageEntry]:
    """Where two copies of a study gave one number to different boxes, the older box keeps it."""
    spare = count(1 + max((box.value["number"] for box in stored), default=0))
    by_number: dict[int, ImageEntry] = {}
    for id, value, listed in sorted(stored, key=lambda box: not box.listed):
        number = next(spare) if value["number"] in by_number else value["number"]
        entry = photograph.boxed(Box(*value["bounds"]), number, id)
        by_number[number] = replace(entry, listed=listed)
    return [by_number[number] for number in sorted(by_number)]


def stored_images(ledger: Ledger) -> list[ImageEntry]:
    """The files and frames as recorded. Those with a fingerprint are missing until located."""
    images, _ = _listings(ledger)
    return [_entry(id, facts) for id, facts in images.items()]


def _listings(ledger: Ledger) -> tuple[dict[str, list[Fact]], dict[str, list[Fact]]]:
    """The facts on each whole image and on each box, by id, with our own study's first."""
    images: dict[str, list[Fact]] = defaultdict(list)
    boxes: dict[str, list[Fact]] = defaultdict(list)
    for study in ledger.studies("image"):
        for id, value in ledger.facts("image", study).items():
            (boxes if value["box"] else images)[id] += ledger.claims(FactKey("image", id, study))
    return images, boxes


def _entry(id: str, facts: list[Fact]) -> ImageEntry:
    """The first study's listings give the names, and the first with a fingerprint gives that."""
    value = next((fact for fact in facts if fact.value["fingerprint"]), facts[0]).value
    aliases = value["aliases"]
    if len(facts) > 1:
        own = [fact.value for fact in facts if fact.study == facts[0].study]
        if value not in own:
            value = value | {"name": own[0]["name"], "file": own[0]["file"]}
        names = {name for listing in own for name in (listing["name"], *listing["aliases"])}
        aliases = sorted(names - {value["name"]})
    mark = value["fingerprint"] and Fingerprint(*value["fingerprint"])
    status = FileStatus.MISSING if mark else FileStatus.NO_FILE
    status = FileStatus.RETIRED if value["retired"] else status
    return ImageEntry(
        id, value["name"], value["file"] or value["name"], tuple(aliases), mark, status
    )


def stored_scales(ledger: Ledger, images: Iterable[str]) -> dict[str, float]:
    """Millimetres per pixel for these ids; NaN where unknown.

    Our own scale for the image comes first. Then each study that lists the image, ours first, has
    its say: for the image, or else for all its images. A box without a scale has its photograph's,
    or that of another box there.
    """
    ours = ledger.facts("scale")
    given: dict[str, float] = {}
    for study in reversed(ledger.studies("image")):
        theirs = ledger.facts("scale", study)
        scales = {id: theirs.get(id) or theirs.get("") for id in ledger.facts("image", study)}
        given |= {id: scale for id, scale in scales.items() if scale}
    for id in ours:
        given.pop(id, None)
    photograph_of = {
        id: ledger.identities.image(value["box"]["photograph"])
        for id, value in ledger.everyones_facts("image").items()
        if value["box"]
    }
    nearby = {photograph_of[id]: ours[id] for id in sorted(photograph_of) if ours.get(id)}
    for id, whole in photograph_of.items():
        if scale := ours.get(whole) or nearby.get(whole) or given.get(whole):
            given[id] = scale
    return {id: ours.get(id) or given.get(id) or ours.get("") or math.nan for id in images}


def copies_of(entries: Iterable[ImageEntry]) -> dict[str, str]:
    """Each further name of an image, with the image's own."""
    return {alias: entry.name for entry in entries for alias in entry.aliases}


def locate(
    entries: list[ImageEntry], root: Path | None, progress: Progress = silent
) -> list[ImageEntry]:
    """The entries in name order, each with its status, and under its new name if it has moved."""
    sought = {entry.id: entry for entry in entries if entry.fingerprint and entry.usable}
    found: dict[str, ImageEntry] = {}
    if root is not None and sought:
        known = [entry.fingerprint for entry in sought.values() if entry.fingerprint]
        names = [entry.file for entry in sought.values()]
        files, _, orientations, _ = fingerprint_files(root, names, known, progress)
        for entry in sought.values():
            if (file := _file_of(entry, files)) in files and files[file].matches(entry.fingerprint):
                found[entry.id] = entry.found_in(file, orientations[file])
        if lost := [entry for id, entry in sought.items() if id not in found]:
            names = image_files(root).images
            files, _, orientations, _ = fingerprint_files(root, names, known, progress)
            by_content = ByContent(files.items())
            for entry in lost:
                if moved := by_content.find(entry.fingerprint):
                    found[entry.id] = entry.found_in(moved, orientations[moved])
            claimed = {entry.file for entry in found.values()}
            for entry in lost:
                file = _file_of(entry, files)
                if entry.id not in found and file in files and file not in claimed:
                    found[entry.id] = replace(entry, file=file, status=FileStatus.CHANGED)
    return _with_distinct_names(found.get(entry.id, entry) for entry in entries)


def _file_of(entry: ImageEntry, files: Container[str]) -> str:
    """Version 1 took the first page of some stacks for the whole file."""
    return entry.file if entry.file in files else f"{entry.file}[1]"


def pair_names(left: Iterable[str], right: Iterable[str]) -> dict[str, str]:
    """One-to-one matches between two lists of image names: by path, else file name, else stem."""
    left, right = set(left), set(right)
    paired = {name: name for name in left & right}
    for part in (str, attrgetter("name"), _stem):
        groups: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        unpaired = left - paired.keys(), right - set(paired.values())
        for side, names in enumerate(unpaired if all(unpaired) else ()):
            for name in names:
                groups[name_key(part(PureWindowsPath(name)))][side].append(name)
        paired |= {a[0]: b[0] for a, b in groups.values() if len(a) == len(b) == 1}
    return paired


def _stem(path: PureWindowsPath) -> str:
    """Not `path.stem`: the end of a DICOM file's `1.2.840.77`, or of `a.tif[3]`, is no suffix."""
    return without_suffix(path.name)


def _with_distinct_names(entries: Iterable[ImageEntry]) -> list[ImageEntry]:
    """A name goes to the image whose file bears it; merged studies can share names."""
    distinct: dict[str, ImageEntry] = {}
    rank = {status: index for index, status in enumerate(FileStatus)}
    for entry in sorted(entries, key=lambda entry: (rank[entry.status], entry.id)):
        if entry.name in distinct:
            entry = replace(entry, name=f"{entry.name} ({entry.id[-6:]})")
        distinct[entry.name] = entry
    uses = Counter(alias for entry in distinct.values() for alias in entry.aliases)
    free = {alias for alias, times in uses.items() if times == 1 and alias not in distinct}
    return [
        replace(e, aliases=tuple(filter(free.__contains__, e.aliases))) if e.aliases else e
        for e in map(distinct.__getitem__, sorted(distinct, key=name_order))
    ]
