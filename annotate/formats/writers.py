"""The table of formats that can be written."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from annotate.formats import coco, deeplabcut, dlib_xml, long_csv, pts, tps, wide_csv
from annotate.labels import Labels

Files = Callable[[Labels, Path], Mapping[Path, Iterable[str]]]
"""For an output path, the text of each file to write."""


@dataclass(frozen=True)
class Writer:
    suffix: str
    files: Files
    y_up: bool = False
    marks_occluded: bool = False
    marks_kind: bool = True
    note: str = ""


def _one_file(text: Callable[[Labels], Iterable[str]]) -> Files:
    return lambda labels, path: {path: text(labels)}


# The keys are those of READERS. Of the formats with one suffix, the first is the default.
WRITERS = {
    "long": Writer(".csv", _one_file(long_csv.text), marks_occluded=True),
    "wide": Writer(".csv", _one_file(wide_csv.text)),
    "dlc": Writer(
        ".csv",
        deeplabcut.files,
        marks_kind=False,
        note="The format holds no round or kind: give --round and --kind when importing it.",
    ),
    "tps": Writer(
        ".tps",
        tps.files,
        y_up=True,
        note="Points are in pixels, with SCALE= in mm per pixel where known; -1 -1 is missing.",
    ),
    "pts": Writer(
        ".pts",
        pts.files,
        marks_kind=False,
        note="The format holds no rater, round or kind: give them as options when importing it.",
    ),
    "dlib": Writer(
        ".xml",
        _one_file(dlib_xml.text),
        note="Points are rounded to whole pixels. dlib looks for the images beside this file.",
    ),
    "coco": Writer(
        ".json",
        _one_file(coco.text),
        marks_occluded=True,
    ),
}
