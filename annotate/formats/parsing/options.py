"""What a landmark file cannot say about itself."""

from dataclasses import dataclass, field
from typing import Any, Literal

from aam.errors import TruemarkError

FormatName = Literal[
    "long", "wide", "tps", "pts", "asf", "ljson", "dlib", "coco", "dlc", "napari", "imagej"
]
MAX_ROUND = 1_000_000


def _option(explanation: str, default: Any = None) -> Any:
    return field(default=default, metadata={"help": explanation})


@dataclass(frozen=True)
class ReadOptions:
    """None leaves it to the file and its format. The front ends build their controls from this."""

    rater: str | None = _option("The rater, where the file names none.")
    round: int | None = _option("The round, where the file gives none.")
    kind: Literal["manual", "assisted", "algorithm"] | None = _option(
        "The kind of labelling, where the file does not say."
    )
    format: FormatName | None = field(
        default=None, metadata={"help": "The format, if it is not recognised."}
    )
    image: str | None = _option("The image of a one-image file whose name does not give it.")
    object: str | None = _option("Which of several objects on an image: its name or number.")
    y_axis: Literal["down", "up"] | None = _option(
        "Which way y runs in the file. Up is read as height - y; down leaves y as it is."
    )
    origin: Literal["zero-based", "one-based", "corner"] | None = _option(
        "The first pixel's centre is at 0, at 1, or (counting from its corner) at 0.5."
    )
    swap_xy: bool = _option("The file gives y before x.", False)
    units: Literal["px", "mm", "image"] | None = _option(
        "The unit of the file's coordinates; image means fractions of its width and height."
    )
    mm_per_pixel: float | None = _option("The images' scale, where the file gives none.")
    scale_factor: float | None = _option(
        "The images are this many times as large as the copies that were labelled."
    )
    image_width: int | None = _option("The width in pixels of images that are not there.")
    image_height: int | None = _option("The height in pixels of images that are not there.")
    curves: bool = _option("Read the curve points of a TPS file as further landmarks.", False)
    repeats_as_rounds: bool = _option(
        "Number one rater's repeated labellings of an image as successive rounds.", False
    )
    skip_misfits: bool = _option(
        "Leave out records that do not fit the template or the images.", False
    )

    def __post_init__(self) -> None:
        for name in ("mm_per_pixel", "scale_factor", "image_width", "image_height"):
            value = getattr(self, name)
            if value is not None and not 1e-9 < value < 1e9:
                raise TruemarkError(f"--{name.replace('_', '-')} must be a positive number.")
        if self.round is not None and not 1 <= self.round <= MAX_ROUND:
            raise TruemarkError(f"--round must be from 1 to {MAX_ROUND:,}.")
        if self.rater is not None and not self.rater.strip():
            raise TruemarkError("--rater needs a name.")
