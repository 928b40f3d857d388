"""What the window shows: names, marks, ellipses, notes, tables and the start page."""

import numpy as np
import pytest
from PIL import Image
from qtpy.QtCore import QRectF
from qtpy.QtWidgets import QDockWidget

from aam.errors import Caveat, Remedy
from annotate import create_study, open_study, read_template
from annotate.colours import ORANGE
from napari_truemark.canvas.marks import Marks, Names, connections, ellipses
from napari_truemark.launch import take_up
from napari_truemark.preferences import Preferences, preferences_file, read_preferences
from small_studies import PLACES, TEMPLATE, label_round, small_study


@pytest.fixture
def folder(tmp_path):
    small_study(tmp_path / "study")
    return tmp_path / "study"


def ringed_in_orange(user):
    layer = user.viewer.layers["marks"]
    orange = np.array(Image.new("RGBA", (1, 1), ORANGE))[0, 0] / 255
    return layer.data[np.isclose(layer.border_color, orange, atol=0.01).all(1), ::-1]


def test_each_name_stands_beside_its_point_however_the_view_is_turned(user, folder):
    user.open(folder, "Template")
    canvas, tags = user.workspace.canvas, user.dock_widget.napari_window.name_tags
    canvas.draw(Marks(PLACES), Names(PLACES, TEMPLATE.names))
    for orientation in (("up", "left"), ("down", "right")):
        user.viewer.scene.camera.orientation2d = orientation
        canvas.zoom_to((34, 22), (70, 60))
        user.wait()
        assert user.names == list("abcde")
        for tag, xy in zip(tags.tags(), PLACES, strict=True):
            assert not tag.box.contains(user.on_canvas(xy))
            assert tag.box.adjusted(-16, -16, 16, 16).contains(user.on_canvas(xy))


def test_a_crowd_is_numbered_with_no_overlap_and_named_from_close_by(user, folder):
    user.open(folder, "Template")
    face, canvas = read_template("face68"), user.workspace.canvas
    canvas.draw(Names(face.shape, face.names))
    canvas.frame(face.shape)
    boxes = [tag.box for tag in user.dock_widget.napari_window.name_tags.tags()]
    assert len(boxes) > 60 and set(user.names) <= {str(n) for n in range(1, 69)}
    assert not any(QRectF.intersects(a, b) for n, a in enumerate(boxes) for b in boxes[:n])
    canvas.frame(face.shape[36:42])
    assert set(face.names[36:42]) <= set(user.names)


def test_the_orange_ring_is_on_the_landmark_in_hand_and_a_swap_names_both(user, folder):
    user.open(folder)
    panel = user.sign_in("ann")
    user.dock_widget.napari_window.bar.names.setCurrentText("No names")
    for xy in PLACES[[0, 2]]:
        user.click(xy)
    assert not len(ringed_in_orange(user)) and not user.names
    user.press("A")
    np.testing.assert_allclose(ringed_in_orange(user), PLACES[[2]], atol=0.1)
    user.press("D")
    for xy in PLACES[[1, 3, 4]]:
        user.click(xy)
    user.press("Return")
    assert "changed places" in panel.question.value and user.names == ["b", "c"]
    user.press("Esc")
    assert not user.names


@pytest.mark.parametrize("grey", [0, 255])
def test_marks_and_edges_stand_out_on_black_and_on_white(user, tmp_path, grey):
    pixels = np.full((48, 64), grey, np.uint8)
    pixels[0] = 255 - grey
    Image.fromarray(pixels).save(tmp_path / "plain.png")
    create_study(tmp_path / "study", tmp_path, TEMPLATE)
    user.open(tmp_path / "study", "Template")
    user.workspace.canvas.draw(connections(PLACES, [(1, 2)]), Marks(PLACES))
    screen = user.viewer.screenshot(flash=False)[..., :3].mean(-1)
    for place in (PLACES[0], PLACES[1:3].mean(0)):
        spot = user.on_canvas(place).toPoint()
        x, y = spot.x(), spot.y()
        assert abs(screen[y - 9 : y + 9, x - 9 : x + 9] - grey).max() > 120
    (edge,) = user.lines
    gaps = np.linalg.norm(edge - PLACES[1:3], axis=1) * user.workspace.canvas.zoom
    np.testing.assert_allclose(gaps, Marks(()).size / 2, atol=0.01)


def test_ellipses_are_enlarged_by_the_factor_that_is_stated(user, folder):
    user.open(folder, "Template")
    canvas, bar = user.workspace.canvas, user.dock_widget.napari_window.bar
    assert not bar.ellipses.isVisible()
    canvas.draw(ellipses(PLACES[:1], np.diag([0.01, 0.0025])[None]))

    def factor():
        return np.abs(user.lines - PLACES[0]).max() / (0.1 * np.sqrt(-2 * np.log(0.05)))

    assert factor() > 2 and f"enlarged {factor():.0f} times" in user.caption
    canvas.zoom_to(PLACES[0], 5)
    assert factor() == pytest.approx(1) and "true size" in user.caption
    bar.ellipses.setCurrentText("Ellipses: 3x")
    assert factor() == pytest.approx(3) and "enlarged 3 times" in user.caption
    canvas.draw()
    assert "Ellipses" not in user.caption


def test_the_bar_sets_size_and_contrast_and_remembers_the_size_in_a_private_file(
    user, folder, tmp_path_factory
):
    user.open(folder)
    user.sign_in("ann")
    user.click(PLACES[0])
    bar, layers = user.dock_widget.napari_window.bar, user.viewer.layers
    sizes, own = layers["marks"].size.copy(), layers["image"].contrast_limits
    bar.mark_size.setValue(bar.mark_size.maximum())
    np.testing.assert_allclose(layers["marks"].size, 2 * sizes)
    assert read_preferences().style.size == 2
    assert preferences_file().is_relative_to(tmp_path_factory.getbasetemp())

    bar.contrast.setValue((200, 400))
    user.press("N")
    assert layers["image"].contrast_limits == pytest.approx([51, 102], abs=3)
    user.push(bar.reset)
    assert layers["image"].contrast_limits == pytest.approx(own, abs=3)
    preferences_file().write_text('{"style": {"size": 1e9}')
    assert read_preferences() == Preferences()


def test_naparis_docks_make_way_until_the_user_has_a_layer(user, folder):
    dock = user.window.findChild(QDockWidget, "layer list")
    label_round(open_study(folder), "a rater whose name is very long indeed, " * 2 + "and goes on")
    table = user.open(folder, "Images").images.table
    assert not dock.isVisible() and not table.horizontalScrollBar().isVisible()
    user.viewer.add_image(np.zeros((8, 8)))
    assert dock.isVisible()


def test_the_start_page_opens_a_recent_study_for_labelling_alone(user, tmp_path):
    ours, twin, gone = (tmp_path / name / "study" for name in "abc")
    for folder in (ours, twin, gone):
        user.workspace.use(small_study(folder))
    page, tabs = user.dock_widget.start_page, user.dock_widget.tabs
    assert not page.isVisible()
    gone.rename(tmp_path / "elsewhere")
    user.push(user.go_to("Study").close)
    assert page.isVisible() and list(page.recent) == [twin, ours]

    _, label = page.recent[ours]
    user.push(label)
    assert user.workspace.study.folder == ours
    assert [tabs.tabText(n) for n in range(tabs.count()) if tabs.isTabVisible(n)] == ["Label"]
    user.push(user.dock_widget.all_tabs)
    assert all(map(tabs.isTabVisible, range(tabs.count())))


def test_a_study_opens_on_its_next_step(user, tmp_path):
    tabs = user.dock_widget.tabs
    labelled = small_study(tmp_path / "Images")
    label_round(labelled, "bob")
    for study in (
        small_study(tmp_path / "Template", template=None),
        small_study(tmp_path / "Label"),
        labelled,
    ):
        take_up(user.dock_widget, study)
        assert tabs.tabText(tabs.currentIndex()) == study.folder.name


def test_many_notes_take_a_line_each_and_lose_no_word(user):
    remedy = Remedy("To list them", command="check")
    notes = [Caveat("long", f"Note {n} goes on{' and on' * 60}.", remedy) for n in range(4)]
    user.workspace.notify("Done.", *notes)
    user.wait()
    message = user.dock_widget.footer.message
    assert 4 < message.height() / message.fontMetrics().lineSpacing() < 8
    assert user.message.count("To list them, see Suspects in the Images tab.") == 4


def test_the_status_bar_does_not_offer_to_transform_the_image(user):
    user.close_plugin()
    user.open_plugin()
    assert user.viewer.help == ""
