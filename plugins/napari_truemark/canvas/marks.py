"""What panels ask the canvas to draw. Points that are NaN are simply not drawn."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from aam.arrays import Floats
from annotate.colours import ORANGE, SKY
from annotate.labels import Links
from annotate.truth import ellipse_outlines

SOURCE = "truemark"
"""The key, in a layer's metadata, of the study or export that the layer shows."""


@dataclass(frozen=True, eq=False)
class Marks:
    """(..., 2) points. They are hollow unless `filled`, so that the feature shows through."""

    points: ArrayLike
    colour: str = SKY
    size: float = 11
    """On the screen, in pixels."""
    symbol: str = "disc"
    filled: bool = False


@dataclass(frozen=True, eq=False)
class Lines:
    """(..., 2, 2) pairs of ends."""

    segments: ArrayLike
    colour: str = SKY


Overlay = Marks | Lines


def edges(points: Floats, links: Links, colour: str = SKY) -> Lines:
    """The edges of (..., V, 2) shapes, stopping short of the landmarks."""
    ends = points[..., np.array(links, int).reshape(-1, 2), :]
    return Lines(0.88 * ends + 0.12 * ends[..., ::-1, :], colour)


def shape(points: Floats, links: Links, colour: str = SKY) -> list[Overlay]:
    """The edges and the points of (..., V, 2) shapes."""
    return [edges(points, links, colour), Marks(points, colour)]


def ellipses(centres: Floats, covariances: Floats, colour: str = ORANGE) -> Lines:
    """The 95% ellipses of (..., 2) centres with (..., 2, 2) covariances."""
    outlines = ellipse_outlines(centres, covariances)
    return Lines(np.stack([outlines[..., :-1, :], outlines[..., 1:, :]], -2), colour)
