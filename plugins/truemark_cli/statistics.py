"""The commands that say whom and what to trust: score, agreement and report."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option

from annotate.formats import ReadOptions
from truemark_cli.reading_options import with_options
from truemark_cli.studies import IgnoreDamage, quietly_opened
from truemark_cli.terminal import AsJson, Overwrite, note, print_json, print_tables, progress_bar

if TYPE_CHECKING:
    from annotate.scores import Scores
    from annotate.study.view import Study
    from annotate.truth import GroundTruth

TruthSource = Annotated[Path, Argument(metavar="TRUTH", help="A study, or its exported .h5.")]
FitFiles = Annotated[
    list[Path] | None, Argument(metavar="[FITS...]", help="Files or folders of predictions.")
]
Protocol = Annotated[
    Literal["fair", "mercier"] | None,
    Option(help="fair, unless an export was made with mercier."),
]
Only = Annotated[
    Path | None,
    Option(metavar="LIST", help="Score on these images; one that FITS leave out is a miss."),
]
NormaliseBy = Annotated[
    tuple[str, str] | None,
    Option(metavar="A B", help="The landmarks whose distance normalises the mean error."),
]
FailureAt = Annotated[
    float | None, Option(metavar="NME", help="Where a labelling fails.  [default: 0.08]")
]
Reference = Annotated[
    str | None, Option(metavar="RATER", help="Take this rater's labellings alone as the truth.")
]
By = Annotated[
    Literal["mahalanobis", "pixels", "mm", "nme"] | None,
    Option(help="The measure for ranks, verdicts and limits.  [default: mahalanobis]"),
]
Within = Annotated[
    list[float] | None,
    Option(metavar="MM", help="A distance for a success rate, in px without a scale. Repeatable."),
]
Split = Annotated[
    str | None, Option(metavar="COLUMN", help="Also score each value of this metadata column.")
]
Margin = Annotated[
    float | None, Option(metavar="X", help="Test whether algorithms are within X of the raters.")
]
Permutations = Annotated[
    int, Option(metavar="N", help="Add permutation p-values to the ANOVA; 999 is usual.")
]
Markup = Annotated[
    Literal["text", "markdown", "latex"], Option("--tables", help="How to print the tables.")
]

FAILED = 3
"""The status of `--fail-above`; 1 is bad input, and 2 a command line that cannot be parsed."""


@dataclass(frozen=True)
class Scoring:
    """The options that `score` and `report` share, each a keyword of `annotate.score`."""

    only: Only = None
    normalise_by: NormaliseBy = None
    failure_at: FailureAt = None
    reference: Reference = None
    by: By = None
    within: Within = None
    split: Split = None
    margin: Margin = None


@with_options
def score(
    source: TruthSource,
    fits: FitFiles = None,
    protocol: Protocol = None,
    as_json: AsJson = False,
    out: Annotated[
        Path | None, Option(metavar="PER_IMAGE.csv", help="Save every labelling's errors.")
    ] = None,
    by_landmark: Annotated[
        bool,
        Option("--by-landmark", help="Also print each landmark's errors and the worst points."),
    ] = False,
    markup: Markup = "text",
    fail_above: Annotated[
        float | None,
        Option(metavar="X", help="End with status 3 if an algorithm is worse, or is incomplete."),
    ] = None,
    *,
    scoring: Scoring,
    overwrite: Overwrite = False,
    ignore_damage: IgnoreDamage = False,
    reading: ReadOptions,
) -> None:
    """Score raters and algorithms against the ground truth."""
    from annotate.scores.by_landmark import all_point_tables
    from annotate.scores.tables import labellings_table, score_tables, scores_json
    from annotate.tables import TABLE_OUTPUT

    if out is not None:
        TABLE_OUTPUT.check(out, overwrite)
    truth, _ = load_truth(source, protocol, ignore_damage)
    scores = _scored(truth, fits, reading, scoring)
    failures = [] if fail_above is None else scores.failing(fail_above)
    if out is not None:
        labellings_table(scores).save(out, overwrite)
    if as_json:
        print_json(scores_json(scores))
    else:
        print_tables(
            [*score_tables(scores), *(all_point_tables(scores) if by_landmark else ())], markup
        )
    if failures:
        note(*(f"Failed: {reason}" for reason in failures))
        raise Exit(FAILED)


def agreement(
    source: TruthSource,
    as_json: AsJson = False,
    markup: Markup = "text",
    permutations: Permutations = 0,
    ignore_damage: IgnoreDamage = False,
) -> None:
    """Show which landmarks are ill defined and which raters are off."""
    from annotate import agreement as measuring
    from annotate.tables import notes_json

    truth, _ = load_truth(source, None, ignore_damage)
    with progress_bar() as progress:
        found = measuring.agreement(truth, progress, permutations=permutations)
    note(*found.notes())
    tables = measuring.agreement_tables(found)
    if as_json:
        content = {"protocol": found.truth.protocol} | {t.key: t.records() for t in tables}
        print_json(content | notes_json(found.notes()))
    else:
        print_tables(tables, markup)


@with_options
def report(
    source: TruthSource,
    out: Annotated[Path, Argument(metavar="OUT.html", help="The page to write.")],
    fits: FitFiles = None,
    protocol: Protocol = None,
    parts: Annotated[
        Path | None, Option(metavar="DIR", help="Also save each figure and table in files.")
    ] = None,
    picture: Annotated[bool, Option(help="Draw the ellipses on one of the study's images.")] = True,
    anonymous: Annotated[
        bool, Option("--anonymous", help="Use neutral names, and show no picture.")
    ] = False,
    *,
    scoring: Scoring,
    overwrite: Overwrite = False,
    permutations: Permutations = 0,
    ignore_damage: IgnoreDamage = False,
    reading: ReadOptions,
) -> None:
    """Write one self-contained page of agreement, scores, exclusions and methods."""
    from annotate.report.page import REPORT_OUTPUT, write_report

    REPORT_OUTPUT.check(out, overwrite)
    truth, study = load_truth(source, protocol, ignore_damage)
    scores = _scored(truth, fits, reading, scoring)
    with progress_bar() as progress:
        write_report(
            scores,
            out,
            study,
            parts,
            progress,
            picture=picture,
            anonymous=anonymous,
            permutations=permutations,
            overwrite=overwrite,
        )
    note(f"Wrote {out}" + (f", and its figures and tables in {parts}." if parts else "."))


def load_truth(
    source: Path, protocol: str | None = None, ignore_damage: bool = False
) -> "tuple[GroundTruth, Study | None]":
    """The truth of a study or an export. It holds the study's caveats, for the caller to tell."""
    from annotate.truth import FAIR, ground_truth, read_truth

    if source.is_file() or (source.suffix == ".h5" and not source.exists()):
        return read_truth(source, protocol), None
    study = quietly_opened(source, ignore_damage)
    with progress_bar() as progress:
        return ground_truth(study.labels(), protocol or FAIR, progress), study


def _scored(
    truth: "GroundTruth", paths: list[Path] | None, reading: ReadOptions, scoring: Scoring
) -> "Scores":
    from annotate.scores.fits import score_files

    given = {key: value for key, value in asdict(scoring).items() if value not in (None, [])}
    with progress_bar() as progress:
        scores = score_files(truth, paths or (), reading, progress=progress, **given)
    note(*scores.notes())
    return scores
