"""The images that records are matched to, with what is known of each."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from aam.arrays import Array, Floats, Ints
from aam.errors import Caveat, TruemarkError
from annotate.formats.matching.known import Known
from annotate.formats.parsing.contents import Specimen
from annotate.formats.parsing.read_options import ReadOptions
from annotate.images.names import (
    ImageNames,
    box_number,
    folders_agree,
    photograph_of,
    relative_name,
    without_suffix,
)
from annotate.images.orientation import UPRIGHT
from annotate.labels import name_key
from annotate.text.wording import listed

_DECORATION = re.compile(
    r"[ ._-]+(landmarks?([ ._-].*)?|lms?|points?|pts|keypoints|kps?|coords?|coordinates|xy"
    r"|results|labels?|annotations?|markups?|rois?|roiset|shapes?)$"
    r"|(?<![^/])(landmarks?|points|results|roiset)[ _-]+",
    re.I,
)
"""What people add to an image's name to name the file of its points."""
_VIDEO = re.compile(r"(?:^|/)labeled-data/([^/]+)/[^/]+$")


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
        self._metadata: dict[str, dict[int, str]] = defaultdict(dict)
        self._varying: dict[str, None] = {}
        self._contradicted: dict[str, set[int]] = defaultdict(set)
        """For the scale and the subject, the images whose records give several."""
        self._files, self._turned = dict(known.files), dict(known.turned)
        self._index = {name: index for index, name in enumerate(self.names)}
        self._copies = dict(known.copies)
        self.makes_boxes = known.boxes is not None
        self.boxes_on = _boxes_by_photograph(known)
        """The names of the known boxes, by their photograph's."""
        for photograph, (box, *_) in self.boxes_on.items():
            self._add_like(photograph, self._index[box])
        for copy, name in known.copies.items():
            if box_number(copy) and photograph_of(name) in self.boxes_on:
                self._copies.setdefault(photograph_of(copy), photograph_of(name))
        self._spellings = ImageNames([*self.names, *self._copies])
        self._known_folders = {_folder(name) for name in known.images if "/" in name}
        self._may_grow = known.new_images
        self._names_only = known.new_images and not any(width for width, _ in self.size)
        self._folders: dict[Path, ImageNames] = {}

    def match(self, names: Iterable[str], as_is: bool) -> tuple[dict[str, str], dict[str, str]]:
        """The known spelling of each of a file's image names, and why the others have none."""
        found: dict[str, str] = {}
        causes: dict[str, str] = {}
        new = list(dict.fromkeys(names))
        if self._spellings.names:
            new = self._look_up(new, found, causes)
            for name in self._strangers(found, as_is):
                causes[name] = f"there is no image '{name}', and '{found.pop(name)}' is another"
                if self._may_grow:
                    new.append(name)
                    del causes[name]
        for name in new:
            if not (path := relative_name(name)):
                causes[name] = "the image is not named"
            elif self._may_grow:
                # A specimen may well be called `mouse#2`, but `mice.jpg#2` is a box.
                is_box = self.makes_boxes and "#" in path and without_suffix(path) != path
                found[name] = self._add(photograph_of(path) if is_box else path)
            else:
                causes[name] = f"there is no image '{name[:200]}' among {listed(self.names, 2)}"
        return found, causes

    def _look_up(
        self, names: list[str], found: dict[str, str], causes: dict[str, str]
    ) -> list[str]:
        """Fill in `found` and `causes`, and return the names that are left."""
        new = []
        for name in names:
            candidates = self._spellings.candidates(name)
            candidates = candidates or self._spellings.candidates(_DECORATION.sub("", name))
            if not candidates and box_number(name):
                candidates = self._spellings.candidates(photograph_of(name))
            known = [self._spellings.names[index] for index in candidates]
            if not known or (self._names_only and _is_beside(name, known)):
                new.append(name)
            elif len({self.index(spelling) for spelling in known}) > 1:
                causes[name] = self._spellings.ambiguity(name, candidates)
            else:
                found[name] = known[0]
        return new

    def _strangers(self, found: dict[str, str], as_is: bool) -> list[str]:
        """The names that share only their last part with an image, as frames of two videos do."""
        in_full = {name: self._in_full(known) for name, known in found.items() if name != known}
        differing = [name for name, known in in_full.items() if not _same_folder(name, known)]
        claims: dict[str, set[str]] = defaultdict(set)
        for name, known in found.items() if differing else ():
            claims[known].add(_folder(name))
        strangers = []
        for name in differing:
            ours, theirs = _folder(in_full[name]), _folder(name)
            is_sibling = re.sub(r"\d", "", ours) == re.sub(r"\d", "", theirs) != ours
            is_video = bool(_VIDEO.search(relative_name(name)))
            other = "/" in found[name] and (is_video or theirs in self._known_folders)
            other = other or is_sibling or (is_video and bool(_VIDEO.search(in_full[name])))
            if len(claims[found[name]] - {""}) > 1 or (other and not as_is):
                strangers.append(name)
            elif "/" in found[name]:
                self.note = (
                    f"Matched by file name, as the folders differ: '{name}' is '{found[name]}'."
                )
        return strangers

    def _in_full(self, spelling: str) -> str:
        """An image with no folder in its name may still lie in a video's."""
        return spelling if "/" in spelling else relative_name(self._files.get(spelling, spelling))

    def index(self, spelling: str) -> int:
        return self._index[self._copies.get(spelling, spelling)]

    def has_boxes(self, name: str) -> bool:
        """Whether the image of this name is known to be a photograph with boxes."""
        spellings = (self._spellings.names[n] for n in self._spellings.candidates(name))
        return any(self._copies.get(one, one) in self.boxes_on for one in spellings)

    def add_box(self, name: str) -> int:
        """The index of a box, known or new. It has what the file said of its photograph's scale."""
        photograph = self._index[photograph_of(name)]
        self._add_like(name, photograph)
        if photograph in self.scale:
            self.scale.setdefault(self._index[name], self.scale[photograph])
        return self._index[name]

    def learn_again(self, records: Iterable[tuple[int, Specimen]], options: ReadOptions) -> None:
        """Once objects are in their boxes, what each record says is of its box."""
        self.subject, self._metadata, self._varying = {}, defaultdict(dict), {}
        self._contradicted.clear()
        for index, record in records:
            self.learn(index, record, options)

    def learn(self, index: int, record: Specimen, options: ReadOptions) -> None:
        """Take what a record says of its image, unless that was said of a resized copy."""
        factor = options.scale_factor or 1
        if record.size[0] and not self.size[index][0] and factor == 1 and not options.labelled_size:
            self.size[index] = list(record.size)
        if record.mm_per_pixel > 0 and not options.labelled_size:
            scale = record.mm_per_pixel / factor
            if not math.isclose(self.scale.setdefault(index, scale), scale, rel_tol=1e-6):
                self._contradicted["scale"].add(index)
        if record.subject:
            first = self.subject.setdefault(index, record.subject)
            if first != record.subject and name_key(first) != name_key(record.subject):
                self._contradicted["subject"].add(index)
        for title, text in record.metadata:
            if text and self._metadata[title].setdefault(index, text) != text:
                self._varying[title] = None

    def metadata(self) -> dict[str, Array]:
        """(I,) text for each column that describes the images."""
        return {
            title: np.array([cells.get(index, "") for index in range(len(self.names))])
            for title, cells in self._metadata.items()
            if title not in self._varying
        }

    def notes(self) -> Iterator[str]:
        """On columns that do not, on contradictions, and on names that matched only loosely."""
        if self._varying:
            yield f"Columns not read, as they vary on one image: {listed(list(self._varying))}."
        for what, indices in self._contradicted.items():
            names = [self.names[index] for index in sorted(indices)]
            text = f"The files give more than one {what} for {listed(names)}; the first is taken."
            yield Caveat(f"several-{what}s", text, about=names)
        yield self.note

    def orientations(self, indices: Sequence[int]) -> Ints:
        """Each image's EXIF orientation."""
        return np.array([self._turned.get(self.names[index], UPRIGHT) for index in indices], int)

    def measure_beside(self, index: int, folder: Path) -> None:
        """Take an unknown size from the image itself, if it lies beside the landmark file."""
        if self.size[index][1]:
            return
        from annotate.images.pixels import image_size, is_image_file

        if folder not in self._folders:
            paths = filter(is_image_file, folder.iterdir())
            self._folders[folder] = ImageNames([path.name for path in paths])
        beside = self._folders[folder]
        with suppress(TruemarkError):
            if (found := beside.find(self.names[index])) is not None:
                self.size[index] = list(image_size(folder / beside.names[found]))

    def completed(self, indices: Sequence[int], options: ReadOptions) -> tuple[Floats, Floats]:
        """(I, 2) sizes and (I,) scales, with the options filling in what is unknown."""
        if options.mm_per_pixel:
            for index in indices:
                self.scale.setdefault(index, options.mm_per_pixel)
        size = np.array([self.size[index] for index in indices], int).reshape(-1, 2)
        given = options.image_width or 0, options.image_height or 0
        if all(given):
            for row in np.flatnonzero(size[:, 0] == 0).tolist():
                self.size[indices[row]] = list(given)
        scale = [self.scale.get(index, self._known_scale[index]) for index in indices]
        return np.where(size > 0, size, given).astype(float), np.array(scale, float)

    def _add(self, name: str) -> str:
        if name not in self._index:
            self._index[name] = len(self.names)
            self.names.append(name)
            self.size.append([0, 0])
            self._known_scale.append(np.nan)
        return name

    def _add_like(self, name: str, other: int) -> None:
        """A box and its photograph have one size, scale and file."""
        if name not in self._index:
            index = self._index[self._add(name)]
            self.size[index], self._known_scale[index] = self.size[other], self._known_scale[other]
            if self.names[other] in self._files:
                self._files[name] = self._files[self.names[other]]
            self._turned[name] = self._turned.get(self.names[other], UPRIGHT)


def _boxes_by_photograph(known: Known) -> dict[str, list[str]]:
    boxes = defaultdict(list)
    for name in known.images if known.boxes is None else known.boxes:
        if "#" not in name or not box_number(name):
            continue
        if known.boxes is not None or name in known.files or without_suffix(name) != name:
            boxes[photograph_of(name)].append(name)
    return dict(boxes)


def _folder(name: str) -> str:
    """The name of the folder that holds it; empty if it gives none."""
    return relative_name(name).casefold().rpartition("/")[0].rpartition("/")[2]


def _same_folder(name: str, known: str) -> bool:
    return _folder(name) == _folder(known) or folders_agree(name, known)


def _is_beside(name: str, known: list[str]) -> bool:
    """Whether `data/day3/a.png` is a further image, beside `data/day1/a.png` and its like."""
    if any(folders_agree(name, other) for other in known):
        return False
    return len(known) > 1 or relative_name(name).split("/")[0] == known[0].split("/")[0]
