"""The one rule for every result that is written.

A file is replaced only when it is provably our own unchanged output of the same kind, or when the
user says to overwrite it. The proof is the digest of its content, which we note in the user's cache
on writing: most formats have no room for a mark, and a mark would outlive an edit.
"""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from aam.errors import Remedy, TruemarkError
from aam.files import FilePath, whole_file
from aam.progress import Progress, silent

STUDY_FILE, LABELS_FOLDER = "truemark.json", "labels"
HDF5_SUFFIXES = (".h5", ".hdf5")
OVERWRITE = Remedy("To replace it", "overwrite", True)

Content = Iterable[str | bytes | memoryview]
"""A file's content in pieces, which may be made as they are written."""


@dataclass(frozen=True)
class Output:
    """A kind of result, such as fits or a report.

    Attributes
    ----------
    kind : str
        A plural or a noun with its article, for messages. Only its own kind replaces a file.
    suffixes : tuple of str
        Those that tell the truth about its content, the usual one first.
    """

    kind: str
    suffixes: tuple[str, ...]

    def check(self, path: FilePath, overwrite: bool = False) -> None:
        """Refuse now what `write` would refuse, so that long work does not find out at its end."""
        self._check_all([Path(path)], overwrite)
        check_parent(Path(path))

    def check_folder(self, folder: FilePath) -> None:
        """Refuse now a folder that `write_all` could not make."""
        if Path(folder).is_file():
            raise TruemarkError(f"{folder} is a file; give the name of a folder.")
        check_parent(Path(folder))

    def write(self, path: FilePath, content: Content, overwrite: bool = False) -> None:
        """Write one file, whole or not at all. Text is written as UTF-8."""
        self.check(path, overwrite)
        self.write_all({Path(path): content}, overwrite)

    def write_all(
        self, files: Mapping[Path, Content], overwrite: bool = False, progress: Progress = silent
    ) -> None:
        """Write several files, and make their folders. If one may not be replaced, none is."""
        self._check_all(files, overwrite)
        digests = []
        last_in_folder = {path.parent: path for path in files}
        try:
            for done, (path, content) in enumerate(files.items()):
                progress(f"Writing {self.kind}", done, len(files))
                with suppress(OSError):  # Writing the file then fails, and says why.
                    path.parent.mkdir(parents=True, exist_ok=True)
                digests.append(_write(path, content, path != last_in_folder[path.parent]))
        finally:
            with _own_outputs() as known:
                rows = ((digest, self.kind) for digest in digests)
                known.executemany("INSERT OR IGNORE INTO outputs VALUES (?, ?)", rows)

    def _check_all(self, paths: Iterable[Path], overwrite: bool) -> None:
        existing = []
        for path in paths:
            self._check_name(path)
            if not overwrite and path.exists() and path.stat().st_size:
                existing.append(path)
        if existing and (foreign := self._first_foreign(existing)):
            raise TruemarkError(
                f"{foreign} exists, and nothing shows it to be {self.kind} just as Truemark wrote "
                "it. Choose another name.",
                OVERWRITE,
            )

    def _check_name(self, path: Path) -> None:
        place = path.resolve()
        in_store = any(
            folder.name.lower() == LABELS_FOLDER and folder.with_name(STUDY_FILE).is_file()
            for folder in place.parents
        )
        if in_store or place.name.lower() == STUDY_FILE:
            raise TruemarkError(f"{path} is where a study keeps its own files; choose another.")
        if path.is_dir():
            raise TruemarkError(f"{path} is a folder; give the name of a file.")
        if path.suffix.lower() not in self.suffixes:
            raise TruemarkError(f"{path}: the file to write must end in {self.suffixes[0]}.")

    def _first_foreign(self, paths: list[Path]) -> Path | None:
        question = "SELECT 1 FROM outputs WHERE digest = ? AND kind = ?"
        with _own_outputs() as known:
            for path in paths:
                if not known.execute(question, (_digest(path), self.kind)).fetchone():
                    return path
            return None
        return paths[0]


def check_parent(path: Path) -> None:
    """Refuse a new file or folder in a folder that is not there, which is more often a slip."""
    if not path.absolute().parent.is_dir():
        raise TruemarkError(f"Cannot write {path}: there is no folder {path.parent}.")


def _write(path: Path, content: Content, more_follow: bool) -> bytes:
    digest = hashlib.sha256()
    with whole_file(path, more_follow=more_follow) as stream:
        for piece in content:
            data = piece.encode(errors="backslashreplace") if isinstance(piece, str) else piece
            digest.update(data)
            stream.write(data)
    return digest.digest()


def _digest(path: Path) -> bytes:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").digest()


@contextmanager
def _own_outputs() -> Iterator[sqlite3.Connection]:
    """The digests of what we wrote. Where the cache is of no use, no file is known to be ours."""
    try:
        known = _database(user_cache_path("truemark", ensure_exists=True) / "outputs-1.sqlite")
    except (OSError, sqlite3.Error):
        known = _database(":memory:")
    with closing(known), suppress(sqlite3.Error):
        yield known
        known.commit()


def _database(path: FilePath) -> sqlite3.Connection:
    known = sqlite3.connect(path)
    known.execute("PRAGMA synchronous = OFF")
    known.execute("CREATE TABLE IF NOT EXISTS outputs (digest, kind, PRIMARY KEY (digest, kind))")
    return known
