"""The commands that list suspect labellings and record what a reviewer decides."""

from typing import Annotated, Literal

from typer import Argument, Option

from aam.errors import TruemarkError
from truemark_cli.statistics import TruthSource, load_truth
from truemark_cli.studies import IgnoreDamage, StudyFolder, opened
from truemark_cli.terminal import AsJson, note, print_json, print_tables, progress_bar


def check(
    source: TruthSource, as_json: AsJson = False, ignore_damage: IgnoreDamage = False
) -> None:
    """List the suspect labellings, worst first, and the decisions made so far."""
    from annotate.review import decisions_table, suspects, suspects_table
    from annotate.tables import notes_json

    truth, study = load_truth(source, None, ignore_damage)
    with progress_bar() as progress:
        found = suspects(truth, progress)
    tables = [suspects_table(found), *([decisions_table(study)] if study else [])]
    if as_json:
        content = {table.key: table.records() for table in tables}
        for record, suspect in zip(content["suspects"], found, strict=True):
            record["landmarks"] = [truth.labels.landmarks[v] for v in suspect.diagnosis.landmarks]
        print_json(content | notes_json(truth.caveats()))
    else:
        print_tables(filter(len, tables))
    note(*truth.labels.caveats, f"Unreviewed suspects: {len(found):,}.")
    if found:
        note("Decide on each with `truemark review`, or in the viewer.")


def review(
    folder: StudyFolder,
    action: Annotated[
        Literal["keep", "exclude", "swap", "relabel", "undo"], Argument(help="What to do.")
    ],
    image: Annotated[str, Argument(metavar="IMAGE")],
    rater: Annotated[str, Argument(metavar="RATER")],
    round: Annotated[
        int | None, Option(help="Needed if the rater labelled the image more than once.")
    ] = None,
    landmark: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="A point to exclude, in place of the whole labelling; or twice, the two to "
            "swap, in place of those that `check` found.",
        ),
    ] = None,
    reason: Annotated[str, Option(help="Why. An exclusion needs one.")] = "",
    reviewer: Annotated[str, Option(metavar="NAME", help="Who decides.")] = "",
    kind: Annotated[
        Literal["manual", "assisted"] | None,
        Option(help="Needed for an assisted labelling, if the rater made a manual one too."),
    ] = None,
    ignore_damage: IgnoreDamage = False,
) -> None:
    """Keep a labelling, exclude it, swap its points back, have it labelled again, or undo that."""
    from annotate.review.actions import Action, decide, labelling_named

    with opened(folder, ignore_damage) as study:
        labelling = labelling_named(study, image, rater, round, kind)
        if landmark and action not in (Action.EXCLUDE, Action.SWAP):
            raise TruemarkError("--landmark goes with exclude or swap.")
        note(decide(study, labelling, Action(action), landmark or (), reason, reviewer))
