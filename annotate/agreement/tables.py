"""Agreement as tables."""

import numpy as np

from aam.arrays import Mask
from aam.shape.procrustes import as_complex
from annotate.agreement.anova import ProcrustesAnova
from annotate.agreement.planning import designs_table
from annotate.agreement.summary import Agreement
from annotate.scores.distances import mean_of_known
from annotate.tables import P_VALUE, Column, Table

_AXES = ("long", "short")


def agreement_tables(found: Agreement) -> list[Table]:
    """The tables that the command prints.

    Parameters
    ----------
    found : Agreement

    Returns
    -------
    list of Table
        Landmarks, raters, pairs, repeats, biases, repeatability, the ANOVA and other designs; none
        is empty.
    """
    makers = (landmarks_table, raters_table, pairs_table, repeats_table, biases_table)
    tables = [make(found) for make in makers]
    if found.anova:
        tables += [repeatability_table(found.anova), anova_table(found.anova)]
    return [table for table in (*tables, designs_table(found)) if len(table)]


def landmarks_table(found: Agreement) -> Table:
    """Each landmark's spread."""
    truth, spread = found.truth, found.landmarks
    radial = np.linalg.norm(spread.total, axis=1)
    parts = {"sd": spread.total, "within": spread.within, "between": spread.between}
    return Table(
        "landmarks",
        "Landmarks",
        "Standard deviations of one labelling along each ellipse's long and short axis, in pixels "
        "at the study's mean pose. Within is one rater's spread over rounds, and between is what "
        "different raters add; zero if chance puts within above sd. Radial takes in both axes."
        + (" A semilandmark has one axis, across its curve." if truth.curves else ""),
        (
            Column("landmark", "landmark", truth.labels.landmarks),
            Column("images", "images", spread.images, ",d"),
            Column("radial", "radial", radial, ".2f"),
            Column("radial_mm", "radial mm", radial * found.mm_per_pixel, "#.3g"),
            *(
                Column(f"{part}_{axis}", f"{part} {axis}", values[:, index], ".2f")
                for part, values in parts.items()
                for index, axis in enumerate(_AXES)
            ),
            Column(
                "repeated_images", "repeated", [n or None for n in spread.repeated_images], ",d"
            ),
            Column("angle", "angle", spread.angle, "z.0f"),
            Column(
                "icc", "ICC", found.anova.landmark_icc if found.anova else radial * np.nan, ".3f"
            ),
            Column("set_aside", "set aside", truth.set_aside.sum(0), ",d"),
            Column("disputed", "disputed", truth.disputed.sum(0), ",d"),
        ),
    )


def raters_table(found: Agreement) -> Table:
    """Each rater's bias and precision."""
    raters = found.raters
    bias = np.sqrt(mean_of_known(np.abs(as_complex(raters.bias)) ** 2))
    return Table(
        "raters",
        "Raters",
        "Root mean square distances in pixels at the mean pose. Bias is from the median rater. "
        "Precision is the scatter that is left without the bias, and takes three raters. Repeats "
        "is the scatter of a rater's own rounds.",
        (
            Column("rater", "rater", raters.names),
            Column("labellings", "labellings", raters.labellings, ",d"),
            Column("shared_images", "shared images", raters.shared_images, ",d"),
            Column("bias", "bias", bias, ".2f"),
            Column("precision", "precision", raters.precision, ".2f"),
            Column("repeats", "repeats", raters.repeat_spread, ".2f"),
            Column("repeated_images", "repeated images", raters.repeated_images, ",d"),
            Column("biased_landmarks", "biased landmarks", raters.systematic.sum(1), "d"),
            Column("set_aside", "points set aside", raters.set_aside, ",d"),
        ),
    )


def pairs_table(found: Agreement) -> Table:
    """Inter-rater error, as papers print it."""
    rows = [n for n, (a, b) in enumerate(found.pairs.raters) if a != b]
    return Table(
        "pairs",
        "Rater against rater",
        "The plain mean distance between two raters' labellings of the same image, slips included.",
        (
            Column("raters", "raters", [found.pairs.raters[n] for n in rows]),
            *_pair_columns(found, rows),
        ),
    )


def repeats_table(found: Agreement) -> Table:
    """Intra-rater error, as papers print it."""
    rows = [n for n, (a, b) in enumerate(found.pairs.raters) if a == b]
    return Table(
        "repeats",
        "Each rater against their repeats",
        "The plain mean distance between one rater's labellings of the same image, slips included.",
        (
            Column("rater", "rater", [found.pairs.raters[n][0] for n in rows]),
            *_pair_columns(found, rows),
        ),
    )


def _pair_columns(found: Agreement, rows: list[int]) -> tuple[Column, ...]:
    return (
        Column("images", "images", found.pairs.images[rows], ",d"),
        Column("pixels", "px", found.pairs.pixels[rows], ".2f"),
        Column("mm", "mm", found.pairs.mm[rows], "#.3g"),
    )


def biases_table(found: Agreement) -> Table:
    """The biases that are unlikely to be chance."""
    return Table(
        "biases",
        "Systematic biases",
        "Offsets from the median rater that chance hardly explains (5% false discovery rate), "
        "largest first, in pixels at the mean pose; y runs down. Of two raters, each gets half "
        "of their difference.",
        _bias_columns(found, found.raters.systematic),
    )


def all_biases_table(found: Agreement) -> Table:
    known = np.isfinite(found.raters.bias[..., 0])
    return Table("all_biases", "Every bias", "", _bias_columns(found, known))


def _bias_columns(found: Agreement, wanted: Mask) -> tuple[Column, ...]:
    lengths = np.linalg.norm(found.raters.bias, axis=-1)
    rater, landmark = np.argwhere(wanted)[np.argsort(-lengths[wanted], kind="stable")].T
    bias, length = found.raters.bias[rater, landmark], lengths[rater, landmark]
    return (
        Column("rater", "rater", np.array(found.raters.names)[rater]),
        Column("landmark", "landmark", np.array(found.truth.labels.landmarks)[landmark]),
        Column("x", "x", bias[:, 0], "+.2f"),
        Column("y", "y", bias[:, 1], "+.2f"),
        Column("length", "length", length, ".2f"),
        Column("length_mm", "mm", length * found.mm_per_pixel, "#.3g"),
    )


def repeatability_table(anova: ProcrustesAnova) -> Table:
    return Table(
        "repeatability",
        "Repeatability",
        "The share of the variance that lies among images. R is from a one-way analysis, "
        "ICC(1,1). ICC(2,1) is the absolute agreement of single labellings by random raters."
        + ("" if anova.between_raters else " No raters share an image, so all are within a rater."),
        (
            Column("shape_repeatability", "shape, R", [anova.repeatability], ".4f"),
            Column("shape_icc", "shape, ICC(2,1)", [anova.icc], ".4f"),
            Column("size_icc", "centroid size, ICC(2,1)", [anova.size_icc], ".4f"),
            Column("images", "images", [anova.images], ",d"),
            Column("repeated_images", "labelled more than once", [anova.repeated_images], ",d"),
        ),
    )


def anova_table(anova: ProcrustesAnova) -> Table:
    columns = (
        ("name", "effect", ""),
        ("freedom", "df", ",.0f"),
        ("sum_of_squares", "SS", ".4g"),
        ("mean_square", "MS", ".4g"),
        ("f", "F", ".2f"),
        ("p", "p", P_VALUE),
        ("permutation_p", "permutation p", P_VALUE),
        ("variance_share", "share of variance", ".2%"),
    )
    return Table(
        "procrustes_anova",
        "Procrustes ANOVA",
        "Of shapes at unit centroid size, with Goodall's F for random effects. With one round "
        "each, image x rater is the error term.",
        tuple(
            Column(
                key,
                title,
                [getattr(effect, "dof" if key == "freedom" else key) for effect in anova.effects],
                shown,
            )
            for key, title, shown in columns
        ),
    )
