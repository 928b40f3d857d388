"""The cascade with default settings: accuracy through the command line, ellipses, flags, speed."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from threadpoolctl import threadpool_limits

import aam
from aam.arrays import Array, Floats, Mask
from aam.fitters.cascade.confidence import CHI_SQUARE
from benchmarks.datasets import folder_of, load
from benchmarks.fitters import Row, Run, row
from benchmarks.measuring import pixel_errors, print_markdown

SETS = ("ceph", "imm320", "fly_wings")
TURNS_EACH = 4


def truemark(*arguments: object) -> str:
    command = [Path(sys.executable).with_name("truemark"), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return done.stdout


@dataclass(frozen=True)
class Scratch:
    """A scratch folder, in which each study and model is made once."""

    folder: Path
    dlib: Path

    def study(self, name: str, source: Path) -> Path:
        study = self.folder / f"{name}-study"
        if not study.exists():
            truemark("new", study, "--images", source)
            truemark("import", study, source / "labels.csv")
        return study

    def model(self, name: str, images: str = "train.txt") -> Path:
        model, source = self.folder / f"{name}-{images}.h5", folder_of(name)
        if not model.exists():
            only = source / images
            truemark(
                "train", self.study(name, source), model, "--only", only, "--fitter", "cascade"
            )
        return model

    def score(self, model: Path, source: Path, *options: object) -> dict[str, Any]:
        """What `score --json` says of the fits to a folder's test images."""
        fits = self.folder / "fits.csv"
        truemark("fit", model, source, "--out", fits, "--only", source / "test.txt", *options)
        scores = truemark("score", self.study(source.name, source), fits, "--json")
        return json.loads(scores)


def cascade_in(scores: dict[str, Any]) -> dict[str, Any]:
    return next(result for result in scores["results"] if result["name"] == "cascade")


def bounded(what: str, value: float, reach: float, aim: float, unit: str, note: str = "") -> Row:
    met = "both" if value <= aim else "the first" if value <= reach else "**no**"
    return what, f"{reach:g}, then {aim:g} {unit}", f"{value:.3f}{note}", met


def accuracy(bench: Scratch) -> Iterator[Row]:
    def measured(what: str, scores: dict[str, Any], key: str, reach: float, aim: float) -> Row:
        ours = cascade_in(scores)
        value = np.inf if ours["missed_images"] else ours[key]
        interval = f" ({ours[f'{key}_low']:.2f} to {ours[f'{key}_high']:.2f})"
        return bounded(what, value, reach, aim, key, interval)

    scores = bench.score(bench.model("ceph"), folder_of("ceph"))
    yield measured("ceph, no start", scores, "mahalanobis", 1.05, 0.87)
    raters = [result["mahalanobis"] for result in scores["results"] if result["kind"] == "human"]
    verdict = scores["comparisons"][0]["verdict"]
    against = f"{verdict}; they average {np.mean(raters):.3f}, the best {min(raters):.3f}"
    yield row("ceph, paired against the raters", "better", against, verdict == "better")

    starts = ("--start", folder_of("imm320") / "starts.csv")
    for name, images, options, reach, aim in (
        ("imm320", "train.txt", starts, 2.0, 1.8),
        ("imm320", "train.txt", (), 2.1, 1.8),
        ("imm320", "train5.txt", starts, 2.75, 2.4),
        ("fly_wings", "train.txt", (), 1.95, 1.27),
        ("fly_wings", "train5.txt", (), 3.3, 2.5),
    ):
        scores = bench.score(bench.model(name, images), folder_of(name), *options)
        what = f"{name}, {images}, {'from starts.csv' if options else 'no start'}"
        yield measured(what, scores, "pixels", reach, aim)
    worst = _held_out(bench.model("imm320"), "imm320")[0].max()
    yield row("imm320, no start, the worst image", "5 pixels", f"{worst:.2f}", worst <= 5)

    model = bench.model("fly_wings")
    upright = cascade_in(bench.score(model, folder_of("fly_wings")))["pixels"]
    ours = cascade_in(bench.score(model, _turned_wings(bench.folder / "turned"), "--any-way-round"))
    ratio = np.inf if ours["missed_images"] else ours["pixels"] / upright
    what = "fly_wings turned at random, half of them mirrored"
    yield bounded(what, ratio, 1.15, 1, "times upright", f" ({ours['pixels']:.3f} pixels)")


def _turned_wings(folder: Path) -> Path:
    """Each test wing several times, on a canvas grown to hold it, black or white by turns."""
    (test,) = load("fly_wings", "test.txt")
    random, lines, names = np.random.default_rng(0), ["image,rater,landmark,x,y"], []
    folder.mkdir()
    for path, shape in zip(test.paths, test.shapes, strict=True):
        for copy in range(TURNS_EACH):
            image, degrees = Image.open(path).convert("L"), random.uniform(0, 360)
            points = (shape - (np.array(image.size) - 1) / 2) @ [1, 1j]
            if copy % 2:
                image, points = image.transpose(Image.Transpose.FLIP_LEFT_RIGHT), -points.conj()
            image = image.rotate(
                degrees, Image.Resampling.BICUBIC, True, fillcolor=255 * (copy // 2)
            )
            points = (
                points * np.exp(-1j * np.radians(degrees)) + (complex(*image.size) - 1 - 1j) / 2
            )
            names.append(f"{path.stem}-{copy}.png")
            image.save(folder / names[-1])
            lines += (f"{names[-1]},turned,{k},{z.real},{z.imag}" for k, z in enumerate(points))
    (folder / "labels.csv").write_text("\n".join(lines))
    (folder / "test.txt").write_text("\n".join(names))
    return folder


@cache
def _held_out(model_file: Path, name: str) -> tuple[Floats, Floats, Mask]:
    """With no start: image errors, squared distances by each point's ellipse, and the flagged."""
    model, (test,) = aam.load_model(model_file), load(name, "test.txt")
    fits = [aam.fit(model, image) for image in test.images()]
    shapes = np.array([fit.shape for fit in fits])
    offsets, precisions = shapes - test.shapes, np.linalg.inv([fit.covariance for fit in fits])
    squares = np.einsum("ivx,ivxy,ivy->iv", offsets, precisions, offsets)
    return pixel_errors(shapes, test.shapes), squares, np.array([bool(f.failure) for f in fits])


def confidence(bench: Scratch) -> Iterator[Row]:
    for name in SETS:
        others = [
            image for other in SETS if other != name for image in load(other)[1].images()[:15]
        ]
        for images in ("train.txt", "train5.txt")[: 1 if name == "ceph" else 2]:
            model_file = bench.model(name, images)
            errors, squares, flagged = _held_out(model_file, name)
            inside = np.mean(squares < CHI_SQUARE)
            what = f"{name}, {images}"
            yield row(
                f"{what}: inside the 95% ellipses",
                "90 to 98%",
                f"{inside:.1%}",
                0.9 <= inside <= 0.98,
            )
            model = aam.load_model(model_file)
            refused = sum(bool(aam.fit(model, image).failure) for image in others)
            off = "".join(f" ({error:.1f} px off)" for error in errors[flagged])
            counts = f"{flagged.sum()} of {len(errors)}{off}; {refused} of {len(others)}"
            met = (errors[flagged] > 3 * np.median(errors)).all() and refused == len(others)
            yield row(
                f"{what}: flagged of its own, and of the other sets",
                "only failed fits; all",
                counts,
                met,
            )


def _seconds(work: Callable[[], object], repeats: int) -> float:
    """The median, after a first call that may compile."""
    taken = []
    for _ in range(repeats + 1):
        began = time.perf_counter()
        work()
        taken.append(time.perf_counter() - began)
    return float(np.median(taken[1:]))


def speed(bench: Scratch) -> Iterator[Row]:
    for images, reach, aim in (("train5.txt", 3, 1), ("train.txt", 30, 10)):
        (train,) = load("imm320", images)
        seconds = _seconds(lambda t=train: aam.train(t.images(), t.shapes, ["cascade"]), 2)
        yield bounded(f"training on {len(train.paths)} images of imm320", seconds, reach, aim, "s")

    run = Run(*load("imm320"), bench.dlib, [])
    run.model = aam.load_model(bench.model("imm320"))
    with threadpool_limits(1):
        ours, theirs = run.ours("cascade", "fresh")[2], run.dlib("fresh")[2]
    note = f" ({ours:.2f} ms against {theirs:.2f})"
    yield bounded("one fit on imm320, one thread", ours / theirs, 10, 3, "times dlib", note)

    image = Image.open(run.test.paths[0]).resize((4000, 3000), Image.Resampling.BICUBIC)
    large: Array = np.asarray(image.convert("RGB")).astype(np.uint16) * 257
    refit = aam.refitter(run.model, large, aam.fit(run.model, large).shape)
    pinned = (run.test.shapes[0] + 0.5) * 12.5 - 0.5
    pinned[5:] = np.nan
    ms = 1000 * _seconds(lambda: refit(pinned), 20)
    yield row("refit around 5 pins, 12 megapixels of 16-bit colour", "30 ms", f"{ms:.1f}", ms <= 30)


def main() -> None:
    parts = {part.__name__: part for part in (accuracy, confidence, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument(
        "--dlib", type=Path, help="Reuse this predictor, or train and keep it here."
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Scratch(Path(folder), options.dlib or Path(folder, "dlib.dat"))
        rows = (found for name in options.only for found in parts[name](bench))
        print_markdown(("cascade", "target", "measured", "met"), rows)


if __name__ == "__main__":
    main()
