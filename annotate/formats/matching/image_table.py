"""The images that records are matched to, with what is known of each."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from aam.errors import TruemarkError
from annotate.formats.matching.known import Known
from annotate.formats.parsing.contents import Specimen
from annotate.formats.parsing.read_options import ReadOptions
from annotate.images.names import ImageNames, folders_agree, relative_name
from annotate.text.wording import listed


class ImageTable:
    """Begins as the known images, and grows by the new names if those are allowed."""

    def __init__(self, known: Known) -> None:
        count = len(known.images)
        self.names = list(known.images)
        self.size = np.zeros((count, 2), int).tolist()
        if known.size is not None:
            self.size = np.asarray(known.size).tolist()
        self._known_scale = [np.nan] * count
        if known.mm_per_pixel is not None:
            self._known_scale = known.mm_per_pixel.tolist()
        self.scale: dict[int, float] = {}
        self.subject: dict[int, str] = {}
        self.note = ""
        self._index = {name: index for index, name in enumerate(self.names)}
        self._copies = known.copies
        self._spellings = ImageNames([*known.images, *known.copies])
        self._may_grow = known.new_images
        self._names_only = known.new_images and not any(width for width, _ in self.size)
        self._folders: dict[Path, ImageNames] = {}

    def match(self, names: Iterable[str]) -> tuple[dict[str, str], dict[str, str]]:
        """The known spelling of each of a file's image names, and why the others have none."""
        found: dict[str, str] = {}
        causes: dict[str, str] = {}
        new = []
        for name in dict.fromkeys(names):
            candidates = self._spellings.candidates(name)
            known = [self._spellings.names[index] for index in candidates]
            if not known or (self._names_only and _is_beside(name, known)):
                new.append(name)
            elif len(known) > 1:
                causes[name] = self._spellings.ambiguity(name, candidates)
            else:
                found[name] = known[0]

        # `day2/a.png` is not our `day1/a.png` if the same file has both.
        strangers = [name for name, known in found.items() if not folders_agree(name, known)]
        taken = {found[name] for name in found.keys() - strangers}
        for name in strangers:
            if found[name] in taken:
                del found[name]
                new.append(name)
            else:
                self.note = (
                    f"Matched by file name, as the folders differ: '{name}' is '{found[name]}'."
                )

        for name in new:
            if not (path := relative_name(name)):
                causes[name] = "the image is not named"
            elif self._may_grow:
                found[name] = self._add(path)
            else:
                causes[name] = f"there is no image '{name[:200]}' among {listed(self.names, 2)}"
        return found, causes

    def index(self, spelling: str) -> int:
        return self._index[self._copies.get(spelling, spelling)]

    def learn(self, index: int, record: Specimen, factor: float) -> None:
        """Take what a record says of its image, which is `factor` times the labelled copy."""
        if record.size[0] and not self.size[index][0] and factor == 1:
            self.size[index] = list(record.size)
        if record.mm_per_pixel > 0:
            self.scale.setdefault(index, record.mm_per_pixel / factor)
        if record.subject:
            self.subject.setdefault(index, record.subject)

    def measure_beside(self, index: int, folder: Path) -> None:
        """Take an unknown size from the image itself, if it lies beside the landmark file."""
        if self.size[index][1]:
            return
        from annotate.images.pixels import IMAGE_SUFFIXES, image_size

        if folder not in self._folders:
            paths = (path for path in folder.iterdir() if path.suffix.lower() in IMAGE_SUFFIXES)
            self._folders[folder] = ImageNames([path.name for path in paths])
        beside = self._folders[folder]
        with suppress(TruemarkError):
            if (found := beside.find(self.names[index])) is not None:
                self.size[index] = list(image_size(folder / beside.names[found]))

    def completed(self, index: int, options: ReadOptions) -> tuple[tuple[int, int], float]:
        """An image's size and scale, with the options filling in what is unknown."""
        if options.mm_per_pixel:
            self.scale.setdefault(index, options.mm_per_pixel)
        width, height = self.size[index]
        size = width or options.image_width or 0, height or options.image_height or 0
        if all(size):
            self.size[index] = list(size)
        return size, self.scale.get(index, self._known_scale[index])

    def _add(self, name: str) -> str:
        if name not in self._index:
            self._index[name] = len(self.names)
            self.names.append(name)
            self.size.append([0, 0])
            self._known_scale.append(np.nan)
        return name


def _is_beside(name: str, known: list[str]) -> bool:
    """Whether `data/day3/a.png` is a further image, beside `data/day1/a.png` and its like."""
    if any(folders_agree(name, other) for other in known):
        return False
    return len(known) > 1 or relative_name(name).split("/")[0] == known[0].split("/")[0]
