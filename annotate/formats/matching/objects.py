"""Choosing among the objects in files that hold several on an image."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from aam.errors import Remedy
from annotate.formats.matching.image_table import ImageTable
from annotate.formats.parsing.contents import Contents, Specimen, fault, is_count
from annotate.labels import name_key
from annotate.text.wording import counted, listed


def holds_objects(contents: Contents, records: list[Specimen]) -> bool:
    """Whether two of a rater's records on one image are two objects, and not a repeat."""
    return contents.several_objects or any(record.object for record in records)


def choose_object(
    path: Path,
    contents: Contents,
    records: list[Specimen],
    wanted: str | None,
    images: ImageTable,
) -> tuple[list[Specimen], list[str]]:
    """The records of the wanted object, by name or else by its number on each image, and notes.

    Several of one layout stay on an image that has or can get boxes, to go into them.
    """
    if not holds_objects(contents, records):
        return records, []
    total, names = len(records), list(dict.fromkeys(r.object for r in contents.records if r.object))
    name, number = _wish(path, wanted, names)
    if number and not name and not contents.several_objects:
        # Named individuals are numbered once for the file, whoever is missing from an image.
        if number > len(names):
            raise fault(path, "", f"there is no object {number}, only {listed(names)}")
        name, number = name_key(names[number - 1]), 0
    if name:
        records = [record for record in records if name_key(record.object) == name]

    on_image: dict[object, list[Specimen]] = defaultdict(list)
    for record in records:
        on_image[record.image, name_key(record.rater), record.round, record.kind].append(record)
    chosen = []
    for group in on_image.values():
        has_boxes = len(group) > 1 and images.has_boxes(group[0].image)
        if len(group) > 1 and not (number or has_boxes):
            # A table has columns for as many individuals as its fullest image holds.
            found = [record for record in group if not np.isnan(record.points).all()] or group[:1]
            total -= len(group) - len(found)
            group = found
        if number:
            chosen += group[number - 1 : number]
        elif len(group) == 1 or (_alike(group) and (has_boxes or images.makes_boxes)):
            chosen += group
        else:
            choice = f"its number on each image, such as {name}:1" if name else "its number from 1"
            if len({record.object for record in group}) > 1:
                choice = f"its name ({listed(names)})"
            cause = f"'{group[0].image}' has {len(group)} objects, but a study has one per image"
            if not _alike(group):
                cause = f"'{group[0].image}' has {len(group)} objects with different landmarks"
            raise fault(path, group[1].place, cause, Remedy(f"To choose one by {choice}", "object"))
    if records and not chosen:
        raise fault(path, "", f"no image has {number} objects")
    if len(chosen) < total:
        return chosen, [f"Took object {wanted}; left out {counted(total - len(chosen), 'other')}."]
    sorts = list(dict.fromkeys(record.object for record in chosen))
    return chosen, [f"The objects are of several sorts: {listed(sorts)}."] if sorts[1:] else []


def _alike(records: list[Specimen]) -> bool:
    """Some formats name only the points that a record has, so one layout may be part of another."""
    names = [set(record.names) for record in records]
    if all(names):
        return all(own <= max(names, key=len) for own in names)
    return len({len(record.points) for record in records}) == 1


def _wish(path: Path, wanted: str | None, names: list[str]) -> tuple[str, int]:
    """`mouse`, `2` or `mouse:2` as a name and a number; either may be empty."""
    keys = {name_key(name) for name in names}
    if wanted is None or name_key(wanted) in keys:
        return name_key(wanted or ""), 0
    name, _, number = name_key(wanted).rpartition(":")
    if (not name or name in keys) and is_count(number) and int(number):
        return name, int(number)
    choices = f"{listed(names)} or a number from 1" if names else "a number from 1"
    raise fault(path, "", f"there is no object '{wanted}'; give {choices}")
