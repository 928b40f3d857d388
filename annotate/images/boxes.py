"""Boxes within a photograph, each around one of its several specimens."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from aam.arrays import Array, Floats, Mask

_MARGIN = 0.2
_LEAST_MARGIN = 8
_LEAST_SHARE_INSIDE = 2 / 3


class Box(NamedTuple):
    """The columns from `left` and the rows from `top`, up to but without `right` and `bottom`."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def spanning(cls, points: ArrayLike, margin: float = 0) -> "Box":
        """The pixels that (N, 2) points reach, and a margin in pixels. NaN points are left out."""
        xy = np.asarray(points, float).reshape(-1, 2)
        low, high = np.fmin.reduce(xy, 0) - margin, np.fmax.reduce(xy, 0) + margin
        return cls(*np.floor([*(low + 0.5), *(high + 1.5)]).astype(int).tolist())

    @classmethod
    def around(cls, shape: Floats) -> "Box":
        """A box for a specimen of which only the (V, 2) landmarks are known, with room to spare."""
        longer_side = np.max(np.fmax.reduce(shape, 0) - np.fmin.reduce(shape, 0))
        return cls.spanning(shape, max(_MARGIN * longer_side, _LEAST_MARGIN))

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.right - self.left, self.bottom - self.top

    @property
    def edges(self) -> Floats:
        """(2, 2) the outer corners, top left and bottom right, as points."""
        return np.reshape(self, (2, 2)) - 0.5

    def holds(self, points: ArrayLike) -> Mask:
        """Which of (..., 2) points lie in it. NaN points do not."""
        low, high = self.edges
        return np.asarray(((low <= points) & (high >= points)).all(-1))

    def within(self, other: "Box") -> "Box":
        """The part that lies in another box. Its size is 0 if there is none."""
        left, top = max(self.left, other.left), max(self.top, other.top)
        right, bottom = min(self.right, other.right), min(self.bottom, other.bottom)
        return Box(left, top, max(left, right), max(top, bottom))

    def overlap(self, other: "Box") -> float:
        """The area that the two share, over the area that they cover together."""
        shared, own, theirs = (math.prod(box.size) for box in (self.within(other), self, other))
        return shared / (own + theirs - shared)


class Cutout(NamedTuple):
    """The pixels that show one object: a whole frame, or a box's part of it.

    Attributes
    ----------
    pixels : ndarray
        (height, width) or (height, width, 3).
    origin : tuple of int
        Where ``pixels[0, 0]`` lies in the frame, as (x, y). Subtract it from the study's points.
    frame_size : tuple of int
        The whole frame's width and height.
    window : tuple of float, or None
        The values to show as black and as white, if the file says so.
    """

    pixels: Array
    origin: tuple[int, int]
    frame_size: tuple[int, int]
    window: tuple[float, float] | None = None

    @classmethod
    def of(
        cls, frame: Array, box: Box | None = None, window: tuple[float, float] | None = None
    ) -> "Cutout":
        """A box's part of a frame's pixels, or all of them."""
        size = frame.shape[1], frame.shape[0]
        if box is None:
            return cls(frame, (0, 0), size, window)
        part = frame[box.top : box.bottom, box.left : box.right].copy()
        return cls(part, (box.left, box.top), size, window)

    @property
    def box(self) -> Box:
        """Its place in the frame."""
        (x, y), (height, width) = self.origin, self.pixels.shape[:2]
        return Box(x, y, x + width, y + height)

    def in_frame(self) -> Array:
        """At its place in a frame that is otherwise blank, in the colour of its own rim."""
        pixels, box = self.pixels, self.box
        if box.size == self.frame_size:
            return pixels
        rim = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
        width, height = self.frame_size
        row = np.full((1, width, *pixels.shape[2:]), np.median(rim, 0), pixels.dtype)
        frame = row.repeat(height, 0)
        frame[box.top : box.bottom, box.left : box.right] = pixels
        return frame


def match_boxes(shapes: Floats, boxes: Sequence[Box]) -> list[int | None]:
    """For each of (N, V, 2) different specimens, the index of its box. No two get the same.

    A specimen belongs in a box that holds most of its points: of several, the one whose centre is
    the nearest to its own.
    """
    found: list[int | None] = [None] * len(shapes)
    placed = np.isfinite(shapes).all(-1).sum(-1)
    rows = np.flatnonzero(placed)
    if not (len(rows) and boxes):
        return found
    from scipy.optimize import linear_sum_assignment

    shapes = shapes[rows]
    inside = np.transpose([box.holds(shapes).sum(-1) for box in boxes]) / placed[rows, None]
    centres = (np.fmin.reduce(shapes, 1) + np.fmax.reduce(shapes, 1)) / 2
    offsets = centres[:, None] - [box.edges.mean(0) for box in boxes]
    cost = np.linalg.norm(offsets / [box.size for box in boxes], axis=-1) + (1 - inside)
    fits = inside >= _LEAST_SHARE_INSIDE
    for row, column in zip(*linear_sum_assignment(np.where(fits, cost, 1e6)), strict=True):
        if fits[row, column]:
            found[rows[row]] = int(column)
    return found
