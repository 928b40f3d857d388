"""Finding the image files in a folder, and saying which files were passed over."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from aam.errors import Caveat
from aam.outputs import LABELS_FOLDER, STUDY_FILE
from annotate.images.pixels import is_image_file
from annotate.text.wording import counted, listed, readable

_SYSTEM_FILES = ("thumbs.db", "desktop.ini")


class Listing(NamedTuple):
    """Paths from a folder, with forward slashes, in name order."""

    images: list[str]
    others: list[str]
    """The other files, broken links and folders that cannot be opened; hidden ones apart."""

    def caveats(self) -> Iterator[Caveat]:
        """One caveat on the others, if there are any."""
        if names := list(map(readable, self.others)):
            text = f"Passed over {counted(len(names), 'file')} of other kinds: {listed(names)}."
            yield Caveat("not-images", text, about=names)


def image_files(root: Path) -> Listing:
    """What is in a folder and its subfolders, linked ones too."""
    images, others, visited = [], [], set()

    def relative(path: str) -> str:
        return Path(os.path.relpath(path, root)).as_posix()

    def unreadable(error: OSError) -> None:
        others.append(relative(error.filename))

    for parent, folders, files in os.walk(root, onerror=unreadable, followlinks=True):
        place = Path(parent).resolve()
        # A link may lead round in a circle, or out to a folder that holds this one.
        if place in visited or place in root.resolve().parents:
            folders.clear()
            continue
        visited.add(place)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        if STUDY_FILE in files:
            folders[:] = [name for name in folders if name != LABELS_FOLDER]
            files = [name for name in files if not name.startswith((STUDY_FILE, "reference-"))]
        start = "" if parent == str(root) else f"{relative(parent)}/"
        for name in (name for name in files if not name.startswith(".")):
            if is_image_file(Path(parent, name)):
                images.append(start + name)
            elif name.lower() not in _SYSTEM_FILES:
                others.append(start + name)
    return Listing(sorted(images, key=lambda name: name.split("/")), sorted(others))
