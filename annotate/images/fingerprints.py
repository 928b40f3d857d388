"""Recognising image files by their content, without reading the same file twice."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from platformdirs import user_cache_path

from aam.errors import TruemarkError
from aam.files import write_file
from aam.progress import Progress, silent
from aam.threads import cores, in_threads
from annotate.images.pixels import file_digest, load_image, pixel_digest


class Fingerprint(NamedTuple):
    digest: str
    """Of the file. Needed beside `pixels`, as JPEG decoders differ from machine to machine."""
    pixels: str
    """Of the upright pixels. Needed beside `digest`, as editing a tag changes the file."""
    width: int
    height: int

    def matches(self, other: "Fingerprint") -> bool:
        return self.digest == other.digest or self.pixels == other.pixels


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
