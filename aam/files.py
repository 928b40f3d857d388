"""Writing files whole or not at all, and the versioned HDF5 that every file of ours is."""

import errno
import io
import os
import secrets
import shutil
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from aam.errors import TruemarkError

FilePath = str | os.PathLike[str]

_UNSUPPORTED = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOTTY)


@dataclass(frozen=True)
class FileFormat:
    name: str
    version: int

    def describes(self, path: Path) -> bool:
        """Whether the file is HDF5 of this format, in any version."""
        try:
            with h5py.File(path, "r", locking=False) as file:
                return str(file.attrs.get("format")) == self.name
        except OSError:
            return False

    def check(self, path: Path, name: object, version: object) -> None:
        """Refuse a file that declares another format, or a version that we cannot read."""
        if not isinstance(name, str) or not name.startswith("truemark-"):
            raise TruemarkError(f"{path} was not written by Truemark; expected a {self.name} file.")
        if name != self.name:
            raise TruemarkError(f"{path} is a {name} file, but a {self.name} file is needed here.")
        if not isinstance(version, int | np.integer):
            raise TruemarkError(f"{path} is damaged: it has no format version.")
        if version < 1:
            raise TruemarkError(f"{path} is damaged: there is no format version {version}.")
        if version > self.version:
            raise TruemarkError(
                f"{path} was written by a newer Truemark (format version {version}; "
                f"this one reads up to {self.version}). Upgrade Truemark to open it."
            )


class DamagedFileError(TruemarkError):
    """A file of ours that is cut short or fails its checksums."""


def sync_file(descriptor: int) -> None:
    """Make what was written survive a power cut, as far as the volume is able to."""
    # On macOS, fsync leaves the data in the drive's own cache.
    if sys.platform == "darwin":
        import fcntl

        with _unless_refused():
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    _hand_to_drive(descriptor)


def sync_folder(folder: Path) -> None:
    """The same for a new or renamed entry. Windows and some network shares cannot do this."""
    with _unless_refused(errno.EACCES, errno.EPERM, errno.EBADF):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            sync_file(descriptor)
        finally:
            os.close(descriptor)


def _hand_to_drive(descriptor: int) -> None:
    with _unless_refused():
        os.fsync(descriptor)


@contextmanager
def _unless_refused(*further_refusals: int) -> Iterator[None]:
    """A volume that has no such operation is no failure; a full or a broken one is."""
    try:
        yield
    except OSError as error:
        if error.errno not in (*_UNSUPPORTED, *further_refusals):
            raise


@contextmanager
def whole_file(path: Path, *, more_follow: bool = False) -> Iterator[io.BufferedWriter]:
    """A stream whose content replaces `path` only if the block ends without an error.

    With `more_follow`, the slow part of syncing is left to the last file in the same folder.
    """
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with partial.open("xb") as stream:
            yield stream
            stream.flush()
            sync = _hand_to_drive if more_follow else sync_file
            sync(stream.fileno())
        partial.replace(path)
        if not more_follow:
            sync_folder(path.parent)
    except OSError as error:
        raise TruemarkError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        if os.path.lexists(partial):
            partial.unlink()


def write_file(path: Path, content: bytes | memoryview) -> None:
    with whole_file(path) as stream:
        stream.write(content)


def hdf5_bytes(file_format: FileFormat, fill: Callable[[h5py.File], object]) -> memoryview:
    """The content of an HDF5 file, to which `fill` adds the datasets."""
    # Built in memory: the HDF5 library segfaults when the disk fills under it.
    buffer = io.BytesIO()
    with h5py.File(buffer, "w", libver=("earliest", "v108")) as file:
        file.attrs["format"] = file_format.name
        file.attrs["version"] = file_format.version
        fill(file)
    return buffer.getbuffer()


def put(group: h5py.Group, name: str, values: Any) -> None:
    """Store a checksummed dataset. Text becomes fixed-length UTF-8, which checksums can cover."""
    array = np.asarray(values)
    if array.dtype.kind == "U":
        encoded = np.strings.encode(array, "utf-8", "backslashreplace")
        array = encoded.astype(h5py.string_dtype("utf-8", max(encoded.itemsize, 1)))
    layout = {}
    if array.ndim and array.size:
        rows_per_chunk = min(len(array), max(1, 2**20 // array[:1].nbytes))
        layout = {"chunks": (rows_per_chunk, *array.shape[1:]), "fletcher32": True}
    # Fletcher-32 passes a chunk of zeros, which is just what a half-synced file holds.
    group.create_dataset(name, data=array, **layout).attrs["crc32"] = _checksum(array)


def get(group: h5py.Group, name: str) -> Any:
    """The array that `put` stored."""
    # The low-level calls take a third of the time, and a study may open a thousand files.
    dataset, checksum = h5py.h5d.open(group.id, name.encode()), np.empty((), np.int64)
    stored_type = dataset.get_type()
    array = np.empty(dataset.shape, plain_type(stored_type.encode()))
    dataset.read(h5py.h5s.ALL, h5py.h5s.ALL, array, stored_type)
    h5py.h5a.open(dataset, b"crc32").read(checksum)
    if checksum != _checksum(array):
        raise ValueError(f"{name} fails its checksum")
    if array.dtype.kind != "S":
        return array
    return np.array(list(map(bytes.decode, array.ravel().tolist())), str).reshape(array.shape)


@cache
def plain_type(encoded: bytes) -> np.dtype[Any]:
    """The type of an array for an encoded HDF5 type, if that is plain numbers or text."""
    stored_type = h5py.h5t.decode(encoded)
    if stored_type.dtype.hasobject or stored_type.dtype.itemsize != stored_type.get_size():
        raise ValueError("it holds data that is not plain numbers or text")
    return np.dtype(stored_type.dtype)


def _checksum(array: Any) -> int:
    return zlib.crc32(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)


@contextmanager
def read_hdf5(path: Path, file_format: FileFormat) -> Iterator[h5py.File]:
    if not path.is_file():
        raise TruemarkError(f"{path}: no such file.")
    try:
        with h5py.File(path, "r", locking=False) as file:
            attributes = file.attrs
            file_format.check(path, attributes.get("format"), attributes.get("version"))
            yield file
    except (OSError, KeyError, ValueError, RuntimeError) as error:
        raise DamagedFileError(
            f"{path} is damaged, half copied or not a {file_format.name} file ({error})."
        ) from error


@contextmanager
def removed_on_failure(folder: Path) -> Iterator[None]:
    """If the block fails, leave a new or empty folder as it was. Any other is not touched."""
    is_new = not folder.exists()
    is_empty = folder.is_dir() and not any(folder.iterdir())
    try:
        yield
    except BaseException:
        if is_new:
            shutil.rmtree(folder, ignore_errors=True)
        for made in folder.iterdir() if is_empty else ():
            if made.is_dir():
                shutil.rmtree(made, ignore_errors=True)
            else:
                made.unlink()
        raise
