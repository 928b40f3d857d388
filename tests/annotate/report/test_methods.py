"""Every sentence of the methods paragraph is rebuilt here from the points, by other means."""

from dataclasses import replace
from importlib.metadata import version
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from annotate import ground_truth, open_study, score
from annotate.agreement import agreement
from annotate.report.methods import methods
from benchmarks.simulated_raters import simulate
from truemark_sample import STUDY

IMAGES, LANDMARKS, MM = 20, 2, 0.1
"""Two landmarks: no image is turned or scaled, so that a few lines give the covariance."""


def designed(rounds, repeated, landmarks=LANDMARKS):
    """Everything is done on the first images, and one labelling on each of the rest."""
    study = simulate(IMAGES, rounds, landmarks, seed=3)
    labels = replace(study.labels, mm_per_pixel=np.full(IMAGES, MM))
    first = (labels.rater == "a") & (labels.round == 1)
    return study, labels.take(first | (labels.image < repeated))


def paragraph(labels, protocol="fair", fits=(), decided=(), **choices):
    truth = ground_truth(labels, protocol)
    return methods(score(truth, fits, **choices), agreement(truth), decided)


@pytest.mark.parametrize(
    ("rounds", "repeated"), [((1, 1), 6), ((1, 1), 20), ((1, 1, 1), 12), ((2,), 8), ((3,), 20)]
)
def test_the_whole_paragraph_on_several_designs(rounds, repeated):
    labels, each, several = designed(rounds, repeated)[1], sum(rounds), len(rounds) > 1
    points = labels.points[: repeated * each].reshape(repeated, each, LANDMARKS, 2)
    residuals, dof = points - points.mean(1, keepdims=True), repeated * (each - 1)
    covariance = np.einsum("ilvx,ilvy->vxy", residuals, residuals) / dof
    radial = np.sqrt(covariance.trace(axis1=1, axis2=2))
    from_others = residuals * each / (each - 1) * np.sqrt(1 - 1 / each**2)
    squared = np.einsum("ilvx,vxy,ilvy->ilv", from_others, np.linalg.inv(covariance), from_others)
    errors = np.sqrt(squared).mean((1, 2))
    limit = max(6, np.sqrt(2 * dof / (dof - 1) * stats.f.isf(1e-4, 2, dof - 1)))
    if repeated < 10:
        low, high = stats.ttest_1samp(errors, 0).confidence_interval()
        how = "Student's t intervals with standard errors clustered by image"
    else:
        low, high = resampled(errors)
        how = "expanded percentile bootstrap intervals from 1,999 resamples of images"

    assert paragraph(labels) == (
        f"{len(rounds)} {'raters' if several else 'rater'} placed 2 landmarks on 20 images, giving "
        f"{repeated * each + IMAGES - repeated} manual labellings "
        f"({each if repeated == IMAGES else f'1 to {each}'} per image). "
        f"More than one rater labelled {repeated if several else 0} images, and the same rater "
        f"labelled {0 if several else repeated} images more than once. The labellings were "
        f"analysed with Truemark {version('napari-truemark')} under its fair protocol. "
        "The ground truth was the mean of the raters' means. The covariance of 2 landmarks was "
        "estimated from the differences between "
        + ("different raters" if several else "the same rater's rounds")
        + f", pooled over the images in pixels, with {dof} degrees of freedom. "
        f"Points beyond a Mahalanobis distance of {limit:.3g}"
        f"{' or found swapped with another' if limit > 6 else ''} were set aside from the truth "
        "but still scored (0, or 0.00%), and 0 points had no truth for want of a majority. "
        "Suspect labellings not yet reviewed: 0. "
        f"The landmarks' radial standard deviations ran from {radial.min():.2f} to "
        f"{radial.max():.2f} px (median {radial.mean():.2f} px, or {radial.mean() * MM:.3g} mm). "
        "Scoring covered 20 images, and the error of a labelling was its mean Mahalanobis distance "
        "from the truth over the landmarks. Each rater was scored against "
        f"{'the other raters' if several else 'their own other rounds'}, corrected for that "
        f"mean's extra noise. The raters' mean error was {errors.mean():.3f} ({low:.3f} to "
        f"{high:.3f}) on {repeated} images. The 95% intervals of these errors are {how} "
        f"(n = {repeated}), with the truth held fixed."
    )


def resampled(values):
    count = len(values)
    picks = np.random.default_rng(count).integers(count, size=(1999, count))
    tail = stats.norm.sf(stats.t.ppf(0.975, count - 1) * np.sqrt(count / (count - 1)))
    return np.quantile(values[::-1][picks].mean(1), [tail, 1 - tail])


def test_each_interval_is_described_by_its_own_method_and_units():
    study, labels = designed((1, 1), 6)
    text = paragraph(labels, fits=[study.outsider()])
    assert "clustered by image (n = 6) and expanded" in text and "images (n = 20)," in text
    assert text.endswith("Algorithms were compared with the raters image by image.")
    twins = replace(labels, subject=(np.arange(IMAGES) // 2).astype(str))
    assert "clustered by subject (n = 3)," in paragraph(twins)
    text = paragraph(labels, only=labels.images[4:9])
    assert "covered 5 images" in text and "on 2 images." in text and "interval" not in text


def test_the_shapes_repeatability_and_icc_are_the_textbooks():
    labels = designed((1, 1, 1), IMAGES, landmarks=5)[1]
    z = labels.points @ [1, 1j]
    z -= z.mean(1, keepdims=True)
    z /= np.linalg.norm(z, axis=1, keepdims=True)
    for _ in range(20):
        z *= np.exp(1j * np.angle(z.conj() @ z.mean(0)))[:, None]
    z = (z - z.mean(0)).reshape(IMAGES, 3, 5)
    images, raters = (np.sum(abs(z.mean(axis)) ** 2) * z.shape[axis] for axis in (1, 0))
    within = np.sum(abs(z) ** 2) - images
    among, one_way, error = images / 19, within / 40, (within - raters) / 38
    icc = (among - error) / (among + 2 * error + 3 * (raters / 2 - error) / IMAGES)
    text = paragraph(labels)
    assert "after Procrustes alignment" in text
    assert (
        "By Procrustes ANOVA of 20 images, 20 of them labelled more than once, the repeatability "
        f"of shape was {(among - one_way) / (among + 2 * one_way):.3f} and its ICC(2,1) {icc:.3f}."
    ) in text


def test_slips_disputes_and_decisions_are_counted():
    labels = designed((1, 1, 1), IMAGES)[1]
    labels = labels.take(np.arange(60) != 5)
    labels.points[[0, 3], 1] += 200
    labels.points[9, 0] = np.nan
    labels = replace(labels, excluded=np.isnan(labels.points[..., 0]))
    decided = [SimpleNamespace(review=review) for review in ("excluded", "points excluded", "kept")]
    assert (
        f"still scored (1, or {1 / 117:.2%}), and 1 point had no truth for want of a majority. "
        "Review led to 3 decisions, with 1 whole labelling and 1 single point excluded. "
        "Suspect labellings not yet reviewed: 3."
    ) in paragraph(labels, decided=decided)


def test_nothing_is_claimed_that_was_not_done():
    once = paragraph(designed((1,), 0)[1])
    assert "too few repeats" in once and "mean distance in pixels" in once
    assert not any(word in once for word in ("set aside", "interval", "scored against", "ANOVA"))

    labels = designed((1, 1), IMAGES)[1]
    by_image = pd.DataFrame(labels.points.reshape(40, -1)).groupby(labels.image)
    residuals = labels.points - by_image.transform("mean").to_numpy().reshape(40, -1, 2)
    precision = np.linalg.inv(np.einsum("lvx,lvy->vxy", residuals, residuals) / 39)
    error = np.sqrt(np.einsum("lvx,vxy,lvy->lv", residuals, precision, residuals)).mean()
    paper = paragraph(labels, "mercier")
    assert f"mean error was {error:.3f}" in paper and "measured under the fair" in paper
    assert not any(words in paper for words in ("still scored", "scored against", "Procrustes"))


def test_a_reference_rater_a_margin_and_many_algorithms_are_described():
    study, labels = designed((1, 1), IMAGES)
    fit = study.outsider()
    fits = [replace(fit, rater=np.full(len(fit), name), points=fit.points + 1) for name in "xyz"]
    text = paragraph(labels, fits=fits, margin=0.25)
    comparisons = len(fits) + len(list(combinations(fits, 2)))
    assert f"adjusted for {comparisons} comparisons (Bonferroni)." in text
    assert text.endswith("within 0.25 was tested by two one-sided t tests.")
    assert "Bonferroni" not in paragraph(labels, fits=fits[:1])

    text = paragraph(labels, reference="a", by="pixels")
    first, second = (labels.points[labels.rater == name] for name in "ab")
    assert "The ground truth was the labellings of a," in text and "set aside" not in text
    assert f"mean error was {np.linalg.norm(first - second, axis=-1).mean():.2f}" in text


def test_the_samples_curve_is_counted_under_the_fair_protocol_alone():
    study = open_study(STUDY)
    (curve,) = study.template.curves
    sentence = f"For {len(curve.points) - 2} semilandmarks on 1 curve, only the distance across"
    assert sentence in paragraph(study.labels())
    assert "semilandmark" not in paragraph(study.labels(), "mercier")


def test_one_raters_rounds_are_not_called_agreement_between_raters():
    text = paragraph(designed((2,), IMAGES, landmarks=5)[1])
    assert "within a rater." in text and "ICC(2,1)" not in text
