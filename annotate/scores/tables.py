"""Scores as tables and as JSON."""

from dataclasses import replace
from typing import Any

import numpy as np

from annotate.labels import ALGORITHM
from annotate.scores.bootstrap import mean_error
from annotate.scores.by_landmark import point_tables
from annotate.scores.headings import FORMATS, TITLES, success_columns
from annotate.scores.measures import MEASURES
from annotate.scores.results import (
    EVERY_PAIR_UP_TO,
    NOT_DISTINGUISHABLE,
    RATERS,
    TOO_FEW,
    Score,
    Scores,
)
from annotate.scores.uncertainty import landmark_ellipses_tables, uncertainty_tables
from annotate.scores.yardsticks import CLINICAL_MM
from annotate.tables import Column, Table, notes_json, plain
from annotate.text.wording import counted
from annotate.truth.estimate import FAIR

_DIFFERENCES = {"mahalanobis": "+.3f", "pixels": "+.3f", "mm": "+#.3g", "nme": "+.3%"}


def results_table(scores: Scores) -> Table:
    """The ranking."""
    results = scores.results
    caption = f"Mean errors under the {scores.truth.protocol} protocol, with 95% intervals."
    if scores.truth.reference:
        caption += f" The truth is {scores.truth.reference}'s labellings alone."
    elif scores.truth.protocol == FAIR:
        caption += (
            " A rater's are from the other raters, adjusted to compare with an algorithm's: for "
            "plain distances, see the usual figures."
        )
    adjusted_nme = Column(
        "adjusted_nme", "adjusted NME", [r.leading for r in results], FORMATS["nme"]
    )
    return Table(
        "scores",
        "Raters and algorithms",
        f"{caption} Lower is better; ranks go by {TITLES[scores.measure]}.",
        (
            Column("name", "name", [result.label for result in results]),
            _column(scores, "kind", "kind"),
            _column(scores, "rank", "rank", "d"),
            Column("labellings", "labellings", [len(r.rows) for r in results], ",d"),
            _column(scores, "images", "images", ",d"),
            _column(scores, "mahalanobis", TITLES["mahalanobis"], FORMATS["mahalanobis"]),
            _column(scores, "adjusted_pixels", "adjusted px", FORMATS["pixels"]),
            _column(scores, "adjusted_mm", "adjusted mm", FORMATS["mm"]),
            *([adjusted_nme] if scores.measure == "nme" else []),
            Column("remark", "remark", [_remark(result) for result in results]),
        ),
    )


def usual_figures_table(scores: Scores) -> Table:
    """The figures that a paper prints, by their plain definitions.

    Parameters
    ----------
    scores : Scores

    Returns
    -------
    Table
        A row for each rater and algorithm: the mean error in pixels and mm, the success rates,
        the normalised mean error, its AUC and the failures.
    """
    results = scores.results
    success = np.array([result.success for result in results]).T
    truth = "the truth, which for a rater is a mean that holds their own labelling"
    if scores.truth.reference:
        truth = f"{scores.truth.reference}'s labellings"
    scaled = [r.scaled_images if 0 < r.scaled_images < r.images else None for r in results]
    return Table(
        "usual_figures",
        "The usual figures",
        f"Plain distances from {truth}: the mean radial error, and the share of points within "
        f"each distance. NME is the mean radial error over {scores.normaliser}; a labelling fails "
        f"above {scores.options.failure_at:.4g}, and AUC is the area under the cumulative curve up "
        "to there. In the shares and AUC, whatever is left out fails.",
        (
            Column("name", "name", [result.label for result in results]),
            _column(scores, "images", "images", ",d"),
            Column("scaled_images", "with a scale", scaled, ",d"),
            *(_column(scores, key, TITLES[key], FORMATS[key]) for key in ("pixels", "mm")),
            *success_columns(scores.yardsticks.thresholds, scores.yardsticks.unit, success),
            _column(scores, "nme", "NME", FORMATS["nme"]),
            _column(scores, "auc", "AUC", ".3f"),
            _column(scores, "failure_rate", "failures", ".1%"),
            Column("remark", "remark", [_remark(result) for result in results]),
        ),
    )


def comparisons_table(scores: Scores) -> Table:
    """The verdicts."""
    found = scores.comparisons()
    caption = (
        f"The difference in {TITLES[scores.measure]} error on the same images, with its 95% "
        "interval."
    )
    if scores.family > 1:
        caption += (
            f" The intervals and verdicts hold together: they are adjusted for {scores.family:,} "
            "comparisons (Bonferroni)."
        )
    if margin := scores.options.margin:
        caption += f" Equivalent means shown to be within {margin:g} of the raters, at 5%."
    if len(scores.contenders) > EVERY_PAIR_UP_TO:
        caption += " With so many algorithms, each is compared with the best one only."
    if scores.in_sample_correction > 1:
        caption += (
            f" The raters' errors count {scores.in_sample_correction:.3f} times, since the "
            "covariance was fitted to them."
        )
    return Table(
        "comparisons",
        "Paired comparisons",
        caption,
        (
            Column("name", "algorithm", [c.name for c in found]),
            Column("verdict", "verdict", [c.verdict for c in found]),
            Column("against", "against", [c.against for c in found]),
            Column(
                "difference",
                "difference",
                [c.difference for c in found],
                _DIFFERENCES[scores.measure],
            ),
            Column("equivalent", "equivalent", [c.equivalent for c in found]),
            Column("images", "images", [c.images for c in found], ",d"),
        ),
    )


def verdicts(scores: Scores) -> list[str]:
    """A sentence on each algorithm against the raters, the best first."""
    sentences = []
    for found in (c for c in scores.comparisons() if c.against == RATERS):
        how = {NOT_DISTINGUISHABLE: f"{NOT_DISTINGUISHABLE} from", TOO_FEW: "not comparable with"}
        sentence = f"{found.name} is {how.get(found.verdict, f'{found.verdict} than')} {RATERS}"
        sentence += f" on {counted(found.images, 'image')}"
        if found.equivalent is not None:
            shown = "and" if found.equivalent else "and not shown to be"
            sentence += f", {shown} within {scores.options.margin:g} of them"
        sentences.append(f"{sentence}.")
    return sentences


def labellings_table(scores: Scores) -> Table:
    """Each scored labelling's errors."""
    measured, count = scores.measured, len(scores.measured.image)
    return Table(
        "labellings",
        "Every labelling",
        "",
        (
            Column("image", "image", np.array(scores.truth.labels.images)[measured.image]),
            Column("name", "name", measured.name),
            Column("kind", "kind", measured.kind),
            Column("round", "round", measured.round, "d"),
            Column("trained_on", "trained on", measured.trained_on),
            *(Column(key, TITLES[key], getattr(measured, key), FORMATS[key]) for key in MEASURES),
            Column("missed_points", "missed points", measured.missed_points, "d"),
            Column("protocol", "protocol", [scores.truth.protocol] * count),
        ),
    )


def worst_table(scores: Scores, result: Score) -> Table:
    """Row for row as `scores.worst(result)`."""
    rows, columns = scores.worst(result), labellings_table(scores).columns
    kept = (c for c in columns if c.key in ("image", "round", *MEASURES))
    return Table("worst", "Worst first", "", tuple(c._replace(values=c.values[rows]) for c in kept))


def band_table(scores: Scores) -> Table:
    """One row, or none if no rater can be scored."""
    images = int(np.isfinite(scores.band.mean[scores.images]).sum())
    columns = []
    for key in ("minimum", "mean", "maximum"):
        mean = mean_error(getattr(scores.band, key)[scores.images], scores.units[scores.images])
        columns.append(Column(key, key, [mean] if images else [], FORMATS[scores.measure]))
    return Table(
        "raters_band",
        "The raters together",
        f"The raters' best, mean and worst {TITLES[scores.measure]} error on an image, as in the "
        "ranking, averaged over the images.",
        (*columns, Column("images", "images", [images] if images else [], ",d")),
    )


def groups_table(scores: Scores) -> Table:
    """The results within each value of the column that they were split by."""
    groups = {value or "(none)": results for value, results in scores.groups.items() if results}
    table = Table(
        "groups",
        f"By {scores.options.split}",
        "Each group is ranked by itself, and its figures are defined as the whole study's.",
        (),
    )
    tables = []
    for results in groups.values():
        part = replace(scores, results=results)
        name, *usual = usual_figures_table(part).columns
        ranking = (c for c in results_table(part).columns if c.key in ("rank", "mahalanobis"))
        tables.append(replace(table, columns=(name, *ranking, *usual)))
    return Table.joined(tables, list(groups), "group")


def score_tables(scores: Scores) -> list[Table]:
    """The tables that the command prints.

    Parameters
    ----------
    scores : Scores

    Returns
    -------
    list of Table
        Those that are not empty among these, by their ``key``: ``scores`` (the ranking),
        ``raters_band``, ``comparisons``, ``usual_figures``, ``groups``, ``ellipses`` and
        ``giving_up``.

    Examples
    --------
    >>> from annotate import ground_truth, open_study, score, score_tables
    >>> [table.key for table in score_tables(score(ground_truth(open_study("wings").labels())))]
    ['scores', 'raters_band', 'usual_figures']
    """
    makers = [results_table, band_table, comparisons_table, usual_figures_table]
    if scores.groups:
        makers.append(groups_table)
    return [table for make in makers if len(table := make(scores))] + uncertainty_tables(scores)


def scores_json(scores: Scores) -> dict[str, Any]:
    """What `score --json` prints."""
    truth = scores.truth
    rows = zip(results_table(scores).records(), usual_figures_table(scores).records(), strict=True)
    return {
        "protocol": truth.protocol,
        "reference": truth.reference or None,
        "results": [
            row | usual | _details(scores, result)
            for result, (row, usual) in zip(scores.results, rows, strict=True)
        ],
        "groups": groups_table(scores).records() if scores.groups else [],
        "ellipses": [],
        "giving_up": [],
        **{table.key: table.records() for table in uncertainty_tables(scores)},
        "ellipses_by_landmark": [
            record for table in landmark_ellipses_tables(scores) for record in table.records()
        ],
        "measure": scores.measure,
        "raters": next(iter(band_table(scores).records()), None),
        "comparisons": comparisons_table(scores).records(),
        "images": int(scores.images.sum()),
        "normaliser": scores.normaliser,
        "failure_at": scores.options.failure_at,
        "set_aside_points": plain(truth.set_aside.sum()),
        "disputed_points": plain(truth.disputed.sum()),
        "unreviewed_suspects": plain(truth.suspect.sum()),
        **notes_json(scores.notes()),
    }


def _details(scores: Scores, result: Score) -> dict[str, Any]:
    counts = ("scaled_images", "missed_points", "missed_images", "extra_points")
    facts = ("name", "trained_on", *counts, "complete")
    clinical = success_columns(CLINICAL_MM, "mm", np.array(result.clinical_success))
    by_landmark, worst = point_tables(scores, result)
    return {
        **{key: getattr(result, key) for key in facts},
        **{column.key: plain(column.values) for column in clinical},
        "landmarks": [{"name": row.pop("landmark"), **row} for row in by_landmark.records()],
        "worst_points": worst.records(),
    }


def _column(scores: Scores, key: str, title: str, number_format: str = "") -> Column:
    return Column(key, title, [getattr(result, key) for result in scores.results], number_format)


def _remark(result: Score) -> str:
    misses = {"point": result.missed_points, "image": result.missed_images}
    remarks = ["on training images"] if result.trained_on else []
    if missed := " and ".join(counted(n, noun) for noun, n in misses.items() if n):
        remarks.append(f"incomplete: missed {missed}")
    if result.extra_points:
        remarks.append(f"placed {counted(result.extra_points, 'absent point')}")
    if not result.images and result.kind != ALGORITHM:
        remarks.append("nobody to compare with")
    return "; ".join(remarks)
