"""The Fit tab's plots of one image: the error, the residual and IEBM's bound."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from aam.arrays import Floats
from annotate.scores.headings import TITLES
from napari_truemark.widgets.plot import Graph, Series

if TYPE_CHECKING:
    from annotate.evaluation.one_image import Run

BY_ITERATION, BY_TIME, RESIDUAL, BOUND = "By iteration", "By time", "Residual", "Bound"
ABOUT = {
    BY_ITERATION: "Each fitter's distance from the truth after each of its steps. The grey band "
    "runs from the best rater on this image to the worst. The two descents go from coarse to "
    "fine, and may jump where a level begins.",
    BY_TIME: "The same against the clock, as in Mercier et al.'s figure 4. Play is then a race.",
    RESIDUAL: "How much of the image under the shape the model cannot make. The simultaneous and "
    "regulated fitters shrink it, which need not bring them nearer the truth.",
    BOUND: "IEBM's error bound: the error that nearly all its training samples were within after "
    "each stage, from the nearest shape that the model can take. A new image may exceed it.",
}
_ALL_HIDDEN = "Tick a fitter to see it."


def graph_of(
    view: str,
    runs: "Sequence[Run]",
    colours: Mapping[str, str],
    measure: str,
    raters: Mapping[str, Floats],
) -> Graph:
    """view: a key of `ABOUT`. raters: their best, mean and worst error in each measure."""
    if view == BOUND:
        return _bound(runs, colours)
    by_time = view == BY_TIME
    across = "time, ms" if by_time else "iteration"

    def series(run: "Run", values: Floats) -> Series:
        return Series(run.moments(by_time), values, colours[run.fit.fitter])

    if view == RESIDUAL:
        lines = [series(run, 100 * run.textures.residual) for run in runs]
        return Graph(lines, across, "% of the contrast", log_x=True, empty=_ALL_HIDDEN)
    return Graph(
        [series(run, run.errors[measure]) for run in runs if measure in run.errors],
        across,
        TITLES.get(measure, ""),
        log_x=True,
        log_y=True,
        whole_x=not by_time,
        stairs=by_time,
        band=raters.get(measure),
        band_name="raters",
        empty="This image has no ground truth, so only its residual is known."
        if runs
        else _ALL_HIDDEN,
    )


def _bound(runs: "Sequence[Run]", colours: Mapping[str, str]) -> Graph:
    bound = next((run.bound for run in runs if run.bound is not None), None)
    if bound is None:
        return Graph(empty="Only iebm has a bound. Train it, and tick it.")
    stages = np.arange(len(bound.promised), dtype=float)
    lines = [Series(stages, bound.promised, name="bound")]
    if bound.reached is not None:
        lines.append(Series(stages, bound.reached, colours["iebm"]))
    return Graph(lines, "IEBM's stage", "px", log_y=True)
