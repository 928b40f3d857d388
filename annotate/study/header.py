"""The file that makes a folder a study: its id, and where this copy's images are."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from aam.errors import Remedy, TruemarkError
from aam.files import write_file
from aam.outputs import STUDY_FILE
from annotate.study.store.layout import STUDY_FORMAT


class Header(NamedTuple):
    """The image folder is not a record: a merge must not bring another copy's."""

    id: str
    images: tuple[str, ...]
    """Places to look for the image folder, from the study's own."""


def is_study(folder: Path) -> bool:
    """Whether the folder holds a study."""
    return (folder / STUDY_FILE).is_file()


def write_header(folder: Path, study_id: str, root: Path | None) -> None:
    """Write the header, with `root` as the image folder."""
    places = []
    if root is not None:
        root, home = root.resolve(), folder.resolve()
        if root.anchor == home.anchor:
            places.append(Path(os.path.relpath(root, home)).as_posix())
        if not root.is_relative_to(home):
            # Second choice, for when the study moves and its images stay.
            places.append(root.as_posix())
    header = {"format": STUDY_FORMAT.name, "version": STUDY_FORMAT.version, "id": study_id}
    text = json.dumps(header | {"images": places}, indent=2)
    write_file(folder / STUDY_FILE, f"{text}\n".encode())


def read_header(folder: Path) -> Header:
    """The header, or an error that says why this is no study."""
    path = folder / STUDY_FILE
    if not path.is_file():
        cause = f"it has no {STUDY_FILE}" if folder.exists() else "there is no such folder"
        raise TruemarkError(
            f"{folder} is not a study: {cause}.", Remedy("To make one", command="new")
        )
    try:
        header = json.loads(path.read_bytes())
        STUDY_FORMAT.check(path, header["format"], header["version"])
        return Header(header["id"], tuple(header["images"]))
    except (ValueError, KeyError, TypeError) as error:
        raise TruemarkError(f"{path} is damaged ({error}); copy it again from a backup.") from error
