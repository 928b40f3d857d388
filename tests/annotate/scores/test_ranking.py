from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from aam import TruemarkError
from annotate.labels import Labels, State
from annotate.scores import labelling_errors, score, shape_errors
from annotate.scores.bootstrap import bootstrap
from annotate.scores.distances import in_sample_correction
from annotate.truth import ground_truth
from benchmarks.simulated_raters import simulate


@pytest.fixture
def study():
    return simulate(40, (2, 1, 1), between=0.4)


def row(scores, name):
    (found,) = (result for result in scores.results if result.name == name)
    return found


def test_the_error_is_the_mean_mahalanobis_distance_not_of_its_square(study):
    truth, fit = ground_truth(study.labels), study.outsider()
    offsets = fit.points - truth.mean
    squared = np.einsum("ivx,ivxy,ivy->iv", offsets, np.linalg.inv(truth.image_covariance), offsets)
    assert row(score(truth, [fit]), "outsider").mahalanobis.mean == pytest.approx(
        np.sqrt(squared).mean()
    )
    assert shape_errors(truth, 3, fit.points[3]).mahalanobis == pytest.approx(
        np.sqrt(squared[3]).mean()
    )


def test_a_rater_is_scored_against_the_others_with_the_stated_correction(study):
    truth = ground_truth(study.labels)
    a1, _, b, c = study.labels.points[:4]
    total, within = (part.trace(axis1=1, axis2=2) for part in (truth.covariance, truth.within))
    own = total - within / 2
    factor = np.sqrt((total + (own + 2 * total) / 9) / (total + 2 * total / 4))
    expected = np.linalg.norm(a1 - (b + c) / 2, axis=1) * factor
    assert np.allclose(labelling_errors(truth).point_pixels[0], expected)


def test_the_usual_figures_by_hand():
    shape = np.array([[0.0, 0], [100, 0], [40, 30], [60, -30]])
    labels = Labels.of("xy", "abcd", [shape, shape], [0, 1], "ann", mm_per_pixel=0.5)
    fitted = shape + np.array([[2, 4, 5, 9], [7, 7, 13, 13]])[..., None] * [0, 1]
    fits = Labels.of("xy", "abcd", fitted, [0, 1], "net", kind="algorithm")
    net = row(score(ground_truth(labels), [fits]), "net")
    assert (net.pixels.mean, net.mm.mean, net.nme.mean) == pytest.approx((7.5, 3.75, 0.075))
    assert net.success == pytest.approx((2 / 8, 3 / 8, 3 / 8, 5 / 8))
    assert (net.auc, net.failure_rate) == pytest.approx((0.5 * 0.03 / 0.08, 0.5))
    other = row(score(ground_truth(labels), [fits], normalise_by=("A", "c")), "net")
    assert other.nme.mean == pytest.approx(0.15)
    with pytest.raises(TruemarkError, match="no landmark 'z'"):
        score(ground_truth(labels), normalise_by=("a", "z"))


def test_leaving_out_points_or_images_costs_the_rank_and_the_verdict(study):
    whole, picky, lazy = (study.outsider(name, 0.1) for name in ("whole", "picky", "lazy"))
    picky.points[:3, 0] = np.nan
    scores = score(ground_truth(study.labels), [whole, picky, lazy.take(lazy.image > 1)])
    misses = {r.name: (r.missed_points, r.missed_images, r.rank) for r in scores.results}
    assert [misses[name] for name in ("whole", "picky", "lazy")] == [
        (0, 0, 1),
        (3, 0, None),
        (0, 2, None),
    ]
    assert [(c.name, c.against) for c in scores.comparisons()] == [("whole", "the raters")]


def test_everyone_is_scored_on_the_images_of_the_fits_unless_told_which(study):
    truth, fit = ground_truth(study.labels), study.outsider()
    fit = fit.take(fit.image < 10)
    assert {result.images for result in score(truth, [fit]).results} == {10}
    assert row(score(truth, [fit], only=fit.images[:15]), "outsider").missed_images == 5


def test_fits_on_training_images_and_assisted_labellings_get_rows_of_their_own(study):
    labels, fit = study.labels, study.outsider()
    labels = replace(labels, kind=np.where(labels.round == 2, "assisted", "manual"))
    results = score(ground_truth(labels), [replace(fit, trained_on=fit.image < 30)]).results
    rows = {(r.name, r.kind, r.trained_on): (len(r.rows), r.rank is not None) for r in results}
    assert rows["a", "human", False] == rows["a", "assisted", False] == (40, True)
    assert rows["outsider", "algorithm", True] == (30, False)
    assert rows["outsider", "algorithm", False] == (10, True)


def test_verdicts_follow_the_planted_order(study):
    sharp = study.outsider("sharp", 0.3)
    twin = replace(sharp, rater=np.full(len(sharp), "twin"))
    scores = score(ground_truth(study.labels), [sharp, twin, study.outsider("blunt", 2)])
    verdicts = {(c.name, c.against): c.verdict for c in scores.comparisons()}
    assert verdicts["sharp", "the raters"] == verdicts["sharp", "blunt"] == "better"
    assert verdicts["blunt", "the raters"] == "worse"
    assert verdicts["sharp", "twin"] == "not distinguishable"


@pytest.mark.parametrize("rounds", [(1, 1), (2, 2)])
def test_the_raters_in_sample_correction_is_what_a_small_study_shows(rounds):
    study = simulate(10, rounds, landmarks=800, between=0.5)
    scores = score(ground_truth(study.labels), [study.outsider()])
    seen = row(scores, "outsider").mahalanobis.mean / scores.band.mean.mean()
    assert seen > 1.03
    assert seen == pytest.approx(in_sample_correction(scores.truth), abs=0.025)


@pytest.mark.parametrize("units", [5, 12, 60, 1200])
def test_intervals_cover_92_to_98_percent_of_skewed_clustered_means(units):
    rng = np.random.default_rng(0)
    unit = np.arange(units).repeat(1 + np.arange(units) % 3)
    covered = []
    for _ in range(1000):
        found = bootstrap(rng.gamma(6, size=units)[unit] + rng.gamma(2, size=len(unit)), unit)
        covered.append(found.low < 8 < found.high)
    assert 0.92 <= np.mean(covered) <= 0.98


@pytest.mark.parametrize("units", range(3, 10))
def test_a_handful_of_images_gets_students_interval(units):
    values = np.random.default_rng(0).normal(size=units)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert bootstrap(values, np.arange(units))[1:] == pytest.approx(expected, abs=1e-3)


def test_one_gross_slip_leaves_the_interval_within_the_values():
    values = np.append(np.random.default_rng(0).normal(1, 0.1, 19), 60)
    _, low, high = bootstrap(values, np.arange(20))
    assert values.min() < low < values.mean() < high < 20


def test_images_of_one_subject_are_resampled_together(study):
    fit = study.outsider()
    fit.points[:] += (fit.image // 4)[:, None, None]

    def width(subject):
        truth = ground_truth(replace(study.labels, subject=subject))
        estimate = row(score(truth, [fit]), "outsider").pixels
        return estimate.high - estimate.low

    assert width((np.arange(40) // 4).astype(str)) > 1.7 * width(np.full(40, ""))


def test_leaving_out_the_hardest_points_or_images_improves_no_rate(study):
    truth, fit = (
        ground_truth(replace(study.labels, mm_per_pixel=np.full(40, 0.4))),
        study.outsider(),
    )
    mm = 0.4 * np.linalg.norm(fit.points - truth.mean, axis=-1)
    hard, hardest_image = mm > np.quantile(mm, 0.92), mm.mean(1).argmax()
    picky = np.where(hard[..., None], np.nan, fit.points)
    scores = score(truth, {"whole": fit.points, "picky": picky}, fit.images)
    assert scores["whole"].success[0] == pytest.approx((mm <= 2).mean())
    assert scores["picky"].success == pytest.approx(
        [((mm <= limit) & ~hard).mean() for limit in (2, 2.5, 3, 4)]
    )
    assert scores["picky"].failure_rate == pytest.approx(hard.any(1).mean())
    assert scores["picky"].auc < scores["whole"].auc

    lazy = score(truth, fit.take(fit.image != hardest_image), only=fit.images)["outsider"]
    assert lazy.success[0] == pytest.approx(np.delete(mm <= 2, hardest_image, 0).sum() / mm.size)
    assert lazy.failure_rate == pytest.approx(1 / 40)


def test_a_raters_usual_figures_are_plain_distances_on_the_images_that_were_repeated():
    labels = replace(simulate(30, (1, 1)).labels, mm_per_pixel=np.full(30, 0.5))
    first, second = labels.points[:20:2], labels.points[1:20:2]
    from_mean = 0.5 * np.linalg.norm(first - second, axis=-1) / 2
    rater = score(ground_truth(labels.take((labels.image < 10) | (labels.rater == "a"))))["a"]
    assert (rater.images, len(rater.rows)) == (10, 30)
    assert rater.mm.mean == pytest.approx(from_mean.mean())
    assert rater.success[0] == pytest.approx((from_mean <= 2).mean())


def test_a_point_that_a_reviewer_excluded_is_not_the_raters_miss(study):
    labels = study.labels
    labels.points[0, 2] = np.nan
    assert score(ground_truth(labels))["a"].rank is None
    assert score(ground_truth(replace(labels, excluded=np.isnan(labels.points[..., 0]))))["a"].rank


def test_comparisons_grow_no_faster_than_the_algorithms(study):
    fits = [study.outsider(f"net{number}", 0.2 + number) for number in range(20)]
    against = [c.against for c in score(ground_truth(study.labels), fits).comparisons()]
    assert against == ["the raters"] * 20 + ["net0"] * 19


def test_a_point_placed_where_the_raters_find_none_is_counted_and_costs_no_error():
    shape = np.array([[0.0, 0], [100, 0], [40, 30], [60, -30]])
    points, state = np.tile(shape, (4, 1, 1)), np.ones((4, 4), int)
    state[:2, 3] = state[2, 2] = State.ABSENT  # On y, the raters differ.
    state[:2, 2] = State.UNPLACED
    points[state != State.PLACED] = np.nan
    raters = ["ann", "bob"] * 2
    truth = ground_truth(Labels.of("xy", "abcd", points, [0, 0, 1, 1], raters, state=state))
    eager = np.array([shape, shape]) + np.array([3, 4])
    careful = eager.copy()
    careful[0, 3] = np.nan

    scores = score(truth, {"eager": eager, "careful": careful}, ["x", "y"])
    found = {r.name: r.extra_points for r in scores.results}
    assert found == {"eager": 1, "careful": 0, "ann": 0, "bob": 0}
    assert (scores["eager"].pixels.mean, scores["eager"].rank) == (5, scores["careful"].rank)
    (caveat,) = (x for x in scores.notes() if getattr(x, "kind", "") == "extra-points")
    assert caveat.about == ("eager",) and "1 by eager" in caveat.text
    against_ann = score(truth, eager, ["x", "y"], name="eager", reference="ann")
    assert (against_ann["eager"].extra_points, against_ann["bob"].extra_points) == (2, 1)
