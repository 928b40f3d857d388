"""The report: one HTML page that needs no other file, no script and no network."""

from base64 import b64encode
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from aam.files import FilePath
from aam.outputs import Content, Output
from aam.progress import Progress, silent
from annotate.agreement import agreement, agreement_tables
from annotate.agreement.tables import all_biases_table
from annotate.report import charts, shapes
from annotate.report.background import background
from annotate.report.methods import methods
from annotate.review import decisions_table, suspects, suspects_table
from annotate.scores import Scores
from annotate.scores.tables import labellings_table, score_tables
from annotate.study.decisions import decisions
from annotate.study.view import Study

REPORT_OUTPUT = Output("a report", (".html", ".htm"))
_WITH_PARTS = Output(REPORT_OUTPUT.kind, (*REPORT_OUTPUT.suffixes, ".svg", ".csv"))


def write_report(
    scores: Scores,
    path: FilePath,
    study: Study | None = None,
    parts: FilePath | None = None,
    progress: Progress = silent,
    *,
    picture: bool = True,
    overwrite: bool = False,
) -> None:
    """study: gives the picture and the reviewers' decisions, which an export lacks.

    parts: a folder that also gets each figure as SVG and each table as CSV.
    """
    REPORT_OUTPUT.check(path, overwrite)
    truth = scores.truth
    found = agreement(truth, progress)
    tables = [
        *agreement_tables(found),
        *score_tables(scores),
        suspects_table(suspects(found.truth, progress)),
        *([decisions_table(study)] if study else []),
    ]
    progress("Drawing the figures", 0, 2)
    on = background(truth, study if picture else None)
    drawn = [
        shapes.ellipses(truth.labels, on, truth.protocol),
        charts.spreads(found),
        charts.intervals(scores),
        charts.error_curves(scores),
    ]
    progress("Drawing the figures", 1, 2)
    biases = shapes.biases(found)
    figures = [*filter(None, drawn), *biases]

    pages = Environment(
        loader=PackageLoader("annotate.report", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters["base64"] = lambda content: b64encode(content).decode()
    page = pages.get_template("page.html").render(
        title=study.folder.resolve().name if study else Path(path).stem,
        protocol=truth.protocol,
        notes=scores.notes(),
        methods=methods(scores, found, decisions(study) if study else []),
        tables={table.key: table for table in tables},
        figures={figure.key: figure for figure in figures},
        more_biases=biases[1:],
    )
    files: dict[Path, Content] = {Path(path): [page]}
    if parts is not None:
        for figure in figures:
            files[Path(parts, f"{figure.key}.svg")] = [figure.svg]
        for table in (*tables, all_biases_table(found), labellings_table(scores)):
            files[Path(parts, f"{table.key}.csv")] = table.csv()
    _WITH_PARTS.write_all(files, overwrite)
