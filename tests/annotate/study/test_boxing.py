import shutil

import numpy as np
import pytest

from aam.errors import TruemarkError
from annotate import add_images, create_study, load_image, merge_studies, open_study
from annotate.images.boxes import Box
from annotate.labelling.session import Session
from annotate.study.boxing import BoxPlan, add_boxes, move_box, reference_image, remove_box
from annotate.study.edits import drawn_on, set_scale, set_template
from annotate.study.sightings import images_seen, note_look
from small_studies import PLACES, TEMPLATE, label, points_by_image, write_image

LEFT, RIGHT = (0, 0, 64, 48), (100, 50, 164, 98)
SHIFT = np.array([100, 50])


@pytest.fixture
def study(tmp_path):
    write_image(tmp_path / "images/plate.png", 0, (200, 100))
    return create_study(tmp_path / "study", tmp_path / "images", TEMPLATE, rounds=1)


def copy_of(study):
    study.close()
    return open_study(shutil.copytree(study.folder, study.folder.with_name("copy")))


def test_boxes_take_the_photographs_place_and_each_shows_only_its_part(study):
    assert add_boxes(study, "plate.png", [LEFT, RIGHT]) == ["plate.png#1", "plate.png#2"]
    study, whole = open_study(study.folder), load_image(study.root / "plate.png")
    assert list(study.images) == study.choose_images("plate.png") == ["plate.png#1", "plate.png#2"]
    cutout, pixels = study.cutout("plate.png#2"), study.pixels("plate.png#2")
    np.testing.assert_array_equal(cutout.pixels, whole[50:98, 100:164])
    np.testing.assert_array_equal(pixels[50:98, 100:164], cutout.pixels)
    assert (cutout.origin, pixels.shape, np.ptp(pixels[:, :100])) == ((100, 50), whole.shape, 0)


def test_boxes_follow_their_file_and_share_its_scale(study):
    add_boxes(study, "plate.png", [LEFT, RIGHT])
    set_scale(study, 0.5, ["plate.png#2"])
    (study.root / "plate.png").rename(study.root / "tray.png")
    study.reload()
    assert study.scales() == {"tray.png#1": 0.5, "tray.png#2": 0.5}
    assert study.image("plate.png#2").present


def test_the_box_around_a_labelled_specimen_takes_its_labels_and_its_lost_blindness(study):
    label(Session(study, "ann"), PLACES + SHIFT)
    note_look(study, [study.image("plate.png").id], "bo")
    add_boxes(study, "plate.png", [LEFT])
    assert list(study.images) == ["plate.png", "plate.png#1"]
    add_boxes(study, "plate.png", [RIGHT])
    assert list(study.images) == ["plate.png#1", "plate.png#2"]
    np.testing.assert_array_equal(points_by_image(study)["plate.png#2"], PLACES + SHIFT)
    assert study.labels().kind.tolist() == ["manual"]
    assert [e.id in images_seen(study, "bo") for e in study.images.values()] == [False, True]


def test_a_template_that_is_drawn_on_a_box_has_that_box_as_its_reference(study):
    add_boxes(study, "plate.png", [RIGHT, LEFT])
    label(session := Session(study, "ann"), PLACES + session.image.box[:2])
    (name,) = points_by_image(study)
    set_template(study, drawn_on(study, name))
    assert reference_image(study) == study.image(name).id


def test_a_study_with_boxes_can_take_a_folder_that_holds_its_images(study, tmp_path):
    add_boxes(study, "plate.png", [LEFT, RIGHT])
    write_image(tmp_path / "more.png", 1, (200, 100))
    add_images(study, tmp_path)
    assert list(study.images) == ["images/plate.png#1", "images/plate.png#2", "more.png"]


def test_no_edit_of_a_box_loses_a_label(study):
    add_boxes(study, "plate.png", [LEFT])
    name = label(Session(study, "ann"))
    with pytest.raises(TruemarkError, match="outside"):
        move_box(study, name, (0, 0, 30, 48))
    with pytest.raises(TruemarkError, match="has labels"):
        remove_box(study, name)
    move_box(study, name, (2, 2, 300, 70))
    assert study.image(name).box == (2, 2, 200, 70)
    np.testing.assert_array_equal(points_by_image(study)[name], PLACES)


def test_a_removed_box_returns_with_the_work_that_another_copy_did_in_it(study):
    add_boxes(study, "plate.png", [LEFT])
    other = copy_of(study)
    label(Session(other, "ann"))
    remove_box(study, "plate.png#1")
    assert list(study.images) == ["plate.png"]
    merge_studies(study, other)
    assert list(points_by_image(study)) == list(study.images) == ["plate.png#1"]


def test_copies_that_draw_boxes_apart_agree_after_merging(study):
    other = copy_of(study)
    add_boxes(study, "plate.png", [LEFT])
    add_boxes(other, "plate.png", [RIGHT])
    merge_studies(study, other)
    merge_studies(other, study)
    for one in (study, other):
        assert {name: e.box for name, e in one.images.items()} == {
            "plate.png#1": LEFT,
            "plate.png#2": RIGHT,
        }


@pytest.mark.parametrize("set_up_apart", [False, True])
def test_two_peoples_boxes_around_one_specimen_become_one(study, tmp_path, set_up_apart):
    apart = create_study(tmp_path / "other", study.root, TEMPLATE, rounds=1)
    other = apart if set_up_apart else copy_of(study)
    add_boxes(study, "plate.png", [LEFT, RIGHT])
    add_boxes(other, "plate.png", [(97, 52, 160, 100), (2, 1, 70, 47)])
    for one, rater in ((study, "ann"), (other, "bo")):
        session = Session(one, rater)
        while session.task:
            label(session, PLACES + SHIFT * (session.image.box.left > 50))
    merge_studies(study, other)
    merge_studies(other, study)
    for one in (study := open_study(study.folder), other):
        assert np.bincount(one.labels().image).tolist() == [2, 2] and not one.caveats()
    assert [e.box for e in study.images.values()] == [(0, 0, 70, 48), (97, 50, 164, 100)]


def test_overlapping_boxes_that_one_copy_holds_apart_stay_apart(study):
    add_boxes(study, "plate.png", [LEFT])
    other = copy_of(study)
    add_boxes(other, "plate.png", [(2, 1, 70, 47)])
    merge_studies(study, other)
    assert len(study.images) == 2


def test_the_same_box_in_a_study_set_up_apart_is_the_same_image(study, tmp_path):
    other = create_study(tmp_path / "other", study.root, TEMPLATE)
    add_boxes(study, "plate.png", [RIGHT, LEFT])
    add_boxes(other, "plate.png", [LEFT])
    label(Session(other, "ann"))
    merge_studies(study, other)
    assert len(study.images) == 2 and list(points_by_image(study)) == ["plate.png#2"]


def test_specimens_find_their_boxes_in_any_order_and_a_new_one_gets_its_own(study):
    add_boxes(study, "plate.png", [LEFT, RIGHT])
    plan, third = BoxPlan(study), PLACES + np.array([120, 0])
    entries = plan.place(study.image("plate.png"), [PLACES + SHIFT, third, PLACES])
    assert [entry.box_number for entry in entries] == [2, 3, 1]
    assert plan.added == [entries[1]] and entries[1].box.holds(third).all()


@pytest.mark.parametrize("box", [(0, 0, 3, 50), (300, 0, 400, 50), (1, 2, 3), (0, 0, np.nan, 9)])
def test_a_bad_box_changes_nothing(study, box):
    with pytest.raises(TruemarkError, match="box"):
        add_boxes(study, "plate.png", [LEFT, box])
    assert list(open_study(study.folder).images) == ["plate.png"]


def test_a_box_spans_the_pixels_that_its_points_lie_in():
    assert Box.spanning([[1.4, 2.6], [np.nan, np.nan], [5.6, 7.4]]) == (1, 3, 7, 8)
