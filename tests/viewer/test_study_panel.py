import shutil

import numpy as np
import pytest

from annotate import open_study
from napari_truemark.panels import PANELS
from small_studies import label_round, small_study


def test_each_empty_panel_says_what_to_do_first(user):
    for name in list(PANELS)[1:]:
        assert user.go_to(name).prerequisite().panel == "Study"


def test_two_clicks_on_a_ruler_set_the_scale(user, tmp_path):
    small_study(tmp_path)
    scale = user.open(tmp_path, "Study").scale
    scale.widget.expand(animate=False)
    user.click((10, 5))
    user.click((40, 45))
    user.push(scale.for_image)
    scale.scale.value = "0,5"
    user.push(scale.for_study)
    np.testing.assert_allclose(
        open_study(tmp_path).labels().mm_per_pixel, [0.2, 0.5, 0.5], rtol=0.01
    )


def test_the_merge_button_fills_the_table_and_names_stay_text(user, tmp_path, monkeypatch):
    small_study(tmp_path / "ours")
    label_round(open_study(shutil.copytree(tmp_path / "ours", tmp_path / "copy")), "<b>x</b>")
    panel = user.open(tmp_path / "ours", "Study")
    monkeypatch.setattr(
        "napari_truemark.panels.study.study_panel.ask_folder", lambda *_: tmp_path / "copy"
    )
    user.push(panel.merge)
    assert [panel.table.text(0, column) for column in range(3)] == ["<b>x</b>", "3", "0"]


def test_a_folder_that_is_no_study_gets_a_message(user, tmp_path):
    user.open(tmp_path, "Study")
    assert "not a study" in user.message


def test_the_manifest_is_valid_and_its_commands_exist():
    from npe2 import PluginManifest

    manifest = PluginManifest.from_distribution("napari-truemark")
    manifest.validate_imports()
    contributions = manifest.contributions
    assert contributions.widgets and contributions.readers and contributions.writers


def test_a_study_opens_as_layers_and_saves_as_its_ground_truth(user, wings, tmp_path):
    import h5py

    from annotate.truth import ground_truth, read_truth
    from napari_truemark.io.study_layers import study_reader

    truth = ground_truth(open_study(wings).labels())
    *_, mean = user.viewer.open(wings, plugin="napari-truemark")
    np.testing.assert_allclose(mean.data[mean.data[:, 0] == 3, :0:-1], truth.mean[3])
    mean.data = mean.data + 5
    mean.save(str(tmp_path / "truth.h5"), plugin="napari-truemark")
    np.testing.assert_array_equal(read_truth(tmp_path / "truth.h5").mean, truth.mean)
    assert len(user.viewer.open(tmp_path / "truth.h5", plugin="napari-truemark")) == 3

    h5py.File(tmp_path / "other.h5", "w").close()
    assert study_reader(str(tmp_path / "other.h5")) is None
    assert study_reader(str(tmp_path)) is None


@pytest.mark.parametrize("tab", ["Truth", "Label"])
def test_the_plugin_takes_over_from_the_samples_layers(user, wings, tab):
    user.viewer.open_sample("napari-truemark", "wings")
    user.open(wings, tab)
    assert all(user.workspace.canvas.owns(x) for x in user.viewer.layers if x.visible)
