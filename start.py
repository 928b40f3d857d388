"""Set Truemark up in .venv beside this file, then run its demo, its tests or the wheel check.

python start.py demo [DIR] [--no-viewer]
python start.py test [PYTEST OPTIONS]
python start.py wheel
"""

from __future__ import annotations

import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HOME = Path(__file__).resolve().parent
PROGRAMS = "Scripts" if os.name == "nt" else "bin"
QT_PACKAGES = """
    fonts-dejavu-core libdbus-1-3 libegl1 libfontconfig1 libgl1 libgl1-mesa-dri libglib2.0-0
    libglx-mesa0 libx11-xcb1 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1
    libxcb-randr0 libxcb-render-util0 libxcb-shape0 libxcb-xkb1 libxkbcommon-x11-0
"""
VIRTUAL_DISPLAY_PACKAGES = "xauth xdotool xvfb"


def demo(arguments: list[str]) -> None:
    if os.environ.get("DISPLAY") and "--no-viewer" not in arguments:
        install_system_packages(QT_PACKAGES)
    programs = own_environment("gui")
    print(f"Truemark is installed as {programs / 'truemark'}", file=sys.stderr)
    run(programs / "truemark", "demo", *arguments)


def test(arguments: list[str]) -> None:
    display = virtual_display()
    programs = own_environment("test")
    os.chdir(HOME)
    run(programs / "ruff", "check")
    run(programs / "ruff", "format", "--check")
    run(programs / "mypy")
    run(programs / "lint-imports")
    run(programs / "mkdocs", "build", "--strict")
    run(*display, programs / "pytest", "--numprocesses=2", *arguments)


def wheel(arguments: list[str]) -> None:
    """Use a built wheel outside the checkout: first with no Qt, then in napari."""
    display = virtual_display()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        # By way of a source archive, so that nothing left over in the checkout can help.
        run(environment(Path("builder"), "build") / "python", "-m", "build", "-o", "dist", HOME)
        (built,) = Path("dist").glob("*.whl")
        programs = environment(Path("user"), str(built))
        run(programs / "truemark", "demo", "--no-viewer")
        run(programs / "python", HOME / "tests/installed.py", "without-qt")
        environment(Path("user"), f"{built}[gui]")
        run(*display, programs / "python", HOME / "tests/installed.py", "in-napari")
        os.chdir(HOME)


def own_environment(extra: str) -> Path:
    """The programs in .venv. It is installed into again only when the project has changed."""
    folder = HOME / ".venv"
    receipt = folder / f"installed-{extra}.txt"
    project = bytes(HOME) + (HOME / "pyproject.toml").read_bytes()
    is_current = receipt.is_file() and receipt.read_bytes() == project
    if not (is_current and shutil.which("python", path=folder / PROGRAMS)):
        environment(folder, "--editable", f"{HOME}[{extra}]")
        receipt.write_bytes(project)
    return folder / PROGRAMS


def environment(folder: Path, *requirement: str) -> Path:
    """Install into a virtual environment, and return the folder of its programs."""
    programs = folder.resolve() / PROGRAMS
    if not shutil.which("pip", path=programs):
        if not importlib.util.find_spec("ensurepip"):
            install_system_packages("python3-venv")
        run(sys.executable, "-m", "venv", folder)
    print("Installing; the first time takes a few minutes ...", file=sys.stderr)
    run(programs / "python", "-m", "pip", "install", "--quiet", *requirement)
    return programs


def virtual_display() -> list[str]:
    """What to put before a command that opens windows."""
    if sys.platform != "linux":
        return []
    install_system_packages(f"{QT_PACKAGES} {VIRTUAL_DISPLAY_PACKAGES}")
    if os.environ.get("DISPLAY") and not shutil.which("xvfb-run"):
        return []
    return ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1920x1080x24"]


def install_system_packages(packages: str) -> None:
    """On Debian and its relatives. Elsewhere they are for the user to install."""
    if not shutil.which("apt-get"):
        return
    listing = ["dpkg-query", "--show", "--showformat=${db:Status-Abbrev} ${Package} ${Provides}\n"]
    rows = subprocess.run(listing, capture_output=True, text=True, check=True).stdout.splitlines()
    have = {word.strip(",") for row in rows if row.startswith("ii") for word in row.split()}
    if missing := [name for name in packages.split() if name not in have]:
        print(f"Installing system packages: {' '.join(missing)}", file=sys.stderr)
        apt = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
        apt = apt if os.geteuid() == 0 else ["sudo", *apt]
        run(*apt, "update")
        run(*apt, "install", "--yes", "--no-install-recommends", *missing)


def run(*command: str | Path) -> None:
    try:
        status = subprocess.run([str(word) for word in command], check=False).returncode
    except FileNotFoundError:
        sys.exit(f"{command[0]} is needed; please install it.")
    if status:
        sys.exit(status)


if __name__ == "__main__":
    tasks = {"demo": demo, "test": test, "wheel": wheel}
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Truemark needs Python 3.11 or later.")
    if len(sys.argv) < 2 or sys.argv[1] not in tasks:
        sys.exit(__doc__)
    tasks[sys.argv[1]](sys.argv[2:])
