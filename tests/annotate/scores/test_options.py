from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.weightstats import ttost_paired

from aam import TruemarkError
from annotate import ground_truth, score
from annotate.report.charts import error_curves
from annotate.scores import point_tables
from annotate.scores.bootstrap import bootstrap
from annotate.scores.tables import scores_json
from benchmarks.calibration import error_rates
from benchmarks.simulated_raters import simulate

SCALE = np.resize([0.1, 0.3], 30)


@pytest.fixture
def study():
    study = simulate(30)
    metadata = {"Site": np.resize(["north", "south", ""], 30)}
    return replace(study, labels=replace(study.labels, mm_per_pixel=SCALE, metadata=metadata))


def distances(first, second):
    return np.linalg.norm(first - second, axis=-1)


def test_each_landmarks_figures_by_hand(study):
    truth, fit = ground_truth(study.labels), study.outsider()
    fit.points[:3, 2] = np.nan
    scores = score(truth, fit.take(fit.image != 29), only=fit.images, within=[1, 0.5])
    offsets = (fit.points - truth.mean)[3:29, 2]
    mm = np.hypot(*offsets.T) * SCALE[3:29]
    precision = np.linalg.inv(truth.image_covariance[3:29, 2])
    found = next(r for r in scores_json(scores)["results"] if r["name"] == "outsider")
    assert [row["name"] for row in found["landmarks"]] == list(fit.landmarks)
    assert found["landmarks"][2] == pytest.approx(
        {
            "name": "p2",
            "images": 26,
            "mahalanobis": np.sqrt(np.einsum("ix,ixy,iy->i", offsets, precision, offsets)).mean(),
            "pixels": np.hypot(*offsets.T).mean(),
            "mm": mm.mean(),
            "mm_sd": mm.std(ddof=1),
            "mm_median": np.median(mm),
            "within_0.5_mm": (mm <= 0.5).sum() / 30,
            "within_1_mm": (mm <= 1).sum() / 30,
            "bias_x": offsets[:, 0].mean(),
            "bias_y": offsets[:, 1].mean(),
        }
    )
    every = (distances(fit.points, truth.mean) * SCALE[:, None])[:29]
    assert found["within_1_mm"] == pytest.approx((every <= 1).sum() / 240)
    assert found["within_2_mm"] == pytest.approx((every <= 2).sum() / 240)


def test_one_bad_point_in_a_good_labelling_is_the_worst_point(study):
    truth, fit = ground_truth(study.labels), study.outsider()
    fit.points[:12] += 12
    fit.points[20, 5] += 50
    scores = score(truth, [fit.take(fit.image < 15), fit.take(fit.image >= 15)], by="pixels")
    assert scores.measured.image[scores.worst(scores["outsider"])[0]] != 20
    worst = point_tables(scores, scores["outsider"])[1].records()
    assert (worst[0]["image"], worst[0]["landmark"]) == ("00020.png", "p5")
    expected = np.sort(distances(fit.points, truth.mean), None)[::-1][:10]
    assert [row["pixels"] for row in worst] == pytest.approx(expected)


@pytest.mark.parametrize("protocol", ["fair", "mercier"])
def test_a_reference_rater_is_the_truth_for_everyone_else(study, protocol):
    a, b, c = study.labels.points.reshape(30, 3, 8, 2).swapaxes(0, 1)
    truth, fit = ground_truth(study.labels, protocol), study.outsider()
    scores = score(truth, fit, reference="B", by="pixels")
    assert {r.name: r.leading.mean for r in scores.results} == pytest.approx(
        {name: distances(p, b).mean() for name, p in (("a", a), ("c", c), ("outsider", fit.points))}
    )
    assert scores.band.mean == pytest.approx((distances(a, b) + distances(c, b)).mean(1) / 2)


def test_the_chosen_measure_decides_the_ranks(study):
    truth = ground_truth(study.labels)
    fine = np.resize([6.0, 0], 30)[:, None, None] * [1, 0]
    fits = {"bad where fine": truth.mean + fine, "bad where coarse": truth.mean + fine[::-1] / 2}
    order = {
        by: [r.name for r in score(truth, fits, truth.labels.images, by=by).contenders]
        for by in ("pixels", "mm")
    }
    assert order["mm"] == list(fits) == order["pixels"][::-1]


def test_a_split_scores_each_group_as_if_it_were_alone(study):
    truth, fit = ground_truth(study.labels), study.outsider()
    groups = score(truth, fit, split="site").groups
    assert list(groups) == ["", "north", "south"]
    alone = score(truth, fit, only=fit.images[1::3]).results
    assert [(r.name, r.rank, r.mm, r.success) for r in groups["south"]] == [
        (r.name, r.rank, r.mm, r.success) for r in alone
    ]


@pytest.mark.parametrize(
    ("scale", "expected"),
    [(0.2, (2, 2.5, 3, 4)), (0.004, (0.01, 0.02, 0.05, 0.1)), (np.nan, (2, 5, 10, 20))],
)
def test_the_thresholds_suit_the_object(study, scale, expected):
    truth = ground_truth(replace(study.labels, mm_per_pixel=np.full(30, scale)))
    assert score(truth).yardsticks.thresholds == expected


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"by": "mm"}, "No image has a scale"),
        ({"by": "mahalanobis"}, "too few repeats"),
        ({"by": "inches"}, "'pixels'"),
        ({"within": [-1]}, "greater than 0"),
        ({"split": "sex"}, "only 'subject'"),
        ({"reference": "z"}, "no rater 'z'"),
        ({"reference": "a"}, "nobody to score"),
    ],
)
def test_a_choice_that_cannot_be_met_is_refused(choice, message):
    with pytest.raises(TruemarkError, match=message):
        score(ground_truth(simulate(5, (1,)).labels), **choice)


def test_adjusted_intervals_and_equivalence_are_the_textbooks(study):
    truth, fits = ground_truth(study.labels), [study.outsider(name) for name in "xy"]
    x, y = (distances(fit.points, truth.mean).mean(1) for fit in fits)
    scores = score(truth, fits, by="pixels")
    expected = stats.ttest_rel(x, y).confidence_interval(1 - 0.05 / 3)
    found = scores.comparisons()[-1]
    sign = 1 if found.name == "x" else -1
    assert sorted(sign * np.array(found.difference[1:])) == pytest.approx(expected)
    shown = []
    for margin in np.linspace(0.1, 0.8, 8):
        (found,) = score(truth, fits[0], by="pixels", margin=margin).comparisons()
        shown.append(found.equivalent)
        assert found.equivalent == (ttost_paired(x, scores.band.mean, -margin, margin)[0] < 0.05)
    assert set(shown) == {False, True}


def test_verdicts_on_many_and_equivalence_hold_their_error_rates():
    assert max(error_rates(images=12, algorithms=5, studies=60)) <= 0.1


def test_over_a_thousand_images_the_interval_is_as_good_as_students():
    values = np.random.default_rng(0).exponential(size=1001)
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    found = bootstrap(values, np.arange(1001))
    assert found.high - found.low == pytest.approx(high - low, rel=2e-3)


def test_a_person_and_an_algorithm_of_one_name_are_told_apart(study):
    kind = np.where((study.labels.rater == "a") & (study.labels.image < 10), "algorithm", "manual")
    scores = score(ground_truth(replace(study.labels, kind=kind)))
    assert (scores["a"].images, scores["a (algorithm)"].images) == (20, 10)


def test_a_test_set_without_a_scale_has_its_success_rates_in_pixels(study):
    scale = np.where(np.arange(30) < 20, 0.1, np.nan)
    truth, fit = ground_truth(replace(study.labels, mm_per_pixel=scale)), study.outsider()
    scores = score(truth, fit, only=fit.images[20:], within=[3])
    assert scores.yardsticks.unit == "pixels"
    within = (distances(fit.points, truth.mean)[20:] <= 3).mean()
    assert scores["outsider"].success == pytest.approx((within,))
    with pytest.raises(TruemarkError, match="No image has a scale"):
        score(truth, fit, only=fit.images[20:], by="mm")


def test_an_algorithm_that_misses_the_whole_test_set_does_not_vanish(study):
    truth, good, lazy = ground_truth(study.labels), study.outsider(), study.outsider("lazy")
    first, last = lazy.take(lazy.image < 20), lazy.take(lazy.image >= 20)
    with pytest.raises(TruemarkError, match="No prediction of 'lazy'"):
        score(truth, [good, first], only=good.images[20:])
    assert score(truth, [first, last], only=good.images[20:])["lazy"].complete


def test_the_area_under_each_drawn_curve_is_the_tables_auc(study):
    study.labels.points[0] = np.nan
    study.labels.points[study.labels.image == 29, 1:] = np.nan
    fit = study.outsider()
    scores = score(ground_truth(study.labels), fit.take(fit.image < 28), only=fit.images)
    *raters, _, algorithm = error_curves(scores).figure.axes[0].lines
    people = [result for result in scores.results if result.kind == "human"]
    for line, result in zip([*raters, algorithm], [*people, scores["outsider"]], strict=True):
        limits, shares = line.get_data()
        assert np.trapezoid(shares, limits) / limits[-1] == pytest.approx(result.auc, abs=0.002)
