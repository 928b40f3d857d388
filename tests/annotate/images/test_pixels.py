import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from aam import TruemarkError
from annotate.images import pixels as images
from annotate.images.pixels import image_size, load_image

RNG = np.random.default_rng(0)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied_as_pillow_applies_it(tmp_path, orientation, suffix):
    path, exif = tmp_path / f"a{suffix}", Image.Exif()
    exif[274] = orientation
    Image.fromarray(RNG.integers(0, 256, (12, 20, 3), np.uint8)).save(path, exif=exif)
    with Image.open(path) as image:
        upright = ImageOps.exif_transpose(image)
    np.testing.assert_array_equal(load_image(path), upright)
    assert image_size(path) == upright.size


@pytest.mark.parametrize(
    "pixels",
    [
        RNG.integers(0, 60000, (9, 7), np.uint16),
        RNG.integers(0, 60000, (9, 7, 3), np.uint16),
        RNG.normal(size=(9, 7)).astype(np.float32),
        RNG.normal(size=(9, 7)),
    ],
)
def test_deep_tiffs_keep_their_values(tmp_path, pixels):
    tifffile.imwrite(tmp_path / "a.TIF", pixels, compression="lzw", byteorder=">")
    np.testing.assert_array_equal(load_image(tmp_path / "a.TIF"), pixels)


@pytest.mark.parametrize(
    ("mode", "shape"), [("P", (5, 6, 3)), ("RGBA", (5, 6, 3)), ("LA", (5, 6)), ("I;16", (5, 6))]
)
def test_every_kind_of_png_is_grey_or_colour(tmp_path, mode, shape):
    Image.new(mode, (6, 5)).save(tmp_path / "a.png")
    assert load_image(tmp_path / "a.png").shape == shape


def test_inverted_and_printers_tiffs_look_as_pillow_shows_them(tmp_path):
    tifffile.imwrite(
        tmp_path / "white.tif", RNG.integers(0, 256, (9, 7), np.uint8), photometric="miniswhite"
    )
    Image.new("CMYK", (7, 9), (55, 225, 225, 40)).save(tmp_path / "inks.tif")
    for name, mode in (("white.tif", "L"), ("inks.tif", "RGB")):
        shown = np.asarray(Image.open(tmp_path / name).convert(mode), int)
        np.testing.assert_allclose(load_image(tmp_path / name), shown, atol=1)


def test_stacks_cut_files_and_giants_are_refused_by_cause(tmp_path, monkeypatch):
    tifffile.imwrite(tmp_path / "stack.tif", np.zeros((5, 8, 8), np.uint8))
    with pytest.raises(TruemarkError, match="stack"):
        load_image(tmp_path / "stack.tif")
    path = tmp_path / "a.jpg"
    Image.fromarray(RNG.integers(0, 256, (90, 90), np.uint8)).save(path)
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(TruemarkError, match="truncated"):
        load_image(path)
    monkeypatch.setattr(images, "MAX_PIXELS", 8000)
    with pytest.raises(TruemarkError, match="limit"):
        load_image(path)
