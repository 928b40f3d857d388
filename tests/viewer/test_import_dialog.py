import numpy as np
import pytest
from numpy.testing import assert_allclose
from qtpy.QtTest import QTest

from annotate import open_study


def dialog_on(user, wings, path):
    panel = user.open(wings, "Study")
    user.push(panel.import_labels)
    panel.importing.choose([path])
    user.wait()
    return panel.importing


def test_points_are_previewed_mended_and_only_then_stored(user, wings, tmp_path):
    shape = open_study(wings).labels().points[6].round()
    upside_down = shape * (1, -1) + (0, 420)
    np.savetxt(tmp_path / "wing-02.txt", upside_down)
    dialog = dialog_on(user, wings, tmp_path / "wing-02.txt")
    assert_allclose(user.marks[:25], upside_down)
    assert "flipped top to bottom" in dialog.verdict.value
    assert "set “Y axis” to up" in dialog.verdict.value
    assert not dialog.store.enabled

    dialog.reading.boxes["y_axis"].value = "up"
    QTest.keyClicks(dialog.reading.boxes["rater"].native, "<b>x</b>")
    user.wait()
    assert_allclose(user.marks[:25], shape)
    assert len(open_study(wings).labels()) == 180

    user.push(dialog.store)
    labels = open_study(wings).labels()
    assert_allclose(labels.points[labels.rater == "<b>x</b>"], [shape])
    assert user.message == "Imported. Labellings: 1 new."
    assert not dialog.widget.native.isVisible()


def test_a_refusal_is_shown_and_cancel_stores_nothing(user, wings, tmp_path):
    (tmp_path / "wing-02.txt").write_text("1 2\n3 4\n")
    dialog = dialog_on(user, wings, tmp_path / "wing-02.txt")
    assert "has 2 landmarks, but the template has 25" in dialog.verdict.value
    dialog.reading.boxes["round"].value = "second"
    assert dialog.verdict.value.startswith("The round cannot be 'second'.")
    user.push(dialog.cancel)
    assert len(open_study(wings).labels()) == 180
    assert user.go_to("Study").import_labels.native.isVisible()


@pytest.mark.parametrize("tool", ["scale", "boxes"])
def test_the_mouse_on_a_preview_changes_no_other_image(user, wings, tmp_path, tool):
    before = open_study(wings).scales()
    np.savetxt(tmp_path / "wing-02.txt", open_study(wings).labels().points[6])
    panel = user.open(wings, "Study")
    getattr(panel, tool).widget.expand(animate=False)
    panel.scale.length.value = "10"
    user.push(panel.import_labels)
    panel.importing.choose([tmp_path / "wing-02.txt"])
    user.wait()
    user.click((100, 100))
    user.click((200, 100))
    user.drag((100, 100), (300, 300))
    assert open_study(wings).scales() == before
