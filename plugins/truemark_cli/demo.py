"""The whole loop on the simulated sample."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from truemark_cli.terminal import note, print_tables, progress_bar
from truemark_cli.window import show, viewer_obstacle


def demo(
    folder: Annotated[Path, Argument(metavar="[DIR]", help="Where to put the study.")] = Path(
        "truemark-demo"
    ),
    viewer: Annotated[bool, Option(help="Open the result in napari.")] = True,
) -> None:
    """Copy the simulated sample study, then train, fit held-out images and score everyone."""
    from aam.model_file import save_model
    from annotate.fitting.batch import fit_files
    from annotate.fitting.targets import find_targets
    from annotate.fitting.training import train_study
    from annotate.scores.fits import score_files
    from annotate.scores.tables import score_tables
    from annotate.study.view import open_study
    from annotate.truth import ground_truth, write_truth
    from truemark_sample import copy_sample

    study, results = open_study(copy_sample(folder)), folder / "results"
    note(f"The sample is in {folder}. Its wings and its raters are simulated.")
    results.mkdir(exist_ok=True)
    held_out = find_targets([folder / "images"], folder / "test.txt")
    training = (folder / "train.txt").read_text(encoding="utf-8").split()
    with progress_bar() as progress:
        truth = ground_truth(study.labels(), progress=progress)
        write_truth(truth, results / "truth.h5")
        model = train_study(study, training, progress=progress)
        save_model(model, results / "model.h5")
        fits = {fitter: results / f"{fitter}.csv" for fitter in model.fitters}
        flagged = [
            line
            for fitter, path in fits.items()
            for line in fit_files(model, held_out, path, fitter, progress=progress).flagged
        ]
        scores = score_files(truth, list(fits.values()), progress=progress)
    note(*flagged, f"The ground truth, the model and the fits are in {results}.")
    print(f"Simulated raters, and fitters trained on {len(training)} other images.")
    print_tables(score_tables(scores)[:1])
    if viewer and (obstacle := viewer_obstacle()):
        note(f"The viewer stays closed: {obstacle}")
    elif viewer:
        show(folder, model=results / "model.h5")
