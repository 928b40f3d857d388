"""Making a study, and changing its template, rounds, scale, subjects and raters' names."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Annotated

import numpy as np
from annotated_types import Gt, Interval

from aam.errors import Caveat, Remedy, TruemarkError
from aam.files import FilePath, removed_on_failure, write_file
from aam.options import checked
from aam.outputs import LABELS_FOLDER
from aam.progress import Progress, silent
from annotate.images.fingerprints import fingerprint
from annotate.images.names import Only
from annotate.images.pixels import is_dicom, load_image, plain_file
from annotate.labels import ALGORITHM, name_key, tidy_name
from annotate.study.header import is_study, write_header
from annotate.study.records import Fact, LabellingKey, Record, stack
from annotate.study.resampling import resampled_labellings
from annotate.study.scanning import Scan, scan_folder
from annotate.study.store.folder import Store
from annotate.study.store.journal import new_id
from annotate.study.store.ledger import Ledger
from annotate.study.template import Landmark, Template, default_name
from annotate.study.template_facts import template_facts, with_ids
from annotate.study.view import DEFAULT_ROUNDS, Study
from annotate.text.wording import counted, listed, readable

MAX_ROUNDS = 100


def create_study(
    folder: FilePath,
    images: FilePath | None = None,
    template: Template | None = None,
    rounds: int = DEFAULT_ROUNDS,
    progress: Progress = silent,
    notes: list[str] | None = None,
) -> Study:
    """Make a study, in a new or an existing folder.

    Parameters
    ----------
    folder : path
        Where the labels are to be kept.
    images : path, optional
        The folder of images, which stay where they are.
    template : Template, optional
        Without one, the first import or the viewer sets it.
    rounds : int
        How often each rater labels each image blind; 2 by default.
    progress : callable, optional
        Called with (task, steps done, steps in all); raise from it to cancel.
    notes : list, optional
        Receives what was added, and each file that was left out.

    Returns
    -------
    Study

    Examples
    --------
    >>> import annotate
    >>> annotate.create_study("mine", "wings/images", annotate.Template.of(["hinge", "tip"]))
    <Study mine: 30 images, 2 landmarks, 0 labellings>
    """
    folder, root = Path(folder), None if images is None else Path(images)
    if is_study(folder) or any(folder.glob(f"{LABELS_FOLDER}/*-*.h5")):
        raise TruemarkError(f"{folder} already holds a study.")
    if folder.is_file():
        raise TruemarkError(f"{folder} is a file; a study needs a folder.")
    id, facts = new_id(), [rounds_fact(rounds)]
    if template is not None:
        template.check()
        if template.picture is not None:
            fingerprint(Path(template.picture), {})
    scan = Scan() if root is None else scan_folder(Ledger(id), root, "report", progress)

    with removed_on_failure(folder):
        folder.mkdir(parents=True, exist_ok=True)
        Store(folder / LABELS_FOLDER, id).commit([*facts, *scan.facts])
        write_header(folder, id, root)
        study = Study(folder)
        if template is not None:
            set_template(study, template)
    if notes is not None:
        notes += scan.notes
    return study


def set_template(study: Study, template: Template) -> None:
    """Give a study these landmarks. No label is lost: those of landmarks left out stay stored.

    Parameters
    ----------
    study : Study
    template : Template
        Its landmarks are recognised by their ids, or else by their names.
    """
    template, facts = plan_template(study, template)
    places = {landmark.id: landmark.place for landmark in study.template.landmarks}
    moved = (x.place and x.place != places.get(x.id, x.place) for x in template.landmarks)
    if template.picture is None and study.reference and any(moved):
        # These places are a sketch's, and must not pass for points on the reference picture.
        facts.append(Fact("setting", "reference", None))
    if template.picture is not None and Path(template.picture) != study.template.picture:
        facts.append(Fact("setting", "reference", _reference_id(study, Path(template.picture))))
    study.commit([*facts, *resampled_labellings(study, template)])


def adopt_template(study: Study, template: Template) -> None:
    """Give a new study another's landmarks with their ids, so that no renaming can part them."""
    study.commit(template_facts(template, study._store.ledger))
    set_template(study, template)


def plan_template(study: Study, template: Template) -> tuple[Template, list[Fact]]:
    """The template with its landmarks' ids, and the facts that would store it."""
    template = with_ids(template, study._store.ledger)
    return template, list(template_facts(template, study._store.ledger))


def new_landmark(study: Study) -> Landmark:
    """A landmark with a default name that the study has never used."""
    used = (value["name"] for value in study.facts("landmark").values())
    return Landmark(default_name(study.template, used))


def drawn_on(study: Study, name: str) -> Template:
    """The template with this image as its picture, placed by the image's labels if it has any."""
    template, image = study.template, study.image(name).id
    rows = [x for x in study.labellings() if x.image == image and x.kind != ALGORITHM]
    for index, points in enumerate(stack(rows, template.ids)[0].swapaxes(0, 1)):
        placed = points[np.isfinite(points[:, 0])]
        place = tuple(np.median(placed, 0)) if len(placed) else None
        template = template.changed(index, place=place)
    return replace(template, picture=study.path_of(name))


def rename_landmark(study: Study, old: str, new: str) -> None:
    """Give a landmark another name. Its labels stay with it."""
    keys = [name_key(name) for name in study.template.names]
    if name_key(old) not in keys:
        raise TruemarkError(f"The study has no landmark called {old!r}.")
    set_template(study, study.template.changed(keys.index(name_key(old)), name=new))


def rename_rater(study: Study, old: str, new: str) -> None:
    """Give a rater another name or, if someone has that name, join the two.

    Work that arrives later under the old name follows. Where both have labelled an image in the
    same round, the work done under the old name becomes a further round.

    Parameters
    ----------
    study : Study
    old, new : str
        In any letter case.
    """
    raters, new = study.raters(), tidy_name(readable(new))
    if name_key(old) not in raters:
        raise TruemarkError(f"There is no rater '{old}', only {listed(list(raters.values()))}.")
    if not new:
        raise TruemarkError("Give the rater's new name.")
    joining = name_key(new) in raters and name_key(new) != name_key(old)
    new = raters[name_key(new)] if joining else new
    stored_names = study._store.ledger.identities.stored_names(old)
    records: list[Record] = [Fact("rater", stored, new) for stored in stored_names]
    if joining:
        own = {x.key._replace(rater=name_key(new)): x for x in study.stored_labellings(old)}
        theirs = {x.key: x for x in study.stored_labellings(new)}
        taken = own.keys() | theirs.keys()
        for key in sorted(own.keys() & theirs.keys()):
            both_begun = all(x.finished or x.is_draft for x in (own[key], theirs[key]))
            if both_begun and not own[key].agrees_with(theirs[key]):
                places = (LabellingKey(key.image, key.rater, n, key.kind) for n in count(key.round))
                taken.add(free := next(place for place in places if place not in taken))
                records.append(own[key]._replace(rater=new, round=free.round))
    study.commit(records)


def set_scale(
    study: Study, mm_per_pixel: float, images: Only | None = None, override: bool = False
) -> list[str]:
    """Say how large a pixel is, so that errors can be given in millimetres.

    Parameters
    ----------
    study : Study
    mm_per_pixel : float
    images : iterable of str, or path, optional
        Their names, or a text file that lists them. By default, all with no scale of their own.
    override : bool
        Without `images`, take the images' own scales away, so that this one holds for all.

    Returns
    -------
    list of str
        Which images had another scale of their own, and whether they keep it.
    """
    if images is not None:
        ids = (study.image(name).id for name in study.choose_images(images))
        study.commit(scale_fact(id, mm_per_pixel) for id in ids)
        return []
    scales, whole = study.facts("scale"), scale_fact("", mm_per_pixel)
    own = {entry.name: entry.id for entry in study.images.values() if scales.get(entry.id)}
    study.commit([whole, *(Fact("scale", id, None) for id in own.values() if override)])
    others = [name for name, id in own.items() if not math.isclose(scales[id], whole.value)]
    if not others:
        return []
    named = f"{counted(len(others), 'image')}: {listed(others)}."
    if override:
        return [f"Replaced the own scale of {named}"]
    remedy = Remedy("To replace those too", "override", True)
    return [Caveat("own-scale", f"Kept the own scale of {named}", remedy, about=others)]


def scale_fact(image_id: str, mm_per_pixel: float) -> Fact:
    """The record of one image's scale or, with an empty id, of the study's."""
    if not (isinstance(mm_per_pixel, float) and 0 < mm_per_pixel < math.inf):
        mm_per_pixel = checked("scale", mm_per_pixel, Annotated[float, Gt(0)])
    return Fact("scale", image_id, float(mm_per_pixel))


def ruler_scale(one_end: Iterable[float], other_end: Iterable[float], millimetres: float) -> float:
    """Millimetres per pixel, from the two ends of a known length."""
    pixels = math.dist(one_end, other_end)
    if pixels < 1:
        raise TruemarkError("The two ends of the ruler are on the same pixel.")
    return millimetres / pixels


def set_subjects(study: Study, subjects: Mapping[str, str]) -> None:
    """Say who or what is in each image, so that tests and intervals keep a subject together.

    Parameters
    ----------
    study : Study
    subjects : mapping
        The subject, by the image's name.
    """
    study.commit(Fact("subject", study.image(name).id, str(who)) for name, who in subjects.items())


def rounds_fact(rounds: int) -> Fact:
    """The record of how often each rater labels each image blind."""
    if not (isinstance(rounds, int) and 1 <= rounds <= MAX_ROUNDS):
        rounds = checked("rounds", rounds, Annotated[int, Interval(ge=1, le=MAX_ROUNDS)])
    return Fact("setting", "rounds", rounds)


def _reference_id(study: Study, picture: Path) -> str:
    """The picture's id among the study's images; one from elsewhere is copied into the study."""
    mark = fingerprint(picture, {})
    image = study._store.ledger.identities.image_showing(mark.digests)
    if image is not None and study.images_by_id[image].present:
        return image
    # A DICOM file names its patient, and a frame is no file: of those, only the pixels are kept.
    if is_dicom(picture) or not picture.exists():
        suffix, content = plain_file(load_image(picture))
    else:
        suffix, content = picture.suffix, picture.read_bytes()
    write_file(study.folder / f"reference-{mark.pixels}{suffix}", content)
    return mark.pixels
