"""An evaluation as figures, and saving them with its tables."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter, PercentFormatter

from aam.arrays import Floats
from aam.files import FilePath
from aam.outputs import Content, Output
from annotate.colours import GREY, algorithm_colours
from annotate.evaluation.tables import bounds_table, evaluation_tables, trials_table
from annotate.evaluation.trials import Evaluation
from annotate.report.drawing import Drawing, new_axes
from annotate.scores.distances import mean_of_known
from annotate.scores.headings import TITLES

EVALUATION_OUTPUT = Output("an evaluation", (".svg", ".csv"))
_FILES = (
    *(f"{chart}.svg" for chart in ("time", "errors", "convergence", "bounds")),
    *(f"{table}.csv" for table in ("fitters", "raters", "bounds", "caveats", "fits")),
)
_BINS = 40


class Chart(NamedTuple):
    key: str
    caption: str
    axes: Axes


def evaluation_charts(found: Evaluation) -> list[Chart]:
    charts = [_error_against_time(found), _histogram(found), _convergence(found)]
    return [*charts, _bounds(found)] if len(found.bounds) else charts


def check_evaluation_folder(folder: FilePath, overwrite: bool = False) -> None:
    """Refuse now what `save_evaluation` would refuse after the long work."""
    EVALUATION_OUTPUT.check_folder(folder)
    for name in _FILES if Path(folder).is_dir() else ():
        EVALUATION_OUTPUT.check(Path(folder, f"evaluation-{name}"), overwrite)


def save_evaluation(found: Evaluation, folder: FilePath, overwrite: bool = False) -> None:
    """Save each plot as SVG, and as CSV each table and every fit.

    Parameters
    ----------
    found : Evaluation
    folder : str or path
        Is made if need be. The files' names begin with ``evaluation-``.
    overwrite : bool
        Replace files that are not an earlier evaluation's.
    """
    files: dict[Path, Content] = {}
    for chart in evaluation_charts(found):
        files[Path(folder, f"evaluation-{chart.key}.svg")] = [Drawing.of(*chart).svg]
    for table in (*evaluation_tables(found), trials_table(found)):
        files[Path(folder, f"evaluation-{table.key}.csv")] = table.csv()
    EVALUATION_OUTPUT.write_all(files, overwrite)


def mean_error_at(found: Evaluation, fitter: str, seconds: Floats) -> Floats:
    """Over all fits, each of which stays where it ended."""
    errors = [
        getattr(trial, found.measure)[np.searchsorted(trial.seconds, seconds, "right") - 1]
        for trial in found.trials[fitter]
    ]
    return mean_of_known(np.array(errors), 0)


def _error_against_time(found: Evaluation) -> Chart:
    times = [t.seconds[1:] for trials in found.trials.values() for t in trials]
    first, last = np.quantile(np.concatenate([[1e-3], *times]), (0.002, 1))
    seconds = np.geomspace(max(first / 2, 1e-6), 1.5 * last, 300)
    axes = _axes("time, ms", f"mean error, {TITLES[found.measure]}")
    for fitter, colour in algorithm_colours(found.trials).items():
        axes.plot(1000 * seconds, mean_error_at(found, fitter, seconds), color=colour, label=fitter)
    caption = "The mean error as the fits proceed. Each stays where it ended."
    low, mean, high = found.raters
    if np.isfinite(mean):
        axes.axhspan(low, high, color=GREY, alpha=0.25, linewidth=0, label="raters, best to worst")
        axes.axhline(mean, color="black", linewidth=0.8, linestyle="--", label="raters' mean")
    axes.set(xscale="log", yscale="log", xlim=1000 * seconds[[0, -1]])
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 1.5, 2, 3, 5, 7)))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FormatStrFormatter("%g"))
        axis.set_minor_formatter(NullFormatter())
    axes.legend(frameon=False, fontsize=9)
    return Chart("time", caption, axes)


def _histogram(found: Evaluation) -> Chart:
    errors = {fitter: found.final_errors(fitter, found.measure) for fitter in found.trials}
    pooled = np.nan_to_num(np.concatenate(list(errors.values())), nan=np.inf)
    limit = min(pooled.max(), 4 * np.median(pooled))
    edges = np.linspace(0, limit if 0 < limit < np.inf else 1, _BINS + 1)
    axes = _axes(f"final error, {TITLES[found.measure]}", "fits")
    for fitter, colour in algorithm_colours(found.trials).items():
        own = errors[fitter]
        shares = np.histogram(np.fmin(own, edges[-1]), edges)[0] / len(own)
        axes.stairs(shares, edges, color=colour, linewidth=1.5, label=fitter)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(frameon=False, fontsize=9)
    return Chart("errors", "The final errors. The last bin holds all larger ones too.", axes)


def _convergence(found: Evaluation) -> Chart:
    rates = [np.mean([trial.converged for trial in own]) for own in found.trials.values()]
    axes = _axes("", "fits that converged")
    colours = algorithm_colours(found.trials)
    bars = axes.bar(list(colours), rates, 0.6, color=list(colours.values()))
    axes.bar_label(bars, fmt="{:.2%}", fontsize=9)
    axes.set_ylim(0, 1.08)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return Chart("convergence", "The share of fits that ended closer than they began.", axes)


def _bounds(found: Evaluation) -> Chart:
    table = bounds_table(found)
    stages, *curves, _ = table.columns
    axes = _axes("stage", "point-to-point error, in radii")
    axes.plot(found.bounds.T, color=GREY, linewidth=0.5)
    own = algorithm_colours(["iebm"])["iebm"]
    for curve, colour, line in zip(curves, ("black", own, own), ("o--", "o-", "o:"), strict=True):
        axes.plot(curve.values, line, color=colour, markersize=3, label=curve.title)
    axes.set(xticks=stages.values, ylim=(0, None))
    axes.legend(frameon=False, fontsize=9)
    return Chart("bounds", "IEBM's bound by stage (each fold's in grey), and its fits.", axes)


def _axes(across: str, up: str) -> Axes:
    axes = new_axes(4.2)
    axes.set(position=(0.1, 0.16, 0.87, 0.8), xlabel=across, ylabel=up)
    return axes
