"""How the user wants marks drawn."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from annotate.colours import SKY

OWN = "own"
"""In place of a colour: the one that the user has chosen for the shape in hand."""

OWN_COLOURS = {"Blue": SKY, "Lime": "#7CFC00", "Magenta": "#FF4FD8", "Red": "#FF3B30"}
ENLARGEMENTS = (1, 2, 3, 5, 10, 20)
SMALLEST_MARKS, LARGEST_MARKS = 0.5, 2.0


class MarkStyle(BaseModel, frozen=True):
    """The choices in the bar above the image."""

    size: Annotated[float, Field(ge=SMALLEST_MARKS, le=LARGEST_MARKS)] = 1.0
    """Times the size that a panel asks for."""
    colour: Annotated[str, Field(pattern="^#[0-9A-Fa-f]{6}$")] = SKY
    names: Literal["names", "numbers", "none"] = "names"
    enlargement: Annotated[int, Field(ge=1)] | None = None
    """Of the ellipses. None enlarges them just enough to be seen at the present zoom."""

    def resolved(self, colour: str) -> str:
        """A colour as it is painted."""
        return self.colour if colour == OWN else colour
