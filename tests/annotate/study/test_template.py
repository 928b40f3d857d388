from dataclasses import replace

import numpy as np
import pytest

from aam import TruemarkError
from annotate import Landmark, Template, open_study, read_template, set_template, write_template
from annotate.labelling.session import Session
from annotate.study.edits import drawn_on, rename_landmark, ruler_scale, set_scale
from small_studies import TEMPLATE, label_round, points_by_image, small_study, write_image


@pytest.mark.parametrize(("name", "count"), [("face68", 68), ("FACE58", 58), ("ceph19", 19)])
def test_built_in_templates_are_whole_and_their_pairs_mirror(name, count):
    template = read_template(name)
    assert len(template) == count
    assert all(landmark.hint and landmark.place for landmark in template.landmarks)
    for a, b in template.pairs:
        np.testing.assert_allclose(
            template.shape[a] * [-1, 1] + [400, 0], template.shape[b], atol=1
        )


def test_a_template_file_round_trips_with_odd_names(tmp_path):
    names = ("007", "no", "é: [x]", "=1+1", "null")
    landmarks = tuple(replace(x, name=n) for x, n in zip(TEMPLATE.landmarks, names, strict=True))
    template = Template(landmarks, TEMPLATE.edges, ((0, 4),), tmp_path / "picture.png")
    write_template(template, tmp_path / "t.yaml")
    assert read_template(tmp_path / "t.yaml") == template


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("- a\n- A \n", "Two landmarks"),
        ("landmarks: [a]\nedges: [[a, b]]", "'b'"),
        ("landmarks: [{name: a, at: [1, x]}]", "landmarks > 1 > at > 2.*number"),
        ("landmarks: [{name: a, hnit: x}]", "hnit"),
        ("landmarks: [a", "line 1"),
        ("", "landmarks.*list"),
        ("format: truemark-template\nversion: 9\nlandmarks: [a]", "newer"),
    ],
)
def test_a_bad_template_is_refused_by_cause(tmp_path, text, cause):
    (tmp_path / "t.yaml").write_text(text)
    with pytest.raises(TruemarkError, match=cause):
        read_template(tmp_path / "t.yaml")


def test_renaming_reordering_adding_and_removing_landmarks_loses_nothing(tmp_path):
    study = small_study(tmp_path, ["0.png"], rounds=1)
    placed = label_round(study, "ann")["0.png"]
    rename_landmark(study, "a", "apex")
    shuffled = study.template.selected([4, 0, 1, 2])
    set_template(study, replace(shuffled, landmarks=(*shuffled.landmarks, Landmark("a"))))
    expected = np.vstack([placed[[4, 0, 1, 2]], [np.nan, np.nan]])
    np.testing.assert_array_equal(points_by_image(open_study(tmp_path))["0.png"], expected)

    session = Session(study, "ann")
    session.step_image(-1)
    session.move(4, (1, 1))
    set_template(study, Template.of(["d", "a"]))
    np.testing.assert_array_equal(points_by_image(study)["0.png"], [placed[3], (1, 1)])


def test_a_labelled_image_lends_its_points_to_the_reference_picture(tmp_path):
    study = small_study(tmp_path, template=Template.of("abcde"))
    placed = label_round(study, "ann")
    np.testing.assert_array_equal(drawn_on(study, "1.png").shape, placed["1.png"])


def test_a_picture_from_elsewhere_travels_with_the_study(tmp_path):
    write_image(tmp_path / "picture.png", seed=9)
    small_study(tmp_path / "study", template=replace(TEMPLATE, picture=tmp_path / "picture.png"))
    (tmp_path / "picture.png").unlink()
    assert open_study(tmp_path / "study").template.picture.is_file()


def test_a_sketch_is_not_taken_for_points_on_the_reference_picture(tmp_path):
    study = small_study(tmp_path)
    set_template(study, replace(study.template, picture=study.path_of("1.png")))
    set_template(study, TEMPLATE.changed(0, hint="a new hint"))
    assert study.reference == study.image("1.png").id
    set_template(study, TEMPLATE.changed(0, place=(1, 1)))
    assert study.reference is None


def test_aliases_cannot_blow_a_small_template_file_up(tmp_path):
    rows = "".join(f"- {{name: p{n}, hint: *h}}\n" for n in range(100))
    (tmp_path / "t.yaml").write_text(f"- {{name: p, hint: &h {'x' * 50_000}}}\n{rows}")
    with pytest.raises(TruemarkError, match="characters"):
        read_template(tmp_path / "t.yaml")


def test_an_images_own_scale_outranks_the_studys(tmp_path):
    study = small_study(tmp_path)
    set_scale(study, ruler_scale((0, 0), (30, 40), millimetres=10), ["1.png"])
    set_scale(study, 0.5)
    assert list(open_study(tmp_path).labels().mm_per_pixel) == [0.5, 0.2, 0.5]
    with pytest.raises(TruemarkError, match="greater than 0"):
        set_scale(study, -1)
