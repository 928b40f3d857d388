"""Measurements as tables, for the terminal, the window, the report, CSV and JSON."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from aam.arrays import Array
from annotate.labels import name_key
from annotate.measurements.limits import Limits
from annotate.measurements.results import MeasurementAgreement, MeasurementResults
from annotate.measurements.values import FINAL, PIXELS
from annotate.tables import Column, Table, notes_json, plain

MOST_PAIRS = 10
"""Of raters, that are shown for each measurement. Files have them all."""
_NUMBER = ".4g"
_ERROR = ".3g"


def measurement_tables(
    found: MeasurementResults, most_pairs: int | None = MOST_PAIRS
) -> list[Table]:
    """The agreement, the expected errors and the limits of agreement, where there are any."""
    tables = [agreement_table(found), errors_table(found), limits_table(found, most_pairs)]
    return [table for table in tables if len(table)]


def values_table(found: MeasurementResults) -> Table:
    """A row for each labelling, fit and final shape, with the image's metadata beside it."""
    labels, values = found.labels, found.values
    columns: dict[str, Column] = {}

    def add(key: str, cells: Array, format: str = "", unit: str = "", what: str = "") -> None:
        while name_key(key) in columns:
            key = f"{key} ({what})"
        columns[name_key(key)] = Column(key, f"{key} ({unit})" if unit else key, cells, format)

    add("image", np.array(labels.images)[values.image])
    add("kind", values.kind)
    add("rater", values.rater)
    add("round", np.where(values.kind == FINAL, None, values.round), "d")  # type: ignore[call-overload]
    add("length_unit", np.full(len(values), values.length_unit))
    for name in found.agreement:
        add(name, values[name], ".5g", values.unit(name), "measurement")
    for name in found.agreement if values.unscaled.any() else ():
        if values.dimensions[name].power:
            cells = np.where(values.unscaled, values.in_pixels[name], np.nan)
            unit = values.dimensions[name].unit(PIXELS)
            add(f"{name} ({unit})", cells, ".5g", what="measurement")
    if found.status is not None:
        add("status", found.status[values.image], what="image")
    add("subject", labels.subject[values.image], what="metadata")
    add("mm_per_pixel", values.mm_per_pixel, "g", what="metadata")
    for title, cells in labels.metadata.items():
        add(title, np.asarray(cells)[values.image], what="metadata")
    caption = "Every labelling, fit and final shape. A value that lacks a point is empty."
    return Table("measurement_values", "Measurements of each shape", caption, (*columns.values(),))


def agreement_table(found: MeasurementResults) -> Table:
    """A row for each measurement, with its ICCs."""
    rows = list(found.agreement.values())
    spreads = [row.reliability for row in rows]
    return Table(
        "measurements",
        "Agreement on each measurement",
        "From finished manual labellings. Mean and sd are over the images. The ICC is ICC(2,1), "
        "the absolute agreement of single labellings, with its 95% F interval; the ICC within is "
        "ICC(1,1) of a rater's own rounds. The sds within and between are those of one labelling "
        "that the same or another rater repeats.",
        (
            *_names(rows),
            Column("mean", "mean", [x.mean for x in rows], _NUMBER),
            Column("sd", "sd", [x.sd for x in rows], _ERROR),
            Column("icc", "ICC", [x.icc for x in spreads], ".3f"),
            Column("icc_within", "ICC within", [x.icc_within for x in spreads], ".3f"),
            Column("sd_within", "sd within", [x.sd_within for x in spreads], _ERROR),
            Column("sd_between", "sd between", [x.sd_between for x in spreads], _ERROR),
            Column("images", "repeated images", [x.images for x in spreads], "d"),
            Column("raters", "raters", [x.raters for x in spreads], "d"),
        ),
    )


def errors_table(found: MeasurementResults) -> Table:
    """A row for each measurement that has an expected error."""
    rows = [x for x in found.agreement.values() if np.isfinite(x.error.expected)]
    ranked = [[*x.error.shares.items(), ("", np.nan), ("", np.nan)] for x in rows]
    return Table(
        "measurement_errors",
        "Where each measurement's error comes from",
        "The sd of one labelling as the landmarks' covariance predicts it, and as it is observed, "
        "both without slips. The landmark or curve with the largest share of the variance is the "
        "one to define better.",
        (
            *_names(rows),
            Column("expected_sd", "expected sd", [x.error.expected for x in rows], _ERROR),
            Column("observed_sd", "observed sd", [x.error.observed for x in rows], _ERROR),
            Column("largest", "most from", [name for (name, _), *_ in ranked]),
            Column("largest_share", "share", [share for (_, share), *_ in ranked], ".0%"),
            Column("second", "then from", [name for _, (name, _), *_ in ranked]),
            Column("second_share", "share", [share for _, (_, share), *_ in ranked], ".0%"),
        ),
    )


def widest_pairs(agreement: MeasurementAgreement, most: int | None) -> list[Limits]:
    """The pairs of raters or, if there are too many, those who differ most."""
    if most is None or len(agreement.pairs) <= most:
        return list(agreement.pairs)
    return sorted(agreement.pairs, key=lambda x: -max(x.high, -x.low))[:most]


def limits_rows(
    found: MeasurementResults, most_pairs: int | None
) -> list[tuple[MeasurementAgreement, Limits]]:
    """What each row of `limits_table` is about."""
    rows = found.agreement.values()
    return [(x, pair) for x in rows for pair in (*widest_pairs(x, most_pairs), *x.algorithms)]


def limits_table(found: MeasurementResults, most_pairs: int | None = None) -> Table:
    """A row for each measurement and each pair of raters, or algorithm."""
    rows = limits_rows(found, most_pairs)
    pairs = [pair for _, pair in rows]
    caption = (
        "Bland and Altman's: the first less the second, with the mean difference (bias) and 1.96 "
        "sd either side, for single labellings."
    )
    if len(rows) < sum(len(x.pairs) + len(x.algorithms) for x in found.agreement.values()):
        caption += f" Of the pairs of raters, only the {most_pairs} that differ most are shown."
    return Table(
        "measurement_limits",
        "Limits of agreement",
        caption,
        (
            *_names(agreement for agreement, _ in rows),
            Column("first", "first", [x.raters[0] for x in pairs]),
            Column("second", "second", [x.raters[1] for x in pairs]),
            Column("bias", "bias", [x.bias for x in pairs], _ERROR),
            Column("low", "lower limit", [x.low for x in pairs], _ERROR),
            Column("high", "upper limit", [x.high for x in pairs], _ERROR),
            Column("images", "images", [x.images for x in pairs], "d"),
        ),
    )


def measurements_json(found: MeasurementResults, notes: Sequence[str] = ()) -> dict[str, Any]:
    """What ``truemark measure --json`` prints, with any `notes` on reading the predictions."""
    records = agreement_table(found).records()
    for record, x in zip(records, found.agreement.values(), strict=True):
        record["expected_sd"] = plain(x.error.expected)
        record["observed_sd"] = plain(x.error.observed)
        record["shares"] = [{"name": name, "share": s} for name, s in x.error.shares.items()]
        record["pairs"] = [vars(p) | {"raters": list(p.raters)} for p in (*x.pairs, *x.algorithms)]
    return {"measurements": records, **notes_json([*notes, *found.caveats])}


def _names(rows: Iterable[MeasurementAgreement]) -> tuple[Column, Column]:
    rows = list(rows)
    names, units = [x.name for x in rows], [x.unit for x in rows]
    return Column("name", "measurement", names), Column("unit", "unit", units)
