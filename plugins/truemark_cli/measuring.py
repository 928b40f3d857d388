"""The command that gives the template's measurements and their agreement."""

from pathlib import Path
from typing import Annotated

from typer import Option

from annotate.formats import ReadOptions
from truemark_cli.reading_options import with_options
from truemark_cli.statistics import FitFiles, TruthSource, load_truth
from truemark_cli.studies import IgnoreDamage
from truemark_cli.terminal import AsJson, Overwrite, note, print_json, print_tables, progress_bar


@with_options
def measure(
    source: TruthSource,
    fits: FitFiles = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="TABLE.csv", help="Save the values of every labelling, fit and final shape."
        ),
    ] = None,
    as_json: AsJson = False,
    overwrite: Overwrite = False,
    ignore_damage: IgnoreDamage = False,
    *,
    reading: ReadOptions,
) -> None:
    """Take the template's distances, angles and areas, and show how well each repeats."""
    from annotate import measurements
    from annotate.scores.fits import read_fits
    from annotate.tables import TABLE_OUTPUT

    if out is not None:
        TABLE_OUTPUT.check(out, overwrite)
    truth, study = load_truth(source, ignore_damage=ignore_damage)
    with progress_bar() as progress:
        predictions, notes = read_fits(truth.labels, fits or (), reading, progress)
        found = measurements.measure(study or source, predictions, truth, progress)
    note(*notes, *found.caveats)
    if out is not None:
        measurements.values_table(found).save(out, overwrite)
        note(f"Wrote {out}.")
    if as_json:
        print_json(measurements.measurements_json(found, notes))
    else:
        print_tables(measurements.measurement_tables(found))
