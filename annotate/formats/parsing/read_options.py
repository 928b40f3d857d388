"""What a landmark file cannot say about itself."""

# ruff: noqa: RUF009 (`option` gives a dataclass field)

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from annotated_types import Interval, Predicate

from aam.options import check_options
from annotate.formats import FORMATS

MAX_ROUND = 1_000_000

if TYPE_CHECKING:
    FormatName = str
    WrittenFormat = str
    ProtocolName = str
else:
    FormatName = Literal[*FORMATS]
    WrittenFormat = Literal[*(name for name, one in FORMATS.items() if one.written_as)]
    ProtocolName = Literal["fair", "mercier"]
Kind = Literal["manual", "assisted", "algorithm"]
Name = Annotated[str | None, Predicate(lambda name: name is None or bool(name.strip()))]
Round = Annotated[int | None, Interval(ge=1, le=MAX_ROUND)]
Pixels = Annotated[int | None, Interval(gt=0, lt=10**9)]
Ratio = Annotated[float | None, Interval(gt=1e-9, lt=1e9)]
Exif = Literal["applied", "ignored"]


def _matching(pattern: str) -> Predicate:
    def is_written_like_the_example(text: str | None) -> bool:
        return text is None or bool(re.fullmatch(pattern, text))

    return Predicate(is_written_like_the_example)


Size = Annotated[str | None, _matching(r"declared|[1-9]\d{0,8}x[1-9]\d{0,8}")]
Span = Annotated[str | None, _matching(r"[1-9]\d{0,5}-[1-9]\d{0,5}")]
Separator = Annotated[str | None, _matching(r"[,;|:\t ]|tab|space|comma|semicolon")]
Numbers = Annotated[str | None, _matching(r"-?\d+(\.\d+)?(,-?\d+(\.\d+)?)*")]


def option(explanation: str, default: Any = None) -> Any:
    """A field from which the command line makes an option, and the window a control."""
    return field(default=default, metadata={"help": explanation})


@dataclass(frozen=True)
class ReadOptions:
    """What a landmark file cannot say about itself. None leaves it to the file and its format.

    Parameters
    ----------
    rater, round, kind : optional
        Fill in what the file leaves out; the file wins. Rounds count from 1, and the kind is
        ``"manual"``, ``"assisted"`` or ``"algorithm"``.
    format : str, optional
        A key of ``annotate.formats.FORMATS``, if the format is not recognised.
    image : str, optional
        The image of a one-image file whose name does not give it.
    object : str, optional
        Which of several objects on an image: ``"mouse"``, ``"2"`` or ``"mouse:2"``.
    y_axis : {"down", "up"}, optional
        Which way y runs in the file. Up is read as height - y.
    origin : {"zero-based", "one-based", "corner"}, optional
        The first pixel's centre is at 0, at 1 or at 0.5.
    swap_xy : bool
        The file gives y before x.
    units : {"px", "mm", "cm", "um", "in", "image"}, optional
        Of the coordinates; ``"image"`` means fractions of its width and height.
    mm_per_pixel : float, optional
        The images' scale, where the file gives none.
    scale_factor : float, optional
        The images are this many times as large as the copies that were labelled.
    image_width, image_height : int, optional
        The size in pixels of images that are not there.
    curves : bool
        Read a TPS file's curve points as plain landmarks.
    repeats_as_rounds : bool
        Number one rater's repeated labellings of an image as successive rounds.
    skip_misfits : bool
        Leave out records that do not fit the template or the images.
    labelled_size : str, optional
        Of the copies that were labelled, such as ``"256x192"``; ``"declared"`` takes each from
        the file.
    pixels_per_unit : float, optional
        Multiplies calibrated coordinates, such as ImageJ's inches, and sets no scale.
    scale_unit : {"mm", "cm", "um", "m", "in"}, optional
        Of a TPS file's ``SCALE=``.
    exif : {"applied", "ignored"}, optional
        Whether the points are on a turned photograph as it is shown, or as it is stored.
    missing : number or str, optional
        What stands for x and y of a missing point; several as ``"9999,-1"``.
    columns : str, optional
        The first and last of a table's coordinate columns, counted from 1: ``"4-41"``.
    sheet : str, optional
        The sheet of a workbook.
    image_list : path, optional
        A text file with the image of each shape of an array, or each row of an unnamed table.
    encoding, separator, decimal : str, optional
        Of a text file, such as ``"cp1250"``, ``";"`` and ``","``.
    by_position : bool
        Match landmarks by their order in the file, whatever their names.
    as_is : bool
        Accept points that look flipped, resized, tiny, outside their images or like placeholders.

    Raises
    ------
    TruemarkError
        If an option has a value that it cannot take.

    Examples
    --------
    >>> ReadOptions(y_axis="Up", round=2).y_axis
    'up'
    """

    rater: Name = option("The rater, where the file names none.")
    round: Round = option("The round, where the file gives none.")
    kind: Kind | None = option("The kind of labelling, where the file does not say.")
    format: FormatName | None = option("The format, if it is not recognised.")
    image: str | None = option("The image of a one-image file whose name does not give it.")
    object: str | None = option("Which of several objects on an image: its name or number.")
    y_axis: Literal["down", "up"] | None = option(
        "Which way y runs in the file. Up is read as height - y; down leaves y as it is."
    )
    origin: Literal["zero-based", "one-based", "corner"] | None = option(
        "The first pixel's centre is at 0, at 1, or (counting from its corner) at 0.5."
    )
    swap_xy: bool = option("The file gives y before x.", False)
    units: Literal["px", "mm", "cm", "um", "in", "image"] | None = option(
        "The unit of the file's coordinates; image means fractions of its width and height."
    )
    mm_per_pixel: Ratio = option("The images' scale, where the file gives none.")
    scale_factor: Ratio = option(
        "The images are this many times as large as the copies that were labelled."
    )
    image_width: Pixels = option("The width in pixels of images that are not there.")
    image_height: Pixels = option("The height in pixels of images that are not there.")
    curves: bool = option("Read a TPS file's curve points as plain landmarks.", False)
    repeats_as_rounds: bool = option(
        "Number one rater's repeated labellings of an image as successive rounds.", False
    )
    skip_misfits: bool = option(
        "Leave out records that do not fit the template or the images.", False
    )
    labelled_size: Size = option(
        "The size of the copies that were labelled, or of a network's input, such as 256x192. "
        "declared takes each size from the file."
    )
    pixels_per_unit: Ratio = option("For a calibrated file, such as 300 for inches at 300 dpi.")
    scale_unit: Literal["mm", "cm", "um", "m", "in"] | None = option(
        "The unit of a TPS file's SCALE=, if not mm."
    )
    exif: Exif | None = option(
        "Whether the tool applied a photograph's EXIF orientation, or showed it as stored."
    )
    missing: Numbers = option("What stands for x and y of a missing point, such as 9999 or -1,0.")
    columns: Span = option("The columns of a table that hold x1, y1, x2 ..., such as 4-41.")
    sheet: str | None = option("The sheet of a workbook.")
    image_list: Path | None = option("A file that lists the image of each unnamed shape, in order.")
    encoding: str | None = option("The encoding of text that is not UTF-8, such as cp1250.")
    separator: Separator = option("What separates a table's cells: a character, tab or space.")
    decimal: Literal[".", ","] | None = option("The decimal mark in a table.")
    by_position: bool = option("Match landmarks by their order, whatever their names.", False)
    as_is: bool = option("Accept points that do not look like points on these images.", False)

    def __post_init__(self) -> None:
        if isinstance(self.missing, int | float):
            super().__setattr__("missing", str(self.missing))
        check_options(self)
