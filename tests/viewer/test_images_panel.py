"""The Images tab, through the mouse and the keys of a real window."""

import shutil
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np
import pytest
from PIL import Image
from qtpy.QtCore import QPoint
from qtpy.QtTest import QTest

from annotate import create_study, ground_truth, open_study, score
from annotate.dataset import read_dataset, set_metadata
from annotate.exchange.exporting import write_labels
from annotate.exchange.importing import import_files
from annotate.labels import Labels, State
from annotate.study.merge import merge_studies
from napari_truemark.shortcuts import IMAGES_MOUSE, IMAGES_SHORTCUTS, help_rows
from real_window import LEFT, PLAIN
from small_studies import PLACES, label, label_round, small_study

ACTIONS = "napari_truemark.panels.images.image_actions"


def stored(folder):
    return read_dataset(open_study(folder))


def figures(folder):
    truth = ground_truth(open_study(folder).labels())
    people = [x for x in score(truth).results if x.kind == "manual"]
    return truth.mean, truth.covariance, [(x.name, x.pixels.mean) for x in people]


def from_six_labelled_to_all(user, monkeypatch, folder, labels):
    """Propose, correct one, drop one, approve the rest and export, as a lab would."""
    six = labels.take(labels.image < 6)
    write_labels(six, folder.parent / "six.csv")
    with open_study(folder) as study:
        import_files(study, [folder.parent / "six.csv"])
    count, before = len(labels.images), figures(folder)

    panel = user.open(folder, "Images")
    assert f"{count - 6} left" in panel.images.counts.value
    user.push(panel.actions.propose_button)
    data, doubt = panel.images.data, panel.images.editor.doubt
    assert list(data.status).count("proposed") == count - 6
    assert panel.images.row == np.nanargmax(doubt.image)

    panel.images.filter.setCurrentText("proposed")
    user.press("Return")
    mended, point = data.images[panel.images.row], data.shapes[panel.images.row, 3]
    target = point + user.reachable(point + np.array([9, -7])) - user.reachable(point)
    user.drag(point, point + np.array([9, -7]))
    user.press("Return")
    dropped = data.images[panel.images.row]
    monkeypatch.setattr(f"{ACTIONS}.ask_text", lambda *_: "torn")
    monkeypatch.setattr(f"{ACTIONS}.ask_choice", lambda _, *answers: answers[-1])
    user.press("Del", "Esc")
    user.push(panel.actions.approve_all_button)

    out = folder.parent / "shapes.tps"
    monkeypatch.setattr("napari_truemark.panels.images.export_dialog.ask_new_file", lambda *_: out)
    user.push(panel.actions.export_button)
    user.push(panel.actions.exporting.export)
    assert dropped in user.message and "torn" in user.message

    lines = out.read_text().splitlines()
    names = [line.removeprefix("IMAGE=") for line in lines if line.startswith("IMAGE=")]
    assert sorted(names) == sorted(set(labels.images) - {dropped})
    points = np.array([x.split() for x in lines if "=" not in x], float).reshape(count - 1, -1, 2)
    points[..., 1] = data.size[0, 1] - points[..., 1]
    np.testing.assert_allclose(points[names.index(mended), 3], target, atol=0.01)
    np.testing.assert_equal(figures(folder), before)
    return names, points


def test_the_sample_goes_from_six_labelled_images_to_an_export(user, wings, tmp_path, monkeypatch):
    labels = open_study(wings).labels()
    create_study(tmp_path / "study", wings / "images").close()
    from_six_labelled_to_all(user, monkeypatch, tmp_path / "study", labels)


def test_real_wings_go_from_six_labelled_to_final_shapes(user, real_data, tmp_path, monkeypatch):
    wings = real_data / "fly_wings"
    with create_study(tmp_path / "published", wings) as published:
        import_files(published, [wings / "labels.csv"])
    labels = published.labels()
    create_study(tmp_path / "study", wings).close()
    names, points = from_six_labelled_to_all(user, monkeypatch, tmp_path / "study", labels)

    images = user.go_to("Images").images
    images.filter.setCurrentText("dropped")
    user.window.activateWindow()  # With no window manager, a closed dialog keeps the keyboard.
    user.wait()
    user.press("Del", "K")
    assert len(stored(tmp_path / "study").final_images()) == 58
    by_name = dict(zip(np.array(labels.images)[labels.image], labels.points, strict=True))
    errors = np.linalg.norm(points - [by_name[name] for name in names], axis=-1)
    assert len(names) == 57 and np.median(errors) < 2


@pytest.fixture
def folder(tmp_path):
    """Three images that Bob has labelled once, the nth at PLACES + n."""
    label_round(small_study(tmp_path / "study", rounds=1), "bob")
    return tmp_path / "study"


def test_an_open_image_shows_every_labelling_under_their_mean(user, folder):
    label_round(open_study(folder), "ann", shift=1)
    user.open(folder, "Images")
    user.press("Return")
    np.testing.assert_allclose(user.marks[:10], np.vstack([PLACES + 1, PLACES]))
    np.testing.assert_allclose(user.marks[-5:], PLACES + 0.5)


def test_an_image_is_found_corrected_and_taken_back_by_the_keys_alone(user, folder):
    panel = user.open(folder, "Images")
    user.press("/", "1", ".", "P", "Return")
    assert panel.images.order == [1]
    assert not user.workspace.canvas.has_image, "Enter in the search box opens nothing"

    user.press("Return", "D", "D", "Right", "Shift+Down", "O", "D", "X")
    data = stored(folder)
    np.testing.assert_allclose(data.final[1, 1], PLACES[1] + 1 + [0.25, 2])
    assert list(data.state[1, 1:3]) == [State.OCCLUDED, State.ABSENT]
    assert list(data.status) == ["labelled", "checked", "labelled"]

    user.press("Ctrl+Z", "Ctrl+Z", "Ctrl+Shift+Z")
    assert list(stored(folder).state[1, 1:3]) == [State.OCCLUDED, State.PLACED]
    user.press(*[","] * 12)
    np.testing.assert_allclose(user.marks[-5:], PLACES + 1)
    user.press("G")
    np.testing.assert_allclose(stored(folder).final[1], PLACES + 1)
    assert open_study(folder).labels().kind.tolist() == ["manual"] * 3


def test_the_list_searches_metadata_and_the_sheet_follows_it(user, folder, monkeypatch):
    (folder / "sexes.csv").write_text("image,sex\n0.png,F\n1.png,<b>M</b>\n2.png,F\n")
    with open_study(folder) as study:
        set_metadata(study, folder / "sexes.csv")
    panel = user.open(folder, "Images")
    images, sheet = panel.images, panel.contact_sheet
    assert sheet.grid.isVisible() and "3 lack a scale" in images.counts.value
    assert images.table.text(1, images.table.model().columnCount() - 2) == "<b>M</b>"

    images.search.setText("sex=f")
    assert sheet.order == [0, 2]
    user.click_tile(sheet.grid, 1, modifiers="Control")
    answers = iter(["mm_per_pixel", "0,5"])
    monkeypatch.setattr(f"{ACTIONS}.ask_text", lambda *_: next(answers))
    panel.actions.set_metadata()
    user.wait()
    np.testing.assert_array_equal(stored(folder).mm_per_pixel, [0.5, np.nan, 0.5])
    images.search.clear()
    images.filter.setCurrentText("without a scale")
    assert sheet.order == [1]
    user.go_to("Study")
    assert not sheet.grid.isVisible()


def test_a_drag_in_a_rotated_tile_puts_the_point_on_what_the_tile_shows(user, tmp_path):
    """Each image has a bright spot where its landmark belongs, and the third is labelled off it."""
    shape, shapes = 4.0 * (PLACES - PLACES.mean(0)), []
    (tmp_path / "images").mkdir()
    y, x = np.ogrid[:700, :900]
    for number, (angle, size) in enumerate([(0, 1), (0.1, 1.1), (2, 2.6), (-0.2, 1), (0.3, 0.9)]):
        rotation = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        shapes.append(size * shape @ rotation + [450, 350])
        spot_x, spot_y = shapes[-1][0]
        spot = 255 * np.exp(-((x - spot_x) ** 2 + (y - spot_y) ** 2) / (18 * size**2))
        Image.fromarray(spot.astype(np.uint8)).save(tmp_path / "images" / f"{number}.png")
    clicked = np.array(shapes)
    clicked[2, 0] += 30, -20
    names = [f"{number}.png" for number in range(5)]
    write_labels(Labels.of(names, "abcde", clicked, range(5), "bob"), tmp_path / "bob.csv")
    with create_study(tmp_path / "study", tmp_path / "images") as study:
        import_files(study, [tmp_path / "bob.csv"])

    sheet = user.open(tmp_path / "study", "Images").landmark_sheet
    user.press("L", "H")
    assert sheet.order[0] == 2
    tile = user.picture_of(sheet.grid, 0)[3:-3, 3:-3, 0]
    rows, columns = np.nonzero(tile > 128)
    offset = np.array([columns.mean(), rows.mean()]) + 0.5 - np.array(tile.shape[::-1]) / 2
    user.press("H")
    user.click_tile(sheet.grid, 0, drag=(400, 0))
    assert stored(tmp_path / "study").status[2] == "labelled"
    user.click_tile(sheet.grid, 0, drag=offset.round())
    np.testing.assert_allclose(stored(tmp_path / "study").final[2], shapes[2], atol=1.5)


def test_a_conflict_is_drawn_and_both_versions_are_kept(user, tmp_path):
    small_study(tmp_path / "ours", rounds=1).close()
    shutil.copytree(tmp_path / "ours", tmp_path / "copy")
    label_round(open_study(tmp_path / "ours"), "unknown")
    label_round(open_study(tmp_path / "copy"), "unknown", shift=3)
    with open_study(tmp_path / "ours") as study:
        merge_studies(study, [open_study(tmp_path / "copy")])
    panel = user.open(tmp_path / "ours", "Images")
    assert "3 conflicts" in panel.caveats.details.value

    view = panel.conflicts
    panel.show_view(view)
    user.wait()
    view.queue.selectRow(0)
    np.testing.assert_allclose(user.marks, np.vstack([PLACES, PLACES + 3]))
    view.versions.selectRow(0)
    user.push(view.keep)
    view.versions.selectRow(1)
    view.rater.value, view.alike.value = "ann", True
    user.push(view.move)
    labels = open_study(tmp_path / "ours").labels()
    assert not labels.caveats and not panel.caveats.widget.visible
    assert labels.rater.tolist() == ["unknown", "ann", "unknown", "ann", "unknown"]
    np.testing.assert_allclose(labels.points[:, 0, 0] - PLACES[0, 0], [0, 4, 1, 5, 2])


def test_a_damaged_study_shows_no_shapes_until_asked(user, folder):
    before = set(folder.glob("labels/*.h5"))
    label_round(open_study(folder), "ann")
    (anns,) = set(folder.glob("labels/*.h5")) - before
    anns.write_bytes(anns.read_bytes()[:900])
    panel = user.open(folder, "Images")
    assert anns.name in user.message and not panel.images.ready
    user.push(user.dock_widget.footer.go_on)
    assert panel.images.data.raters == (("bob",),) * 3
    assert anns.name in panel.caveats.details.value


def test_no_view_shows_the_marks_of_an_image_with_blind_work_left(user, folder):
    user.open(folder)
    session = user.sign_in("ann").editor.session
    panel = user.go_to("Images")
    sheet = panel.contact_sheet
    bare = user.picture_of(sheet.grid, 1)
    user.press("H")
    np.testing.assert_array_equal(user.picture_of(sheet.grid, 1), bare)
    user.press("H", "L")
    assert panel.landmark_sheet.order == []
    user.press("C", "Return", "Return", "U", "Right", ",")
    assert len(user.marks) == 0 and "checked" not in stored(folder).status
    assert not open_study(folder).seen_by("ann")

    user.push(user.dock_widget.footer.reveal)
    assert len(user.marks) >= 5
    revealed = session.study.image(user.workspace.image).id
    assert open_study(folder).seen_by("ann") == {revealed}
    user.press("C")
    user.push(user.dock_widget.footer.waive)
    assert (user.picture_of(sheet.grid, 1) != bare).any()
    assert open_study(folder).seen_by("ann") == {revealed}
    user.press("L")
    assert len(open_study(folder).seen_by("ann")) == 3


def test_a_rater_is_asked_before_proposals_are_hidden_and_cannot_approve_unseen(
    user, tmp_path, monkeypatch
):
    study = small_study(tmp_path / "study")
    fits = Labels.of(list(study.images), "abcde", [PLACES] * 3, range(3), "x", kind="algorithm")
    write_labels(fits, tmp_path / "fits.csv")
    import_files(study, [tmp_path / "fits.csv"])
    user.open(study.folder)
    label(user.sign_in("ann").editor.session)
    actions = user.go_to("Images").actions
    user.push(actions.approve_all_button)
    assert "hidden from you" in user.message and "checked" not in stored(study.folder).status

    monkeypatch.setattr(f"{ACTIONS}.ask_choice", lambda _, *answers: answers[0])
    monkeypatch.setattr("annotate.fitting.proposing.propose_shapes", MagicMock())
    user.push(actions.propose_button)
    user.push(actions.approve_all_button)
    assert sorted(stored(study.folder).status) == ["checked", "checked", "labelled"]
    assert [task.round for task in user.go_to("Label").editor.session.queue.tasks] == [1, 2]


def test_the_manual_has_the_tabs_keys():
    rows = "".join(f"| {a} | {b} |\n" for a, b in help_rows(IMAGES_SHORTCUTS, IMAGES_MOUSE))
    assert rows in (Path(__file__).parents[2] / "docs/checking.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("in_a_tile", [False, True])
def test_a_key_during_a_drag_keeps_the_correction_on_its_own_point(user, tmp_path, in_a_tile):
    label_round(small_study(tmp_path, rounds=1), "ann")
    panel, before = user.open(tmp_path, "Images"), stored(tmp_path).shapes
    if in_a_tile:
        user.press("L")
        grid = panel.landmark_sheet.grid
        row, start = grid.items[0], grid.rectangle(0).center()
        QTest.mousePress(grid.viewport(), LEFT, PLAIN, start)
        QTest.mouseMove(grid.viewport(), start + QPoint(15, 0))
        user.press("D")
        QTest.mouseRelease(grid.viewport(), LEFT, PLAIN, start + QPoint(15, 0))
    else:
        user.press("Return")
        row = panel.images.row
        with user.holding(before[row, 0], before[row, 0] + 5):
            user.press("N")
    assert np.argwhere((stored(tmp_path).shapes != before).any(2)).tolist() == [[row, 0]]
