"""What a format's writer offers, and users' names as file names that are safe on every system."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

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
