"""The ground truth as one HDF5 file of plain datasets, complete enough to score from alone."""

from pathlib import Path

import h5py
import numpy as np

from aam.errors import TruemarkError
from aam.files import FileFormat, FilePath, get, hdf5_bytes, put, read_hdf5
from aam.outputs import HDF5_SUFFIXES, Output
from annotate.labels import ROW_COLUMNS, Labels
from annotate.truth.estimate import GroundTruth

TRUTH_FORMAT = FileFormat("truemark-truth", 1)
TRUTH_OUTPUT = Output("a ground truth", HDF5_SUFFIXES)

_LABELLINGS = tuple(name for name in ROW_COLUMNS if name != "excluded")
_IMAGE_FACTS = ("mm_per_pixel", "subject", "size")
_LINKS = ("edges", "pairs")
_FRAME = ("image_scale", "image_angle", "image_mirrored")
_PER_IMAGE = ("mean", "count", "assisted_mean", "image_covariance", "disputed", *_FRAME)
_PER_LANDMARK = ("pose", "covariance", "within", "freedom", "between_raters")
_PER_LABELLING = ("counted", "doubtful", "suspect")


def write_truth(truth: GroundTruth, path: FilePath, overwrite: bool = False) -> None:
    """Images without a labelling are left out."""
    labels = truth.labels
    if not len(labels):
        raise TruemarkError("The study has no labellings yet, so there is nothing to export.")
    images, image = np.unique(labels.image, return_inverse=True)
    datasets = {
        "image": np.array(labels.images)[images],
        "landmark": np.array(labels.landmarks),
        **{name: np.array(getattr(labels, name), np.int32).reshape(-1, 2) for name in _LINKS},
        **{name: getattr(labels, name)[images] for name in _IMAGE_FACTS},
        **{name: getattr(truth, name)[images] for name in _PER_IMAGE},
        **{name: getattr(truth, name) for name in _PER_LANDMARK},
        **{f"labellings/{name}": getattr(labels, name) for name in _LABELLINGS},
        **{f"labellings/{name}": getattr(truth, name) for name in _PER_LABELLING},
        "labellings/image": image,
    }

    def fill(file: h5py.File) -> None:
        file.attrs["protocol"] = truth.protocol
        file.attrs["axes"] = "x, y in pixels of the upright image; x to the right, y down"
        file.attrs["origin"] = "the centre of the top-left pixel is (0, 0)"
        for name, values in datasets.items():
            put(file, name, values)

    TRUTH_OUTPUT.write(path, [hdf5_bytes(TRUTH_FORMAT, fill)], overwrite)


def read_truth(path: Path, protocol: str | None = None) -> GroundTruth:
    """An export is scored under the protocol that it was made with: asking for another fails."""
    with read_hdf5(Path(path), TRUTH_FORMAT) as file:
        made_with = str(file.attrs["protocol"])
        if protocol not in (None, made_with):
            raise TruemarkError(
                f"{path} was exported under the protocol {made_with}, not {protocol}. Export the "
                f"study again with --protocol {protocol}, or score the study itself."
            )
        rows = file["labellings"]
        labels = Labels.of(
            get(file, "image"),
            get(file, "landmark"),
            **{name: get(file, name) for name in (*_LINKS, *_IMAGE_FACTS)},
            **{name: get(rows, name) for name in _LABELLINGS},
        )
        return GroundTruth(
            labels,
            made_with,
            **{name: get(file, name) for name in (*_PER_IMAGE, *_PER_LANDMARK)},
            **{name: get(rows, name) for name in _PER_LABELLING},
        )
