import numpy as np
import pytest
from numpy.testing import assert_allclose

from aam.errors import TruemarkError
from annotate import Curve, Measurement, Template, read_template
from annotate.geometry.curves import respaced, sliders
from annotate.geometry.quantities import evaluate
from annotate.geometry.splines import resampled


def on_circle(degrees, radius=50):
    angles = np.radians(degrees)
    return radius * np.stack([np.cos(angles), np.sin(angles)], -1)


def value(kind, points, *parts, curves=()):
    measurement = Measurement("m", kind, parts or tuple(range(len(points))))
    return evaluate(np.array(points, float), [measurement], curves)["m"]


def test_uneven_points_on_a_circle_give_even_points_on_that_circle():
    arc = resampled(on_circle([0, 20, 100, 180]), 10)
    assert_allclose(arc, on_circle(np.linspace(0, 180, 10)), atol=0.08)
    ring = resampled(on_circle([0, 70, 170, 280, 360]), 13, closed=True)
    assert_allclose(ring, on_circle(np.linspace(0, 360, 13)), atol=0.15)


def test_each_curve_of_a_stack_is_spaced_alone_and_an_incomplete_one_is_left():
    line = np.array([[0, 0], [1, 0], [2, 0], [9, 0.0]])
    shapes = np.array([line, 0 * line, line * [[1], [np.nan], [1], [1]], line[::-1] * 100])
    even = respaced(shapes, [Curve("c", (0, 1, 2, 3), traced=True)])
    expected = [[0, 3, 6, 9], [0, 0, 0, 0], [0, np.nan, 2, 9], [900, 600, 300, 0]]
    assert_allclose(even[..., 0], expected, atol=1e-6)


def test_sliders_count_from_one_and_wrap_round_a_closed_outline():
    assert sliders([Curve("ring", (4, 0, 1, 4))]).tolist() == [[5, 1, 2], [1, 2, 5]]


@pytest.mark.parametrize(
    ("kind", "points", "expected"),
    [
        ("distance", [(1, 1), (4, 5)], 5),
        ("angle", [(2, 0), (0, 0), (-3, 3)], 135),
        ("angle", [(0, 0), (1, 0), (5, 5), (6, 6)], 45),
        ("ratio", [(0, 0), (3, 4), (0, 0), (0, 2)], 2.5),
        ("perpendicular", [(9, 3), (0, 0), (1, 0)], 3),
        ("signed_perpendicular", [(9, 3), (0, 0), (1, 0), (0, 1)], -3),
        ("signed_distance", [(0, 0), (3, 4), (1, 0), (0, 0)], -5),
        ("length", [(0, 0), (3, 4), (3, 0)], 9),
        ("area", [(0, 0), (4, 0), (4, 3), (0, 3)], 12),
    ],
)
def test_each_kind_is_its_formula_however_the_image_lies_and_empty_without_a_point(
    kind, points, expected
):
    turned_and_mirrored = np.array(points) @ [[0.6, 0.8], [0.8, -0.6]] + 100
    assert_allclose([value(kind, points), value(kind, turned_and_mirrored)], expected)
    assert np.isnan(value(kind, [*points[:-1], (np.nan, np.nan)]))


def test_lengths_and_areas_follow_the_curves_whichever_way_each_runs():
    points = on_circle([0, 45, 90, 135, 180, 240, 300])
    curves = [Curve("upper", (0, 1, 2, 3, 4)), Curve("lower", (0, 6, 5, 4))]
    assert_allclose(value("length", points, "upper", curves=curves), 50 * np.pi, 2e-3)
    assert_allclose(value("area", points, "upper", curves=curves), 1250 * np.pi, 3e-3)
    for parts in (("upper", "lower"), ("lower", "upper")):
        assert_allclose(value("area", points, *parts, curves=curves), 2500 * np.pi, 3e-3)


def test_ceph19_gives_the_challenges_eight_for_a_head_with_known_angles():
    template = read_template("ceph19")
    shape, at = template.shape, template.names.index

    def put(name, origin, degrees, length):
        shape[at(name)] = shape[at(origin)] + on_circle(degrees, length)

    put("nasion", "sella", 0, 200)
    put("subspinale", "nasion", 180 - 80, 180)
    put("supramentale", "nasion", 180 - 83, 300)
    put("orbitale", "porion", 7, 240)
    put("anterior nasal spine", "posterior nasal spine", 10, 150)
    put("menton", "gonion", 35, 200)
    put("gnathion", "gonion", 32, 210)
    put("upper incisor", "lower incisor", 150, 12)
    x, y = shape[at("supramentale")] - shape[at("subspinale")]
    ab_plane = np.degrees(np.arctan2(y, x))
    heights = [shape[at(a)] - shape[at(b)] for a, b in (("sella", "gonion"), ("nasion", "menton"))]
    expected = {"SNA": 80, "SNB": 83, "ANB": -3, "FHA": 32, "MW": -12}
    expected["APDI"] = 180 - (ab_plane - 10)
    expected["ODI"] = (ab_plane - 35) + (10 - 7)
    expected["FHI"] = np.divide(*np.linalg.norm(heights, axis=1))
    for facing in (1, -1):
        found = evaluate(shape * (facing, 1), template.measurements, ())
        assert {name: float(found[name]) for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("parts", "complaint"),
    [
        ({"curves": [Curve("c", (0, 1))]}, "needs a point between"),
        ({"curves": [Curve("c", (0, 1, 2)), Curve("d", (1, 3, 4))]}, "share only their ends"),
        ({"measurements": [Measurement("m", "angle", (0, 1))]}, "three landmarks"),
        ({"measurements": [Measurement("m", "distance", (1, 1))]}, "two landmarks"),
        ({"measurements": [Measurement("Centroid Size", "distance", (0, 1))]}, "always measured"),
        ({"measurements": [Measurement("m", "sum", ("m", "m"))]}, "earlier"),
    ],
)
def test_what_cannot_be_worked_out_is_refused(parts, complaint):
    with pytest.raises(TruemarkError, match=complaint):
        Template.of("abcde", **parts).check()
