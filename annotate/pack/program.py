"""What a pack holds besides its study: Truemark, the files that start it, and the rater's name."""

from importlib.resources import files
from pathlib import Path

from aam.files import FilePath, write_file
from annotate.labels import tidy_name
from annotate.pack.wheel import write_wheel
from annotate.text.decoding import read_text

_PROGRAM = "program"
# In a file of its own, so that no name is ever part of a script.
_RATER_FILE = f"{_PROGRAM}/rater.txt"
_WINDOWS, _UNIX = "\r\n", "\n"
_LAUNCHERS = (
    ("README.txt", "README.txt", _WINDOWS),
    ("start.bat", "Start on Windows.bat", _WINDOWS),
    ("start.sh", "Start on macOS.command", _UNIX),
    ("start.sh", "Start on Linux.sh", _UNIX),
    ("install_and_open.py", f"{_PROGRAM}/install_and_open.py", _UNIX),
)


def write_program(folder: Path, rater: str) -> None:
    """Add them to the pack in `folder`."""
    (folder / _PROGRAM).mkdir()
    write_wheel(folder / _PROGRAM)
    write_file(folder / _RATER_FILE, f"{rater}\n".encode())
    for source, name, line_end in _LAUNCHERS:
        text = (files("annotate.pack") / "launchers" / source).read_text(encoding="utf-8")
        write_file(folder / name, text.replace("\n", line_end).encode())
        if text.startswith("#!"):
            (folder / name).chmod(0o755)


def packed_for(folder: FilePath) -> str | None:
    """The rater that a study's folder was packed for, or None if it is no pack."""
    path = Path(folder, _RATER_FILE)
    return (tidy_name(read_text(path)) or None) if path.is_file() else None
