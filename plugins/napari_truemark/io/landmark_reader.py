"""A landmark file dropped on napari opens as a Points layer. No study is changed."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from aam.arrays import Ints
from aam.errors import TruemarkError
from annotate.colours import ORANGE
from annotate.formats.matching.known import Known
from annotate.formats.matching.landmark_files import recognised_format
from annotate.formats.matching.viewing import loose_points
from annotate.text.wording import counted, listed
from napari_truemark.canvas.axes import to_napari
from napari_truemark.io.shown_images import shown_images
from napari_truemark.io.study_layers import LayerData


def landmark_reader(path: str | list[str]) -> Callable[[str], list[LayerData]] | None:
    # napari's own CSV is left to napari, which also reads it in 3-D.
    ours = isinstance(path, str) and recognised_format(Path(path)) not in (None, "napari")
    return _layers if ours else None


def _layers(path: str) -> list[LayerData]:
    """Over a study's images, points land on theirs by name. Else each image gets a plane."""
    shown = shown_images()
    known = Known.of(shown.labels()) if shown else Known()
    points, about, unflipped = loose_points(Path(path), known)
    name = f"{Path(path).stem} (y up, not flipped)" if unflipped else Path(path).stem
    images = np.unique(about["image"])
    plane: Ints = np.searchsorted(images, about["image"])
    stacked = len(images) > 1
    if shown is not None:
        rows, plane = shown.planes(about["image"], points)
        if not len(rows):
            raise TruemarkError(
                f"{path} has no point on {listed(shown.names, 2)}, only on "
                f"{listed(images.tolist(), 2)}. Hide the study's layers to see it by itself."
            )
        points, about = points[rows], {title: column[rows] for title, column in about.items()}
        if others := len(images) - len(np.unique(about["image"])):
            name += f" (without {counted(others, 'other image')})"
        about["image"], stacked = np.array(shown.names)[plane], shown.stacked
    options = {
        "name": name,
        "features": about,
        "size": max(np.abs(points).max(initial=0) / 80, 1),
        "face_color": "transparent",
        "border_color": ORANGE,
        "border_width": 0.2,
    }
    return [(to_napari(points, plane if stacked else None), options, "points")]
