"""Scores as tables and as JSON."""

from typing import Any

import numpy as np

from annotate.labels import ALGORITHM, ASSISTED
from annotate.scores.bootstrap import mean_error, resampling_units
from annotate.scores.measures import MEASURES, SUCCESS_MM
from annotate.scores.ranking import Score, Scores
from annotate.tables import Column, Table, plain
from annotate.text.wording import counted

TITLES = {"mahalanobis": "Mahalanobis", "pixels": "px", "mm": "mm", "nme": "NME"}
_FORMATS = {"mahalanobis": ".3f", "pixels": ".2f", "mm": "#.3g", "nme": ".2%"}


def label_of(result: Score) -> str:
    """A name that tells the rows of one rater or algorithm apart."""
    if result.trained_on:
        return f"{result.name} (training images)"
    return result.name + " (assisted)" * (result.kind == ASSISTED)


def results_table(scores: Scores) -> Table:
    results = scores.results
    return Table(
        "scores",
        "Raters and algorithms",
        f"Mean errors under the {scores.truth.protocol} protocol, with 95% intervals. "
        "Lower is better.",
        (
            _column(scores, "name", "name"),
            _column(scores, "kind", "kind"),
            _column(scores, "rank", "rank", "d"),
            Column("labellings", "labellings", [len(r.rows) for r in results], ",d"),
            *(_column(scores, key, TITLES[key], _FORMATS[key]) for key in MEASURES[:2]),
            Column("remark", "remark", [_remark(result) for result in results]),
        ),
    )


def usual_figures_table(scores: Scores) -> Table:
    success = np.array([result.success for result in scores.results]).T
    return Table(
        "usual_figures",
        "The usual figures",
        "Mean radial error in mm and the share of points within each distance, where there is a "
        f"scale. NME is the mean radial error over {scores.normaliser}; a labelling fails above "
        f"{scores.failure_at:.4g}, and AUC is the area under the cumulative curve up to there.",
        (
            Column("name", "name", [label_of(result) for result in scores.results]),
            _column(scores, "mm", "mm", _FORMATS["mm"]),
            *(
                Column(f"within_{limit:g}_mm", f"within {limit:g} mm", shares, ".1%")
                for limit, shares in zip(SUCCESS_MM, success, strict=True)
            ),
            _column(scores, "nme", "NME", _FORMATS["nme"]),
            _column(scores, "auc", "AUC", ".3f"),
            _column(scores, "failure_rate", "failures", ".1%"),
        ),
    )


def comparisons_table(scores: Scores) -> Table:
    found = scores.comparisons()
    handicap = (
        f" The raters' errors count {scores.home_advantage:.3f} times, since the covariance was "
        "fitted to them."
    )
    return Table(
        "comparisons",
        "Paired comparisons",
        f"The difference in {TITLES[scores.measure]} error on the same images, with its 95% "
        "interval. Each verdict stands alone: none is adjusted for the number of comparisons."
        + handicap
        * (scores.home_advantage > 1),
        (
            Column("name", "algorithm", [c.name for c in found]),
            Column("verdict", "verdict", [c.verdict for c in found]),
            Column("against", "against", [c.against for c in found]),
            Column("difference", "difference", [c.difference for c in found], "+.3f"),
            Column("images", "images", [c.images for c in found], ",d"),
        ),
    )


def labellings_table(scores: Scores) -> Table:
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
            *(Column(key, TITLES[key], getattr(measured, key), _FORMATS[key]) for key in MEASURES),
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
    units = resampling_units(scores.truth.labels)[scores.images]
    keys = ("minimum", "mean", "maximum")
    means = [mean_error(getattr(scores.band, key)[scores.images], units) for key in keys]
    return Table(
        "raters_band",
        "The raters together",
        f"The raters' best, mean and worst {TITLES[scores.measure]} error on an image, averaged "
        "over the images.",
        tuple(
            Column(key, key, [mean] * bool(np.isfinite(mean.mean)), _FORMATS[scores.measure])
            for key, mean in zip(keys, means, strict=True)
        ),
    )


def score_tables(scores: Scores) -> list[Table]:
    makers = (results_table, band_table, comparisons_table, usual_figures_table)
    return [table for make in makers if len(table := make(scores))]


def scores_json(scores: Scores) -> dict[str, Any]:
    truth = scores.truth
    rows = zip(results_table(scores).records(), usual_figures_table(scores).records(), strict=True)
    facts = ("trained_on", "images", "missed_points", "missed_images", "complete")
    return {
        "protocol": truth.protocol,
        "results": [
            row | usual | {key: getattr(result, key) for key in ("name", *facts)}
            for result, (row, usual) in zip(scores.results, rows, strict=True)
        ],
        "measure": scores.measure,
        "raters": next(iter(band_table(scores).records()), None),
        "comparisons": comparisons_table(scores).records(),
        "images": int(scores.images.sum()),
        "normaliser": scores.normaliser,
        "failure_at": scores.failure_at,
        "set_aside_points": plain(truth.set_aside.sum()),
        "disputed_points": plain(truth.disputed.sum()),
        "unreviewed_suspects": plain(truth.suspect.sum()),
        "notes": scores.notes(),
    }


def _column(scores: Scores, key: str, title: str, number_format: str = "") -> Column:
    return Column(key, title, [getattr(result, key) for result in scores.results], number_format)


def _remark(result: Score) -> str:
    misses = {"point": result.missed_points, "image": result.missed_images}
    missed = " and ".join(counted(n, noun) for noun, n in misses.items() if n)
    unscored = np.isnan(result.pixels.mean) and result.kind != ALGORITHM
    remarks = (
        "on training images" * result.trained_on,
        f"incomplete: missed {missed}" * bool(missed),
        "nobody to compare with" * bool(unscored),
    )
    return "; ".join(filter(None, remarks))
