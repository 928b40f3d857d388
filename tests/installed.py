"""Checks of an installed wheel. `python start.py wheel` runs them outside the checkout."""

import sys
from importlib import metadata, util
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
FOLDERS = {
    "aam": "aam",
    "annotate": "annotate",
    "napari_truemark": "plugins/napari_truemark",
    "truemark_cli": "plugins/truemark_cli",
    "truemark_sample": "sample_data",
}


def without_qt():
    assert not util.find_spec("PySide6")
    shipped = {file.as_posix() for file in metadata.files("napari-truemark")}
    source = {
        f"{package}/{path.relative_to(CHECKOUT / folder).as_posix()}"
        for package, folder in FOLDERS.items()
        for path in (CHECKOUT / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert source <= shipped, f"not in the wheel: {sorted(source - shipped)}"


def in_napari():
    import napari

    from napari_truemark.launch import dock
    from napari_truemark.panels import PANELS

    viewer = napari.Viewer()
    assert len(viewer.open_sample("napari-truemark", "wings")) == 4
    dock_widget = dock(viewer)
    for name in PANELS:
        dock_widget.go_to(name)
    viewer.close()


if __name__ == "__main__":
    sys.path.pop(0)  # This folder's `aam` and `annotate` hold tests, not the packages.
    {"without-qt": without_qt, "in-napari": in_napari}[sys.argv[1]]()
    print(f"The wheel works {sys.argv[1].replace('-', ' ')}.")
