"""The commands that show and settle conflicts between copies of a study."""

from typing import Annotated

from typer import Argument, Option

from aam.errors import Remedy, TruemarkError
from truemark_cli.studies import StudyFolder, quietly_opened
from truemark_cli.terminal import AsJson, note, print_json, print_tables


def conflicts(folder: StudyFolder, as_json: AsJson = False) -> None:
    """List the labellings and settings of which merged copies hold different versions."""
    from annotate.study.conflicts import conflicts_table, find_conflicts
    from annotate.text.wording import counted

    found = find_conflicts(quietly_opened(folder))
    table = conflicts_table(found)
    if as_json:
        print_json({table.key: table.records()})
    elif found:
        print_tables([table])
    note(f"{counted(len(found), 'conflict')}.")
    if found:
        note(
            "Keep one version with `truemark settle STUDY CONFLICT... --keep VERSION`, or keep "
            "both with `--move VERSION` and `--rater NAME` or `--round N`."
        )


def settle(
    folder: StudyFolder,
    numbers: Annotated[
        list[int] | None, Argument(metavar="[CONFLICT...]", help="As `conflicts` numbers them.")
    ] = None,
    every: Annotated[bool, Option("--all", help="Settle every conflict alike.")] = False,
    keep: Annotated[int | None, Option(metavar="VERSION", help="Keep only this version.")] = None,
    move: Annotated[
        int | None,
        Option(metavar="VERSION", help="Keep both: this one moves to --rater or --round."),
    ] = None,
    rater: Annotated[str | None, Option(metavar="NAME", help="Whose the moved version is.")] = None,
    round: Annotated[int | None, Option(help="The moved version's round.")] = None,
) -> None:
    """Keep one version of a conflict, or both under another name or round."""
    from annotate.study.conflicts import find_conflicts, keep_both, keep_version
    from annotate.text.wording import counted

    if bool(numbers) == every:
        raise TruemarkError("Give the conflicts' numbers, or else --all.")
    if (keep is None) == (move is None) or (move is None and (rater or round)):
        raise TruemarkError("Give --keep, or else --move with --rater or --round.")
    study = quietly_opened(folder)
    found = dict(enumerate(find_conflicts(study), 1))
    if unknown := set(numbers or ()) - found.keys():
        raise TruemarkError(
            f"There is no conflict {min(unknown)}.", Remedy("To list them", command="conflicts")
        )
    chosen = [conflict for number, conflict in found.items() if every or number in (numbers or ())]
    if keep is not None:
        keep_version(study, chosen, keep)
    elif move is not None:
        keep_both(study, chosen, move, rater, round)
    note(f"Settled {counted(len(chosen), 'conflict')}; {len(find_conflicts(study)):,} left.")
