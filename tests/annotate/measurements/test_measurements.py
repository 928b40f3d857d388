import json
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from annotate import Curve, Labels, Measurement, ground_truth, measure, open_study
from annotate.exchange.exporting import write_labels
from annotate.formats import read_labels
from annotate.measurements import values_table
from annotate.measurements.reliability import reliability
from annotate.measurements.values import values_of
from annotate.report.bland_altman import limits_figures
from annotate.scores.fits import read_fits
from annotate.truth.pooling import Design
from command_line import refused, succeeds

ANGLES = np.radians(np.linspace(0, 180, 8))
SHAPE = np.vstack([100 * np.stack([np.cos(ANGLES), np.sin(ANGLES)], -1), [(-20, -90), (60, -70)]])
MEASUREMENTS = (
    Measurement("span", "distance", (0, 7)),
    Measurement("gape", "angle", (0, 8, 7)),
    Measurement("depth", "perpendicular", (9, 0, 7)),
    Measurement("rim", "length", ("arc",)),
    Measurement("blade", "area", ("arc", 8, 9)),
    Measurement("slender", "ratio", ("span", "centroid size")),
)


def simulated(images, raters, rounds, seed=0, **columns):
    """Turned and mirrored specimens. Landmark 8 is vague, and the arc bulges as a whole."""
    random = np.random.default_rng(seed)
    image, rater, round = np.indices((images, raters, rounds)).reshape(3, -1)
    true = (SHAPE + random.normal(0, 3, (images, *SHAPE.shape)))[image]
    errors = random.normal(0, 0.6, true.shape)
    if raters > 1:
        errors += random.normal(0, 0.5, (images, raters, *SHAPE.shape))[image, rater]
    errors[:, 8] *= (2, 6)
    errors[:, 1:7] += random.normal(0, 0.01, (len(image), 1, 1)) * SHAPE[1:7]
    z = (true + errors) @ [1, 1j]
    z = np.where((image % 3 == 0)[:, None], z.conj(), z) * np.exp(1j * image)[:, None]
    return Labels.of(
        [f"{number}.png" for number in range(images)],
        list("abcdefghij"),
        np.stack([z.real, z.imag], -1) + 300,
        image,
        rater.astype(str),
        round=round + 1,
        curves=(Curve("arc", tuple(range(8))),),
        measurements=MEASUREMENTS,
        **columns,
    )


def measured(labels, *fits):
    return measure(None, fits, ground_truth(labels))


@pytest.mark.parametrize(("raters", "rounds"), [(2, 1), (3, 2), (1, 2)])
def test_the_propagated_errors_are_within_a_tenth_of_those_of_fresh_labellings(raters, rounds):
    found = measured(simulated(600, raters, rounds, mm_per_pixel=0.1))
    twice = (2, 1) if raters > 1 else (1, 2)
    fresh = values_of(simulated(3000, *twice, seed=1, mm_per_pixel=0.1))
    for name, agreement in found.agreement.items():
        first, second = fresh[name].reshape(-1, 2).T
        assert agreement.error.expected == pytest.approx(np.std(first - second) / 2**0.5, rel=0.1)
    assert next(iter(found.agreement["gape"].error.shares)) == "i"
    assert set(found.agreement["rim"].error.shares) == {"a", "arc", "h"}


def test_the_icc_is_that_of_shrout_and_fleiss_example():
    ratings = [9, 2, 5, 8, 6, 1, 3, 2, 8, 4, 6, 8, 7, 1, 2, 6, 10, 5, 6, 9, 6, 2, 4, 7]
    image, rater = np.indices((6, 4)).reshape(2, -1)
    between = reliability(Design.of(6, image, rater), np.array(ratings, float))
    assert_allclose(between.icc, (0.2898, 0.0188, 0.7611), atol=1e-4)
    alone = reliability(Design.of(6, image, 0 * rater), np.array(ratings, float))
    assert_allclose(alone.icc, (0.1657, -0.1329, 0.7226), atol=1e-4)


def test_the_interval_covers_the_true_icc_with_rounds_and_gaps():
    random, covered = np.random.default_rng(0), []
    image, rater, _ = np.indices((20, 4, 2)).reshape(3, -1)
    design = Design.of(20, image, rater)
    for _ in range(200):
        values = random.normal(0, 3, 20)[image] + random.normal(0, 0.5, 4)[rater]
        values += random.normal(0, 1, (20, 4))[image, rater] + random.normal(0, 1, len(image))
        icc = reliability(design, np.where(random.random(len(image)) < 0.3, np.nan, values)).icc
        covered.append(icc.low < 9 / 11.25 < icc.high)
    assert 0.91 < np.mean(covered) < 0.99


def test_the_limits_are_bland_and_altmans_and_for_single_labellings_whatever_the_rounds():
    labels = simulated(400, 2, 3)
    once = measured(labels.take(labels.round == 1))
    differences = -np.diff(once.values["span"].reshape(-1, 2))
    (pair,) = once.agreement["span"].pairs
    expected = differences.mean() + differences.std(ddof=1) * np.array([0, -1.96, 1.96])
    assert_allclose([pair.bias, pair.low, pair.high], expected)
    assert_allclose(once.agreement["span"].differences(pair)[1], differences[:, 0])
    (repeated,) = measured(labels).agreement["span"].pairs
    assert repeated.high - repeated.low == pytest.approx(pair.high - pair.low, rel=0.1)


def test_an_algorithm_is_set_against_the_raters_mean_but_not_where_it_was_trained():
    labels = simulated(20, 2, 1)
    points = labels.points.reshape(20, 2, -1, 2).mean(1) * 1.1
    points[:5] *= 3
    seen = np.arange(20) < 5
    fits = Labels.of(
        labels.images, labels.landmarks, points, range(20), "net", kind="algorithm", trained_on=seen
    )
    found = measured(labels, fits)
    (limits,) = found.agreement["span"].algorithms
    assert (limits.raters, limits.images) == (("net", "raters' mean"), 15)
    assert limits.bias == pytest.approx(20, rel=0.03)
    assert found.agreement["span"].pairs == measured(labels).agreement["span"].pairs
    assert "trained-on" in [caveat.kind for caveat in found.caveats]


def test_pixels_are_never_pooled_with_millimetres_and_a_value_without_a_point_is_empty():
    labels = simulated(12, 2, 1, mm_per_pixel=[0.1] * 8 + [np.nan] * 4)
    labels = replace(labels, points=labels.points.copy(), metadata={"span": np.array(["x"] * 12)})
    labels.points[0, 8] = np.nan
    found = measured(labels)
    span, gape = found.agreement["span"], found.agreement["gape"]
    assert (span.unit, span.reliability.images, round(span.mean)) == ("mm", 8, 20)
    assert (gape.unit, gape.reliability.images) == ("degrees", 11)
    first, *_, last = values_table(found).records()
    assert (first["gape"], first["span (px)"], first["span (metadata)"]) == (None, None, "x")
    assert last["span"] is None
    a, b = labels.points[-1, [0, 7]]
    assert last["span (px)"] == pytest.approx(np.linalg.norm(a - b))
    assert {"no-scale", "values-empty"} <= {caveat.kind for caveat in found.caveats}


def test_a_study_without_repeats_has_values_and_no_agreement():
    found = measured(simulated(5, 1, 1))
    assert np.isfinite(found.values["span"]).all()
    assert np.isnan(found.agreement["span"].reliability.icc.mean)
    assert "no-icc" in [caveat.kind for caveat in found.caveats]


def test_the_command_measures_labellings_fits_and_final_shapes(wings, tmp_path):
    labels, out = open_study(wings).labels(), tmp_path / "table.csv"
    fits = replace(labels.take(np.arange(0, 180, 6)), rater=np.full(30, "net"))
    write_labels(replace(fits, kind=np.full(30, "algorithm")), tmp_path / "fits.csv")
    printed = succeeds("measure", wings, tmp_path / "fits.csv", "--out", out, "--json").out
    length, angle, size = json.loads(printed)["measurements"]
    assert [x["unit"] for x in (length, angle, size)] == ["mm", "degrees", "mm"]
    assert length["icc_low"] < length["icc"] < length["icc_high"]
    assert [pair["raters"][0] for pair in angle["pairs"]][-2:] == ["simulated-B", "net"]
    assert angle["shares"][0]["name"] == "L2 tip"

    table = pd.read_csv(out)
    assert table.kind.value_counts().to_dict() == {"manual": 180, "final": 30, "algorithm": 30}
    by_hand = 0.005 * np.linalg.norm(labels.points[:, 0] - labels.points[:, 4], axis=1)
    assert_allclose(table["wing length"][table.kind == "manual"], by_hand, rtol=1e-5)
    succeeds("export", wings, tmp_path / "truth.h5")
    succeeds("measure", tmp_path / "truth.h5", tmp_path / "fits.csv", "--out", out)
    pd.testing.assert_frame_equal(pd.read_csv(out), table)
    out.write_text("mine")
    assert "--overwrite" in refused("measure", wings, "--out", out)


def test_the_iccs_on_the_x_rays_are_those_of_psych(real_data):
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    measurements = (Measurement("d", "distance", (0, 1)), Measurement("a", "angle", (0, 2, 3)))
    labels = replace(read_labels([real_data / "ceph/labels.csv"]).labels, measurements=measurements)
    found = measured(labels)
    program = (
        "x <- psych::ICC(read.csv('stdin'), lmer = FALSE)$results['Single_random_raters', ];"
        "cat(format(c(x$ICC, x[['lower bound']], x[['upper bound']]), digits = 12))"
    )
    for name, agreement in found.agreement.items():
        rows = {"image": found.values.image, "rater": found.values.rater, "x": found.values[name]}
        wide = pd.DataFrame(rows).pivot(index="image", columns="rater", values="x")
        theirs = subprocess.check_output(
            ["Rscript", "-e", program], input=wide.to_csv(index=False), text=True
        )
        assert_allclose(agreement.reliability.icc, np.array(theirs.split(), float), atol=1e-8)
        assert agreement.error.expected == pytest.approx(agreement.error.observed, rel=0.1)


def test_the_report_plots_the_raters_and_a_few_of_many_algorithms():
    labels = replace(simulated(4, 2, 1), measurements=())
    fits = Labels.of(
        labels.images,
        labels.landmarks,
        np.tile(labels.points[::2], (50, 1, 1)),
        np.tile(range(4), 50),
        np.repeat([f"net-{number}" for number in range(50)], 4),
        kind="algorithm",
    )
    (figure,) = limits_figures(measured(labels, fits))
    assert (figure.svg.count(b" less "), figure.svg.count(b"0 less 1")) == (7, 1)
    assert "the first 6" in figure.caption


def test_fits_are_measured_under_any_name_of_an_image_and_a_strange_image_is_a_caveat(tmp_path):
    labels = simulated(5, 2, 1)
    labels = replace(labels, copies={"twin.png": labels.images[3]})
    points = labels.points[[np.argmax(labels.image == 3), 0]] * 1.01
    fits = Labels.of(["twin.png", "new.png"], labels.landmarks, points, rater="x", kind="algorithm")
    write_labels(fits, tmp_path / "fits.csv")
    fits, notes = read_fits(labels, tmp_path / "fits.csv")
    assert (notes[-1].kind, notes[-1].about) == ("no-image", ("new.png",))
    values = measure(None, fits, ground_truth(labels)).values
    *people, fitted = values["span"][values.image == 3]
    assert (values.kind == "algorithm").sum() == 1
    assert fitted == pytest.approx(1.01 * people[0], rel=1e-4)
