"""A methods paragraph with this study's own numbers, to adapt for a paper."""

from importlib.metadata import version

import numpy as np

from annotate.agreement import Agreement
from annotate.labels import MANUAL
from annotate.scores import Scores, resampling_units
from annotate.scores.bootstrap import RESAMPLES, is_resampled
from annotate.scores.tables import band_table
from annotate.study.records import EXCLUDED, Labelling
from annotate.truth.estimate import FAIR, GroundTruth, finished
from annotate.truth.slips import SLIP_DISTANCE


def methods(scores: Scores, found: Agreement, decided: list[Labelling]) -> str:
    truth = scores.truth
    sentences = [_design(truth), _truth(truth), _review(truth, decided), _agreement(found)]
    return " ".join(filter(None, [*sentences, _scores(scores)]))


def _count(number: float, noun: str) -> str:
    return f"{int(number):,} {noun}{'s' * int(number != 1)}"


def _design(truth: GroundTruth) -> str:
    labels, rows = truth.labels, finished(truth.labels, MANUAL)
    per_image = np.unique(labels.image[rows], return_counts=True)[1]
    fewest, most = per_image.min(), per_image.max()
    return (
        f"{_count(len(np.unique(labels.rater[rows])), 'rater')} placed "
        f"{_count(len(labels.landmarks), 'landmark')} on {_count(len(per_image), 'image')}, giving "
        f"{_count(rows.sum(), 'manual labelling')} "
        f"({fewest if fewest == most else f'{fewest} to {most}'} per image). They were analysed "
        f"with Truemark {version('napari-truemark')} under its {truth.protocol} protocol."
    )


def _truth(truth: GroundTruth) -> str:
    if truth.protocol != FAIR:
        return (
            "Following Mercier, Peyras and Dalle, the ground truth was the mean of all labellings "
            "of an image, and each landmark's covariance was pooled over the images in pixels."
        )
    mean = "The ground truth was the mean of the raters' means."
    if not truth.has_covariance:
        return f"{mean} There were too few repeats to estimate a covariance."
    source = "different raters" if truth.between_raters.any() else "one rater's rounds"
    slips = truth.set_aside.sum()
    return (
        f"{mean} Each landmark's covariance was estimated from the differences between {source}, "
        "pooled over the images after Procrustes alignment. Points beyond a Mahalanobis distance "
        f"of {SLIP_DISTANCE:g} were set aside from the truth but still scored ({slips:,}, or "
        f"{slips / (slips + truth.counted.sum()):.2%}), and "
        f"{_count(truth.disputed.sum(), 'point')} had no truth for want of a majority."
    )


def _review(truth: GroundTruth, decided: list[Labelling]) -> str:
    waiting = f"Suspect labellings not yet reviewed: {truth.suspect.sum():,}."
    if not decided:
        return waiting
    excluded = sum(decision.review == EXCLUDED for decision in decided)
    return (
        f"Review led to {_count(len(decided), 'decision')}, with "
        f"{_count(excluded, 'labelling')} excluded. {waiting}"
    )


def _agreement(found: Agreement) -> str:
    radial = np.linalg.norm(found.landmarks.total, axis=1)
    sentences = []
    if np.isfinite(radial).any():
        low, middle, high = np.nanpercentile(radial, (0, 50, 100))
        in_mm = f", or {middle * found.mm_per_pixel:.3g} mm" * bool(found.mm_per_pixel > 0)
        sentences.append(
            f"The landmarks' radial standard deviations ran from {low:.2f} to {high:.2f} px "
            f"(median {middle:.2f} px{in_mm})."
        )
    if found.anova and np.isfinite(found.anova.icc):
        sentences.append(
            f"By Procrustes ANOVA, the repeatability of shape was {found.anova.repeatability:.3f} "
            f"and its ICC(2,1) {found.anova.icc:.3f}."
        )
    return " ".join(sentences)


def _scores(scores: Scores) -> str:
    truth, band = scores.truth, band_table(scores)
    distance = "Mahalanobis distance" if truth.has_covariance else "distance in pixels"
    text = f"The error of a labelling was its mean {distance} from the truth over the landmarks"
    if truth.protocol == FAIR and len(band):
        others = "the other raters" if truth.between_raters.any() else "their other rounds"
        text += f"; each rater was scored against {others}, corrected for that mean's extra noise"
    if len(band):
        text += f". The raters' mean error was {band.columns[1].text(0)}"
    units = len(np.unique(resampling_units(truth.labels)[scores.images]))
    unit = "subject" if units < scores.images.sum() else "image"
    how = f"expanded percentile bootstrap intervals from {RESAMPLES:,} resamples of"
    if not is_resampled(units):
        how = "t intervals, with standard errors clustered by"
    return (
        f"{text}. Intervals are 95% {how} the {_count(units, unit)}, with the truth and its "
        "covariance held fixed; comparisons are paired by image."
    )
