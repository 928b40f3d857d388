"""A study as it stands: the view of its records that everything else works from."""

import json
import math
import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from aam.arrays import Array
from aam.errors import TruemarkError
from aam.files import FileFormat, write_file
from aam.outputs import LABELS_FOLDER, STUDY_FILE
from aam.progress import Progress, silent
from annotate.images.names import Only, choose_images
from annotate.images.pixels import file_digest, load_image, pixel_digest
from annotate.labels import ALGORITHM, Labels
from annotate.study.catalogue import ImageEntry, locate, stored_images
from annotate.study.records import KEPT, Fact, Labelling, Record, stack
from annotate.study.store.folder import Store
from annotate.study.store.ledger import Ledger
from annotate.study.template import Template, stored_template

FORMAT = FileFormat("truemark-study", 1)
DEFAULT_ROUNDS = 2


class Study:
    """Reading changes nothing on the disk. After `append`, close it or use it in a `with`."""

    def __init__(self, folder: Path, progress: Progress = silent) -> None:
        self.folder = folder
        self._header = _read_header(folder)
        self.id: str = self._header["id"]
        self.store = Store(folder / LABELS_FOLDER)
        self._locate(progress)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.store.close()

    def reload(self, progress: Progress = silent) -> None:
        """Take in other raters' work, and look for the images again."""
        self._header = _read_header(self.folder)
        self.store.reload()
        self._locate(progress)

    def append(self, *records: Record) -> list[Record]:
        """Save one small action to the journal."""
        return self._noticing(self.store.append(records))

    def commit(self, records: Iterable[Record]) -> list[Record]:
        """Save any number of records, all or none."""
        return self._noticing(self.store.commit(records))

    @property
    def ledger(self) -> Ledger:
        return self.store.ledger

    @property
    def root(self) -> Path | None:
        """The folder that image names are relative to."""
        places = [Path(os.path.normpath(self.folder.resolve() / p)) for p in self._header["images"]]
        return next((place for place in places if place.is_dir()), places[0] if places else None)

    def set_root(self, root: Path) -> None:
        # Not a record: it describes this copy of the study, and a merge must not bring another's.
        write_header(self.folder, self.id, root)
        self._header = _read_header(self.folder)
        self._locate()

    @cached_property
    def template(self) -> Template:
        reference = self.images_by_id.get(self.reference or "")
        picture = next(self.folder.glob(f"reference-{self.reference}.*"), None)
        if reference is not None and reference.present:
            picture = self.path_of(reference.name)
        return stored_template(self.ledger, picture)

    @property
    def reference(self) -> str | None:
        """The id of the image that the template is drawn on."""
        return self.setting("reference")

    @property
    def rounds(self) -> int:
        return int(self.setting("rounds") or DEFAULT_ROUNDS)

    def setting(self, name: str) -> Any:
        return self.ledger.facts("setting").get(name)

    def image(self, name: str) -> ImageEntry:
        if name not in self.images:
            raise TruemarkError(f"The study has no image called {name!r}.")
        return self.images[name]

    def path_of(self, name: str) -> Path:
        """The file that shows what was labelled under this name."""
        entry, root = self.image(name), self.root
        if entry.present and root is not None:
            return root / entry.name
        if not entry.usable:
            raise TruemarkError(f"The image {name} has changed since it was added to the study.")
        if root is not None and (root / name).is_file():
            load_image(root / name)  # Says what is wrong with a broken file.
        raise TruemarkError(
            f"The image {name} is missing{f' from {root}' if root else ''}. Say where the images "
            f"are with: truemark images {self.folder} FOLDER"
        )

    def pixels(self, name: str) -> Array:
        path, mark = self.path_of(name), self.image(name).fingerprint
        pixels = load_image(path)
        if mark and file_digest(path) != mark.digest and pixel_digest(pixels) != mark.pixels:
            raise TruemarkError(f"The image {name} has changed since it was added to the study.")
        return pixels

    def choose_images(self, only: Only) -> list[str]:
        names = list(self.images)
        copies = {alias: entry.name for entry in self.images.values() for alias in entry.aliases}
        return [names[index] for index in choose_images(only, names, copies)]

    def present_images(self) -> list[ImageEntry]:
        return [entry for entry in self.images.values() if entry.present]

    def scales(self) -> dict[str, float]:
        """Millimetres per pixel by image name; NaN where unknown."""
        stored = self.ledger.facts("scale")
        usual = stored.get("") or math.nan
        return {name: stored.get(entry.id) or usual for name, entry in self.images.items()}

    def labellings(self) -> list[Labelling]:
        """The labellings that count: not withdrawn in review, nor empty, nor of changed images."""
        place = {entry.id: n for n, entry in enumerate(self.images.values()) if entry.usable}
        current = [
            (place[key[0]], key, labelling)
            for key, labelling in self.ledger.labellings.copy().items()
            if key[0] in place
            and not labelling.withdrawn
            and (labelling.finished or labelling.state.any())
        ]
        return [labelling for *_, labelling in sorted(current)]

    def labelled_images(self) -> set[str]:
        """The ids of the images that a person has finished, assisted or not."""
        return {
            x.image
            for x in self.ledger.labellings.copy().values()
            if x.finished and x.kind != ALGORITHM and not x.withdrawn
        } & {entry.id for entry in self.images.values() if entry.usable}

    def raters(self) -> dict[str, str]:
        """Each rater's name by its `name_key`: the spelling on their oldest labelling."""
        oldest: dict[str, tuple[float, str]] = {}
        for key, labelling in self.ledger.labellings.copy().items():
            use = labelling.time, labelling.rater
            if use < oldest.setdefault(key[1], use):
                oldest[key[1]] = use
        return {key: rater for key, (_, rater) in sorted(oldest.items())}

    def labels(self) -> Labels:
        """`labellings()` as a table, row for row."""
        entries = [entry for entry in self.images.values() if entry.usable]
        place = {entry.id: index for index, entry in enumerate(entries)}
        rows, template = self.labellings(), self.template
        points, state = stack(rows, template.ids)
        scales, subjects, raters = self.scales(), self.ledger.facts("subject"), self.raters()
        return Labels.of(
            [entry.name for entry in entries],
            template.names,
            points,
            image=[place[row.image] for row in rows],
            rater=[raters[row.key[1]] for row in rows],
            state=state,
            round=[row.round for row in rows],
            kind=[row.kind for row in rows],
            finished=[row.finished for row in rows],
            reviewed=[row.review == KEPT for row in rows],
            trained_on=[row.trained_on for row in rows],
            copies={alias: entry.name for entry in entries for alias in entry.aliases},
            edges=template.edges,
            pairs=template.pairs,
            mm_per_pixel=[scales[entry.name] for entry in entries],
            subject=[subjects.get(entry.id) or "" for entry in entries],
            size=np.reshape([entry.size or (0, 0) for entry in entries], (-1, 2)),
        )

    def _locate(self, progress: Progress = silent) -> None:
        entries = locate(stored_images(self.ledger), self.root, progress)
        self.images: dict[str, ImageEntry] = {entry.name: entry for entry in entries}
        self.images_by_id: dict[str, ImageEntry] = {entry.id: entry for entry in entries}
        vars(self).pop("template", None)

    def _noticing(self, records: list[Record]) -> list[Record]:
        topics = {record.topic for record in records if isinstance(record, Fact)}
        if "image" in topics:
            self._locate()
        elif topics:
            vars(self).pop("template", None)
        return records


def open_study(folder: Path | str, progress: Progress = silent) -> Study:
    return Study(Path(folder), progress)


def is_study(folder: Path) -> bool:
    return (folder / STUDY_FILE).is_file()


def write_header(folder: Path, study_id: str, root: Path | None) -> None:
    places = []
    if root is not None:
        root, home = root.resolve(), folder.resolve()
        if root.anchor == home.anchor:
            places.append(Path(os.path.relpath(root, home)).as_posix())
        if not root.is_relative_to(home):
            # Second choice, for when the study moves and its images stay.
            places.append(root.as_posix())
    header = {"format": FORMAT.name, "version": FORMAT.version, "id": study_id, "images": places}
    write_file(folder / STUDY_FILE, json.dumps(header, indent=2).encode() + b"\n")


def _read_header(folder: Path) -> dict[str, Any]:
    path = folder / STUDY_FILE
    if not path.is_file():
        cause = f"it has no {STUDY_FILE}" if folder.exists() else "there is no such folder"
        raise TruemarkError(f"{folder} is not a study: {cause}. Make one with `truemark new`.")
    try:
        header = json.loads(path.read_bytes())
        FORMAT.check(path, header["format"], header["version"])
        return {"id": header["id"], "images": list(header["images"])}
    except (ValueError, KeyError, TypeError) as error:
        raise TruemarkError(f"{path} is damaged ({error}); copy it again from a backup.") from error
