"""The tables of keys. The bindings, the help windows and the manual are all made from them."""

from typing import NamedTuple


class Shortcut(NamedTuple):
    """Keys and what they do."""

    keys: tuple[str, ...]
    action: str
    """The name of the method that it calls."""
    meaning: str
    arguments: tuple[float, ...] = ()
    repeats: bool = False
    """Whether holding the key down repeats it."""


NUDGE = 0.25

SHORTCUTS = (
    Shortcut(
        ("Return", "Enter"), "finish", "End a curve, finish this image, or accept the proposal"
    ),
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
    Shortcut(("Del", "Backspace"), "clear", "Take the last point or handle away"),
    Shortcut(("S",), "snap", "Snap the curve to the nearest edge"),
    Shortcut(("T",), "toggle_tracing", "Trace this curve, or place its points one by one"),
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
    ("Click, on a curve's turn", "Add a handle"),
    ("Drag a curve", "Move its handle there, or pull out a new one"),
    ("Drag elsewhere, wheel", "Pan, zoom"),
)


IMAGES_SHORTCUTS = (
    Shortcut(("Return", "Enter"), "accept", "Open the chosen image; if open, approve it and go on"),
    Shortcut(("Esc",), "back_to_sheet", "Go back to the sheet"),
    Shortcut(("C",), "show_contact_sheet", "Show the contact sheet"),
    Shortcut(("L",), "show_landmark_sheet", "Show the sheet of one landmark"),
    Shortcut(("/",), "find", "Search"),
    Shortcut(("S",), "toggle_order", "Sort by doubt, or by name"),
    Shortcut(("N", "PgDown"), "step_image", "Next image", (1,), True),
    Shortcut(("B", "PgUp"), "step_image", "Previous image", (-1,), True),
    Shortcut(("D",), "step_landmark", "Next landmark", (1,), True),
    Shortcut(("A",), "step_landmark", "Previous landmark", (-1,), True),
    Shortcut(("U",), "visit_doubtful", "Visit the image's most doubtful point, then the next"),
    Shortcut(("Left",), "arrow", f"Go left, or nudge the ringed point {NUDGE} px", (-1, 0), True),
    Shortcut(("Right",), "arrow", "Go or nudge right", (1, 0), True),
    Shortcut(("Up",), "arrow", "Go or nudge up", (0, -1), True),
    Shortcut(("Down",), "arrow", "Go or nudge down", (0, 1), True),
    Shortcut(("Shift+Left",), "arrow", "Nudge 8 times as far left", (-8, 0), True),
    Shortcut(("Shift+Right",), "arrow", "The same, right", (8, 0), True),
    Shortcut(("Shift+Up",), "arrow", "The same, up", (0, -8), True),
    Shortcut(("Shift+Down",), "arrow", "The same, down", (0, 8), True),
    Shortcut(("O",), "toggle_occluded", "The ringed point is occluded, or no longer"),
    Shortcut(("X",), "mark_absent", "The ringed point is absent"),
    Shortcut(("K",), "approve", "Approve the chosen images"),
    Shortcut(("Del", "Backspace"), "drop", "Drop them with a reason, or restore them"),
    Shortcut((",",), "step_version", "Show an earlier version from the history", (-1,)),
    Shortcut((".",), "step_version", "Show a later one", (1,)),
    Shortcut(("G",), "go_back", "Go back to the version on show"),
    Shortcut(("Ctrl+Z",), "undo", "Undo", (), True),
    Shortcut(("Ctrl+Shift+Z",), "redo", "Redo", (), True),
    Shortcut(("Z",), "toggle_zoom", "Zoom to the ringed point, or show the whole image"),
    Shortcut(("H",), "toggle_marks", "Hide or show the marks"),
    Shortcut(("+", "="), "enlarge", "Larger tiles", (1,)),
    Shortcut(("-",), "enlarge", "Smaller tiles", (-1,)),
)

IMAGES_MOUSE = (
    ("Click a tile or a row", "Choose an image; with Ctrl or Shift, several"),
    ("Double-click it", "Open the image"),
    ("Drag a point, or in a landmark's tile", "Correct it; letting go outside the tile cancels"),
    ("Click in an open image", "Ring a point, or place the ringed landmark if it has none"),
)


def help_rows(
    shortcuts: tuple[Shortcut, ...] = SHORTCUTS, mouse: tuple[tuple[str, str], ...] = MOUSE
) -> list[tuple[str, str]]:
    """What to do and what it does, for a help window and the manual; by default, in Label."""
    return [*mouse, *((" or ".join(item.keys), item.meaning) for item in shortcuts)]
