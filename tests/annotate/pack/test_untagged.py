import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image, ImageOps, PngImagePlugin

from annotate.images.pixels import load_image
from annotate.pack.untagged import write_untagged

SECRET = "Jane Doe 1961"
PICTURE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (40, 56, 3), np.uint8))


def tags(orientation=1):
    exif = Image.Exif()
    exif[ExifTags.Base.ImageDescription] = SECRET
    exif[ExifTags.Base.Orientation] = orientation
    return exif


def untagged(source):
    assert SECRET.encode() in source.read_bytes()
    copy = write_untagged(source, load_image(source), source.with_name("copy"))
    assert SECRET.encode() not in copy.read_bytes()
    assert sorted(source.parent.iterdir()) == sorted([source, copy])
    return copy


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
@pytest.mark.parametrize("how", [{}, {"progressive": True}, {"restart_marker_blocks": 1}])
def test_a_jpeg_loses_its_tags_and_trailer_but_is_not_encoded_again(tmp_path, mode, how):
    source = tmp_path / "a.JPG"
    secret = SECRET.encode()
    PICTURE.convert(mode).save(source, exif=tags(), comment=secret, icc_profile=secret, **how)
    source.write_bytes(source.read_bytes() * 2 + secret)
    copy = untagged(source)
    assert copy.suffix == ".jpg"
    assert np.array_equal(Image.open(copy), Image.open(source))


@pytest.mark.parametrize("orientation", range(2, 9))
def test_a_photograph_that_a_tag_turned_stays_upright_without_it(tmp_path, orientation):
    PICTURE.save(source := tmp_path / "a.jpg", exif=tags(orientation))
    copy = Image.open(untagged(source))
    assert not copy.getexif()
    assert np.array_equal(copy, ImageOps.exif_transpose(Image.open(source)))


def test_a_png_loses_its_text(tmp_path):
    text = PngImagePlugin.PngInfo()
    text.add_text("Author", SECRET)
    PICTURE.save(source := tmp_path / "a.png", pnginfo=text)
    assert np.array_equal(Image.open(untagged(source)), PICTURE)


@pytest.mark.parametrize("shape", [(9, 3), (9, 7, 3)])
@pytest.mark.parametrize("kind", [np.uint16, np.int16, np.float32])
def test_deep_pixels_keep_their_depth(tmp_path, shape, kind):
    pixels = np.random.default_rng(1).uniform(0, 4000, shape).astype(kind)
    colours = "rgb" if len(shape) == 3 else "minisblack"
    tifffile.imwrite(source := tmp_path / "a.tif", pixels, photometric=colours, description=SECRET)
    read = load_image(untagged(source))
    assert read.dtype == kind
    assert np.array_equal(read, pixels)
