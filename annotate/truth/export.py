"""The ground truth as one HDF5 file of plain datasets, complete enough to score from alone."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from aam.arrays import Array, Floats
from aam.errors import Remedy, TruemarkError
from aam.files import FilePath, get, hdf5_bytes, put, read_hdf5
from aam.options import checked
from aam.outputs import HDF5_SUFFIXES, Output
from annotate.labels import Labels
from annotate.truth import layout
from annotate.truth.estimate import PROTOCOLS, GroundTruth, Protocol
from annotate.truth.layout import TRUTH_FORMAT

TRUTH_OUTPUT = Output("a ground truth", HDF5_SUFFIXES)


def write_truth(
    truth: GroundTruth,
    path: FilePath,
    overwrite: bool = False,
    final: Floats | None = None,
    status: Array | None = None,
) -> None:
    """Save a ground truth with its labellings and the study's caveats, as plain HDF5 datasets.

    Parameters
    ----------
    truth : GroundTruth
        Images with neither a labelling nor a final shape are left out.
    path : str or path
        Ends in ``.h5``.
    overwrite : bool
        Replace a file that is not an unchanged ground truth of ours.
    final : ndarray, (I, V, 2), optional
    status : ndarray of str, (I,), optional
        Each image's final shape in pixels, and its status. `export_study` gives both.

    Examples
    --------
    >>> from annotate import ground_truth, open_study
    >>> write_truth(ground_truth(open_study("wings").labels()), "truth.h5")
    >>> read_truth("truth.h5").protocol
    'fair'
    """
    labels = truth.labels
    if not len(labels):
        raise TruemarkError("The study has no labellings yet, so there is nothing to export.")
    shaped = labels.image[:0] if final is None else np.flatnonzero(np.isfinite(final).any((1, 2)))
    kept = np.union1d(labels.image, shaped)
    names = {labels.images[image] for image in kept}
    copies = {copy: name for copy, name in labels.copies.items() if name in names}
    turned = {name: turn for name, turn in labels.turned.items() if copies.get(name, name) in names}
    image = np.searchsorted(kept, labels.image)
    labels = replace(labels, image=image, copies=copies, turned=turned)
    metadata = np.array(list(labels.metadata.values()), str).reshape(-1, len(labels.images))

    def fill(file: h5py.File) -> None:
        file.attrs["protocol"] = truth.protocol
        file.attrs["axes"] = "x, y in pixels of the upright image; x to the right, y down"
        file.attrs["origin"] = "the centre of the top-left pixel is (0, 0)"
        for owner, datasets in ((labels, layout.LABELS), (truth, layout.TRUTH)):
            for dataset in datasets:
                values = dataset.encode(getattr(owner, dataset.attribute))
                put(file, dataset.path, values[kept] if dataset.by_image else values)
        put(file, layout.METADATA_COLUMNS, np.array(list(labels.metadata), str))
        for name, column in (
            (layout.METADATA_VALUES, metadata.T),
            (layout.FINAL, final),
            (layout.STATUS, status),
        ):
            if column is not None:
                put(file, name, np.asarray(column)[kept])

    TRUTH_OUTPUT.write(path, [hdf5_bytes(TRUTH_FORMAT, fill)], overwrite)


def read_truth(path: FilePath, protocol: str | None = None) -> GroundTruth:
    """Read a ground truth that this or any earlier version exported.

    Parameters
    ----------
    path : str or path
    protocol : {"fair", "mercier"}, optional
        Refuse an export that was made under the other one.

    Returns
    -------
    GroundTruth
        It scores as its study did, and carries the study's caveats.
    """
    with read_hdf5(Path(path), TRUTH_FORMAT) as file:
        made_with = str(file.attrs["protocol"])
        if made_with not in PROTOCOLS:
            raise TruemarkError(f"{path} is damaged: there is no protocol '{made_with[:40]}'.")
        if protocol is not None and checked("protocol", protocol, Protocol) != made_with:
            raise TruemarkError(
                f"{path} was exported under the protocol {made_with}, not {protocol}.",
                Remedy("To export the study again", "protocol", protocol, command="export"),
            )
        columns = _attributes(file, layout.LABELS)
        if file.attrs["version"] == 1:  # It kept a kind in the letter case that it was given in.
            columns["kind"] = np.strings.lower(columns["kind"])
        else:
            names, values = get(file, layout.METADATA_COLUMNS), get(file, layout.METADATA_VALUES)
            columns["metadata"] = dict(zip(names.tolist(), values.T, strict=True))
        return GroundTruth(Labels.of(**columns), made_with, **_attributes(file, layout.TRUTH))


def _attributes(file: h5py.File, datasets: Iterable[layout.Stored]) -> dict[str, Any]:
    version = file.attrs["version"]
    return {d.attribute: d.decode(get(file, d.path)) for d in datasets if d.since <= version}
