"""Finding the image that a name in someone's file means."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path

from aam.errors import TruemarkError
from annotate.text.decoding import read_text
from annotate.text.wording import listed

Only = str | PathLike[str] | Iterable[str]
"""Some images: their names, or a text file that lists them."""

# Wider than what we can open: labels often name the raw file that a JPEG was made from.
_SUFFIX = re.compile(
    r"(?<=[^/])\.(jpe?g|png|bmp|tiff?|gif|webp|p[bgp]m|jp2|heic|dcm|dicom|dng|nef|cr[23]|arw)"
    r"(?=(\[\d+\])?(#\d+)?$)",
    re.I,
)
_LAST_PART = re.compile(r"(#\d+|\[\d+\])$")
_BOX = re.compile(r"(?<=.)#([1-9][0-9]{0,8})$")
_PLAIN = re.compile(r"[\w-][\w.-]*", re.ASCII)


def relative_name(name: str) -> str:
    """A path from any system with forward slashes, and with no drive, root, `.` or `..`."""
    if _PLAIN.fullmatch(name):
        return name
    path = unicodedata.normalize("NFC", name).strip().replace("\\", "/").replace("\xa0", " ")
    path = re.sub(r"^[A-Za-z]:/", "", path)
    return "/".join(part for part in path.split("/") if part not in ("", ".", ".."))


def without_suffix(name: str) -> str:
    """`a.jpg` gives `a`, and `a.tif[2]` gives `a[2]`, but `specimen.2` stays whole."""
    return _SUFFIX.sub("", name)


def wholes_of(name: str) -> list[str]:
    """What a name is a part of: `a.tif[2]#1` gives `a.tif[2]` and `a.tif`."""
    whole = _LAST_PART.sub("", name)
    return [] if whole in (name, "") else [whole, *wholes_of(whole)]


def photograph_of(name: str) -> str:
    """`plate.jpg#2` gives `plate.jpg`. A name that is no box's is its own."""
    return _BOX.sub("", name)


def box_number(name: str) -> int:
    """2 for `plate.jpg#2`, and 0 for a name that is no box's."""
    return int(match[1]) if (match := _BOX.search(name)) else 0


def name_order(name: str) -> str:
    """Sorts as the name does, but for frame 2 before frame 10, and likewise boxes."""
    if ("#" in name or "[" in name) and (part := _LAST_PART.search(name)):
        number = part[0].strip("#[]")
        return f"{name_order(name[: part.start()])}{part[0][0]}{number:0>9}"
    return name


class ImageNames:
    """Matches by relative path, else by a unique file name, else by a unique stem.

    Letter case counts only between names that differ in nothing else. Of several images with one
    file name, the one that shares the most folders is meant.
    """

    def __init__(self, names: Sequence[str]) -> None:
        self.names = tuple(names)
        self._exact = {name: index for index, name in enumerate(self.names)}

    @cached_property
    def _by_path(self) -> dict[str, int]:
        return {relative_name(name): index for index, name in enumerate(self.names)} | self._exact

    @cached_property
    def _by_file_and_stem(self) -> tuple[dict[str, list[int]], dict[str, list[int]]]:
        by_file, by_stem = defaultdict(list), defaultdict(list)
        for index, name in enumerate(self.names):
            for tail in _tails(relative_name(name).casefold()):
                by_file[tail].append(index)
                by_stem[without_suffix(tail)].append(index)
        return by_file, by_stem

    @cached_property
    def _depth(self) -> list[int]:
        return [relative_name(name).count("/") for name in self.names]

    def find(self, name: str) -> int | None:
        """The index of the image, or None. An ambiguous name is refused, with the candidates."""
        found = self.candidates(name)
        if len(found) > 1:
            raise TruemarkError(self.ambiguity(name, found))
        return found[0] if found else None

    def candidates(self, name: str) -> list[int]:
        """The indices of the images that the name could mean."""
        if name in self._exact:
            return [self._exact[name]]
        path = relative_name(name)
        if path in self._by_path:
            return [self._by_path[path]]
        by_file, by_stem = self._by_file_and_stem
        for tail in _tails(path.casefold()):
            if found := by_file.get(tail) or by_stem.get(without_suffix(tail)):
                # A bare file name does not say that it means the top folder.
                depth = tail.count("/") or -1
                return [index for index in found if self._depth[index] == depth] or found
        return []

    def ambiguity(self, name: str, candidates: Sequence[int]) -> str:
        names = listed([self.names[index] for index in candidates])
        return f"the image '{name}' could be any of {names}; name it in full"


def folders_agree(first: str, second: str) -> bool:
    """False for `day1/a.png` and `day2/a.png`; true if one path is the end of the other."""
    if first == second:
        return True
    folders = (relative_name(name).casefold().split("/")[-2::-1] for name in (first, second))
    return all(a == b for a, b in zip(*folders, strict=False))


def choose_images(
    only: Only, names: Sequence[str], copies: Mapping[str, str] | None = None
) -> list[int]:
    """Resolve every function's `only`: indices into `names`, in the order asked for, each once.

    The name of a stack, or of a photograph with boxes, stands for all its parts.

    Parameters
    ----------
    only : path or iterable of str
        Image names, or a text file with one on each line.
    names : sequence of str
        The images to choose from.
    copies : mapping, optional
        Further names of those images, each with its name in `names`.
    """
    meanings = _meanings(names, copies or {})
    known = ImageNames(list(meanings))
    chosen: dict[int, None] = {}
    for place, name in _listed_names(only):
        candidates = known.candidates(name)
        found = {meanings[known.names[candidate]] for candidate in candidates}
        if len(found) > 1:
            raise _error(place, known.ambiguity(name, candidates))
        if found:
            chosen |= dict.fromkeys(found.pop())
        elif not name.startswith("#"):
            raise _error(place, f"there is no image '{name[:200]}'")
    if not chosen:
        raise TruemarkError(
            f"{only if isinstance(only, str | PathLike) else '`only`'} lists no images."
        )
    return list(chosen)


def read_image_list(path: Path) -> list[tuple[int, str]]:
    """The name on each line of a text file, after the line's number."""
    lines = (line.strip().strip('"') for line in read_text(path).split("\n"))
    return [(number, name) for number, name in enumerate(lines, 1) if name]


def _meanings(names: Sequence[str], copies: Mapping[str, str]) -> dict[str, tuple[int, ...]]:
    """Every name that stands for some of the images, with their indices."""
    parts = defaultdict(list)
    for index, name in enumerate(names):
        if "#" in name or "[" in name:
            for whole in wholes_of(name):
                parts[whole].append(index)
    own = {name: (index,) for index, name in enumerate(names)}
    further = {copy: own[name] for copy, name in copies.items() if name in own}
    return {whole: tuple(indices) for whole, indices in parts.items()} | further | own


def _error(place: str, cause: str) -> TruemarkError:
    return TruemarkError(f"{place}: {cause}." if place else f"{cause[0].upper()}{cause[1:]}.")


def _listed_names(only: Only) -> list[tuple[str, str]]:
    """Each name, after its place in a file, if it has one."""
    if isinstance(only, str | PathLike):
        if without_suffix(str(only)) != str(only):
            return [("", str(only))]
        return [(f"{only}, line {line}", name) for line, name in read_image_list(Path(only))]
    names = list(only)
    if not all(isinstance(name, str | PathLike) for name in names):
        raise TruemarkError("`only` takes the images' names, not their numbers.")
    return [("", str(name)) for name in names]


def _tails(path: str) -> list[str]:
    """`a/b/c`, `b/c`, `c`."""
    parts = path.split("/")[-32:]
    return ["/".join(parts[start:]) for start in range(len(parts))]
