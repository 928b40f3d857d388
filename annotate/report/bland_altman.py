"""Bland-Altman plots of the measurements."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from annotate.colours import BLUE, VERMILION
from annotate.measurements import MeasurementAgreement, MeasurementResults
from annotate.measurements.limits import Limits
from annotate.measurements.result_tables import widest_pairs
from annotate.report.drawing import AS_TEXT, WIDTH, Drawing, label

_ACROSS = 3
_MOST_PLOTS = 36
"""Of raters, in a report. Each takes a twentieth of a second."""
_MOST_ALGORITHMS = 6
_MOST_VECTOR_POINTS = 500


def limits_figures(found: MeasurementResults) -> list[Drawing]:
    """A figure for each measurement: the pairs of raters who differ most, and the algorithms."""
    most_pairs = int(np.clip(_MOST_PLOTS // len(found.agreement), 1, _ACROSS))
    drawn = [x for x in found.agreement.values() if x.pairs or x.algorithms][:_MOST_PLOTS]
    return [_figure(f"bland-altman-{n}", x, most_pairs) for n, x in enumerate(drawn, 1)]


def limits_figure(agreement: MeasurementAgreement, limits: Limits) -> Drawing:
    """One plot by itself."""
    axes = Figure((WIDTH / 2, 3.2), facecolor="white").add_subplot()
    draw_limits(axes, agreement, limits)
    return Drawing.of("bland-altman", f"{agreement.name}: a Bland-Altman plot.", axes)


def _figure(key: str, agreement: MeasurementAgreement, most_pairs: int) -> Drawing:
    raters = widest_pairs(agreement, most_pairs)
    pairs = [*raters, *agreement.algorithms[:_MOST_ALGORITHMS]]
    rows = -(-len(pairs) // _ACROSS)
    figure = Figure((WIDTH, 2.7 * rows), facecolor="white")
    figure.subplots_adjust(0.08, 0.18 / rows, 0.98, 1 - 0.1 / rows, 0.3, 0.5)
    for place, limits in enumerate(pairs):
        # One failed fit would squash the raters' plots, so an algorithm has its own scale.
        alike = figure.axes[0] if 0 < place < len(raters) else None
        axes = figure.add_subplot(rows, _ACROSS, place + 1, sharex=alike, sharey=alike)
        draw_limits(axes, agreement, limits)
    caption = (
        f"{agreement.name}: Bland-Altman plots, with the bias and the limits of agreement. A point "
        "is one image, with each rater's rounds averaged; the limits are for single labellings."
    )
    if len(agreement.pairs) > most_pairs:
        caption += " Of the raters, those who differ most."
    if len(agreement.algorithms) > _MOST_ALGORITHMS:
        caption += f" Of the algorithms, the first {_MOST_ALGORITHMS}."
    return Drawing.of(key, caption, axes)


def draw_limits(axes: Axes, agreement: MeasurementAgreement, limits: Limits) -> None:
    """Each image's difference against the two's mean, with the bias and the limits."""
    means, differences = agreement.differences(limits)
    many = len(means) > _MOST_VECTOR_POINTS
    axes.plot(means, differences, "o", color=BLUE, markersize=3, alpha=0.6, rasterized=many)
    axes.axhline(0, color="0.8", linewidth=0.8, zorder=0)
    axes.axhline(limits.bias, color=VERMILION, linewidth=1.2)
    for limit in (limits.low, limits.high):
        axes.axhline(limit, color=VERMILION, linewidth=1, linestyle="--")
    unit = f" ({agreement.unit})" if agreement.unit else ""
    axes.set_title(" less ".join(label(name, 16) for name in limits.raters), **AS_TEXT)
    axes.set_xlabel(f"mean {label(agreement.name, 24)}{unit}", **AS_TEXT)
    axes.set_ylabel(f"difference{unit}", **AS_TEXT)
    axes.spines[["top", "right"]].set_visible(False)
    axes.locator_params(nbins=4)
    axes.tick_params(labelsize=8)
