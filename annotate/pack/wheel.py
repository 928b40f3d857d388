"""Truemark itself as a wheel, made from the copy that is running.

It is in no package index, and an installed copy has no source tree to build from.
"""

import base64
import csv
import hashlib
import io
import zipfile
from collections.abc import Iterator
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from aam.errors import TruemarkError

_DISTRIBUTION = "napari_truemark"
_PACKAGES = ("aam", "annotate", "napari_truemark", "truemark_cli", "truemark_sample")
_WHEEL = "Wheel-Version: 1.0\nGenerator: truemark\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def write_wheel(folder: Path) -> Path:
    """Write the wheel into a folder. The same Truemark always gives the same bytes."""
    # In a clone, the first one found may be a build's egg-info, which lacks a wheel's metadata.
    found = metadata.distributions(name=_DISTRIBUTION)
    installed = next((one for one in found if one.read_text("METADATA")), None)
    if installed is None:
        raise TruemarkError("A pack carries Truemark, so install it with pip first.")
    name = f"{_DISTRIBUTION}-{installed.version}"
    files = dict(entry for package in _PACKAGES for entry in _files_of(package))
    for part in ("METADATA", "entry_points.txt", "licenses/LICENSE"):
        files[f"{name}.dist-info/{part}"] = (installed.read_text(part) or "").encode()
    files[f"{name}.dist-info/WHEEL"] = _WHEEL.encode()
    record = f"{name}.dist-info/RECORD"
    files[record] = _record(files, record)

    path = folder / f"{name}-py3-none-any.whl"
    with zipfile.ZipFile(path, "x") as wheel:
        for member, content in files.items():
            wheel.writestr(zipfile.ZipInfo(member), content, zipfile.ZIP_DEFLATED)
    return path


def _files_of(package: str) -> Iterator[tuple[str, bytes]]:
    spec = find_spec(package)
    assert spec is not None and spec.origin is not None
    root = Path(spec.origin).parent
    # The sample's study stays behind: a pack holds nobody's labels, even simulated ones.
    paths = root.glob("*.py") if package == "truemark_sample" else root.rglob("*")
    for path in sorted(paths):
        parts = path.relative_to(root).parts
        if path.is_file() and not any(part.startswith((".", "__pycache__")) for part in parts):
            yield "/".join((package, *parts)), path.read_bytes()


def _record(files: dict[str, bytes], own_name: str) -> bytes:
    table = io.StringIO()
    rows = csv.writer(table, lineterminator="\n")
    for member, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
        rows.writerow([member, f"sha256={digest}", len(content)])
    rows.writerow([own_name, "", ""])
    return table.getvalue().encode()
