"""A photograph of several specimens, from a file into boxes and on to a score."""

import json

import numpy as np
import pytest

from aam.errors import TruemarkError
from annotate import (
    ExportOptions,
    ReadOptions,
    add_images,
    create_study,
    export_study,
    import_files,
    read_labels,
)
from annotate.formats.matching.known import Known
from annotate.study.boxing import add_boxes
from small_studies import PLACES, TEMPLATE, points_by_image, write_image

FIRST, SECOND, THIRD = (PLACES + shift for shift in ([20, 20], [200, 30], [110, 130]))


@pytest.fixture
def study(tmp_path):
    for seed, name in enumerate(("plate.png", "single.png")):
        write_image(tmp_path / "images" / name, seed, (300, 200))
    return create_study(tmp_path / "study", tmp_path / "images", TEMPLATE)


def coco(folder, plate, single=(), **extra):
    annotations = [
        {"image_id": id, "keypoints": np.c_[shape, [2] * 5].ravel().tolist(), **extra}
        for id, shapes in enumerate((plate, single))
        for shape in shapes
    ]
    images = [{"id": 0, "file_name": "plate.png"}, {"id": 1, "file_name": "single.png"}]
    (folder / "a.json").write_text(json.dumps({"images": images, "annotations": annotations}))
    return folder / "a.json"


def table(folder, shapes):
    rows = [
        f"{name},{v},{x},{y}"
        for name, s in shapes.items()
        for v, (x, y) in zip("abcde", s, strict=True)
    ]
    (folder / "a.csv").write_text("\n".join(["image,landmark,x,y", *rows]))
    return folder / "a.csv"


def test_each_object_gets_a_box_and_a_second_rater_finds_them_in_any_order(study, tmp_path):
    import_files(study, coco(tmp_path, [FIRST, SECOND], [THIRD]))
    expected = {"plate.png#1": FIRST, "plate.png#2": SECOND, "single.png": THIRD}
    np.testing.assert_equal(points_by_image(study), expected)
    assert list(study.images) == list(expected)
    assert not import_files(study, tmp_path / "a.json").records

    import_files(study, coco(tmp_path, [SECOND + 1, THIRD, FIRST + 1]), ReadOptions(rater="zed"))
    expected |= {"plate.png#1": FIRST + 1, "plate.png#2": SECOND + 1, "plate.png#3": THIRD}
    np.testing.assert_equal(points_by_image(study), expected)


@pytest.mark.parametrize("mean", [False, True])
def test_the_empty_individuals_of_a_table_make_no_box(study, tmp_path, mean):
    import_files(study, coco(tmp_path, [FIRST, SECOND], [THIRD]))
    export_study(study, tmp_path / "a.csv", ExportOptions("dlc", mean=mean))
    read = read_labels(tmp_path / "a.csv", known=Known.of(study.labels())).labels
    assert [read.images[image] for image in read.image] == list(study.images)

    other = create_study(tmp_path / "other", study.root, TEMPLATE)
    notes = import_files(other, tmp_path / "a.csv", ReadOptions(mm_per_pixel=0.5)).notes
    assert list(other.images) == ["plate.png#1", "plate.png#2", "single.png"]
    assert "This sets the scale of 3 of 3 images." in notes


def test_the_points_decide_the_box_when_another_study_numbered_them(study, tmp_path):
    add_boxes(study, "plate.png", [(180, 0, 300, 100), (0, 0, 100, 100)])
    import_files(study, table(tmp_path, {"plate.png#1": FIRST, "plate.png#2": SECOND}))
    np.testing.assert_equal(points_by_image(study), {"plate.png#1": SECOND, "plate.png#2": FIRST})


def test_named_boxes_keep_their_numbers_and_attach_when_the_photograph_arrives(study, tmp_path):
    bare = create_study(tmp_path / "bare", template=TEMPLATE)
    import_files(bare, table(tmp_path, {"plate.png#5": FIRST, "plate.png#2": SECOND}))
    add_images(bare, study.root)
    np.testing.assert_equal(points_by_image(bare), {"plate.png#5": FIRST, "plate.png#2": SECOND})
    assert [entry.name for entry in bare.present_images()] == list(bare.images)
    assert bare.cutout("plate.png#2").box.holds(SECOND).all()


def test_tps_specimens_that_lie_apart_are_objects_and_others_are_repeats(study, tmp_path):
    def tps(*shapes):
        records = (
            "LM=5\n" + "".join(f"{x} {200 - y}\n" for x, y in shape) + f"IMAGE=plate.png\nID=s{n}\n"
            for n, shape in enumerate(shapes)
        )
        (tmp_path / "a.tps").write_text("".join(records))
        return tmp_path / "a.tps"

    with pytest.raises(TruemarkError, match="already"):
        import_files(study, tps(FIRST, FIRST + 2))
    import_files(study, tps(FIRST, SECOND))
    np.testing.assert_equal(points_by_image(study), {"plate.png#1": FIRST, "plate.png#2": SECOND})
    assert study.labels().metadata["ID"].tolist() == ["s0", "s1", ""]


def test_objects_on_each_other_or_in_none_of_the_boxes_are_questioned(study, tmp_path):
    with pytest.raises(TruemarkError, match="lie on each other"):
        import_files(study, coco(tmp_path, [FIRST, FIRST + 1]))
    add_boxes(study, "plate.png", [(0, 0, 100, 100)])
    with pytest.raises(TruemarkError, match="boxes hold none of 2 objects"):
        import_files(study, coco(tmp_path, [SECOND, THIRD]))


def test_predictions_on_the_photograph_go_to_their_specimens_and_a_miss_still_counts(
    study, tmp_path
):
    import_files(study, coco(tmp_path, [FIRST, SECOND, THIRD]))
    fits = coco(tmp_path, [THIRD + 1, SECOND + np.array([20, 90]), FIRST + 1], score=0.9)
    labels = read_labels(fits, known=Known.of(study.labels())).labels
    assert [labels.images[n] for n in labels.image] == ["plate.png#3", "plate.png#2", "plate.png#1"]
