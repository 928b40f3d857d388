"""A landmark file dropped on napari opens as a Points layer, with no study involved."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from annotate.colours import ORANGE
from annotate.formats.matching.landmark_files import recognised_format
from annotate.formats.matching.viewing import loose_points
from napari_truemark.canvas.axes import to_napari
from napari_truemark.io.study_layers import LayerData


def landmark_reader(path: str | list[str]) -> Callable[[str], list[LayerData]] | None:
    # napari's own CSV is left to napari, which also reads it in 3-D.
    ours = isinstance(path, str) and recognised_format(Path(path)) not in (None, "napari")
    return _layers if ours else None


def _layers(path: str) -> list[LayerData]:
    """The points of several images lie on a plane each, in the order of the images' names."""
    points, about, unflipped = loose_points(Path(path))
    images, plane = np.unique(about["image"], return_inverse=True)
    options = {
        "name": f"{Path(path).stem} (y up, not flipped)" if unflipped else Path(path).stem,
        "features": about,
        "size": max(np.abs(points).max(initial=0) / 80, 1),
        "face_color": "transparent",
        "border_color": ORANGE,
        "border_width": 0.2,
    }
    return [(to_napari(points, plane if len(images) > 1 else None), options, "points")]
