"""Boxes, contrast and open layers, in the real window."""

import numpy as np
import pytest
import tifffile
from napari.layers import Image

from aam.errors import TruemarkError
from annotate import create_study
from napari_truemark.io.layer_images import LayerImages, study_from_layers
from small_studies import PLACES, TEMPLATE, points_by_image, write_image

RNG = np.random.default_rng(0)


def test_a_dragged_box_is_labelled_in_the_photographs_pixels(user, tmp_path):
    write_image(tmp_path / "images/plate.png", 0, (300, 200))
    create_study(tmp_path / "study", tmp_path / "images", TEMPLATE)
    boxes = user.open(tmp_path / "study", "Study").boxes
    boxes.widget.expand(animate=False)
    user.drag((240, 160), (150, 100))
    user.drag((151, 101), (90, 20))
    user.push(boxes.remove)
    user.click((200, 120))
    user.drag((240, 160), (260, 180))
    study = user.workspace.study
    assert list(study.images) == ["plate.png#1"]
    assert study.images["plate.png#1"].box == pytest.approx((150, 100, 260, 180), abs=1.5)

    user.sign_in("ann")
    assert user.viewer.layers["image"].data.shape == study.cutout("plate.png#1").pixels.shape
    wanted = PLACES + np.array([170, 110])
    for xy in wanted:
        user.click(xy)
    user.press("Return")
    np.testing.assert_allclose(points_by_image(study)["plate.png#1"], wanted, atol=0.3)


def test_contrast_starts_robust_and_the_users_own_lasts(user, tmp_path):
    (tmp_path / "images").mkdir()
    for name in "ab":
        pixels = RNG.integers(500, 3000, (60, 80), np.uint16)
        pixels[:10, :10] = 65535
        tifffile.imwrite(tmp_path / f"images/{name}.tif", pixels)
    create_study(tmp_path / "study", tmp_path / "images", TEMPLATE)
    user.open(tmp_path / "study", "Study")
    user.workspace.look_at("a.tif")
    layer = user.viewer.layers["image"]
    assert layer.contrast_limits == pytest.approx([500, 3000], abs=30)
    assert layer.contrast_limits_range[1] < 6000
    layer.contrast_limits, layer.gamma = (900, 1500), 0.7
    user.workspace.look_at("b.tif")
    assert (layer.contrast_limits, layer.gamma) == ([900, 1500], 0.7)


def test_layers_without_files_are_saved_whole_with_their_scale(tmp_path):
    stack, photograph = RNG.random((2, 3, 20, 30)), RNG.integers(0, 256, (40, 50, 3), np.uint8)
    layers = [
        Image(stack, name="t/z", scale=(1, 9, 0.5, 0.5), units=("s", "um", "um", "um")),
        Image(photograph, name="t_z.jpg"),
    ]
    study, _ = study_from_layers(tmp_path / "study", list(map(LayerImages.of, layers)))
    *frames, last = map(study.pixels, study.images)
    np.testing.assert_array_equal(frames, stack.reshape(6, 20, 30))
    np.testing.assert_array_equal(last, photograph)
    np.testing.assert_allclose(list(study.scales().values()), [0.0005] * 6 + [np.nan])
    with pytest.raises(TruemarkError, match="not square"):
        LayerImages.of(Image(stack[0, 0], scale=(1, 2)))


def test_layers_from_files_make_a_study_of_just_those_files(user, tmp_path):
    for seed, name in enumerate("abc"):
        write_image(tmp_path / f"photos/{name}.png", seed)
    user.viewer.open([tmp_path / "photos/a.png", tmp_path / "photos/c.png"], plugin="napari")
    panel = user.go_to("Study").new
    panel.folder.value = tmp_path / "study"
    user.push(panel.from_layers)
    study = user.workspace.study
    assert (list(study.images), study.root) == (["a.png", "c.png"], tmp_path / "photos")
