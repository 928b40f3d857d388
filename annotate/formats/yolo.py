"""YOLO-pose, a file for each image: a class, a box and the keypoints, as fractions of the image."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from aam.arrays import Floats
from aam.errors import Caveat
from annotate.formats.parsing.contents import Contents, Specimen, check_size, fault
from annotate.formats.parsing.json_values import numbers
from annotate.formats.parsing.source import Source
from annotate.formats.parsing.writer import Writer, files_by_image
from annotate.labels import ALGORITHM, ASSISTED, MANUAL, Labels, State
from annotate.text.wording import listed

_ROW = re.compile(r"\d{1,4}(\.0+)?( +[01](\.\d+)?| +\d(\.\d+)?e-\d+){4} +\S+ +\S")
_USUAL_CONFIDENCE = 0.85
"""Below it, every third number is more likely a coordinate than a prediction's confidence."""
_VISIBILITY = {State.PLACED: 2, State.OCCLUDED: 1}
# The format has no room for a word, so the way that class 0 is spelt carries the kind.
_CLASS = {MANUAL: "0", ALGORITHM: "00", ASSISTED: "000"}
_KINDS = {_CLASS[kind]: kind for kind in (ALGORITHM, ASSISTED)}


class _Keypoints(NamedTuple):
    points: Floats
    flags: Floats
    """Visibility, or in a prediction the confidence."""
    predicted: bool


def recognises(source: Source) -> bool:
    if not _ROW.match(source.start):
        return False
    line, text = source.lines()[0]
    if not re.fullmatch(r"[-+\d.e\s]+", text):
        return False
    values = numbers(source.path, f"line {line}", text.split())
    return bool((values[1:5] <= 1.5).all() and (np.abs(values[5:]) <= 2).all())


def read(source: Source) -> Contents:
    records = []
    for line, text in source.lines():
        name, *cells = text.split()
        check_size(source.path, 1, len(cells) // 3)
        values = numbers(source.path, f"line {line}", cells)
        points, flags, predicted = _keypoints(source, line, values)
        absent = (points == 0).all(1) | (flags == 0)
        occluded = (flags == 1) & (not predicted)
        records.append(
            Specimen(
                f"line {line}",
                source.image,
                np.where(absent[:, None], np.nan, points),
                state=np.select([absent, occluded], [State.ABSENT, State.OCCLUDED], State.PLACED),
                kind=ALGORITHM if predicted else _KINDS.get(name, ""),
                object=f"class {name.lstrip('0') or 0}",
                confidence=flags if predicted and not (flags == 2).all() else None,
            )
        )
    return Contents(records, units="image", exif="applied", several_objects=True)


def _keypoints(source: Source, line: int, values: Floats) -> _Keypoints:
    """A point has two numbers or three, and a prediction may end in the box's confidence."""
    box, rest = values[:4], values[4:]
    readings = []
    for width in (3, 2):
        count, extra = divmod(len(rest), width)
        if count and extra <= 1 and not np.isnan(values).any():
            rows = rest[: count * width].reshape(count, width)
            flags = rows[:, 2] if width == 3 else np.full(count, 2.0)
            is_labelled = np.isin(flags, (0, 1, 2)).all()
            reading = _Keypoints(rows[:, :2], flags, bool(extra or not is_labelled))
            if width == 3 and is_labelled:
                return reading
            readings.append(reading)
    expected = [one for one in readings if len(one.points) == len(source.template)]
    boxed = expected or [one for one in readings if _lie_in(box, one.points)]
    if len(boxed) == 2 and np.median(boxed[0].flags) < _USUAL_CONFIDENCE:
        boxed = boxed[1:]
    if len(boxed) != 1:
        cause = "this looks like YOLO-pose, but how its numbers make keypoints is unclear"
        raise fault(source.path, line, f"{cause}; give the study its template first")
    return boxed[0]


def _lie_in(box: Floats, points: Floats) -> bool:
    placed = points[(points != 0).any(1)]
    return bool((np.abs(placed - box[:2]) <= 0.6 * box[2:] + 0.01).all())


def _files(labels: Labels, out: Path) -> dict[Path, Iterable[str]]:
    paths = files_by_image(labels, out / "labels", ".txt", join_boxes=True)
    files: dict[Path, Iterable[str]] = {
        path: chain.from_iterable(map(partial(_text, labels), rows)) for path, rows in paths.items()
    }
    return files | {out / "data.yaml": _description(labels)}


def _fractions(labels: Labels, rows: int | slice) -> Floats:
    """NaN for a point outside its image, for which Ultralytics would drop the whole image."""
    fractions = (labels.points[rows] + 0.5) / labels.size[labels.image[rows]][..., None, :]
    inside = ((fractions >= 0) & (fractions <= 1)).all(-1, keepdims=True)
    return np.where(inside, fractions, np.nan)


def _text(labels: Labels, row: int) -> Iterator[str]:
    points = _fractions(labels, row)
    there = ~np.isnan(points[:, 0])
    if there.any():
        margin = 1 / labels.size[labels.image[row]]
        low, high = (
            (points[there].min(0) - margin).clip(0),
            (points[there].max(0) + margin).clip(0, 1),
        )
        box = np.concatenate([(low + high) / 2, high - low]).tolist()
        keypoints = (
            f"{x:.9f} {y:.9f} {_VISIBILITY[state]}" if x == x else "0 0 0"
            for (x, y), state in zip(points.tolist(), labels.state[row].tolist(), strict=True)
        )
        yield " ".join([_CLASS[labels.kind[row]], *(f"{side:.9f}" for side in box), *keypoints])
        yield "\n"


def _description(labels: Labels) -> Iterator[str]:
    import yaml

    mirrored = list(range(len(labels.landmarks)))
    for left, right in labels.pairs:
        mirrored[left], mirrored[right] = right, left
    content = {
        "train": "images",
        "val": "images",
        "names": {0: "specimen"},
        "kpt_shape": [len(labels.landmarks), 3],
        "kpt_names": {0: list(labels.landmarks)},
        "flip_idx": mirrored,
    }
    if labels.caveats:
        content["caveats"] = [caveat.text for caveat in labels.caveats]
    yield yaml.safe_dump(content, allow_unicode=True, sort_keys=False, default_flow_style=None)


def _caveats(labels: Labels) -> Iterator[Caveat]:
    lost = np.isnan(_fractions(labels, slice(None))) & ~np.isnan(labels.points)
    if lost.any():
        names = [labels.images[image] for image in np.unique(labels.image[lost.any((1, 2))])]
        text = f"YOLO takes no point outside its image, so some are absent on {listed(names)}."
        yield Caveat("points-outside", text, about=names)


WRITER = Writer(
    _files,
    "Put the images in a folder `images` beside `labels`, and name your split in data.yaml.",
    marks_occluded=True,
    marks_kind=False,
    needs_size=True,
    caveats=_caveats,
)
