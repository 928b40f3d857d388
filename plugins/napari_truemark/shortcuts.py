"""The one table of keys. The bindings, the help window and the manual are all made from it."""

from typing import NamedTuple


class Shortcut(NamedTuple):
    """Keys and what they do."""

    keys: tuple[str, ...]
    action: str
    """The method of `PointEditor` that it calls."""
    meaning: str
    arguments: tuple[float, ...] = ()
    repeats: bool = False
    """Whether holding the key down repeats it."""


NUDGE = 0.25

SHORTCUTS = (
    Shortcut(("Return", "Enter"), "finish", "Finish this image, or accept the proposal"),
    Shortcut(("D",), "step_landmark", "Next landmark", (1,), True),
    Shortcut(("A",), "step_landmark", "Previous landmark", (-1,), True),
    Shortcut(("N", "PgDown"), "step_image", "Next image", (1,)),
    Shortcut(("B", "PgUp"), "step_image", "Previous image", (-1,)),
    Shortcut(("Left",), "nudge", f"Nudge the last point left by {NUDGE} px", (-NUDGE, 0), True),
    Shortcut(("Right",), "nudge", "Nudge it right", (NUDGE, 0), True),
    Shortcut(("Up",), "nudge", "Nudge it up", (0, -NUDGE), True),
    Shortcut(("Down",), "nudge", "Nudge it down", (0, NUDGE), True),
    Shortcut(("O",), "toggle_occluded", "The last point is occluded (a guess), or no longer"),
    Shortcut(("X",), "mark_absent", "The current landmark is absent"),
    Shortcut(("Del", "Backspace"), "clear", "Take the last point away"),
    Shortcut(("Ctrl+Z",), "undo", "Undo", (), True),
    Shortcut(("Ctrl+Shift+Z", "Ctrl+Y"), "redo", "Redo", (), True),
    Shortcut(("Z",), "toggle_zoom", "Zoom to each landmark in turn, or show the whole image"),
    Shortcut(("H",), "toggle_marks", "Hide or show the marks"),
    Shortcut(("U",), "visit_doubtful", "Visit the least certain point of a proposal"),
    Shortcut(("Esc",), "dismiss", "Go back from a question"),
)

MOUSE = (
    ("Click", "Place the current landmark and move on"),
    ("Shift+click", "Place it as occluded"),
    ("Drag a point", "Correct it; in a proposal, also pin it"),
    ("Drag elsewhere, wheel", "Pan, zoom"),
)


def help_rows() -> list[tuple[str, str]]:
    """What to do and what it does, for the help window and the manual."""
    return [*MOUSE, *((" or ".join(item.keys), item.meaning) for item in SHORTCUTS)]
