"""Saving and loading a model. What is stored where is in model_layout.py."""

import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py

from aam.errors import Caveat, TruemarkError
from aam.files import DamagedFileError, FileFormat, FilePath, get, hdf5_bytes, put, read_hdf5
from aam.layouts import Tree
from aam.model import Model
from aam.model_layout import MIGRATIONS, MODEL, VERSION
from aam.outputs import HDF5_SUFFIXES, Output
from aam.registry import fitter_names, get_fitter

MODEL_FORMAT = FileFormat("truemark-model", VERSION)
_MISSING = "missing-fitter"
_NAMES_CHECKSUM = "names_crc32"
MODEL_OUTPUT = Output("a model", HDF5_SUFFIXES)


def save_model(model: Model, path: FilePath, overwrite: bool = False) -> None:
    """Write a model as HDF5, whole or not at all. The file holds plain arrays and no pickle.

    Parameters
    ----------
    model : Model
    path : str or path
        Ends in ``.h5`` or ``.hdf5``.
    overwrite : bool
        Replace a file that is not an unchanged model of Truemark's.
    """

    def fill(file: h5py.File) -> None:
        notes = tuple(note for note in model.notes if getattr(note, "kind", "") != _MISSING)
        names = [*model.fitters, *model.missing_fitters]
        _write(file, MODEL.pack(replace(model, notes=notes)) | {"fitter_names": names})
        group = file.create_group("fitters")
        _write(group, model.missing_fitters)
        written: dict[int, h5py.Group] = {}
        for name, parameters in model.parameters.items():
            if id(parameters) in written:
                group[name] = written[id(parameters)]
            else:
                written[id(parameters)] = group.create_group(name)
                _write(group[name], get_fitter(name).save(parameters))
        file.attrs[_NAMES_CHECKSUM] = _checksum_of_names(file)

    MODEL_OUTPUT.write(path, [hdf5_bytes(MODEL_FORMAT, fill)], overwrite)


def load_model(path: FilePath) -> Model:
    """Read a model that this or any earlier version of Truemark saved.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    Model
        Its `notes` name any fitter whose package is not installed.

    Raises
    ------
    TruemarkError
        If the file is missing, damaged, of another kind or from a newer version.
    """
    with read_hdf5(Path(path), MODEL_FORMAT) as file:
        names = _checksum_of_names(file)
        if file.attrs.get(_NAMES_CHECKSUM, names) != names:
            raise ValueError("the names of its members fail their checksum")
        root = _read(file)
        for version in range(file.attrs["version"], VERSION):
            MIGRATIONS[version](root)
        stored = {str(name): root["fitters"][name] for name in root["fitter_names"]}
        try:
            parameters, problems = _loaded(stored)
            model = Model(parameters=parameters, **MODEL.unpack(root))
        except (TypeError, IndexError) as error:
            raise DamagedFileError(f"{path} is damaged ({error}).") from error
    if not parameters:
        raise TruemarkError(" ".join([f"{path} holds no fitter that can be used.", *problems]))
    missing = {name: tree for name, tree in stored.items() if name not in parameters}
    return replace(model, missing_fitters=missing, notes=(*problems, *model.notes))


def _loaded(stored: dict[str, Tree]) -> tuple[dict[str, Any], list[Caveat]]:
    parameters, problems = {}, []
    for name, tree in stored.items():
        try:
            parameters[name] = get_fitter(name).load(tree)
        except TruemarkError as error:
            cause = f"The model's fitter {name!r} is not installed."
            problems.append(
                Caveat(_MISSING, error.text if name in fitter_names() else cause, about=[name])
            )
    return parameters, problems


def _checksum_of_names(file: h5py.File) -> int:
    """HDF5 has none, and a member whose name is damaged would quietly get its default."""
    names: list[bytes] = []
    file.id.links.visit(names.append)
    return zlib.crc32(b"\n".join(sorted(names)))


def _write(group: h5py.Group, tree: Tree) -> None:
    for name, member in tree.items():
        if isinstance(member, dict):
            _write(group.create_group(name), member)
        else:
            put(group, name, member)


def _read(group: h5py.Group) -> Tree:
    return {
        name: _read(member) if isinstance(member, h5py.Group) else get(group, name)
        for name, member in group.items()
    }
