"""Starting a study from the image layers that are open in napari."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tifffile
from napari.layers import Image

from aam.arrays import Array
from aam.errors import TruemarkError
from aam.files import removed_on_failure, write_file
from aam.progress import Progress, silent
from annotate.images.folders import image_files
from annotate.images.frames import split_frame
from annotate.images.names import without_suffix
from annotate.images.pixels import frames_of, image_size, plain_file
from annotate.study.edits import create_study, set_scale
from annotate.study.scanning import add_images
from annotate.study.template import Template
from annotate.study.view import Study

_LONGEST_NAME = 100


class LayerImages(NamedTuple):
    """What is needed of a layer, taken while the window's own thread has it."""

    name: str
    data: Any
    """(..., height, width), and a last axis of colours if `rgb`."""
    rgb: bool
    source: Path | None
    mm_per_pixel: float | None

    @classmethod
    def of(cls, layer: Image) -> "LayerImages":
        """A layer whose pixels are not square is refused."""
        sides = [scale * unit for scale, unit in zip(layer.scale, layer.units, strict=True)][-2:]
        in_mm = all(side.check("[length]") for side in sides)
        tall, wide = (abs(side.m_as("mm") if in_mm else side.magnitude) for side in sides)
        if not math.isclose(tall, wide, rel_tol=1e-3):
            raise TruemarkError(
                f"The pixels of the layer {layer.name} are not square, which would distort every "
                "distance and angle. Resample it, or hide it."
            )
        data, path = layer.data[0] if layer.multiscale else layer.data, layer.source.path
        return cls(
            layer.name, data, layer.rgb, Path(path) if path else None, wide if in_mm else None
        )

    @property
    def stack_shape(self) -> tuple[int, ...]:
        """Empty for one image."""
        return tuple(self.data.shape[: -3 if self.rgb else -2])

    def planes(self) -> Iterator[Array]:
        """One at a time, as a stack may not fit in memory."""
        for index in np.ndindex(self.stack_shape):
            plane = np.asarray(self.data[index])
            plane = plane[..., :3] if self.rgb else plane
            yield plane.astype(np.uint8) * 255 if plane.dtype == bool else plane

    def files(self) -> list[Path]:
        """Those that it was opened from, if they hold just its planes."""
        if self.source is None:
            return []
        files = [self.source.absolute()]
        if self.source.is_dir():
            files = [files[0] / name for name in image_files(files[0]).images if "/" not in name]
        with suppress(TruemarkError):
            frames = [frame for file in files for frame in frames_of(file)]
            sides = sorted(self.data.shape[len(self.stack_shape) :][:2])
            if (
                len(frames) == math.prod(self.stack_shape)
                and sorted(image_size(frames[0])) == sides
            ):
                return files
        return []


def study_from_layers(
    folder: Path,
    layers: Sequence[LayerImages],
    template: Template | None = None,
    progress: Progress = silent,
) -> tuple[Study, list[str]]:
    """The new study, and notes. Files of one folder stay there; other pixels go into the study."""
    if not layers:
        raise TruemarkError("No image layer is visible. Open some images in napari first.")
    files, notes = [layer.files() for layer in layers], []
    in_place = all(files) and len({file.parent for own in files for file in own}) == 1
    root = files[0][0].parent if in_place else folder / "images"
    if not in_place and root.exists():
        raise TruemarkError(f"{root} is there already. Choose a new folder for the study.")
    with removed_on_failure(folder):
        study = create_study(folder, None, template)
        if not in_place:
            root.mkdir()
            files = [[_save(layer, root, progress)] for layer in layers]
            notes.append(f"The layers' pixels are saved in {root}.")
        names = [file.name for own in files for file in own]
        notes += add_images(study, root, progress=progress, only=names)
    for layer, own in zip(layers, files, strict=True):
        wanted = {file.name for file in own}
        images = [e.name for e in study.present_images() if split_frame(e.file)[0] in wanted]
        if layer.mm_per_pixel and images:
            set_scale(study, layer.mm_per_pixel, images)
    return study, notes


def _save(layer: LayerImages, root: Path, progress: Progress) -> Path:
    stem = re.sub(r"[^\w -]+", "_", without_suffix(layer.name))[:_LONGEST_NAME].strip() or "image"
    taken = {path.stem.casefold() for path in root.iterdir()}
    while stem.casefold() in taken:
        stem += "_"
    count = math.prod(layer.stack_shape)
    if count == 1:
        suffix, content = plain_file(next(layer.planes()))
        write_file(root / f"{stem}{suffix}", content)
        return root / f"{stem}{suffix}"
    with tifffile.TiffWriter(root / f"{stem}.tif", bigtiff=True) as file:
        for done, plane in enumerate(layer.planes()):
            progress(f"Saving {layer.name}", done, count)
            colours = "rgb" if layer.rgb else "minisblack"
            file.write(plane, photometric=colours, compression="zlib", metadata=None)
    return root / f"{stem}.tif"
