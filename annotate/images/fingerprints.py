"""Recognising image files by their content, without reading the same file twice."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from platformdirs import user_cache_path

from aam.errors import TruemarkError
from aam.files import write_file
from aam.progress import Progress, silent
from aam.threads import cores, in_threads
from annotate.images.boxes import Box, Cutout
from annotate.images.frames import frame_name, once_per_file, split_frame
from annotate.images.pixels import (
    file_digest,
    frames_of,
    load_image,
    part_digest,
    pixel_digest,
    read_image_header,
)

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

    def of_box(self, box: Box) -> "Fingerprint":
        """A box's own, alike in every copy of the image. The size stays the frame's."""
        digest, pixels = (part_digest(digest, tuple(box)) for digest in self.digests)
        return self._replace(digest=digest, pixels=pixels)


class FoundImages(NamedTuple):
    """What is in some files, each by the name of a file or of a frame."""

    marks: dict[str, Fingerprint]
    unreadable: dict[str, str]
    """Why it has no fingerprint."""
    orientations: dict[str, int]
    spacings: dict[str, tuple[float, bool]]
    """Millimetres per pixel where the file says, and whether those are the detector's."""


class _Frame(NamedTuple):
    mark: Fingerprint
    orientation: int
    spacing: tuple[float, bool] | None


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


def read_cutout(path: Path, box: Box | None = None, mark: Fingerprint | None = None) -> Cutout:
    """The pixels of a file or a frame, or of a box in it, unless they are no longer `mark`'s."""
    window = read_image_header(path).window
    decoded = _Decoded(path) if box is None else _decoded_once(path)
    if mark and decoded.digest != mark.digest and decoded.pixel_digest != mark.pixels:
        raise TruemarkError(f"The image {path.name} has changed since it was added to the study.")
    return Cutout.of(decoded.pixels, box, window)


class _Decoded:
    def __init__(self, path: Path) -> None:
        self._path, self.pixels = path, load_image(path)

    @cached_property
    def digest(self) -> str:
        return file_digest(self._path)

    @cached_property
    def pixel_digest(self) -> str:
        return pixel_digest(self.pixels)


# The boxes of a photograph come one after another.
_decoded_once = once_per_file(kept=2)(_Decoded)


def fingerprint(path: Path, known: Mapping[str, Fingerprint]) -> Fingerprint:
    """`known` holds fingerprints by file digest, and saves decoding those files."""
    digest = file_digest(path)
    if digest in known:
        return known[digest]
    pixels = load_image(path)
    return Fingerprint(digest, pixel_digest(pixels), pixels.shape[1], pixels.shape[0])


def fingerprint_files(
    root: Path, names: Sequence[str], known: Iterable[Fingerprint] = (), progress: Progress = silent
) -> FoundImages:
    """The fingerprints of the images in files under a folder, and why any cannot be read.

    A stack, or any frame of it, gives all its frames. Files that are not there are left out.
    Results are remembered by size and time of change, in the user's cache and not in the study,
    because those times differ between copies.
    """
    cache_name = hashlib.sha256(os.fsencode(root.resolve())).hexdigest()[:24]
    cache_path = user_cache_path("truemark") / f"fingerprints-3-{cache_name}.json"
    cache: dict[str, list[Any]] = {}
    with suppress(OSError, ValueError):
        cache = json.loads(cache_path.read_bytes())

    stamps = _stamps(root, names)
    stale = [file for file, stamp in stamps.items() if cache.get(file, [None])[0] != stamp]
    fresh = _read_files(root, stale, {mark.digest: mark for mark in known}, progress)
    if whole := [file for file in stale if not any(isinstance(x, str) for x in fresh[file])]:
        cache |= {file: [stamps[file], fresh[file]] for file in whole}
        with suppress(OSError, TruemarkError):
            cache_path.parent.mkdir(parents=True, exist_ok=True)
            write_file(cache_path, json.dumps(cache).encode())

    found = FoundImages({}, {}, {}, {})
    for file in stamps:
        frames = fresh[file] if file in fresh else cache[file][1]
        for number, result in enumerate(frames, 1):
            name = frame_name(file, number, len(frames))
            if isinstance(result, str):
                found.unreadable[name] = result
            else:
                mark, found.orientations[name], spacing = result
                found.marks[name] = Fingerprint(*mark)
                if spacing:
                    found.spacings[name] = spacing
    return found


def _stamps(root: Path, names: Iterable[str]) -> dict[str, list[int]]:
    """By file: the one of that name, or else the stack of which the name is a frame."""
    stamps = {}
    for name in names:
        for file in (name, split_frame(name)[0]):
            with suppress(OSError):
                status = os.stat(f"{root}/{file}")  # noqa: PTH116 (a Path costs more than the stat)
                stamps[file] = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
                break
    return stamps


def _read_files(
    root: Path, files: Sequence[str], known: Mapping[str, Fingerprint], progress: Progress
) -> dict[str, list[_Frame | str]]:
    """For each frame of each file, its fingerprint or the reason that it has none."""

    results: dict[str, list[_Frame | str]] = {file: [] for file in files}
    total = len(files)

    # Listed only as they are needed, while what was parsed to count them is still remembered.
    def frames() -> Iterator[tuple[str, Path]]:
        nonlocal total
        for file in files:
            try:
                paths = frames_of(root / file)
            except TruemarkError as error:
                paths = []
                results[file].append(str(error))
            total += len(paths) - 1
            yield from ((file, path) for path in paths)

    def read(frame: tuple[str, Path]) -> tuple[str, _Frame | str]:
        file, path = frame
        try:
            mark, header = fingerprint(path, known), read_image_header(path)
        except TruemarkError as error:
            return file, str(error)
        spacing = (header.mm_per_pixel, header.at_detector) if header.mm_per_pixel else None
        return file, _Frame(mark, header.orientation, spacing)

    for done, (file, result) in enumerate(in_threads(read, frames(), min(cores(), 8))):
        progress("Checking images", done, total)
        results[file].append(result)
    return results
