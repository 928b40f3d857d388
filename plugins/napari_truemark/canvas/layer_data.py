"""Overlays as the arrays of a Points and a Vectors layer, at one zoom.

Every mark and line lies on a dark casing, so that it shows on bright images as on dark ones. The
casings come first in each layer.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from napari.utils.colormaps.standardize_color import transform_color
from numpy.typing import ArrayLike

from aam.arrays import Array, Floats
from napari_truemark.canvas.axes import to_napari, to_vectors
from napari_truemark.canvas.marks import MARK_SIZE, Lines, Marks, Spread
from napari_truemark.canvas.style import ENLARGEMENTS, MarkStyle

CASING = (0.0, 0.0, 0.0, 0.6)
_CASING_PIXELS = 1.0
_LINE_PIXELS = 1.6
_BORDER_PIXELS = 2.4
_CLEAR_RADIUS = 1.1 * MARK_SIZE
"""An ellipse that is this long on the screen stands clear of the mark in its middle."""


def mark_data(items: Sequence[Marks], style: MarkStyle, zoom: float) -> dict[str, Any]:
    """The attributes of the Points layer."""
    points = [finite(item.points, (2,)) for item in items]
    colours = _repeat([_rgba(style, item.colour) for item in items], points).reshape(-1, 4)
    filled = _repeat([item.filled for item in items], points).astype(bool)
    sizes = style.size * _repeat([item.size for item in items], points)
    borders = np.where(filled, 0.5, _BORDER_PIXELS * style.size**0.5)
    faces = np.where(filled[:, None], colours, 0)
    return {
        "data": to_napari(np.concatenate([np.empty((0, 2)), *points, *points])),
        "border_color": np.vstack([np.broadcast_to(CASING, colours.shape), colours]),
        "face_color": np.vstack([np.zeros_like(faces), faces]),
        "symbol": np.tile(_repeat([item.symbol for item in items], points), 2),
        "border_width": np.minimum([borders + 2 * _CASING_PIXELS, borders] / sizes, 1).ravel(),
        "size": np.tile(sizes / zoom, 2),
    }


def line_data(items: Sequence[Lines], style: MarkStyle, zoom: float) -> dict[str, Any]:
    """The attributes of the Vectors layer. It has one width, so a casing is a line on each side."""
    gap = style.size * MARK_SIZE / 2 / zoom
    groups = [_shortened(item, gap) for item in items]
    colours = _repeat([_rgba(style, item.colour) for item in items], groups).reshape(-1, 4)
    segments = np.concatenate([np.empty((0, 2, 2)), *groups])
    along = segments[:, 1:] - segments[:, :1]
    aside = along[..., ::-1] * [1, -1] / np.linalg.norm(along, axis=-1, keepdims=True)
    aside *= 0.8 * _CASING_PIXELS / zoom
    return {
        "data": to_vectors(np.concatenate([segments + aside, segments - aside, segments])),
        "edge_color": np.vstack([np.broadcast_to(CASING, (2 * len(colours), 4)), colours]),
        "edge_width": _LINE_PIXELS * style.size**0.5 / zoom,
    }


def enlargement(items: Sequence[Spread], style: MarkStyle, zoom: float) -> int | None:
    """How many times their true size the ellipses are drawn; None if there are none."""
    radii = finite(np.concatenate([np.empty(0), *(np.ravel(item.radii) for item in items)]), ())
    if not len(radii):
        return None
    if style.enlargement is not None:
        return style.enlargement
    wanted = _CLEAR_RADIUS * style.size / zoom
    return next((x for x in ENLARGEMENTS if x * np.median(radii) >= wanted), ENLARGEMENTS[-1])


def finite(values: ArrayLike, item_shape: tuple[int, ...]) -> Floats:
    """The items of that shape which have no NaN, in a row."""
    items = np.asarray(values, float).reshape(-1, *item_shape)
    return items[np.isfinite(items).all(tuple(range(1, items.ndim)))]


def _shortened(lines: Lines, gap: float) -> Floats:
    """(N, 2, 2), without the segments that have no length left."""
    segments = np.asarray(lines.segments, float)
    if not segments.size:
        return np.empty((0, 2, 2))
    gaps = np.broadcast_to(np.where(lines.joins_marks, gap, 0), segments.shape[:-2]).ravel()
    segments = segments.reshape(-1, 2, 2)
    lengths = np.linalg.norm(segments[:, 1] - segments[:, 0], axis=-1)
    kept = lengths > 2 * gaps
    segments, share = segments[kept], gaps[kept] / lengths[kept]
    return segments + share[:, None, None] * (segments[:, ::-1] - segments)


def _rgba(style: MarkStyle, colour: str) -> Floats:
    return transform_color(style.resolved(colour))[0]


def _repeat(values: list[Any], groups: list[Floats]) -> Array:
    return np.repeat(values, np.array([len(group) for group in groups], int), axis=0)
