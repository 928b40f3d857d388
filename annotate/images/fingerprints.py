"""Recognising image files by their content, without reading the same file twice."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from platformdirs import user_cache_path

from aam.arrays import Array
from aam.errors import TruemarkError
from aam.files import write_file
from aam.progress import Progress, silent
from aam.threads import cores, in_threads
from annotate.images.pixels import file_digest, load_image, pixel_digest

T = TypeVar("T")


class Fingerprint(NamedTuple):
    """What an image is known by, whatever its file is called."""

    digest: str
    """Of the file. Needed beside `pixels`, as JPEG decoders differ from machine to machine."""
    pixels: str
    """Of the upright pixels. Needed beside `digest`, as editing a tag changes the file."""
    width: int
    height: int

    @property
    def digests(self) -> tuple[str, str]:
        return self.digest, self.pixels

    def matches(self, other: "Fingerprint | None") -> bool:
        """Whether both are of one image."""
        return other is not None and (self.digest == other.digest or self.pixels == other.pixels)


class ByContent(Generic[T]):
    """Finds things by their image's fingerprint. Of several, the first one added is found."""

    def __init__(self, things: Iterable[tuple[T, Fingerprint | None]] = ()) -> None:
        self._by_digest: dict[str, T] = {}
        for thing, mark in things:
            self.add(thing, mark)

    def add(self, thing: T, mark: Fingerprint | None) -> None:
        """Make `thing` findable."""
        for digest in mark.digests if mark else ():
            self._by_digest.setdefault(digest, thing)

    def find(self, mark: Fingerprint | None) -> T | None:
        """The thing whose image this is, if any."""
        if mark is None:
            return None
        return self._by_digest.get(mark.digest) or self._by_digest.get(mark.pixels)


def checked_pixels(path: Path, mark: Fingerprint | None) -> Array:
    """A file's pixels, unless they are no longer those of this fingerprint."""
    pixels = load_image(path)
    if mark and file_digest(path) != mark.digest and pixel_digest(pixels) != mark.pixels:
        raise TruemarkError(f"The image {path.name} has changed since it was added to the study.")
    return pixels


def fingerprint(path: Path, known: Mapping[str, Fingerprint]) -> Fingerprint:
    """`known` holds fingerprints by file digest, and saves decoding those files."""
    digest = file_digest(path)
    if digest in known:
        return known[digest]
    pixels = load_image(path)
    return Fingerprint(digest, pixel_digest(pixels), pixels.shape[1], pixels.shape[0])


def fingerprint_files(
    root: Path, names: Sequence[str], known: Iterable[Fingerprint] = (), progress: Progress = silent
) -> tuple[dict[str, Fingerprint], dict[str, str]]:
    """The fingerprints of files under a folder, and the reason for each unreadable one.

    Files that are not there are in neither. Results are remembered by size and time of change, in
    the user's cache and not in the study, because those times differ between copies.
    """
    cache_name = hashlib.sha256(os.fsencode(root.resolve())).hexdigest()[:24]
    cache_path = user_cache_path("truemark") / f"fingerprints-1-{cache_name}.json"
    cache: dict[str, list[Any]] = {}
    with suppress(OSError, ValueError):
        cache = json.loads(cache_path.read_bytes())

    stamps = {}
    for name in names:
        with suppress(OSError):
            status = os.stat(f"{root}/{name}")  # noqa: PTH116 (a Path for each costs more than the stat)
            stamps[name] = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    stale = [name for name, stamp in stamps.items() if cache.get(name, [None])[0] != stamp]

    unreadable = {}
    by_digest = {mark.digest: mark for mark in known}

    def read(name: str) -> Fingerprint | str:
        try:
            return fingerprint(root / name, by_digest)
        except TruemarkError as error:
            return str(error)

    results = in_threads(read, stale, min(cores(), 8))
    for done, name in enumerate(stale):
        progress("Checking images", done, len(stale))
        if isinstance(result := next(results), str):
            unreadable[name] = result
        else:
            cache[name] = [stamps[name], result]
    if len(stale) > len(unreadable):
        with suppress(OSError, TruemarkError):
            cache_path.parent.mkdir(parents=True, exist_ok=True)
            write_file(cache_path, json.dumps(cache).encode())
    return {n: Fingerprint(*cache[n][1]) for n in stamps if n not in unreadable}, unreadable
