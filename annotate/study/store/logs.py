"""Finding and reading the logs in a study's folder. No file there is passed over in silence."""

import hashlib
import re
from collections.abc import Collection
from pathlib import Path

from aam.errors import Caveat
from aam.files import DamagedFileError
from annotate.study.store.journal import SUFFIX, read_journal
from annotate.study.store.layout import Log
from annotate.study.store.sealed import read_sealed

DAMAGED = "damaged-file"
# People and sync programs add words before and after a name.
_LOG_NAME = re.compile(r"(?P<writer>[0-9a-f]{16})(?:-(?P<length>\d+))?")
_OF_NO_INTEREST = re.compile(r"\._.*|\.ds_store|desktop\.ini|thumbs\.db|\.git.*|.*\.partial", re.I)


def named_writer(path: Path) -> tuple[str, int]:
    """The writer and length that a file's name suggests. A name with none is a writer itself."""
    if found := _LOG_NAME.search(path.name):
        return found["writer"], int(found["length"] or 1)
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16], 1


class LogReader:
    """Reads a folder again and again, and each sealed file in it only once."""

    def __init__(self, folder: Path, study: str) -> None:
        self._folder, self._study = folder, study
        self._sealed: dict[Path, Log] = {}

    def read(self, own_writers: Collection[str]) -> tuple[dict[str, Log], list[Caveat]]:
        """The longest log of every other writer, and what is wrong with the files."""
        logs: dict[str, Log] = {}
        problems: list[Caveat] = []
        unreadable: dict[Path, Exception] = {}
        seen: set[Path] = set()
        # List again until nothing is new: a journal may be sealed while we read.
        while paths := sorted(set(self._folder.rglob("*")) - seen, key=str):
            seen.update(paths)
            for path in (path for path in paths if path.name[:16] not in own_writers):
                try:
                    log = self._read_file(path, problems)
                except FileNotFoundError:
                    continue
                except (DamagedFileError, OSError) as error:
                    unreadable[path] = error
                    continue
                if log and log.length > (logs[log.writer].length if log.writer in logs else 0):
                    logs[log.writer] = log
        for path, cause in unreadable.items():
            name = _LOG_NAME.search(path.name)
            whole = logs.get(name["writer"]) if name else None
            if not (name and name["length"] and whole and whole.length >= int(name["length"])):
                text = f"{cause} It is kept but not used; copy it again from its source."
                problems.append(Caveat(DAMAGED, text, about=[path.name]))
        return logs, problems

    def remember(self, path: Path, log: Log) -> None:
        """Spare reading a file that was just written."""
        self._sealed[path] = log

    def _read_file(self, path: Path, problems: list[Caveat]) -> Log | None:
        name = path.name.lower()
        if path in self._sealed:
            return self._sealed[path]
        if _OF_NO_INTEREST.fullmatch(name) or path.is_dir():
            return None
        if SUFFIX in name:
            return self._read_journal(path, problems)
        if ".h5" in name or _LOG_NAME.search(name):
            self._sealed[path] = read_sealed(path, self._study, *named_writer(path))
            return self._sealed[path]
        text = f"{path} is not a file of labels, and is not used."
        problems.append(Caveat("ignored-file", text, about=[path.name]))
        return None

    def _read_journal(self, path: Path, problems: list[Caveat]) -> Log:
        content = read_journal(path, self._study, named_writer(path)[0])
        if content.damaged_lines:
            lines = ", ".join(map(str, content.damaged_lines[:10]))
            text = f"{path} is damaged at line {lines}; its other lines are used."
            problems.append(Caveat(DAMAGED, text, about=[path.name]))
        elif content.cut_short:
            text = (
                f"{path} ends in half a line, from a crash before an action was shown as saved "
                "or from an unfinished copy; its whole lines are used."
            )
            problems.append(Caveat("half-line", text, about=[path.name]))
        return content.log
