"""A study's list of images, and where on the disk each one is now."""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from operator import attrgetter
from pathlib import Path, PureWindowsPath

from aam.progress import Progress, silent
from annotate.images.fingerprints import ByContent, Fingerprint, fingerprint_files
from annotate.images.folders import image_files
from annotate.labels import name_key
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
    """One of a study's images."""

    id: str
    name: str
    """What users call it: as a rule, its `file`."""
    file: str
    """Its path from the image folder, with forward slashes."""
    aliases: tuple[str, ...] = ()
    """Its earlier names, and the names of its exact copies."""
    fingerprint: Fingerprint | None = None
    status: FileStatus = FileStatus.NO_FILE

    @classmethod
    def named(cls, name: str, study: str) -> "ImageEntry":
        """An image that has labels but no file. Copies of the study agree on its id."""
        id = hashlib.sha256(f"{study} {readable(name)}".encode()).hexdigest()[:16]
        return cls(id, readable(name), name)

    @property
    def size(self) -> tuple[int, int] | None:
        """Width and height, if the file was ever seen."""
        return (self.fingerprint.width, self.fingerprint.height) if self.fingerprint else None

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

    def found_in(self, file: str) -> "ImageEntry":
        """Present in this file. If that is another than before, the old name stays an alias."""
        if file == self.file:
            return replace(self, status=FileStatus.PRESENT)
        name = readable(file)
        aliases = tuple(sorted({self.name, *self.aliases} - {name}))
        return replace(self, name=name, file=file, aliases=aliases, status=FileStatus.PRESENT)

    def fact(self) -> Fact:
        """The record that stores it."""
        value = {
            "name": self.name,
            "file": None if self.file == self.name else self.file,
            "aliases": list(self.aliases),
            "fingerprint": self.fingerprint and list(self.fingerprint),
            "retired": self.status == FileStatus.RETIRED,
        }
        return Fact("image", self.id, value)


def stored_images(ledger: Ledger) -> list[ImageEntry]:
    """The images as recorded. Those with a fingerprint count as missing until they are located."""
    listings: dict[str, list[Fact]] = defaultdict(list)
    for study in ledger.studies("image"):
        for id in ledger.facts("image", study):
            listings[id] += ledger.claims(FactKey("image", id, study))
    return [_entry(id, facts) for id, facts in listings.items()]


def _entry(id: str, facts: list[Fact]) -> ImageEntry:
    """The first listing with a fingerprint counts, and its study's others add their names."""
    value = next((fact for fact in facts if fact.value["fingerprint"]), facts[0]).value
    aliases = value["aliases"]
    if len(facts) > 1:
        own = [fact.value for fact in facts if fact.study == facts[0].study]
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
    its say: for the image, or else for all its images.
    """
    ours = ledger.facts("scale")
    given: dict[str, float] = {}
    for study in reversed(ledger.studies("image")):
        theirs = ledger.facts("scale", study)
        scales = {id: theirs.get(id) or theirs.get("") for id in ledger.facts("image", study)}
        given |= {id: scale for id, scale in scales.items() if scale}
    for id in ours:
        given.pop(id, None)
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
        files, _ = fingerprint_files(root, [e.file for e in sought.values()], known, progress)
        for entry in sought.values():
            if entry.file in files and files[entry.file].matches(entry.fingerprint):
                found[entry.id] = entry.found_in(entry.file)
        if lost := [entry for id, entry in sought.items() if id not in found]:
            files, _ = fingerprint_files(root, image_files(root).images, known, progress)
            by_content = ByContent(files.items())
            for entry in lost:
                if file := by_content.find(entry.fingerprint):
                    found[entry.id] = entry.found_in(file)
            claimed = {entry.file for entry in found.values()}
            for entry in lost:
                if entry.id not in found and entry.file in files and entry.file not in claimed:
                    found[entry.id] = replace(entry, status=FileStatus.CHANGED)
    return _with_distinct_names(found.get(entry.id, entry) for entry in entries)


def pair_names(left: Iterable[str], right: Iterable[str]) -> dict[str, str]:
    """One-to-one matches between two lists of image names: by path, else file name, else stem."""
    left, right = set(left), set(right)
    paired = {name: name for name in left & right}
    for part in (str, attrgetter("name"), attrgetter("stem")):
        groups: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        unpaired = left - paired.keys(), right - set(paired.values())
        for side, names in enumerate(unpaired if all(unpaired) else ()):
            for name in names:
                groups[name_key(part(PureWindowsPath(name)))][side].append(name)
        paired |= {a[0]: b[0] for a, b in groups.values() if len(a) == len(b) == 1}
    return paired


def _with_distinct_names(entries: Iterable[ImageEntry]) -> list[ImageEntry]:
    """A name goes to the image whose file bears it; merged studies can share names."""
    distinct: dict[str, ImageEntry] = {}
    rank = {status: index for index, status in enumerate(FileStatus)}
    for entry in sorted(entries, key=lambda entry: (rank[entry.status], entry.id)):
        if entry.name in distinct:
            entry = replace(entry, name=f"{entry.name} ({entry.id[-6:]})")
        distinct[entry.name] = entry
    uses = Counter(alias for entry in distinct.values() for alias in entry.aliases)
    free = {alias for alias, count in uses.items() if count == 1 and alias not in distinct}
    return [
        replace(e, aliases=tuple(filter(free.__contains__, e.aliases))) if e.aliases else e
        for _, e in sorted(distinct.items())
    ]
