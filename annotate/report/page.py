"""The report: one HTML page that needs no other file, no script and no network."""

from base64 import b64encode
from itertools import product
from pathlib import Path

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from aam.files import FilePath
from aam.outputs import Content, Output
from aam.progress import Progress, silent
from annotate.agreement import agreement, agreement_tables
from annotate.agreement.tables import all_biases_table
from annotate.dataset import Pseudonyms
from annotate.glossary import explain
from annotate.report import charts, shape_figures
from annotate.report.anonymous import anonymous_decisions, anonymous_scores
from annotate.report.background import background
from annotate.report.measurement_section import measurement_section
from annotate.report.methods import methods
from annotate.review import decisions_table, suspects, suspects_table
from annotate.scores import Scores
from annotate.scores.by_landmark import all_point_tables
from annotate.scores.tables import labellings_table, score_tables
from annotate.study.decisions import decisions
from annotate.study.view import Study
from annotate.tables import TABLE_OUTPUT, notes_json

REPORT_OUTPUT = Output("a report", (".html", ".htm"))
_WITH_PARTS = Output(
    REPORT_OUTPUT.kind, (*REPORT_OUTPUT.suffixes, ".svg", ".pdf", *TABLE_OUTPUT.suffixes)
)


def write_report(
    scores: Scores,
    path: FilePath,
    study: Study | None = None,
    parts: FilePath | None = None,
    progress: Progress = silent,
    *,
    picture: bool = True,
    anonymous: bool = False,
    permutations: int = 0,
    overwrite: bool = False,
) -> None:
    """Write one self-contained page of methods, agreement, scores, exclusions and caveats.

    Parameters
    ----------
    scores : Scores
        From `score` or `score_files`.
    path : str or path
        Ends in ``.html``.
    study : Study, optional
        Gives the picture and the reviewers' decisions, which an export lacks.
    parts : str or path, optional
        A folder that also gets each figure as SVG and PDF, and each table as CSV, Markdown and
        LaTeX.
    progress : callable, optional
        Called with a task's name, the steps done and the steps in all.
    picture : bool
        Draw the ellipses on one of the study's images, which the page then holds.
    anonymous : bool
        Give raters, images and others' algorithms neutral names, and leave out the picture, the
        study's name and all free text.
    permutations : int
        How many to make for the ANOVA's permutation p-values, such as 999; 0 makes none.
    overwrite : bool
        Replace files that are not an unchanged report of ours.

    Examples
    --------
    >>> from annotate import ground_truth, open_study, score, write_report
    >>> study = open_study("wings")
    >>> write_report(score(ground_truth(study.labels())), "report.html", study, anonymous=True)
    """
    REPORT_OUTPUT.check(path, overwrite)
    title = study.folder.resolve().name if study else Path(path).stem
    decided = [decisions_table(study)] if study else []
    if anonymous:
        names = Pseudonyms(study or scores.truth.labels)
        scores, title, picture = anonymous_scores(scores, names), "An anonymous study", False
        decided = [anonymous_decisions(table, names) for table in decided]
    truth = scores.truth
    found = agreement(truth, progress, permutations=permutations)
    section = measurement_section(scores, None if anonymous or parts is None else study, progress)
    tables = [
        *agreement_tables(found),
        *score_tables(scores),
        *all_point_tables(scores),
        suspects_table(suspects(found.truth, progress)),
        *decided,
        *section.tables,
    ]
    progress("Drawing the figures", 0, 2)
    on = background(truth, study if picture else None)
    drawn = [
        shape_figures.ellipses(truth, on),
        charts.spreads(found),
        charts.intervals(scores),
        charts.error_curves(scores),
        charts.coverage_curves(scores),
        charts.giving_up_curves(scores),
    ]
    progress("Drawing the figures", 1, 2)
    biases = shape_figures.biases(found)
    figures = [*filter(None, drawn), *biases, *section.figures]

    pages = Environment(
        loader=PackageLoader("annotate.report", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters["explain"] = explain
    pages.filters["base64"] = lambda content: b64encode(content).decode()
    page = pages.get_template("page.html").render(
        title=title,
        protocol=truth.protocol,
        notes=notes_json([*scores.notes(), *found.withheld(), *section.notes])["notes"],
        methods=f"{methods(scores, found, decisions(study) if study else [])} {section.methods}",
        tables={table.key: table for table in tables},
        figures={figure.key: figure for figure in figures},
        bland_altman=section.figures,
        more_biases=biases[1:],
    )
    files: dict[Path, Content] = {Path(path): [page]}
    if parts is not None:
        for figure in figures:
            files[Path(parts, f"{figure.key}.svg")] = [figure.svg]
            files[Path(parts, f"{figure.key}.pdf")] = [figure.pdf()]
        for table, suffix in product(tables, (".md", ".tex")):
            files[Path(parts, table.key + suffix)] = table.lines(suffix)
        every = labellings_table(scores)
        if anonymous:  # Its rows are in the order of the real names.
            every = every.take(np.lexsort((scores.measured.name, every.columns[0].values)))
        for table in (*tables, all_biases_table(found), every, *section.whole_tables):
            files[Path(parts, f"{table.key}.csv")] = table.csv()
    _WITH_PARTS.write_all(files, overwrite)
