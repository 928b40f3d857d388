from dataclasses import replace

import numpy as np
import pytest
from qtpy.QtCore import QPoint, Qt
from qtpy.QtTest import QTest

from annotate import ground_truth, open_study
from annotate.exchange.exporting import write_labels
from annotate.exchange.importing import import_files
from annotate.labels import Labels
from annotate.study.decisions import decisions, find_labelling
from annotate.study.edits import create_study
from benchmarks.simulated_raters import simulate


def click_row(user, view, row):
    place = view.visualRect(view.model().index(row, 0)).center()
    QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=place)
    user.wait()


def click_heading(view, column):
    header = view.horizontalHeader()
    place = QPoint(header.sectionViewportPosition(column) + 15, 5)
    QTest.mouseClick(header.viewport(), Qt.MouseButton.LeftButton, pos=place)


def suspects_of(user, folder):
    panel = user.open(folder, "Images")
    panel.show_view(panel.suspects)
    user.wait()
    return panel.suspects


def cells(view, column):
    model = view.model()
    return [model.index(row, column).data() for row in range(model.rowCount())]


@pytest.fixture
def slips(wings):
    """The sample with a swap on wing 5 and a stray point on wing 9, and the points before."""
    with open_study(wings) as study:
        swapped = find_labelling(study, "wing-05.jpg", "simulated-B", 2)
        stray = find_labelling(study, "wing-09.jpg", "simulated-A", 1)
        order = [4, 1, 2, 3, 0, *range(5, len(swapped.points))]
        moved = stray.points + 25 * (np.arange(len(order)) == 6)[:, None]
        study.commit([swapped._replace(points=swapped.points[order]), stray._replace(points=moved)])
    return swapped.points, moved[6]


def test_a_reviewer_swaps_back_excludes_with_a_reason_and_undoes(user, wings, slips):
    unswapped, stray = slips
    panel = suspects_of(user, wings)
    assert cells(panel.queue, 0) == ["swapped", "stray point"]
    assert not panel.keep.enabled

    click_row(user, panel.queue, 1)
    user.press("Ctrl+Z", "Up")
    user.push(panel.swap)
    mended = find_labelling(open_study(wings), "wing-05.jpg", "simulated-B", 2)
    assert np.array_equal(mended.points, unswapped)

    assert user.workspace.image == "wing-09.jpg"
    assert np.allclose(user.marks[-1], stray)
    assert np.allclose(user.viewer.scene.camera.center[:0:-1], stray, atol=25)
    assert not panel.swap.enabled
    user.push(panel.exclude_points)
    assert "reason" in user.message
    panel.reason.value = "on a bristle"
    user.push(panel.exclude_points)
    assert panel.summary.value == "Nothing to review."
    assert decisions(open_study(wings))[-1].note == "L5 tip: on a bristle"

    user.push(panel.undo)
    user.push(panel.undo)
    assert cells(panel.queue, 0) == ["swapped", "stray point"]
    assert not decisions(open_study(wings))


def test_predictions_are_loaded_sorted_followed_to_their_worst_image_and_reported(
    user, wings, tmp_path, monkeypatch
):
    truth = ground_truth(open_study(wings).labels())
    labels, points = truth.labels, truth.mean + 8
    points[6] += 40
    fits = Labels.of(
        labels.images, labels.landmarks, points, range(30), "<b>x</b>", kind="algorithm"
    )
    write_labels(fits, tmp_path / "fits.csv")
    panel = user.open(wings, "Scores")
    panel.load(tmp_path / "fits.csv")
    user.wait()
    panel.load(wings / "README.txt")
    user.wait()
    assert "README.txt" in user.message

    click_heading(panel.table, 2)
    assert cells(panel.table, 0)[0] == "<b>x</b>"
    click_row(user, panel.table, 0)
    click_row(user, panel.worst, 0)
    assert user.workspace.image == labels.images[6]
    assert np.allclose(user.marks[-25:], points[6])

    before = float(cells(panel.table, 2)[0].split()[0])
    panel.reading.boxes["origin"].value = "one-based"
    user.wait()
    after = float(cells(panel.table, 2)[0].split()[0])
    assert after / before == pytest.approx((7 + 40 / 30) / (8 + 40 / 30), abs=0.02)

    panel.which.value = "biases"
    assert cells(panel.table, 1) == ["L2 tip"]
    monkeypatch.setattr(
        "napari_truemark.panels.scores_panel.ask_new_file", lambda *_: tmp_path / "r.html"
    )
    panel.parts.value = True
    user.push(panel.report)
    assert "&lt;b&gt;x&lt;/b&gt;" in (tmp_path / "r.html").read_text("utf-8")
    assert (tmp_path / "r-parts" / "ellipses.svg").is_file()


def test_a_study_without_images_is_reviewed_and_scored(user, tmp_path):
    labels = simulate(20, (1, 1)).labels
    labels.points[0, 3] += 200
    write_labels(replace(labels, rater=np.tile(["=1+1", "<b>x</b>"], 20)), tmp_path / "labels.csv")
    import_files(create_study(tmp_path / "study"), [tmp_path / "labels.csv"])
    panel = suspects_of(user, tmp_path / "study")
    assert cells(panel.queue, 3) == ["=1+1", "<b>x</b>"]
    click_row(user, panel.queue, 1)
    user.push(panel.keep)
    assert not ground_truth(user.workspace.study.labels()).disputed.any()
    assert cells(user.go_to("Scores").table, 0) == ["<b>x</b>", "=1+1"]
