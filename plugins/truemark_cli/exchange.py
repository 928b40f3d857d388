"""The commands that bring landmark files in and hand them out."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from annotate.formats.parsing.options import ReadOptions
from truemark_cli.reading_options import with_reading_options
from truemark_cli.studies import StudyFolder, opened
from truemark_cli.terminal import Overwrite, note, progress_bar


@with_reading_options
def import_(
    folder: StudyFolder,
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Landmark files or folders.")],
    replace: Annotated[
        bool, Option("--replace", help="The files correct labellings that the study has.")
    ] = False,
    as_is: Annotated[
        bool, Option("--as-is", help="Accept points that look flipped or outside their images.")
    ] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Say what would be imported, and store nothing.")
    ] = False,
    *,
    reading: ReadOptions,
) -> None:
    """Take in landmark files, all or nothing.

    Reads long and wide CSV, TPS, .pts, .asf, LJSON, dlib XML, COCO keypoints, DeepLabCut CSV,
    napari points and ImageJ results.
    """
    from annotate.exchange.importing import plan_import, store_import

    study = opened(folder)
    with progress_bar() as progress:
        plan = plan_import(study, paths, reading, replace=replace, as_is=as_is, progress=progress)
    note(*plan.notes)
    if plan.obstacle or not dry_run:
        store_import(study, plan)
    note(plan.summary + " Nothing was stored." * (dry_run or not plan.records))


def export(
    folder: StudyFolder,
    out: Annotated[
        Path,
        Argument(
            metavar="OUT",
            help="OUT.h5: the ground truth. OUT.csv, .tps, .xml, .json or .pts: the labellings.",
        ),
    ],
    protocol: Annotated[
        Literal["fair", "mercier"], Option(help="How the ground truth is estimated.")
    ] = "fair",
    format: Annotated[
        Literal["long", "wide", "dlc", "tps", "pts", "dlib", "coco"] | None,
        Option(help="The format, if OUT's suffix does not say."),
    ] = None,
    mean: Annotated[
        bool, Option("--mean", help="Each image's mean shape instead of its labellings.")
    ] = False,
    only: Annotated[Path | None, Option(metavar="LIST", help="Only the images listed.")] = None,
    rater: Annotated[str | None, Option(help="Only this rater's labellings.")] = None,
    round: Annotated[int | None, Option(help="Only this round.")] = None,
    kind: Annotated[
        Literal["manual", "assisted", "algorithm"] | None, Option(help="Only this kind.")
    ] = None,
    image_height: Annotated[
        int | None, Option(min=1, help="For TPS: the height of images that are not there.")
    ] = None,
    y_axis: Annotated[
        Literal["up", "down"], Option(help="For TPS: down leaves y as it is.")
    ] = "up",
    overwrite: Overwrite = False,
) -> None:
    """Write the ground truth, the labellings or the mean shapes."""
    from annotate.exchange.exporting import ExportOptions, export_study

    study = opened(folder)
    options = ExportOptions(
        format=format,
        protocol=protocol,
        mean=mean,
        only=only,
        rater=rater,
        round=round,
        kind=kind,
        image_height=image_height,
        y_down=y_axis == "down",
        overwrite=overwrite,
    )
    with progress_bar() as progress:
        notes = export_study(study, out, options, progress)
    note(*notes)
