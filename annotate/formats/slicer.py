"""3D Slicer's markups, `.fcsv` and `.mrk.json`, where all points lie in one plane of z."""

import csv
import re

import numpy as np

from aam.arrays import Floats
from annotate.formats.parsing.contents import (
    Contents,
    Specimen,
    fault,
    point_names,
    three_dimensional,
)
from annotate.formats.parsing.json_values import keyword, member, numbers
from annotate.formats.parsing.source import Source
from annotate.labels import name_key

_FLAT = 1e-3
_RAS = re.compile(r"^#\s*CoordinateSystem\s*=\s*(0|RAS)\b", re.M)
_LABEL_COLUMN = 11


def recognises(source: Source) -> bool:
    if source.is_json:
        return isinstance(source.json, dict) and "markups" in source.json
    return source.suffix == ".fcsv" or source.start.startswith("# Markups fiducial file")


def read(source: Source) -> Contents:
    path = source.path
    if source.is_json:
        markups = enumerate(member(path, "", source.json, "markups", list), 1)
        records = [_of_markup(source, f"markup {number}", markup) for number, markup in markups]
    else:
        records = [_of_table(source)]
    note = "Slicer's millimetres are taken as pixels, as they are on a picture with no spacing."
    notes = [] if source.options.units else [note]
    return Contents(records, notes, exif="ignored", unsaid="units", several_objects=True)


def _of_markup(source: Source, place: str, markup: object) -> Specimen:
    path, labels, positions = source.path, [], []
    for point in member(path, place, markup, "controlPoints", list, needed=False):
        labels.append(member(path, place, point, "label", str, needed=False))
        placed = keyword(point, "positionStatus") in ("", "defined")
        positions.append(member(path, place, point, "position", list) if placed else [None] * 3)
    is_ras = keyword(markup, "coordinateSystem") == "ras"
    return _specimen(source, place, labels, numbers(path, place, positions), is_ras)


def _of_table(source: Source) -> Specimen:
    try:
        rows = list(csv.reader(text for _, text in source.lines()))
    except csv.Error as error:
        raise fault(source.path, "", f"broken quotation marks or cell ({error})") from None
    labels = ["".join(row[_LABEL_COLUMN : _LABEL_COLUMN + 1]) for row in rows]
    positions = numbers(source.path, "", [row[1:4] for row in rows])
    return _specimen(source, "", labels, positions, bool(_RAS.search(source.start)))


def _specimen(
    source: Source, place: str, labels: list[str], positions: Floats, is_ras: bool
) -> Specimen:
    if labels and (positions.shape[1:] != (3,) or (np.isnan(positions).sum(1) % 3).any()):
        raise fault(source.path, place, "each point should have an x, a y and a z")
    positions = positions.reshape(-1, 3)
    depths = positions[~np.isnan(positions[:, 2]), 2]
    if len(depths) and np.ptp(depths) > _FLAT:
        raise three_dimensional(source.path, place)
    # Slicer names points after their list, as in F-1 and F-2, and each image's list differently.
    automatic = len({re.sub(r"-\d+$", "", label) for label in labels}) == 1
    in_template = set(map(name_key, labels)) <= set(map(name_key, source.template))
    names = () if automatic and not in_template else point_names(source.path, place, labels)
    points = -positions[:, :2] if is_ras else positions[:, :2]
    return Specimen(place, source.image.removesuffix(".mrk"), points, names)
