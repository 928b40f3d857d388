"""An evaluation as tables."""

from collections.abc import Callable

import numpy as np

from aam.arrays import Floats
from annotate.evaluation.trials import Evaluation, Trial
from annotate.scores.bootstrap import mean_error
from annotate.scores.headings import TITLES
from annotate.tables import Column, Table
from annotate.text.wording import counted

_STARTS = {
    "none": "with no start given",
    "true-pose": "from the mean shape at the true pose",
    "displaced": "from displaced starts",
}


def evaluation_tables(found: Evaluation) -> list[Table]:
    """Sum an evaluation up.

    Parameters
    ----------
    found : Evaluation

    Returns
    -------
    list of Table
        ``fitters``, and then ``raters``, ``bounds`` and ``caveats`` where there are any.
    """
    tables = fitters_table(found), raters_table(found), bounds_table(found), caveats_table(found)
    return [table for table in tables if len(table)]


def caveats_table(found: Evaluation) -> Table:
    kinds = Column("kind", "kind", [caveat.kind for caveat in found.caveats])
    texts = Column("text", "caveat", [caveat.text for caveat in found.caveats])
    return Table("caveats", "Caveats", "What was left out or assumed.", (kinds, texts))


def description(found: Evaluation) -> str:
    plan, images = found.plan, found.images
    folds = 1 + max(trials[-1].fold for trials in found.trials.values())
    test = {"known": "Known-image", "k-fold": f"{folds}-fold"}.get(plan.test, "Leave-one-out")
    subjects = counted(len(np.unique(found.subjects[images])), "subject")
    return (
        f"{test} test on {counted(len(images), 'image')} of {subjects}, {_STARTS[plan.start]}; "
        f"{plan.protocol} protocol."
    )


def fitters_table(found: Evaluation) -> Table:
    def each(summary: Callable[[Floats], float], value: Callable[[Trial], float]) -> list[float]:
        return [summary(np.array(list(map(value, trials)))) for trials in found.trials.values()]

    def errors(measure: str) -> Column:
        estimates = [
            mean_error(found.final_errors(name, measure), found.subjects[[t.image for t in trials]])
            for name, trials in found.trials.items()
        ]
        return Column(measure, TITLES[measure], estimates, ".2f")

    start = "the mean shape's usual place" if found.plan.start == "none" else "its start"
    return Table(
        "fitters",
        "Fitters",
        f"{description(found)} Mean errors with 95% intervals, flagged fits included. A fit has "
        f"converged if it ends closer to the truth than {start}.",
        (
            Column("fitter", "fitter", list(found.trials)),
            Column("fits", "fits", [len(trials) for trials in found.trials.values()], ",d"),
            errors("mahalanobis"),
            errors("pixels"),
            Column("median_pixels", "median px", each(np.median, lambda t: t.pixels[-1]), ".2f"),
            Column("start_pixels", "start px", each(np.mean, lambda t: t.pixels[0]), ".2f"),
            Column("converged", "converged", each(np.mean, lambda t: t.converged), ".2%"),
            Column("flagged", "flagged", each(np.mean, lambda t: t.flagged), ".1%"),
            Column("ms", "ms", each(np.median, lambda t: 1000 * t.seconds[-1]), ".2f"),
        ),
    )


def raters_table(found: Evaluation) -> Table:
    raters = found.raters
    return Table(
        "raters",
        "Raters",
        f"Each image's best, mean and worst labelling ({TITLES[found.measure]}), averaged over "
        "the tested images.",
        tuple(
            Column(name, name, [value] if np.isfinite(raters).all() else [], ".2f")
            for name, value in zip(("minimum", "mean", "maximum"), raters, strict=True)
        ),
    )


def bounds_table(found: Evaluation) -> Table:
    bounds = found.bounds.mean(0) if len(found.bounds) else np.empty(0)
    tested = [
        trial.radii[-len(bounds) :]
        for trial in found.trials.get("iebm", ())
        if len(trial.pixels) >= len(bounds)
    ]
    errors = np.array(tested) if tested else np.full((1, len(bounds)), np.nan)
    return Table(
        "bounds",
        "IEBM's bounds",
        "The bound on the training samples' point-to-point error after each stage, averaged over "
        "the folds, beside the tested fits. All are distances from the nearest shape that the "
        "model can take, as shares of its radius.",
        (
            Column("stage", "stage", range(len(bounds)), "d"),
            Column("bound", "bound", bounds, ".3f"),
            Column("mean", "tested mean", errors.mean(0), ".3f"),
            Column("worst", "tested worst", errors.max(0), ".3f"),
            Column("within", "within the bound", (errors <= bounds).mean(0), ".1%"),
        ),
    )


def trials_table(found: Evaluation) -> Table:
    fitters = [name for name, trials in found.trials.items() for _ in trials]
    trials = [trial for own in found.trials.values() for trial in own]
    values: dict[str, Callable[[Trial], object]] = {
        "image": lambda t: found.truth.labels.images[t.image],
        "fold": lambda t: t.fold + 1,
        "start_pixels": lambda t: t.pixels[0],
        "pixels": lambda t: t.pixels[-1],
        "mahalanobis": lambda t: t.mahalanobis[-1],
        "converged": lambda t: t.converged,
        "flagged": lambda t: t.flagged,
        "ms": lambda t: 1000 * t.seconds[-1],
    }
    columns = (Column(key, key, list(map(value, trials))) for key, value in values.items())
    return Table(
        "fits", "Fits", description(found), (Column("fitter", "fitter", fitters), *columns)
    )
