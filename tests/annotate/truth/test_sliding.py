from dataclasses import replace

import numpy as np
import pytest

from annotate import ground_truth, read_truth, score, suspects, write_truth
from annotate.agreement import agreement
from annotate.geometry.curves import Curve
from annotate.scores import labelling_errors, shape_errors
from annotate.truth import band_outline
from benchmarks.calibration import on_curves
from benchmarks.simulated_raters import Arcs


@pytest.fixture
def arcs():
    return Arcs.of(40)


def traced(arcs, raters="abc"):
    return arcs.labels([arcs.traced(0.3) for _ in raters], raters)


def off_the_arc(arcs, shapes):
    """Pixels, by the equation of the ellipse. A spline through 12 points is up to 0.6 off."""
    unit = (shapes - 500) / arcs.axes[:, None]
    slope = 2 * np.linalg.norm(unit / arcs.axes[:, None], axis=-1)
    return np.abs((unit**2).sum(-1) - 1) / slope


@pytest.mark.parametrize("slide", [0, 0.3])
@pytest.mark.parametrize("raters", ["ab", "abc", "aabb"])
def test_a_curve_keeps_the_protocols_promises_and_sliding_costs_nothing(raters, slide):
    found = on_curves(raters, slide)
    assert found["sd found / true"] == pytest.approx(1, abs=0.03)
    assert found["rater / outsider"] == pytest.approx(1, abs=0.03)
    assert found["semilandmark / landmark"] == pytest.approx(1, abs=0.05)
    assert found["slid half a spacing / not"] == pytest.approx(1, abs=0.05)


def test_the_mean_of_curves_that_were_sampled_differently_cuts_no_corner(arcs):
    bulge = 1.2 * np.sin(np.pi * np.arange(1, 11) / 11)
    first, second = arcs.shapes(bulge), arcs.shapes(-bulge)
    labels = arcs.labels([first, second], "ab")
    assert off_the_arc(arcs, (first + second) / 2).max() > 10
    assert off_the_arc(arcs, ground_truth(labels).mean).max() < 0.7
    assisted = ground_truth(replace(labels, kind=np.full(80, "assisted")))
    assert off_the_arc(arcs, assisted.assisted_mean).max() < 0.7
    assert np.allclose(ground_truth(labels, "mercier").mean, (first + second) / 2)
    assert np.array_equal(ground_truth(arcs.labels([first], "a")).mean, first)
    assert agreement(ground_truth(labels)).pairs.pixels[0] < 0.3


def test_the_distance_is_to_the_curve_and_not_to_its_tangent(arcs):
    truth = ground_truth(arcs.labels([arcs.shapes()], "a"))
    errors = shape_errors(truth, np.arange(40), arcs.shapes(slid=0.8, across=3)).point_pixels
    assert np.allclose(errors[:, 1:-1], 3, atol=0.7)
    heaped = np.repeat(truth.mean[:, :1], 12, 1)
    assert shape_errors(truth, np.arange(40), heaped).point_pixels[:, 6:-1].min() > 50


def test_a_closed_outline_with_a_gap_is_measured_across_too():
    phase = np.arange(12) * np.pi / 6
    circle = np.stack([np.cos(phase), np.sin(phase)], 1)
    arcs = Arcs.of(1)
    points = np.where((np.arange(12) == 5)[:, None], np.nan, 100 * circle)
    labels = replace(arcs.labels([points[None]], "a"), curves=(Curve("rim", (*range(12), 0)),))
    slid = 104 * np.stack([np.cos(phase + 0.3), np.sin(phase + 0.3)], 1)
    errors = shape_errors(ground_truth(labels), 0, slid).point_pixels
    assert np.isnan(errors[5]) and np.allclose(np.delete(errors, [0, 5]), 4, atol=0.3)


def test_a_slip_is_across_the_curve_and_bends_no_mean(arcs):
    labels = traced(arcs)
    clean = ground_truth(labels)
    labels.points[0, 4] = arcs.shapes(across=40)[0, 4]
    labels.points[1, 1:-1] = arcs.shapes(slid=0.9)[1, 1:-1]
    truth = ground_truth(labels)
    assert np.argwhere(truth.set_aside).tolist() == [[0, 4]]
    (found,) = suspects(truth)
    assert (found.row, found.diagnosis.landmarks) == (0, (4,))
    assert off_the_arc(arcs, truth.mean)[0].max() < off_the_arc(arcs, clean.mean)[0].max() + 2


def test_turning_mirroring_and_exporting_change_no_score(arcs, tmp_path):
    labels = traced(arcs, "aabc")
    factor = arcs.rng.uniform(0.5, 3, 40) * np.exp(2j * np.pi * arcs.rng.random(40))
    z = labels.points @ [1, 1j]
    z = np.where((labels.image % 3 == 0)[:, None], z.conj(), z) * factor[labels.image, None]
    write_truth(
        ground_truth(replace(labels, points=np.stack([z.real, z.imag], -1))), tmp_path / "t.h5"
    )
    np.testing.assert_allclose(
        labelling_errors(read_truth(tmp_path / "t.h5")).mahalanobis,
        labelling_errors(ground_truth(labels)).mahalanobis,
        rtol=1e-6,
    )


def test_a_bias_across_the_curve_is_found_and_one_along_it_is_not(arcs):
    shapes = [arcs.traced(0), arcs.traced(0), arcs.shapes(0.4, arcs.noise())]
    shapes.append(arcs.shapes(0, arcs.noise() + 4))
    found = agreement(ground_truth(arcs.labels(shapes, "abcd")))
    assert found.raters.systematic[:, 1:-1].sum(1).tolist() == [0, 0, 0, 10]
    assert (found.landmarks.total[1:-1, 1] == 0).all()
    assert score(found.truth).results[-1].name == "d"


def test_the_band_holds_95_percent_across_the_curve(arcs):
    covariance = np.tile(4 * np.eye(2), (12, 1, 1))
    band = band_outline(Curve("arc", tuple(range(12))), arcs.shapes()[0], covariance)
    assert np.allclose(off_the_arc(arcs, band)[0], 2 * 1.96, atol=0.7)
