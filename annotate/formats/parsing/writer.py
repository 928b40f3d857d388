"""What a format's writer offers, and users' names as file names that are safe on every system."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from aam.errors import Caveat
from annotate.images.names import relative_name, without_suffix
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
    exif: Literal["applied", "ignored"] | None = "applied"
    """What the format's readers do with a photograph's EXIF orientation; None if they differ."""
    caveats: Callable[[Labels], Iterable[Caveat]] = lambda labels: ()
    """What the format does to these labellings in particular."""


def path_of_each(labels: Labels, folder: Path, suffix: str) -> list[Path]:
    """A file per labelling. If an image has several, a folder for each rater, round and kind."""
    images = [relative_name(labels.images[index]) for index in labels.image]
    sharing = Counter(without_suffix(image).casefold() for image in set(images))
    layers = [""] * len(labels)
    if len(set(images)) < len(images):
        about = zip(labels.rater, labels.round, labels.kind, strict=True)
        layers = [file_name(f"{rater}-round{round}-{kind}") + "/" for rater, round, kind in about]
    stems = (n if sharing[without_suffix(n).casefold()] > 1 else without_suffix(n) for n in images)
    names = distinct(
        layer + "/".join(map(file_name, stem.split("/")))
        for layer, stem in zip(layers, stems, strict=True)
    )
    return [folder / f"{name}{suffix}" for name in names]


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
