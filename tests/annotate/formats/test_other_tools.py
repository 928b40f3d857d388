"""One shape, as each labelling tool and each habit of saving would give it."""

import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_allclose
from roifile import ROI_TYPE, ImagejRoi

from aam.errors import TruemarkError
from annotate.formats import Known, read_labels
from annotate.labels import Labels, State

NAMES = ("eye", "fin", "tail")
SHAPE = np.array([[120, 60], [300, 90], [210, 240]])
KNOWN = Known(NAMES, ["carp 2.png", "pike.png"], [(400, 300)] * 2, new_images=False)
POINTS = [(name, x, y) for name, (x, y) in zip(NAMES, SHAPE.tolist(), strict=True)]
FROM_CORNER = [(name, x + 0.5, y + 0.5) for name, x, y in POINTS]
FLAT = "120 60 300 90 210 240"


def each(template, points=POINTS):
    return "".join(
        template.format(n=n, name=name, x=x, y=y, up=300 - y, minus_x=-x, minus_y=-y)
        for n, (name, x, y) in enumerate(points, 1)
    )


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def saved(save, *arrays, **named):
    content = io.BytesIO()
    save(content, *arrays, **named)
    return content.getvalue()


def roi(points, name=""):
    selection = ImagejRoi.frompoints(np.array(points, float), name=name)
    selection.roitype = ROI_TYPE.POINT
    return selection.tobytes()


def zipped(*members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for number, member in enumerate(members):
            archive.writestr(f"{number}.roi", member)
    return content.getvalue()


def labelme(points, **extra):
    shapes = [{"label": n, "points": [[x, y]], "shape_type": "point"} for n, x, y in points]
    return json.dumps({"shapes": shapes, "imagePath": "..\\carp 2.png", **extra})


def cvat(inside):
    return f"<annotations><image name='carp 2.png'>{inside}</image></annotations>"


def keypoint(name, x, y):
    value = {"x": x / 4, "y": y / 3, "keypointlabels": [name]}
    return {"type": "keypointlabels", "original_width": 400, "original_height": 300, "value": value}


def yolo(flags=(" 2",) * 3, end=""):
    fractions = ((SHAPE + 0.5) / (400, 300)).tolist()
    points = " ".join(f"{x} {y}{flag}" for (x, y), flag in zip(fractions, flags, strict=True))
    return f"0 0.526 0.5 0.46 0.61 {points}{end}\n"


LONG_ROWS = [("image", "landmark", "x", "y"), *(("carp 2.png", *point) for point in POINTS)]
TASK = {
    "data": {"img": "/data/upload/4/0a1b2c3d-carp%202.png"},
    "annotations": [{"completed_by": 1, "result": [keypoint(*one) for one in FROM_CORNER[::-1]]}],
}
REGIONS = [
    {"shape_attributes": {"name": "point", "cx": x, "cy": y}, "region_attributes": {"n": name}}
    for name, x, y in POINTS[::-1]
]
MARKUP = {
    "coordinateSystem": "RAS",
    "controlPoints": [{"label": name, "position": [-x, -y, 2]} for name, x, y in POINTS[::-1]],
}
FILES = {
    "carp 2_landmarks.txt": each("{x} {y}\n"),
    "Results_carp 2.csv": " ,X,Y\n" + each("{n},{x},{y}\n"),
    "carp 2.txt": "3\n" + each("{x} {y}\n"),
    "carp 2.tem": "3\n" + each("{x}\t{y}\n") + "1\n0\n2\n0 1\n",
    "carp 2_points.txt": each("{x},{y}\n") + "2\n1\n3\n",
    "triples.csv": "carp 2.png,120,60,2,300,90,0.8,210,240,1\n",
    "codes.csv": "carp 2.png,120,60,300,90,210,240,2,1,3\n",
    "wflw.txt": f"{FLAT} 100 50 310 250 0 1 0 0 0 0 fish/pike.png\n",
    "from_r.txt": f'"x1" "y1" "x2" "y2" "x3" "y3"\n"carp 2" {FLAT}\n',
    "r_rows.txt": '"image" "landmark" "x" "y"\n' + each('"{n}" "carp 2" "{name}" {x} {y}\n'),
    "sized.csv": "id,size_x,size_y,x1,y1,x2,y2,x3,y3\ncarp 2,400,300,120,60,300,90,210,240\n",
    "numbered.csv": "image,no,x,y\ncarp 2,3,210,240\ncarp 2,1,120,60\ncarp 2,2,300,90\n",
    "carp 2.csv": " ,X,Y\n1,120,60\n3,210,240\n2,300,90\n",
    "morphoj.txt": "Id\tSex\tCentroid Size\t"
    + "\t".join(f"RawCoord{n}" for n in range(1, 7))
    + "\ncarp 2\tf\t186.5\t120\t60\t300\t90\t210\t240\n",
    "carp 2_shapes.txt": "<shapes type=list>\n\t<landmarks.pixel type=matrix nrow=3 >\n"
    + each("\t\t{name}\t{x}\t{y}\n", POINTS[::-1])
    + "\t</landmarks.pixel>\n</shapes>\n",
    "set.nts": '" fish\n1 1L 6 0 DIM=2\npike\n' + each("{x} {up}\n"),
    "set.txt": "[individuals]\n1\n[landmarks]\n3\n[dimensions]\n2\n[names]\ncarp 2\n[rawpoints]\n"
    + each("{x} {up}\n"),
    "set.xml": cvat("<points label='fish' points='120.5,60.5;300.5,90.5;210.5,240.5'/>"),
    "single.xml": cvat(each("<points label='{name}' points='{x},{y}'/>", FROM_CORNER[::-1])),
    "skeleton.xml": cvat(
        "<skeleton label='fish'>"
        + each("<points label='{name}' points='{x},{y}'/>", FROM_CORNER)
        + "</skeleton>"
    ),
    "labelme.json": labelme(FROM_CORNER[::-1]),
    "tasks.json": json.dumps([TASK]),
    "via.json": json.dumps({"k": {"filename": "carp 2.png", "regions": REGIONS}}),
    "via.csv": "filename,region_shape_attributes,region_attributes\n"
    + each('carp 2.png,"{{""name"":""point"",""cx"":{x},""cy"":{y}}}","{{}}"\n'),
    "carp 2.fcsv": "# Markups fiducial file version = 4.6\n# CoordinateSystem = 0\n"
    + each("v{n},{minus_x},{minus_y},0,0,0,0,1,1,1,0,F-{n},,\n"),
    "carp 2.mrk.json": json.dumps({"markups": [MARKUP]}),
    "carp 2_labels.txt": yolo(),
    "carp 2_kp.txt": yolo(("",) * 3),
    "carp 2_keypoints.txt": yolo((" 0.93",) * 3, " 0.8"),
    "carp 2.roi": roi(SHAPE),
    "carp 2_RoiSet.zip": zipped(*(roi([(x, y)], name) for name, x, y in POINTS[::-1])),
    "carp 2.npy": saved(np.save, SHAPE),
    "all.npz": saved(np.savez, points=SHAPE[None, ::-1], images=["carp 2"], landmarks=NAMES[::-1]),
    "book.xlsx": workbook(Notes=[("Digitised in May",)], Points=[(), *LONG_ROWS]),
}


@pytest.mark.parametrize("name", FILES)
def test_the_shape_comes_through_on_its_image(read, name):
    options = {"y_axis": "down"} if name == "morphoj.txt" else {}
    labels = read(name, FILES[name], KNOWN, **options).labels
    assert labels.image.tolist() == [1 if name in ("set.nts", "wflw.txt") else 0]
    assert_allclose(labels.points, [SHAPE])


@pytest.mark.parametrize("name", FILES)
def test_a_mangled_file_ends_in_success_or_in_our_own_error(read, name):
    random = np.random.default_rng(list(name.encode()))
    whole = FILES[name] if isinstance(FILES[name], bytes) else FILES[name].encode()
    pieces = b'\n , ; " - 0 9 1e999 nan null [] {} "x" \xff 999999999999'.split(b" ")
    for _ in range(12):
        start = random.integers(len(whole) + 1)
        stop = start + random.choice([0, 1, 2, 5, 20, 10_000])
        content = whole[:start] + pieces[random.integers(len(pieces))] + whole[stop:]
        try:
            labels = read(name, content, KNOWN if random.random() < 0.5 else None).labels
        except TruemarkError:
            continue
        assert (np.isfinite(labels.points).all(-1) == np.isin(labels.state, (1, 2))).all()


def test_what_a_model_made_or_a_person_could_not_see_is_kept_apart(read):
    assert read("pike.txt", FILES["carp 2_keypoints.txt"], KNOWN).labels.kind[0] == "algorithm"
    states = [State.PLACED, State.OCCLUDED, State.ABSENT]
    assert read("pike.txt", yolo((" 2", " 1", " 0")), KNOWN).labels.state[0].tolist() == states
    marks = "<points label='eye' points='120,60' source='semi-auto'/>"
    marks += "<points label='fin' points='300,90' occluded='1'/>"
    marks += "<points label='tail' points='1,2' outside='1'/>"
    labels = read("a.xml", cvat(marks), KNOWN).labels
    assert (labels.kind[0], labels.state[0].tolist()) == ("assisted", states)


def test_morphoj_and_slicer_are_asked_about_where_the_answer_matters(read):
    with pytest.raises(TruemarkError, match=r"y_axis='up'.*y_axis='down'"):
        read("a.txt", FILES["morphoj.txt"], KNOWN)
    assert_allclose(read("a.txt", FILES["morphoj.txt"]).labels.points, [SHAPE])

    scaled, name = replace(KNOWN, mm_per_pixel=np.full(2, 0.8)), "carp 2.fcsv"
    with pytest.raises(TruemarkError, match=r"units='mm'.*units='px'"):
        read(name, FILES[name], scaled)
    assert_allclose(read(name, FILES[name], scaled, units="mm").labels.points, [SHAPE / 0.8])
    assert_allclose(read(name, FILES[name], scaled, units="px").labels.points, [SHAPE])


def test_the_studys_own_labels_answer_for_a_morphoj_file(read):
    labels = Labels.of(["carp 2.png"], NAMES, [SHAPE + 1], size=(400, 300))
    assert_allclose(read("a.txt", FILES["morphoj.txt"], Known.of(labels)).labels.points, [SHAPE])


def test_files_that_each_lack_a_landmark_make_one_template(tmp_path):
    for name, points in (("a", POINTS[:2]), ("b", POINTS[1:])):
        (tmp_path / f"{name}.json").write_text(labelme(points, imagePath=f"{name}.png"))
    assert read_labels(tmp_path).labels.landmarks == NAMES


@pytest.mark.parametrize(
    ("label", "images"),
    [("fish:{name}", ("a", "b")), ("s.tif:{at}", ("s.tif[1]", "s.tif[2]")), ("", ("r[1]", "r[2]"))],
)
def test_each_slice_of_a_stack_is_an_image(read, label, images):
    rows = [(label.format(name=name, at=at), at) for at, name in ((1, "a"), (2, "b"))]
    table = "".join(f",{text},{x},5,{at}\n" for text, at in rows for x in (7, 9))
    assert read("r.csv", " ,Label,X,Y,Slice\n" + table).labels.images == images


def test_an_array_of_many_shapes_takes_its_images_from_a_list(read, tmp_path):
    content = saved(np.save, np.array([SHAPE, SHAPE + 1]))
    with pytest.raises(TruemarkError, match="image_list="):
        read("a.npy", content, KNOWN)
    (tmp_path / "list.txt").write_text("pike.png\ncarp 2.png\n")
    labels = read("a.npy", content, KNOWN, image_list=tmp_path / "list.txt").labels
    assert labels.image.tolist() == [1, 0]


def test_of_several_sheets_the_user_picks_one(read):
    content = workbook(Ann=LONG_ROWS, Bob=[LONG_ROWS[0], (7, "eye", 1.5, 2)])
    with pytest.raises(TruemarkError, match=r"'Ann', 'Bob'.*sheet="):
        read("a.xlsx", content)
    assert read("a.xlsx", content, sheet="bob").labels.images == ("7",)


def test_text_is_decoded_as_it_says_or_as_it_is_told(read):
    content = "image,rater,landmark,x,y\na,Dvo\u0159\u00e1k,t,1,2\n".encode("cp1250")
    assert any("windows-1252, which gives 'Dvo" in note for note in read("a.csv", content).notes)
    told = read("a.csv", content, encoding="cp1250")
    assert told.labels.rater[0] == "Dvo\u0159\u00e1k"
    assert not any("encoding" in note for note in told.notes)
    with pytest.raises(TruemarkError, match="cannot be read as klingon"):
        read("a.csv", content, encoding="klingon")


def test_the_separator_and_the_decimal_mark_can_be_given(read):
    table = "image;landmark;x;y\na;t;1.285;686\n"
    assert read("a.csv", table, decimal=",").labels.points[0, 0, 0] == 1285
    assert read("a.csv", table, decimal=".").labels.points[0, 0, 0] == 1.285
    assert len(read("a.csv", table.replace(";", ":"), separator=":").labels) == 1
    with pytest.raises(TruemarkError, match="line 2"):
        read("a.csv", table.replace("1.285", "12.5"), decimal=",")


def test_numbers_between_spaces_in_a_name_do_not_split_it(read):
    table = "image,landmark,x,y\n" + each("2023 11 02 tank 4 b.png,{name},{x},{y}\n")
    assert read("a.csv", table).labels.images == ("2023 11 02 tank 4 b.png",)


def test_a_tps_scale_can_be_in_another_unit(read):
    tps = "LM=1\n7 3\nID=a\nSCALE=0.002\n"
    assert read("a.tps", tps, y_axis="down", scale_unit="cm").labels.mm_per_pixel[0] == 0.02


def test_a_column_is_metadata_only_if_it_describes_the_image(read):
    table = "image,rater,landmark,x,y,sex,day,blur\n"
    table += each("a,A,{name},{x},{y},f,Mon,{n}\n") + each("a,B,{name},{x},{y},f,Tue,{n}\n")
    reading = read("a.csv", table)
    assert {title: list(cells) for title, cells in reading.labels.metadata.items()} == {
        "sex": ["f"]
    }
    assert all(any(title in note for note in reading.notes) for title in ("'day'", "'blur'"))


@pytest.mark.parametrize(
    ("name", "content", "options", "cause"),
    [
        ("a.csv", "track,frame_idx,instance.score,a.x,a.y\nt,0,1,2,3\n", {}, "SLEAP.*COCO"),
        ("a.slp", "", {}, "SLEAP"),
        ("a.txt", FILES["morphoj.txt"], {"format": "wide"}, "this is MorphoJ"),
        ("a.txt", FILES["morphoj.txt"].replace("Raw", "Proc"), {}, "only raw coordinates"),
        ("a.txt", FILES["morphoj.txt"].replace("186.5", "116.19"), {}, "3-D"),
        ("a.csv", "id,length,width,a,b\nf,30,12,7,3\n", {"format": "wide"}, "'length' is no coord"),
        ("a.csv", "a,40,20,1,2,3,40\nb,40,20,2,3,4,50\nc,40,20,3,4,5,60\n", {}, "image's size"),
        ("a.csv", "image,landmark,x,y\na,N,1,2\na,n,3,4\n", {}, "'N' and 'n' differ only"),
        ("a.csv", "id,N_x,N_y,n_x,n_y\na,1,2,3,4\n", {}, "'N' and 'n' differ only"),
        ("a.json", labelme([("N", 1, 2), ("n", 3, 4)]), {}, "'N' and 'n' differ only"),
        ("a.csv", "id,frame,x1,y1\na,0,1,2\na,1,3,4\n", {}, "differ in 'frame'[^=]*$"),
        ("a.fcsv", "1,1,2,0\n2,3,4,5\n", {}, "3-D"),
        ("a.xml", "<annotations><track/></annotations>", {}, "CVAT for images"),
        ("a.npy", saved(np.save, np.array([{}], object)), {}, "pickled"),
        ("a.xlsx", workbook(s=[LONG_ROWS[0], ("a", "t", "#REF!", "#REF!")]), {}, "line 2: '#REF!'"),
        ("a.txt", "4\n1 2\n3 4\n", {}, "4 points it counts"),
        ("a.xlsx", workbook(far=[{"A": 1}, *[()] * 5000, {"XFD": 1}]), {}, "cell XFD5002"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_would_be_misread_is_refused_by_name(read, name, content, options, cause):
    with pytest.raises(TruemarkError, match=cause):
        read(name, content, **options)


def test_the_user_can_say_which_columns_or_which_order(read):
    row = "pike,400,300," + FLAT.replace(" ", ",")
    assert_allclose(read("a.csv", row, KNOWN, columns="4-9").labels.points, [SHAPE])
    table = "image,landmark,x,y\n" + each("pike,L{n},{x},{y}\n")
    with pytest.raises(TruemarkError, match="by_position=True"):
        read("a.csv", table, KNOWN)
    assert_allclose(read("a.csv", table, KNOWN, by_position=True).labels.points, [SHAPE])
