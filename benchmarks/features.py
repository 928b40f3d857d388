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
from benchmarks.wing_studies import write_stack_and_dicom, write_wings
from truemark_sample import STUDY

COMMANDS = {
    "new": "new cli --images images",
    "new, from a stack": "new cli-stack --images stack",
    "new, from DICOM": "new cli-dicom --images dicom",
    "import": "import cli labels.csv",
    "open": "status cli",
    "merge": "merge cli-2 cli",
    "conflicts": "conflicts cli",
    "metadata": "set cli --metadata metadata.csv",
    "design": "set cli-2 --repeat 20% --share Ann --share Bo",
    "rename a rater": "set cli-2 --rename-rater {rater} Cy",
    "drop": "drop cli-2 {image} --reason torn",
    "pack": "pack cli-2 cli-pack --rater Ann",
    "export truth": "export cli cli.h5",
    "export CSV": "export cli cli.csv",
    "score": "score cli",
    "agreement": "agreement cli",
    "review": "check cli",
    "report": "report cli cli.html",
    "list": "list cli",
    "measure": "measure cli",
    "export final shapes": "export cli cli.tps --mean",
    "export, anonymous": "export cli cli-anonymous.csv --mean --anonymous",
    "train": "train cli cli-model.h5",
    "fit up to 500 images": "fit cli-model.h5 images --only first.txt --out cli-fits.csv",
    "score fits": "score cli cli-fits.csv --only first.txt --by-landmark --split sex",
    "propose": "propose cli-few",
    "approve all": "approve cli-few",
    "evaluate, up to 500": "evaluate cli --only first.txt --fitter simultaneous",
}


def through_the_command_line() -> dict[str, str]:
    labels = annotate.open_study("cli-few").labels()
    names = {"image": labels.images[0], "rater": labels.rater[0]}
    program = shutil.which("truemark", path=Path(sys.executable).parent) or "truemark"
    cells = {}
    for feature, command in COMMANDS.items():
        if feature == "merge":
            annotate.create_study("cli-2", "images")
        began, peak = time.perf_counter(), 0
        process = psutil.Popen(
            [program, *command.format(**names).split()],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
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
    for folder in ("images", "stack", "dicom"):
        shutil.copytree(folder, f"{folder}-2", copy_function=lambda a, b: Path(b).hardlink_to(a))
    timed("new, from a stack", lambda: annotate.create_study("py-stack", "stack-2"))
    timed("new, from DICOM", lambda: annotate.create_study("py-dicom", "dicom-2"))
    study = timed("new", lambda: annotate.create_study("py", "images-2"))
    timed("import", lambda: annotate.import_files(study, [Path("labels.csv")]))
    study, other = (
        timed("open", lambda: annotate.open_study("py")),
        annotate.create_study("py-2", "images-2"),
    )
    timed("merge", lambda: annotate.merge_studies(other, [study]))
    timed("conflicts", lambda: annotate.find_conflicts(study))
    timed("metadata", lambda: annotate.set_metadata(study, "metadata.csv"))
    timed("design", lambda: annotate.set_design(other, "20%", share=["Ann", "Bo"]))
    timed("rename a rater", lambda: annotate.rename_rater(other, other.people()[0], "Cy"))
    name = next(iter(study.images))
    timed("drop", lambda: annotate.DatasetEditor(other).drop([name], "torn"))
    timed("pack", lambda: annotate.make_pack(other, "py-pack", "Ann"))
    boxes = [(10 * number, 0, 10 * number + 10, 50) for number in range(20)]
    timed("add 20 boxes", lambda: annotate.add_boxes(other, name, boxes))
    timed("export truth", lambda: annotate.export_study(study, "py.h5"))
    timed("export CSV", lambda: annotate.export_study(study, "py.csv"))
    scores = timed("score", lambda: annotate.score(annotate.ground_truth(study.labels())))
    timed("agreement", lambda: agreement(scores.truth))
    timed("review", lambda: annotate.suspects(scores.truth))
    timed("report", lambda: annotate.write_report(scores, Path("py.html"), study))
    timed("list", lambda: annotate.find_doubt(annotate.read_dataset(study)))
    timed("measure", lambda: annotate.measure(study))
    timed("export final shapes", lambda: annotate.export_study(study, "py.tps", means))
    anonymous = annotate.ExportOptions(mean=True, anonymous=True)
    timed("export, anonymous", lambda: annotate.export_study(study, "py-anonymous.csv", anonymous))
    model = timed("train", lambda: annotate.train_study(study))
    targets = annotate.find_targets([Path("images")], Path("first.txt"))
    timed("fit up to 500 images", lambda: annotate.fit_files(model, targets, Path("py-fits.csv")))
    choices = {"only": "first.txt", "split": "sex"}
    timed("score fits", lambda: annotate.score_files(scores.truth, "py-fits.csv", **choices))
    few = annotate.open_study("py-few")
    timed("propose", lambda: annotate.propose_shapes(few))
    timed("approve all", lambda: annotate.DatasetEditor(few).approve())
    image = annotate.load_image(targets[0].path)
    timed("fit one image", lambda: aam.fit(model, image))
    return cells


def through_the_viewer() -> dict[str, str]:
    from benchmarks.window import time_the_viewer

    return time_the_viewer()


def in_folder(folder: str, measure: Callable[[], dict[str, str]]) -> dict[str, str]:
    with chdir(folder):
        return measure()


def prepare(size: str) -> None:
    """The images and their labels, in each form that a feature takes."""
    if size == "sample":
        shutil.copytree(STUDY / "images", "images")
        annotate.export_study(annotate.open_study(STUDY), "labels.csv")
    else:
        write_wings(Path(), int(size))
    names = sorted(path.name for path in Path("images").iterdir())
    Path("first.txt").write_text("\n".join(names[:500]))
    rows = (f"{name},{'FM'[number % 2]},0.01\n" for number, name in enumerate(names))
    Path("metadata.csv").write_text("".join(["image,sex,mm_per_pixel\n", *rows]))
    write_stack_and_dicom(Path())

    # Under a name of their own, so that `new` finds no fingerprint remembered.
    shutil.copytree("images", "images-few", copy_function=lambda a, b: Path(b).hardlink_to(a))
    with annotate.create_study("all", "images-few") as study:
        annotate.import_files(study, "labels.csv")
        annotate.export_study(study, "few.csv", annotate.ExportOptions(only=names[::10]))
    annotate.import_files(annotate.create_study("cli-few", "images-few"), "few.csv")
    for interface in ("py", "viewer"):
        shutil.copytree("cli-few", f"{interface}-few")


def main(sizes: list[str]) -> None:
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            with chdir(folder):
                prepare(size)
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
