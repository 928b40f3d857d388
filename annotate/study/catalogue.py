"""A study's list of images, and where on the disk each one is now."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from operator import attrgetter
from pathlib import Path, PureWindowsPath

from aam.progress import Progress, silent
from annotate.images.fingerprints import Fingerprint, fingerprint_files
from annotate.images.pixels import find_images
from annotate.labels import name_key
from annotate.study.records import Fact
from annotate.study.store.ledger import Ledger


class FileStatus(StrEnum):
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
    id: str
    name: str
    """Its path from the image root, with forward slashes."""
    aliases: tuple[str, ...] = ()
    """Its earlier names, and the names of its exact copies."""
    fingerprint: Fingerprint | None = None
    status: FileStatus = FileStatus.NO_FILE

    @classmethod
    def named(cls, name: str) -> "ImageEntry":
        """An image that has labels but no file."""
        return cls(f"name:{name}", name)

    @property
    def size(self) -> tuple[int, int] | None:
        return (self.fingerprint.width, self.fingerprint.height) if self.fingerprint else None

    @property
    def present(self) -> bool:
        return self.status == FileStatus.PRESENT

    @property
    def usable(self) -> bool:
        """Whether its labels still describe it."""
        return self.status not in (FileStatus.CHANGED, FileStatus.RETIRED)

    def is_among(self, digests: Iterable[str]) -> bool:
        return not set((self.fingerprint or ())[:2]).isdisjoint(digests)

    def renamed(self, name: str) -> "ImageEntry":
        return replace(self, name=name, aliases=tuple(sorted({self.name, *self.aliases} - {name})))

    def fact(self) -> Fact:
        value = {
            "name": self.name,
            "aliases": list(self.aliases),
            "fingerprint": self.fingerprint and list(self.fingerprint),
            "retired": self.status == FileStatus.RETIRED,
        }
        return Fact("image", self.id, value)


def stored_images(ledger: Ledger) -> list[ImageEntry]:
    """The images as recorded. Those with a fingerprint count as missing until they are located."""
    entries = []
    for id, value in ledger.facts("image").items():
        mark = value["fingerprint"] and Fingerprint(*value["fingerprint"])
        status = (
            FileStatus.RETIRED
            if value["retired"]
            else FileStatus.MISSING
            if mark
            else FileStatus.NO_FILE
        )
        entries.append(ImageEntry(id, value["name"], tuple(value["aliases"]), mark, status))
    return entries


def image_files(root: Path) -> list[str]:
    return [path.relative_to(root).as_posix() for path in find_images(root)]


def locate(
    entries: list[ImageEntry], root: Path | None, progress: Progress = silent
) -> list[ImageEntry]:
    """The entries in name order, each with its status, and under its new name if it has moved."""
    sought = {e.id: (e, e.fingerprint) for e in entries if e.fingerprint and e.usable}
    found: dict[str, ImageEntry] = {}
    if root is not None and sought:
        known = [mark for _, mark in sought.values()]
        files, _ = fingerprint_files(root, [e.name for e, _ in sought.values()], known, progress)
        for entry, mark in sought.values():
            if entry.name in files and files[entry.name].matches(mark):
                found[entry.id] = replace(entry, status=FileStatus.PRESENT)
        if len(found) < len(sought):
            files, _ = fingerprint_files(root, image_files(root), known, progress)
            by_content = {key: name for name, mark in reversed(files.items()) for key in mark[:2]}
            for entry, mark in (pair for id, pair in sought.items() if id not in found):
                if name := by_content.get(mark.digest) or by_content.get(mark.pixels):
                    found[entry.id] = replace(entry.renamed(name), status=FileStatus.PRESENT)
            claimed = {entry.name for entry in found.values()}
            for id, (entry, _) in sought.items():
                if id not in found and entry.name in files and entry.name not in claimed:
                    found[id] = replace(entry, status=FileStatus.CHANGED)
    return _with_distinct_names(found.get(entry.id, entry) for entry in entries)


def pair_names(left: Iterable[str], right: Iterable[str]) -> dict[str, str]:
    """One-to-one matches between two lists of image names: by path, else file name, else stem."""
    left, right = set(left), set(right)
    paired = {name: name for name in left & right}
    for part in (str, attrgetter("name"), attrgetter("stem")):
        groups: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        for side, names in enumerate((left - paired.keys(), right - set(paired.values()))):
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
            status = FileStatus.MISSING if entry.status == FileStatus.PRESENT else entry.status
            entry = replace(entry, name=f"{entry.name} ({entry.id[-6:]})", status=status)
        distinct[entry.name] = entry
    return [
        replace(e, aliases=tuple(a for a in e.aliases if a not in distinct)) if e.aliases else e
        for _, e in sorted(distinct.items())
    ]
