"""The window keeps the rule for outputs: it replaces its own file, and asks about any other."""

from unittest.mock import Mock

import pytest

from annotate.truth import read_truth


@pytest.fixture
def asked(monkeypatch):
    question = Mock(return_value=False)
    for module in ("workspace", "io.study_layers"):
        monkeypatch.setattr(f"napari_truemark.{module}.ask_to_replace", question)
    return question


def save_from_a_panel(user, wings, path):
    from annotate.exchange.exporting import ExportOptions, export_study

    def write(overwrite, progress):
        return export_study(user.workspace.study, path, ExportOptions(overwrite=overwrite))

    if not user.workspace.has_study:
        user.open(wings, "Study")
    user.workspace.save("Exporting", write, path)
    user.wait()


def save_from_the_file_menu(user, wings, path):
    if "ground truth" not in user.viewer.layers:
        user.viewer.open(wings, plugin="napari-truemark")
    user.viewer.layers["ground truth"].save(str(path), plugin="napari-truemark")


@pytest.mark.filterwarnings("ignore:.*did not return any written paths")
@pytest.mark.parametrize("save", [save_from_a_panel, save_from_the_file_menu])
def test_anothers_file_is_replaced_only_on_request(user, wings, tmp_path, asked, save):
    path = tmp_path / "truth.h5"
    path.write_text("a year's work")
    save(user, wings, path)
    assert path.read_text() == "a year's work"
    assert "truth.h5 exists" in asked.call_args.args[0]

    asked.return_value = True
    save(user, wings, path)
    assert read_truth(path).mean.shape == (30, 25, 2)
    save(user, wings, path)
    assert asked.call_count == 2


def test_any_other_refusal_is_a_message_and_no_question(user, wings, asked):
    save_from_a_panel(user, wings, wings / "labels" / "truth.h5")
    assert "its own files" in user.message
    assert not asked.called
