"""Opening a napari window with the plugin in it."""

from pathlib import Path

import napari
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QApplication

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


def run_window(study: Study, rater: str | None = None, model: Path | None = None) -> None:
    """Show the study until the window is closed: ready to label or, given a model, to fit."""
    viewer = napari.Viewer(title=f"Truemark: {study.folder.resolve().name}")
    dock_widget = dock(viewer)
    # napari's usual window leaves little room for the image beside two docks.
    screen = dock_widget.screen().availableGeometry()
    viewer.window.set_geometry(screen.x(), screen.y(), screen.width(), screen.height())
    dock_widget.window().showMaximized()
    QApplication.processEvents()
    workspace = dock_widget.workspace
    workspace.use(study)
    if model is not None:
        workspace.model_file = model
        dock_widget.go_to("Fit")
    elif isinstance(panel := dock_widget.go_to("Label"), LabelPanel) and panel.in_front and rater:
        workspace.attempt(lambda: panel.sign_in.suggest(rater))
    try:
        napari.run()
    finally:
        dock_widget.shut_down()
