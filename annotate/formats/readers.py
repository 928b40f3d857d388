"""The table of formats that can be read, and which of them a file is in."""

from typing import NamedTuple, Protocol

from annotate.formats import (
    asf,
    coco,
    deeplabcut,
    dlib_xml,
    imagej,
    ljson,
    long_csv,
    napari_csv,
    pts,
    tps,
    wide_csv,
)
from annotate.formats.parsing.contents import Contents
from annotate.formats.parsing.source import Source


class FormatModule(Protocol):
    def recognises(self, source: Source) -> bool: ...

    def read(self, source: Source) -> Contents: ...


class Reader(NamedTuple):
    title: str
    module: FormatModule


# A file is in the first format that recognises it, so the vaguest come last.
READERS = {
    "dlib": Reader("dlib XML", dlib_xml),
    "ljson": Reader("LJSON", ljson),
    "coco": Reader("COCO keypoints", coco),
    "tps": Reader("TPS", tps),
    "pts": Reader(".pts", pts),
    "asf": Reader("IMM .asf", asf),
    "dlc": Reader("DeepLabCut CSV", deeplabcut),
    "long": Reader("long CSV", long_csv),
    "napari": Reader("napari points", napari_csv),
    "wide": Reader("wide CSV", wide_csv),
    "imagej": Reader("ImageJ results", imagej),
}
SUFFIXES = (".csv", ".tsv", ".txt", ".tps", ".pts", ".asf", ".ljson", ".json", ".xml")


def format_of(source: Source) -> str | None:
    return next((name for name, (_, module) in READERS.items() if module.recognises(source)), None)
