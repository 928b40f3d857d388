"""The report's charts: spread by landmark, scores with their intervals, and the error curves."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from aam.arrays import evenly
from annotate.agreement import Agreement
from annotate.colours import BLUE, GREY, SKY, VERMILION, algorithm_colours
from annotate.labels import ALGORITHM
from annotate.report.drawing import AS_TEXT, Drawing, label, new_axes
from annotate.scores import Score, Scores
from annotate.scores.headings import TITLES
from annotate.scores.measures import HUMAN
from annotate.scores.uncertainty import stated_points, with_ellipses

_MOST_ROWS = 40
_MOST_CURVES = 15


def spreads(found: Agreement) -> Drawing | None:
    total = np.linalg.norm(found.landmarks.total, axis=1)
    within = np.linalg.norm(found.landmarks.within, axis=1)
    known = np.isfinite(total).sum()
    if not known:
        return None
    order = np.argsort(-total)[: min(known, _MOST_ROWS)]
    axes = _rows([found.truth.labels.landmarks[v] for v in order])
    places = np.arange(len(order))
    axes.barh(places, total[order], 0.75, color=SKY, label="one labelling")
    if np.isfinite(within).any():
        axes.barh(places, within[order], 0.35, color=BLUE, label="within a rater")
        axes.legend(frameon=False, fontsize=9, loc="lower right")
    axes.set_xlabel("radial standard deviation, in pixels at the mean pose")
    which = f"The {len(order)} vaguest landmarks" if known > len(order) else "The landmarks"
    return Drawing.of("spreads", f"{which}, the least well defined first.", axes)


def intervals(scores: Scores) -> Drawing | None:
    results = [r for r in scores.results if np.isfinite(r.leading.mean)]
    if not results:
        return None
    results.sort(key=lambda result: result.leading.mean)
    people = [result for result in results if result.kind != ALGORITHM]
    spaced = evenly(len(people), _MOST_ROWS)
    sample = {people[place] for place in spaced}
    results = [result for result in results if result.kind == ALGORITHM or result in sample]
    axes = _rows([r.label if r.complete else f"{r.label} *" for r in results])
    estimates = np.array([result.leading for result in results])
    colours = [VERMILION if result.kind == ALGORITHM else BLUE for result in results]
    places = np.arange(len(results))
    axes.hlines(places, estimates[:, 1], estimates[:, 2], colours, linewidth=1.2)
    axes.scatter(estimates[:, 0], places, 18, colours)
    # One wild rater must not squeeze everyone else against the axis.
    longest = min(np.nanmax(estimates), 6 * np.median(estimates[:, 0]))
    axes.set_xlim(0, 1.05 * longest or 1)
    for place in np.flatnonzero(estimates[:, 0] > longest).tolist():
        note = f"{estimates[place, 0]:.1f} →"
        axes.text(longest, place, note, ha="right", va="center", backgroundcolor="white", **AS_TEXT)
    axes.grid(axis="x", color="#EEEEEE")
    axes.set_axisbelow(True)
    axes.set_xlabel(f"mean error, {TITLES[scores.measure]} ({scores.truth.protocol} protocol)")
    caption = "Mean errors with 95% intervals: people in blue, algorithms in orange."
    if len(sample) < len(people):
        caption += (
            f" {len(sample)} of the {len(people)} people are shown, evenly from best to worst."
        )
    if not all(result.complete for result in results):
        caption += " * marks a row that misses points or images."
    return Drawing.of("intervals", caption, axes)


def error_curves(scores: Scores) -> Drawing | None:
    """As in the AUC, a labelling that leaves a point out is within no error."""
    if not any(len(result.curve_errors) for result in scores.results):
        return None
    axes = new_axes(4.2)
    limits = np.linspace(0, scores.options.failure_at, 300)
    named = []

    def curve(results: list[Score], name: str | None, **style: Any) -> None:
        if len(errors := np.concatenate([[], *(result.curve_errors for result in results)])):
            shares = np.searchsorted(np.sort(errors), limits, "right") / len(errors)
            (line,) = axes.plot(limits, shares, **style)
            if name:
                named.append((line, name))

    people = [result for result in scores.results if result.kind == HUMAN]
    for result in people[:: 1 + len(people) // 200]:
        curve([result], None, color=GREY, linewidth=0.6, alpha=0.6 if len(people) < 30 else 0.2)
    curve(people, "all raters", color="black", linewidth=1.8)
    others = [result for result in scores.results if result.kind != HUMAN]
    styles = _styles(scores)
    for result in others[:_MOST_CURVES]:
        curve([result], result.label, **styles[result])
    _legend(axes, named, "lower right")
    axes.set(xlim=(0, scores.options.failure_at), ylim=(0, 1.01))
    axes.set(xlabel="normalised mean error", ylabel="labellings within it")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    caption = f"Cumulative error curves, normalised by {scores.normaliser}. Each rater is in grey."
    if len(others) > _MOST_CURVES:
        caption += f" Of the other {len(others):,} rows, the first {_MOST_CURVES} are drawn."
    return Drawing.of("error-curves", caption, axes)


def coverage_curves(scores: Scores) -> Drawing | None:
    """Whether the algorithms' own ellipses hold as many points as they claim."""
    stated = with_ellipses(stated_points(scores))[:_MOST_CURVES]
    if not stated:
        return None
    axes, styles, levels = new_axes(3.6), _styles(scores), np.linspace(0.01, 0.99, 25)
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
    named = []
    for points in stated:
        held = [np.nanmean(points.held(level)) for level in levels]
        named.append((axes.plot(levels, held, **styles[points.result])[0], points.result.label))
    _legend(axes, named, "upper left")
    axes.set(xlim=(0, 1), ylim=(0, 1.01), xlabel="the ellipse claims", ylabel="and it holds")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    caption = "How often an algorithm's own ellipses hold the truth. Under the line it is too sure."
    return Drawing.of("coverage-curves", caption, axes)


def giving_up_curves(scores: Scores) -> Drawing | None:
    """The error as the least confident points are given up."""
    curves = {p.result: both for p in stated_points(scores) if len((both := p.giving_up())[0])}
    if not curves:
        return None
    axes, styles, named = new_axes(3.6), _styles(scores), []
    given_up = np.linspace(0, 0.95, 96)
    for result, (own, best) in list(curves.items())[:_MOST_CURVES]:
        kept = np.maximum(np.round((1 - given_up) * len(own)).astype(int), 1) - 1
        named.append((axes.plot(given_up, own[kept], **styles[result])[0], result.label))
        axes.plot(given_up, best[kept], ":", color=styles[result]["color"], linewidth=1)
    _legend(axes, named, "lower left")
    axes.set(xlim=(0, 0.95), ylim=(0, None), xlabel="points given up, the least confident first")
    axes.set_ylabel(f"mean error of the rest, {TITLES[scores.yardsticks.unit]}")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    caption = "The error as points are given up. Dotted is the best possible: the worst go first."
    return Drawing.of("giving-up-curves", caption, axes)


def _styles(scores: Scores) -> dict[Score, dict[str, Any]]:
    """An algorithm has one colour in every figure, and its further rows differ in their dashes."""
    others = [result for result in scores.results if result.kind != HUMAN]
    colours = algorithm_colours(dict.fromkeys(result.name for result in others))
    dashes: dict[str, Iterator[str]] = defaultdict(lambda: cycle(("-", "--", "-.")))
    return {
        r: {"color": colours[r.name], "linestyle": next(dashes[colours[r.name]])} for r in others
    }


def _legend(axes: Axes, named: Sequence[tuple[Line2D, str]], place: Any) -> None:
    # Named afterwards, since a legend drops names that begin with an underscore.
    legend = axes.legend([line for line, _ in named], ["-"] * len(named), frameon=False, loc=place)
    for text, (_, name) in zip(legend.get_texts(), named, strict=True):
        text.set(text=label(name), **AS_TEXT)


def _rows(names: Sequence[str]) -> Axes:
    axes = new_axes(0.8 + 0.21 * len(names))
    axes.set_yticks(range(len(names)), [label(name) for name in names], **AS_TEXT)
    axes.set_ylim(len(names) - 0.4, -0.6)
    return axes
