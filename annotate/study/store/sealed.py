"""A finished log as an HDF5 file, which is written once and never touched again."""

import json
import zlib
from collections import defaultdict
from contextlib import suppress
from itertools import count, pairwise
from math import prod
from operator import attrgetter
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from aam.arrays import Array
from aam.files import DamagedFileError, get, hdf5_bytes, plain_type, read_hdf5, write_file
from annotate.study.records import Fact, Labelling, Record
from annotate.study.store.layout import (
    FIELDS,
    JSON,
    SEALED_FORMAT,
    Columns,
    Log,
    fact_as_json,
    fields_of,
)
from annotate.study.store.migrations import migrated_fact, migrated_labellings

# HDF5 checks little of its own structure, so the file ends in a checksum of all that comes before.
_SEAL = b"truemark crc32 %08x"
_SEAL_LENGTH = len(_SEAL % 0)
_VERSION_1_LABELLINGS = {"landmarks", "labellings", "points", "state"}


def seal(folder: Path, log: Log) -> Path:
    """Write the log, under a name that tells its writer and its length."""
    content = b""
    if log.source is not None:
        with suppress(OSError):
            content = log.source.read_bytes()
    if not _is_intact(content):
        fresh = hdf5_bytes(SEALED_FORMAT, lambda file: _fill(file, log))
        content = b"".join([fresh, _SEAL % zlib.crc32(fresh)])
    path = folder / f"{log.writer}-{log.length}.h5"
    write_file(path, content)
    return path


def read_sealed(path: Path, study: str, writer: str, length: int) -> Log:
    """`writer` and `length` are what the file's name suggests; version 1 has no other word."""
    content = path.read_bytes()
    intact = _is_intact(content)
    if not intact and content[-_SEAL_LENGTH:-8] == (_SEAL % 0)[:-8]:
        raise DamagedFileError(f"{path} is damaged: it fails its checksum.")
    with read_hdf5(path, SEALED_FORMAT) as file:
        if intact:
            text = json.loads(_array(file, content, "text").tobytes())
            version, writer, length = text["version"], text["writer"], text["length"]
            facts, columns = text["facts"], _columns(file, content, text["values"])
        elif (version := file.attrs["version"]) == 1:
            facts, columns = _read_version_1(file)
        else:
            raise ValueError("its checksum is missing")
        records: list[Record] = [migrated_fact(fact, version, study) for fact in facts]
        if columns:
            records += migrated_labellings(columns, version, study)
    return Log(writer, length, records, path if intact else None)


def _is_intact(content: bytes) -> bool:
    return content[-_SEAL_LENGTH:] == _SEAL % zlib.crc32(memoryview(content)[:-_SEAL_LENGTH])


def _fill(file: h5py.File, log: Log) -> None:
    labellings = [record for record in log.records if isinstance(record, Labelling)]
    # Each distinct text is stored once, so that one long note does not widen every row.
    values: dict[Any, int] = defaultdict(count().__next__)
    if labellings:
        # One table, not a dataset for each column: a study may open a thousand of these files.
        types = [(name, "<i4" if f.type == JSON else f.type) for name, f in FIELDS.items()]
        table = np.empty(len(labellings), [*types, ("has_covariance", "?")])
        for name, field in FIELDS.items():
            column = map(attrgetter(name), labellings)
            stored = map(values.__getitem__, column) if field.type == JSON else column
            table[name] = np.fromiter(stored, table.dtype[name], len(labellings))
        table["has_covariance"] = [x.covariance is not None for x in labellings]
        file["labellings"] = table
        file["points"] = np.concatenate([x.points for x in labellings], dtype=float)
        file["state"] = np.concatenate([x.state for x in labellings]).astype(np.uint8)
        if covariances := [x.covariance for x in labellings if x.covariance is not None]:
            file["covariance"] = np.concatenate(covariances, dtype=float)
    text = {
        "version": SEALED_FORMAT.version,
        "writer": log.writer,
        "length": log.length,
        "facts": [fact_as_json(record) for record in log.records if isinstance(record, Fact)],
        "values": list(values),
    }
    file["text"] = np.frombuffer(
        json.dumps(text, check_circular=False, separators=(",", ":")).encode(), np.uint8
    )


def _columns(file: h5py.File, content: bytes, values: list[Any]) -> Columns:
    if not values:
        return {}
    table = _array(file, content, "labellings")
    pool = np.fromiter((tuple(v) if isinstance(v, list) else v for v in values), object)
    columns: dict[str, Any] = {
        name: (pool[table[name]] if field.type == JSON else table[name]).tolist()
        for name, field in FIELDS.items()
        if name in (table.dtype.names or ())
    }
    sizes = np.fromiter(map(len, columns["landmarks"]), int)
    columns |= {name: _pieces(_array(file, content, name), sizes) for name in ("points", "state")}
    if (given := table["has_covariance"]).any():
        pieces = iter(_pieces(_array(file, content, "covariance"), sizes[given]))
        columns["covariance"] = [next(pieces) if has else None for has in given.tolist()]
    return columns


def _pieces(array: Array, sizes: Array) -> list[Array]:
    if (sizes == sizes[0]).all():
        return list(array.reshape(len(sizes), sizes[0], *array.shape[1:]))
    return [array[start:end] for start, end in pairwise([0, *sizes.cumsum().tolist()])]


def _array(file: h5py.File, content: bytes, name: str) -> Array:
    """A dataset as a view of the bytes that have passed the checksum, so nothing is read twice."""
    dataset = h5py.h5d.open(file.id, name.encode())
    shape, offset = dataset.shape, dataset.get_offset() or 0
    return np.frombuffer(
        content, plain_type(dataset.get_type().encode()), prod(shape), offset
    ).reshape(shape)


def _read_version_1(file: h5py.File) -> tuple[list[dict[str, Any]], Columns]:
    """It has no checksum of its structure, so anything but its exact layout is damage."""
    names = set(file)
    if not names or names - {"facts"} not in (set(), _VERSION_1_LABELLINGS):
        raise ValueError(f"it has the datasets {sorted(names)}")
    facts = list(map(json.loads, get(file, "facts").tolist())) if "facts" in names else []
    if "labellings" not in names:
        return facts, {}
    table, points, state = (get(file, name) for name in ("labellings", "points", "state"))
    stored = [name for name in fields_of(1) if name != "landmarks"]
    types = [(n, table.dtype[n].str if FIELDS[n].type == JSON else FIELDS[n].type) for n in stored]
    if table.dtype != np.dtype(types) or points.dtype != "<f8" or state.dtype != np.uint8:
        raise ValueError("its columns are not of the right types")
    columns: dict[str, Any] = {name: table[name].tolist() for name in stored}
    for name in (name for name in stored if FIELDS[name].type == JSON):
        columns[name] = list(map(bytes.decode, columns[name]))
    columns["replaces"] = [tuple(ids.split()) for ids in columns["replaces"]]
    columns["landmarks"] = [tuple(get(file, "landmarks").tolist())] * len(table)
    return facts, columns | {"points": list(points), "state": list(state)}
