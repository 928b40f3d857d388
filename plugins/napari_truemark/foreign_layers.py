"""Marks that napari shows in layers of its own end blindness just as ours do."""

from collections.abc import Iterator
from contextlib import suppress
from weakref import WeakSet

import numpy as np
from napari.layers import Layer, Points

from aam.errors import TruemarkError
from annotate.study.sightings import note_look
from annotate.study.view import Study
from truemark_sample import STUDY

WATCHED: WeakSet[Study] = WeakSet()
"""The studies that are open in the plugin, which knows who is looking."""


def images_marked_by(layer: Layer, plane: tuple[int, ...], study: Study) -> Iterator[str]:
    """The ids of the images whose points a layer from one of our readers shows on a plane."""
    if isinstance(layer, Points) and "image" in layer.features:
        names = np.asarray(layer.features["image"])
        if layer.ndim > 2 and plane:
            names = names[layer.data[:, -3] == plane[-1]]
        for name in set(map(str, names)):
            with suppress(TruemarkError):  # It is no image of this study.
                yield from (study.image(x).id for x in study.choose_images([name]))


def note_plane(study: Study, image: str) -> None:
    """Record that File > Open shows an image (by name) with its marks, unless the plugin does."""
    folders = (STUDY, *(other.folder for other in WATCHED))
    if study.folder.resolve() not in {folder.resolve() for folder in folders}:
        with suppress(TruemarkError):  # Where nothing can be written, nothing can be labelled.
            note_look(study, [study.image(image).id])
