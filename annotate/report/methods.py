"""A methods paragraph to adapt for a paper, made only from what was really computed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from importlib.metadata import version

import numpy as np

from aam.arrays import Floats, Ints
from annotate.agreement import Agreement
from annotate.labels import MANUAL
from annotate.scores import Scores
from annotate.scores.bootstrap import MIN_UNITS, NORMAL_BEYOND, RESAMPLES, is_resampled
from annotate.scores.results import RATERS
from annotate.scores.tables import band_table
from annotate.scores.uncertainty import stated_points
from annotate.study.records import EXCLUDED, Labelling
from annotate.text.wording import counted
from annotate.truth.estimate import FAIR, GroundTruth
from annotate.truth.means import columns, finished
from annotate.truth.object_frames import has_frame
from annotate.truth.pooling import means_of
from annotate.truth.slips import SLIP_DISTANCE, slip_limit

_DISTANCES = {
    "mahalanobis": "Mahalanobis distance",
    "pixels": "distance in pixels",
    "mm": "distance in mm",
    "nme": "normalised distance",
}


def methods(scores: Scores, found: Agreement, decided: Sequence[Labelling]) -> str:
    """decided: the reviewers' decisions, which an export lacks."""
    truth = scores.truth
    parts = (_design(truth), _truth(truth), _review(truth, decided), _agreement(found, truth))
    return " ".join(sentence for part in (*parts, _scores(scores)) for sentence in part)


def _span(values: Sequence[float] | Floats | Ints, shown: str = ",") -> str:
    low, high = format(min(values), shown), format(max(values), shown)
    return low if low == high else f"{low} to {high}"


def _design(truth: GroundTruth) -> Iterator[str]:
    labels, rows = truth.labels, finished(truth.labels, MANUAL)
    design, _, present = columns(labels, rows)
    per_image = np.unique(design.image, return_counts=True)[1]
    yield (
        f"{counted(len(design.raters), 'rater')} placed "
        f"{counted(present.any(1).sum(), 'landmark')} on {counted(len(per_image), 'image')}, "
        f"giving {counted(rows.sum(), 'manual labelling')} ({_span(per_image)} per image)."
    )
    shared = (np.bincount(design.cell_image) > 1).sum()
    repeated = len(np.unique(design.cell_image[np.bincount(design.cell) > 1]))
    yield (
        f"More than one rater labelled {counted(shared, 'image')}, and the same rater labelled "
        f"{counted(repeated, 'image')} more than once."
    )
    yield (
        f"The labellings were analysed with Truemark {version('napari-truemark')} under its "
        f"{truth.protocol} protocol."
    )


def _truth(truth: GroundTruth) -> Iterator[str]:
    estimated = np.isfinite(truth.covariance[:, 0, 0])
    if truth.reference:
        yield f"The ground truth was the labellings of {truth.reference}, averaged over any rounds."
    elif truth.protocol == FAIR:
        yield "The ground truth was the mean of the raters' means."
    else:
        yield (
            "Following Mercier, Peyras and Dalle, the ground truth was the mean of all labellings "
            "of an image."
        )
    if truth.sliding.any():
        yield (
            f"For {counted(truth.sliding.sum(), 'semilandmark')} on "
            f"{counted(len(truth.curves), 'curve')}, only the distance across the mean curve "
            "counted as error, and its Mahalanobis distance was multiplied by π/2 to match a "
            "landmark's."
        )
    if not estimated.any():
        yield "There were too few repeats to estimate a covariance."
    else:
        yield (
            f"The covariance of {counted(estimated.sum(), 'landmark')} was {_pooling(truth)}, with "
            f"{_span(truth.dof[estimated])} degrees of freedom."
        )
    if truth.protocol == FAIR and not truth.reference:
        yield from _slips(truth)


def _pooling(truth: GroundTruth) -> str:
    if truth.protocol != FAIR:
        return "pooled over the images in pixels"
    between = truth.between_raters[np.isfinite(truth.covariance[:, 0, 0])]
    source = "different raters" if between.any() else "the same rater's rounds"
    if between.any() and not between.all():
        source += f" (for {(~between).sum():,} of them, the same rater's rounds)"
    frame = "after Procrustes alignment" if has_frame(truth.mean).any() else "in pixels"
    return f"estimated from the differences between {source}, pooled over the images {frame}"


def _slips(truth: GroundTruth) -> Iterator[str]:
    design, z, present = columns(truth.labels, finished(truth.labels, MANUAL))
    dofs = [means_of(design, *column).dof for column in zip(z, present, strict=True)]
    limits = [slip_limit(dof) for dof in dofs if dof]
    if not limits:
        return
    rules = []
    if finite := [limit for limit in limits if np.isfinite(limit)]:
        rules.append(f"beyond a Mahalanobis distance of {_span(finite, '.3g')}")
    if max(limits) > SLIP_DISTANCE:
        rules.append("found swapped with another")
    slips = truth.set_aside.sum()
    yield (
        f"Points {' or '.join(rules)} were set aside from the truth but still scored ({slips:,}, "
        f"or {slips / present.sum():.2%}), and {counted(truth.disputed.sum(), 'point')} had no "
        "truth for want of a majority."
    )


def _review(truth: GroundTruth, decided: Sequence[Labelling]) -> Iterator[str]:
    if decided:
        excluded = sum(decision.review == EXCLUDED for decision in decided)
        yield (
            f"Review led to {counted(len(decided), 'decision')}, with "
            f"{counted(excluded, 'whole labelling')} and "
            f"{counted(truth.labels.excluded.sum(), 'single point')} excluded."
        )
    yield f"Suspect labellings not yet reviewed: {truth.suspect.sum():,}."


def _agreement(found: Agreement, truth: GroundTruth) -> Iterator[str]:
    radial = np.linalg.norm(found.landmarks.total, axis=1)
    if truth.protocol != FAIR and (np.isfinite(radial).any() or found.anova):
        yield "Agreement was measured under the fair protocol, which sets gross slips aside."
    if np.isfinite(radial).any():
        low, middle, high = np.nanpercentile(radial, (0, 50, 100))
        in_mm = f", or {middle * found.mm_per_pixel:.3g} mm" if found.mm_per_pixel > 0 else ""
        yield (
            f"The landmarks' radial standard deviations ran from {low:.2f} to {high:.2f} px "
            f"(median {middle:.2f} px{in_mm})."
        )
    if (anova := found.anova) and np.isfinite(anova.icc):
        ending = f"and its ICC(2,1) {anova.icc:.3f}" if anova.between_raters else "within a rater"
        yield (
            f"By Procrustes ANOVA of {counted(anova.images, 'image')}, "
            f"{anova.repeated_images:,} of them labelled more than once, the repeatability "
            f"of shape was {anova.repeatability:.3f} {ending}."
        )


def _scores(scores: Scores) -> Iterator[str]:
    truth, band = scores.truth, band_table(scores)
    yield (
        f"Scoring covered {counted(scores.images.sum(), 'image')}, and the error of a labelling "
        f"was its mean {_DISTANCES[scores.measure]} from the truth over the landmarks."
    )
    if len(band) and truth.protocol == FAIR and not truth.reference:
        between = truth.between_raters[truth.dof > 0]
        others = "the other raters" if between.any() else "their own other rounds"
        if len(np.unique(truth.labels.rater[truth.counted.any(1)])) > 1 and not between.all():
            others = "the other raters or, where there were none, their own other rounds"
        yield f"Each rater was scored against {others}, corrected for that mean's extra noise."
    if len(band):
        images = np.flatnonzero(scores.images & np.isfinite(scores.band.mean))
        yield (
            f"The raters' mean error was {band.columns[1].text(0)} on "
            f"{counted(len(images), 'image')}."
        )
    yield from _intervals(scores, [images] if len(band) else [])
    against = {RATERS if c.against == RATERS else "each other" for c in scores.comparisons()}
    if against:
        yield f"Algorithms were compared with {' and with '.join(sorted(against))} image by image."
    if scores.family > 1:
        yield f"Those t intervals were adjusted for {scores.family:,} comparisons (Bonferroni)."
    if stated_points(scores):
        yield (
            "Stated uncertainty was judged by the error of the most confident points and, where "
            "covariances were given, by how often their Gaussian ellipses held the truth."
        )
    if RATERS in against and (margin := scores.options.margin):
        yield f"Equivalence with the raters within {margin:g} was tested by two one-sided t tests."


def _intervals(scores: Scores, samples: list[Ints]) -> Iterator[str]:
    """Of the ranking's rows and of further `samples` of images: each has its own n and method."""
    measured = scores.measured
    rows = (r.rows[np.isfinite(measured.leading[r.rows])] for r in scores.results)
    samples = [*samples, *(measured.image[own] for own in rows)]
    counts = [n for images in samples if (n := len(np.unique(scores.units[images]))) >= MIN_UNITS]
    if not counts:
        return
    unit = "subject" if (scores.units[np.concatenate(samples)] >= 0).any() else "image"
    sizes = defaultdict(list)
    for count in sorted(counts):
        sizes[_interval_method(count, unit)].append(count)
    used = " and ".join(f"{method} (n = {_span(own)})" for method, own in sizes.items())
    yield f"The 95% intervals of these errors are {used}, with the truth held fixed."


def _interval_method(units: int, unit: str) -> str:
    if is_resampled(units):
        return f"expanded percentile bootstrap intervals from {RESAMPLES:,} resamples of {unit}s"
    law = "normal" if units > NORMAL_BEYOND else "Student's t"
    return f"{law} intervals with standard errors clustered by {unit}"
