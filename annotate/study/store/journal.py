"""One writer's journal: a line for each action, checksummed, and synced before it counts."""

import hashlib
import json
import os
import secrets
import socket
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from aam.arrays import Ints
from aam.files import sync_file, sync_folder
from annotate.study.records import Fact, Labelling, LabellingKey, Record
from annotate.study.store.layout import FIELDS, JOURNAL_FORMAT, VERSION, Log, fact_as_json
from annotate.study.store.migrations import migrated_fact, migrated_labellings

SUFFIX = ".journal"


class _Actions:
    """What a journal has said so far, less the drafts that a later click has replaced.

    A draft that may have taken back a finish stays. What follows it can prove to have come after a
    look in another copy, and the finish would then count again.
    """

    def __init__(self) -> None:
        self.length = 0
        self.kept: dict[str, Record] = {}
        self.latest: dict[LabellingKey, Labelling] = {}
        self._drafts: set[str] = set()
        self._passing: set[str] = set()

    def add(self, records: Sequence[Record]) -> None:
        self.length += 1
        for record in records:
            if isinstance(record, Labelling) and not record.finished:
                if self._drafts.issuperset(record.replaces):
                    self._passing.add(record.id)
                self._drafts.add(record.id)
            replaces: list[str] = []
            for old in record.replaces:
                passing = old in self._passing and old in self.kept
                replaces += self.kept.pop(old).replaces if passing else [old]
            self.kept[record.id] = record._replace(replaces=tuple(dict.fromkeys(replaces)))
            if isinstance(record, Labelling):
                self.latest[record.key] = record

    def log(self, writer: str) -> Log:
        return Log(writer, self.length, list(self.kept.values()))


class Journal:
    """Raises OSError when a line may not be on the disk. Never append to it after that."""

    def __init__(self, folder: Path) -> None:
        self.writer = new_id()
        self.path = folder / f"{self.writer}{SUFFIX}"
        self._actions = _Actions()
        folder.mkdir(exist_ok=True)
        self._stream = self.path.open("xb", buffering=0)
        header = {"format": JOURNAL_FORMAT.name, "version": VERSION, "writer": self.writer}
        self._unwritten_header = _line(header | {"machine": machine(), "pid": os.getpid()})
        sync_folder(folder)

    def append(self, records: Sequence[Record]) -> None:
        """Write one action, and sync it."""
        action = [_encode(record, self._actions) for record in records]
        line = memoryview(self._unwritten_header + _line(action))
        while line:
            line = line[self._stream.write(line) :]
        sync_file(self._stream.fileno())
        # A deleted file takes writes without complaint, and loses them.
        if not os.path.samestat(self.path.stat(), os.fstat(self._stream.fileno())):
            raise OSError("another program replaced the journal")
        self._unwritten_header = b""
        self._actions.add(records)

    def log(self) -> Log:
        """All that has been appended."""
        return self._actions.log(self.writer)

    def close(self) -> None:
        """Let go of the file, which stays where it is."""
        self._stream.close()


@dataclass(frozen=True)
class JournalContent:
    """A journal as it was read, with what was wrong with it."""

    log: Log
    damaged_lines: list[int]
    cut_short: bool
    header: dict[str, Any]

    @property
    def abandoned(self) -> bool:
        """Written on this machine, by a process that is gone."""
        import psutil

        return self.header.get("machine") == machine() and not psutil.pid_exists(self.header["pid"])


def new_id() -> str:
    """A random id, for a writer, a study, an image or a landmark."""
    return secrets.token_hex(8)


def machine() -> str:
    """Tells this computer from others, without giving away its name."""
    return hashlib.sha256(socket.gethostname().encode()).hexdigest()[:16]


def read_journal(path: Path, study: str, writer: str) -> JournalContent:
    """`writer` is what the file's name suggests; version 1 has no other word."""
    *lines, tail = path.read_bytes().split(b"\n")
    header: dict[str, Any] = {}
    actions, damaged = _Actions(), []
    for number, line in enumerate(lines, 1):
        checksum, _, text = line.rstrip(b"\r").partition(b" ")
        if checksum != b"%08x" % zlib.crc32(text):
            damaged.append(number)
        elif isinstance(entry := json.loads(text), dict):
            header = entry
            JOURNAL_FORMAT.check(path, header.get("format"), header.get("version"))
        else:
            try:
                actions.add([_decode(fields, study, actions) for fields in entry])
            except LookupError:  # It builds on a damaged line.
                damaged.append(number)
    return JournalContent(actions.log(header.get("writer", writer)), damaged, bool(tail), header)


def _line(entry: object) -> bytes:
    text = json.dumps(entry, separators=(",", ":"), default=lambda array: array.tolist()).encode()
    return b"%08x %s\n" % (zlib.crc32(text), text)


def _encode(record: Record, earlier: _Actions) -> dict[str, Any]:
    """A click gives only the points that it changed; finishing gives them all again."""
    if isinstance(record, Fact):
        return fact_as_json(record) | {"version": VERSION}
    fields = {name: getattr(record, name) for name in (*FIELDS, "covariance")} | {
        "version": VERSION
    }
    last = earlier.latest.get(record.key)
    if last is None or (last.landmarks, last.finished) != (record.landmarks, record.finished):
        return fields | {"points": record.points, "state": record.state}
    rows = np.flatnonzero(record.differs_from(last))
    del fields["landmarks"]
    return fields | {"rows": rows, "points": record.points[rows], "state": record.state[rows]}


def _decode(fields: dict[str, Any], study: str, earlier: _Actions) -> Record:
    # Each record has its version, so that it can be read even if the header is damaged.
    version = fields.pop("version", 1)
    if "topic" in fields:
        return migrated_fact(fields, version, study)
    points = np.array(fields["points"], float).reshape(-1, 2)
    state: Ints = np.array(fields["state"], np.uint8)
    if "rows" in fields:
        last = earlier.latest[LabellingKey.of(*(fields[name] for name in LabellingKey._fields))]
        changed, points, state = (points, state), last.points.copy(), last.state.copy()
        points[fields["rows"]], state[fields["rows"]] = changed
        fields["landmarks"] = last.landmarks
    fields |= {"points": points, "state": state}
    if fields.get("covariance") is not None:
        fields["covariance"] = np.array(fields["covariance"], float).reshape(-1, 2, 2)
    columns = {name: [tuple(v) if isinstance(v, list) else v] for name, v in fields.items()}
    (labelling,) = migrated_labellings(dict(columns), version, study)
    return labelling
