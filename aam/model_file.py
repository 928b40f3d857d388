"""The model file: a tree of frozen dataclasses as HDF5 groups, guided by their annotations.

A field may be an array, a number, text, a dataclass or named tuple, and `tuple[X, ...]` or
`X | None` of these. Nothing in a file chooses what is built from it.
"""

from dataclasses import is_dataclass
from pathlib import Path
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import h5py
import numpy as np

from aam.errors import TruemarkError
from aam.files import FileFormat, FilePath, get, hdf5_bytes, put, read_hdf5
from aam.fitters import FITTERS
from aam.model import Model
from aam.outputs import HDF5_SUFFIXES, Output

MODEL_FORMAT = FileFormat("truemark-model", 1)
MODEL_OUTPUT = Output("a model", HDF5_SUFFIXES)
_SCALARS = (bool, int, float, str)


def save_model(model: Model, path: FilePath, overwrite: bool = False) -> None:
    def fill(file: h5py.File) -> None:
        _write_fields(file, model, skip="learnt")
        group = file.create_group("fitters")
        written: dict[int, h5py.Group] = {}
        for name, learnt in model.learnt.items():
            if id(learnt) in written:
                group[name] = written[id(learnt)]
            else:
                written[id(learnt)] = group.create_group(name)
                _write_fields(group[name], learnt)

    MODEL_OUTPUT.write(path, [hdf5_bytes(MODEL_FORMAT, fill)], overwrite)


def load_model(path: FilePath) -> Model:
    with read_hdf5(Path(path), MODEL_FORMAT) as file:
        learnt = {
            name: _read(file["fitters"], name, fitter.learnt)
            for name, fitter in FITTERS.items()
            if name in file["fitters"]
        }
        if not learnt:
            raise TruemarkError(f"{path} holds no fitter that this version of Truemark knows.")
        return _read_fields(file, Model, learnt=learnt)


def _is_record(kind: Any) -> bool:
    return is_dataclass(kind) or hasattr(kind, "_fields")


def _write_fields(group: h5py.Group, value: Any, skip: str = "") -> None:
    for name in get_type_hints(type(value)):
        if name != skip:
            _write(group, name, getattr(value, name))


def _write(group: h5py.Group, name: str, value: Any) -> None:
    if _is_record(type(value)):
        _write_fields(group.create_group(name), value)
    elif isinstance(value, tuple) and not all(np.isscalar(item) for item in value):
        items = group.create_group(name)
        for index, item in enumerate(value):
            _write(items, str(index), item)
    elif value is not None:
        put(group, name, value)


def _read_fields(group: h5py.Group, kind: Any, **given: Any) -> Any:
    hints = {name: hint for name, hint in get_type_hints(kind).items() if name not in given}
    return kind(**{name: _read(group, name, hint) for name, hint in hints.items()}, **given)


def _read(group: h5py.Group, name: str, kind: Any) -> Any:
    if get_origin(kind) in (Union, UnionType):
        return _read(group, name, get_args(kind)[0]) if name in group else None
    if _is_record(kind):
        return _read_fields(group[name], kind)
    if get_origin(kind) is tuple:
        item = get_args(kind)[0]
        if isinstance(group[name], h5py.Dataset):
            return tuple(map(item, get(group, name)))
        return tuple(_read(group[name], str(index), item) for index in range(len(group[name])))
    return kind(get(group, name)) if kind in _SCALARS else get(group, name)
