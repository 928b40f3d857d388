"""ImageJ's point selections: one `.roi`, or a set of them from the ROI Manager as a zip file."""

import struct
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from annotate.formats.imagej import AUTOMATIC_NAME
from annotate.formats.parsing.archive import ARCHIVE_ERRORS, open_archive
from annotate.formats.parsing.contents import Contents, Specimen, fault
from annotate.formats.parsing.drawn_points import DrawnPoint, specimens_of
from annotate.formats.parsing.source import Source
from annotate.images.names import without_suffix
from annotate.text.decoding import read_bytes


def recognises(source: Source) -> bool:
    if source.suffix == ".zip":
        with suppress(*ARCHIVE_ERRORS), zipfile.ZipFile(source.path) as archive:
            return any(name.endswith(".roi") for name in archive.namelist())
    return source.suffix == ".roi"


def read(source: Source) -> Contents:
    from roifile import ROI_TYPE, ImagejRoi

    try:
        rois = [ImagejRoi.frombytes(content) for content in _members(source)]
        marks = [mark for roi in rois if roi.roitype == ROI_TYPE.POINT for mark in _marks(roi)]
    except (*ARCHIVE_ERRORS, struct.error, TypeError, IndexError) as error:
        raise fault(source.path, "", f"this is not a whole ImageJ ROI ({error})") from None
    if not marks:
        raise fault(source.path, "", "it holds no landmarks: only point selections are read")
    is_stack = len({position for position, _ in marks}) > 1
    drawn: dict[str, list[DrawnPoint]] = defaultdict(list)
    for position, point in marks:
        image = f"{source.image}[{position}]" if is_stack else source.image
        # People name a selection of several points after its photograph.
        if without_suffix(point.group) != point.group:
            image = point.group
        drawn[image].append(point)
    records: list[Specimen] = []
    for image, points in drawn.items():
        records += specimens_of(source.path, "", points, image=image)
    return Contents(records, exif="ignored", several_objects=True)


def _members(source: Source) -> list[bytes]:
    if source.suffix != ".zip":
        return [read_bytes(source.path)]
    archive = open_archive(source.path)
    names = (name for name in archive.namelist() if not name.startswith("__MACOSX"))
    return [archive.read(name) for name in names if name.endswith(".roi")]


def _marks(roi: Any) -> Iterator[tuple[int, DrawnPoint]]:
    """Each point with its slice. A lone point is a landmark, and several are an object."""
    points = roi.coordinates().tolist()
    positions = roi.counter_positions
    if positions is None or not positions.any():
        positions = [roi.position or roi.t_position or roi.z_position] * len(points)
    label = "" if AUTOMATIC_NAME.fullmatch(roi.name) else roi.name
    for position, xy in zip(positions, points, strict=True):
        yield (
            int(position),
            DrawnPoint(label, xy) if len(points) == 1 else DrawnPoint("", xy, roi.name),
        )
