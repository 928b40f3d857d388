"""Asking which study to open, from the start page or the Study tab."""

from qtpy.QtWidgets import QWidget

from napari_truemark.widgets.controls import ask_folder
from napari_truemark.workspace import Workspace
from truemark_sample import copy_sample


def ask_for_a_study(workspace: Workspace, parent: QWidget) -> None:
    """Open the folder that the user picks."""
    if folder := ask_folder(parent, "Open a study"):
        workspace.open(folder)


def try_the_sample(workspace: Workspace, parent: QWidget) -> None:
    """Open a copy of the sample, in a folder that the user picks."""
    if folder := ask_folder(parent, "Where to put a copy of the simulated study"):
        workspace.open(copy_sample(folder / "truemark-demo"))
