"""Whatever stops `import` stops `score`, and the first option named gives the true points."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image, ImageOps

from aam.errors import TruemarkError
from annotate import (
    ExportOptions,
    ReadOptions,
    create_study,
    export_study,
    ground_truth,
    import_files,
    read_labels,
    read_truth,
    score_files,
    set_scale,
)
from annotate.formats import Known

SIZE = np.array([400, 300])
USUAL = [[120, 60], [300, 90], [330, 200], [210, 240], [90, 170]]
SHAPES = np.random.default_rng(0).normal(USUAL, 9, (4, 5, 2))


def wide(shapes, names="abcd"):
    header = ",".join(["image", *(f"{axis}{n}" for n in range(1, 6) for axis in "xy")])
    rows = (",".join([n, *map(str, s.ravel())]) for n, s in zip(names, shapes, strict=False))
    return "\n".join([header, *rows])


def coco(shapes, size, names=("a.png", "b.png", "c.png", "d.png")):
    width, height = map(int, size)
    images = [{"id": n, "file_name": n, "width": width, "height": height} for n in names]
    annotations = [
        {"image_id": name, "keypoints": np.insert(shape, 2, 2, 1).ravel().tolist()}
        for name, shape in zip(names, shapes, strict=False)
    ]
    return json.dumps({"images": images, "annotations": annotations})


def resized(size):
    return (SHAPES + 0.5) * size / SIZE - 0.5


def without_a_point(mark):
    shapes = SHAPES.copy()
    shapes[1, 2] = mark
    return shapes


def new_study(folder, names=("a.png", "b.png", "c.png", "d.png")):
    for shade, name in enumerate(names):
        (folder / "images" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", tuple(SIZE), shade).save(folder / "images" / name)
    return create_study(folder / "study", folder / "images")


def file(folder, text):
    (folder / "in.txt").write_text(text)
    return folder / "in.txt"


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labelled")
    study = new_study(folder)
    set_scale(study, 0.4)
    for seed, rater in enumerate(("ann", "bob")):
        noise = np.random.default_rng(seed).normal(0, 0.5, SHAPES.shape)
        import_files(study, file(folder, wide(SHAPES + noise)), ReadOptions(rater=rater))
    return study


WRONG = {
    "half the declared size": (coco(resized(SIZE / 2), SIZE / 2), SHAPES),
    "a table's size columns": (
        wide(resized(SIZE / 2), [f"{n},200,150" for n in "abcd"]).replace("e,", "e,width,height,"),
        SHAPES,
    ),
    "a declared square": (coco(resized((256, 256)), (256, 256)), SHAPES),
    "a network's input": (wide(resized((192, 256))), SHAPES),
    "a third of the size": (wide(resized(SIZE / 3)), SHAPES),
    "fractions": (wide((SHAPES + 0.5) / SIZE), SHAPES),
    "millimetres": (wide(SHAPES * 0.4), SHAPES),
    "transposed": (wide(SHAPES[..., ::-1]), SHAPES),
    "y up": (wide(SHAPES * (1, -1) + (0, 300)), SHAPES),
    **{
        f"{mark}": (wide(without_a_point(mark)), without_a_point(np.nan))
        for mark in (9999, -999, -1, 0)
    },
}


@pytest.mark.parametrize("case", WRONG)
def test_a_stop_names_an_option_that_really_mends_it(labelled, tmp_path, case):
    text, right = WRONG[case]
    path, known = file(tmp_path, text), Known.of(labelled.labels())
    with pytest.raises(TruemarkError) as importing:
        import_files(labelled, path)
    with pytest.raises(TruemarkError) as scoring:
        score_files(ground_truth(labelled.labels()), [path])
    remedy = importing.value.remedies[0]
    assert remedy == scoring.value.remedies[0]
    mended = read_labels(path, ReadOptions(**{remedy.option: remedy.value}), known)
    assert_allclose(mended.labels.points, right, atol=1e-6)
    assert len(read_labels(path, ReadOptions(as_is=True), known).labels) == 4


@pytest.mark.parametrize("offset", [(0, 0), (45, 30), (-60, 0)])
@pytest.mark.parametrize("scatter", [1, 25])
def test_poor_predictions_are_scored_and_not_stopped(labelled, tmp_path, offset, scatter):
    noise = np.random.default_rng(5).normal(offset, scatter, SHAPES.shape)
    path = file(tmp_path, wide(SHAPES + noise))
    assert len(read_labels(path, known=Known.of(labelled.labels())).labels) == 4


def test_inches_are_stopped_with_no_labels_to_go_by_and_set_no_scale(tmp_path):
    study, path = new_study(tmp_path), file(tmp_path, wide(SHAPES / 300))
    with pytest.raises(TruemarkError, match=r"hardly pixels.*pixels_per_unit="):
        import_files(study, path)
    import_files(study, path, ReadOptions(pixels_per_unit=300))
    assert_allclose(study.labels().points, SHAPES)
    assert np.isnan(study.labels().mm_per_pixel).all()


def test_a_tables_width_and_height_declare_the_size_if_they_have_its_proportions(tmp_path):
    study, table = new_study(tmp_path), "image,width,height,x1,y1\na,{},{},70,80\n"
    with pytest.raises(TruemarkError, match="scale_factor=2"):
        import_files(study, file(tmp_path, table.format(200, 150)))
    assert import_files(study, file(tmp_path, table.format(200, 90))).records


def test_a_small_animal_in_a_large_arena_is_let_in(tmp_path):
    assert import_files(new_study(tmp_path), file(tmp_path, wide(SHAPES / 30 + 150))).records


def test_a_specimen_of_zeros_is_a_placeholder_or_an_algorithms_miss(tmp_path):
    path = file(tmp_path, wide([SHAPES[0], np.zeros((5, 2))]))
    assert "Skipped 1 empty placeholder." in read_labels(path).notes
    assert np.isnan(read_labels(path, default_kind="algorithm").labels.points[1]).all()


def test_zeros_among_points_that_raters_park_in_the_corner_are_points(tmp_path):
    shapes = SHAPES.copy()
    shapes[:, :2] = np.array([0, 4, 7, 9])[:, None, None]
    assert not np.isnan(read_labels(file(tmp_path, wide(shapes))).labels.points).any()


def test_deeplabcut_pads_a_lost_animal_with_minus_one(read):
    table = "scorer,N,N,N\nbodyparts,t,t,t\ncoords,x,y,likelihood\na.png,-1,-1,-1\n"
    assert np.isnan(read("a.csv", table).labels.points).all()


def test_a_stray_spelling_adds_no_landmark(read):
    table = "image,landmark,x,y\na,{},1,2\na,base,3,4\nb,{},1,2\nb,base,3,4\n"
    with pytest.raises(TruemarkError, match="both 'notch' and 'ntoch'"):
        read("a.csv", table.format("notch", "ntoch"))
    with pytest.raises(TruemarkError, match="spelt in two ways"):
        read("a.csv", table.format("eye", "\uff45\uff59\uff45"))
    assert len(read("a.csv", table.format("left ear", "right ear")).labels.landmarks) == 3


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("cage/f.png", ["labeled-data/field/f.png"]),
        ("day1/f.png", ["day2/f.png"]),
        ("f.png", ["cage/f.png", "field/f.png"]),
    ],
)
def test_a_frame_of_the_same_name_from_another_video_is_a_misfit(tmp_path, ours, theirs):
    with pytest.raises(TruemarkError, match="is another"):
        import_files(new_study(tmp_path, [ours]), file(tmp_path, wide(SHAPES, theirs)))


def test_a_mean_that_another_program_saved_again_is_no_rater(labelled, tmp_path):
    means = labelled.labels().points.reshape(4, 2, 5, 2).mean(1)
    for digits in (3, 0):
        with pytest.raises(TruemarkError, match=r"the mean of.*kind='algorithm'"):
            import_files(labelled, file(tmp_path, wide(means.round(digits))), ReadOptions("cy"))


@pytest.fixture(params=range(2, 9))
def turned(request, tmp_path):
    """A study of one photograph with five marks, and where those are when it is upright."""
    pixels, stored = np.zeros(SIZE[::-1], np.uint8), SHAPES[0].round()
    pixels[tuple(stored.astype(int).T[::-1])] = np.arange(1, 6)
    exif = Image.Exif()
    exif[274] = request.param
    (tmp_path / "images").mkdir()
    Image.fromarray(pixels).save(tmp_path / "images/a.png", exif=exif)
    shown = np.asarray(ImageOps.exif_transpose(Image.open(tmp_path / "images/a.png")))
    upright = np.array([np.argwhere(shown == mark)[0, ::-1] for mark in range(1, 6)])
    return create_study(tmp_path / "study", tmp_path / "images"), stored, upright


def test_points_on_a_turned_photograph_land_on_their_marks(turned, tmp_path):
    study, stored, upright = turned

    def points(text, **options):
        known = Known.of(study.labels())
        return read_labels(file(tmp_path, text), ReadOptions(**options), known).labels.points[0]

    with pytest.raises(TruemarkError, match=r"exif='applied'.*exif='ignored'"):
        points(wide([stored]))
    assert_allclose(points(wide([stored]), exif="ignored"), upright)
    assert_allclose(points(wide([upright]), exif="applied"), upright)
    imagej = " ,Label,X,Y\n" + "".join(f"{n},a.png,{x},{y}\n" for n, (x, y) in enumerate(stored))
    assert_allclose(points(imagej), upright)
    if study.labels().size[0, 0] != SIZE[0]:
        assert_allclose(points(coco([stored], SIZE, ["a.png"])), upright)
        assert_allclose(points(coco([upright], SIZE[::-1], ["a.png"])), upright)

    import_files(study, file(tmp_path, imagej))
    export_study(study, tmp_path / "o.xml", ExportOptions())
    xml = (tmp_path / "o.xml").read_text()
    assert all(f"x='{x:.0f}' y='{y:.0f}'" in xml for x, y in stored)
    assert_allclose(points(xml), upright)


def test_an_export_knows_how_its_photographs_are_turned(turned, tmp_path):
    study, stored, upright = turned
    import_files(study, file(tmp_path, wide([upright])), ReadOptions(exif="applied"))
    export_study(study, tmp_path / "truth.h5")
    known = Known.of(read_truth(tmp_path / "truth.h5").labels)
    reading = read_labels(file(tmp_path, wide([stored])), ReadOptions(exif="ignored"), known)
    assert_allclose(reading.labels.points, [upright])

    export_study(study, tmp_path / "anonymous.h5", ExportOptions(anonymous=True))
    anonymous = read_truth(tmp_path / "anonymous.h5").labels
    assert tuple(anonymous.turned) == anonymous.images != ("a.png",)


@pytest.mark.parametrize(("name", "exif"), [("o.tps", "ignored"), ("o.xml", "applied")])
def test_an_export_with_an_unusual_orientation_says_how_to_read_it(turned, tmp_path, name, exif):
    study, _, upright = turned
    import_files(study, file(tmp_path, wide([upright])), ReadOptions(exif="applied"))
    notes = export_study(study, tmp_path / name, ExportOptions(exif=exif))
    ((remedy,),) = (note.remedies for note in notes if getattr(note, "kind", "") == "exif")
    options = ReadOptions(**{remedy.option: remedy.value})
    back = read_labels(tmp_path / name, options, Known.of(study.labels()))
    assert_allclose(back.labels.points, [upright])


def test_points_that_are_turned_against_the_labels_are_stopped(labelled, tmp_path):
    with pytest.raises(TruemarkError, match="turned half round"):
        import_files(labelled, file(tmp_path, wide(SIZE - 1 - SHAPES)))


def test_an_export_of_version_3_keeps_its_orientations():
    labels = read_truth(Path(__file__).parents[2] / "fixtures/truth-version-3/truth.h5").labels
    assert labels.turned == {"photo-1.png": 3, "photo-2.png": 6}
    assert labels.points[2].tolist() == [[42, 32], [202, 92], [122, 252]]
