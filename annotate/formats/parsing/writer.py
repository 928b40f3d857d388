"""What a format's writer offers, and users' names as file names that are safe on every system."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from aam.errors import Caveat
from annotate.formats.parsing.read_options import Exif
from annotate.images.names import photograph_of, relative_name, without_suffix
from annotate.labels import Labels

_UNSAFE = re.compile(r'[<>:"/\\|?*\x00-\x1f]|^[. ]|[. ]$')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.I)


class Writer(NamedTuple):
    """How a format is written, and what it has room for."""

    files: Callable[[Labels, Path], Mapping[Path, Iterable[str]]]
    """For an output path, the text of each file to write."""
    note: str = ""
    y_up: bool = False
    marks_occluded: bool = False
    marks_unfinished: bool = False
    marks_kind: bool = True
    keeps_metadata: bool = False
    needs_size: bool = False
    exif: Exif | None = "applied"
    """What the format's readers do with a photograph's EXIF orientation; None if they differ."""
    caveats: Callable[[Labels], Iterable[Caveat]] = lambda labels: ()
    """What the format does to these labellings in particular."""


def rows_by_photograph(labels: Labels) -> dict[str, list[int]]:
    """The labellings on each photograph, whose boxes other programs know nothing of."""
    rows = defaultdict(list)
    for row in np.argsort(labels.image, kind="stable").tolist():
        rows[photograph_of(labels.images[labels.image[row]])].append(row)
    return rows


def files_by_image(
    labels: Labels, folder: Path, suffix: str, *, join_boxes: bool = False
) -> dict[Path, list[int]]:
    """The labellings of each image's file. Repeats get a folder for each rater, round and kind."""
    images = [labels.images[index] for index in labels.image]
    layers = [""] * len(labels)
    if len(set(labels.image.tolist())) < len(labels):
        about = zip(labels.rater, labels.round, labels.kind, strict=True)
        layers = [f"{rater}-round{round}-{kind}" for rater, round, kind in about]
    rows = defaultdict(list)
    for row, (layer, image) in enumerate(zip(layers, images, strict=True)):
        rows[layer, photograph_of(image) if join_boxes else image].append(row)
    sharing = Counter(without_suffix(image).casefold() for image in {image for _, image in rows})
    names = []
    for layer, image in rows:
        stem = relative_name(
            image if sharing[without_suffix(image).casefold()] > 1 else without_suffix(image)
        )
        parts = [layer, *stem.split("/")] if layer else stem.split("/")
        names.append("/".join(map(file_name, parts)))
    paths = (folder / f"{name}{suffix}" for name in distinct(names))
    return dict(zip(paths, rows.values(), strict=True))


def file_name(name: str) -> str:
    """One path component, which cannot climb out of its folder."""
    name = _UNSAFE.sub("_", name.encode(errors="replace")[:230].decode(errors="ignore"))
    return f"_{name}" if not name or _DEVICE.match(name) else name


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with a number after any that an earlier one has in some letter case."""
    uses: Counter[str] = Counter()
    result = []
    for name in names:
        while uses[name.casefold()]:
            uses[name.casefold()] += 1
            name = f"{name}-{uses[name.casefold()]}"
        uses[name.casefold()] = 1
        result.append(name)
    return result
