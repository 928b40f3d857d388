"""Bringing a study's list of images up to date with a folder."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path

from aam.errors import TruemarkError
from aam.progress import Progress, silent
from annotate.images.fingerprints import Fingerprint, fingerprint_files
from annotate.study.catalogue import (
    FileStatus,
    ImageEntry,
    image_files,
    locate,
    pair_names,
    stored_images,
)
from annotate.study.records import Fact
from annotate.study.store.ledger import Ledger
from annotate.study.view import Study


class OnChange(StrEnum):
    """What to do about an image whose pixels have changed."""

    REPORT = "report"
    KEEP = "keep"
    """Its labels still fit, say after a change of contrast."""
    RELABEL = "relabel"


@dataclass(frozen=True)
class Scan:
    facts: list[Fact] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def add_images(
    study: Study,
    folder: Path | None = None,
    on_change: OnChange = OnChange.REPORT,
    progress: Progress = silent,
) -> list[str]:
    """Add what is new in the study's image folder, or in the one that is to take its place."""
    root = folder or study.root
    if root is None:
        raise TruemarkError("The study has no image folder yet; name one.")
    if study.root is not None and root.resolve().is_relative_to(study.root.resolve()):
        root = study.root
    scan = scan_folder(study.ledger, root, on_change, progress)
    if root != study.root:
        _refuse_to_lose_images(study, root)
        study.set_root(root)
    study.commit(scan.facts)
    study.reload()
    return scan.notes


def scan_folder(ledger: Ledger, root: Path, on_change: OnChange, progress: Progress) -> Scan:
    if not root.is_dir():
        raise TruemarkError(f"{root}: no such folder.")
    names = image_files(root)
    if not names:
        raise TruemarkError(f"{root} holds no JPEG, PNG, TIFF or BMP image.")
    stored = {entry.id: entry for entry in stored_images(ledger)}
    known = [entry.fingerprint for entry in stored.values() if entry.fingerprint]
    files, unreadable = fingerprint_files(root, names, known, progress)
    scan = Scan(notes=[f"Left out: {reason}" for reason in unreadable.values()])

    entries = {entry.id: entry for entry in locate(list(stored.values()), root)}
    for entry in [e for e in entries.values() if e.status == FileStatus.CHANGED]:
        entries[entry.id] = _after_change(entry, files[entry.name], on_change)
    taken = {
        e.name for e in entries.values() if e.status in (FileStatus.PRESENT, FileStatus.CHANGED)
    }
    new = {name: mark for name, mark in files.items() if name not in taken}
    waiting = {e.name: e for e in entries.values() if e.status == FileStatus.NO_FILE}
    for listed_name, name in pair_names(waiting, new).items():
        entry = waiting[listed_name].renamed(name)
        entries[entry.id] = replace(entry, fingerprint=new.pop(name), status=FileStatus.PRESENT)

    by_content = {key: e.id for e in entries.values() for key in (e.fingerprint or ())[:2]}
    for name, mark in new.items():
        id = by_content.get(mark.digest) or by_content.get(mark.pixels) or mark.pixels
        if id in entries and not mark.matches(entries[id].fingerprint or mark):
            id = f"{id}-{len(entries)}"
        by_content[mark.pixels] = id
        if id not in entries or entries[id].status != FileStatus.PRESENT:
            entries[id] = ImageEntry(id, name, (), mark, FileStatus.PRESENT)
        elif name not in entries[id].aliases:
            entries[id] = replace(entries[id], aliases=(*entries[id].aliases, name))
            scan.notes.append(f"{name} is a copy of {entries[id].name}; they count as one image.")
    # Listed by name, so that their labels can be imported and attach once the file is mended.
    listed = {entry.name for entry in entries.values()}
    entries |= {e.id: e for e in map(ImageEntry.named, unreadable) if e.name not in listed}

    old = ledger.facts("image")
    scan.facts.extend(
        f for f in map(ImageEntry.fact, entries.values()) if f.value != old.get(f.about)
    )
    added = sum(e.id not in stored and e.present for e in entries.values())
    scan.notes.append(f"Added {added} image{'s' * (added != 1)} from {root}.")
    return scan


def _after_change(entry: ImageEntry, now: Fingerprint, on_change: OnChange) -> ImageEntry:
    if on_change == OnChange.RELABEL:
        return replace(entry, name=f"{entry.name} (replaced)", status=FileStatus.RETIRED)
    if on_change == OnChange.KEEP:
        if entry.size != (now.width, now.height):
            raise TruemarkError(f"{entry.name} has changed size, so its labels cannot be kept.")
        return replace(entry, fingerprint=now, status=FileStatus.PRESENT)
    return entry


def _refuse_to_lose_images(study: Study, root: Path) -> None:
    there = {e.id for e in locate(stored_images(study.ledger), root) if e.present}
    lost = [e.name for e in study.images.values() if e.present and e.id not in there]
    if lost:
        raise TruemarkError(
            f"A study has one image folder, and {root} lacks {len(lost)} of the images now in "
            f"{study.root}, such as {lost[0]}. Put the new images there, or name a folder that "
            "holds both."
        )
