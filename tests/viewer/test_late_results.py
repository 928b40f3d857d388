"""Work that ends late, or fails, shows nothing on the wrong picture or in the wrong study."""

import threading

import numpy as np
import pytest

from annotate import open_study
from annotate.dataset import read_dataset
from annotate.images.pixels import load_image
from annotate.study.edits import set_scale
from small_studies import label_round, small_study

TEMPLATE_PANEL = "napari_truemark.panels.template.template_panel"


@pytest.fixture
def gate():
    """Holds background work up until it is set."""
    event = threading.Event()
    yield event
    event.set()


def test_a_slow_reference_picture_does_not_replace_the_next(user, tmp_path, monkeypatch, gate):
    study = small_study(tmp_path)

    def load(path):
        if path.name == "0.png":
            gate.wait(20)
        return load_image(path)

    monkeypatch.setattr(f"{TEMPLATE_PANEL}.load_image", load)
    panel = user.open(tmp_path, "Template")
    for name in ("0.png", "1.png"):
        panel._choose_picture()
        panel.image.box.setCurrentText(name)
        panel._use_image()
    user.wait(until=lambda: user.workspace.canvas.has_image)
    gate.set()
    user.wait()
    np.testing.assert_array_equal(
        user.workspace.canvas.picture.cutout.pixels, study.pixels("1.png")
    )


def test_a_change_that_outlasts_its_study_names_it_and_seals_it(user, tmp_path, gate):
    for name in ("first", "second"):
        small_study(tmp_path / name).close()
    user.open(tmp_path / "first", "Study")
    first, begun, followed = user.workspace.study, threading.Event(), []

    def work(_):
        begun.set()
        gate.wait(20)
        set_scale(first, 0.5)
        return ["The scale is set."]

    user.workspace.change("Saving", work, lambda: followed.append(user.workspace.study))
    begun.wait(20)
    user.workspace.use(open_study(tmp_path / "second"))
    gate.set()
    user.wait()
    assert user.message == "In first: The scale is set." and not followed
    assert not list(tmp_path.rglob("*.journal"))


def test_an_unreadable_image_keeps_none_of_the_last_ones_fits(user, wings):
    panel = user.open(wings, "Fit")
    training = panel.models.training
    training.names.setPlainText("\n".join(f"wing-0{number}.jpg" for number in range(2, 6)))
    for name, box in training.fitters.items():
        box.value = name == "regulated"
    user.push(panel.models.train)
    assert len(panel.runs) == 1
    (wings / "images/wing-20.jpg").write_bytes(b"no picture")
    panel.image.box.setCurrentText("wing-20.jpg")
    user.wait()
    assert "wing-20.jpg" in user.message
    assert panel.runs == [] and panel.start is None


@pytest.mark.parametrize("by_button", [False, True])
def test_a_cancelled_reading_of_the_shapes_is_taken_up_again(user, tmp_path, by_button):
    label_round(small_study(tmp_path, rounds=1), "ann")
    panel = user.open(tmp_path, "Images")
    set_scale(user.workspace.study, 0.5)
    user.workspace.changed.emit()
    user.dock_widget.footer._cancel()
    user.wait()
    if by_button:
        assert panel.images.read_button.native.isVisible()
        user.push(panel.images.read_button)
    else:
        user.push(panel.actions.approve_button)
        assert user.message.startswith("Nothing was changed")
    user.push(panel.actions.approve_button)
    assert read_dataset(open_study(tmp_path)).status.tolist().count("checked") == 1
    assert not panel.images.read_button.native.isVisible()
