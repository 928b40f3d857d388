"""A study as it stands: the queries that everything else works from."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any, Self, TypeVar

from aam.arrays import Array
from aam.errors import Caveat, Remedy, TruemarkError
from aam.files import FilePath
from aam.outputs import LABELS_FOLDER
from aam.progress import Progress, silent
from annotate.images.boxes import Cutout
from annotate.images.fingerprints import read_cutout
from annotate.images.names import Only, choose_images
from annotate.images.pixels import load_image
from annotate.labels import ALGORITHM, Labels, name_key
from annotate.study.catalogue import ImageEntry, catalogue, copies_of, stored_scales
from annotate.study.caveats import refuse_damage, study_caveats
from annotate.study.header import read_header, write_header
from annotate.study.records import CHECKED, Fact, Labelling, LabellingKey, Record, collector_paused
from annotate.study.store.folder import Store
from annotate.study.store.identities import IDENTITY_TOPICS
from annotate.study.tabulating import tabulate
from annotate.study.template import Template
from annotate.study.template_facts import stored_template
from annotate.text.wording import counted

DEFAULT_ROUNDS = 2
_SIGHTINGS = ("seen", "seen here")
_Answer = TypeVar("_Answer")


class Study:
    """An open study. Get one from `open_study` or `create_study`.

    Reading changes nothing on the disk. Every change is saved as it is made; closing the study, or
    leaving its ``with`` block, only tidies the files.

    Attributes
    ----------
    folder : Path
    images : dict
        Each image's `ImageEntry` by its name, in name order. `images_by_id` has them by id, and
        with them the photographs whose boxes stand in their place.
    revision : int
        Rises with every change that could move a result.
    ignore_damage : bool
        Whether `labels` goes on although a file of labels is damaged or has not arrived.
    """

    def __init__(
        self, folder: Path, progress: Progress = silent, ignore_damage: bool = False
    ) -> None:
        self.folder, self.ignore_damage = folder, ignore_damage
        self._header = read_header(folder)
        self.id = self._header.id
        self._store = Store(folder / LABELS_FOLDER, self.id)
        self.revision = 0
        self._answers: dict[str, tuple[int, Any]] = {}
        self._locate(progress)

    def __repr__(self) -> str:
        counts = {
            "image": len(self.images),
            "landmark": len(self.template),
            "labelling": len(self.labellings()),
        }
        return f"<Study {self.folder}: {', '.join(counted(n, noun) for noun, n in counts.items())}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    # Reading and writing

    def close(self) -> None:
        """Seal this sitting's journal. The study can still be used."""
        self._store.close()

    def tidy_up(self) -> None:
        """Seal the journals that crashed programs on this computer have left."""
        self._store.seal_abandoned()

    def reload(self, progress: Progress = silent) -> None:
        """Take in other raters' work, and look for the images again."""
        self._header = read_header(self.folder)
        self._store.reload()
        self._locate(progress)

    def append(self, *records: Record) -> list[Record]:
        """Save one small action to the journal, and return the records as they were stored."""
        return self._noticing(self._store.append(records))

    def commit(self, records: Iterable[Record]) -> list[Record]:
        """Save any number of records, all or none, and return them as they were stored."""
        return self._noticing(self._store.commit(records))

    def now(self) -> float:
        """The time in seconds since 1970, but after that of every record."""
        return self._store.now()

    def caveats(self) -> list[Caveat]:
        """Damaged files, conflicting records, and images that are missing or have changed."""
        found = self._remembered("caveats", lambda: study_caveats(self._store, self.images_by_id))
        return list(found)

    # Settings

    @cached_property
    def template(self) -> Template:
        """The landmarks, in their order."""
        reference = self.images_by_id.get(self.reference or "")
        digest = str(self.setting("reference")).rpartition(":")[-1]
        picture = next(self.folder.glob(f"reference-{digest}.*"), None)
        if reference is not None and reference.present:
            picture = self.path_of(reference.name)
        return stored_template(self._store.ledger, picture)

    @property
    def reference(self) -> str | None:
        """The id of the image that the template is drawn on."""
        return self.current_id(self.setting("reference") or "") or None

    @property
    def rounds(self) -> int:
        """How often a rater labels each image blind."""
        return int(self.setting("rounds") or DEFAULT_ROUNDS)

    def setting(self, name: str) -> Any:
        """One of this study's settings, or None."""
        return self._store.ledger.facts("setting").get(name)

    def facts(self, topic: str) -> dict[str, Any]:
        """The values under a topic, by id: ours and, where we have none, a merged study's."""
        return self._store.ledger.everyones_facts(topic)

    # Images

    @property
    def root(self) -> Path | None:
        """The folder that image names are relative to."""
        places = [Path(os.path.normpath(self.folder.resolve() / p)) for p in self._header.images]
        return next((place for place in places if place.is_dir()), places[0] if places else None)

    def set_root(self, root: Path) -> None:
        """Look for the images in this folder from now on."""
        write_header(self.folder, self.id, root)
        self._header = read_header(self.folder)
        self._locate()

    def image(self, name: str) -> ImageEntry:
        """The image of this name, or of which this is a copy's or an earlier name."""
        if (entry := self._by_name.get(name)) is None:
            raise TruemarkError(f"The study has no image called {name!r}.")
        return entry

    def current_id(self, image: str) -> str:
        """The id that stands for an image's id since a merge found two to be the same."""
        return self._store.ledger.identities.image(image)

    def time_added(self, image: str) -> float:
        """When an image (by id) was added."""
        return self._store.ledger.identities.first_listed[image]

    def choose_images(self, only: Only) -> list[str]:
        """The names of the images that `only` means: some names, or a text file that lists them."""
        names = list(self.images)
        return [names[index] for index in choose_images(only, names, self._copies)]

    def present_images(self) -> list[ImageEntry]:
        """The images whose files are here, unchanged."""
        return [entry for entry in self.images.values() if entry.present]

    def path_of(self, name: str) -> Path:
        """The file that shows what was labelled under this name, for `load_image`.

        A frame's path ends as its name does, in ``stack.tif[3]``. A box gives its photograph's.
        """
        entry, root = self.image(name), self.root
        if entry.present and root is not None:
            return root / entry.file
        if not entry.usable:
            raise TruemarkError(f"The image {name} has changed since it was added to the study.")
        if root is not None and (root / entry.file).is_file():
            load_image(root / entry.file)  # Says what is wrong with a broken file.
        raise TruemarkError(
            f"The image {name} is missing from {root or 'the study'}.",
            Remedy("To say which folder holds the images", command="images"),
        )

    def pixels(self, name: str) -> Array:
        """An image's upright pixels, (height, width) or (height, width, 3), as it was labelled.

        The study's points are positions in this array. For a box it has the size of the whole
        frame, and is blank outside the box.

        Parameters
        ----------
        name : str
            One of `images`, such as ``wing-01.jpg``, ``stack.tif[3]`` or ``plate.jpg#2``.
        """
        return self.cutout(name).in_frame()

    def cutout(self, name: str) -> Cutout:
        """An image's pixels with no blank around them, and where they lie in the frame."""
        entry = self.image(name)
        return read_cutout(self.path_of(name), entry.box, entry.whole.fingerprint)

    def scales(self) -> dict[str, float]:
        """Millimetres per pixel by image name; NaN where unknown."""
        by_id = stored_scales(self._store.ledger, self.images_by_id)
        return {name: by_id[entry.id] for name, entry in self.images.items()}

    # Labellings

    def labels(self, ignore_damage: bool = False) -> Labels:
        """Every labelling that counts, as arrays, with the study's caveats.

        Parameters
        ----------
        ignore_damage : bool
            Go on although a file of labels is damaged or has not arrived. Otherwise that is an
            error, since every figure would silently rest on a part of the work.

        Returns
        -------
        Labels
            Row for row as `labellings`.
        """
        usable = [entry for entry in self.images.values() if entry.usable]
        return self.labels_on(usable, ignore_damage)

    def labels_on(self, images: Sequence[ImageEntry], ignore_damage: bool = False) -> Labels:
        """`labels` with a place for each of these images, among which are all the usable ones."""
        caveats = self.caveats()
        if not (ignore_damage or self.ignore_damage):
            refuse_damage(caveats)
        rows, ledger = self.labellings(), self._store.ledger
        return tabulate(rows, images, self.template, ledger, self.raters(), caveats, self.root)

    def labellings(self) -> list[Labelling]:
        """The labellings that count: not withdrawn in review, nor empty, nor of changed images."""

        def counting() -> list[Labelling]:
            place = {entry.id: n for n, entry in enumerate(self.images.values()) if entry.usable}
            current = [
                (place[key.image], key, x)
                for key, x in self._store.ledger.labellings.copy().items()
                if key.image in place and not x.withdrawn and (x.finished or x.is_draft)
            ]
            return [labelling for *_, labelling in sorted(current)]

        return list(self._remembered("counting", counting))

    def has_labellings(self) -> bool:
        """Whether anything at all has been labelled or imported."""
        return bool(self._store.ledger.labellings)

    def labelling_at(self, key: LabellingKey) -> Labelling | None:
        """The labelling that holds a place, even if it is withdrawn or empty."""
        return self._store.ledger.labellings.get(key)

    def stored_labellings(self, rater: str | None = None) -> list[Labelling]:
        """Everyone's labellings or one rater's, even those that are withdrawn or empty."""
        if rater is None:
            return list(self._store.ledger.labellings.values())

        def own() -> list[Labelling]:
            stored = self._store.ledger.labellings.copy()
            return [x for key, x in stored.items() if key.rater == wanted]

        wanted = name_key(rater)
        return list(self._remembered(f"by {wanted}", own))

    def history(self, image: str | None = None) -> list[Labelling]:
        """Every finished version of the labellings and checks, of all or one image (by id)."""
        records = self._store.ledger.records.copy().values()
        versions = (x for x in records if isinstance(x, Labelling) and image in (None, x.image))
        return sorted((x for x in versions if x.finished), key=attrgetter("time"))

    def checks(self) -> dict[str, Labelling]:
        """The shapes that someone has corrected or approved, by image id."""
        checks = self._store.ledger.checks.copy().values()
        return {x.image: x for x in checks if x.kind == CHECKED and not x.withdrawn}

    def labelled_images(self) -> set[str]:
        """The ids of the images that a person has finished, assisted or not."""
        return {x.image for x in self.labellings() if x.finished and x.kind != ALGORITHM}

    def raters(self) -> dict[str, str]:
        """Each rater's name by its `name_key`: the spelling on their oldest labelling."""
        oldest: dict[str, tuple[float, str]] = {}
        for key, labelling in self._store.ledger.labellings.copy().items():
            use = labelling.time, labelling.rater
            if use < oldest.setdefault(key.rater, use):
                oldest[key.rater] = use
        return {key: rater for key, (_, rater) in sorted(oldest.items())}

    def people(self) -> list[str]:
        """The names of the raters who are not algorithms."""
        keys = {key.rater for key in self._store.ledger.labellings.copy() if key.kind != ALGORITHM}
        return [name for key, name in self.raters().items() if key in keys]

    def seen_by(self, rater: str) -> set[str]:
        """The ids of the images on which this rater is recorded to have seen marks."""
        return set(self._store.ledger.seen.get(name_key(rater), ()))

    def _remembered(self, question: str, answer: Callable[[], _Answer]) -> _Answer:
        """Until the next change. One from another thread meanwhile makes the answer stale."""
        revision = self.revision
        if self._answers.get(question, (None,))[0] != revision:
            self._answers[question] = revision, answer()
        return self._answers[question][1]

    @collector_paused()
    def _locate(self, progress: Progress = silent) -> None:
        entries = catalogue(self._store.ledger, self.root, progress)
        self.images: dict[str, ImageEntry] = {e.name: e for e in entries if e.listed}
        self.images_by_id: dict[str, ImageEntry] = {entry.id: entry for entry in entries}
        self._copies = copies_of(self.images.values())
        self._by_name = {name: e for e in entries for name in (*e.aliases, e.name)} | self.images
        self.revision += 1
        vars(self).pop("template", None)

    def _noticing(self, records: list[Record]) -> list[Record]:
        topics = {record.topic for record in records if isinstance(record, Fact)}
        if records and topics.isdisjoint(_SIGHTINGS):
            self.revision += 1
        if topics.intersection(IDENTITY_TOPICS):
            self._locate()
        elif topics.difference(_SIGHTINGS):
            vars(self).pop("template", None)
        return records


def open_study(folder: FilePath, progress: Progress = silent, ignore_damage: bool = False) -> Study:
    """Open a study, and find its images.

    Parameters
    ----------
    folder : path
        The study's folder.
    progress : callable, optional
        Called with (task, steps done, steps in all); raise from it to cancel.
    ignore_damage : bool
        Give results even if a file of labels is damaged or has not arrived.

    Returns
    -------
    Study

    Examples
    --------
    >>> import annotate
    >>> study = annotate.open_study("wings")
    >>> study
    <Study wings: 30 images, 25 landmarks, 180 labellings>
    >>> study.labels().points.shape
    (180, 25, 2)
    """
    return Study(Path(folder), progress, ignore_damage)
