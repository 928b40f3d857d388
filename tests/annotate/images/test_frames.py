import numpy as np
import pytest
import tifffile

from aam.errors import TruemarkError
from annotate import add_images, create_study, load_image, open_study
from annotate.images import pixels as reading
from annotate.images.fingerprints import Fingerprint
from annotate.images.pixels import file_digest, frames_of, pixel_digest
from annotate.study.catalogue import FileStatus, ImageEntry

STACK = np.random.default_rng(0).integers(0, 2**16, (12, 32, 48), np.uint16)


def write_pages(path, pages):
    path.parent.mkdir(exist_ok=True)
    with tifffile.TiffWriter(path) as file:
        for page in pages:
            file.write(page)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"compression": "zlib"},
        {"ome": True},
        {"imagej": True, "truncate": True, "byteorder": ">"},
    ],
)
def test_every_plane_is_a_frame_however_the_stack_was_saved(tmp_path, options):
    tifffile.imwrite(tmp_path / "s.tif", STACK.reshape(2, 6, 32, 48), **options)
    np.testing.assert_array_equal(list(map(load_image, frames_of(tmp_path / "s.tif"))), STACK)
    with pytest.raises(TruemarkError, match="no frame 13"):
        load_image(tmp_path / "s.tif[13]")


def test_a_thumbnail_is_no_frame(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(STACK[0])
        file.write(STACK[0, ::5, ::5], subfiletype=1)
    np.testing.assert_array_equal(load_image(tmp_path / "a.tif"), STACK[0])


def test_a_study_has_the_frames_in_order_and_reads_the_whole_file_once(tmp_path, monkeypatch):
    write_pages(tmp_path / "images/s.tif", STACK)
    digest, digested = reading.hashlib.file_digest, []
    monkeypatch.setattr(reading.hashlib, "file_digest", lambda *a: digested.append(a) or digest(*a))
    study = create_study(tmp_path / "study", tmp_path / "images")
    assert list(study.images) == [f"s.tif[{number}]" for number in range(1, 13)]
    np.testing.assert_array_equal(list(map(study.pixels, study.images)), STACK)
    assert len(digested) == 1
    assert study.choose_images(["s[2]"]) == ["s.tif[2]"]
    assert study.choose_images("s.tif") == list(study.images)


def test_frames_keep_their_identity_when_a_stack_is_edited(tmp_path):
    write_pages(tmp_path / "images/s.tif", STACK[:3])
    first, second, third = create_study(tmp_path / "study", tmp_path / "images").images.values()
    write_pages(tmp_path / "images/s.tif", STACK[1:3])
    now = open_study(tmp_path / "study").images_by_id
    assert (now[second.id].name, now[third.id].name) == ("s.tif[1]", "s.tif[2]")
    assert now[first.id].status == FileStatus.MISSING


def test_a_first_page_that_version_1_took_for_the_file_stays_that_image(tmp_path):
    write_pages(path := tmp_path / "images/pages.tif", STACK[:3])
    study = create_study(tmp_path / "study")
    mark = Fingerprint(file_digest(path), pixel_digest(STACK[0]), 48, 32)
    study.commit([ImageEntry("old", "pages.tif", "pages.tif", fingerprint=mark).fact()])
    study.set_root(path.parent)
    assert list(study.images) == ["pages.tif"]
    np.testing.assert_array_equal(load_image(study.path_of("pages.tif")), STACK[0])
    add_images(study)
    assert list(study.images) == ["pages.tif", "pages.tif[2]", "pages.tif[3]"]
    assert study.image("pages.tif[1]").id == "old"
