"""What the report's figures share: their colours, safe text, and the way to SVG."""

import io
import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from aam.files import FilePath
from aam.outputs import Output

FIGURE_OUTPUT = Output("a figure", (".pdf", ".svg"))
WIDTH = 9.0
AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False, "fontsize": 9}


@dataclass(frozen=True)
class Drawing:
    key: str
    caption: str
    svg: bytes
    figure: Any

    @classmethod
    def of(cls, key: str, caption: str, axes: Axes, fits: bool = False) -> "Drawing":
        """Text stays text in the SVG, so that it can be edited and the reader's fonts draw it.

        fits: nothing reaches beyond the figure, which spares drawing it once just to measure it.
        """
        svg = _saved(axes.figure, key, "svg", {"Date": None}, None if fits else "tight")
        return cls(key, caption, svg, axes.figure)

    def pdf(self) -> bytes:
        """The same figure with its fonts embedded, as journals ask."""
        return _saved(self.figure, self.key, "pdf", {"CreationDate": None})

    def save(self, path: FilePath, overwrite: bool = False) -> None:
        """Write it as ``.pdf`` or ``.svg``, replacing only our own unless `overwrite`."""
        is_pdf = Path(path).suffix.lower() == ".pdf"
        FIGURE_OUTPUT.write(path, [self.pdf() if is_pdf else self.svg], overwrite)


def _saved(
    figure: Any, key: str, suffix: str, metadata: dict[str, None], box: str | None = "tight"
) -> bytes:
    buffer = io.BytesIO()
    settings: Any = {"svg.fonttype": "none", "svg.hashsalt": key, "pdf.fonttype": 42}
    with rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
        figure.savefig(buffer, format=suffix, dpi=120, bbox_inches=box, metadata=metadata)
    return buffer.getvalue()


def new_axes(height: float) -> Axes:
    axes = Figure((WIDTH, height), facecolor="white").add_axes((0.1, 0.08, 0.88, 0.9))
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=9)
    return axes


def label(name: str, most: int = 32) -> str:
    """A user's name, short enough for a figure and without the characters that XML forbids."""
    name = re.sub(r"[\x00-\x1f\ufffe\uffff]", " ", name)
    return name if len(name) <= most else name[: most - 1] + "…"
