"""A finished log as an HDF5 file, which is written once and never touched again."""

import json
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np

from aam.arrays import Array
from aam.files import FileFormat, get, hdf5_bytes, put, read_hdf5, write_file
from annotate.study.records import Fact, Labelling, Log, Record, all_landmarks, stack

FORMAT = FileFormat("truemark-labels", 1)

# One table, not a dataset for each column: a study may open a thousand of these files.
_COLUMNS = Labelling._fields[3:]


def seal(folder: Path, log: Log) -> None:
    records = _without_passing_drafts(log)
    labellings = [record for record in records if isinstance(record, Labelling)]
    facts = [json.dumps(record._asdict()) for record in records if isinstance(record, Fact)]

    def fill(file: Any) -> None:
        if facts:
            put(file, "facts", facts)
        if labellings:
            landmarks = all_landmarks(labellings)
            points, state = stack(labellings, landmarks)
            put(file, "landmarks", landmarks)
            put(file, "points", points)
            put(file, "state", state)
            put(file, "labellings", _table(labellings))

    write_file(folder / f"{log.writer}-{log.length}.h5", hdf5_bytes(FORMAT, fill))


def read_sealed(path: Path, writer: str, length: int) -> Log:
    records: list[Record] = []
    with read_hdf5(path, FORMAT) as file:
        has_facts = file.id.links.exists(b"facts")
        if has_facts:
            for fields in json.loads(f"[{','.join(get(file, 'facts').tolist())}]"):
                records.append(Fact(**{**fields, "replaces": tuple(fields["replaces"])}))
        if not has_facts or "labellings" in file:
            landmarks = tuple(get(file, "landmarks").tolist())
            table = get(file, "labellings")
            *columns, replaces = (_values(table[name]) for name in _COLUMNS)
            rows = zip(
                repeat(landmarks),
                get(file, "points"),
                get(file, "state"),
                *columns,
                [tuple(ids.split()) for ids in replaces],
                strict=False,
            )
            records += map(tuple.__new__, repeat(Labelling), rows)  # `_make`, without its checks.
    return Log(writer, length, records)


def _without_passing_drafts(log: Log) -> list[Record]:
    """Each click stores the whole labelling so far; only the last draft of a run is worth space."""
    kept: dict[str, Record] = {}
    for record in log.records:
        replaces: list[str] = []
        for old in record.replaces:
            draft = kept.get(old)
            passing = isinstance(draft, Labelling) and not draft.finished
            replaces += kept.pop(old).replaces if passing else [old]
        kept[record.id] = record._replace(replaces=tuple(replaces)) if record.replaces else record
    return list(kept.values())


def _table(labellings: list[Labelling]) -> Array:
    *columns, replaces = list(zip(*labellings, strict=True))[3:]
    arrays = [
        np.array([text.encode() for text in values] if isinstance(values[0], str) else values)
        for values in (*columns, [" ".join(ids) for ids in replaces])
    ]
    return np.rec.fromarrays(arrays, [(n, a.dtype) for n, a in zip(_COLUMNS, arrays, strict=True)])


def _values(column: Array) -> list[Any]:
    values = column.tolist()
    if column.dtype.kind != "S":
        return values
    if values.count(values[0]) == len(values):
        return [values[0].decode()] * len(values)
    return list(map(bytes.decode, values))
