"""Every feature through Python, the command line and the viewer, on three sizes of study.

python -m benchmarks.features [SIZE...]     sample, 500, 5000, or any number of images

It needs a display, which `xvfb-run` can give.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir, suppress
from pathlib import Path

import psutil

import aam
import annotate
from annotate.agreement import agreement
from benchmarks.measuring import in_own_process, print_markdown
from benchmarks.wing_studies import write_wings
from truemark_sample import STUDY

COMMANDS = {
    "new": "new cli --images images",
    "import": "import cli labels.csv",
    "open": "status cli",
    "merge": "merge cli-2 cli",
    "export truth": "export cli cli.h5",
    "export CSV": "export cli cli.csv",
    "score": "score cli",
    "agreement": "agreement cli",
    "review": "check cli",
    "report": "report cli cli.html",
    "list": "list cli",
    "measure": "measure cli",
    "export final shapes": "export cli cli.tps --mean",
    "train": "train cli cli-model.h5",
    "fit up to 500 images": "fit cli-model.h5 images --only first.txt --out cli-fits.csv",
    "evaluate, up to 500": "evaluate cli --only first.txt --fitter simultaneous",
}


def through_the_command_line() -> dict[str, str]:
    program = shutil.which("truemark", path=Path(sys.executable).parent) or "truemark"
    cells = {}
    for feature, command in COMMANDS.items():
        if feature == "merge":
            annotate.create_study("cli-2", "images")
        began, peak = time.perf_counter(), 0
        process = psutil.Popen(
            [program, *command.split()], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
        if process.returncode:
            raise RuntimeError(f"truemark {command} failed")
        cells[feature] = f"{time.perf_counter() - began:.2f} s, {peak / 1e9:.2f} GB"
    return cells


def through_python() -> dict[str, str]:
    cells = {}

    def timed(feature: str, work: Callable[[], object]):
        began = time.perf_counter()
        result = work()
        cells[feature] = f"{time.perf_counter() - began:.2f} s"
        return result

    means = annotate.ExportOptions(mean=True)
    # Linked, not copied, but under a new name, so that no fingerprint is remembered.
    shutil.copytree("images", "images-2", copy_function=lambda a, b: Path(b).hardlink_to(a))
    study = timed("new", lambda: annotate.create_study("py", "images-2"))
    timed("import", lambda: annotate.import_files(study, [Path("labels.csv")]))
    study, other = (
        timed("open", lambda: annotate.open_study("py")),
        annotate.create_study("py-2", "images-2"),
    )
    timed("merge", lambda: annotate.merge_studies(other, [study]))
    timed("export truth", lambda: annotate.export_study(study, "py.h5"))
    timed("export CSV", lambda: annotate.export_study(study, "py.csv"))
    scores = timed("score", lambda: annotate.score(annotate.ground_truth(study.labels())))
    timed("agreement", lambda: agreement(scores.truth))
    timed("review", lambda: annotate.suspects(scores.truth))
    timed("report", lambda: annotate.write_report(scores, Path("py.html"), study))
    timed("list", lambda: annotate.find_doubt(annotate.read_dataset(study)))
    timed("measure", lambda: annotate.measure(study))
    timed("export final shapes", lambda: annotate.export_study(study, "py.tps", means))
    model = timed("train", lambda: annotate.train_study(study))
    targets = annotate.find_targets([Path("images")], Path("first.txt"))
    timed("fit up to 500 images", lambda: annotate.fit_files(model, targets, Path("py-fits.csv")))
    image = annotate.load_image(targets[0].path)
    timed("fit one image", lambda: aam.fit(model, image))
    return cells


def through_the_viewer() -> dict[str, str]:
    from benchmarks.window import time_the_viewer

    return time_the_viewer()


def in_folder(folder: str, measure: Callable[[], dict[str, str]]) -> dict[str, str]:
    with chdir(folder):
        return measure()


def main(sizes: list[str]) -> None:
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            if size == "sample":
                shutil.copytree(STUDY / "images", Path(folder, "images"))
                annotate.export_study(annotate.open_study(STUDY), Path(folder, "labels.csv"))
            else:
                write_wings(Path(folder), int(size))
            first = sorted(path.name for path in Path(folder, "images").iterdir())[:500]
            Path(folder, "first.txt").write_text("\n".join(first))
            command_line = in_folder(folder, through_the_command_line)
            python, python_peak = in_own_process(in_folder, folder, through_python)
            viewer, viewer_peak = in_own_process(in_folder, folder, through_the_viewer)
        python["peak memory"], viewer["peak memory"] = (
            f"{python_peak:.2f} GB",
            f"{viewer_peak:.2f} GB",
        )
        features = sorted(command_line | python | viewer, key="peak memory".__eq__)
        print_markdown(
            [
                size if size == "sample" else f"{int(size):,} images",
                "Python",
                "command line",
                "viewer (longest block)",
            ],
            (
                [name, *(cells.get(name, "") for cells in (python, command_line, viewer))]
                for name in features
            ),
        )


if __name__ == "__main__":
    main(sys.argv[1:] or ["sample", "500", "5000"])
