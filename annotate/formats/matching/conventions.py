"""From a file's coordinates to ours: pixels, y down, the first pixel's centre at (0, 0)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from aam.arrays import Floats
from aam.errors import Remedy, TruemarkError
from annotate.formats.parsing.contents import Contents
from annotate.formats.parsing.read_options import ReadOptions

_FIRST_CENTRE = {"zero-based": 0.0, "one-based": 1.0, "corner": 0.5}


@dataclass(frozen=True)
class Convention:
    y_up: bool
    origin: str
    units: str
    swap_xy: bool
    factor: float

    @classmethod
    def of(cls, contents: Contents, options: ReadOptions) -> Self:
        units = options.units or contents.units
        return cls(
            (options.y_axis or contents.y_axis) == "up",
            options.origin or ("corner" if units == "image" else contents.origin),
            units,
            options.swap_xy,
            options.scale_factor or 1,
        )

    @property
    def needs_size(self) -> bool:
        return self.y_up or self.units == "image"

    def check(self, width: int, height: int, mm_per_pixel: float) -> None:
        """Refuse an image of which something would have to be guessed."""
        give_height = Remedy("To go without the image", "image_height")
        if self.units not in ("px", "mm", "image"):
            cause = f"the unit '{self.units}' is not known."
            raise TruemarkError(cause, Remedy("If it means pixels or mm", "units"))
        if self.units == "image" and not (width and height):
            cause = "the points are fractions of the image's size, which is unknown. Add the image."
            raise TruemarkError(cause, give_height, Remedy("For its width", "image_width"))
        if self.y_up and not height:
            cause = "y counts up from the bottom of the image, whose height is unknown."
            raise TruemarkError(cause, give_height, Remedy("To leave y as it is", "y_axis", "down"))
        if self.units == "mm" and not mm_per_pixel > 0:
            cause = "the points are in mm, but the image's scale is unknown."
            raise TruemarkError(cause, Remedy("To convert them", "mm_per_pixel"))

    def to_pixels(self, points: Floats, size: Floats, mm_per_pixel: Floats) -> Floats:
        """points: (L, V, 2). size: (L, 2) and mm_per_pixel: (L,), of each one's image."""
        labelled_size = size[:, None] / self.factor
        points = points[..., ::-1] if self.swap_xy else points
        if self.units == "image":
            points = points * labelled_size
        elif self.units == "mm":
            points = points / (mm_per_pixel[:, None, None] * self.factor)
        first = _FIRST_CENTRE[self.origin]
        x, y = points[..., 0] - first, points[..., 1] - first
        if self.y_up:
            # Height - y already takes a bottom row that is numbered 1 to our last row.
            y = labelled_size[..., 1] - points[..., 1] - first % 1
        points = np.stack([x, y], -1)
        return points if self.factor == 1 else (points + 0.5) * self.factor - 0.5

    def __str__(self) -> str:
        units = {"px": "pixels", "image": "fractions of the image's size"}.get(self.units, "mm")
        order = "(y, x)" if self.swap_xy else "(x, y)"
        y = "y up (read as height - y)" if self.y_up else "y down"
        origin = f"the first pixel's centre at {_FIRST_CENTRE[self.origin]:g}"
        resized = "" if self.factor == 1 else f", resized {self.factor:g} times"
        return f"{order} in {units}, {y}, {origin}{resized}"
