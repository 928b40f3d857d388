from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from aam import TruemarkError
from annotate.formats import read_labels
from annotate.labels import Labels
from annotate.scores import labelling_errors, score
from annotate.truth import ellipse_outlines, ground_truth
from annotate.truth.covariance import principal_axes
from benchmarks.calibration import DESIGNS, fairness
from benchmarks.simulated_raters import simulate, with_slips


def one_point(*rows, **columns):
    """Rows of (image, rater, x), on one landmark, so that no image is turned or scaled."""
    image, rater, x = zip(*rows, strict=True)
    return Labels.of(range(max(image) + 1), ["p"], [(at, 0) for at in x], image, rater, **columns)


def deviations(truth):
    return np.sqrt(principal_axes(truth.covariance)[:2])


def test_mercier_is_the_papers_formula():
    labels = simulate(6, (1, 1, 1, 1)).labels
    points = labels.points.reshape(6, 4, 8, 2)
    residuals = points - points.mean(1, keepdims=True)
    covariance = np.einsum("ilvx,ilvy->vxy", residuals, residuals) / (6 * 4 - 1)
    squared = np.einsum("ilvx,vxy,ilvy->ilv", residuals, np.linalg.inv(covariance), residuals)
    truth = ground_truth(labels, "mercier")
    assert np.allclose(truth.mean, points.mean(1))
    assert np.allclose(truth.covariance, covariance)
    assert np.allclose(labelling_errors(truth).mahalanobis, np.sqrt(squared).mean(-1).ravel())


def test_raters_count_equally_however_many_rounds_they_did():
    truth = ground_truth(one_point((0, "a", 0), (0, "a", 1), (0, "a", 2), (0, "b", 5)))
    assert truth.mean[0, 0, 0] == 3
    assert truth.count[0, 0] == 4


def test_the_covariance_is_half_the_mean_product_of_differences_between_raters():
    labels = simulate(12, (3, 1, 2), landmarks=2, between=0.5).labels
    points = labels.points.reshape(12, 6, 2, 2)
    by_rater = np.split(points, [3, 4], axis=1)
    gaps = [a[:, :, None] - b[:, None] for a, b in combinations(by_rater, 2)]
    halves = [np.einsum("ijkvx,ijkvy->vxy", g, g) / np.prod(g.shape[:3]) / 2 for g in gaps]
    assert np.allclose(ground_truth(labels).covariance, np.mean(halves, 0))


def test_an_image_labelled_once_adds_nothing_to_the_covariance():
    labels = simulate(20, landmarks=2).labels
    with_singles = labels.take((labels.image < 10) | (labels.rater == "a"))
    without = labels.take(labels.image < 10)
    assert np.allclose(ground_truth(with_singles).covariance, ground_truth(without).covariance)


@pytest.mark.parametrize("rounds", [*DESIGNS, (2,), (4,)])
def test_the_covariance_is_unbiased_and_a_rater_scores_as_an_equal_outsider_does(rounds):
    found, ratios = fairness(rounds, between=0.5 * (len(rounds) > 1))
    assert found == pytest.approx(1, abs=0.03)
    assert ratios == pytest.approx([1] * len(rounds), abs=0.03)


def test_two_raters_with_one_round_each_tie():
    first, second = score(ground_truth(simulate(20, (1, 1)).labels)).results
    assert first.mahalanobis.mean == pytest.approx(second.mahalanobis.mean)
    assert first.rank == second.rank == 1


def test_turning_mirroring_or_rescaling_images_with_their_labels_changes_no_score():
    study = simulate(30, (2, 1, 1), between=0.4)
    clean = ground_truth(study.labels).image_covariance
    labels, _ = with_slips(study.labels, clean, 0.1, ("swap", "stray"), seed=1)
    turn = study.rng.uniform(0.5, 4, 30) * np.exp(2j * np.pi * study.rng.random(30))
    z = labels.points[..., 0] + 1j * labels.points[..., 1]
    z = np.where((labels.image % 3 == 0)[:, None], z.conj(), z) * turn[labels.image, None]
    moved = ground_truth(replace(labels, points=np.stack([z.real, z.imag], -1)))
    truth = ground_truth(labels)
    assert truth.set_aside.any()
    assert np.array_equal(moved.counted, truth.counted)
    np.testing.assert_allclose(
        labelling_errors(moved).mahalanobis, labelling_errors(truth).mahalanobis, rtol=1e-6
    )


def test_the_covariance_is_given_at_the_median_size_and_the_mean_direction():
    study = simulate(300)
    turn = np.exp(0.4j * np.resize([-1, 0, 1], 300)) * np.resize([1, 1, 2, 2, 2, 9], 300)
    z = (study.labels.points @ [1, 1j]) * turn[study.labels.image, None]
    truth = ground_truth(replace(study.labels, points=np.stack([z.real, z.imag], -1)))
    assert np.allclose(truth.covariance, 4 * ground_truth(study.labels).covariance, atol=1)


@pytest.mark.parametrize("rounds", [(1, 1), (1, 1, 1), (1,) * 11, (2, 2), (2,)])
def test_swaps_in_one_labelling_in_twenty_move_no_sd_by_over_five_percent(rounds):
    labels = simulate(200, rounds).labels
    clean = ground_truth(labels)
    slipped, _ = with_slips(labels, clean.image_covariance, 0.05, ("swap",), seed=0)
    assert np.allclose(deviations(ground_truth(slipped)), deviations(clean), rtol=0.05)
    assert deviations(ground_truth(slipped, "mercier")).max() > 3 * deviations(clean).max()


def test_a_slip_is_left_out_of_the_truth_but_is_still_scored_and_counted():
    labels = simulate().labels
    labels.points[0, 2] += 200
    truth = ground_truth(labels)
    assert np.argwhere(truth.set_aside).tolist() == [[0, 2]]
    assert np.allclose(truth.mean[0, 2], labels.points[1:3, 2].mean(0))
    assert labelling_errors(truth).point_pixels[0, 2] > 250
    assert "1 set aside" in truth.notes()[0]


@pytest.mark.parametrize("rounds", [(1, 1), (2, 2), (5, 1), (1, 1, 1, 1)])
def test_a_split_without_a_majority_has_no_truth_until_a_reviewer_keeps_one_side(rounds):
    labels = simulate(40, rounds).labels
    one_side = (labels.image == 0) & np.isin(labels.rater, ["a", "c"])
    labels.points[one_side, 2] += 200
    truth = ground_truth(labels)
    assert np.argwhere(truth.disputed).tolist() == [[0, 2]]
    assert np.isnan(truth.mean[0, 2]).all() and truth.count[0, 2] == 0

    settled = ground_truth(replace(labels, reviewed=np.arange(len(labels)) == 0))
    assert not settled.disputed.any()
    assert np.allclose(settled.mean[0, 2], labels.points[one_side, 2].mean(0))


def test_small_clean_studies_lose_next_to_no_points():
    truths = [ground_truth(simulate(5, (1, 1), seed=seed).labels) for seed in range(40)]
    assert np.mean([truth.counted.mean() for truth in truths]) > 0.99


@pytest.mark.parametrize("protocol", ["fair", "mercier"])
def test_only_finished_manual_labellings_shape_the_truth(protocol):
    labels = simulate(20, (1,) * 5).labels
    kind = np.select(
        [labels.rater == "c", labels.rater == "d"], ["assisted", "algorithm"], "manual"
    )
    mixed = ground_truth(replace(labels, kind=kind, finished=labels.rater != "e"), protocol)
    manual = ground_truth(labels.take(np.isin(labels.rater, ["a", "b"])), protocol)
    assert np.array_equal(mixed.mean, manual.mean)
    assert np.array_equal(mixed.image_covariance, manual.image_covariance)
    assert np.array_equal(mixed.assisted_mean, labels.points[labels.rater == "c"])


def test_clicks_that_coincide_give_the_variance_of_a_whole_pixel():
    truth = ground_truth(one_point(*((image, rater, 7) for image in range(9) for rater in "ab")))
    assert np.allclose(truth.image_covariance, np.eye(2) / 12)


def test_too_few_repeats_give_pixel_errors_alone_and_say_so():
    truth = ground_truth(one_point((0, "a", 0), (0, "b", 4), (1, "a", 9)))
    assert any("pixels alone" in note for note in truth.notes())
    result = score(truth).results[0]
    assert np.isnan(result.mahalanobis.mean)
    assert result.pixels.mean == pytest.approx(2)
    assert result.adjusted_pixels.mean == pytest.approx(4 * np.sqrt(1 - 1 / 4))


def test_an_unknown_protocol_is_refused():
    with pytest.raises(TruemarkError, match="'fair' or 'mercier'"):
        ground_truth(simulate().labels, "best")


def test_an_outline_is_where_the_gaussian_holds_95_percent():
    covariance = np.array([[9.0, -4], [-4, 3]])
    offsets = ellipse_outlines(np.array([5.0, 6]), covariance) - [5, 6]
    squared = np.einsum("nx,xy,ny->n", offsets, np.linalg.inv(covariance), offsets)
    assert np.allclose(squared, 5.9915, atol=1e-4)


def test_the_head_x_rays_give_the_known_figures(real_data):
    labels = read_labels([real_data / "ceph" / "labels.csv"]).labels
    paper = score(ground_truth(labels, "mercier"))
    assert np.allclose(paper.truth.covariance[0], [[63.555, -40.116], [-40.116, 47.459]], atol=1e-3)
    means = {result.name: result.mahalanobis.mean for result in paper.results}
    assert (means["junior"], means["ann7"]) == pytest.approx((0.9318, 1.3673), abs=1e-4)
    band = [part.mean() for part in (paper.band.minimum, paper.band.mean, paper.band.maximum)]
    assert band == pytest.approx([0.7078, 1.1628, 1.7285], abs=1e-4)

    fair = ground_truth(labels)
    assert score(fair).band.mean.mean() == pytest.approx(1.2, abs=0.05)
    slipped, _ = with_slips(labels, fair.image_covariance, 0.05, ("swap",), seed=0)
    assert np.allclose(deviations(ground_truth(slipped)), deviations(fair), rtol=0.05)


def test_the_many_slips_among_the_fish_leave_a_typical_distance_near_one(real_data):
    truth = ground_truth(read_labels([real_data / "fish" / "labels.csv"]).labels)
    assert 0.8 < np.nanmedian(labelling_errors(truth).point_mahalanobis) < 1.3
