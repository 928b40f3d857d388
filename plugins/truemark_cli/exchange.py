"""The commands that bring landmark files in and hand them out."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from annotate.exchange.export_options import ExportOptions
from annotate.formats import FORMAT_TITLES, ReadOptions
from truemark_cli.reading_options import with_options
from truemark_cli.studies import IgnoreDamage, StudyFolder, opened
from truemark_cli.terminal import note, progress_bar


@with_options
def import_(
    folder: StudyFolder,
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Landmark files or folders.")],
    replace: Annotated[
        bool, Option("--replace", help="The files correct labellings that the study has.")
    ] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Say what would be imported, and store nothing.")
    ] = False,
    *,
    reading: ReadOptions,
) -> None:
    from annotate.exchange.importing import plan_import, store_import

    study = opened(folder)
    with progress_bar() as progress:
        plan = plan_import(study, paths, reading, replace=replace, progress=progress)
    note(*plan.notes)
    if plan.obstacle or not dry_run:
        store_import(study, plan)
    note(plan.summary if plan.records and not dry_run else f"{plan.summary} Nothing was stored.")


import_.__doc__ = f"Take in landmark files, all or nothing.\n\nReads {FORMAT_TITLES}."


@with_options
def export(
    folder: StudyFolder,
    out: Annotated[
        Path, Argument(metavar="OUT", help="OUT.h5: the ground truth. Else a landmark file.")
    ],
    ignore_damage: IgnoreDamage = False,
    *,
    options: ExportOptions,
) -> None:
    """Write the ground truth, the labellings or the final shapes."""
    from annotate.exchange.exporting import export_study

    study = opened(folder, ignore_damage)
    with progress_bar() as progress:
        notes = export_study(study, out, options, progress)
    note(*notes)
