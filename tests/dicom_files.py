"""DICOM files of a made-up patient."""

import imagecodecs
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset
from pydicom.encaps import encapsulate

PATIENT = "Quixley"
_ENCODERS = {
    uid.JPEGLosslessSV1: lambda a, bits: imagecodecs.jpeg8_encode(
        a, lossless=True, bitspersample=bits
    ),
    uid.JPEGLSLossless: lambda a, _: imagecodecs.jpegls_encode(a),
    uid.JPEG2000Lossless: lambda a, bits: imagecodecs.jpeg2k_encode(
        a, reversible=True, codecformat="j2k", bitspersample=bits
    ),
}


def write_dicom(path, pixels, syntax=uid.ExplicitVRLittleEndian, bits=12, bare=False, **tags):
    """`pixels` are (height, width) or (frames, height, width). A `bare` file has no preamble."""
    dataset = Dataset()
    dataset.SpecificCharacterSet = "ISO_IR 100"
    dataset.SOPClassUID = uid.DigitalXRayImageStorageForPresentation
    dataset.PatientName, dataset.PatientID = f"{PATIENT}^Ann", f"{PATIENT}-17"
    dataset.set_pixel_data(pixels, "MONOCHROME2", bits)
    dataset.update(tags)
    if syntax == uid.RLELossless:
        dataset.compress(syntax)
    elif syntax in _ENCODERS:
        frames = pixels.reshape(-1, *pixels.shape[-2:]).view(f"u{pixels.itemsize}") & (2**bits - 1)
        dataset.PixelData = encapsulate([_ENCODERS[syntax](frame, bits) for frame in frames])
        dataset["PixelData"].VR = "OB"
    dataset.file_meta.TransferSyntaxUID = syntax
    path.parent.mkdir(parents=True, exist_ok=True)
    if bare:
        dataset.file_meta = FileMetaDataset()
    dataset.save_as(path, enforce_file_format=not bare, implicit_vr=bare or None)
    return path
