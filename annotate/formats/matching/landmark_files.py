"""From the files and folders that a user names to their records."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from aam.errors import Caveat, Remedy, TruemarkError
from aam.files import FilePath
from aam.progress import Progress, silent
from annotate.formats import FORMATS, SUFFIXES
from annotate.formats.parsing.contents import Contents, fault
from annotate.formats.parsing.read_options import ReadOptions
from annotate.formats.parsing.source import Source
from annotate.text.decoding import read_text
from annotate.text.wording import counted, listed

Paths = FilePath | Iterable[FilePath]
"""Landmark files and folders of them, or just one."""

_NOT_READ = {
    (".h5", ".hdf5", ".pickle", ".pkl"): (
        "landmarks are not read from this sort of file. DeepLabCut's .h5 holds pickles, which "
        "are unsafe to open: use the CSV beside it"
    ),
    (".xlsx", ".xls", ".ods"): "workbooks are not read; save the sheet as CSV",
}


@dataclass(frozen=True)
class LandmarkFile:
    path: Path
    format: str
    contents: Contents
    set_name: str
    """The name of the file, or of the folder that it was found in."""


def path_list(paths: Paths) -> list[Path]:
    """Each of the paths once, in order."""
    several = [paths] if isinstance(paths, str | os.PathLike) else paths
    if not (listed_paths := list(dict.fromkeys(map(Path, several)))):
        raise TruemarkError("No landmark file was given.")
    return listed_paths


def read_files(
    paths: Paths, options: ReadOptions, progress: Progress
) -> tuple[list[LandmarkFile], list[str]]:
    """The files in order, and notes on those in folders that were passed over."""
    files: list[LandmarkFile] = []
    notes: list[str] = []
    for path in path_list(paths):
        if not path.is_dir():
            files.append(_read_file(path, options, progress))
            continue
        found, passed = _read_folder(path, options, progress)
        files += found
        if passed:
            text = f"{path}: passed over {counted(len(passed), 'file')}: {listed(passed)}."
            notes.append(Caveat("files-passed-over", text, about=passed))
    return files, notes


def format_of(source: Source) -> str | None:
    return next((name for name, one in FORMATS.items() if one.module.recognises(source)), None)


def recognised_format(path: Path) -> str | None:
    try:
        return format_of(Source(path, read_text(path), "", ReadOptions(), silent))
    except TruemarkError:
        return None


def _read_file(path: Path, options: ReadOptions, progress: Progress) -> LandmarkFile:
    for suffixes, cause in _NOT_READ.items():
        if path.suffix.lower() in suffixes:
            raise fault(path, "", cause)
    source = Source(path, read_text(path), options.image or path.stem, options, progress)
    if not source.start:
        raise fault(path, "", "the file is empty")
    name = options.format or format_of(source)
    if name is None:
        cause = (
            f"no landmarks were recognised in it (it begins {source.start[:60]!r}). A table needs "
            "the columns image, landmark, x and y, or image, x1, y1, x2 and so on"
        )
        raise fault(path, "", cause, Remedy(f"If it is one of {', '.join(FORMATS)}", "format"))
    contents = FORMATS[name].module.read(source)
    # Files of one image each, as a shell lists them, are a set just as their folder is.
    per_image = {record.image for record in contents.records} == {source.image}
    set_name = path.resolve().parent.name if per_image and not options.image else path.stem
    return LandmarkFile(path, name, contents, set_name or path.stem)


def _read_folder(
    folder: Path, options: ReadOptions, progress: Progress
) -> tuple[list[LandmarkFile], list[str]]:
    paths, files, passed = _candidates(folder), [], []
    formats: dict[str, str] = {}
    set_name = folder.resolve().name
    for done, path in enumerate(paths):
        progress(f"Reading {set_name}", done, len(paths))
        relative = path.relative_to(folder)
        source = Source(path, read_text(path), relative.with_suffix("").as_posix(), options, silent)
        name = format_of(source)
        if name is None or options.format not in (None, name):
            passed.append(relative.as_posix())
            continue
        formats.setdefault(name, path.name)
        if len(formats) > 1:
            examples = " and ".join(f"{name} ({file})" for name, file in formats.items())
            cause = f"the folder holds several formats, perhaps of the same points: {examples}"
            raise fault(folder, "", cause, Remedy("To choose one", "format"))
        files.append(LandmarkFile(path, name, FORMATS[name].module.read(source), set_name))
    if not files:
        raise fault(folder, "", "there are no landmark files in this folder")
    return files, passed


def _candidates(folder: Path) -> list[Path]:
    found: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        visible = (name for name in names if not name.startswith((".", "~$")))
        found += (Path(parent, name) for name in visible if name.lower().endswith(SUFFIXES))
    return sorted(found)
