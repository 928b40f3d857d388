import shutil
from unittest.mock import Mock

import numpy as np
import pytest

from annotate import open_study
from annotate.study.merge import merge_studies
from napari_truemark.launch import take_up
from napari_truemark.panels import PANELS
from small_studies import label_round, small_study


def test_each_empty_panel_says_what_to_do_first(user):
    for name in list(PANELS)[1:]:
        assert user.go_to(name).prerequisite().panel == "Study"


def test_a_rulers_scale_is_kept_and_the_studys_overrides_on_request(user, tmp_path, monkeypatch):
    small_study(tmp_path)
    scale = user.open(tmp_path, "Study").scale
    scale.widget.expand(animate=False)
    scale.length.value = "10"
    user.click((10, 5))
    user.click((40, 45))
    scale.image.box.setCurrentIndex(1)
    user.push(scale.for_image)
    scale.scale.value = "0,5"
    for answer, scales in ((None, [0.2, 0.2, 0.5]), ("Replace those too", [0.5] * 3)):
        question = Mock(return_value=answer)
        monkeypatch.setattr("napari_truemark.panels.study.scale_setting.ask_choice", question)
        user.push(scale.for_study)
        assert "'0.png', '1.png'" in question.call_args.args[0]
        np.testing.assert_allclose(open_study(tmp_path).labels().mm_per_pixel, scales, rtol=0.01)


def test_a_renamed_rater_goes_on_with_the_queue_of_a_new_design(user, tmp_path):
    label_round(small_study(tmp_path), "an")
    user.open(tmp_path)
    user.sign_in("an")
    panel = user.go_to("Study")
    panel.raters.new.value = "Ann"
    panel.raters.rename.native.click()
    user.wait()
    panel.design.rounds.value, panel.design.repeat.value = 3, "1"
    panel.design.apply.native.click()
    user.wait()
    user.go_to("Label")
    user.click((20, 20))
    session, labels = user.workspace.session, open_study(tmp_path).labels()
    assert sorted(task.round for task in session.queue.tasks) == [1, 1, 1, 2, 3]
    assert labels.rater.tolist() == ["Ann"] * 4


def test_a_pack_opens_on_its_raters_queue_alone_and_merges_back(user, tmp_path, monkeypatch):
    small_study(tmp_path / "ours")
    raters, pack = user.open(tmp_path / "ours", "Study").raters, tmp_path / "pack"
    monkeypatch.setattr("napari_truemark.panels.study.rater_setting.ask_new_file", lambda *_: pack)
    raters.outsider.value = "Maria"
    raters.pack.native.click()
    user.wait()
    take_up(user.dock_widget, open_study(pack))
    assert not user.dock_widget.tabs.tabBar().isVisible()
    user.click((20, 20))
    user.press("Return", "Return")
    ours = open_study(tmp_path / "ours")
    merge_studies(ours, [open_study(pack)])
    assert ours.labels().rater.tolist() == ["Maria"]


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


@pytest.mark.parametrize("tab", ["Images", "Label"])
def test_the_plugin_takes_over_from_the_samples_layers(user, wings, tab):
    user.viewer.open_sample("napari-truemark", "wings")
    user.open(wings, tab)
    assert all(user.workspace.canvas.owns(x) for x in user.viewer.layers if x.visible)
