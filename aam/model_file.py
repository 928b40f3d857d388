"""Saving and loading a model. What is stored where is in model_layout.py."""

from pathlib import Path

import h5py

from aam.errors import TruemarkError
from aam.files import DamagedFileError, FileFormat, FilePath, get, hdf5_bytes, put, read_hdf5
from aam.layouts import Tree
from aam.model import Model
from aam.model_layout import MIGRATIONS, MODEL, VERSION
from aam.outputs import HDF5_SUFFIXES, Output
from aam.registry import available_fitters

MODEL_FORMAT = FileFormat("truemark-model", VERSION)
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
        _write(file, MODEL.pack(model) | {"fitter_names": model.fitters})
        group = file.create_group("fitters")
        written: dict[int, h5py.Group] = {}
        for name, parameters in model.parameters.items():
            if id(parameters) in written:
                group[name] = written[id(parameters)]
            else:
                written[id(parameters)] = group.create_group(name)
                _write(group[name], available_fitters()[name].save(parameters))

    MODEL_OUTPUT.write(path, [hdf5_bytes(MODEL_FORMAT, fill)], overwrite)


def load_model(path: FilePath) -> Model:
    """Read a model that this or any earlier version of Truemark saved.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    Model

    Raises
    ------
    TruemarkError
        If the file is missing, damaged, of another kind or from a newer version.
    """
    with read_hdf5(Path(path), MODEL_FORMAT) as file:
        root, fitters = _read(file), available_fitters()
        for version in range(file.attrs["version"], VERSION):
            MIGRATIONS[version](root)
        names = [str(name) for name in root["fitter_names"] if name in fitters]
        if not names:
            raise TruemarkError(f"{path} holds no fitter that this version of Truemark knows.")
        try:
            parameters = {name: fitters[name].load(root["fitters"][name]) for name in names}
            return Model(parameters=parameters, **MODEL.unpack(root))
        except (TypeError, IndexError) as error:
            raise DamagedFileError(f"{path} is damaged ({error}).") from error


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
