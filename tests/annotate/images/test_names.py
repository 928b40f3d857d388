import pytest

from aam.errors import TruemarkError
from annotate.images.names import ImageNames, choose_images

NAMES = [
    "left/a.jpg",
    "right/a.jpg",
    "b.jpg",
    "b.png",
    "C.jpg",
    "c.jpg",
    "sub/é 1.2.tif",
    "007.png",
]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("left/a.jpg", "left/a.jpg"),
        ("C:\\photos\\RIGHT\\A.JPG", "right/a.jpg"),
        ("./right/a", "right/a.jpg"),
        ("/home/me/B.PNG", "b.png"),
        ("c.jpg", "c.jpg"),
        ("e\u0301 1.2", "sub/é 1.2.tif"),
        ("007.NEF", "007.png"),
        ("7", None),
        ("é 1.3", None),
    ],
)
def test_an_image_is_found_by_path_then_file_name_then_stem(written, meant):
    index = ImageNames(NAMES).find(written)
    assert (None if index is None else NAMES[index]) == meant


@pytest.mark.parametrize(
    ("written", "candidates"),
    [("C:\\photos\\A.JPG", "'left/a.jpg', 'right/a.jpg'"), ("b", "'b.jpg', 'b.png'")],
)
def test_an_ambiguous_name_is_refused_with_the_candidates(written, candidates):
    with pytest.raises(TruemarkError, match=candidates):
        ImageNames(NAMES).find(written)


def test_a_list_keeps_its_order_and_names_the_line_it_cannot_match(tmp_path):
    path = tmp_path / "list.txt"
    path.write_bytes("# held out\r\n007\r\n\r\n é 1.2.tif \r\n007.png\r\n".encode("cp1252"))
    assert choose_images(path, NAMES) == [7, 6]
    path.write_text("007\nd.jpg\n")
    with pytest.raises(TruemarkError, match=r"line 2: there is no image 'd\.jpg'"):
        choose_images(path, NAMES)


def test_a_stem_that_a_file_and_a_stack_share_is_ambiguous():
    names = ["a.png", "a.tif[1]", "a.tif[2]"]
    assert (choose_images(["A.PNG"], names), choose_images(["A.TIF"], names)) == ([0], [1, 2])
    with pytest.raises(TruemarkError, match=r"could be any of 'a.tif', 'a.png'"):
        choose_images(["a"], names)
