"""Making a study, and changing its template, rounds, scale and subjects."""

import math
import secrets
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from aam.errors import TruemarkError
from aam.files import write_file
from aam.progress import Progress, silent
from annotate.images.fingerprints import fingerprint
from annotate.labels import ALGORITHM, name_key
from annotate.study.records import Fact, stack
from annotate.study.scanning import OnChange, Scan, scan_folder
from annotate.study.store.folder import Store
from annotate.study.store.ledger import Ledger
from annotate.study.template import Template, template_facts
from annotate.study.view import DEFAULT_ROUNDS, LABELS_FOLDER, Study, is_study, write_header

MAX_ROUNDS = 100


def create_study(
    folder: Path | str,
    images: Path | str | None = None,
    template: Template | None = None,
    rounds: int = DEFAULT_ROUNDS,
    progress: Progress = silent,
    notes: list[str] | None = None,
) -> Study:
    """A new study, in a new or an existing folder. What was done is added to `notes`."""
    folder, root = Path(folder), None if images is None else Path(images)
    if is_study(folder) or any(folder.glob(f"{LABELS_FOLDER}/*-*.h5")):
        raise TruemarkError(f"{folder} already holds a study.")
    if folder.is_file():
        raise TruemarkError(f"{folder} is a file; a study needs a folder.")
    facts = [_rounds_fact(rounds)]
    if template is not None:
        template.check()
        if template.picture is not None:
            fingerprint(template.picture, {})
    scan = Scan() if root is None else scan_folder(Ledger(), root, OnChange.REPORT, progress)

    is_new = not folder.exists()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        Store(folder / LABELS_FOLDER).commit([*facts, *scan.facts])
        write_header(folder, secrets.token_hex(8), root)
        study = Study(folder)
        if template is not None:
            set_template(study, template)
    except BaseException:
        if is_new:
            shutil.rmtree(folder, ignore_errors=True)
        raise
    if notes is not None:
        notes += scan.notes
    return study


def set_template(study: Study, template: Template) -> None:
    """Landmarks are recognised by id, else by name. The labels of those left out stay stored."""
    facts = list(template_facts(template, study.ledger))
    if template.picture is not None and template.picture != study.template.picture:
        facts.append(Fact("setting", "reference", _reference_id(study, template.picture)))
    study.commit(facts)


def drawn_on(study: Study, name: str) -> Template:
    """The template with this image as its picture, placed by the image's labels if it has any."""
    template, image = study.template, study.image(name).id
    rows = [x for x in study.labellings() if x.image == image and x.kind != ALGORITHM]
    for index, points in enumerate(stack(rows, template.ids)[0].swapaxes(0, 1)):
        placed = points[np.isfinite(points[:, 0])]
        template = template.changed(
            index, place=tuple(np.median(placed, 0)) if len(placed) else None
        )
    return replace(template, picture=study.path_of(name))


def rename_landmark(study: Study, old: str, new: str) -> None:
    keys = [name_key(name) for name in study.template.names]
    if name_key(old) not in keys:
        raise TruemarkError(f"The study has no landmark called {old!r}.")
    set_template(study, study.template.changed(keys.index(name_key(old)), name=new))


def set_rounds(study: Study, rounds: int) -> None:
    study.commit([_rounds_fact(rounds)])


def set_scale(study: Study, mm_per_pixel: float, images: Iterable[str] | None = None) -> None:
    """The scale of these images or, without any, of all that have none of their own."""
    ids = [""] if images is None else [study.image(name).id for name in images]
    study.commit(scale_fact(id, mm_per_pixel) for id in ids)


def scale_fact(image_id: str, mm_per_pixel: float) -> Fact:
    if not (math.isfinite(mm_per_pixel) and mm_per_pixel > 0):
        raise TruemarkError(f"A scale must be above 0 mm per pixel, not {mm_per_pixel}.")
    return Fact("scale", image_id, float(mm_per_pixel))


def ruler_scale(one_end: Iterable[float], other_end: Iterable[float], millimetres: float) -> float:
    pixels = math.dist(one_end, other_end)
    if pixels < 1:
        raise TruemarkError("The two ends of the ruler are on the same pixel.")
    return millimetres / pixels


def set_subjects(study: Study, subjects: Mapping[str, str]) -> None:
    """Say who or what is in each image, so that tests and intervals keep a subject together."""
    study.commit(Fact("subject", study.image(name).id, who) for name, who in subjects.items())


def _rounds_fact(rounds: int) -> Fact:
    if not 1 <= rounds <= MAX_ROUNDS:
        raise TruemarkError(f"A study has 1 to {MAX_ROUNDS} rounds, not {rounds}.")
    return Fact("setting", "rounds", rounds)


def _reference_id(study: Study, picture: Path) -> str:
    """The picture's id among the study's images; one from elsewhere is copied into the study."""
    mark = fingerprint(picture, {})
    for entry in study.images.values():
        if entry.fingerprint and entry.fingerprint.matches(mark):
            return entry.id
    write_file(study.folder / f"reference-{mark.pixels}{picture.suffix}", picture.read_bytes())
    return mark.pixels
