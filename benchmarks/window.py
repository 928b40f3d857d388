"""How long the viewer's actions take, and the longest that each keeps the window from answering.

python -m benchmarks.window     labelling 12-megapixel images, in studies of two sizes
"""

import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from unittest.mock import patch

import napari
import numpy as np
from qtpy.QtWidgets import QApplication

import annotate
from annotate.study.edits import set_template
from benchmarks.measuring import print_markdown
from benchmarks.simulated_study import simulated_study
from benchmarks.wing_studies import write_wings
from napari_truemark.launch import dock
from napari_truemark.panels.images.export_dialog import FINAL, LABELLINGS, TRUTH
from tests.real_window import private_settings


class Stopwatch:
    def __init__(self) -> None:
        self._private = ExitStack()
        folder = self._private.enter_context(tempfile.TemporaryDirectory())
        self._private.enter_context(private_settings(Path(folder)))
        self.viewer = napari.Viewer()
        self.viewer.window.set_geometry(0, 0, 1366, 768)
        self.dock_widget = dock(self.viewer)
        self.cells: dict[str, str] = {}

    def __call__(self, feature: str, *actions: Callable[[], object], shown=lambda: False):
        """Until the actions' background work is done and painted, or until `shown` is true.

        The longest block is that of all their work.
        """
        self.rest()
        began, longest, turns, ended = time.perf_counter(), 0.0, 0, None
        for action in actions:
            turn = time.perf_counter()
            result = action()
            longest = max(longest, time.perf_counter() - turn)
        while self.dock_widget.workspace.jobs.running or turns < 2:
            turn = time.perf_counter()
            QApplication.processEvents()
            longest, turns = max(longest, time.perf_counter() - turn), turns + 1
            ended = ended or (time.perf_counter() if shown() else None)
            time.sleep(0.005)
        seconds = (ended or time.perf_counter()) - began
        self.cells[feature] = f"{seconds:.2f} s ({1000 * longest:.0f} ms)"
        return result

    def rest(self) -> None:
        """As a person would before the next action; reading ahead happens now."""
        until = time.perf_counter() + 1
        while time.perf_counter() < until or self.dock_widget.workspace.jobs.running:
            QApplication.processEvents()
            time.sleep(0.01)

    def close(self) -> None:
        self.dock_widget.shut_down()
        self.viewer.close()
        self._private.close()


def answering(question: str, answer: object):
    return patch(f"napari_truemark.panels.{question}", lambda *_: answer)


def time_the_images_tab(timed: Stopwatch) -> None:
    dock_widget = timed.dock_widget

    def sheet_is_full() -> bool:
        panel = dock_widget.go_to("Images")
        return panel.view.in_front and panel.view.is_complete

    panel = timed(
        "list and contact sheet", lambda: dock_widget.go_to("Images"), shown=sheet_is_full
    )
    bar = panel.contact_sheet.grid.verticalScrollBar()
    timed("scroll the sheet", lambda: bar.setValue(bar.maximum() // 2))
    timed("search", lambda: panel.images.search.setText("simulated"))
    timed("sort by doubt", panel.toggle_order)
    timed("landmark sheet", panel.show_landmark_sheet)
    timed("next landmark", lambda: panel.landmark_sheet.step_landmark(1))
    grid = panel.landmark_sheet.grid
    drag = panel.images.row, np.zeros(2), np.full(2, 0.1), True
    timed("drag in a tile", lambda: grid.dragged.emit(*drag))
    timed("open an image", panel.open_image)
    panel.step_image(1)
    timed("approve and go on", panel.image_view.accept)
    panel.show_contact_sheet()
    timed("choose all", panel.images.table.selectAll)
    timed("approve all", panel.actions.approve)
    timed("undo that", panel.actions.undo)
    panel.actions.export_button.native.click()
    dialog = panel.actions.exporting
    dialog.format.value = "long"
    for feature, what, name in (
        ("export final shapes", FINAL, "final.csv"),
        ("export truth", TRUTH, "viewer.h5"),
        ("export CSV", LABELLINGS, "viewer.csv"),
        ("export, anonymous", FINAL, "viewer-anonymous.csv"),
    ):
        dialog.what.value, dialog.anonymous.value = what, "anonymous" in feature
        with answering("images.export_dialog.ask_new_file", Path(name)):
            timed(feature, dialog.export.native.click)
    timed("review", lambda: panel.show_view(panel.suspects))


def time_the_study_tab(timed: Stopwatch) -> None:
    workspace = timed.dock_widget.workspace
    workspace.blindness.sign_out()
    panel = timed.dock_widget.go_to("Study")
    with answering("study.study_panel.ask_file", Path("metadata.csv")):
        timed("metadata", panel.metadata.native.click)
    panel.design.repeat.value = "20%"
    panel.design.share.value = "Ann, Bo"
    timed("design", panel.design.apply.native.click)
    panel.raters.new.value, panel.raters.outsider.value = "Cy", "Ann"
    timed("rename a rater", panel.raters.rename.native.click)
    with answering("study.rater_setting.ask_new_file", Path("viewer-pack")):
        timed("pack", panel.raters.pack.native.click)
    images = timed.dock_widget.go_to("Images")
    timed.rest()
    images.show_contact_sheet()
    images.images.choose(0)
    with answering("images.image_actions.ask_text", "torn"):
        timed("drop", images.actions.drop)


def time_a_study_that_is_begun(timed: Stopwatch) -> None:
    """One in which a tenth of the images are labelled."""
    dock_widget = timed.dock_widget
    dock_widget.workspace.use(study := annotate.open_study("viewer-few"), "Images")
    timed("propose", dock_widget.go_to("Images").actions.propose)

    template = study.template.changed(0, place=(100, 100)).changed(1, place=(300, 100))
    set_template(study, template.with_curve("traced", 0, 1, 10, [(200, 150)]))
    panel = dock_widget.go_to("Label")
    panel.begin("newcomer")
    for xy in template.shape[:2]:
        panel.click(xy, False)
    panel.act("select", study.template.curves[-1].sliding[0])
    timed("trace a curve", lambda: panel.click(np.array([200.0, 150.0]), False))

    boxes = dock_widget.go_to("Study").boxes
    boxes.widget.expand(animate=False)
    boxes.image.box.setCurrentIndex(1)
    corners = [np.array([30.0 * number, 0]) for number in range(20)]
    drags = [partial(lambda xy: boxes.grab(xy)(np.array([25, 50]), True), x) for x in corners]
    timed("add 20 boxes", *drags)


def time_the_viewer() -> dict[str, str]:
    """In the folder that `benchmarks.features` has prepared."""
    timed = Stopwatch()
    dock_widget = timed.dock_widget

    panel = dock_widget.go_to("Study").new
    panel.images.value, panel.folder.value = Path("images").resolve(), Path("viewer").resolve()
    timed("new", panel.create.native.click)
    panel = dock_widget.go_to("Study")
    panel.import_labels.native.click()
    timed("import, preview", lambda: panel.importing.choose([Path("labels.csv")]))
    timed("import", panel.importing.store.native.click)
    timed("open", lambda: dock_widget.workspace.open(Path("viewer"), "Study"))
    with answering("study.study_panel.ask_folder", Path("cli")):
        timed("merge", dock_widget.go_to("Study").merge.native.click)
    time_the_images_tab(timed)
    panel = timed("score", lambda: dock_widget.go_to("Scores"))
    with answering("scores_panel.ask_new_file", Path("viewer.html")):
        timed("report", panel.report.native.click)
    timed("score fits", lambda: panel.load(Path("cli-fits.csv")))
    timed("measure", lambda: dock_widget.go_to("Measure"))
    panel = dock_widget.go_to("Fit")
    timed("train", panel.models.train.native.click)
    timed("fit one image", panel.restart.native.click)
    timed("step through a fit", lambda: panel.playback.go_to(1))

    panel = dock_widget.go_to("Label")
    timed("sign in", lambda: panel.begin("newcomer"))
    timed("click", lambda: panel.click(np.array([100.0, 100.0]), False))
    timed("next image", lambda: panel.act("step_image", 1))
    timed("first proposal", panel.assistance.switch.native.click)
    timed("next proposal", lambda: panel.act("step_image", 1))
    drag = panel.grab(panel.editor.shown_points()[0])
    timed("drag and refit", lambda: drag(np.array([3.0, 3.0]), True))
    time_the_study_tab(timed)
    time_a_study_that_is_begun(timed)
    timed.close()
    return timed.cells


def time_large_images(labellings: int) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        write_wings(Path(scratch), 8, width=4000)
        simulated_study(Path(scratch, "study"), labellings, labellings, Path(scratch, "images"))
        timed = Stopwatch()
        timed.dock_widget.workspace.use(annotate.open_study(Path(scratch, "study")))
        panel = timed.dock_widget.go_to("Label")
        panel.begin("newcomer")
        times = []
        for _ in range(7):
            timed.rest()
            began = time.perf_counter()
            panel.act("step_image", 1)
            ready = time.perf_counter()
            timed.viewer.screenshot(flash=False)
            times.append((ready - began, time.perf_counter() - began))
        timed.close()
    return [f"{labellings:,}", *(f"{1000 * seconds:.0f} ms" for seconds in np.median(times, 0))]


if __name__ == "__main__":
    rows = [time_large_images(labellings) for labellings in (10_000, 100_000)]
    print_markdown(["labellings", "next 12-megapixel image ready", "and painted"], rows)
