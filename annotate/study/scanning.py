"""Bringing a study's list of images up to date with a folder."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import Literal

from aam.errors import Caveat, TruemarkError
from aam.files import FilePath
from aam.options import checked
from aam.progress import Progress, silent
from annotate.images.fingerprints import ByContent, Fingerprint, fingerprint_files
from annotate.images.folders import Listing, image_files
from annotate.images.frames import split_frame
from annotate.images.names import Only, choose_images
from annotate.images.pixels import IMAGE_KINDS
from annotate.study.catalogue import FileStatus, ImageEntry, locate, pair_names, stored_images
from annotate.study.records import Fact, same
from annotate.study.store.journal import new_id
from annotate.study.store.ledger import Ledger
from annotate.study.view import Study
from annotate.text.wording import counted, listed, readable

OnChange = Literal["report", "keep", "relabel"]
"""What to do about an image whose pixels have changed."""


@dataclass(frozen=True)
class Scan:
    """What a folder adds to a study, and what to tell the user."""

    facts: list[Fact] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def add_images(
    study: Study,
    folder: FilePath | None = None,
    on_change: OnChange = "report",
    progress: Progress = silent,
    only: Only | None = None,
) -> list[str]:
    """Add the images that are new in the study's image folder, and find moved ones by content.

    Parameters
    ----------
    study : Study
    folder : path, optional
        The image folder, if the study has none yet or it has moved.
    on_change : {"report", "keep", "relabel"}
        For an image whose pixels have changed: leave its labels out for now; keep them, say after
        a change of contrast; or retire them, and label the image afresh.
    progress : callable, optional
        Called with (task, steps done, steps in all); raise from it to cancel.
    only : iterable of str, or path, optional
        The files to look at, by name or in a text file. By default, all in the folder.

    Returns
    -------
    list of str
        What was added, and each file that was left out.
    """
    on_change = checked("on_change", on_change, OnChange)
    root = study.root if folder is None else Path(folder)
    if root is None:
        raise TruemarkError("The study has no image folder yet; name one.")
    if study.root is not None and root.resolve().is_relative_to(study.root.resolve()):
        root = study.root
    scan = scan_folder(study._store.ledger, root, on_change, progress, only)
    if root != study.root:
        _refuse_to_lose_images(study, root)
        study.set_root(root)
    if not study.commit(scan.facts):
        study.reload()
    return scan.notes


def scan_folder(
    ledger: Ledger, root: Path, on_change: OnChange, progress: Progress, only: Only | None = None
) -> Scan:
    """Compare a folder with the records, changing nothing."""
    if not root.is_dir():
        raise TruemarkError(f"{root}: no such folder.")
    listing = image_files(root)
    if not listing.images:
        raise TruemarkError(f"{root} holds no {IMAGE_KINDS} image.")
    if only is not None:
        listing = Listing([listing.images[n] for n in choose_images(only, listing.images)], [])
    stored = {entry.id: entry for entry in stored_images(ledger)}
    known = [entry.fingerprint for entry in stored.values() if entry.fingerprint]
    files, unreadable, _, spacings = fingerprint_files(root, listing.images, known, progress)
    pictured = {file for name in (*files, *unreadable) for file in (name, split_frame(name)[0])}
    others = [*listing.others, *(file for file in listing.images if file not in pictured)]
    scan = Scan(notes=list(listing._replace(others=others).caveats()))
    for _, frames in groupby(unreadable, lambda name: split_frame(name)[0]):
        first, *others = frames
        text = f"Left out: {unreadable[first]}"
        if others:
            text = f"{text.rstrip('.')}. Likewise {counted(len(others), 'other frame')}."
        scan.notes.append(Caveat("unreadable-image", text, about=[first, *others]))

    entries = {entry.id: entry for entry in locate(list(stored.values()), root)}
    for entry in [e for e in entries.values() if e.status == FileStatus.CHANGED]:
        if entry.file in files:
            entries[entry.id] = _after_change(entry, files[entry.file], on_change)
    taken = {e.file for e in entries.values() if e.present or e.status == FileStatus.CHANGED}
    new = {file: mark for file, mark in files.items() if file not in taken}
    image_of = _add_files(ledger, entries, new, scan)

    waiting = {e.file: e.id for e in entries.values() if e.status == FileStatus.NO_FILE}
    image_of |= {e.file: e.id for e in entries.values() if e.present and e.file in waiting}
    for name, file in pair_names(waiting, image_of).items():
        scan.facts.append(same("same image", entries.pop(waiting[name]).id, image_of[file]))
    # Listed by name, so that their labels can be imported and attach once the file is mended.
    for entry in (ImageEntry.named(file, ledger.home) for file in unreadable):
        if ledger.identities.image(entry.id) not in stored and entry.file not in taken:
            entries[entry.id] = entry

    # An image that only a merged study lists stays theirs alone, until its file is here.
    ours = ledger.facts("image")
    for entry in entries.values():
        if entry.id in ours or entry.id not in stored or entry.present or not entry.usable:
            fact = _as_stored(entry, stored.get(entry.id)).fact()
            if fact.value != ours.get(entry.id):
                scan.facts.append(fact)
    added = [e for e in entries.values() if e.id not in stored and e.present]
    _take_scales(spacings, added, scan)
    if stacks := [readable(file) for file, frame in (split_frame(e.file) for e in added) if frame]:
        names = listed(list(dict.fromkeys(stacks)))
        scan.notes.append(f"Each frame is an image: {len(stacks):,} from {names}.")
    scan.notes.append(f"Added {counted(len(added), 'image')} from {root}.")
    return scan


def _take_scales(
    spacings: dict[str, tuple[float, bool]], entries: list[ImageEntry], scan: Scan
) -> None:
    """The pixel spacing that a DICOM file states is its scale."""
    scaled: list[str] = []
    magnified: list[str] = []
    for entry in (entry for entry in entries if entry.file in spacings):
        mm_per_pixel, at_detector = spacings[entry.file]
        scan.facts.append(Fact("scale", entry.id, mm_per_pixel))
        (magnified if at_detector else scaled).append(entry.name)
    if count := len(scaled) + len(magnified):
        scan.notes.append(f"The DICOM pixel spacing gives the scale of {counted(count, 'image')}.")
    if magnified:
        text = (
            f"For {counted(len(magnified), 'image')} that is the spacing on the detector or film, "
            f"so lengths include the X-ray's magnification: {listed(magnified, 3)}."
        )
        scan.notes.append(Caveat("detector-scale", text, about=magnified))


def _add_files(
    ledger: Ledger, entries: dict[str, ImageEntry], new: dict[str, Fingerprint], scan: Scan
) -> dict[str, str]:
    """Put each new file in `entries`, as an image or a copy of one. Returns each file's id."""
    added: ByContent[str] = ByContent()
    copies: dict[str, list[str]] = defaultdict(list)
    image_of = {}
    for file, mark in new.items():
        id = ledger.identities.image_showing(mark.digests) or added.find(mark) or new_id()
        added.add(id, mark)
        image_of[file] = id
        if id in entries and entries[id].present:
            copies[id].append(readable(file))
        else:
            entries[id] = ImageEntry(id, readable(file), file, (), mark, FileStatus.PRESENT)
    for id, names in copies.items():
        entry = entries[id]
        if fresh := sorted(set(names) - set(entry.aliases)):
            entries[id] = replace(entry, aliases=tuple(sorted([*entry.aliases, *fresh])))
            text = f"The same pixels as {entry.name}, and so one image with it: {listed(fresh)}."
            scan.notes.append(Caveat("copies", text, about=[entry.name, *fresh]))
    return image_of


def _as_stored(entry: ImageEntry, stored: ImageEntry | None) -> ImageEntry:
    """Only a file gives an image a new name; a clash with another's name does not."""
    if stored is None or entry.present or entry.status == FileStatus.RETIRED:
        return entry
    return stored


def _after_change(entry: ImageEntry, now: Fingerprint, on_change: OnChange) -> ImageEntry:
    if on_change == "relabel":
        return replace(entry, name=f"{entry.name} (replaced)", status=FileStatus.RETIRED)
    if on_change == "keep":
        if entry.size != (now.width, now.height):
            raise TruemarkError(f"{entry.name} has changed size, so its labels cannot be kept.")
        return replace(entry, fingerprint=now, status=FileStatus.PRESENT)
    return entry


def _refuse_to_lose_images(study: Study, root: Path) -> None:
    there = {e.id for e in locate(stored_images(study._store.ledger), root) if e.present}
    if lost := [entry.name for entry in study.present_images() if entry.whole.id not in there]:
        raise TruemarkError(
            f"A study has one image folder, and {root} lacks {len(lost)} of the images now in "
            f"{study.root}, such as {lost[0]}. Put the new images there, or name a folder that "
            "holds both."
        )
