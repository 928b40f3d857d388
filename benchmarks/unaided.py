"""The whole job with default settings and no start: accuracy, flags, and speed beside the peers."""

import argparse
import shutil
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import aam
from aam.arrays import Array, Floats
from aam.fitters.cascade.confidence import CHI_SQUARE
from aam.threads import in_threads
from annotate import load_image
from annotate.scores import shape_errors
from benchmarks.cascade import bounded, truemark
from benchmarks.datasets import Part, load
from benchmarks.fitters import Row, row
from benchmarks.measuring import pixel_errors, print_markdown
from benchmarks.peers import ask_peer
from benchmarks.spoiling import composites, with_mistakes

SETS = ("imm320", "fly_wings", "ceph", "reaching", "mirror_mouse")
CHOICES, DLIB_BOXES, FOLDER_IMAGES = 5, 40, 3000


@dataclass(frozen=True)
class Trials:
    """A folder in which each model is made once, and which lists are used."""

    folder: Path
    validation: bool
    minutes: float

    def parts(self, name: str) -> tuple[Part, Part]:
        train, test = load(name)
        if not self.validation:
            return train, test
        held_out = np.arange(len(train.paths)) >= 0.8 * len(train.paths)
        return train.take(np.flatnonzero(~held_out)), train.take(np.flatnonzero(held_out))

    def model_file(self, name: str, count: int = 0) -> Path:
        """From all the training images, or from `count` spread evenly through the list."""
        path, train = self.folder / f"{name}-{count}-{self.validation}.h5", self.parts(name)[0]
        if count:
            train = train.take(np.linspace(0, len(train.paths) - 1, count).astype(int))
        if not path.exists():
            aam.save_model(aam.train(train.images(), train.shapes, ["cascade"]), path)
        return path


@cache
def fitted(trials: Trials, name: str, count: int = 0) -> list[aam.Fit]:
    model = aam.load_model(trials.model_file(name, count))
    return [aam.fit(model, image) for image in trials.parts(name)[1].images()]


def mean_error(fits: list[aam.Fit], test: Part) -> float:
    """Over every labelled point, flagged or not."""
    return float(np.nanmean(np.linalg.norm([fit.shape for fit in fits] - test.shapes, axis=-1)))


def accuracy(trials: Trials) -> Iterator[Row]:
    for name, count, reach, aim in (
        ("imm320", 0, 2.13, 1.9),
        ("fly_wings", 0, 1.86, 1.6),
        ("reaching", 0, 10, 7),
        ("mirror_mouse", 0, 4.2, 3),
        ("mirror_mouse", 10, 10, 6),
    ):
        error = mean_error(fitted(trials, name, count), trials.parts(name)[1])
        yield bounded(f"{name}, from {count or 'all'} images", error, reach, aim, "px")
    test = trials.parts("ceph")[1]
    pairs = zip(test.index, fitted(trials, "ceph"), strict=True)
    errors = [shape_errors(test.truth, image, fit.shape[None]).mahalanobis for image, fit in pairs]
    yield bounded("ceph", float(np.mean(errors)), 0.69, 0.6, "Mahalanobis")


def one_image(trials: Trials) -> Iterator[Row]:
    for name, reach, aim in (("fly_wings", 2.5, 2.2), ("imm320", 4.2, 3.2)):
        train, test = trials.parts(name)
        images, tested = train.images(), test.images()
        for what in ("alone", "with the others unlabelled"):
            errors = []
            for i in np.random.default_rng(0).choice(len(images), CHOICES, replace=False):
                others = [] if what == "alone" else images[:i] + images[i + 1 :]
                model = aam.train([images[i]], train.shapes[[i]], ["cascade"], unlabelled=others)
                errors.append(mean_error([aam.fit(model, image) for image in tested], test))
            each = f" ({', '.join(f'{error:.1f}' for error in errors)})"
            yield bounded(f"{name}, one image {what}", np.mean(errors), reach, aim, "px", each)


def mistakes(trials: Trials) -> Iterator[Row]:
    for name in SETS[:3]:
        train, test = trials.parts(name)
        images = train.images()
        shapes, planted = with_mistakes(images, train.shapes)
        model = aam.train(images, shapes, ["cascade"])
        error = mean_error([aam.fit(model, image) for image in test.images()], test)
        rise = error / mean_error(fitted(trials, name), test) - 1
        named = len(planted & {suspect.image for suspect in model.suspects})
        what = f"{name}, {len(planted)} of {len(images)} labellings wrong"
        measured = f"{rise:+.1%}; {named} named, and {len(model.suspects) - named} others"
        yield row(what, "+5%; all named", measured, rise <= 0.05 and named == len(planted))


def flags(trials: Trials) -> Iterator[Row]:
    """A fit is wrong if it is over five times the median error off, or there is not one object."""
    totals = np.zeros((2, 2), int)
    for name in SETS:
        model, test = aam.load_model(trials.model_file(name)), trials.parts(name)[1]
        plain = fitted(trials, name)
        limit = 5 * np.median(pixel_errors(np.array([fit.shape for fit in plain]), test.shapes))
        others = [load_image(trials.parts(other)[1].paths[0]) for other in SETS if other != name]
        cases = [("plain", *pair) for pair in zip(plain, test.shapes, strict=True)]
        for kind, image, truth in composites(test.take(np.arange(8)), others):
            cases.append((kind, aam.fit(model, image), truth))
        counts, missed = np.zeros((2, 2), int), []
        for kind, fit, truth in cases:
            wrong = truth is None or pixel_errors(fit.shape, truth) > limit
            # Points that are covered up are rightly lost, even if they were guessed well.
            if wrong or kind != "covered":
                counts[int(wrong)] += fit.flagged, 1
            if wrong and not fit.flagged:
                missed.append(kind)
        totals += counts
        yield _flag_row(name, counts, f" (missed: {', '.join(missed)})" if missed else "")
    yield _flag_row("all sets", totals, "")


def _flag_row(name: str, counts: Array, note: str) -> Row:
    (false, sound), (caught, wrong) = counts
    measured = f"{caught} of {wrong}; {false} of {sound}{note}"
    met = caught >= 0.95 * wrong and false <= 0.03 * sound
    return row(f"{name}: wrong and sound fits flagged", "95%; 3%", measured, met)


def ellipses(trials: Trials) -> Iterator[Row]:
    for name, count in (*((name, 0) for name in SETS), *((name, 5) for name in SETS[:3])):
        fits = fitted(trials, name, count)
        offsets = [fit.points for fit in fits] - trials.parts(name)[1].shapes
        precisions = np.linalg.inv([fit.covariance for fit in fits])
        squares = np.einsum("ivx,ivxy,ivy->iv", offsets, precisions, offsets)
        inside = np.mean(squares[np.isfinite(squares)] < CHI_SQUARE)
        what = f"{name}, from {count or 'all'} images: inside the 95% ellipses"
        yield row(what, "92 to 98%", f"{inside:.1%}", 0.92 <= inside <= 0.98)


def _median_ms(model: aam.Model, images: list[Array], any_way_round: bool) -> float:
    seconds = []
    with threadpool_limits(1):
        for image in images[:1] + images:
            began = time.thread_time()
            aam.fit(model, image, any_way_round=any_way_round)
            seconds.append(time.thread_time() - began)
    return 1000 * float(np.median(seconds[1:]))


def speed(trials: Trials) -> Iterator[Row]:
    for name in ("fly_wings", "imm320"):
        (train, test), kept = trials.parts(name), trials.folder / f"dlib-{name}"
        kept.mkdir(exist_ok=True)
        model, images = aam.load_model(trials.model_file(name)), test.images()
        given = {"images": train.images(), "shapes": train.shapes, "test_images": images}
        peer = ask_peer(
            "whole_job_dlib", **given, folder=str(kept.resolve()), oversampling=DLIB_BOXES
        )
        theirs, error = 1000 * np.median(peer["seconds"]), _peer_error(peer["shapes"], test)
        ours, any_way = (_median_ms(model, images, way) for way in (False, True))
        measured = f"{theirs / ours:.1f} ({ours:.2f} ms; dlib {theirs:.2f} ms, {error})"
        yield row(f"{name}: times dlib's speed", "2, then 4", measured, theirs > 2 * ours)
        yield bounded(f"{name}, any way round", any_way / ours, 3, 2, "times upright")


def whole_commands(trials: Trials) -> Iterator[Row]:
    """In wall time, so it needs a quiet machine."""
    train = trials.parts("imm320")[0]
    images, began = train.images(), time.perf_counter()
    aam.train(images, train.shapes, ["cascade"])
    yield bounded(f"training on {len(images)} images", time.perf_counter() - began, 6, 3, "s")

    model_file, sources = trials.model_file("fly_wings"), trials.parts("fly_wings")[1].paths
    model = aam.load_model(model_file)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.jpg") for number in range(FOLDER_IMAGES)]
        for number, path in enumerate(paths):
            shutil.copy(sources[number % len(sources)], path)
        began = time.perf_counter()
        with threadpool_limits(1):
            list(in_threads(lambda path: aam.fit(model, load_image(path)), paths))
        bare, began = time.perf_counter() - began, time.perf_counter()
        truemark("fit", model_file, folder, "--out", Path(folder, "fits.csv"))
        whole = time.perf_counter() - began
    measured = f"{whole / bare:.2f} ({whole:.1f} s against {bare:.1f})"
    what = f"`fit` on {FOLDER_IMAGES:,} JPEGs, beside decoding and fitting"
    yield row(what, "1.3 times", measured, whole <= 1.3 * bare)


def deep(trials: Trials) -> Iterator[Row]:
    for name in ("fly_wings", "reaching"):
        train, test = trials.parts(name)
        paths = {"paths": list(map(str, train.paths)), "test_paths": list(map(str, test.paths))}
        peer = ask_peer("whole_job_sleap", shapes=train.shapes, minutes=trials.minutes, **paths)
        ours = mean_error(fitted(trials, name), test)
        measured = f"{ours:.2f} px; sleap-nn {_peer_error(peer['shapes'], test)}"
        measured += f", after {peer['steps']} steps"
        yield f"{name}, beside {trials.minutes:g} CPU minutes of sleap-nn", "", measured, ""


def _peer_error(shapes: Floats, test: Part) -> str:
    errors = np.linalg.norm(shapes - test.shapes, axis=-1)[np.isfinite(test.shapes[..., 0])]
    return f"{np.nanmean(errors):.2f} px, {np.isnan(errors).mean():.0%} of the points missing"


def main() -> None:
    usual = (accuracy, ellipses, flags, mistakes, speed, whole_commands, one_image)
    parts = {part.__name__: part for part in (*usual, deep)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=[p.__name__ for p in usual])
    parser.add_argument("--keep", type=Path, help="Reuse the models in this folder, or keep them.")
    parser.add_argument("--validation", action="store_true", help="Keep to the training lists.")
    parser.add_argument("--minutes", type=float, default=10, help="Of CPU time, for `deep`.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        trials = Trials(options.keep or Path(folder), options.validation, options.minutes)
        trials.folder.mkdir(exist_ok=True)
        rows = (found for name in options.only for found in parts[name](trials))
        print_markdown(("no start, default settings", "target", "measured", "met"), rows)


if __name__ == "__main__":
    main()
