"""A study's folder of logs: reading every writer's, and adding to our own. There are no locks."""

import re
import secrets
import threading
import time
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from aam.errors import TruemarkError
from aam.files import DamagedFileError
from annotate.study.records import Log, Record, collector_paused
from annotate.study.store.journal import SUFFIX, Journal, new_writer, read_journal
from annotate.study.store.ledger import Ledger
from annotate.study.store.sealed import read_sealed, seal

# Sync programs add words to the names of files that they think are in conflict.
_LOG_NAME = re.compile(r"(?P<writer>[0-9a-f]{16})(?:-(?P<length>\d+).*\.h5|.*\.journal)")


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.ledger = Ledger()
        self.logs: dict[str, Log] = {}
        """The longest log of every other writer."""
        self.problems: list[str] = []
        self._own_writers: set[str] = set()
        self._own_records: list[Record] = []
        self._journal: Journal | None = None
        self._sealed: dict[Path, Log] = {}
        self._lock = threading.Lock()
        self.reload()

    @collector_paused()
    def reload(self) -> None:
        """Take in what other writers have added. Safe while another thread appends."""
        self.logs, self.problems = self._read_logs()
        ledger = Ledger(record for log in self.logs.values() for record in log.records)
        with self._lock:
            ledger.add(self._own_records)
            self.ledger = ledger

    def append(self, records: Iterable[Record]) -> list[Record]:
        """Save one action to our journal. When this returns, it is on the disk."""
        with self._lock:
            stamped = self._stamp(records)
            try:
                if self._journal is None:
                    self._journal = Journal(self.folder)
                    self._own_writers.add(self._journal.writer)
                self._journal.append(stamped)
            except OSError as error:
                # The line may be torn, so the next action starts a new journal.
                self.close()
                raise self._not_saved(error) from error
            return self._adopt(stamped)

    def commit(self, records: Iterable[Record]) -> list[Record]:
        """Save many records, all or none, straight to a sealed file."""
        stamped = self._stamp(records)
        if stamped:
            log = Log(new_writer(), 1, stamped)
            self._own_writers.add(log.writer)
            self.add_log(log)
        with self._lock:
            return self._adopt(stamped)

    def add_log(self, log: Log) -> None:
        try:
            self.folder.mkdir(exist_ok=True)
        except OSError as error:
            raise self._not_saved(error) from error
        seal(self.folder, log)

    def length_of(self, writer: str) -> float:
        """How many of a writer's actions are here."""
        if writer in self._own_writers:
            return float("inf")
        return self.logs[writer].length if writer in self.logs else 0

    def close(self) -> None:
        """Seal our journal. If that fails the journal stays, and reads just as well."""
        journal, self._journal = self._journal, None
        if journal is not None:
            with suppress(TruemarkError, OSError):
                self._retire(journal.path, journal.close())

    def seal_abandoned(self) -> None:
        """Seal what crashed writers on this machine left. Damaged journals stay as they are."""
        for path in self.folder.glob(f"*{SUFFIX}"):
            if name := _LOG_NAME.fullmatch(path.name):
                with suppress(OSError, TruemarkError):
                    # Read again once the writer is known to be gone: it may have just written.
                    if read_journal(path, name["writer"]).abandoned:
                        content = read_journal(path, name["writer"])
                        if not content.damaged_lines:
                            self._retire(path, content.log)

    def _retire(self, journal: Path, log: Log) -> None:
        if log.records:
            self.add_log(log)
        # On Windows a reader may hold the journal; the sealed file then outranks it.
        with suppress(OSError):
            journal.unlink()

    def _not_saved(self, error: OSError) -> TruemarkError:
        return TruemarkError(
            f"Not saved: cannot write in {self.folder} ({error.strerror or error}). "
            "Everything before this is safe."
        )

    def _stamp(self, records: Iterable[Record]) -> list[Record]:
        """Give each record a new id, and make it replace whatever claims its place.

        A record that was derived from a stored one still has that one's id, and replaces it too.
        """
        now, batch = time.time(), secrets.token_hex(8)
        stamped: list[Record] = []
        for number, record in enumerate(records):
            replaced: tuple[str, ...] = ()
            if (claims := self.ledger.claims(record.key)) or record.id:
                replaced = tuple({record.id, *(old.id for old in claims)} - {""})
            # Both kinds of record end in these three fields, and this is faster than `_replace`.
            fields = (*record[:-3], f"{batch}{number:x}", now, replaced)
            stamped.append(tuple.__new__(type(record), fields))
        return stamped

    def _adopt(self, records: list[Record]) -> list[Record]:
        self._own_records += records
        self.ledger.add(records)
        return records

    def _read_logs(self) -> tuple[dict[str, Log], list[str]]:
        logs: dict[str, Log] = {}
        problems: list[str] = []
        seen: set[Path] = set()
        # List again until nothing is new: a journal may be sealed while we read.
        while paths := self._unread(seen):
            seen.update(paths)
            for path in paths:
                log = self._read_log(path, problems)
                if log and (log.writer not in logs or log.length > logs[log.writer].length):
                    logs[log.writer] = log
        return logs, problems

    def _unread(self, seen: Collection[Path]) -> Sequence[Path]:
        paths = self.folder.iterdir() if self.folder.is_dir() else ()
        return sorted((path for path in paths if path not in seen), key=str)

    def _read_log(self, path: Path, problems: list[str]) -> Log | None:
        name = _LOG_NAME.fullmatch(path.name)
        if not name or name["writer"] in self._own_writers:
            return None
        try:
            if name["length"]:
                if path not in self._sealed:
                    self._sealed[path] = read_sealed(path, name["writer"], int(name["length"]))
                return self._sealed[path]
            content = read_journal(path, name["writer"])
        except FileNotFoundError:
            return None
        except (DamagedFileError, OSError) as error:
            problems.append(f"{error} It is kept but not used; copy it again from its source.")
            return None
        if content.damaged_lines:
            lines = ", ".join(map(str, content.damaged_lines[:10]))
            problems.append(f"{path} is damaged at line {lines}; its other lines are used.")
        elif content.cut_short:
            problems.append(
                f"{path} ends in half a line, from a crash before an action was shown as saved "
                "or from an unfinished copy; its whole lines are used."
            )
        return content.log
