"""Files as other programs wrote them. The answers are read off the files by eye."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from aam.errors import TruemarkError
from annotate.formats import Known, ReadOptions, read_labels

DOWN = {"y_axis": "down", "skip_misfits": True}


@pytest.mark.parametrize(
    ("name", "options", "shape", "first"),
    [
        ("tps/flywing_mlmorph.tps", {"image_height": 480}, (58, 12), (290, 372)),
        ("tps/bee_unfinished.tps", DOWN, (27, 25), (2813, 2291)),
        ("tps/curves_ragged.tps", DOWN, (1, 97), (1316, 604)),
        ("pts/lfpw_image_0010.pts", {}, (1, 68), (610.284152, 271.773913)),
        ("pts/tongue.pts", {}, (1, 19), (323.77, 672.85)),
        ("pts/elastix_style.pts", {}, (1, 71), (63, 309)),
        (
            "asf/imm_frontal_01_01.asf",
            {"image_width": 100, "image_height": 100},
            (1, 73),
            (30.751052, 36.590045),
        ),
        ("ljson/v3_2d.ljson", {"object": "LJSON"}, (1, 68), (200.534483, 268.62069)),
        ("dlib/training_with_face_landmarks.xml", {"object": "1"}, (4, 68), (201, 107)),
        ("coco/fly.json", {}, (2, 32), (146, 95)),
        ("coco/ap10k.json", {}, (2, 17), (134, 415)),
        ("coco/300w.json", {}, (2, 68), (268, 398.882)),
        ("dlc/multi_1index.csv", {"object": "Animal1"}, (3, 3), (0, 1)),
        ("dlc/multi_3index.csv", {"object": "Animal2"}, (2, 3), (6, 7)),
        ("napari/cells3d_annotations.csv", {}, (1, 15), (113.13222987, 156.38668136)),
        ("imagej/rat_kidney.csv", {}, (1, 71), (63, 309)),
        ("imagej/lesion3_raterPS.csv", {}, (1, 80), (2124, 1584)),
        ("imagej/lesion3_raterJB.csv", {}, (1, 80), (2112, 1584)),
        ("imagej/xy_coordinates.txt", {}, (1, 18), (178.4432, 131.6045)),
        ("wide_csv/5lms_ann1.csv", {}, (100, 5), (128.056, 205.972)),
    ],
)
def test_a_real_file_gives_its_right_answer(real_data, name, options, shape, first):
    labels = read_labels([real_data / "formats" / name], ReadOptions(**options)).labels
    assert labels.state.shape == shape
    assert_allclose(labels.points[0, 0], first)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("tps/lowercase_3d.tps", "3-D"),
        ("ljson/v3_3d.ljson", "3-D"),
        ("ljson/v2_2d_all_null.json", "no landmarks"),
        ("dlib/boxes_only.xml", "no landmarks"),
    ],
)
def test_or_a_refusal_that_names_the_cause(real_data, name, cause):
    with pytest.raises(TruemarkError, match=cause):
        read_labels([real_data / "formats" / name])


def test_whole_sets_agree_with_their_independent_conversions(real_data):
    wings = read_labels([real_data / "fly_wings/labels.csv"]).labels
    tps = read_labels([real_data / "fly_wings/wings.tps"], known=Known.of(wings)).labels
    assert_allclose(tps.points, wings.points)

    half_size = read_labels([real_data / "imm320/labels.csv"], ReadOptions(scale_factor=2)).labels
    assert_allclose(read_labels([real_data / "imm"]).labels.points, half_size.points, atol=0.002)

    mouse = read_labels([real_data / "mirror_mouse"]).labels
    assert (mouse.state.shape, np.isnan(mouse.points[..., 0]).sum()) == ((90, 17), 134)
