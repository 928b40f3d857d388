"""What to export, and how."""

# ruff: noqa: RUF009 (`option` gives a dataclass field)

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from aam.errors import Remedy, TruemarkError
from aam.options import check_options
from annotate.formats.parsing.read_options import (
    Exif,
    Kind,
    Name,
    Pixels,
    ProtocolName,
    Round,
    WrittenFormat,
    option,
)


@dataclass(frozen=True)
class ExportOptions:
    """What `export_study` writes. By default, every labelling, in the format that the suffix means.

    Parameters
    ----------
    format : str, optional
        A key of ``annotate.formats.FORMATS`` that can be written, such as ``"wide"``.
    protocol : {"fair", "mercier"}
        How the ground truth is estimated.
    mean : bool
        Each image's final shape instead of its labellings.
    only : path or list of str, optional
        The names of the images, or a text file that lists them.
    rater, round, kind : optional
        Only such labellings.
    image_height : int, optional
        For TPS: the height in pixels of images that are not there.
    y_axis : {"up", "down"}
        For TPS: down leaves y as it is.
    overwrite : bool
        Replace files that are not earlier exports of the same kind.
    exif : {"applied", "ignored"}, optional
        What the reading program does with a photograph's EXIF orientation.
    by_subject : bool
        With `mean`: one aligned mean for the photographs of each subject.
    anonymous : bool
        Replace the names of raters, images and subjects, and leave out the metadata.

    Examples
    --------
    >>> ExportOptions(format="wide", kind="Manual").kind
    'manual'
    """

    format: WrittenFormat | None = option("The format, if OUT's suffix does not say.")
    protocol: ProtocolName = option("How the ground truth is estimated.", "fair")
    mean: bool = option("Each image's final shape instead of its labellings.", False)
    only: Path | list[str] | None = option("A file that lists the images to export.")
    rater: Name = option("Only this rater's labellings.")
    round: Round = option("Only this round.")
    kind: Kind | None = option("Only this kind.")
    image_height: Pixels = option("For TPS: the height of images that are not there.")
    y_axis: Literal["up", "down"] = option("For TPS: down leaves y as it is.", "up")
    overwrite: bool = option("Replace a file that is not an earlier result of this kind.", False)
    exif: Exif | None = option("ignored: write points on the stored pixels of turned photographs.")
    by_subject: bool = option("Of the final shapes: one aligned mean for each subject.", False)
    anonymous: bool = option(
        "Replace the names of raters, images and subjects, and leave out the metadata.", False
    )

    def __post_init__(self) -> None:
        check_options(self)
        if self.by_subject and not self.mean:
            cause = "A subject's mean is taken over the final shapes of its photographs."
            raise TruemarkError(cause, Remedy("To export those", "mean", True))
