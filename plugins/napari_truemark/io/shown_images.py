"""Which of a study's images napari shows on which plane, so that a file's points land on theirs."""

import gc
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from weakref import WeakValueDictionary

import napari
import numpy as np

from aam.arrays import Array, Floats, Ints
from annotate.images.boxes import Box
from annotate.images.names import photograph_of
from annotate.labels import Labels
from annotate.study.catalogue import ImageEntry
from annotate.study.view import Study

SHOWN = "truemark images"
"""The key of a `ShownImages` in a layer's metadata."""

_alive: WeakValueDictionary[int, "ShownImages"] = WeakValueDictionary()
_serial = count()


@dataclass(frozen=True, eq=False)
class ShownImages:
    """The images in a layer of ours."""

    labels: Callable[[], Labels]
    """Gives the whole study's, which know its images' other names, sizes and files."""
    names: Sequence[str]
    """One for each plane."""
    boxes: Sequence[Box | None]
    stacked: bool
    """False for the one image on the plugin's canvas."""

    def __post_init__(self) -> None:
        if self.stacked:
            _alive[next(_serial)] = self

    def planes(self, images: Array, points: Floats) -> tuple[Ints, Ints]:
        """The rows of the (N, 2) points that are on show, and the plane of each.

        A point on a photograph shows in every box there that holds it.
        """
        order = np.argsort(images, kind="stable")
        distinct, starts = np.unique(images[order], return_index=True)
        rows_of = dict(zip(distinct.tolist(), np.split(order, starts[1:]), strict=False))
        rows, none = [], np.zeros(0, int)
        for name, box in zip(self.names, self.boxes, strict=True):
            rows.append(rows_of.get(name, none))
            if photograph_of(name) != name:
                around = rows_of.get(photograph_of(name), none)
                rows[-1] = np.append(rows[-1], around[box.holds(points[around])] if box else around)
        return np.concatenate(rows), np.repeat(np.arange(len(rows)), [len(own) for own in rows])


def on_the_canvas(study: Study, entry: ImageEntry) -> dict[str, ShownImages]:
    """The metadata for a layer that shows one image."""
    return {SHOWN: ShownImages(lambda: study.labels(True), [entry.name], [entry.box], False)}


def shown_images() -> ShownImages | None:
    """Those of our topmost visible layer. With no window, those that were opened last."""
    if (viewer := napari.current_viewer()) is None:
        gc.collect()  # A closed layer lingers in napari's cycles.
        return _alive.get(max(_alive, default=-1))
    layers = (layer for layer in reversed(viewer.layers) if layer.visible)
    return next((x.metadata[SHOWN] for x in layers if x.metadata.get(SHOWN)), None)
