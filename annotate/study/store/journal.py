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

from aam.files import FileFormat, sync_folder
from annotate.study.records import Fact, Labelling, Log, Record

FORMAT = FileFormat("truemark-journal", 1)
SUFFIX = ".journal"


class Journal:
    """Raises OSError when a line may not be on the disk. Never append to it after that."""

    def __init__(self, folder: Path) -> None:
        self.writer = new_writer()
        self.path = folder / f"{self.writer}{SUFFIX}"
        self._actions: list[Sequence[Record]] = []
        folder.mkdir(exist_ok=True)
        self._stream = self.path.open("xb", buffering=0)
        header = {"format": FORMAT.name, "version": FORMAT.version}
        self._unwritten_header = _line({**header, "machine": _machine(), "pid": os.getpid()})
        sync_folder(folder)

    def append(self, records: Sequence[Record]) -> None:
        line = memoryview(self._unwritten_header + _line([r._asdict() for r in records]))
        while line:
            line = line[self._stream.write(line) :]
        os.fsync(self._stream.fileno())
        # A deleted file takes writes without complaint, and loses them.
        if not os.path.samestat(self.path.stat(), os.fstat(self._stream.fileno())):
            raise OSError("another program replaced the journal")
        self._unwritten_header = b""
        self._actions.append(records)

    def close(self) -> Log:
        self._stream.close()
        records = [record for action in self._actions for record in action]
        return Log(self.writer, len(self._actions), records)


@dataclass(frozen=True)
class JournalContent:
    log: Log
    damaged_lines: list[int]
    cut_short: bool
    header: dict[str, Any]

    @property
    def abandoned(self) -> bool:
        """Written on this machine, by a process that is gone."""
        import psutil

        return self.header.get("machine") == _machine() and not psutil.pid_exists(
            self.header["pid"]
        )


def new_writer() -> str:
    return secrets.token_hex(8)


def read_journal(path: Path, writer: str) -> JournalContent:
    *lines, tail = path.read_bytes().split(b"\n")
    header: dict[str, Any] = {}
    records: list[Record] = []
    damaged, length = [], 0
    for number, line in enumerate(lines, 1):
        checksum, _, text = line.rstrip(b"\r").partition(b" ")
        if checksum != b"%08x" % zlib.crc32(text):
            damaged.append(number)
        elif isinstance(entry := json.loads(text), dict):
            header = entry
            FORMAT.check(path, header.get("format"), header.get("version"))
        else:
            records += map(_decode, entry)
            length += 1
    return JournalContent(Log(writer, length, records), damaged, bool(tail), header)


def _machine() -> str:
    return hashlib.sha256(socket.gethostname().encode()).hexdigest()[:16]


def _line(entry: object) -> bytes:
    text = json.dumps(entry, separators=(",", ":"), default=lambda array: array.tolist()).encode()
    return b"%08x %s\n" % (zlib.crc32(text), text)


def _decode(fields: dict[str, Any]) -> Record:
    fields["replaces"] = tuple(fields["replaces"])
    if "topic" in fields:
        return Fact(**fields)
    fields["landmarks"] = tuple(fields["landmarks"])
    fields["points"] = np.array(fields["points"], float).reshape(-1, 2)
    fields["state"] = np.array(fields["state"], np.uint8)
    return Labelling(**fields)
