"""Every point of a file as it stands, to look at: no template, and no choice among objects."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from aam.arrays import Array, Floats
from aam.errors import TruemarkError
from aam.progress import silent
from annotate.formats.matching.alignment import Aligned, align
from annotate.formats.matching.image_table import ImageTable
from annotate.formats.matching.known import Known
from annotate.formats.matching.landmark_files import LandmarkFile, read_files
from annotate.formats.matching.landmark_order import first_template
from annotate.formats.parsing.contents import Specimen, check_size, fault
from annotate.formats.parsing.read_options import ReadOptions


class LoosePoints(NamedTuple):
    points: Floats
    """(N, 2)."""
    about: dict[str, Array]
    """(N,) text for each of image, landmark, rater and object."""
    unflipped: bool
    """The file's y runs up, and stays so since its images are not beside it."""


def loose_points(path: Path, known: Known) -> LoosePoints:
    """Images that are among the known ones take their names, and lend their sizes."""
    (file,), _ = read_files(path, ReadOptions(), silent)
    try:
        return _gathered(file, ReadOptions(), known)
    except TruemarkError:
        if file.contents.y_axis != "up":
            raise
        return _gathered(file, ReadOptions(y_axis="down"), known)


def _gathered(file: LandmarkFile, options: ReadOptions, known: Known) -> LoosePoints:
    layouts: dict[object, list[Specimen]] = defaultdict(list)
    for record in file.contents.records:
        if not np.isnan(record.points).all():
            layouts[record.names, len(record.points)].append(record)
    if not layouts:
        raise fault(file.path, "", "it holds no landmarks")
    images, parts = ImageTable(known), []
    if known.images:
        # Another study's image of unknown height must not keep ours from being flipped.
        found, _ = images.match((r.image for some in layouts.values() for r in some), as_is=False)
        ours = {name for name, spelling in found.items() if images.size[images.index(spelling)][1]}
        if ours and file.contents.y_axis == "up":
            layouts = {key: [r for r in some if r.image in ours] for key, some in layouts.items()}
    for records in filter(None, layouts.values()):
        landmarks = first_template(records, names_vary=False)
        check_size(file.path, len(records), len(landmarks))
        aligned = align([(file, records)], landmarks, images, options)
        parts.append(_flat(aligned, landmarks, images.names))
    points, *columns = map(np.concatenate, zip(*parts, strict=True))
    about = dict(zip(("landmark", "image", "rater", "object"), columns, strict=True))
    return LoosePoints(points, about, options.y_axis is not None)


def _flat(aligned: Aligned, landmarks: tuple[str, ...], images: list[str]) -> list[Array]:
    row, landmark = np.nonzero(~np.isnan(aligned.points[..., 0]))
    about = [
        (images[image], record.rater, record.object) for _, record, image, _ in aligned.entries
    ]
    columns = np.array(about, str).reshape(-1, 3)[row].T
    return [aligned.points[row, landmark], np.array(landmarks)[landmark], *columns]
