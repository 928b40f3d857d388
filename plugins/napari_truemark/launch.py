"""Opening a napari window with the plugin in it."""

from functools import partial
from pathlib import Path

import napari
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QApplication

from annotate.pack import packed_for
from annotate.study.view import Study
from napari_truemark.panels.label.label_panel import LabelPanel
from napari_truemark.widget import TruemarkWidget

PLUGIN, WIDGET = "napari-truemark", "Truemark"


def dock(viewer: napari.Viewer) -> TruemarkWidget:
    """Put the plugin in a viewer's window."""
    holder, dock_widget = viewer.window.add_plugin_dock_widget(PLUGIN, WIDGET)
    holder.parent().resizeDocks(
        [holder], [dock_widget.sizeHint().width()], Qt.Orientation.Horizontal
    )
    return dock_widget


def take_up(
    dock_widget: TruemarkWidget, study: Study, rater: str | None = None, model: Path | None = None
) -> None:
    """Show a study's images, or else a rater's queue or a model. A pack has only its queue."""
    workspace, packed_rater = dock_widget.workspace, packed_for(study.folder)
    if model is not None:
        workspace.model_file = model
        workspace.use(study, "Fit")
    elif rater is None and packed_rater is None:
        workspace.use(study, "Images")
    else:
        workspace.use(study, "Label")
        panel = dock_widget.go_to("Label") if rater else dock_widget.show_only("Label")
        if isinstance(panel, LabelPanel) and panel.in_front:
            panel.assistance.widget.visible = rater is not None  # A pack is labelled blind.
            start = panel.sign_in.suggest if rater else panel.begin
            workspace.attempt(partial(start, rater or packed_rater or ""))


def run_window(study: Study, rater: str | None = None, model: Path | None = None) -> None:
    """Show the study as `take_up` does, until the window is closed."""
    viewer = napari.Viewer(title=f"Truemark: {study.folder.resolve().name}")
    dock_widget = dock(viewer)
    # napari's usual window leaves little room for the image beside two docks.
    screen = dock_widget.screen().availableGeometry()
    viewer.window.set_geometry(screen.x(), screen.y(), screen.width(), screen.height())
    dock_widget.window().showMaximized()
    QApplication.processEvents()
    take_up(dock_widget, study, rater, model)
    try:
        napari.run()
    finally:
        dock_widget.shut_down()
