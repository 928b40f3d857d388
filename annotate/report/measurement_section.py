"""What the report says about the template's measurements."""

from dataclasses import dataclass, field

import numpy as np

from aam.errors import Caveat
from aam.progress import Progress, silent
from annotate.measurements import MeasurementResults, measure, measurement_tables, values_table
from annotate.measurements.result_tables import limits_table
from annotate.report.bland_altman import limits_figures
from annotate.report.drawing import Drawing
from annotate.scores import Scores
from annotate.study.view import Study
from annotate.tables import Table
from annotate.text.wording import counted


@dataclass(frozen=True)
class MeasurementSection:
    """The tables and figures for the page, and what goes elsewhere in the report."""

    tables: list[Table] = field(default_factory=list)
    figures: list[Drawing] = field(default_factory=list)
    whole_tables: list[Table] = field(default_factory=list)
    """For the CSV files: every shape's values, and the limits of every pair."""
    notes: list[Caveat] = field(default_factory=list)
    methods: str = ""


def measurement_section(
    scores: Scores, study: Study | None, progress: Progress = silent
) -> MeasurementSection:
    """`study` gives the final shapes. Leave it out if the scores bear pseudonyms."""
    # Where the template defines none, centroid size gets its tables and no more.
    defined = bool(scores.truth.labels.measurements)
    found = measure(study if defined else None, scores.sources[1:], scores.truth, progress)
    values = values_table(found)
    # By name, since under pseudonyms the rows' own order is that of the real names.
    values = values.take(np.lexsort((found.values.rater, values.columns[0].values)))
    return MeasurementSection(
        measurement_tables(found),
        limits_figures(found) if defined else [],
        [values, limits_table(found)],
        [caveat for caveat in found.caveats if caveat not in found.labels.caveats],
        _methods(found),
    )


def _methods(found: MeasurementResults) -> str:
    known = [x for x in found.agreement.values() if np.isfinite(x.reliability.icc.mean)]
    if not known:
        return ""
    fewest, most = (end(x.reliability.images for x in known) for end in (min, max))
    images = counted(most, "repeated image")
    images = images if fewest == most else f"{fewest:,} to {images}"
    icc = "ICC(1,1) of each rater's rounds"
    if any(np.isfinite(x.reliability.sd_between) for x in known):
        icc = "ICC(2,1) for absolute agreement"
    sentences = [
        f"The reliability of {counted(len(known), 'measurement')} is given as the {icc}, with its "
        f"95% F interval (McGraw and Wong 1996), on {images}."
    ]
    if any(x.pairs or x.algorithms for x in known):
        sentences.append(
            "Limits of agreement are the mean difference and 1.96 standard deviations either side "
            "(Bland and Altman 1999), for single labellings."
        )
    if any(np.isfinite(x.error.expected) for x in known):
        sentences.append(
            "Expected errors were propagated from the landmarks' joint covariance to first order."
        )
    return " ".join(sentences)
