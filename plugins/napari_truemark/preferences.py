"""What the window remembers from one sitting to the next. No result depends on any of it."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_config_path
from pydantic import BaseModel, ValidationError

from aam.errors import TruemarkError
from aam.files import write_file
from napari_truemark.canvas.style import MarkStyle

_MOST_RECENT = 8


class Preferences(BaseModel, frozen=True):
    """One user's, in all their windows."""

    style: MarkStyle = MarkStyle()
    layer_docks: bool = False
    recent: tuple[Path, ...] = ()
    """The folders of the studies that were last opened, the latest first."""


def preferences_file() -> Path:
    """Where they are kept."""
    return user_config_path("truemark", appauthor=False) / "window.json"


def read_preferences() -> Preferences:
    """The defaults, if there is no file or it cannot be read."""
    try:
        return Preferences.model_validate_json(preferences_file().read_bytes())
    except (OSError, ValidationError):
        return Preferences()


def remember(**changes: Any) -> None:
    """Change some preferences, and keep what another window has made of the others."""
    path, changed = preferences_file(), read_preferences().model_copy(update=changes)
    # A home that cannot be written to, or a name that JSON cannot hold, must not stop the work.
    with suppress(OSError, TruemarkError, ValueError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_file(path, changed.model_dump_json(indent=2).encode())


def remember_study(folder: Path) -> None:
    """Put a study at the top of the recent ones."""
    recent = read_preferences().recent
    if recent[:1] != (folder.resolve(),):
        remember(recent=tuple(dict.fromkeys([folder.resolve(), *recent]))[:_MOST_RECENT])
