"""The command that tests fitters on a study."""

from dataclasses import astuple
from pathlib import Path
from typing import Annotated

from typer import Option

from aam.settings import DEFAULTS, Displacement, Settings
from annotate.evaluation.plan import Plan, Start, Test
from truemark_cli.models import AnyWayRound, Only
from truemark_cli.statistics import Protocol
from truemark_cli.studies import IgnoreDamage, StudyFolder, opened
from truemark_cli.terminal import AsJson, Overwrite, note, print_json, print_tables, progress_bar

_AS_IN_TRAIN = "As for `train`."


def evaluate(
    folder: StudyFolder,
    test: Annotated[Test, Option(help="`known` fits the training images.")] = Plan.test,
    folds: Annotated[int, Option(metavar="K", help="For the k-fold test.")] = Plan.folds,
    start: Annotated[
        Start, Option(help="`true-pose` is the mean shape at the truth's place, size and angle.")
    ] = Plan.start,
    starts: Annotated[int, Option(metavar="N", help="Displaced starts per image.")] = Plan.starts,
    fitter: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Test this fitter. By default, all but the baselines."),
    ] = None,
    subjects: Annotated[
        str | None,
        Option(metavar="PATTERN_OR_TABLE", help="Keep these together, in place of the study's."),
    ] = None,
    only: Only = None,
    any_way_round: AnyWayRound = False,
    displacement: Annotated[
        tuple[float, float, float, float],
        Option(metavar="SHIFT TURN SCALE MODES", help="As for `train`, and for displaced starts."),
    ] = astuple(DEFAULTS.displacement),
    shape_modes: Annotated[float, Option(help=_AS_IN_TRAIN)] = DEFAULTS.shape_modes,
    appearance_modes: Annotated[float, Option(help=_AS_IN_TRAIN)] = DEFAULTS.appearance_modes,
    pixels: Annotated[int, Option(help=_AS_IN_TRAIN)] = DEFAULTS.pixels,
    protocol: Protocol = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Save the plots as SVG and the tables as CSV.")
    ] = None,
    as_json: AsJson = False,
    ignore_damage: IgnoreDamage = False,
    overwrite: Overwrite = False,
) -> None:
    """Train and test fitters on a study, beside its raters."""
    from annotate.evaluation import trials
    from annotate.evaluation.charts import check_evaluation_folder, save_evaluation
    from annotate.evaluation.tables import evaluation_tables

    fitters, protocol_name = tuple(fitter or ()), protocol or Plan.protocol
    plan = Plan(test, start, folds, starts, fitters, subjects, any_way_round, protocol_name)
    settings = Settings(shape_modes, appearance_modes, pixels, Displacement(*displacement))
    if out is not None:
        check_evaluation_folder(out, overwrite)
    study = opened(folder, ignore_damage)
    with progress_bar() as progress:
        found = trials.evaluate(study, plan, only, settings, progress)
    note(*(text for text in found.notes if text not in study.caveats()))
    tables = [table for table in evaluation_tables(found) if table.key != "caveats"]
    if as_json:
        records = {table.key: table.records() for table in tables}
        caveats = [caveat.record() for caveat in found.caveats]
        print_json({"protocol": plan.protocol, **records, "caveats": caveats})
    else:
        print_tables(tables)
    if out is not None:
        save_evaluation(found, out, overwrite)
    note(f"Wrote the plots and tables in {out}." if out else "For the plots, add --out DIR.")
