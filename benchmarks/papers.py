"""The experiments of Mercier et al. and of Saragih and Goecke, and the same fitters elsewhere."""

import argparse
import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import aam
from aam.files import write_file
from aam.fitters.displacements import starts_near
from aam.shape.procrustes import radius
from annotate import Plan, Study, create_study, evaluate, import_files, set_subjects, train_study
from annotate.evaluation.charts import evaluation_charts
from annotate.evaluation.tables import evaluation_tables
from annotate.evaluation.trials import Evaluation
from annotate.exchange.subjects import read_subjects
from annotate.report.drawing import Drawing
from benchmarks.datasets import folder_of, label_source, load
from benchmarks.measuring import fit_all, in_own_process, pixel_errors, print_markdown
from benchmarks.peers import ONE_THREAD

PEOPLE = r"(\d+)-\d"
MERCIERS_IMAGES = 40
NEAR_THE_MINIMUM = 1.05


def study_of(name: str, scratch: Path) -> Study:
    study = create_study(scratch / name, folder_of(name))
    import_files(study, [label_source(name)])
    study.reload()
    return study


def keep_figure(found: Evaluation, key: str, path: Path) -> None:
    chart = next(chart for chart in evaluation_charts(found) if chart.key == key)
    write_file(path, Drawing.of(*chart).svg)


def merciers_tests(study: Study, names: list[str]) -> Iterator[Evaluation]:
    """A fit's rise is from its own lowest error to its last. Times are medians over the fits."""
    rows = []
    for test in ("known", "leave-one-out"):
        plan = Plan(test, "true-pose", fitters=("simultaneous", "regulated"), protocol="mercier")
        found = evaluate(study, plan, names)
        for fitter, trials in found.trials.items():
            errors = [getattr(trial, found.measure) for trial in trials]
            start, lowest, final = np.mean([(own[0], own.min(), own[-1]) for own in errors], 0)
            times = [
                trial.seconds[[(own <= NEAR_THE_MINIMUM * own.min()).argmax(), -1]]
                for trial, own in zip(trials, errors, strict=True)
            ]
            figures = (start, lowest, final, final - lowest, *(1000 * np.median(times, 0)))
            converged = np.mean([trial.converged for trial in trials])
            rows.append([test, fitter, *(f"{x:.2f}" for x in figures), f"{converged:.1%}"])
        yield found
    print(f"\n{study.folder.name}, {len(names)} images, {found.measure}; raters {found.raters}")
    header = ("start", "lowest", "final", "rise", "ms to lowest", "ms in all", "converged")
    print_markdown(("test", "fitter", *header), rows)


def frontal_faces(scratch: Path, figures: Path) -> None:
    study = study_of("imm", scratch)
    for _ in merciers_tests(study, [name for name in study.images if "-1" in name]):
        pass


def head_x_rays(scratch: Path, figures: Path) -> None:
    study = study_of("ceph", scratch)
    for found in merciers_tests(study, sorted(study.images)[:MERCIERS_IMAGES]):
        keep_figure(found, "time", figures / f"ceph-{found.plan.test}.svg")


def three_way(scratch: Path, figures: Path) -> None:
    """Four folds of the 40 people give the paper's 30 and 10, and test everyone once."""
    fitters = ("iebm", "linear", "project-out")
    plan = Plan("k-fold", "displaced", folds=4, starts=13, fitters=fitters, subjects=PEOPLE)
    ten_pixels = 10 / float(radius(load("imm320")[0].shapes).mean())
    settings = aam.Settings(displacement=aam.Displacement(shift=ten_pixels))
    found = evaluate(study_of("imm320", scratch), plan, settings=settings)
    for table in evaluation_tables(found):
        print(f"\n{table.caption}")
        print_markdown(*table.text())
    for key in ("errors", "bounds"):
        keep_figure(found, key, figures / f"imm320-{key}.svg")


def other_data(scratch: Path, figures: Path) -> None:
    rows = []
    for name in ("fly_wings", "imm", "ceph"):
        (own, seconds), memory = in_own_process(_train_and_test, name, scratch / "other")
        rows += own
        print(f"\n{name}: training took {seconds:.0f} s of CPU; the peak was {memory:.2f} GB.")
    header = ("data", "fitter", "start, px", "error, px", "converged", "ms")
    print_markdown((*header, "with no start, px", "flagged", "ms"), rows)


def _train_and_test(name: str, scratch: Path) -> tuple[list[list[str]], float]:
    train, test = load(name)
    study, stems = study_of(name, scratch), {path.stem for path in train.paths}
    if name == "imm":
        set_subjects(study, read_subjects(PEOPLE, list(study.images)))
    began = time.process_time()
    model = train_study(study, [image for image in study.images if Path(image).stem in stems])
    seconds, images, rows = time.process_time() - began, test.images(), []
    random, each = np.random.default_rng(1), np.arange(len(images))
    starts = np.concatenate(
        [starts_near(model.shape, shape, 10, aam.Settings(), random) for shape in test.shapes]
    )
    which = each.repeat(10)
    before = pixel_errors(starts, test.shapes[which])
    for fitter in model.fitters:
        started = fit_all(model, fitter, images, which, starts)
        searched = fit_all(model, fitter, images, each, [None] * len(images))
        after = pixel_errors(started["shapes"], test.shapes[which])
        rows.append(
            [
                name,
                fitter,
                f"{before.mean():.1f}",
                f"{after.mean():.2f}",
                f"{np.mean(after < before):.1%}",
                f"{1000 * np.median(started['seconds']):.1f}",
                f"{pixel_errors(searched['shapes'], test.shapes).mean():.2f}",
                f"{searched['flagged'].sum()} of {len(images)}",
                f"{1000 * np.median(searched['seconds']):.0f}",
            ]
        )
    return rows, seconds


def main() -> None:
    parts = {part.__name__: part for part in (frontal_faces, head_x_rays, three_way, other_data)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--figures", type=Path, help="An existing folder for the plots.")
    options = parser.parse_args()
    os.environ.update(ONE_THREAD)
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        for name in options.only:
            parts[name](Path(scratch), options.figures or Path(scratch))


if __name__ == "__main__":
    main()
