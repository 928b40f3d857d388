"""A study's folder of logs: every writer's to read, and our own to add to. There are no locks."""

import math
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from aam.errors import Caveat, TruemarkError
from annotate.study.records import Fact, FactKey, Labelling, Record, collector_paused
from annotate.study.store.identities import IDENTITY_TOPICS
from annotate.study.store.journal import SUFFIX, Journal, new_id, read_journal
from annotate.study.store.layout import TOPICS, Log
from annotate.study.store.ledger import Ledger
from annotate.study.store.logs import LogReader, named_writer
from annotate.study.store.sealed import seal

_PLACES = {kind: {name: n for n, name in enumerate(kind._fields)} for kind in (Fact, Labelling)}


class Store:
    """The records of one copy of a study."""

    def __init__(self, folder: Path, study: str) -> None:
        self.folder, self._study = folder, study
        self.ledger = Ledger(study)
        self.problems: list[Caveat] = []
        self._changes = 0
        self._reader = LogReader(folder, study)
        self._others: dict[str, Log] = {}
        self._own: dict[str, Log] = {}
        self._journal: Journal | None = None
        self._lock = threading.RLock()
        self.reload()

    @collector_paused()
    def reload(self) -> None:
        """Take in what other writers have added. Safe while another thread appends."""
        others, self.problems = self._reader.read(self._own)
        others = {writer: log for writer, log in others.items() if writer not in self._own}
        unchanged = _lengths(others) == _lengths(self._others)
        self._others = others
        if not unchanged:
            self._read_again()

    def logs(self) -> list[Log]:
        """Every writer's longest log, ours included."""
        with self._lock:
            if self._journal is not None:
                self._own[self._journal.writer] = self._journal.log()
            return [log for _, log in sorted((self._others | self._own).items())]

    def length_of(self, writer: str) -> float:
        """How many of a writer's actions are here."""
        if writer in self._own:
            return math.inf
        return self._others[writer].length if writer in self._others else 0

    def now(self) -> float:
        """The time, but never before a known record's, so that a slow clock reorders nothing."""
        return max(time.time(), math.nextafter(self.ledger.latest_time, math.inf))

    def append(self, records: Iterable[Record]) -> list[Record]:
        """Save one action to our journal. When this returns, it is on the disk."""
        with self._lock:
            stamped = self._stamp(records)
            try:
                if self._journal is None:
                    self._journal = Journal(self.folder)
                    self._own[self._journal.writer] = self._journal.log()
                self._journal.append(stamped)
            except OSError as error:
                # The line may be torn, so the next action starts a new journal.
                self.close()
                raise self._not_saved(error) from error
            return self._adopt(stamped)

    @collector_paused()
    def commit(self, records: Iterable[Record]) -> list[Record]:
        """Save many records, all or none, straight to a sealed file."""
        stamped = self._stamp(records)
        if not stamped:
            return []
        log = Log(new_id(), 1, stamped)
        log = self.add_log(log)
        with self._lock:
            self._own[log.writer] = log
            return self._adopt(stamped)

    def add_log(self, log: Log) -> Log:
        """Write a log as it is. Another writer's counts from the next `reload`."""
        try:
            self.folder.mkdir(exist_ok=True)
        except OSError as error:
            raise self._not_saved(error) from error
        path = seal(self.folder, log)
        self._reader.remember(path, log := log._replace(source=path))
        return log

    def close(self) -> None:
        """Seal our journal. If that fails the journal stays, and reads just as well."""
        with self._lock:
            journal, self._journal = self._journal, None
            if journal is not None:
                self._own[journal.writer] = journal.log()
                with suppress(TruemarkError, OSError):
                    journal.close()
                    self._retire(journal.path, self._own[journal.writer])

    def seal_abandoned(self) -> None:
        """Seal what crashed writers on this machine left. Damaged journals stay as they are."""
        for path in self.folder.glob(f"*{SUFFIX}"):
            with suppress(OSError, TruemarkError):
                writer, _ = named_writer(path)
                # Read again once the writer is known to be gone: it may have just written.
                if read_journal(path, self._study, writer).abandoned:
                    content = read_journal(path, self._study, writer)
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
        """Give each record its id and time, and say which stored ones it replaces."""
        now, batch, records = self.now(), new_id(), list(records)
        raters = {}
        for rater in {record.rater for record in records if isinstance(record, Labelling)}:
            raters[rater], naming = self.ledger.identities.name_to_store(rater)
            records += naming
        stamped: list[Record] = []
        for number, record in enumerate(records):
            # Filled in by position, in a third of the time that `_replace` takes.
            fields, place = list(record), _PLACES[type(record)]
            if isinstance(record, Fact):
                fields[place["study"]] = study = "" if TOPICS[record.topic].shared else self._study
                claims = self.ledger.claims(FactKey(record.topic, record.about, study))
            else:
                fields[place["rater"]] = raters[record.rater]
                claims = self.ledger.claims(record.key)
            fields[place["id"]], fields[place["time"]] = f"{batch}{number:x}", now
            fields[place["replaces"]] = _replaced_by(record, claims) if claims or record.id else ()
            stamped.append(tuple.__new__(type(record), fields))
        return stamped

    def _adopt(self, records: list[Record]) -> list[Record]:
        if any(isinstance(record, Fact) and record.topic in IDENTITY_TOPICS for record in records):
            self._read_again()
        else:
            self.ledger.add(records)
            self.ledger.latest_time = max(self.ledger.latest_time, records[0].time)
            self._changes += 1
        return records

    @collector_paused()
    def _read_again(self) -> None:
        """The long part holds no lock, so that a click in another thread never waits for it."""
        changes, ledger = self._changes, self._new_ledger()
        with self._lock:
            self.ledger = ledger if changes == self._changes else self._new_ledger()
            self._changes += 1

    def _new_ledger(self) -> Ledger:
        return Ledger(self._study, [record for log in self.logs() for record in log.records])


def _replaced_by(record: Record, claims: tuple[Any, ...]) -> tuple[str, ...]:
    """A new record replaces all that claim its place.

    One made from a stored labelling still has that one's id. It replaces that one, but no finished
    rival that says something else: only settling the conflict may end that.
    """
    if not record.id or isinstance(record, Fact):
        return tuple(claim.id for claim in claims)
    source = next((claim for claim in claims if claim.id == record.id), None)
    spent = (
        claim.id
        for claim in claims
        if claim is not source
        and (not claim.finished or (source and not claim.review and claim.agrees_with(source)))
    )
    return record.id, *spent


def _lengths(logs: dict[str, Log]) -> dict[str, int]:
    return {writer: log.length for writer, log in logs.items()}
