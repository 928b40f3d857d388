import numpy as np
from numpy.testing import assert_allclose
from scipy.spatial import KDTree

from annotate import open_study, train_study
from annotate.geometry.splines import evenly_spaced
from annotate.labelling import proposals
from annotate.labels import State
from napari_truemark.panels.template.template_panel import CURVES, MEASURE
from small_studies import PLACES, TEMPLATE, small_study
from truemark_sample import draw


def test_the_samples_margin_is_traced_snapped_resumed_and_measured(user, wings):
    user.open(wings)
    panel = user.sign_in("ann")
    session = user.workspace.session
    (curve,), name = session.study.template.curves, session.image.name
    margin = draw.true_margin(draw.wings()[draw.IMAGES.index(name)])
    edge = KDTree(evenly_spaced(margin, 5000))
    for xy in draw.true_points()[draw.IMAGES.index(name), :15]:
        user.click(xy)
    assert panel.name.value == "margin (curve)  (16 of 16)"
    for xy in evenly_spaced(margin, 6)[1:-1]:
        user.click(xy + np.array([0, 4]))
    assert edge.query(session.points[15:])[0].max() > 2
    assert KDTree(user.marks).query(session.points[15:])[0].max() < 1e-3
    user.press("S", "Ctrl+Z")
    assert len(session.handles(curve)) == 4

    user.close_plugin()
    user.open_plugin()
    user.open(wings)
    user.sign_in("ann")
    assert len(user.workspace.session.handles(curve)) == 4
    user.press("S", "Return")
    labels = open_study(wings).labels()
    mine = labels.take(labels.rater == "ann")
    assert (mine.finished.tolist(), mine.kind.tolist()) == ([True], ["manual"])
    assert edge.query(mine.points[0, 15:])[0].max() < 1

    measuring = user.go_to("Measure")
    assert measuring.chosen.key == "measurements"
    assert user.workspace.canvas.has_image
    measuring.which.value = "measurement_values"
    assert measuring.table.model().rowCount() == 180 + 1 + 30
    measuring.which.value = "measurement_limits"
    assert len(measuring.figure.axes[0].lines[0].get_xdata()) == 30


def test_curves_and_measurements_are_made_by_clicking_and_then_traced(user, tmp_path):
    study = small_study(tmp_path / "study", template=TEMPLATE.selected([]))
    panel = user.open(study.folder, "Template")
    user.push(panel.use_image)

    def click(*places):
        for xy in places:
            user.click(xy)

    click(*PLACES)
    panel.mode.value, panel.curves.count.value = CURVES, 4
    click(PLACES[0], (30, 20), PLACES[1])
    user.type_in(panel.curves.table, 0, 0, "rim")
    panel.curves.existing.value = True
    click(*PLACES[2:])
    user.push(panel.curves.done)
    panel.mode.value = MEASURE
    click(*PLACES[:2])
    panel.measurements.kind.value = "Length of a curve or path"
    click(user.workspace.study.template.shape[6])
    template = open_study(study.folder).template
    assert [(x.points, x.traced) for x in template.curves] == [
        ((0, 5, 6, 7, 8, 1), True),
        ((2, 3, 4), False),
    ]
    assert [x.parts for x in template.measurements] == [(0, 1), ("rim",)]

    user.sign_in("ann")
    session, rim = user.workspace.session, template.curves[0]
    user.press("A")
    click(PLACES[0], PLACES[1], (40, 18), (20, 18))  # The ends are asked for first.
    assert_allclose(session.handles(rim), [(20, 18), (40, 18)], atol=0.1)
    user.drag((20, 18), (20, 22))
    assert_allclose(session.handles(rim), [(20, 22), (40, 18)], atol=0.1)
    user.press("Del", "O", "Return")
    assert_allclose(session.handles(rim), [(40, 18)], atol=0.1)
    click(*PLACES[2:])
    user.press("Return")
    labels = open_study(study.folder).labels()
    assert labels.finished.tolist() == [True]
    assert labels.state[0].tolist() == [State.PLACED] * 5 + [State.OCCLUDED] * 4
    assert_allclose(labels.points[0, :5], PLACES, atol=0.1)


def test_a_proposed_curve_is_pinned_by_a_point_or_snapped_whole(user, wings, monkeypatch):
    model = train_study(open_study(wings), draw.IMAGES[:4], ["cascade"])
    monkeypatch.setattr(proposals, "train_proposer", lambda *_: model)
    user.open(wings)
    panel = user.sign_in("ann")
    panel.assistance.switch.value = True
    user.wait()
    session, proposed = user.workspace.session, panel.editor.shown_points()
    wing = draw.wings()[draw.IMAGES.index(session.image.name)]
    user.drag(proposed[18], proposed[18] + (0, 9))
    assert np.flatnonzero(session.state).tolist() == [18]
    assert panel.editor.shown_points()[17, 1] > proposed[17, 1]
    user.press("Ctrl+Z", "S", "Return")
    labels = open_study(wings).labels()
    mine = labels.take(labels.rater == "ann")
    assert (mine.kind.tolist(), mine.state.all()) == (["assisted"], True)
    assert (
        KDTree(evenly_spaced(draw.true_margin(wing), 5000)).query(mine.points[0, 15:])[0].max() < 1
    )
