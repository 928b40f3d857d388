"""Labellings to the files of any format, with a note on whatever the format cannot hold."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from aam.errors import Caveat, Remedy, TruemarkError
from aam.files import FilePath
from aam.outputs import Output, check_parent
from aam.progress import Progress, silent
from annotate.exchange.export_options import ExportOptions
from annotate.formats import FORMATS, Format
from annotate.geometry.curves import sliders
from annotate.images.orientation import UPRIGHT, stored_size, to_stored
from annotate.labels import Labels, State
from annotate.text.spreadsheet import table_lines
from annotate.text.wording import counted, listed

_SILENT_SUFFIXES = ("", ".txt", ".dat", ".out")
"""These say nothing of a text file's format, so any may be written under them."""
_SLIDERS = Output("a table of sliders", (".csv",))


def write_labels(
    labels: Labels,
    out: FilePath,
    options: ExportOptions | None = None,
    progress: Progress = silent,
    kind: str = "",
) -> list[str]:
    """Write labellings in any format, and return notes. `kind` names the `Output`, if no export."""
    out, options = Path(out), options or ExportOptions()
    chosen = format_for(out, options.format)
    writer, title = chosen.module.WRITER, chosen.title
    notes = list(_losses(labels, chosen))
    if not writer.marks_unfinished:
        labels = labels.take(labels.finished)
        if not len(labels):
            raise TruemarkError("There are no finished labellings to write.")
    labels = _turned(labels, chosen, options, notes)
    if writer.y_up and options.y_axis == "up":
        labels = _with_y_up(labels, options.image_height)
    if writer.needs_size and not (size := labels.size[labels.image, 0]).all():
        image = labels.images[labels.image[size.argmin()]]
        raise TruemarkError(f"{title} holds fractions of an image's size, and '{image}' has none.")

    files, noun = writer.files(labels, out), "mean shape" if options.mean else "labelling"
    suffixes = tuple({path.suffix.lower() for path in files})
    check_parent(out)
    tables = {out.with_name(f"{out.stem}-sliders.csv"): _sliders(labels)} if labels.curves else {}
    for path in tables:
        _SLIDERS.check(path, options.overwrite)
    Output(kind or f"{noun}s in {title}", suffixes).write_all(files, options.overwrite, progress)
    _SLIDERS.write_all(tables, options.overwrite)
    notes += (f"Which points slide is in {path}, as geomorph's `curves`." for path in tables)
    if others := [path for path in out.rglob("*") if path.suffix in suffixes and path not in files]:
        names = sorted(path.relative_to(out).as_posix() for path in others)
        text = f"{out} also holds files that are no part of this export: {listed(names)}."
        notes.append(Caveat("other-files", text, about=names))
    where = " and ".join(map(str, files))
    if len(files) > 2:
        place = out if out.is_dir() else listed(list(map(str, files)), 2)
        where = f"{len(files):,} files ({place})"
    wrote = f"Wrote {counted(len(labels), noun)} as {title} to {where}."
    return [*notes, *writer.caveats(labels), *filter(None, [writer.note]), wrote]


def format_for(out: Path, name: str | None) -> Format:
    """The format that is asked for, or else that the suffix means. The suffix may not lie."""
    suffix, written = out.suffix.lower(), [one for one in FORMATS.values() if one.written_as]
    meant = [FORMATS[name]] if name else [one for one in written if one.written_as == suffix]
    if not meant:
        suffixes = ", ".join(dict.fromkeys(one.written_as for one in written))
        raise TruemarkError(
            f"Cannot tell which format {out} should have. End it in .h5 or {suffixes}."
        )
    if out.name in ("", ".."):
        raise TruemarkError(f"An export needs a name of its own, such as {out / 'landmarks'}.")
    if suffix not in (meant[0].written_as, *_SILENT_SUFFIXES):
        raise TruemarkError(f"{out}: {meant[0].title} must end in {meant[0].written_as}.")
    return meant[0]


def _sliders(labels: Labels) -> Iterator[str]:
    return table_lines([("before", "slide", "after"), *sliders(labels.curves).tolist()])


def _losses(labels: Labels, chosen: Format) -> Iterator[str]:
    writer, title = chosen.module.WRITER, chosen.title
    if not (writer.marks_unfinished or labels.finished.all()):
        unfinished = counted(int((~labels.finished).sum()), "unfinished labelling")
        yield Caveat("unfinished", f"Left out {unfinished}, which only long CSV can mark as such.")
    if (labels.state == State.OCCLUDED).any() and not writer.marks_occluded:
        yield Caveat(
            "occluded", f"Occluded points are written as placed: {title} cannot mark them."
        )
    if labels.metadata and not writer.keeps_metadata:
        text = f"{title} has no room for the metadata; long CSV, wide CSV and TPS have."
        yield Caveat("metadata-left-out", text, about=labels.metadata)


def _turned(labels: Labels, chosen: Format, options: ExportOptions, notes: list[str]) -> Labels:
    """On the stored pixels of turned photographs, for readers that ignore the orientation."""
    usual = chosen.module.WRITER.exif
    exif = options.exif or usual
    if exif == "applied" and usual != "ignored":
        return labels
    orientation = np.array([labels.turned.get(name, UPRIGHT) for name in labels.images])
    images = np.unique(labels.image)
    if not (names := [labels.images[image] for image in images[orientation[images] != UPRIGHT]]):
        return labels
    text = f"An EXIF orientation turns {listed(names, 3)}. The points are on the"
    remedies = []
    if exif is None:
        remedies.append(Remedy("For a program that ignores it", "exif", "ignored"))
    elif exif != usual:
        # Nothing in the file says so.
        remedies.append(Remedy("To read them back", "exif", exif, command="import"))
    if exif != "ignored":
        notes.append(Caveat("exif", f"{text} upright pictures.", *remedies, about=names))
        return labels
    notes.append(Caveat("exif", f"{text} pixels as they are stored.", *remedies, about=names))
    points = to_stored(labels.points, labels.size[labels.image], orientation[labels.image])
    return replace(labels, points=points, size=stored_size(labels.size, orientation))


def _with_y_up(labels: Labels, image_height: int | None) -> Labels:
    height = labels.size[labels.image, 1]
    height = np.where(height > 0, height, image_height or 0)
    if (height <= 0).any():
        raise TruemarkError(
            "This format counts y up from the bottom, and the height of "
            f"'{labels.images[labels.image[height.argmin()]]}' is unknown.",
            Remedy("To go without the image", "image_height"),
            Remedy("To leave y as it is", "y_axis", "down"),
        )
    points = np.stack([labels.points[..., 0], height[:, None] - labels.points[..., 1]], -1)
    return replace(labels, points=points)
