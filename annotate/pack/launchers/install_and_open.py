"""Install the Truemark that lies beside this file, for this user alone, and open the pack.

This runs on the rater's computer before anything is installed, so it uses only Python's own
library. It needs no administrator, and writes nothing into the pack.
"""

import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

PROGRAM = Path(__file__).resolve().parent
# Qt needs these, and many Linux desktops lack some.
QT_PACKAGES = """
    libegl1 libgl1 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0
    libxcb-render-util0 libxcb-shape0 libxcb-xkb1 libxkbcommon-x11-0
"""


def main(home: Path) -> int:
    (wheel,) = PROGRAM.glob("napari_truemark-*.whl")
    environment = home / f"python-{sys.version_info.major}.{sys.version_info.minor}"
    python = environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    receipt, digest = environment / "installed.txt", hashlib.sha256(wheel.read_bytes()).hexdigest()
    if not (python.exists() and receipt.exists() and receipt.read_text() == digest):
        print(f"Installing Truemark in {home}. This takes a few minutes, once.", flush=True)
        receipt.unlink(missing_ok=True)
        install(wheel, environment, python, home / "system")
        receipt.write_text(digest)

    variables = dict(os.environ)
    if libraries := [str(folder) for folder in home.glob("system/usr/lib/*-linux-*")]:
        inherited = filter(None, [variables.get("LD_LIBRARY_PATH")])
        variables["LD_LIBRARY_PATH"] = os.pathsep.join([*libraries, *inherited])
    if (keyboards := home / "system/usr/share/X11/xkb").is_dir():
        variables["XKB_CONFIG_ROOT"] = str(keyboards)
    print("Opening Truemark. Keep this window open while you label.", flush=True)
    truemark = "from truemark_cli.main import main; main()"
    command = [str(python), "-I", "-c", truemark, "open", str(PROGRAM.parent)]
    return subprocess.run(command, env=variables, check=False).returncode


def install(wheel: Path, environment: Path, python: Path, system: Path) -> None:
    has_pip = importlib.util.find_spec("ensurepip") is not None
    if sys.platform == "linux" and shutil.which("apt-get"):
        unpack_missing(QT_PACKAGES.split() + ([] if has_pip else ["python3-pip-whl"]), system)
    venv.create(environment, with_pip=has_pip, symlinks=os.name != "nt", clear=not python.exists())
    pip: list[str | Path] = [python, "-I", "-m", "pip"]
    if not has_pip:
        wheels = [
            x for top in (system, Path("/")) for x in top.glob("usr/share/python-wheels/pip-*")
        ]
        if not wheels:
            sys.exit("This Python has no pip. Please have python3-venv installed, and start again.")
        pip = [python, "-I", wheels[0] / "pip"]
    run(*pip, "install", "--prefer-binary", f"{wheel}[gui]")
    # An earlier pack may have brought another Truemark with the same version number.
    run(*pip, "install", "--quiet", "--force-reinstall", "--no-deps", wheel)


def unpack_missing(packages: list[str], folder: Path) -> None:
    """Unpack the Debian packages that the system lacks into a folder of our own."""
    simulation = ["apt-get", "install", "--simulate", "--no-upgrade", "--no-install-recommends"]
    plan = subprocess.run([*simulation, *packages], capture_output=True, text=True, check=False)
    missing = [line.split()[1] for line in plan.stdout.splitlines() if line.startswith("Inst ")]
    if not missing:
        return
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as downloads:
        if subprocess.run(["apt-get", "download", *missing], cwd=downloads, check=False).returncode:
            print(f"If no window opens, please have these installed: {' '.join(missing)}")
        for package in Path(downloads).glob("*.deb"):
            run("dpkg-deb", "--extract", package, folder)


def run(*command: str | Path) -> None:
    if subprocess.run([str(word) for word in command], check=False).returncode:
        sys.exit("The installation failed, as shown above. Check your connection, and start again.")


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
