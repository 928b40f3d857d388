"""Opening a napari window with the plugin in it."""

from functools import partial
from pathlib import Path

import napari
from qtpy.QtWidgets import QApplication

from annotate.pack import packed_for
from annotate.study.view import Study
from napari_truemark.panels.label.label_panel import LabelPanel
from napari_truemark.widget import TruemarkWidget

DOCK_NAME = "Landmarks (Truemark)"
"""As napari's Plugins menu has it, which then shows and hides this dock and opens no other."""


def dock(viewer: napari.Viewer) -> TruemarkWidget:
    """Put the plugin in a viewer's window."""
    dock_widget = TruemarkWidget(viewer)
    viewer.window.add_dock_widget(dock_widget, name=DOCK_NAME, area="right")
    return dock_widget


def take_up(
    dock_widget: TruemarkWidget, study: Study, rater: str | None = None, model: Path | None = None
) -> None:
    """Show a study's next step, or else a rater's queue or a model. A pack has only its queue."""
    workspace, packed_rater = dock_widget.workspace, packed_for(study.folder)
    if model is not None:
        workspace.model_file = model
        workspace.use(study, "Fit")
    elif rater is None and packed_rater is None:
        workspace.use(study)
    else:
        workspace.use(study, "Label")
        panel = dock_widget.show_only("Label", for_good=rater is None)
        if isinstance(panel, LabelPanel) and panel.in_front:
            start = panel.sign_in.suggest if rater else panel.begin
            workspace.attempt(partial(start, rater or packed_rater or ""))


def run_window(study: Study | None, rater: str | None = None, model: Path | None = None) -> None:
    """Show the start page, or a study as `take_up` does, until the window is closed."""
    viewer = napari.Viewer(title="Truemark", show=False)
    dock_widget = dock(viewer)
    workspace = dock_widget.workspace

    @workspace.opened.connect
    def name_the_window() -> None:
        name = f": {workspace.study.folder.resolve().name}" if workspace.has_study else ""
        viewer.title = f"Truemark{name}"

    viewer.show()
    # napari's usual window leaves little room for the image.
    screen = dock_widget.screen().availableGeometry()
    viewer.window.set_geometry(screen.x(), screen.y(), screen.width(), screen.height())
    dock_widget.window().showMaximized()
    QApplication.processEvents()
    if study is not None:
        take_up(dock_widget, study, rater, model)
    try:
        napari.run()
    finally:
        dock_widget.shut_down()
