import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial import KDTree
from scipy.special import ndtr

from aam.errors import TruemarkError
from annotate import Session, open_study
from annotate.geometry.splines import evenly_spaced, spline
from annotate.labelling.snapping import snap_to_edge
from annotate.labels import State
from annotate.study.edits import set_template
from small_studies import PLACES, TEMPLATE, label, small_study
from truemark_sample import draw

CURVED = TEMPLATE.with_curve("rim", 0, 1, 3)
RIM = CURVED.curves[0]
HALF_CIRCLE = [(30 - 200**0.5, 10 + 200**0.5), (30, 30), (30 + 200**0.5, 10 + 200**0.5)]


def begun(folder, template=CURVED, places=((10, 10), (50, 10), *PLACES[2:])):
    session = Session(small_study(folder, template=template), "ann")
    for xy in places:
        session.place(xy)
    return session


def test_a_curve_is_evenly_spaced_follows_its_ends_and_is_undone_and_resumed(tmp_path):
    session = begun(tmp_path)
    session.trace(RIM, [(30, 30)])
    assert_allclose(session.points[5:], HALF_CIRCLE, atol=0.05)
    session.move(1, (30, 40))
    gaps = np.linalg.norm(np.diff(session.points[list(RIM.points)], axis=0), axis=1)
    assert_allclose(gaps, gaps.mean(), rtol=0.01)
    assert session.handles(RIM).tolist() == [[30, 30]]
    session.undo()

    resumed = Session(open_study(tmp_path), "ann")
    assert (resumed.current, resumed.handles(RIM).tolist()) == (5, [[30, 30]])
    assert_allclose(resumed.points[5:], HALF_CIRCLE, atol=0.05)
    session.undo()
    assert (session.state[5:].any(), len(session.handles(RIM))) == (False, 0)


def test_handles_that_no_longer_give_the_points_are_not_used(tmp_path):
    session = begun(tmp_path)
    session.trace(RIM, [(30, 30)])
    session.move(6, (30, 20))
    assert np.array_equal(session.handles(RIM), session.points[5:])


def test_a_curve_needs_its_ends_and_can_be_absent(tmp_path):
    session = begun(tmp_path, places=[(10, 10)])
    with pytest.raises(TruemarkError, match="ends at 'b'"):
        session.trace(RIM, [(30, 30)])
    session.mark_curve(RIM, State.ABSENT)
    assert (session.state[5:] == State.ABSENT).all()
    assert session.current == 1


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("way", [1, -1])
def test_a_closed_outline_runs_as_the_templates_does_however_it_is_traced(tmp_path, mirrored, way):
    via = np.array([(30, 5), (50, 22), (20, 35.0)])
    template = TEMPLATE.with_curve("ring", 0, 0, 7, via)

    def seen(points):
        return (63, 0) + points * (-1, 1) if mirrored else points

    session = begun(tmp_path, template, seen(PLACES[:1]))
    session.trace(template.curves[0], seen(via)[::way])
    for index in range(1, 5):
        session.move(index, seen(PLACES)[index])
    assert_allclose(session.points, seen(template.shape), atol=1e-6)


def test_tracing_is_assisted_once_marks_were_seen_and_a_proposal_is_spaced_evenly(tmp_path):
    session = begun(tmp_path)
    session.see_marks(session.task.image)
    session.trace(RIM, [(30, 30)])
    assert session.labelling.kind == "assisted"
    session.trace(RIM, [])
    session.finish(np.vstack([PLACES, [(12, 10), (14, 10), (45, 10)]]))
    assert_allclose(session.study.labels().points[0, 5:], [(20, 10), (30, 10), (40, 10)])


def test_a_curve_that_came_late_is_traced_blind_between_ends_that_stay_hidden(tmp_path):
    study = small_study(tmp_path, names=["0.png"], rounds=1)
    label(Session(study, "ann"), [(10, 10), (50, 10), *PLACES[2:]])
    set_template(study, CURVED)
    session = Session(study, "ann")
    session.trace(RIM, [(30, 30)])
    assert np.isnan(session.points[:5]).all()
    session.finish()
    labels = study.labels()
    assert labels.kind.tolist() == ["manual"]
    assert_allclose(labels.points[0, 5:], HALF_CIRCLE, atol=0.05)


def test_six_rough_clicks_and_the_snap_come_within_a_pixel_of_the_samples_margin(wings):
    session, random = Session(open_study(wings), "ann"), np.random.default_rng(0)
    (curve,) = session.study.template.curves
    for _ in range(5):
        margin = draw.true_margin(draw.wings()[draw.IMAGES.index(session.image.name)])
        start, *clicks, end = evenly_spaced(margin, 6)
        session.move(curve.points[0], start)
        session.move(curve.points[-1], end)
        session.trace(curve, clicks + random.normal(0, 2.5, (4, 2)))
        session.snap(curve)
        drawn = spline(np.vstack([start, session.handles(curve), end]))
        points = np.vstack([drawn, session.points[list(curve.sliding)]])
        assert KDTree(evenly_spaced(margin, 5000)).query(points)[0].max() < 1
        session.step_image(1)


@pytest.mark.parametrize(("radius", "blur", "within"), [(30, 0.7, 0.6), (450, 5, 1.5)])
def test_the_snap_takes_the_nearer_edge_though_another_is_stronger(radius, blur, within):
    centre = 1.3 * radius
    y, x = np.mgrid[: round(2 * centre), : round(2 * centre)] - centre
    r = np.hypot(x, y)
    image = 3000 * ndtr((r - radius) / blur) + 6000 * ndtr((r - 1.2 * radius) / blur)
    image += np.random.default_rng(0).normal(1000, 150, r.shape)
    angles = np.linspace(0, 2 * np.pi, 100)
    rough = centre + 1.04 * radius * np.stack([np.cos(angles), np.sin(angles)], -1)
    edge = snap_to_edge(image.astype(np.uint16), rough)
    assert_allclose(np.hypot(*(edge - centre).T), radius, atol=within)


@pytest.mark.parametrize("noise", [0, 10])
def test_the_snap_refuses_where_there_is_no_edge(noise):
    image = np.random.default_rng(0).normal(100, noise, (200, 200))
    with pytest.raises(TruemarkError, match="no clear edge"):
        snap_to_edge(image, np.array([(20, 20), (180, 150.0)]))
