"""What a landmark file cannot say about itself."""

# ruff: noqa: RUF009 (`option` gives a dataclass field)

from dataclasses import dataclass, field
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
    units : {"px", "mm", "image"}, optional
        Of the coordinates; ``"image"`` means fractions of its width and height.
    mm_per_pixel : float, optional
        The images' scale, where the file gives none.
    scale_factor : float, optional
        The images are this many times as large as the copies that were labelled.
    image_width, image_height : int, optional
        The size in pixels of images that are not there.
    curves : bool
        Read the curve points of a TPS file as further landmarks.
    repeats_as_rounds : bool
        Number one rater's repeated labellings of an image as successive rounds.
    skip_misfits : bool
        Leave out records that do not fit the template or the images.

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
    units: Literal["px", "mm", "image"] | None = option(
        "The unit of the file's coordinates; image means fractions of its width and height."
    )
    mm_per_pixel: Ratio = option("The images' scale, where the file gives none.")
    scale_factor: Ratio = option(
        "The images are this many times as large as the copies that were labelled."
    )
    image_width: Pixels = option("The width in pixels of images that are not there.")
    image_height: Pixels = option("The height in pixels of images that are not there.")
    curves: bool = option("Read the curve points of a TPS file as further landmarks.", False)
    repeats_as_rounds: bool = option(
        "Number one rater's repeated labellings of an image as successive rounds.", False
    )
    skip_misfits: bool = option(
        "Leave out records that do not fit the template or the images.", False
    )

    def __post_init__(self) -> None:
        check_options(self)
