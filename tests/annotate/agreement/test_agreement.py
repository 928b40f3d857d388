from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm

from annotate.agreement import agreement, agreement_tables
from annotate.agreement.twoway import squares_of
from annotate.truth import ground_truth
from annotate.truth.pooling import Design
from benchmarks.simulated_raters import simulate


def with_gaps(study, labellings=0.25, points=0.1):
    labels, rng = study.labels, study.rng
    labels.points[rng.random(labels.state.shape) < points] = np.nan
    return labels.take(rng.random(len(labels)) > labellings)


def analysed(labels, coordinates, formula):
    """statsmodels' sums of squares, added over the coordinates, and degrees of freedom."""
    frame = pd.DataFrame({"image": labels.image.astype(str), "rater": labels.rater})
    tables = [anova_lm(ols(formula, frame.assign(y=y)).fit()) for y in coordinates.T]
    return sum(table.sum_sq.to_numpy() for table in tables), tables[0].df.to_numpy()


def procrustes_coordinates(points):
    z = points @ [1, 1j]
    z -= z.mean(1, keepdims=True)
    z /= np.linalg.norm(z, axis=1, keepdims=True)
    for _ in range(20):
        z *= np.exp(1j * np.angle(z.conj() @ z.mean(0)))[:, None]
    return np.hstack([z.real, z.imag])


def test_the_procrustes_anova_and_its_iccs_agree_with_statsmodels():
    images, raters, rounds = 10, 3, 2
    labels = simulate(images, (rounds,) * raters, landmarks=4, between=0.5).labels
    labels.points[labels.rater == "b", 0] += 4
    coordinates = procrustes_coordinates(labels.points)
    sums, dof = analysed(labels, coordinates, "y ~ image * rater")
    image, rater, mixed, error = sums / dof
    anova = agreement(ground_truth(labels)).anova
    assert [effect.sum_of_squares for effect in anova.effects] == pytest.approx(sums)
    assert [effect.dof for effect in anova.effects] == pytest.approx(dof * (2 * 4 - 4))
    assert [e.f for e in anova.effects[:3]] == pytest.approx(
        [image / mixed, rater / mixed, mixed / error]
    )
    parts = np.array(
        [
            (image - mixed) / (raters * rounds),
            (rater - mixed) / (images * rounds),
            (mixed - error) / rounds,
            error,
        ]
    )
    assert [e.variance_share for e in anova.effects] == pytest.approx(parts / parts.sum())
    assert anova.icc == pytest.approx(parts[0] / parts.sum())
    among, within = np.divide(*analysed(labels, coordinates, "y ~ image"))
    assert anova.repeatability == pytest.approx(
        (among - within) / (among + (raters * rounds - 1) * within)
    )


def test_with_one_round_each_the_icc_of_size_is_the_textbooks():
    labels = simulate(10, (1, 1, 1, 1)).labels
    labels.points[labels.rater == "b"] *= 1.002
    centred = labels.points - labels.points.mean(1, keepdims=True)
    size = np.linalg.norm(centred, axis=(1, 2))[:, None]
    image, rater, error = np.divide(*analysed(labels, size, "y ~ image + rater"))
    expected = (image - error) / (image + 3 * error + 4 * (rater - error) / 10)
    assert agreement(ground_truth(labels)).anova.size_icc == pytest.approx(expected)


def test_within_and_between_agree_with_a_nested_analysis_by_statsmodels():
    labels = simulate(12, (3, 3), landmarks=2, between=0.6).labels
    spread = agreement(ground_truth(labels)).landmarks
    angle = np.radians(spread.angle[0])
    along = labels.points[:, 0] @ [[np.cos(angle)], [np.sin(angle)]]
    _, cells, error = np.divide(*analysed(labels, along, "y ~ image + image:rater"))
    assert spread.within[0, 0] ** 2 == pytest.approx(error)
    assert spread.between[0, 0] ** 2 == pytest.approx((cells - error) / 3)


def test_planted_variance_parts_are_recovered_from_a_ragged_design():
    rng = np.random.default_rng(0)
    image, rater = np.nonzero(rng.random((600, 400)) < 0.02)
    cell = np.arange(len(image)).repeat(rng.integers(1, 4, len(image)))
    of_image, of_rater = rng.normal(0, 3, 600), rng.normal(0, 2, 400)
    values = of_image[image] + of_rater[rater] + rng.normal(0, 1.5, len(image))
    z = values[cell] + rng.normal(0, 1, len(cell)) + 0j
    squares = squares_of(Design.of(600, image[cell], rater[cell]), z, rng.random(len(z)) > 0.1)
    assert np.sqrt(squares.variances) == pytest.approx(
        [of_image.std(), of_rater.std(), 1.5, 1], rel=0.04
    )


def test_planted_spreads_are_recovered_from_a_ragged_study():
    spread = agreement(ground_truth(with_gaps(simulate(800, (3, 1, 2), between=0.64)))).landmarks
    assert np.allclose(spread.total.mean(0), [3, 1.5], rtol=0.03)
    assert np.allclose(spread.between.mean(0), [2.4, 1.2], rtol=0.03)
    assert np.allclose(spread.within.mean(0), [1.8, 0.9], rtol=0.03)


def test_a_planted_bias_is_laid_at_one_raters_door_though_the_images_lie_any_way_round():
    study = simulate(150, (2, 1, 2), between=0.3)
    study.labels.points[study.labels.rater == "b", 5] += [4, -3]
    labels = with_gaps(study)
    sign = np.where(labels.image % 4 == 0, -1, 1)[:, None, None]
    raters = agreement(ground_truth(replace(labels, points=labels.points * sign))).raters
    assert np.argwhere(raters.systematic).tolist() == [[1, 5]]
    assert np.allclose(raters.bias[1, 5], [4, -3], atol=0.7)


def test_unbiased_raters_are_seldom_accused():
    found = [agreement(ground_truth(simulate(15, seed=seed).labels)) for seed in range(40)]
    assert np.mean([each.raters.systematic.any() for each in found]) <= 0.1


def test_each_raters_own_precision_is_recovered():
    study = simulate(600, (2, 1, 1, 1))
    labels, exact = study.labels, study.shapes[study.labels.image]
    times = np.select([labels.rater == "a", labels.rater == "b"], [0.5, 1.5], 1)[:, None, None]
    labels.points[:] = exact + (labels.points - exact) * times + 2 * (times > 1)
    raters = agreement(ground_truth(with_gaps(study, 0.1))).raters
    radial = np.hypot(3, 1.5)
    assert raters.precision == pytest.approx(radial * np.array([0.5, 1.5, 1, 1]), rel=0.06)
    assert raters.repeat_spread[0] == pytest.approx(radial / 2, rel=0.03)
    assert np.isnan(raters.repeat_spread[1:]).all()


def records(labels):
    return {t.key: t.records() for t in agreement_tables(agreement(ground_truth(labels)))}


def test_raters_are_compared_with_each_other_and_with_themselves_by_plain_distances():
    labels = replace(simulate(10, (2, 1, 1)).labels, mm_per_pixel=np.full(10, 0.1))
    a1, a2, b, c = labels.points.reshape(10, 4, 8, 2).swapaxes(0, 1)

    def apart(first, second):
        return np.linalg.norm(first - second, axis=-1).mean()

    found = records(labels.take((labels.rater != "c") | (labels.image < 6)))
    assert [(row["raters"], row["images"]) for row in found["pairs"]] == [
        (("a", "b"), 10),
        (("a", "c"), 6),
        (("b", "c"), 6),
    ]
    assert found["pairs"][0]["pixels"] == pytest.approx((apart(a1, b) + apart(a2, b)) / 2)
    assert found["pairs"][2]["mm"] == pytest.approx(0.1 * apart(b[:6], c[:6]))
    assert [row["pixels"] for row in found["repeats"]] == pytest.approx([apart(a1, a2)])


def test_two_duplicate_files_give_no_within_rater_error():
    labels = simulate(30, (2,) * 5).labels
    labels = labels.take((labels.round == 1) | (labels.image < 2))
    found = records(labels)
    assert {(row["within_long"], row["repeated_images"]) for row in found["landmarks"]} == {
        (None, 2)
    }
    assert {row["repeats"] for row in found["raters"]} == {None}
    assert {(row["pixels"], row["images"]) for row in found["repeats"]} == {(None, 2)}
    assert "round" not in [row["name"] for row in found["procrustes_anova"]]
    assert agreement(ground_truth(labels)).notes()[-1].kind == "withheld"


def test_a_pilot_foretells_the_precision_of_another_design():
    designs = records(simulate(300, (2, 2), between=0.5).labels)["designs"]
    (plan,) = (row for row in designs if (row["raters"], row["rounds"]) == (3, 2))
    study = simulate(plan["images"], (2, 2, 2), landmarks=300, between=0.5)
    truth = ground_truth(study.labels)
    error = np.sqrt(((truth.mean - study.shapes) ** 2).sum(-1).mean())
    assert error == pytest.approx(plan["pixels"], rel=0.05)
    long_sd = np.sqrt(np.linalg.eigvalsh(truth.covariance)[:, 1])
    assert np.mean(np.abs(long_sd / 3 - 1) < 0.1) == pytest.approx(0.95, abs=0.035)


@pytest.mark.parametrize(
    ("rounds", "effect", "reduced", "full"),
    [((1, 1, 1), 1, "image", "image + rater"), ((2, 2), 2, "image + rater", "image * rater")],
)
def test_the_permutation_p_value_is_that_of_shuffled_residuals(rounds, effect, reduced, full):
    labels = simulate(8, rounds, landmarks=4).labels
    frame = pd.DataFrame({"image": labels.image.astype(str), "rater": labels.rater, "y": 0})
    models = (ols(f"y ~ {terms}", frame).exog for terms in (reduced, full))
    without, with_effect = (np.eye(len(frame)) - x @ np.linalg.pinv(x) for x in models)
    residuals, rng = without @ procrustes_coordinates(labels.points), np.random.default_rng(1)
    trials = np.array([residuals, *(rng.permutation(residuals) for _ in range(3999))])
    f = np.sum((without @ trials) ** 2, (1, 2)) / np.sum((with_effect @ trials) ** 2, (1, 2))
    effects = agreement(ground_truth(labels), permutations=999).anova.effects
    assert effects[effect].permutation_p == pytest.approx(np.mean(f >= f[0]), abs=0.05)
    assert effects[0].permutation_p == 0.001


def test_an_image_without_a_scale_does_not_turn_magnification_into_variation_in_size():
    labels, zoom = simulate(20).labels, np.resize([1.0, 3.0], 20)
    scale = np.where(np.arange(20) > 0, 0.1 / zoom, np.nan)
    zoomed = replace(labels, points=labels.points * zoom[labels.image, None, None])
    found = agreement(ground_truth(replace(zoomed, mm_per_pixel=scale)))
    plain = agreement(ground_truth(labels.take(labels.image > 0)))
    assert found.anova.size_icc == pytest.approx(plain.anova.size_icc)
    assert "only the 19 images with a scale" in found.notes()[-1]
    scale[4:] = np.nan
    assert np.isnan(agreement(ground_truth(replace(zoomed, mm_per_pixel=scale))).anova.size_icc)


def test_a_landmark_that_is_nearly_always_absent_gives_no_bias_and_no_icc():
    labels = simulate(20).labels
    labels.points[labels.image > 1, 3] = np.nan
    labels.points[(labels.rater == "a"), 3] += 8
    found = records(labels)
    assert [row["icc"] is None for row in found["landmarks"]] == [v == 3 for v in range(8)]
    labels.points[:, 3] = np.nan
    assert [row["bias"] for row in found["raters"]] == pytest.approx(
        [row["bias"] for row in records(labels)["raters"]], rel=0.01
    )
