"""The fitters beside menpofit and dlib on imm320, on one thread and with default settings."""

import argparse
import json
import os
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import aam
from aam.arrays import Array, Floats, Ints
from aam.fitters.crop import crop_for
from aam.fitters.descent import REGULATED, SIMULTANEOUS, Method, iterate
from aam.fitters.levels import Levels, train_levels
from aam.progress import silent
from aam.training_set import read_training_set
from annotate.fitting.batch import fit_files
from annotate.fitting.targets import find_targets
from benchmarks.datasets import Part, fresh_starts, given_starts, load
from benchmarks.measuring import fit_all, in_own_process, pixel_errors, print_markdown
from benchmarks.peers import ONE_THREAD, ask_peer

MERCIERS_SIZE = {"pixels": 9268, "shape_modes": 20, "appearance_modes": 30}
"""With the pose's four parameters, n = 24."""
FRESH_STARTS, DLIB_BOXES = 50, 120
"""For each image."""
MENPOFIT = {
    "Simultaneous": {"scales": [1], "n_shape": [20], "n_appearance": [30]},
    "Alternating": {"scales": [0.5, 1], "n_shape": [3, 20], "n_appearance": [30, 150]},
}
Row = tuple[str, str, str, str]


@dataclass
class Run:
    train: Part
    test: Part
    predictor: Path
    details: list[list[str]]

    @cached_property
    def model(self) -> aam.Model:
        return aam.train(self.train.images(), self.train.shapes, subjects=self.train.subjects)

    @cached_property
    def starts(self) -> dict[str, tuple[Ints, Floats]]:
        fresh = np.concatenate(fresh_starts(self.train, self.test, FRESH_STARTS, seed=2))
        which = np.arange(len(fresh)) // FRESH_STARTS
        return {"given": given_starts(self.test), "fresh": (which, fresh)}

    def dlib_training(self) -> float:
        """Train the predictor unless it is there, and give the seconds that its training took."""
        record = self.predictor.with_suffix(".seconds")
        if not self.predictor.exists():
            answer = ask_peer(
                "train_dlib",
                images=self.train.images(),
                shapes=self.train.shapes,
                starts=fresh_starts(self.train, self.train, DLIB_BOXES, seed=1),
                predictor=str(self.predictor),
            )
            record.write_text(str(answer["seconds"]))
        return json.loads(record.read_text())

    def record(self, name: str, kind: str, fits: dict[str, Array]) -> tuple[float, float, float]:
        """The mean error, the share that ended closer than it began, and the median ms."""
        which, starts = self.starts[kind]
        truths = self.test.shapes[which]
        errors = pixel_errors(fits["shapes"], truths)
        converged = np.mean(errors < pixel_errors(starts, truths))
        ms = 1000 * np.median(fits["seconds"])
        flagged = f"{fits['flagged'].mean():.2%}" if "flagged" in fits else ""
        figures = [f"{errors.mean():.3f}", f"{converged:.2%}", flagged, f"{ms:.3g}"]
        self.details.append([name, f"{len(errors):,} {kind}", *figures])
        return errors.mean(), converged, ms

    def ours(self, fitter: str, kind: str) -> tuple[float, float, float]:
        fits = fit_all(self.model, fitter, self.test.images(), *self.starts[kind])
        return self.record(fitter, kind, fits)

    def dlib(self, kind: str) -> tuple[float, float, float]:
        self.dlib_training()
        which, starts = self.starts[kind]
        given = {"images": self.test.images(), "which": which, "starts": starts}
        return self.record(
            "dlib", kind, ask_peer("fit_dlib", predictor=str(self.predictor), **given)
        )


def row(what: str, target: str, measured: str, met: object) -> Row:
    return what, target, measured, "yes" if met else "**no**"


def iteration(run: Run) -> Iterator[Row]:
    images, shapes = run.train.images(), run.train.shapes
    data, settings = read_training_set(images, shapes), aam.Settings(**MERCIERS_SIZE)
    for _ in range(2):
        levels = train_levels(data, settings, silent)
        pixels = len(levels.levels[-1].appearance.mean)
        settings = replace(settings, pixels=settings.pixels * MERCIERS_SIZE["pixels"] // pixels)
    starts = fresh_starts(run.train, run.train, 1, seed=3)[:20, 0]
    peer = ask_peer(
        "iterate_menpofit", images=images, shapes=shapes, starts=starts, **MERCIERS_SIZE
    )
    theirs = 1000 * np.median(peer["seconds"])
    times = [
        [_iteration_ms(levels, image, start, method) for method in (SIMULTANEOUS, REGULATED)]
        for _ in range(5)
        for image, start in zip(images, starts, strict=False)
    ]
    simultaneous, regulated = np.median(times, 0)
    yield row(
        f"simultaneous iteration, N={pixels:,}, n=24, m=30",
        "40 times menpofit's",
        f"{simultaneous:.3f} ms against {theirs:.2f} (N={peer['pixels']:,}): "
        f"{theirs / simultaneous:.1f} times",
        theirs / simultaneous >= 40,
    )
    yield row(
        "regulated iteration, same size",
        "50 times, and faster than ours",
        f"{regulated:.3f} ms: {theirs / regulated:.1f} times; "
        f"{simultaneous / regulated:.2f} times ours",
        theirs / regulated >= 50 and regulated < simultaneous,
    )


def _iteration_ms(levels: Levels, image: Array, start: Floats, method: Method) -> float:
    level, parameters, taken = levels.levels[-1], levels.shape.project(start), []
    seen = crop_for(image, level.appearance.frame, parameters)
    for count in (1, 21):
        exactly, began = replace(method, iterations=count, settled=0), time.perf_counter()
        trace, _ = iterate(levels.shape, level, seen.pixels, seen.enter(parameters), exactly)
        taken.append(time.perf_counter() - began)
        assert len(trace) == count
    return 1000 * (taken[1] - taken[0]) / 20


def accuracy(run: Run) -> Iterator[Row]:
    for fitter, most, least in (
        ("simultaneous", 2.7, 0.99),
        ("regulated", 3.0, 0.99),
        ("iebm", 2.2, 0.9992),
    ):
        for kind, (which, _) in run.starts.items():
            error, converged, ms = run.ours(fitter, kind)
            yield row(
                f"{fitter}, from {len(which):,} {kind} starts",
                f"{most} px, {100 * least:g}% converged",
                f"{error:.3f} px, {converged:.2%}",
                error <= most and converged >= least,
            )
    *_, theirs = run.dlib("fresh")
    yield row(
        "iebm, a whole fit",
        "twice as fast as dlib",
        f"{ms:.3f} ms against {theirs:.3f}: {theirs / ms:.2f} times",
        theirs / ms >= 2,
    )
    run.dlib("given")
    run.ours("cascade", "given")


def training(run: Run) -> Iterator[Row]:
    theirs = run.dlib_training()
    # Compiling the kernels happens once in an installation, and is no part of training.
    aam.train(run.train.images()[:24], run.train.shapes[:24], ["iebm"])
    ours, memory = in_own_process(_train_iebm, run.train)
    yield row(
        "iebm, all of `train` with the choice of C",
        "10 times faster than dlib, under 1 GB",
        f"{ours:.1f} s of CPU against {theirs:.0f}: {theirs / ours:.1f} times; {memory:.2f} GB",
        theirs / ours >= 10 and memory < 1,
    )


def _train_iebm(train: Part) -> float:
    images, began = train.images(), time.process_time()
    aam.train(images, train.shapes, ["iebm"], subjects=train.subjects)
    return time.process_time() - began


def batch(run: Run) -> Iterator[Row]:
    model, targets, seconds = run.model, find_targets(run.test.paths), {}
    with tempfile.TemporaryDirectory() as folder:
        fit_files(model, targets[:4], Path(folder, "fits.csv"))
        for threads in "1221":
            os.environ["OMP_NUM_THREADS"], began = threads, time.perf_counter()
            fit_files(model, targets, Path(folder, "fits.csv"))
            seconds[threads] = min(time.perf_counter() - began, seconds.get(threads, np.inf))
    one, two = seconds.values()
    yield row(
        f"batch of {len(targets)} files with no starts, on two cores",
        "1.7 times one core",
        f"{two:.2f} s against {one:.2f}: {one / two:.2f} times",
        one / two >= 1.7,
    )


def menpofit(run: Run) -> Iterator[Row]:
    """Its accuracy and whole fits, which no target names."""
    which, starts = run.starts["given"]
    given = {"images": run.train.images(), "shapes": run.train.shapes, "which": which}
    given |= {"test_images": run.test.images(), "starts": starts}
    for name, model in MENPOFIT.items():
        fits = ask_peer("fit_menpofit", algorithm=name, **model, **given)
        run.record(f"menpofit {name.lower()}, {len(model['scales'])}-scale", "given", fits)
    yield from ()


def main() -> None:
    parts = {part.__name__: part for part in (iteration, accuracy, training, batch, menpofit)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument(
        "--dlib", type=Path, help="Reuse this predictor, or train and keep it here."
    )
    options = parser.parse_args()
    os.environ.update(ONE_THREAD)
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        run = Run(*load("imm320"), options.dlib or Path(folder, "dlib.dat"), [])
        if run.predictor.exists():
            print("dlib's predictor, and so its training time, are from an earlier run.")
        rows = (found for name in options.only for found in parts[name](run))
        print_markdown(("on imm320", "target", "measured", "met"), rows)
    if run.details:
        header = ("fitter", "starts", "error, px", "converged", "flagged", "median ms per fit")
        print_markdown(header, run.details)


if __name__ == "__main__":
    main()
