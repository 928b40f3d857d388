"""How near the snap comes to the sample's margin, and what a curve costs in a large study."""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

import aam
from annotate import Labels, Session, ground_truth, measure, open_study, train_study
from annotate.geometry.splines import evenly_spaced, spline
from annotate.labelling.tracing import distances_from
from benchmarks.measuring import print_markdown
from truemark_sample import copy_sample, draw


def snapped(folder: Path, clicks: int, scatter: float) -> list[str]:
    """On every wing: both ends placed on the margin, and clicks scattered about it between them."""
    session, random = Session(open_study(folder), f"{clicks} {scatter}"), np.random.default_rng(0)
    (curve,) = session.study.template.curves
    before, after, seconds = [], [], []
    while session.task is not None and session.task.round == 1:
        margin = draw.true_margin(draw.wings()[draw.IMAGES.index(session.image.name)])
        start, *between, end = evenly_spaced(margin, clicks + 2)
        session.move(curve.points[0], start)
        session.move(curve.points[-1], end)
        session.trace(curve, between + random.normal(0, scatter, (clicks, 2)))
        before.append(
            distances_from(margin, spline(np.array([start, *session.handles(curve), end])))
        )
        seconds.append(cpu_seconds(lambda: session.snap(curve), 1))
        drawn = evenly_spaced(spline(np.array([start, *session.handles(curve), end])), 200)
        after.append(distances_from(margin, drawn))
        session.finish()
    figures = np.max(before), np.mean(after), np.max(after), np.median(seconds)
    return [str(clicks), str(scatter), *(f"{figure:.2f}" for figure in figures)]


def cpu_seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return float(np.median(times))


def enlarged(labels: Labels, images: int) -> Labels:
    """The sample's labellings over and over."""
    copies = -(-images // len(labels.images))
    rows = np.tile(np.arange(len(labels)), copies)
    image = labels.image[rows] + len(labels.images) * np.repeat(np.arange(copies), len(labels))
    return Labels.of(
        [f"{number}.jpg" for number in range(copies * len(labels.images))],
        labels.landmarks,
        labels.points[rows],
        image,
        labels.rater[rows],
        round=labels.round[rows],
        curves=labels.curves,
        measurements=labels.measurements,
    )


def costs(folder: Path, images: int) -> Iterator[list[str]]:
    """The same 25 points as plain landmarks, and with ten of them as a curve."""
    study = open_study(folder)
    labels, (curve,) = enlarged(study.labels(), images), study.template.curves
    plain, session = replace(labels, curves=()), Session(study, "clicking")
    shape = draw.true_points()[draw.IMAGES.index(session.image.name)]
    for xy in shape:
        session.place(xy)
    model, pixels = train_study(study, fitters=["cascade"]), study.pixels(session.image.name)
    refit, one, whole = aam.refitter(model, pixels, shape), shape * np.nan, shape * np.nan
    one[0], whole[list(curve.points)] = shape[0], shape[list(curve.points)]
    handles, truths = shape[list(curve.sliding[::3])], (ground_truth(plain), ground_truth(labels))
    jobs: dict[str, tuple[Callable[[], object], Callable[[], object], int]] = {
        "A click": (lambda: session.move(0, shape[0]), lambda: session.trace(curve, handles), 99),
        "A refit": (lambda: refit(one), lambda: refit(whole), 99),
        "The ground truth": (lambda: ground_truth(plain), lambda: ground_truth(labels), 5),
        "Measuring": (
            lambda: measure(None, truth=truths[0]),
            lambda: measure(None, truth=truths[1]),
            3,
        ),
    }
    for name, (*sides, repeats) in jobs.items():
        yield [name, *(f"{1000 * cpu_seconds(side, repeats):.1f}" for side in sides)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=5000, help="Each has six labellings.")
    images = parser.parse_args().images
    with tempfile.TemporaryDirectory() as scratch:
        first, second = (copy_sample(Path(scratch, name)) for name in ("snap", "costs"))
        print_markdown(
            ("Clicks", "Their sd, px", "Worst before", "Mean after", "Worst after", "CPU s"),
            (snapped(first, *case) for case in ((2, 1.5), (4, 3.0))),
        )
        print_markdown(("CPU ms", "Without a curve", "With"), costs(second, images))
