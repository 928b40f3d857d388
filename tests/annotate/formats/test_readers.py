"""Each format's conventions and quirks, on small files made from its description."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from aam.errors import TruemarkError
from annotate.formats import Known, ReadOptions, read_labels
from annotate.labels import State
from annotate.text import decoding

NAN = np.nan
SIZE = {"image_width": 40, "image_height": 20}


def coco(keypoints, names=("a", "b"), **extra):
    return json.dumps(
        {
            "images": [{"id": 7, "file_name": "wing.png", "width": 40, "height": 20}],
            "categories": [{"id": 1, "name": "fly", "keypoints": names, "skeleton": [[1, 2]]}],
            "annotations": [
                {"image_id": 7, "category_id": 1, "keypoints": k, **extra} for k in keypoints
            ],
        }
    )


def dlib(*boxes):
    parts = ("".join(f"<part name='{n}' x='{x}' y='{y}'/>" for n, x, y in box) for box in boxes)
    inside = "".join(f"<box top='0' left='0' width='9' height='9'>{p}</box>\n" for p in parts)
    return f"<dataset><images><image file='wing.png'>\n{inside}</image></images></dataset>"


# The centres of the pixels in column 7, row 3 and column 30, row 12 of a 40 x 20 image.
TWO_PIXELS = {
    "long.csv": "image,landmark,x,y\nwing.png,1,7,3\nwing.png,2,30,12\n",
    "wide.csv": "id,X1,Y1,X2,Y2\nwing,7,3,30,12\n",
    "all_x_first.csv": ",specimen name,x.1,x.2,y.1,y.2\n1,wing,7,30,3,12\n",
    "bare.csv": "wing,7,3,30,12\n",
    "any.tps": "lm=2\n7. 17.\n30. 8.\nimage=wing.png\n",
    "by_id.txt": "LM=2\n7,0 17,0\n30,0 8,0\nID=wing\n",
    "wing.pts": "version: 1\nn_points:  2\n{\n8 4\n31 13\n}",
    "WING.PTS": "point\n2\n7 3\n30 12\n",
    "any.asf": "# n\n2\n0 0 0.1875 0.175 0 0 1\n0 0 0.7625 0.625 1 0 1\n# host\nwing.png\n",
    "wing.ljson": '{"version": 3, "groups": {"g": {"landmarks": {"points": [[3,7],[12,30]]}}}}',
    "wing.json": '{"version": 2, "landmarks": {"points": [[3, 7], [12, 30]]}}',
    "dlib.xml": dlib([("01", 30, 12), ("00", 7, 3)]),
    "coco.json": coco([[7, 3, 2, 30, 12, 2]], names=()),
    "dlc.csv": "scorer,,,A,A,A,A\nbodyparts,,,1,1,2,2\ncoords,,,x,y,x,y\nd,v,wing.png,7,3,30,12\n",
    "wing.csv": "index,axis-0,axis-1,axis-2\n0.0,5.0,3,7\n1.0,5.0,12,30\n",
    "wing.png.csv": " ,Area,X,Y\n1,0,7,3\n2,0,30,12\n",
    "results.csv": " ,Label,X,Y\n1,wing.png:0003-0007,7,3\n2,wing.png:0012-0030,30,12\n",
    "wing.txt": "7\t3\r\n30\t12\r\n",
    "wing.tsv": "1  7  3\n2 30 12\n",
}


@pytest.mark.parametrize("name", TWO_PIXELS)
def test_a_pixel_stays_centred_through_every_format(read, name):
    known = Known(("tip", "base") if "dlc" in name else ("1", "2"), ["wing.png"], [(40, 20)])
    labels = read(name, TWO_PIXELS[name], known).labels
    assert labels.images == ("wing.png",)
    assert_allclose(labels.points, [[[7, 3], [30, 12]]])


@pytest.mark.parametrize(
    ("point", "options"),
    [
        ("8,4", {"origin": "one-based"}),
        ("7.5,3.5", {"origin": "corner"}),
        ("7,17", {"y_axis": "up"}),
        ("8,17", {"y_axis": "up", "origin": "one-based"}),
        ("7.5,16.5", {"y_axis": "up", "origin": "corner"}),
        ("3,7", {"swap_xy": True}),
        ("0.7,0.3", {"units": "mm", "mm_per_pixel": 0.1}),
        ("0.1875,0.175", {"units": "image"}),
        ("3.25,1.25", {"scale_factor": 2}),
        ("3.75,8.25", {"scale_factor": 2, "y_axis": "up", "origin": "corner"}),
    ],
)
def test_options_say_what_a_file_cannot(read, point, options):
    labels = read("a.csv", f"image,landmark,x,y\nwing,tip,{point}\n", **options, **SIZE).labels
    assert_allclose(labels.points, [[[7, 3]]])


def test_options_are_checked_where_they_enter(read):
    labels = read("a.txt", "7 17\n", y_axis="Up", kind="Manual", image_height="20").labels
    assert (labels.points.tolist(), labels.kind.tolist()) == ([[[7, 3]]], ["manual"])
    for wrong in ({"y_axis": "north"}, {"round": 0}, {"rater": " "}, {"scale_factor": NAN}):
        with pytest.raises(TruemarkError, match=f"{next(iter(wrong))}="):
            ReadOptions(**wrong)


def test_one_path_as_text_is_as_good_as_a_list(tmp_path):
    (tmp_path / "a.txt").write_text("7 3\n")
    assert read_labels(str(tmp_path / "a.txt")).labels.points.tolist() == [[[7, 3]]]


def test_millimetres_in_a_title_are_not_taken_for_pixels(read):
    table = "image,landmark,x (mm),y (mm)\nwing,tip,0.7,0.3\n"
    with pytest.raises(TruemarkError, match="mm_per_pixel="):
        read("a.csv", table)
    assert_allclose(read("a.csv", table, mm_per_pixel=0.1).labels.points, [[[7, 3]]])


def test_the_height_of_a_missing_image_is_never_guessed(read):
    tps = "LM=1\n7 17\nIMAGE=wing.png\n"
    with pytest.raises(TruemarkError, match=r"wing\.png.*image_height=.*y_axis='down'"):
        read("a.tps", tps)
    assert read("a.tps", tps, image_height=20).labels.points.tolist() == [[[7, 3]]]
    assert read("a.tps", tps, y_axis="down").labels.points.tolist() == [[[7, 17]]]


def test_minus_one_is_absent_in_tps_and_other_negatives_are_kept(read):
    tps = "LM=5\n-1 -1\n-1 5\n-1.00000 -1.00000\n-2 -3\nNA NA\nID=a\nSCALE=0.5\n"
    labels = read("a.tps", tps, image_height=20).labels
    assert_array_equal(labels.points[0], [[NAN] * 2, [-1, 15], [NAN] * 2, [-2, 23], [NAN] * 2])
    assert labels.state[0, 0] == State.ABSENT


def test_a_scale_on_some_records_leaves_all_in_pixels(read):
    tps = "LM=1\n7 3\nID=a\nSCALE=0.5\nLM=1\n7 3\nID=b\nSCALE=\nLM=1\n7 3\nID=c\n"
    labels = read("a.tps", tps, y_axis="down").labels
    assert labels.points.tolist() == [[[7, 3]]] * 3
    assert_array_equal(labels.mm_per_pixel, [0.5, NAN, NAN])


def test_placeholders_are_counted_and_misfits_listed(read):
    tps = "LM=0\nID=a\nLM=2\n1 2\n3 4\nID=b\nLM=1\n1 2\nID=c\nLM=2\n1 2\n3 4\nID=d\nLM=0\nID=e\n"
    with pytest.raises(TruemarkError, match="line 7: 'c' has 1 landmark, but the template has 2"):
        read("a.tps", tps, y_axis="down")
    reading = read("a.tps", tps, y_axis="down", skip_misfits=True)
    assert [reading.labels.images[n] for n in reading.labels.image] == ["b", "d"]
    assert "Skipped 2 empty placeholders." in reading.notes
    assert (reading.notes[-1].kind, len(reading.notes[-1].about)) == ("misfits", 1)


def test_an_algorithms_empty_answer_is_kept_as_a_miss(read):
    table = "image,landmark,x,y\na,tip,1,2\nb,tip,,\n"
    assert len(read("net.csv", table).labels) == 1
    assert read("net.csv", table, default_kind="algorithm").labels.rater.tolist() == ["net"] * 2


def test_named_points_are_matched_by_name_and_unknown_names_refused(read):
    known = Known(("tip", "base", "notch"))
    labels = read("a.csv", "id,Base_x,Base_y,tip_x,tip_y\na,1,2,3,4\n", known).labels
    assert_array_equal(labels.points[0], [[3, 4], [1, 2], [NAN, NAN]])
    assert labels.state[0, 2] == State.UNPLACED
    with pytest.raises(TruemarkError, match="no landmark 'tap'"):
        read("a.csv", "id,base_x,base_y,tap_x,tap_y\na,1,2,3,4\n", known)


def test_landmarks_numbered_from_0_are_not_shifted_on_a_template_numbered_from_1(read):
    known = Known(("1", "2", "3"))
    table = "image,landmark,x,y\na,2,2,2\na,0,0,0\na,1,1,1\n"
    assert read("a.csv", table, known).labels.points[0, :, 0].tolist() == [0, 1, 2]
    first_absent = read("a.xml", dlib([("01", 1, 1), ("02", 2, 2)]), known)
    assert_array_equal(first_absent.labels.points[0, :, 0], [NAN, 1, 2])


def test_dlib_parts_are_in_numeric_order(read):
    parts = sorted((str(n), n, 0) for n in range(12))
    assert read("a.xml", dlib(parts)).labels.points[0, :, 0].tolist() == list(range(12))


def test_two_scorers_are_two_raters_and_two_spellings_are_one(read):
    dlc = "scorer,A,A,B,B\nbodyparts,t,t,t,t\ncoords,x,y,x,y\na.png,1,2,3,4\n"
    assert read("a.csv", dlc).labels.rater.tolist() == ["A", "B"]
    table = "image,rater,landmark,x,y\na,AB,t,1,2\na,ab ,u,3,4\nb,ab,t,1,2\n"
    assert read("b.csv", table).labels.rater.tolist() == ["AB", "AB"]


def test_predictions_are_never_manual(read):
    dlc = "scorer,N,N,N\nbodyparts,t,t,t\ncoords,x,y,likelihood\na.png,1,2,0.9\n"
    assert read("a.csv", dlc, kind="manual").labels.kind.tolist() == ["algorithm"]
    assert read("a.json", coco([[1, 2, 0.8, 3, 4, 0.7]], score=0.9)).labels.kind[0] == "algorithm"


def test_coco_visibility_one_is_occluded_only_beside_two(read):
    mixed = read("a.json", coco([[1, 2, 1, 3, 4, 2, 0, 0, 0]], names=["a", "b", "c"])).labels
    assert mixed.state.tolist() == [[State.OCCLUDED, State.PLACED, State.ABSENT]]
    assert (mixed.edges, mixed.size.tolist()) == (((0, 1),), [[40, 20]])
    assert (read("a.json", coco([[1, 2, 1, 3, 4, 1]])).labels.state == State.PLACED).all()


def test_asf_paths_give_the_edges(read):
    rows = "0 0 .1 .1 0 2 1\n0 0 .2 .1 1 0 2\n0 0 .2 .2 2 1 0\n1 4 .5 .5 3 3 3\n"
    assert set(read("a.asf", "4\n" + rows, **SIZE).labels.edges) == {(0, 1), (1, 2), (0, 2)}


ANIMALS = """scorer,S,S,S,S
individuals,ann,ann,bob,bob
bodyparts,t,t,t,t
coords,x,y,x,y
a.png,1,2,3,4
b.png,,,3,4
"""


@pytest.mark.parametrize(
    ("name", "content", "choice"),
    [
        ("a.xml", dlib([(0, 1, 2)], [(0, 3, 4)]), "2"),
        ("a.json", coco([[1, 2, 2], [3, 4, 2]], names=["t"]), "fly:2"),
        ("a.csv", ANIMALS, "Bob"),
        ("a.csv", ANIMALS, "2"),
    ],
)
def test_of_several_objects_the_user_picks_one(read, name, content, choice):
    with pytest.raises(TruemarkError, match=r"2 objects, but a study has one per image.*object="):
        read(name, content)
    assert (read(name, content, object=choice).labels.points == [3, 4]).all()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "image,landmark,x,y,z\na,t,1,2,3\n"),
        ("a.csv", "id,x1,y1,z1,x2,y2,z2\na,1,2,3,4,5,6\n"),
        ("a.csv", "index,axis-0,axis-1,axis-2\n0,1,2,3\n1,2,2,3\n"),
        ("a.csv", " ,X,Y,Slice\n1,5,5,1\n2,6,6,2\n"),
        ("a.txt", "1.5 2 3\n4 5 6\n"),
        ("a.tps", "LM3=1\n1 2 3\n"),
        ("a.tps", "lm=1\tname\n1\t2\t3\n"),
        ("a.pts", "point\n1\n1 2 3\n"),
        ("a.ljson", '{"version": 2, "landmarks": {"points": [[1, 2, 3]]}}'),
    ],
)
def test_three_dimensions_are_refused_by_name(read, name, content):
    with pytest.raises(TruemarkError, match="3-D"):
        read(name, content)


def test_repeats_are_never_dropped_or_counted_twice(read):
    tps = "LM=1\n1 2\nID=a\nLM=1\n1 2\nID=a\nLM=1\n3 4\nID=a\n"
    with pytest.raises(
        TruemarkError, match=r"line 7.*other points.*line 1.*repeats_as_rounds=True"
    ):
        read("a.tps", tps, y_axis="down")
    labels = read("a.tps", tps, y_axis="down", repeats_as_rounds=True).labels
    assert (labels.round.tolist(), labels.points.tolist()) == ([1, 2], [[[1, 2]], [[3, 4]]])


def test_a_landmarks_second_row_is_a_repeat_too(read):
    table = "image,landmark,x,y\na,t,1,2\na,u,3,4\n"
    assert len(read("a.csv", table + "a,u,3,4\n").labels) == 1
    with pytest.raises(TruemarkError, match=r"line 4.*other points"):
        read("a.csv", table + "a,u,3,5\n")


def test_a_folder_is_one_set_in_one_format(tmp_path):
    for name in ("left/a.pts", "right/a.pts"):
        (tmp_path / "net" / name).parent.mkdir(parents=True)
        (tmp_path / "net" / name).write_text(TWO_PIXELS["wing.pts"])
    (tmp_path / "net/train.txt").write_text("001\n002\n")
    known = Known(images=["right/a.jpg", "left/a.jpg"])
    labels = read_labels([tmp_path / "net"], known=known, default_kind="algorithm").labels
    assert (labels.image.tolist(), labels.rater.tolist()) == ([1, 0], ["net", "net"])

    (tmp_path / "net/all.csv").write_text(TWO_PIXELS["long.csv"])
    with pytest.raises(TruemarkError, match="several formats"):
        read_labels([tmp_path / "net"])
    assert len(read_labels([tmp_path / "net"], ReadOptions(format="pts")).labels) == 2


def test_another_folders_frame_is_not_taken_for_the_one_we_have(read):
    table = "image,rater,landmark,x,y\nday1/f.png,A,t,1,2\nday2/f.png,B,t,3,4\n"
    with pytest.raises(TruemarkError, match=r"no image 'day2/f\.png'"):
        read("a.csv", table, Known(images=["day1/f.png"], new_images=False))


@pytest.mark.parametrize(
    ("known", "written", "meant"),
    [
        (["data/day1/f.png"], "data/day2/f.png", "data/day2/f.png"),
        (["day1/f.png", "day2/f.png"], "day3/f.png", "day3/f.png"),
        (["images/f.png"], "C:\\photos\\f.png", "images/f.png"),
    ],
)
def test_without_image_files_a_sibling_folder_holds_other_images(read, known, written, meant):
    labels = read("a.csv", f"image,landmark,x,y\n{written},t,1,2\n", Known(images=known)).labels
    assert labels.images[labels.image[0]] == meant


BOMB = "<!DOCTYPE d [<!ENTITY a 'aaaa'><!ENTITY b '&a;&a;'>]><dataset><name>&b;</name></dataset>"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", b"PK\x03\x04\x00\x00", "not a text file"),
        ("CollectedData.h5", b"\x89HDF", "pickles.*use the CSV"),
        ("a.csv", "picture,landmark,x,y\na,t,1,2\nb,t,1,2\n", "no column names the image"),
        ("a.csv", "picture,lmk,x,y\na,t,1,2\nb,t,1,2\n", "'picture'"),
        ("a.csv", "row,col\n1,2\n3,4\n", "no landmarks were recognised"),
        ("a.csv", "image,landmark,x,y\na,t,1,2\na,u,one,2\n", "line 3: 'one' is not a number"),
        ("a.csv", "image,landmark,x,y\na,t,1,2\na,u,1", "line 3: a point has only one of x and y"),
        ("a.csv", "image,landmark,x,y\na,t,1,5,2,5\n", "line 2: 6 cells"),
        ("a.csv", "image,landmark,x,y\na,t,inf,2\n", "line 2: 'inf'"),
        ("a.csv", 'image,landmark,x,y\n"a,t,1,2\nb,t,1,2\n', "line 2: broken quotation"),
        ("a.csv", "image,landmark,x,y,state\na,t,1,2,absent\n", "line 2: the point is absent"),
        ("a.csv", "image,round,landmark,x,y\na,1.5,t,1,2\n", "line 2: round is '1.5'"),
        ("a.csv", "image;landmark;x;y\na;t;1.285;686\n", "line 2.*thousands or decimals"),
        ("a.csv", "id,x1,y1\na,1,2\nTotal,1,2\n", "line 3.*summary"),
        ("a.csv", "id,x1,y1,x2\na,1,2,3\n", "'2' needs one x column and one y column"),
        ("a.tps", "LM=2\n1 2\nID=a\n", "line 1: LM=2 is followed by 1 point"),
        ("a.tps", "LM=1\n1 2\n3 4\nID=a\n", "line 3"),
        ("a.tps", "LM=999999999\n1 2\n", "past the limit"),
        ("a.pts", "n_points: 2\n{\n1 2\n}\n", "announces 2 points, but has 1"),
        ("a.xml", dlib([]), "no landmarks"),
        ("a.tps", f"LM=1\n1 2\nID={'a' * 501}\n", "at most 500 characters"),
        ("a.json", coco([[1, 2, 2, 3, 4, 2]], rater="\ud800"), "not plain text"),
        ("a.xml", BOMB, "entities"),
        ("a.xml", "<dataset>" * 200, "nested"),
        ("a.json", "[" * 100_000, "nested"),
        ("a.json", '[{"image_id": 1, "keypoints": [1, 2, 1]}]', "by id alone"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_input_is_refused_with_its_file_place_and_cause(read, name, content, cause):
    with pytest.raises(TruemarkError, match=f"{name}.*{cause}"):
        read(name, content)


def test_a_file_past_the_size_limit_is_refused_unread(read, monkeypatch):
    monkeypatch.setattr(decoding, "MAX_FILE_BYTES", 10)
    with pytest.raises(TruemarkError, match="larger than the limit"):
        read("huge.csv", "not even a table")


@pytest.mark.parametrize("name", TWO_PIXELS)
def test_a_mangled_file_ends_in_success_or_in_our_own_error(read, name):
    random = np.random.default_rng(list(name.encode()))
    pieces = [
        *"\n,;\t \"'=#{}[]<>-.0/\\\u00b2\u0663\ufeff",
        *("", "9" * 30, "1e999", "nan", "null", "true", "[]", "{}", '"x"', "\\ud800", "LM=", "x,y"),
        *("<box>", "</box>", "<label>a</label>", "POINTS=1", "SCALE=", "coords", "-1"),
    ]
    outcomes = set()
    for _ in range(60):
        text = TWO_PIXELS[name]
        for _ in range(random.integers(1, 4)):
            start = random.integers(len(text) + 1)
            stop = start + random.choice([0, 1, 1, 2, 5, 20, 1000])
            piece = random.choice([*pieces, text[start:stop] * 2])
            text = text[:start] + piece + text[stop:]
        try:
            labels = read(name, text, **SIZE).labels
        except TruemarkError:
            outcomes.add("refused")
        else:
            assert_array_equal(np.isfinite(labels.points).all(-1), np.isin(labels.state, (1, 2)))
    assert "refused" in outcomes
