"""Other tools' landmark files, in and out.

A format is one module here and one line in `FORMATS`. The module has `recognises(source)` and
`read(source)`, and a `WRITER` if its line says what it is `written_as`.
"""

import lazy_loader

from annotate.formats.parsing.format import Format

# A file is in the first format that recognises it, so the vaguest come last. A suffix means the
# first format that is written as it.
FORMATS = {
    "dlib": Format("dlib XML", "dlib_xml", ".xml", written_as=".xml"),
    "ljson": Format("LJSON", "ljson", ".ljson .json"),
    "coco": Format("COCO keypoints", "coco", ".json", written_as=".json"),
    "tps": Format("TPS", "tps", ".tps .txt", written_as=".tps"),
    "pts": Format(".pts", "pts", ".pts", written_as=".pts"),
    "asf": Format("IMM .asf", "asf", ".asf"),
    "long": Format("long CSV", "long_csv", ".csv .tsv .txt", written_as=".csv"),
    "dlc": Format("DeepLabCut CSV", "deeplabcut", ".csv", written_as=".csv"),
    "napari": Format("napari points", "napari_csv", ".csv"),
    "wide": Format("wide CSV", "wide_csv", ".csv .tsv .txt", written_as=".csv"),
    "imagej": Format("ImageJ results", "imagej", ".csv .tsv .txt"),
}
SUFFIXES = tuple(sorted({suffix for one in FORMATS.values() for suffix in one.suffixes.split()}))
FORMAT_TITLES = ", ".join(one.title for one in FORMATS.values())

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
