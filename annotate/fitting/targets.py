"""The images to fit, and the starts to fit them from."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from aam.arrays import Floats
from aam.errors import TruemarkError
from aam.files import FilePath
from aam.model import Model
from aam.outputs import STUDY_FILE
from annotate.formats import Known, ReadOptions, read_labels
from annotate.images.boxes import Box
from annotate.images.folders import Listing, image_files
from annotate.images.frames import file_and_frame
from annotate.images.names import Only, choose_images
from annotate.images.orientation import UPRIGHT
from annotate.images.pixels import IMAGE_KINDS, frames_of, image_size, read_image_header
from annotate.labels import ALGORITHM
from annotate.study.view import open_study
from annotate.text.wording import listed, readable


@dataclass(frozen=True, eq=False)
class Target:
    """An image file, and the starts to fit it from, each with its place in the file of starts."""

    name: str
    path: Path
    starts: Sequence[tuple[Floats | None, str]] = ((None, ""),)
    box: Box | None = None
    """The part of the file to look at, if not all."""
    digests: tuple[str, ...] = ()
    """Of its content, where a study knows them already."""


def find_targets(
    paths: Sequence[FilePath], only: Only | None = None, notes: list[str] | None = None
) -> list[Target]:
    """List the images to fit.

    Parameters
    ----------
    paths : sequence of str or path
        Image files, stacks, and folders to look through; or one study, for its images and boxes.
    only : list of str, or path, optional
        The images to keep to, by name or in a text file.
    notes : list, optional
        Receives a caveat on the files in the folders that are no images.

    Returns
    -------
    list of Target
        Named from the folder given; if names then clash, from the folder of them all.
    """
    given = list(map(Path, paths))
    passed_over: list[str] = []
    if len(given) == 1 and (given[0] / STUDY_FILE).is_file():
        targets = _in_study(given[0])
    else:
        targets = _in_files(given, passed_over)
    if only is None:
        if notes is not None:
            notes += passed_over
        return targets
    return [targets[index] for index in choose_images(only, [target.name for target in targets])]


def _in_study(folder: Path) -> list[Target]:
    study = open_study(folder)
    return [
        Target(
            entry.name, study.path_of(entry.name), box=entry.box, digests=entry.fingerprint.digests
        )
        for entry in study.present_images()
        if entry.fingerprint
    ]


def _in_files(paths: list[Path], notes: list[str]) -> list[Target]:
    names: dict[Path, str] = {}
    for path in paths:
        if not file_and_frame(path)[0].exists():
            raise TruemarkError(f"{path}: no such file or folder.")
        folder, listing = path.parent, Listing([path.name], [])
        if path.is_dir():
            folder, listing = path, image_files(path)
        notes += listing.caveats()
        if not listing.images:
            raise TruemarkError(f"{path} holds no {IMAGE_KINDS} image.")
        for name in listing.images:
            for frame in _frames(Path(os.path.normpath(folder.absolute() / name))):
                names.setdefault(frame, Path(name).with_name(frame.name).as_posix())
    if len(set(names.values())) < len(names):
        names = {file: file.as_posix() for file in names}
        if len({file.drive for file in names}) == 1:
            common = os.path.commonpath(list(names))
            names = {file: file.relative_to(common).as_posix() for file in names}
    return [Target(readable(name), file) for file, name in names.items()]


def _frames(path: Path) -> list[Path]:
    """An unreadable file stays, to be reported when its turn comes."""
    try:
        return frames_of(path)
    except TruemarkError:
        return [path]


def with_starts(
    model: Model, targets: Sequence[Target], path: FilePath, options: ReadOptions | None = None
) -> tuple[list[Target], list[str]]:
    """The targets that the file has starts for, in its order, and notes on what was read."""
    names, sizes = [t.name for t in targets], [_size(t.path) for t in targets]
    known = Known(model.landmarks, names, sizes, turned=orientations(targets))
    options = replace(options or ReadOptions(), repeats_as_rounds=True)
    reading = read_labels([Path(path)], options, known, default_kind=ALGORITHM)
    labels, notes = reading.labels, list(reading.notes)
    starts: dict[int, list[tuple[Floats | None, str]]] = {}
    for image, points, place in zip(
        labels.image.tolist(), labels.points, reading.places, strict=True
    ):
        starts.setdefault(image, []).append((points, place))
    others = [labels.images[image] for image in starts if image >= len(targets)]
    if len(others) == len(starts):
        raise TruemarkError(f"{path} has no start for these images; it names {listed(others)}.")
    if others:
        notes.append(f"Not fitted, as they are not among the images given: {listed(others)}.")
    return [replace(targets[i], starts=own) for i, own in starts.items() if i < len(targets)], notes


def orientations(targets: Sequence[Target]) -> dict[str, int]:
    """The EXIF orientation of each turned photograph, for formats that go by the stored pixels."""
    turned = {}
    for target in targets:
        with suppress(TruemarkError):
            if (orientation := read_image_header(target.path).orientation) != UPRIGHT:
                turned[target.name] = orientation
    return turned


def _size(path: Path) -> tuple[int, int]:
    """Unknown for an unreadable image, which is reported when its turn comes."""
    try:
        return image_size(path)
    except TruemarkError:
        return 0, 0
