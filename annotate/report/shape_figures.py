"""Figures that are drawn on the shape: the ellipses and the raters' biases."""

import math

import numpy as np
from matplotlib.axes import Axes

from aam.arrays import Array, Floats, Ints
from annotate.agreement import Agreement
from annotate.colours import BLUE, GREY, VERMILION, YELLOW
from annotate.images.contrast import as_bytes
from annotate.labels import Labels
from annotate.report.background import Background
from annotate.report.drawing import AS_TEXT, WIDTH, Drawing, label, new_axes
from annotate.truth.covariance import RADIUS_95, ellipse_outlines, principal_axes
from annotate.truth.estimate import GroundTruth
from annotate.truth.sliding import band_outline

_MOST_NAMES = 80
_RATERS_A_FIGURE = 12
_MOST_RATERS = 240


def ellipses(truth: GroundTruth, on: Background) -> Drawing:
    """Each landmark's ellipse and each curve's band."""
    labels, protocol, pictured = truth.labels, truth.protocol, on.pixels is not None
    low, high = _bounds(on.points, margin=0.2 if pictured else 0.06)
    reach = RADIUS_95 * np.sqrt(principal_axes(on.covariance)[0])
    times = _enlargement(reach, (high - low).max() / 60)
    outlines = ellipse_outlines(on.points, on.covariance * times**2)
    outlines[truth.sliding] = np.nan
    bands = [band_outline(curve, on.points, on.covariance * times**2) for curve in truth.curves]
    low, high = _bounds(np.vstack([low, high, *outlines, *bands]), margin=0.01)
    axes = _canvas(low, high)
    if on.pixels is not None:
        _show_picture(axes, on.pixels, low, high)
    colour = YELLOW if pictured else BLUE
    _lines(axes, _edges(on.points, labels), "white" if pictured else GREY, 0.5)
    for lines in (outlines, *filter(len, bands)):
        if pictured:
            _lines(axes, lines, "black", 2.4)
        _lines(axes, lines, colour, 1.2)
    axes.plot(*on.points.T, ".", color=VERMILION, markersize=3)
    plate = {"facecolor": "white", "alpha": 0.8 if pictured else 0, "linewidth": 0, "pad": 1}
    known = np.flatnonzero(np.isfinite(on.points[:, 0]) & ~truth.sliding)
    for v in known[:: max(1, math.ceil(len(known) / _MOST_NAMES))]:
        corner = outlines[v, (outlines[v] @ [1, -1]).argmax()] if reach[v] > 0 else on.points[v]
        name = label(labels.landmarks[v], 22)
        axes.annotate(name, corner, (3, 3), textcoords="offset points", bbox=plate, **AS_TEXT)
    if np.isnan(reach).all():
        return Drawing.of("ellipses", f"The landmarks on {on.name}.", axes)
    size = "true to scale" if times == 1 else f"enlarged {times} times"
    drawn = "ellipses and bands" if bands else "ellipses"
    caption = f"95% {drawn} of one labelling ({protocol} protocol) on {on.name}, {size}."
    return Drawing.of("ellipses", caption, axes)


def biases(found: Agreement) -> list[Drawing]:
    """A panel for each rater, the most biased first, a dozen to a figure."""
    raters = found.raters
    lengths = np.linalg.norm(raters.bias, axis=-1)
    linked = np.flatnonzero(np.isfinite(lengths).any(1))
    order = linked[np.argsort(-np.nanmean(lengths[linked] ** 2, 1))][:_MOST_RATERS]
    if not len(order):
        return []
    low, high = _bounds(found.truth.pose, margin=0.14)
    times = _enlargement(
        np.nanmax(lengths[order[:_RATERS_A_FIGURE]], 1).max(keepdims=True), (high - low).max() / 6
    )
    caption = (
        "Each rater's offset from the median rater on the mean shape, the most biased first, "
        f"{'true to scale' if times == 1 else f'enlarged {times} times'}. Orange arrows are "
        "systematic; grey ones could be chance."
    )
    groups = np.split(order, range(_RATERS_A_FIGURE, len(order), _RATERS_A_FIGURE))
    return [
        Drawing.of(
            f"biases-{number}", caption, _bias_panels(found, group, times, low, high), fits=True
        )
        for number, group in enumerate(groups, 1)
    ]


def _bias_panels(found: Agreement, shown: Ints, times: int, low: Floats, high: Floats) -> Axes:
    raters, step = found.raters, (high - low) * [1, 1.12]
    across = min(len(shown), 3 if step[0] > step[1] else 4)
    down, along = np.divmod(np.arange(len(shown)), across)
    corners = np.stack([along, down], 1) * step
    axes = _canvas(np.zeros(2), step * [across, down[-1] + 1])
    frame = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]) * 0.98 + 0.01
    _lines(axes, corners[:, None] + step * frame, "#CCCCCC", 0.8)
    shapes = found.truth.pose + (corners + step - high)[:, None]
    _lines(axes, _edges(shapes, found.truth.labels), "#D8D8D8", 0.6)
    arrows = _arrows(shapes, raters.bias[shown] * times, head=step.max() / 45)
    _lines(axes, arrows[~raters.systematic[shown]], GREY, 0.8)
    _lines(axes, arrows[raters.systematic[shown]], VERMILION, 1.3)
    axes.plot(*shapes.reshape(-1, 2).T, ".", color="black", markersize=3)
    for rater, (x, y) in zip(shown, corners + step * [0.5, 0.04], strict=True):
        axes.text(x, y, label(raters.names[rater], 26), ha="center", va="top", **AS_TEXT)
    return axes


def _arrows(starts: Floats, offsets: Floats, head: float) -> Floats:
    """Each arrow as one line (..., 5, 2): its shaft, a barb, the tip again and the other barb."""
    length = np.linalg.norm(offsets, axis=-1, keepdims=True)
    back = offsets * np.minimum(0.4, head / np.maximum(length, 1e-9))
    tips, side = starts + offsets, back[..., ::-1] * [0.45, -0.45]
    return np.stack([starts, tips, tips - back + side, tips, tips - back - side], -2)


def _bounds(points: Floats, margin: float) -> tuple[Floats, Floats]:
    low, high = np.nanmin(points, 0), np.nanmax(points, 0)
    room = margin * ((high - low).max() or 200)
    return low - room, high + room


def _enlargement(lengths: Floats, wanted: float) -> int:
    """The largest round factor that keeps the typical length within `wanted`."""
    typical = np.nanmedian(lengths) if np.isfinite(lengths).any() else np.inf
    return max([1, *(times for times in (2, 3, 5, 10, 20, 50) if typical * times <= wanted)])


def _canvas(low: Floats, high: Floats) -> Axes:
    width, height = high - low
    axes = new_axes(min(WIDTH * height / width, 9))
    axes.set(xlim=(low[0], high[0]), ylim=(high[1], low[1]), aspect="equal", position=(0, 0, 1, 1))
    axes.set_axis_off()
    return axes


def _edges(shapes: Floats, labels: Labels) -> Floats:
    return shapes[..., np.array(labels.edges, int).reshape(-1, 2), :]


def _lines(axes: Axes, lines: Floats, colour: str, width: float) -> None:
    # As one path, broken by NaN: an element for each line would make the SVG slow and large.
    lines = lines.reshape(-1, *lines.shape[-2:])
    broken = np.pad(lines, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan).reshape(-1, 2)
    axes.plot(*broken.T, color=colour, linewidth=width)


def _show_picture(axes: Axes, pixels: Array, low: Floats, high: Floats) -> None:
    (left, top), (right, bottom) = np.maximum([low, high], 0).astype(int)
    step = max(1, (max(right - left, bottom - top)) // 2000)
    crop = pixels[top:bottom:step, left:right:step]
    if not crop.size:
        return
    right, bottom = left + crop.shape[1] * step, top + crop.shape[0] * step
    extent = (left - 0.5, right - 0.5, bottom - 0.5, top - 0.5)
    axes.imshow(as_bytes(crop), cmap="gray", vmin=0, vmax=255, extent=extent)
