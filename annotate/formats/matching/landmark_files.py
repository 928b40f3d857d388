"""From the files and folders that a user names to their records."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from aam.errors import Caveat, Remedy, TruemarkError
from aam.files import FilePath
from aam.progress import Progress, silent
from annotate.formats import FORMATS, SUFFIXES
from annotate.formats.parsing.contents import Contents, fault
from annotate.formats.parsing.format import WORKBOOK_SUFFIXES
from annotate.formats.parsing.read_options import ReadOptions
from annotate.formats.parsing.source import Source
from annotate.formats.parsing.workbook import workbook_sheets
from annotate.text.decoding import decode
from annotate.text.wording import counted, listed

Paths = FilePath | Iterable[FilePath]
"""Landmark files and folders of them, or just one."""

_BINARY_SUFFIXES = (".npy", ".npz", ".roi", ".zip")
_VAGUE_FORMATS = ("wide", "imagej")
"""They take nearly any table of numbers, so that their word never overrules the user's."""
_FROM_SLEAP = (
    "SLEAP's files hold frames of videos, and are not read. Convert the project to COCO keypoints "
    "with its images, as sleap-io does"
)
_NOT_READ = {
    (".h5", ".hdf5", ".pickle", ".pkl"): (
        "landmarks are not read from this sort of file. DeepLabCut's .h5 holds pickles, which "
        "are unsafe to open: use the CSV beside it"
    ),
    (".slp",): _FROM_SLEAP,
    (".mat", ".rds", ".rdata", ".morphoj"): "this sort of file is not read; export a table from it",
}


@dataclass(frozen=True)
class LandmarkFile:
    path: Path
    format: str
    contents: Contents
    set_name: str
    """The name of the file, or of the folder that it was found in."""
    note: str = ""
    """On its encoding or its sheet."""


def path_list(paths: Paths) -> list[Path]:
    """Each of the paths once, in order."""
    several = [paths] if isinstance(paths, str | os.PathLike) else paths
    if not (listed_paths := list(dict.fromkeys(map(Path, several)))):
        raise TruemarkError("No landmark file was given.")
    return listed_paths


def read_files(
    paths: Paths, options: ReadOptions, progress: Progress, template: Sequence[str] = ()
) -> tuple[list[LandmarkFile], list[str]]:
    """The files in order, and notes on those in folders that were passed over."""
    files: list[LandmarkFile] = []
    notes: list[str] = []
    for path in path_list(paths):
        if not path.is_dir():
            files.append(
                _read_file(
                    Source(path, "", options.image or path.stem, options, progress, template)
                )
            )
            continue
        found, passed = _read_folder(path, options, progress, template)
        files += found
        if passed:
            text = f"{path}: passed over {counted(len(passed), 'file')}: {listed(passed)}."
            notes.append(Caveat("files-passed-over", text, about=passed))
    return files, notes


def alike_runs(files: Iterable[LandmarkFile]) -> list[list[LandmarkFile]]:
    """Neighbours of one set and convention, such as a folder's, which are worked on together."""
    convention = attrgetter(
        *(f.name for f in fields(Contents) if f.name not in ("records", "notes"))
    )
    runs = groupby(files, lambda file: (file.set_name, file.format, convention(file.contents)))
    return [list(run) for _, run in runs]


def recognised_format(path: Path) -> str | None:
    """The name of a file's format; None if it has none, or cannot be read."""
    try:
        source, _ = _loaded(Source(path, "", "", ReadOptions(), silent))
        return _format_of(source)
    except TruemarkError:
        return None


def _format_of(source: Source) -> str | None:
    if "frame_idx" in source.start[:200] and re.search(r"\binstance\.score\b", source.start):
        raise fault(source.path, "", _FROM_SLEAP)
    return next((name for name, one in FORMATS.items() if one.module.recognises(source)), None)


def _loaded(source: Source) -> tuple[Source, str]:
    """The source with its text, and a note on how that was got."""
    if source.suffix in _BINARY_SUFFIXES:
        return source, ""
    if source.suffix in WORKBOOK_SUFFIXES:
        return _chosen_sheet(source)
    text, encoding = decode(source.path, source.options.encoding)
    note = ""
    if not source.options.encoding and encoding.lower() not in ("utf-8", "ascii"):
        word = re.search(r"\w{0,20}[^\x00-\x7f]\S{0,20}", text[:100_000])
        example = f", which gives '{re.split('[,;]', word[0])[0]}'" if word else ""
        other = Remedy("For another, such as cp1250 or shift-jis", "encoding")
        note = Caveat("assumed-encoding", f"The text is taken as {encoding}{example}.", other)
    return replace(source, text=text), note


def _chosen_sheet(source: Source) -> tuple[Source, str]:
    sheets, wanted = workbook_sheets(source.path), source.options.sheet
    options = replace(source.options, separator="tab", decimal=None)
    sources = {name: replace(source, text=text, options=options) for name, text in sheets.items()}
    if wanted is None:
        names = [name for name, one in sources.items() if _format_of(one)] or list(sheets)[:1]
    else:
        names = [name for name in sheets if name.casefold() == wanted.casefold()]
    if sheets and len(names) != 1:
        cause = f"the landmarks could be on any of the sheets {listed(names or list(sheets))}"
        raise fault(source.path, "", cause, Remedy("To choose one", "sheet"))
    if len(sheets) > 1:
        return sources[names[0]], f"Read the sheet '{names[0]}'."
    return next(iter(sources.values()), source), ""


def _read_file(source: Source) -> LandmarkFile:
    path, options = source.path, source.options
    for suffixes, cause in _NOT_READ.items():
        if source.suffix in suffixes:
            raise fault(path, "", cause)
    if not path.is_file():
        raise fault(path, "", "there is no such file or folder")
    source, note = _loaded(source)
    name = _chosen_format(source)
    contents = FORMATS[name].module.read(source)
    # Files of one image each, as a shell lists them, are a set just as their folder is.
    per_image = all(record.image == source.image for record in contents.records)
    set_name = path.resolve().parent.name if per_image and not options.image else path.stem
    return LandmarkFile(path, name, contents, set_name or path.stem, note)


def _chosen_format(source: Source) -> str:
    asked = source.options.format or ("wide" if source.options.columns else None)
    if not source.start and source.suffix not in _BINARY_SUFFIXES:
        raise fault(source.path, "", "the file is empty")
    if asked and FORMATS[asked].module.recognises(source):
        return asked
    found = _format_of(source)
    if asked and found and found not in _VAGUE_FORMATS:
        cause = f"this is {FORMATS[found].title}, and would be misread as {FORMATS[asked].title}"
        raise fault(source.path, "", cause)
    if not (name := asked or found):
        cause = (
            f"no landmarks were recognised in it (it begins {source.start[:60]!r}). A table needs "
            "the columns image, landmark, x and y, or image, x1, y1, x2 and so on"
        )
        raise fault(source.path, "", cause, Remedy("If a row holds a whole shape", "columns"))
    return name


def _read_folder(
    folder: Path, options: ReadOptions, progress: Progress, template: Sequence[str]
) -> tuple[list[LandmarkFile], list[str]]:
    paths, files, passed = _candidates(folder), [], []
    formats: dict[str, str] = {}
    set_name = folder.resolve().name
    for done, path in enumerate(paths):
        progress(f"Reading {set_name}", done, len(paths))
        relative = path.relative_to(folder)
        image = relative.with_suffix("").as_posix()
        source, note = _loaded(Source(path, "", image, options, silent, template))
        name = _format_of(source)
        if name is None or options.format not in (None, name):
            passed.append(relative.as_posix())
            continue
        formats.setdefault(name, path.name)
        if len(formats) > 1:
            examples = " and ".join(f"{name} ({file})" for name, file in formats.items())
            cause = f"the folder holds several formats, perhaps of the same points: {examples}"
            raise fault(folder, "", cause, Remedy("To choose one", "format"))
        files.append(LandmarkFile(path, name, FORMATS[name].module.read(source), set_name, note))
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
