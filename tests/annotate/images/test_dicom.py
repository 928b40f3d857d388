import numpy as np
import pytest
from pydicom import Dataset, dcmread, uid

from aam.errors import TruemarkError
from annotate import Template, create_study, load_image
from annotate.images.pixels import read_image_header
from annotate.study.edits import set_template
from dicom_files import PATIENT, write_dicom
from small_studies import files_in

FRAMES = np.random.default_rng(0).integers(0, 4096, (3, 40, 50), np.uint16)
PIXELS = FRAMES[0]


def item(**tags):
    dataset = Dataset()
    dataset.update(tags)
    return [dataset]


@pytest.mark.parametrize(
    "syntax",
    [
        uid.ImplicitVRLittleEndian,
        uid.DeflatedExplicitVRLittleEndian,
        uid.RLELossless,
        uid.JPEGLosslessSV1,
        uid.JPEGLSLossless,
        uid.JPEG2000Lossless,
    ],
)
def test_every_lossless_encoding_gives_each_frames_values(tmp_path, syntax):
    write_dicom(tmp_path / "IM0001", FRAMES, syntax)
    for number, frame in enumerate(FRAMES, 1):
        np.testing.assert_array_equal(load_image(tmp_path / f"IM0001[{number}]"), frame)


def test_signed_values_survive_jpeg_which_has_no_sign(tmp_path):
    signed = PIXELS.astype(np.int16) - 2048
    path = write_dicom(tmp_path / "a", signed, uid.JPEGLosslessSV1)
    np.testing.assert_array_equal(load_image(path), signed)


def test_the_rescale_comes_first_and_monochrome1_is_inverted_with_its_window(tmp_path):
    tags = {
        "RescaleSlope": 2,
        "RescaleIntercept": -100,
        "WindowCenter": [500, 9],
        "WindowWidth": [200, 9],
    }
    plain = write_dicom(tmp_path / "plain", PIXELS, **tags)
    np.testing.assert_array_equal(load_image(plain), 2.0 * PIXELS - 100)
    assert read_image_header(plain).window == (400, 599)

    inverted = write_dicom(tmp_path / "b", PIXELS, PhotometricInterpretation="MONOCHROME1", **tags)
    np.testing.assert_array_equal(load_image(inverted), 2.0 * (4095 - PIXELS) - 100)
    black, white = read_image_header(inverted).window
    np.testing.assert_array_equal(load_image(inverted) <= black, load_image(plain) >= 599)
    np.testing.assert_array_equal(load_image(inverted) >= white, load_image(plain) <= 400)


@pytest.mark.parametrize(
    ("tags", "scale", "at_detector"),
    [
        ({}, None, False),
        ({"PixelSpacing": [0, 0]}, None, False),
        ({"PixelSpacing": [0.1, 0.1], "ImagerPixelSpacing": [0.11, 0.11]}, 0.1, False),
        ({"PixelSpacing": [0.11, 0.11], "ImagerPixelSpacing": [0.11, 0.11]}, 0.11, True),
        ({"ImagerPixelSpacing": [0.11, 0.11]}, 0.11, True),
        (
            {"ImagerPixelSpacing": [0.11, 0.11], "EstimatedRadiographicMagnificationFactor": 1.1},
            0.1,
            False,
        ),
        (
            {
                "SharedFunctionalGroupsSequence": item(
                    PixelMeasuresSequence=item(PixelSpacing=[2, 2])
                )
            },
            2,
            False,
        ),
    ],
)
def test_the_spacing_in_the_patient_is_preferred(tmp_path, tags, scale, at_detector):
    header = read_image_header(write_dicom(tmp_path / "a", PIXELS, **tags))
    assert (header.mm_per_pixel, header.at_detector) == (pytest.approx(scale), at_detector)


@pytest.mark.parametrize("tags", [{"PixelSpacing": [0.1, 0.2]}, {"PixelAspectRatio": [4, 3]}])
def test_pixels_that_are_not_square_are_refused(tmp_path, tags):
    with pytest.raises(TruemarkError, match="unequal pixel spacing"):
        load_image(write_dicom(tmp_path / "a", PIXELS, **tags))


def test_a_study_finds_dicom_by_content_and_takes_each_scale(tmp_path):
    images = tmp_path / "images"
    write_dicom(images / "p1" / "IM0001", FRAMES[0], PixelSpacing=[0.1, 0.1])
    write_dicom(images / "1.2.840.77", FRAMES[1], bare=True, ImagerPixelSpacing=[0.2, 0.2])
    cut = write_dicom(images / "cut.dcm", FRAMES[2])
    report = dcmread(cut, stop_before_pixels=True)
    del report.Rows
    report.SOPClassUID = report.file_meta.MediaStorageSOPClassUID = uid.BasicTextSRStorage
    report.save_as(images / "REPORT")
    cut.write_bytes(cut.read_bytes()[:-100])
    notes = []
    study = create_study(tmp_path / "study", images, notes=notes)
    scales = {entry.name: study.scales()[entry.name] for entry in study.present_images()}
    assert scales == {"1.2.840.77": 0.2, "p1/IM0001": 0.1}
    assert {note.kind: note.about for note in notes if hasattr(note, "kind")} == {
        "not-images": ("REPORT",),
        "unreadable-image": ("cut.dcm",),
        "detector-scale": ("1.2.840.77",),
    }


def test_a_reference_picture_enters_the_study_without_its_tags(tmp_path):
    picture = write_dicom(tmp_path / "elsewhere.dcm", PIXELS)
    study = create_study(tmp_path / "study")
    set_template(study, Template(Template.of(["a", "b"]).landmarks, picture=picture))
    np.testing.assert_array_equal(load_image(study.template.picture), PIXELS)
    assert not any(PATIENT.encode() in content for content in files_in(study.folder).values())
