"""The commands that train a model and fit it."""

from dataclasses import astuple, replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from aam.errors import Caveat, TruemarkError
from aam.settings import DEFAULTS, Displacement, Settings
from annotate.formats import ReadOptions
from truemark_cli.reading_options import with_options
from truemark_cli.studies import IgnoreDamage, StudyFolder, opened
from truemark_cli.terminal import Overwrite, note, progress_bar

ModelFile = Annotated[Path, Argument(metavar="MODEL.h5", help="The model file.")]
Only = Annotated[Path | None, Option(metavar="LIST", help="A text file of image names to keep to.")]
AnyWayRound = Annotated[
    bool, Option("--any-way-round", help="Specimens may be turned any way, or mirrored.")
]
_MODES = "Below 1, the share of the variance to keep; otherwise a number of modes."


@with_options
def train(
    folder: StudyFolder,
    model_file: ModelFile,
    only: Only = None,
    fitter: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Train this fitter. By default, all but the baselines."),
    ] = None,
    displacement: Annotated[
        tuple[float, float, float, float],
        Option(
            metavar="SHIFT TURN SCALE MODES",
            help="How far iebm's starts may be off: in radii, degrees, a share, and deviations.",
        ),
    ] = astuple(DEFAULTS.displacement),
    start_examples: Annotated[
        Path | None,
        Option(metavar="SHAPES.csv", help="Learn that from real starts on the training images."),
    ] = None,
    shape_modes: Annotated[float, Option(help=_MODES)] = DEFAULTS.shape_modes,
    appearance_modes: Annotated[float, Option(help=_MODES)] = DEFAULTS.appearance_modes,
    pixels: Annotated[int, Option(help="In the finest reference frame.")] = DEFAULTS.pixels,
    ignore_damage: IgnoreDamage = False,
    overwrite: Overwrite = False,
    *,
    reading: ReadOptions,
) -> None:
    """Train a model on a study's final shapes."""
    from aam.model_file import MODEL_OUTPUT, save_model
    from annotate.fitting.training import read_start_examples, train_study

    settings = Settings(shape_modes, appearance_modes, pixels, Displacement(*displacement))
    MODEL_OUTPUT.check(model_file, overwrite)
    study = opened(folder, ignore_damage)
    if start_examples is not None:
        pairs, notes = read_start_examples(study, only, start_examples, reading)
        settings = replace(settings, start_examples=pairs)
        note(*notes)
    with progress_bar() as progress:
        model = train_study(study, only, fitter, settings, progress)
    save_model(model, model_file, overwrite)
    trained = f"Trained {', '.join(model.fitters)} on {len(model.image_names)} images"
    note(
        *(text for text in model.notes if text not in study.caveats()),
        f"{trained}, and wrote {model_file}.",
    )


@with_options
def fit(
    model_file: ModelFile,
    images: Annotated[
        list[Path], Argument(metavar="IMAGES...", help="Files or folders, or a study.")
    ],
    out: Annotated[
        Path, Option(metavar="FITS.csv", help="Where to write the points: .csv, .tps, .json ...")
    ],
    only: Only = None,
    fitter: Annotated[
        str | None, Option(metavar="NAME", help="By default, the model's most accurate.")
    ] = None,
    start: Annotated[
        Path | None,
        Option(metavar="SHAPES.csv", help="Fit from each of these shapes, instead of searching."),
    ] = None,
    any_way_round: AnyWayRound = False,
    all_objects: Annotated[
        bool, Option("--all-objects", help="Fit every object in an image, as IMAGE#1, IMAGE#2 ...")
    ] = False,
    overwrite: Overwrite = False,
    *,
    reading: ReadOptions,
) -> None:
    """Find the landmarks in images, and write them in the format that the suffix names."""
    from aam.model_file import load_model
    from annotate.fitting.batch import fit_files
    from annotate.fitting.targets import find_targets, with_starts

    if start is not None and out.exists() and start.exists() and out.samefile(start):
        raise TruemarkError(f"{out} holds the starts; write the fits to another file.")
    model = load_model(model_file)
    notes: list[str] = [text for text in model.notes if isinstance(text, Caveat)]
    targets = find_targets(images, only, notes)
    note(*notes)
    if start is not None:
        targets, notes = with_starts(model, targets, start, reading)
        note(*notes)
    with progress_bar() as progress:
        outcome = fit_files(
            model, targets, out, fitter, any_way_round, progress, overwrite, all_objects
        )
    note(*outcome.notes(), f"Wrote {out}.")
    if outcome.unreadable:
        raise Exit(1)
