"""Other tools' landmark files, in and out.

A format is one module here and one line in `FORMATS`. The module has `recognises(source)` and
`read(source)`, and a `WRITER` if its line says what it is `written_as`.
"""

import lazy_loader

from annotate.formats.parsing.format import TABLE_SUFFIXES, Format

# A file is in the first format that recognises it, so the vaguest come last. A suffix means the
# first format that is written as it.
_TABLES = " ".join(TABLE_SUFFIXES)
FORMATS = {
    "numpy": Format("NumPy arrays", "numpy_arrays", ".npy .npz"),
    "roi": Format("ImageJ ROIs", "imagej_roi", ".roi .zip"),
    "stereomorph": Format("StereoMorph", "stereomorph", ".txt"),
    "cvat": Format("CVAT XML", "cvat", ".xml"),
    "dlib": Format("dlib XML", "dlib_xml", ".xml", written_as=".xml"),
    "ljson": Format("LJSON", "ljson", ".ljson .json"),
    "coco": Format("COCO keypoints", "coco", ".json", written_as=".json"),
    "labelme": Format("LabelMe", "labelme", ".json"),
    "label-studio": Format("Label Studio", "label_studio", ".json"),
    "via": Format("VIA", "via", ".csv .json"),
    "slicer": Format("3D Slicer markups", "slicer", ".fcsv .json"),
    "tps": Format("TPS", "tps", ".tps .txt", written_as=".tps"),
    "nts": Format("NTS", "nts", ".nts"),
    "morphologika": Format("Morphologika", "morphologika", ".txt"),
    "pts": Format(".pts", "pts", ".pts", written_as=".pts"),
    "asf": Format("IMM .asf", "asf", ".asf"),
    "yolo": Format("YOLO-pose", "yolo", ".txt", written_as=".yolo"),
    "points": Format("a list of points", "point_list", ".txt .tem"),
    "long": Format("long CSV", "long_csv", _TABLES, written_as=".csv"),
    "dlc": Format("DeepLabCut CSV", "deeplabcut", _TABLES, written_as=".csv"),
    "napari": Format("napari points", "napari_csv", _TABLES),
    "morphoj": Format("MorphoJ", "morphoj", _TABLES),
    "wide": Format("wide CSV", "wide_csv", _TABLES, written_as=".csv"),
    "imagej": Format("ImageJ results", "imagej", _TABLES),
}
SUFFIXES = tuple(sorted({suffix for one in FORMATS.values() for suffix in one.suffixes.split()}))
FORMAT_TITLES = ", ".join(one.title for one in FORMATS.values())

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
