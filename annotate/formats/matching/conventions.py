"""From a file's coordinates to ours: upright pixels, y down, the first one's centre at (0, 0)."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from aam.arrays import Floats, Ints, Mask
from aam.errors import Remedy
from annotate.formats.parsing.contents import MM_PER_UNIT, Contents
from annotate.formats.parsing.read_options import ReadOptions
from annotate.images.orientation import UPRIGHT, is_transposed, stored_size, to_upright

_FIRST_CENTRE = {"zero-based": 0.0, "one-based": 1.0, "corner": 0.5}
_UNIT_WORDS = {"px": "pixels", "image": "fractions of the image's size"}


class ImageFacts(NamedTuple):
    """What converting needs to know of the image of each of L labellings."""

    size: Floats
    """(L, 2) upright width and height; 0 where unknown."""
    declared: Floats
    """(L, 2) as the file gives them; 0 where it does not."""
    mm_per_pixel: Floats
    orientation: Ints


class Objection(NamedTuple):
    """Why some labellings cannot be taken as they are."""

    rows: Mask
    cause: str
    remedies: tuple[Remedy, ...] = ()


@dataclass(frozen=True)
class Convention:
    """How one file's numbers are meant: what its format says, overruled by the options."""

    options: ReadOptions
    y_up: bool
    origin: str
    units: str
    exif: str | None
    unsaid: str | None
    """An option that the file leaves open, and the user has not given."""

    @classmethod
    def of(cls, contents: Contents, options: ReadOptions) -> Self:
        units = options.units or ("px" if options.pixels_per_unit else contents.units)
        return cls(
            options,
            (options.y_axis or contents.y_axis) == "up",
            options.origin or ("corner" if units == "image" else contents.origin),
            units,
            options.exif or contents.exif,
            None if contents.unsaid and getattr(options, contents.unsaid) else contents.unsaid,
        )

    @property
    def factor(self) -> float:
        return self.options.scale_factor or 1

    @property
    def needs_size(self) -> bool:
        return self.y_up or self.needs_width

    @property
    def needs_width(self) -> bool:
        return self.units == "image" or self.options.labelled_size is not None

    def unknowns(self, images: ImageFacts) -> list[Objection]:
        """What would have to be guessed, and how to give it."""
        no_width, no_height = (images.size == 0).T
        give_height = Remedy("To go without the image", "image_height")
        return [
            Objection(
                np.full(len(no_width), self.units not in (*_UNIT_WORDS, *MM_PER_UNIT)),
                f"the unit '{self.units}' is not known",
                (Remedy("To name it", "units"),),
            ),
            Objection(
                (no_width | no_height) & self.needs_width,
                "the points depend on the image's size, which is unknown",
                (give_height, Remedy("For its width", "image_width")),
            ),
            Objection(
                no_height & self.y_up,
                "y counts up from the bottom of the image, whose height is unknown",
                (give_height, Remedy("To leave y as it is", "y_axis", "down")),
            ),
            Objection(
                ~(images.mm_per_pixel > 0) & (self.units in MM_PER_UNIT),
                f"the points are in {self.units}, but the image's scale is unknown",
                (Remedy("To convert them", "mm_per_pixel"),),
            ),
            Objection(
                (images.declared[:, 0] == 0) & (self.options.labelled_size == "declared"),
                "the file declares no size for the image",
                (Remedy("For a width and a height, such as 256x192", "labelled_size"),),
            ),
            Objection(
                (images.orientation != UPRIGHT) & ~self._size_settles(images) & (not self.exif),
                "the photograph is turned by an EXIF orientation, which some tools apply and "
                "others ignore",
                (
                    Remedy("If it was labelled upright", "exif", "applied"),
                    Remedy("If it was labelled as stored, as ImageJ shows it", "exif", "ignored"),
                ),
            ),
        ]

    def other_size(self, images: ImageFacts) -> Objection | None:
        """Whether the file declares a size other than the one that its points are read against."""
        frame = stored_size(images.size, self.turn(images))
        labelled, declared = self._labelled_size(images, frame), images.declared
        slack = np.where(labelled == frame, 0, 1)
        differs = (np.abs(declared - labelled) > slack) & (declared * frame > 0)
        rows = differs[:, 0] | differs[:, 1]
        if self.units == "image" or not rows.any():
            return None
        first = rows.argmax()
        (width, height), (own_width, own_height) = declared[first], frame[first]
        cause = f"the file has it {width:g} x {height:g}, but it is {own_width:g} x {own_height:g}"
        if (width, height) == (own_height, own_width):
            return Objection(rows, f"{cause}, so it was labelled lying on its side")
        factor = round(own_width / width, 6)
        remedy = Remedy("If resized copies were labelled, not crops", "labelled_size", "declared")
        if np.allclose(declared * factor, frame, rtol=0, atol=0.01):
            remedy = Remedy(
                remedy.purpose, "scale_factor", int(factor) if factor % 1 == 0 else factor
            )
        return Objection(rows, cause, (remedy,))

    def turn(self, images: ImageFacts) -> Ints:
        """The orientation that is still to be applied to each labelling's points."""
        is_wide = [size[:, 0] > size[:, 1] for size in (images.declared, images.size)]
        by_size = self._size_settles(images) & (self.options.exif is None)
        is_stored = np.where(by_size, np.not_equal(*is_wide), self.exif == "ignored")
        return np.where(is_stored, images.orientation, UPRIGHT)

    def to_pixels(self, points: Floats, images: ImageFacts) -> Floats:
        """points: (L, V, 2), as the file has them."""
        turn = self.turn(images)
        frame = stored_size(images.size, turn)
        labelled = self._labelled_size(images, frame)[:, None]
        factor = frame[:, None] / labelled if self.options.labelled_size else self.factor
        points = points[..., ::-1] if self.options.swap_xy else points
        points = points * (self.options.pixels_per_unit or 1)
        if self.units == "image":
            points = points * labelled
        elif self.units in MM_PER_UNIT:
            points = (
                points * MM_PER_UNIT[self.units] / (images.mm_per_pixel[:, None, None] * factor)
            )
        first = _FIRST_CENTRE[self.origin]
        x, y = points[..., 0] - first, points[..., 1] - first
        if self.y_up:
            # Height - y already takes a bottom row that is numbered 1 to our last row.
            y = labelled[..., 1] - points[..., 1] - first % 1
        points = np.stack([x, y], -1)
        if np.any(factor != 1):
            points = (points + 0.5) * factor - 0.5
        return to_upright(points, images.size, turn) if (turn != UPRIGHT).any() else points

    def _labelled_size(self, images: ImageFacts, frame: Floats) -> Floats:
        if self.options.labelled_size is None:
            return frame / self.factor
        if self.options.labelled_size == "declared":
            return images.declared
        return np.broadcast_to(np.array(self.options.labelled_size.split("x"), float), frame.shape)

    def _size_settles(self, images: ImageFacts) -> Mask:
        """Whether the declared size shows which way up a turned photograph was labelled."""
        oblong = [size[:, 0] != size[:, 1] for size in (images.declared, images.size)]
        return is_transposed(images.orientation) & np.logical_and(*oblong)

    def __str__(self) -> str:
        options, units = self.options, _UNIT_WORDS.get(self.units, self.units)
        if options.pixels_per_unit:
            units = f"units of {options.pixels_per_unit:g} {units}"
        parts = [
            f"{'(y, x)' if options.swap_xy else '(x, y)'} in {units}",
            "y up (read as height - y)" if self.y_up else "y down",
            f"the first pixel's centre at {_FIRST_CENTRE[self.origin]:g}",
        ]
        if options.labelled_size:
            parts.append(f"resized from the size {options.labelled_size}")
        elif self.factor != 1:
            parts.append(f"resized {self.factor:g} times")
        return ", ".join(parts)
