import numpy as np
import pytest
from qtpy.QtTest import QTest

from aam.shape.procrustes import align, radius
from annotate import ground_truth, open_study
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
    found = panel.start
    user.drag(found.mean(0), found.mean(0) + np.array([9, -6]))
    np.testing.assert_allclose(panel.start - found, [(9, -6)] * 25, atol=1)
    moved, (centre, handle) = panel.start, _arm(panel.start)
    user.drag(
        handle, centre + (handle - centre) @ (1.04 * np.array([[0.998, 0.06], [-0.06, 0.998]]))
    )
    assert radius(panel.start) / radius(moved) == pytest.approx(1.04, abs=0.01)
    assert align(moved, panel.start).linear[1, 0] == pytest.approx(0.062, abs=0.01)

    user.push(panel.run_all)
    while panel.iteration.value < panel.iteration.max:
        QTest.qWait(20)
    assert {"cascade", "iebm", "simultaneous", "regulated"} == {fit.fitter for fit in panel.fits}
    truth, index = truth_of(wings, name)
    before = shape_errors(truth, index, panel.start).mahalanobis
    for row, fit in enumerate(panel.fits):
        error = shape_errors(truth, index, fit.shape).mahalanobis
        assert error < before / 2
        assert panel.table.text(row, 1) == f"{error:.2f}"
    assert "minimum" in panel.raters.value
    assert "trained on this image" not in panel.raters.value

    panel.iteration.value = 1
    np.testing.assert_allclose(user.marks[25:50], panel.fits[0].shapes[1])
    user.push(panel.show_model)
    at_rest = panel.model_view.pictures["Model"].pixmap().toImage()
    panel.model_view.shape[0].value = 2
    user.wait()
    assert panel.model_view.pictures["Model"].pixmap().toImage() != at_rest
    assert not panel.model_view.pictures["Reconstruction"].pixmap().isNull()

    panel.image.box.setCurrentIndex((panel.image.box.currentIndex() + 1) % 30)
    assert "trained on this image" in panel.raters.value


def test_training_can_be_cancelled(user, wings):
    panel = user.open(wings, "Fit")
    panel.models.train.native.click()
    user.dock_widget.footer.cancel.click()
    user.wait()
    assert panel.models.model is None
    assert user.message == "Cancelled."


def test_propose_drag_refit_and_accept_leave_the_ground_truth_alone(user, wings):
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
