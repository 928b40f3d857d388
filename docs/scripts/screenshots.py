"""Follows the tutorial in a real window, on the sample, and saves the manual's pictures.

xvfb-run -a -s "-screen 0 1920x1080x24" python docs/scripts/screenshots.py
"""

import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import napari
import numpy as np
from PIL import Image
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QAbstractButton, QDialog, QTableView
from scipy.spatial import KDTree

import annotate
from truemark_sample import copy_sample, draw

DOCS = Path(__file__).resolve().parents[1]
sys.path.append(str(DOCS.parent / "tests"))

from real_window import User, private_settings  # noqa: E402

SIZE = 1280, 768
LANDMARKS = {
    "hinge": "humeral break",
    "front tip": "L2 tip",
    "wing tip": "L3 tip",
    "hind tip": "L5 tip",
    "long crossvein": "PCV back",
    "short crossvein": "ACV front",
}
"""The tutorial's names, and the sample's."""
COLUMNS = [draw.template().names.index(name) for name in LANDMARKS.values()]
POINTS = dict(zip(draw.IMAGES, draw.true_points()[:, COLUMNS], strict=True))


def make_a_study(user: User) -> None:
    new = user.go_to("Study").new
    new.images.line_edit.value = "wings/images"
    new.folder.line_edit.value = "mine"
    save(user, "tutorial/start.png")
    press(user, "Create")


def make_the_template(user: User) -> None:
    press(user, "Use this image")
    table = on_show(user, QTableView)[0]
    for row, (name, xy) in enumerate(zip(LANDMARKS, POINTS[draw.IMAGES[0]], strict=True)):
        user.click(xy)
        user.type_in(table, row, 0, name)
    save(user, "tutorial/template.png")


def label_four(user: User) -> None:
    design = user.go_to("Study").design
    design.rounds.value, design.repeat.value = 1, "4"
    design.rest.value = "model"
    user.push(design.apply)
    user.sign_in("Ann")
    for done in range(4):
        image = user.workspace.study.images_by_id[user.workspace.session.task.image]
        for placed, xy in enumerate(POINTS[image.name]):
            if (done, placed) == (0, 4):
                save(user, "tutorial/label.png")
            user.click(xy)
        user.press("Return")


def propose_and_check(user: User) -> None:
    user.go_to("Images")
    press(user, "Propose")
    save(user, "tutorial/proposals.png")
    user.press("Return")
    save(user, "tutorial/correct.png")
    user.press("L", "D", "D", "D", "D")
    save(user, "window.png")
    press(user, "Export…")
    (dialog,) = on_show(user, QDialog)
    save(user, "tutorial/export.png", dialog)
    dialog.reject()
    user.window.activateWindow()  # A virtual display has no window manager to do this.


def show_ellipses(user: User) -> None:
    user.open(Path("wings"), "Images")
    user.press("Return")
    save(user, "tutorial/ellipses.png")


def fit(user: User) -> None:
    playback = user.go_to("Fit").playback
    press(user, "Train")
    playback.go_to(playback.last)
    save(user, "tutorial/fit.png")


def score(user: User) -> None:
    model = annotate.train_study(user.workspace.study, "wings/train.txt", ["cascade"])
    annotate.fit_files(model, annotate.find_targets(["wings/images"], "wings/test.txt"), "fits.csv")
    panel = user.go_to("Scores")
    panel.load(Path("fits.csv"))
    user.wait()
    on_show(user, QTableView)[0].selectRow(0)
    user.wait()
    on_show(user, QTableView)[1].selectRow(0)
    save(user, "tutorial/scores.png")


def on_show(user: User, kind: type) -> list:
    return [widget for widget in user.dock_widget.findChildren(kind) if widget.isVisible()]


def press(user: User, words: str) -> None:
    """By its words, so that this fails when the tutorial's no longer hold."""
    (button,) = [button for button in on_show(user, QAbstractButton) if button.text() == words]
    user.push(button)


def save(user: User, name: str, dialog: QDialog | None = None) -> None:
    user.wait()
    QTest.qWait(1500)
    path = DOCS / name
    path.parent.mkdir(exist_ok=True)
    (dialog or user.window).grab().save(str(path))
    in_256_colours(Image.open(path).convert("RGB")).save(path, optimize=True)


def in_256_colours(picture: Image.Image) -> Image.Image:
    """The median cut keeps the photograph smooth, and the octree keeps the marks' rare colours."""
    common = picture.quantize(32, Image.Quantize.MEDIANCUT)
    rare = picture.quantize(224, Image.Quantize.FASTOCTREE)
    palette = common.getpalette() + rare.getpalette()
    # Pillow's own choice of the nearest colour is coarse enough to tint the panels.
    _, nearest = KDTree(np.reshape(palette, (-1, 3))).query(np.asarray(picture))
    reduced = Image.fromarray(nearest.astype(np.uint8))
    reduced.putpalette(palette)
    return reduced


def follow_the_tutorial() -> None:
    copy_sample(Path("wings"))
    user = User(napari.Viewer(title="Truemark"))
    user.window.resize(*SIZE)
    make_a_study(user)
    make_the_template(user)
    label_four(user)
    propose_and_check(user)
    show_ellipses(user)
    fit(user)
    score(user)
    user.close_plugin()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch), private_settings(Path(scratch)):
        follow_the_tutorial()
