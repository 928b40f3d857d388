import numpy as np
import pytest
from qtpy.QtTest import QTest

from aam.shape.procrustes import align, radius
from annotate import ground_truth, open_study, score, set_subjects
from annotate.colours import algorithm_colours
from annotate.geometry.curves import respaced
from annotate.scores import shape_errors
from napari_truemark.panels.fit.start_shape import _arm


def truth_of(folder, name):
    truth = ground_truth(open_study(folder).labels())
    return truth, truth.labels.images.index(name)


def test_label_reopen_train_and_run_every_fitter(user, wings):
    user.open(wings)
    user.sign_in("ann")
    name = user.workspace.session.image.name
    truth, index = truth_of(wings, name)
    clicks = [user.reachable(xy) for xy in truth.mean[index]]
    for xy in clicks:
        user.click(xy)
    user.press("Return")
    user.close_plugin()
    labels = open_study(wings).labels()
    np.testing.assert_allclose(labels.points[labels.rater == "ann", :15], [clicks[:15]], atol=0.1)

    user.open_plugin()
    panel = user.open(wings, "Fit")
    panel.image.box.setCurrentText(name)
    user.push(panel.models.train)
    assert panel.start is None and not panel.runs  # Ann has a blind round left on it.
    user.push(user.dock_widget.footer.reveal)
    found = panel.start
    user.drag(found.mean(0), found.mean(0) + np.array([9, -6]))
    np.testing.assert_allclose(panel.start - found, [(9, -6)] * 25, atol=1)
    moved, (centre, handle) = panel.start, _arm(panel.start)
    user.drag(
        handle, centre + (handle - centre) @ (1.04 * np.array([[0.998, 0.06], [-0.06, 0.998]]))
    )
    assert radius(panel.start) / radius(moved) == pytest.approx(1.04, abs=0.01)
    assert align(moved, panel.start).linear[1, 0] == pytest.approx(0.062, abs=0.01)

    runs = {run.fit.fitter: run for run in panel.runs}
    assert list(runs) == ["cascade", "iebm", "simultaneous", "regulated"]
    assert all(np.allclose(run.fit.shapes[0], panel.start) for run in runs.values())
    truth, index = truth_of(wings, name)
    plays_pauses_and_steps(user, panel)
    shows_each_fitters_errors(panel, runs, truth, index)
    hides_a_fitter_everywhere(user, panel, runs)
    assert "trained on this image" not in panel.notes.value

    user.push(panel.show_model)
    at_rest = panel.model_view.picture.image
    panel.model_view.shape[0].value = 2
    user.wait()
    assert panel.model_view.picture.image != at_rest

    panel.playback.go_to(panel.playback.last)
    panel.image.box.setCurrentIndex((panel.image.box.currentIndex() + 1) % 30)
    panel.start_kind.value = "true-pose"
    user.wait()
    assert "trained on this image" in panel.notes.value
    assert panel.playback.position == panel.playback.last > 0
    mean = truth.mean[truth.labels.images.index(panel.image.name)]
    np.testing.assert_allclose(panel.start.mean(0), mean.mean(0), atol=0.01)


def plays_pauses_and_steps(user, panel):
    playback, residual = panel.playback, panel.textures.residual.image
    user.push(playback.play)
    while playback.position < 2:
        QTest.qWait(20)
    playback.slider.setSliderDown(True)
    held = playback.position
    QTest.qWait(300)
    playback.slider.setSliderDown(False)
    assert (playback.position, playback.playing) == (held, False)
    user.push(playback.back)
    assert playback.position == held - 1
    assert panel.textures.residual.image != residual


def shows_each_fitters_errors(panel, runs, truth, index):
    panel.playback.go_to(panel.playback.last)
    for name, run in runs.items():
        errors = shape_errors(truth, index, run.fit.shapes)
        assert errors.mahalanobis[-1] < errors.mahalanobis[0] / 2
        cells, mm = panel.fitters.cells[name], errors.pixels[-1] * truth.labels.mm_per_pixel[index]
        assert float(cells["mahalanobis"].text()) == pytest.approx(errors.mahalanobis[-1], abs=1e-3)
        assert float(cells["mm"].text()) == pytest.approx(mm, rel=0.01)
        assert cells["mm"].width() >= cells["mm"].sizeHint().width()
    scores = score(truth)
    raters = scores.measured.mahalanobis[scores.measured.image == index]
    assert panel.plot.graph.band[[0, 2]] == pytest.approx([raters.min(), raters.max()])

    panel.views.setCurrentIndex(1)
    panel.plot.scrubbed.emit(1000 * runs["iebm"].fit.times[3])
    assert panel.fitters.cells["iebm"]["iteration"].text().startswith("3 of")
    panel.views.setCurrentIndex(3)
    bound, reached = (series.y for series in panel.plot.graph.series)
    assert bound[-1] < bound[0] / 5 and reached[0] < bound[0]
    assert not panel.plot.grab().isNull()
    panel.views.setCurrentIndex(0)


def hides_a_fitter_everywhere(user, panel, runs):
    panel.playback.go_to(1)
    np.testing.assert_allclose(user.marks[25:50], runs["cascade"].fit.shapes[1])
    panel.fitters.boxes["cascade"].click()
    np.testing.assert_allclose(user.marks[25:50], runs["iebm"].fit.shapes[1])
    colours = [series.colour for series in panel.plot.graph.series]
    assert colours == list(algorithm_colours(list(runs)[1:]).values())


def test_the_training_list_and_settings_are_used_and_a_subject_is_left_out_whole(user, wings):
    with open_study(wings) as study:
        set_subjects(study, {"wing-01.jpg": "fly", "wing-02.jpg": "fly"})
    panel = user.open(wings, "Fit")
    training = panel.models.training
    training.names.setPlainText("wing-02.jpg\nno-such.jpg")
    user.push(panel.models.train)
    assert "no-such.jpg" in user.message
    training.names.setPlainText("\n".join(f"wing-0{number}.jpg" for number in range(1, 7)))
    for name, box in training.fitters.items():
        box.value = name == "regulated"
    training.shape_modes.value, training.pixels.value = 2, 1000
    user.push(panel.models.train)
    model = panel.models.model
    assert model.image_names == tuple(f"wing-0{number}.jpg" for number in range(3, 7))
    assert (model.fitters, len(model.shape.modes)) == (("regulated",), 2)
    assert list(panel.fitters.boxes) == ["regulated"] and len(panel.runs) == 1


def test_training_can_be_cancelled(user, wings):
    panel = user.open(wings, "Fit")
    panel.models.train.native.click()
    user.dock_widget.footer.cancel.click()
    user.wait()
    assert panel.models.model is None
    assert user.message == "Cancelled."


def test_propose_drag_refit_and_accept_leave_the_ground_truth_alone(user, wings):
    for path in sorted((wings / "images").iterdir())[6:]:  # It trains twice, on all that are here.
        path.unlink()
    before = ground_truth(open_study(wings).labels())
    user.open(wings)
    panel = user.sign_in("simulated-A")
    panel.assistance.switch.value = True
    user.wait()
    name = user.workspace.session.image.name
    proposal = panel.editor.shown_points()
    np.testing.assert_allclose(proposal, before.mean[before.labels.images.index(name)], atol=8)

    user.press("U")
    index = user.workspace.session.current
    assert index == np.trace(panel.assistance.covariance, axis1=1, axis2=2).argmax()
    user.drag(proposal[index], proposal[index] + 8)
    refitted = panel.editor.shown_points()
    np.testing.assert_allclose(refitted[index], proposal[index] + 8, atol=0.2)
    assert np.abs(np.delete(refitted - proposal, index, 0)).max() > 0.001
    model = panel.assistance.model
    user.press("Return")
    assert panel.assistance.model is not model

    after = ground_truth(open_study(wings).labels())
    assisted = after.labels.take(after.labels.kind == "assisted")
    np.testing.assert_array_equal(assisted.points, [respaced(refitted, assisted.curves)])
    np.testing.assert_array_equal(after.covariance, before.covariance)
    np.testing.assert_array_equal(after.mean, before.mean)
