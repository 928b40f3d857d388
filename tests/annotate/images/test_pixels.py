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


COLOURS = np.array([[[200, 40, 60], [20, 160, 220], [128, 128, 128]]], np.uint8)
YCBCR = np.array([[[90, 111, 206], [125, 182, 53], [128, 128, 128]]], np.uint8)
LAB = np.array([[[115, 62, 31], [157, -20, -40], [137, 0, 0]]]).astype(np.uint8)


@pytest.mark.parametrize(
    ("stored", "tags"),
    [
        (YCBCR, {"photometric": "ycbcr"}),
        (YCBCR, {"photometric": "ycbcr", "compression": "lzw"}),
        (np.moveaxis(YCBCR, -1, 0), {"photometric": "ycbcr", "planarconfig": "separate"}),
        (LAB, {"photometric": "cielab"}),
        (LAB.astype(np.uint16) << 8, {"photometric": "cielab", "byteorder": ">"}),
        (LAB ^ np.array([0, 128, 128], np.uint8), {"photometric": "icclab"}),
    ],
)
def test_tiffs_in_other_colour_spaces_load_as_rgb(tmp_path, stored, tags):
    tifffile.imwrite(tmp_path / "a.tif", stored, **tags)
    # In a strong blue, one whole step of Lab's a is several of red.
    np.testing.assert_allclose(load_image(tmp_path / "a.tif").astype(int), COLOURS, atol=8)


def test_a_jpeg_in_a_tiff_is_converted_only_once(tmp_path):
    pixels = np.tile(COLOURS[:, :1], (16, 16, 1))
    tifffile.imwrite(tmp_path / "a.tif", pixels, compression="jpeg")
    Image.fromarray(pixels).convert("YCbCr").save(tmp_path / "b.tif", compression="jpeg")
    for name in ("a.tif", "b.tif"):
        np.testing.assert_allclose(load_image(tmp_path / name).astype(int), pixels, atol=2)


def test_a_tiff_whose_colours_cannot_be_converted_is_refused(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", LAB, photometric="itulab")
    with pytest.raises(TruemarkError, match="ITULAB in uint8; save it as RGB"):
        load_image(tmp_path / "a.tif")
