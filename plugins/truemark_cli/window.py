"""Starting the viewer. Nothing else in the command line needs Qt or a display."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from aam.errors import TruemarkError
from truemark_cli.studies import opened

_QT_BINDINGS = ("PySide6", "PyQt6", "PyQt5")


def open_viewer(
    folder: Annotated[
        Path | None, Argument(metavar="[STUDY]", help="Without one, the start page opens.")
    ] = None,
    rater: Annotated[
        str | None, Option(metavar="NAME", help="Who is labelling. They get the Label tab alone.")
    ] = None,
) -> None:
    """Open the window, at a study or at the start page."""
    if rater is not None and folder is None:
        raise TruemarkError(f"Say which study {rater} is to label.")
    show(folder, rater=rater)


def show(folder: Path | None, rater: str | None = None, model: Path | None = None) -> None:
    study = None if folder is None else opened(folder)
    if obstacle := viewer_obstacle():
        raise TruemarkError(f"The viewer cannot open: {obstacle}")
    from napari_truemark.launch import run_window

    run_window(study, rater, model)


def viewer_obstacle() -> str | None:
    if sys.platform == "linux" and not (os.getenv("DISPLAY") or os.getenv("WAYLAND_DISPLAY")):
        return "there is no display."
    if not any(map(find_spec, _QT_BINDINGS)):
        return "Qt is not installed. Install Truemark with its `gui` extra."
    return None
