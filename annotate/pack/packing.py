"""Making a pack. It is a study set up apart, whose images are known again by their pixels."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from aam.errors import Caveat, Remedy, TruemarkError
from aam.files import FilePath, removed_on_failure
from aam.outputs import LABELS_FOLDER, check_parent
from aam.progress import Progress, silent
from aam.threads import in_threads
from annotate.dataset import Pseudonyms
from annotate.images.pixels import load_image
from annotate.labels import name_key, tidy_name
from annotate.pack.program import write_program
from annotate.pack.untagged import write_untagged
from annotate.study.boxing import copy_box
from annotate.study.catalogue import FileStatus
from annotate.study.design import design_of, repeat_images, rounds_wanted, set_design
from annotate.study.edits import adopt_template, create_study
from annotate.study.sightings import images_seen
from annotate.study.view import Study
from annotate.text.wording import counted, listed, readable

_ABSENT = (FileStatus.MISSING, FileStatus.CHANGED, FileStatus.NO_FILE)


def make_pack(study: Study, out: FilePath, rater: str, progress: Progress = silent) -> list[str]:
    """Make a folder in which an outside rater can label, with nothing installed beforehand.

    It holds the rater's images under neutral names and without tags, the template, nobody's
    labels, and Truemark with a launcher for each system. `merge_studies` takes the work back.

    Parameters
    ----------
    study : Study
        It is only read.
    out : path
        A new or empty folder.
    rater : str
        Their name, under which the work comes back.
    progress : callable, optional

    Returns
    -------
    list of str
        What was packed, and a `Caveat` for whatever was left out.

    Examples
    --------
    >>> from annotate import make_pack, open_study
    >>> notes = make_pack(open_study("wings"), "for-maria", "Maria")
    >>> open_study("for-maria").labellings()
    []
    """
    out, rater = Path(out), tidy_name(readable(rater))
    if not rater:
        raise TruemarkError("A pack is for one rater.", Remedy("To say who", "rater"))
    if not study.template.landmarks:
        raise TruemarkError("The study has no landmarks yet. Make a template first.")
    _check_place(study, out)
    rater = study.raters().get(name_key(rater), rater)
    wanted = rounds_wanted(study, rater)
    known = images_seen(study, rater) | {x.image for x in study.stored_labellings(rater)}
    rounds = {study.images_by_id[id].name: n for id, n in wanted.items() if id not in known}
    caveats = list(_caveats(study, rater, wanted.keys() & known))
    if not rounds:
        texts = (caveat.text for caveat in caveats)
        raise TruemarkError(" ".join([f"There is no image for {rater} to label.", *texts]))
    with removed_on_failure(out):
        out.mkdir(exist_ok=True)
        write_program(out, rater)
        _write_study(study, out, rounds, progress)
    work = f"{counted(len(rounds), 'image')} ({counted(sum(rounds.values()), 'labelling')})"
    return [*caveats, f"Packed {work} for {rater} in {out}."]


def _check_place(study: Study, out: Path) -> None:
    # Never replaced, even on request: an earlier pack may hold a rater's work.
    if out.is_file() or (out.is_dir() and any(out.iterdir())):
        raise TruemarkError(f"{out} exists; a pack needs a new or an empty folder.")
    check_parent(out)
    for folder in filter(None, (study.root, study.folder / LABELS_FOLDER)):
        if out.resolve().is_relative_to(folder.resolve()):
            raise TruemarkError(
                f"{out} is among the study's own files, in {folder}; choose another."
            )


def _caveats(study: Study, rater: str, begun: set[str]) -> Iterator[Caveat]:
    absent = [e.name for e in study.images.values() if e.status in _ABSENT]
    for kind, names, why in (
        ("not-blind", sorted(study.images_by_id[id].name for id in begun), f"known to {rater}"),
        ("not-packed", absent, "missing or changed"),
    ):
        if names:
            text = f"Left out {counted(len(names), 'image')}, {why}: {listed(names)}."
            yield Caveat(kind, text, about=names)
    design = design_of(study)
    if design.repeated is not None and design.rest == "shared" and not design.raters:
        text = "The pack has all the images that are shared out, so others may label them too."
        yield Caveat("not-dealt", text, Remedy("To deal them out", "share", command="set"))
    if not any(landmark.place for landmark in study.template.landmarks):
        yield Caveat("no-picture", "The template does not show the rater where the landmarks are.")


def _write_study(study: Study, folder: Path, rounds: Mapping[str, int], progress: Progress) -> None:
    entries = [study.image(name) for name in rounds]
    copies = _copy_images(study, {x.whole.name for x in entries}, folder / "images", progress)
    with (
        create_study(folder, folder / "images", None, study.rounds, progress) as pack,
        TemporaryDirectory() as scratch,
    ):
        wholes = {entry.name: pack.image(copies[entry.whole.name]) for entry in entries}
        pack.commit(copy_box(entry, wholes[entry.name]) for entry in entries if entry.box)
        if (picture := study.template.picture) is not None:
            picture = write_untagged(picture, load_image(picture), Path(scratch, "picture"))
        adopt_template(pack, replace(study.template, picture=picture))
        repeated = [entry for entry in entries if rounds[entry.name] == study.rounds]
        if len(repeated) < len(entries):
            repeat_images(pack, (x.id if x.box else wholes[x.name].id for x in repeated))
        if wait := design_of(study).wait:
            set_design(pack, wait=wait)


def _copy_images(study: Study, names: set[str], folder: Path, progress: Progress) -> dict[str, str]:
    """The file name of each image's copy."""
    pseudonyms, copies = Pseudonyms(study), {}
    folder.mkdir()

    def copy(name: str) -> Path:
        stem = folder / pseudonyms.image(name)
        return write_untagged(study.path_of(name), study.pixels(name), stem)

    # In the order of the new names, so that the files' times do not give the old order away.
    order = sorted(names, key=pseudonyms.image)
    for done, (name, path) in enumerate(zip(order, in_threads(copy, order), strict=True)):
        progress("Copying the images", done, len(order))
        copies[name] = path.name
    return copies
