"""The commands that take a study to one checked shape for every image."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from truemark_cli.models import AnyWayRound
from truemark_cli.studies import IgnoreDamage, StudyFolder, opened
from truemark_cli.terminal import note, print_json, print_table, progress_bar


def list_(
    folder: StudyFolder,
    find: Annotated[
        str,
        Option(metavar="WORDS", help="Only the images that fit, such as 'status=proposed sex=F'."),
    ] = "",
    as_json: Annotated[bool, Option("--json", help="Print JSON, in name order.")] = False,
    ignore_damage: IgnoreDamage = False,
) -> None:
    """Show each image's status, doubt and metadata, most doubtful first."""
    from itertools import compress

    from annotate.dataset import DOUBTFUL, Pseudonyms, find_doubt, read_dataset
    from annotate.dataset.listing import image_records

    study = opened(folder, ignore_damage)
    data = read_dataset(study)
    doubt, found = find_doubt(data), data.matching(find)
    records = image_records(doubt, Pseudonyms(study))
    if as_json:
        caveats = [caveat.record() for caveat in data.caveats]
        print_json({"images": list(compress(records, found)), "caveats": caveats})
        return

    rows = []
    for row in (row for row in doubt.order() if found[row]):
        record = records[row]
        rows.append(
            [
                record["image"],
                record["status"],
                "" if record["doubt"] is None else f"{record['doubt']:.1f}",
                record["shape_source"],
                "" if record["mm_per_pixel"] is None else f"{record['mm_per_pixel']:g}",
                record["subject"],
                *(cells[row] for cells in data.metadata.values()),
                record["doubt_reason"] if doubt.image[row] > DOUBTFUL else "",
            ]
        )
    header = ["image", "status", "doubt", "shape", "mm/px", "subject", *data.metadata, "why"]
    used = [column < 2 or any(row[column] for row in rows) for column in range(len(header))]
    header, *rows = (list(compress(row, used)) for row in (header, *rows))
    print_table(header, rows)
    note(f"{', '.join(data.counts()) or 'The study has no images'}.")


def propose(
    folder: StudyFolder,
    model: Annotated[
        Path | None, Option(metavar="MODEL.h5", help="Use this model instead of training one.")
    ] = None,
    any_way_round: AnyWayRound = False,
    all_objects: Annotated[
        bool, Option("--all-objects", help="Give each of several objects on a photograph a box.")
    ] = False,
    ignore_damage: IgnoreDamage = False,
) -> None:
    """Train on the final shapes, and store a fit for every image that has none."""
    from aam.model_file import load_model
    from annotate.fitting.proposing import propose_shapes

    study = opened(folder, ignore_damage)
    given = None if model is None else load_model(model)
    with progress_bar() as progress:
        proposals = propose_shapes(study, given, any_way_round, progress, all_objects)
    note(*proposals.caveats, proposals.summary)
    if proposals.images:
        note("Next, look at the most doubtful with `truemark open`, then use `truemark approve`.")


def approve(
    folder: StudyFolder,
    images: Annotated[
        list[str] | None, Argument(metavar="[IMAGE]...", help="By default, all proposals.")
    ] = None,
    only: Annotated[Path | None, Option(metavar="LIST", help="A file that lists them.")] = None,
    undo: Annotated[
        bool, Option("--undo", help="Withdraw their checks; by default, all approvals.")
    ] = False,
    reviewer: Annotated[str, Option(metavar="NAME", help="Who approves.")] = "",
    ignore_damage: IgnoreDamage = False,
) -> None:
    """Make shapes final as they are."""
    from annotate.dataset import DatasetEditor

    with opened(folder, ignore_damage) as study:
        chosen = [*(images or ()), *(study.choose_images(only) if only else ())] or None
        editor = DatasetEditor(study, reviewer)
        edit = editor.withdraw(chosen) if undo else editor.approve(chosen)
    note(*edit.caveats, edit.text)


def drop(
    folder: StudyFolder,
    images: Annotated[list[str], Argument(metavar="IMAGE...")],
    reason: Annotated[str, Option(metavar="TEXT", help="Why, such as 'torn wing'.")] = "",
    undo: Annotated[bool, Option("--undo", help="Bring them back.")] = False,
    ignore_damage: IgnoreDamage = False,
) -> None:
    """Take images out of the final shapes, training and the queues. Their labellings stay."""
    from annotate.dataset import DatasetEditor

    with opened(folder, ignore_damage) as study:
        editor = DatasetEditor(study)
        edit = editor.restore(images) if undo else editor.drop(images, reason)
    note(edit.text)


def pack(
    folder: StudyFolder,
    out: Annotated[Path, Argument(metavar="OUT", help="A new folder.")],
    rater: Annotated[str, Option(metavar="NAME", help="Who will label it.")],
    ignore_damage: IgnoreDamage = False,
) -> None:
    """Make a folder to send to an outside rater: their images, the template and Truemark."""
    from annotate.pack import make_pack

    study = opened(folder, ignore_damage)
    with progress_bar() as progress:
        notes = make_pack(study, out, rater, progress)
    note(*notes, "When it comes back, add the work to this study with `truemark merge`.")
