"""DICOM files. Only pixels, their size and their window leave this module: no patient tag does."""

import math
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import imagecodecs
import numpy as np
import pydicom
from pydicom import uid
from pydicom.encaps import get_frame
from pydicom.pixels import apply_color_lut, apply_modality_lut, pixel_array

from aam.arrays import Array
from aam.errors import TruemarkError
from annotate.images.frames import ImageHeader, once_per_file

# Scanners bend the standard in tags that we never use, and pydicom's warnings quote their values.
warnings.filterwarnings("ignore", module="pydicom")

_SQUARE = 1e-3
"""The sides of a pixel may differ by this share, as from rounding: 0.1 mm in 100."""
_CENTIMETRES = 3
_PIXEL_DATA_TAG_BYTES = 12
# pydicom decodes these only with further packages, one of them under the GPL.
_CODECS: dict[str, Any] = {
    uid.JPEGExtended12Bit: imagecodecs.jpeg8_decode,
    uid.JPEGLossless: imagecodecs.jpeg8_decode,
    uid.JPEGLosslessSV1: imagecodecs.jpeg8_decode,
    uid.JPEGLSLossless: imagecodecs.jpegls_decode,
    uid.JPEGLSNearLossless: imagecodecs.jpegls_decode,
    uid.HTJ2KLossless: imagecodecs.jpeg2k_decode,
    uid.HTJ2KLosslessRPCL: imagecodecs.jpeg2k_decode,
    uid.HTJ2K: imagecodecs.jpeg2k_decode,
}


class _Tags(NamedTuple):
    dataset: Any
    pixels_at: int

    def of_frame(self, index: int, group: str) -> Any:
        """Enhanced files keep a group of tags for each frame, or for all; others at the top."""
        own = (self.dataset.get("PerFrameFunctionalGroupsSequence") or [])[index : index + 1]
        for groups in (*own, *(self.dataset.get("SharedFunctionalGroupsSequence") or ())):
            if groups.get(group):
                return groups.get(group)[0]
        return self.dataset


def frame_count(path: Path) -> int:
    """0 for the files that have no picture, such as a DICOMDIR or a report."""
    dataset = _tags(path).dataset
    if dataset.get("Rows"):
        return int(dataset.get("NumberOfFrames") or 1)
    if "Image Storage" in getattr(dataset.file_meta.get("MediaStorageSOPClassUID"), "name", ""):
        raise ValueError("the file is cut short")
    return 0


def header(path: Path, index: int) -> ImageHeader:
    """Of the frame with this index, from 0. Pixels that are not square are refused."""
    tags = _tags(path)
    spacing, at_detector = _spacing(tags, index)
    tall, wide = spacing or _pair(tags.dataset, "PixelAspectRatio") or (1, 1)
    if not math.isclose(tall, wide, rel_tol=_SQUARE):
        unit = "mm" if spacing else "parts"
        raise TruemarkError(
            f"{path} has unequal pixel spacing ({wide:g} {unit} across, {tall:g} {unit} down), "
            "which would distort every distance and angle. Resample it to square pixels."
        )
    return ImageHeader(
        tags.dataset.Columns,
        tags.dataset.Rows,
        mm_per_pixel=(tall + wide) / 2 if spacing else None,
        at_detector=at_detector,
        window=_window(tags, index),
    )


def decode(path: Path, index: int) -> Array:
    """One frame's values after the rescale, with white as the highest. The window clips none."""
    tags = _tags(path)
    stored, colours = _stored(path, tags, index), tags.dataset.PhotometricInterpretation
    if colours == "PALETTE COLOR":
        return np.asarray(apply_color_lut(stored, tags.dataset)[..., :3])
    if stored.ndim == 3:
        return stored
    values = _rescaled(stored, tags, index)
    if colours == "MONOCHROME1":
        return np.asarray(_mirror(tags, index) - values.astype(np.float32)).astype(values.dtype)
    return values


@once_per_file(kept=64)
def _tags(path: Path) -> _Tags:
    with path.open("rb") as file:
        dataset = pydicom.dcmread(file, stop_before_pixels=True, force=True)
        return _Tags(dataset, file.tell())


def _stored(path: Path, tags: _Tags, index: int) -> Array:
    syntax = tags.dataset.file_meta.get("TransferSyntaxUID")
    if syntax in _CODECS:
        with path.open("rb") as file:
            file.seek(tags.pixels_at + _PIXEL_DATA_TAG_BYTES)
            encoded = get_frame(file, index, number_of_frames=frame_count(path))
        return _in_stored_bits(_CODECS[syntax](encoded), tags.dataset)
    if syntax in (None, uid.DeflatedExplicitVRLittleEndian) or tags.dataset.preamble is None:
        return np.asarray(pixel_array(_whole(path), index=index))
    return np.asarray(pixel_array(path, index=index))


@once_per_file(kept=1)
def _whole(path: Path) -> Any:
    """For the files from which pydicom cannot take one frame alone."""
    dataset = pydicom.dcmread(path, force=True)
    if "TransferSyntaxUID" not in dataset.file_meta:
        _, little_endian = dataset.original_encoding
        dataset.file_meta.TransferSyntaxUID = (
            uid.ExplicitVRLittleEndian if little_endian else uid.ExplicitVRBigEndian
        )
    return dataset


def _in_stored_bits(decoded: Array, dataset: Any) -> Array:
    """JPEG knows no sign, and the bits above those stored may hold anything."""
    kind = "i" if dataset.PixelRepresentation else "u"
    pixels = decoded.astype(f"{kind}{dataset.BitsAllocated // 8}")
    unused = dataset.BitsAllocated - dataset.BitsStored
    shape = (dataset.Rows, dataset.Columns, dataset.SamplesPerPixel)
    if pixels.shape != shape[: pixels.ndim]:
        raise ValueError("its pixels are not of the size that its tags give")
    return np.asarray(pixels << unused >> unused)


def _rescaled(stored: Array, tags: _Tags, index: int) -> Array:
    source = tags.of_frame(index, "PixelValueTransformationSequence")
    if source.get("ModalityLUTSequence"):
        return np.asarray(apply_modality_lut(stored.astype(np.int64), source))
    slope, intercept = source.get("RescaleSlope") or 1, source.get("RescaleIntercept") or 0
    if (slope, intercept) == (1, 0):
        return stored
    return (stored * float(slope) + float(intercept)).astype(np.float32)


def _mirror(tags: _Tags, index: int) -> float:
    """The lowest and the highest possible value together: less a value, it is that one inverted."""
    dataset = tags.dataset
    if "BitsStored" not in dataset:  # Floating-point pixels have no range.
        return 0
    lowest = -(2 ** (dataset.BitsStored - 1)) if dataset.PixelRepresentation else 0
    ends = np.array([lowest, lowest + 2**dataset.BitsStored - 1])
    return float(_rescaled(ends, tags, index).sum())


def _window(tags: _Tags, index: int) -> tuple[float, float] | None:
    """The first window, as in part 3, C.11.2.1.2 of the standard."""
    source = tags.of_frame(index, "FrameVOILUTSequence")
    centres, widths = _numbers(source, "WindowCenter"), _numbers(source, "WindowWidth")
    if not (centres and widths and widths[0] > 1) or tags.dataset.get("SamplesPerPixel") != 1:
        return None
    low, high = centres[0] - widths[0] / 2, centres[0] + widths[0] / 2 - 1
    if tags.dataset.PhotometricInterpretation == "MONOCHROME1":
        return _mirror(tags, index) - high, _mirror(tags, index) - low
    return low, high


def _spacing(tags: _Tags, index: int) -> tuple[tuple[float, float] | None, bool]:
    """Millimetres between rows and between columns, and whether those are the detector's."""
    dataset = tags.dataset
    patient = _pair(tags.of_frame(index, "PixelMeasuresSequence"), "PixelSpacing")
    detector = _pair(tags.of_frame(index, "FramePixelDataPropertiesSequence"), "ImagerPixelSpacing")
    # A Pixel Spacing that only repeats the detector's has not been calibrated (part 3, 10.7.1).
    if patient and (patient != detector or dataset.get("PixelSpacingCalibrationType")):
        return patient, False
    if detector:
        factors = _numbers(dataset, "EstimatedRadiographicMagnificationFactor")
        if factors and factors[0] > 1:
            return (detector[0] / factors[0], detector[1] / factors[0]), False
        return detector, True
    if film := _pair(dataset, "NominalScannedPixelSpacing"):
        return film, True
    regions = {
        (10 * abs(region.PhysicalDeltaY), 10 * abs(region.PhysicalDeltaX))
        for region in dataset.get("SequenceOfUltrasoundRegions") or ()
        if region.PhysicalUnitsXDirection == region.PhysicalUnitsYDirection == _CENTIMETRES
    }
    return (regions.pop() if len(regions) == 1 else None), False


def _pair(source: Any, keyword: str) -> tuple[float, float] | None:
    numbers = _numbers(source, keyword)
    return (numbers[0], numbers[-1]) if numbers and min(numbers) > 0 else None


def _numbers(source: Any, keyword: str) -> list[float]:
    """None at all from a tag that is absent, empty or no number."""
    try:
        numbers = np.atleast_1d(np.asarray(source.get(keyword), float))
    except ValueError:
        return []
    return numbers.tolist() if np.isfinite(numbers).all() else []
