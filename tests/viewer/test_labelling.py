import shutil
import subprocess
from datetime import date, timedelta

import numpy as np
import pytest
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest

from annotate import open_study
from annotate.labels import State
from annotate.study.design import set_design
from annotate.study.sightings import unclaimed_looks
from napari_truemark.panels.template.template_panel import JOIN, PAIR
from small_studies import PLACES, label_round, small_study, write_image


@pytest.fixture
def folder(tmp_path):
    small_study(tmp_path / "study")
    return tmp_path / "study"


def stored(folder):
    return open_study(folder).labels()


def click_all(user, places=PLACES):
    for xy in places:
        user.click(xy)


def test_from_a_folder_of_images_through_two_blind_rounds(user, tmp_path):
    for seed in range(3):
        write_image(tmp_path / f"photos/{seed}.png", seed)
    panel = user.go_to("Study").new
    panel.images.value = tmp_path / "photos"
    user.push(panel.create)

    template = user.go_to("Template")
    user.push(template.use_image)
    click_all(user)
    user.type_in(template.table, 0, 0, "tip")
    user.type_in(template.table, 0, 1, "The very tip")
    for mode, ends in ((JOIN, [0, 1]), (PAIR, [2, 4])):
        template.mode.value = mode
        click_all(user, PLACES[ends])

    panel = user.sign_in("ann")
    assert (panel.name.value, panel.hint.value) == ("tip  (1 of 5)", "The very tip")
    clicked = {}
    for turn in range(4):
        assert len(user.marks) == 0
        session = user.workspace.session
        clicked[session.image.name, session.task.round] = PLACES + turn
        click_all(user, PLACES + turn)
        assert len(user.lines) == 1
        user.press("Return")
    user.close_plugin()

    labels = stored(tmp_path / "photos-study")
    assert (labels.edges, labels.pairs) == (((0, 1),), ((2, 4),))
    assert set(clicked) == {("1.png", 1), ("1.png", 2), ("2.png", 1), ("2.png", 2)}
    assert labels.finished.all()
    assert set(labels.kind) == {"manual"}
    for image, round, points in zip(labels.image, labels.round, labels.points, strict=True):
        np.testing.assert_allclose(points, clicked[labels.images[image], round], atol=0.1)
    assert not list(tmp_path.rglob("*.journal"))


@pytest.mark.skipif(not shutil.which("xdotool"), reason="needs xdotool")
def test_clicks_and_keys_from_the_window_system_arrive(user, folder):
    user.open(folder)
    user.sign_in("ann")

    def xdotool(*words):
        subprocess.run(["xdotool", *map(str, words)], check=True, timeout=20)
        QTest.qWait(150)

    xdotool("windowfocus", int(user.window.winId()))
    for xy in PLACES[:4]:
        spot = user.surface.mapToGlobal(user.on_canvas(xy)).toPoint()
        xdotool("mousemove", spot.x(), spot.y(), "click", 1)
    xdotool("key", "x", "Return")
    labels = stored(folder)
    np.testing.assert_allclose(labels.points[0, :4], PLACES[:4], atol=0.1)
    assert (labels.state[0, 4], labels.finished[0]) == (State.ABSENT, True)


def test_keys_and_drags_correct_a_labelling(user, folder):
    user.open(folder)
    panel = user.sign_in("ann")
    user.click(PLACES[0])
    user.press("Right", "Right", "Up", "O", "D")
    user.click(PLACES[2], modifiers=Qt.KeyboardModifier.ShiftModifier)
    user.press("X")
    labels = stored(folder)
    np.testing.assert_allclose(
        labels.points[0, 0], user.reachable(PLACES[0]) + np.array([0.5, -0.25]), atol=1e-3
    )
    assert list(labels.state[0]) == [State.OCCLUDED, 0, State.OCCLUDED, State.ABSENT, 0]

    view = user.viewer.scene.camera.center
    user.drag(PLACES[2], (40, 20))
    np.testing.assert_allclose(stored(folder).points[0, 2], (40, 20), atol=0.1)
    assert user.viewer.scene.camera.center == view
    user.press("Backspace", "Ctrl+Z", "Ctrl+Z", "Ctrl+Shift+Z")
    np.testing.assert_allclose(stored(folder).points[0, 2], (40, 20), atol=0.1)

    user.press("H")
    assert len(user.marks) == 0
    user.press("H", "Return")
    assert "'b', 'e'" in panel.question.value
    user.press("Esc")
    assert not stored(folder).finished[0]
    user.press("Return", "Return")
    assert stored(folder).finished[0]


def test_a_rater_who_must_wait_for_a_round_is_told_so(user, folder):
    set_design(open_study(folder), wait=7)
    label_round(open_study(folder), "ann")
    user.open(folder)
    panel = user.sign_in("ann")
    opens = date.today() + timedelta(7)
    assert f"next round opens on {opens.day} {opens:%B}" in panel.nothing_left.value


def test_zoom_goes_to_where_the_next_landmark_should_be(user, folder):
    user.open(folder)
    user.sign_in("ann")
    click_all(user, PLACES[:2] * 0.5 + 9)
    whole = user.workspace.canvas.zoom
    user.press("Z")
    np.testing.assert_allclose(
        user.viewer.scene.camera.center[:0:-1], PLACES[2] * 0.5 + 9, atol=0.3
    )
    assert user.workspace.canvas.zoom > 4 * whole


def test_a_mirrored_labelling_gets_a_question(user, folder):
    user.open(folder)
    panel = user.sign_in("ann")
    click_all(user, PLACES * [-1, 1] + [63, 0])
    user.press("Return")
    assert "mirror" in panel.question.value


def test_nothing_done_to_the_layers_damages_or_shifts_a_label(user, folder):
    user.open(folder)
    user.sign_in("ann")
    layers = user.viewer.layers

    def delete_a_point():
        layers.selection.active = layers["marks"]
        layers["marks"].selected_data = {0}
        user.surface.setFocus()
        user.press("1", "2")
        user.click((30, 20), Qt.MouseButton.RightButton)
        user.click((-0.9, 20))

    def transform():
        layers.move(0, 3)
        layers["image"].scale, layers["marks"].translate = (2, 3), (9, 9)

    def delete_the_layers():
        for layer in list(layers):
            layers.remove(layer)

    def close_the_panel():
        user.close_plugin()
        user.open_plugin()
        user.open(folder)
        user.sign_in("ann")

    user.click(PLACES[0])
    for done, mishap in enumerate(
        (delete_a_point, transform, delete_the_layers, close_the_panel), 1
    ):
        mishap()
        QTest.qWait(50)
        user.click(PLACES[done])
        np.testing.assert_allclose(
            stored(folder).points[0, : done + 1], PLACES[: done + 1], atol=0.1
        )
        assert (stored(folder).state[0] > 0).sum() == done + 1
        assert user.viewer.layers[0] is user.workspace.canvas._layers["image"]
    user.click((30, 20))
    np.testing.assert_allclose(stored(folder).points[0], PLACES, atol=0.1)


@pytest.mark.parametrize("tab", ["Images", "Fit"])
def test_other_panels_do_not_leak_into_a_blind_labelling(user, folder, tab):
    label_round(open_study(folder), "bob")
    user.open(folder)
    user.sign_in("ann")
    user.click(PLACES[0])
    user.go_to(tab)
    user.press("Return")
    assert user.workspace.canvas.has_image and len(user.marks) == 0
    user.go_to("Label")
    user.click(PLACES[1])
    assert set(stored(folder).kind) == {"manual"}

    user.go_to(tab)
    user.push(user.dock_widget.footer.reveal)
    assert len(user.marks) >= 5
    user.go_to("Label")
    click_all(user, PLACES[2:])
    user.press("Return")
    labels = stored(folder)
    assert list(labels.kind[labels.rater == "ann"]) == ["assisted"]


def test_signing_out_is_no_way_round_blindness(user, folder):
    label_round(open_study(folder), "bob")
    user.open(folder)
    panel = user.sign_in("ann")
    user.click(PLACES[0])
    user.push(panel.change_rater)
    user.go_to("Images")
    assert len(user.marks) == 0
    user.push(user.dock_widget.footer.reveal)
    user.sign_in("ann")
    assert user.workspace.session.task.kind == "assisted"


def test_clicking_goes_on_after_a_correction_and_a_drag_stays_on_its_image(user, folder):
    user.open(folder)
    panel = user.sign_in("ann")
    click_all(user, PLACES[:2])
    user.press("A")
    user.drag(PLACES[1], (45, 15))
    user.click(PLACES[2])
    drag = panel.grab(PLACES[0])
    user.press("N")
    drag(np.array([3, 3]), True)
    np.testing.assert_allclose(
        stored(folder).points[:, :3], [[PLACES[0], (45, 15), PLACES[2]]], atol=0.1
    )


def test_a_glimpse_of_another_layers_points_spoils_that_image_alone(user, folder):
    user.open(folder)
    user.sign_in("ann")
    layer = user.viewer.add_points(PLACES[:, ::-1])
    layer.visible = False
    user.click(PLACES[0])
    assert list(stored(folder).kind) == ["assisted"]
    layer.visible = True
    user.press("B")
    user.click(PLACES[0])
    assert not layer.visible
    assert sorted(stored(folder).kind) == ["assisted", "manual"]


@pytest.mark.parametrize("plugin_has_the_study", [False, True])
def test_each_plane_that_file_open_shows_is_a_look(user, folder, plugin_has_the_study):
    label_round(open_study(folder), "bob")
    if plugin_has_the_study:
        user.open(folder)
        user.sign_in("ann")
        user.go_to("Study")
        user.workspace.canvas.show(None)
    user.viewer.open(folder, plugin="napari-truemark")
    user.viewer.dims.set_current_step(0, 2)
    if not plugin_has_the_study:
        user.open(folder)
        user.sign_in("ann")
    study = open_study(folder)
    assert study.image("2.png").id in study.seen_by("ann")
    assert not unclaimed_looks(study)


def test_no_click_is_taken_through_another_picture(user, folder):
    user.open(folder)
    user.sign_in("ann")
    layer = user.viewer.add_image(np.zeros((48, 64)), name="other")
    user.click(PLACES[0])
    assert "'other' lies over" in user.message and not len(stored(folder))
    layer.visible = False
    user.click(PLACES[0])
    assert list(stored(folder).kind) == ["manual"]


def test_a_new_name_is_confirmed_and_anothers_looks_can_be_disowned(user, folder):
    label_round(open_study(folder), "bob")
    user.open(folder, "Fit")
    user.push(user.dock_widget.footer.reveal)
    sign_in = user.go_to("Label").sign_in
    sign_in.rater.setCurrentText("bbo")
    user.push(sign_in.start)
    assert user.workspace.session is None and "'bob'" in sign_in.question.value
    assert sign_in.not_me.native.isVisible()
    sign_in.not_me.value = True
    user.sign_in("BOB")
    assert user.workspace.session.rater == "bob" and not open_study(folder).seen_by("bob")


def test_images_of_every_kind_follow_each_other(user, tmp_path):
    import tifffile

    from annotate import create_study
    from small_studies import TEMPLATE

    rng = np.random.default_rng(0)
    for name, shape, kind in (
        ("a", (50, 70), "u2"),
        ("b", (90, 64, 3), "u1"),
        ("c", (48, 99), "f4"),
        ("d", (60, 60, 3), "u2"),
    ):
        tifffile.imwrite(tmp_path / f"{name}.tif", rng.uniform(0, 250, shape).astype(kind))
    create_study(tmp_path / "study", tmp_path, TEMPLATE)
    user.open(tmp_path / "study")
    user.sign_in("ann")
    for _ in range(4):
        layer = user.viewer.layers["image"]
        assert layer.data[0].shape[1::-1] == user.workspace.session.image.size
        assert layer.ndim == 2
        assert 200 < layer.contrast_limits[1] <= 255
        user.click((20, 30))
        user.press("N")
    np.testing.assert_allclose(stored(tmp_path / "study").points[:, 0], [(20, 30)] * 4, atol=0.1)


def test_a_bright_spot_is_painted_where_a_click_finds_it_at_every_zoom(user, tmp_path):
    from PIL import Image

    from annotate import create_study
    from small_studies import TEMPLATE

    spot, (y, x) = np.array([2001.0, 903.0]), np.ogrid[:1803, :2601]
    blob = 255 * np.exp(-((x - spot[0]) ** 2 + (y - spot[1]) ** 2) / 72)
    Image.fromarray(blob.astype(np.uint8)).save(tmp_path / "spot.png")
    create_study(tmp_path / "study", tmp_path, TEMPLATE)
    user.open(tmp_path / "study")
    user.sign_in("ann")
    canvas = user.workspace.canvas
    canvas.caption("")
    for span in (2400, 1200, 100):
        canvas.zoom_to(spot + 7, span)
        QTest.qWait(200)
        screen = user.viewer.screenshot(flash=False)[..., 0].astype(float)
        rows, columns = np.indices(screen.shape) + 0.5
        centre = np.array([np.average(columns, weights=screen), np.average(rows, weights=screen)])
        painted = spot + 7 + (centre - np.array(screen.shape[::-1]) / 2) / canvas.zoom
        assert np.abs(painted - spot).max() < 0.1 + 0.1 / canvas.zoom
    user.click(spot)
    np.testing.assert_allclose(stored(tmp_path / "study").points[0, 0], spot, atol=0.1)


@pytest.mark.parametrize("signs_in_first", [True, False])
def test_labels_that_a_reference_picture_brings_along_are_a_look(user, folder, signs_in_first):
    label_round(open_study(folder), "bob")
    user.open(folder)
    if signs_in_first:
        user.sign_in("ann")
    panel = user.go_to("Template")
    panel.image.box.setCurrentText("1.png")
    user.push(panel.use_image)
    np.testing.assert_allclose(user.marks, PLACES + 1)
    panel._undo()
    if not signs_in_first:
        user.sign_in("ann")
    study = open_study(folder)
    assert study.seen_by("ann") == {study.image("1.png").id}


def test_a_removed_landmark_is_not_the_first_end_of_an_edge(user, folder):
    panel = user.open(folder, "Template")
    user.push(panel.use_image)
    click_all(user)
    panel.mode.value = JOIN
    user.click(PLACES[2])
    user.push(panel.remove)
    click_all(user, PLACES[[0, 4]])
    assert open_study(folder).template.edges == ((0, 1), (0, 3))


def test_the_samples_template_is_no_look(user, wings):
    user.open(wings, "Template")
    assert len(user.marks) == 25 and not unclaimed_looks(open_study(wings))


def test_another_layers_points_on_the_study_tabs_image_are_a_look(user, tmp_path):
    label_round(small_study(tmp_path), "bob")
    user.open(tmp_path)
    user.sign_in("ann")
    user.go_to("Images")
    user.go_to("Study")
    user.viewer.add_points([[10, 10]])
    study = open_study(tmp_path)
    assert study.seen_by("ann") == {study.image("0.png").id}


@pytest.mark.parametrize("drags", [False, True])
def test_a_key_before_the_button_is_let_go_loses_no_click_or_drag(user, folder, drags):
    user.open(folder)
    user.sign_in("ann")
    first, target = user.workspace.session.image.name, PLACES[0] + 9 * drags
    expected = user.reachable(target)
    if drags:
        user.click(PLACES[0])
    with user.holding(PLACES[0], target):
        user.press("N")
    labels = open_study(folder).labels()
    assert (
        [labels.images[i] for i in labels.image] == [first] != [user.workspace.session.image.name]
    )
    np.testing.assert_allclose(labels.points[0, 0], expected, atol=0.01)
    assert labels.state[0].tolist() == [State.PLACED] + [State.UNPLACED] * 4
