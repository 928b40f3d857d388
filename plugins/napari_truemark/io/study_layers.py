"""Studies and exports as ordinary layers, for napari's File menu. The first axis is the image."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import dask
import dask.array
import numpy as np
from qtpy.QtWidgets import QApplication

from aam.arrays import Array, Floats, Ints
from aam.errors import TruemarkError
from aam.outputs import OVERWRITE, STUDY_FILE
from annotate.colours import ORANGE, SKY
from annotate.images.contrast import as_bytes
from annotate.study.header import is_study
from annotate.study.view import Study, open_study
from annotate.truth import TRUTH_FORMAT, GroundTruth, ground_truth, read_truth, write_truth
from napari_truemark.canvas.axes import to_napari, to_vectors
from napari_truemark.canvas.marks import SOURCE, ellipses
from napari_truemark.foreign_layers import note_plane
from napari_truemark.io.shown_images import SHOWN, ShownImages
from napari_truemark.widgets.controls import ask_to_replace
from truemark_sample import STUDY

LayerData = tuple[Any, dict[str, Any], str]


def study_reader(path: str | list[str]) -> Callable[[str], list[LayerData]] | None:
    """napari's reader for a study's folder or an exported ground truth."""
    ours = isinstance(path, str) and (is_study(_source(path)) or TRUTH_FORMAT.describes(Path(path)))
    return _layers if ours else None


def sample_layers() -> list[LayerData]:
    """The sample study, for File > Open Sample."""
    return _layers(str(STUDY))


def write_layers(path: str, layers: list[LayerData]) -> list[str]:
    """Write the ground truth of the study that the layers show; edits to them change nothing."""
    sources = {meta["metadata"].get(SOURCE) for _, meta, _ in layers} - {None}
    if len(sources) != 1:
        raise TruemarkError("Select the points of one Truemark study to save its ground truth.")
    truth, _ = _read(Path(sources.pop()))
    try:
        write_truth(truth, path)
    except TruemarkError as error:
        if OVERWRITE not in error.remedies or QApplication.instance() is None:
            raise
        if not ask_to_replace(error.text):
            return []
        write_truth(truth, path, overwrite=True)
    return [path]


def _source(path: str) -> Path:
    return Path(path).parent if Path(path).name == STUDY_FILE else Path(path)


def _read(source: Path) -> tuple[GroundTruth, Study | None]:
    if source.is_dir():
        study = open_study(source)
        return ground_truth(study.labels()), study
    return read_truth(source), None


def _layers(path: str) -> list[LayerData]:
    source = _source(path).resolve()
    truth, study = _read(source)
    labels, planes = truth.labels, np.arange(len(truth.labels.images))
    boxes = [study.image(name).box if study else None for name in labels.images]
    shown = ShownImages(lambda: labels, labels.images, boxes, stacked=True)
    metadata = {SOURCE: str(source), SHOWN: shown}
    size = max(float(np.nanmax(labels.points, initial=0)) / 150, 1)

    def points(name: str, shapes: Floats, plane: Ints, rater: Array, **style: Any) -> LayerData:
        row, landmark = np.nonzero(np.isfinite(shapes[..., 0]))
        features = {
            "image": np.array(labels.images, str)[plane[row]],
            "landmark": np.array(labels.landmarks, str)[landmark],
            "rater": rater[row],
        }
        options = {"name": name, "features": features, "metadata": metadata, "ndim": 3, **style}
        return to_napari(shapes[row, landmark], plane[row]), options, "points"

    outlines = np.asarray(ellipses(truth.mean, truth.image_covariance).outline(1).segments)
    drawn = np.isfinite(outlines).all((-1, -2))
    line = {"vector_style": "line", "edge_color": ORANGE, "edge_width": size / 10, "ndim": 3}
    return [
        *(_images(study, shown) if study else ()),
        (
            to_vectors(outlines[drawn], np.nonzero(drawn)[0]),
            {"name": "95% ellipses", **line},
            "vectors",
        ),
        points(
            "labellings",
            labels.points,
            labels.image,
            labels.rater,
            size=size / 3,
            face_color=SKY,
            border_width=0,
        ),
        points(
            "ground truth",
            truth.mean,
            planes,
            np.full(len(planes), ""),
            size=size / 2,
            face_color=ORANGE,
            border_width=0,
        ),
    ]


def _images(study: Study, shown: ShownImages) -> list[LayerData]:
    """One stack that reads each image when it is shown, padded to the largest."""
    sizes = [e.size for e in study.images.values() if e.size and e.present]
    if not sizes:
        return []
    width, height = np.max(sizes, 0).tolist()

    def plane(name: str) -> Array:
        padded = np.zeros((height, width, 3), np.uint8)
        if study.image(name).present:
            note_plane(study, name)
            cutout = study.cutout(name)
            left, top, right, bottom = cutout.box
            padded[top:bottom, left:right] = np.atleast_3d(as_bytes(cutout.pixels, cutout.window))
        return padded

    planes = [
        dask.array.from_delayed(dask.delayed(plane)(n), (height, width, 3), np.uint8)
        for n in shown.names
    ]
    return [
        (
            dask.array.stack(planes),
            {"name": study.folder.name, "rgb": True, "metadata": {SHOWN: shown}},
            "image",
        )
    ]
