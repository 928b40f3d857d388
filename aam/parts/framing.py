"""The picture that the part detectors look at, and their features of it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from aam.arrays import Array, Floats
from aam.fitters.cascade.patches import (
    CELLS,
    DIRECTIONS,
    LENGTH,
    SIDE,
    Pyramid,
    axes_of,
    build_pyramid,
    contrast_and_brightest,
    describe,
)
from aam.shape.procrustes import as_complex, as_points
from aam.views import View, box_around, reduce

STEPS = np.array([1.0, 2.0, 4.0, 9.0])
"""Of the patches at each place: from a paw's toes to the animal's outline."""
FEATURES = len(STEPS) * (LENGTH + CELLS**2)
BRIGHTNESS = slice(len(STEPS) * LENGTH, None)
"""The features after the gradients."""

_USUAL_SHARE, _SHARE_GAIN = 0.075, 20
"""Bring a descriptor's values to a mean of about 0 and a deviation of about 1."""
_CELL_OFFSETS = (np.arange(CELLS) - (CELLS - 1) / 2) * SIDE / CELLS
_CELL_CENTRES = (_CELL_OFFSETS + 1j * _CELL_OFFSETS[:, None]).ravel()
_GRADIENT_CELLS = _CELL_CENTRES.reshape(CELLS, 1, CELLS).repeat(DIRECTIONS, 1)
FEATURE_PLACES = np.append(np.outer(STEPS, _GRADIENT_CELLS), np.outer(STEPS, _CELL_CENTRES))
"""(FEATURES,) where each is read, in pixels from the place that they describe."""


class Framing(NamedTuple):
    """A rectangle of an image, whose pixel z lies at origin + pose * z."""

    origin: complex
    pose: complex
    mirrored: bool
    """Whether y is negated first."""
    width: int
    height: int

    @staticmethod
    def of_image(image: Array, factor: complex, mirrored: bool = False) -> "Framing":
        """The whole image, with `factor` the rotation and the image pixels per framed pixel."""
        height, width = image.shape[:2]
        corners = np.array([0, width, 1j * height, width + 1j * height]) - (0.5 + 0.5j)
        framed = Framing(0, factor, mirrored, 0, 0).from_image(as_points(corners))
        first = complex(framed.real.min() + 0.5, framed.imag.min() + 0.5)
        size = (max(round(np.ptp(values)), 2) for values in (framed.real, framed.imag))
        origin = factor * (first.conjugate() if mirrored else first)
        return Framing(origin, factor, mirrored, *size)

    def to_image(self, places: Array) -> Floats:
        return as_points(self.origin + self.pose * (places.conj() if self.mirrored else places))

    def from_image(self, points: Floats) -> Array:
        places = (as_complex(points) - self.origin) / self.pose
        return places.conj() if self.mirrored else places

    def grid(self, stride: int) -> Array:
        y, x = np.mgrid[: self.height : stride, : self.width : stride]
        return x + 1j * y


@dataclass(frozen=True, eq=False)
class FramedImage:
    framing: Framing
    pyramid: Pyramid
    blurred: tuple[View, ...]
    """For each of the steps, at the resolution of its patch's cells."""

    def features(self, places: Array) -> Floats:
        """(N, FEATURES) gradients and brightness around (N,) places."""
        upright = axes_of(np.ones((len(STEPS), len(places))))
        return self.distorted_features(np.tile(places, (len(STEPS), 1)), upright)

    def distorted_features(self, centres: Array, axes: Array) -> Floats:
        """`features` with (S, N) centres and (S, N, 2) axes: each of the steps has its own."""
        gradients, brightness = [], []
        for step, view, centre, own in zip(STEPS, self.blurred, centres, axes, strict=True):
            shares = describe(self.pyramid, centre[:, None], own, np.array([step]))[:, 0]
            gradients.append(_SHARE_GAIN * (shares - _USUAL_SHARE))
            cells = own[:, :1] * _CELL_CENTRES.real + own[:, 1:] * _CELL_CENTRES.imag
            brightness.append(view.at(centre[:, None] + step * cells))
        return np.hstack(gradients + brightness)


def frame_image(image: Array, framing: Framing) -> FramedImage:
    points = framing.to_image(framing.grid(1))
    corners = points[[0, 0, -1, -1], [0, -1, 0, -1]]
    view = reduce(image, 1 / abs(framing.pose), box_around(corners, abs(framing.pose)))
    pixels = view.at(as_complex(points))
    # The square root brings out a dark animal beside a glaring wall.
    pixels = np.sqrt(pixels - pixels.min())
    pixels = (pixels - pixels.mean()) / np.float32(contrast_and_brightest(pixels)[0])
    view = View(pixels, 1.0, np.zeros(2))
    blurred = tuple(view.reduced(0.5 / step) for step in STEPS)
    return FramedImage(framing, build_pyramid(view, STEPS.max()), blurred)
