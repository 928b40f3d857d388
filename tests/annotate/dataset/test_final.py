from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from annotate import ground_truth, open_study
from annotate.dataset import DatasetEditor, read_dataset
from annotate.labels import State
from annotate.study.boxing import add_boxes
from annotate.study.edits import set_template
from annotate.study.scanning import add_images
from small_studies import PLACES, write_image
from specimens import NAMES, TRUE, add, add_rater, moved

FIRST = NAMES[0]


def test_each_status_follows_from_what_the_image_has(study):
    add(study, NAMES[0], "AB", PLACES, finished=False)
    add(study, NAMES[1], "model", PLACES, kind="algorithm")
    add_rater(study, "AB", NAMES[2:5])
    editor = DatasetEditor(study)
    editor.approve([NAMES[3]])
    editor.drop([NAMES[4]], "torn")
    data = read_dataset(study)
    assert list(data.status[:5]) == ["unlabelled", "proposed", "labelled", "checked", "dropped"]
    assert data.final_images() == NAMES[2:4]
    assert_array_equal(data.shapes[1], PLACES)
    assert ", ".join(data.counts()) == (
        "16 left, 1 proposed, 1 labelled, 1 checked, 1 dropped, 19 lack a scale"
    )


def test_raters_count_equally_however_many_rounds_they_did(study):
    first, second = (add_rater(study, "AB", seed=round, round=round) for round in (1, 2))
    other = add_rater(study, "CD", seed=3)
    add_rater(study, "model", seed=4, kind="algorithm")
    data = read_dataset(study)
    assert_allclose(data.final[0], ((first[FIRST] + second[FIRST]) / 2 + other[FIRST]) / 2)
    assert (data.raters[0], data.source[0]) == (("AB", "CD"), "mean of AB, CD")
    assert not data.assisted.any()


@pytest.mark.parametrize("fields", [{"round": 3, "corrects": 1}, {"round": 1}])
def test_a_correction_stands_in_for_the_labelling_that_it_corrects(study, fields):
    add(study, FIRST, "AB", PLACES + 5)
    add(study, FIRST, "CD", PLACES)
    add(study, FIRST, "AB", PLACES + 9, kind="assisted", round=2, corrects=1)
    add(study, FIRST, "AB", PLACES + 1, kind="assisted", **fields)
    assert_allclose(read_dataset(study).final[0], PLACES + 0.5)
    assert_allclose(ground_truth(study.labels()).mean[0], PLACES + 2.5)


def test_a_slip_is_set_aside(study):
    ab, cd = add_rater(study, "AB", seed=1), add_rater(study, "CD", seed=2)
    add(study, FIRST, "EF", moved(TRUE[FIRST], 2, -15))
    assert_allclose(read_dataset(study).final[0, 2], (ab[FIRST][2] + cd[FIRST][2]) / 2)
    for protocol in ("fair", "mercier"):
        truth = ground_truth(study.labels(), protocol)
        assert_array_equal(read_dataset(study, protocol=protocol).final, truth.mean)


def test_a_disputed_point_is_no_part_of_the_final_shape_until_a_rater_corrects_it(study):
    add_rater(study, "AB", seed=1)
    add_rater(study, "CD", NAMES[1:], seed=2)
    add(study, FIRST, "CD", astray := moved(TRUE[FIRST], 2, -15))
    data = read_dataset(study)
    assert np.isnan(data.final[0, :, 0]).tolist() == [False, False, True, False, False]
    assert_array_equal(data.shapes[0, 2], astray[2])
    add(study, FIRST, "CD", meant := moved(astray, 2, 1), kind="assisted", corrects=1)
    assert_allclose(read_dataset(study).final[0, 2], meant[2])


def test_absent_occluded_and_unplaced_points_stay_what_they_are(study):
    points = PLACES.copy()
    points[:2] = np.nan
    state = [State.ABSENT, State.UNPLACED, State.OCCLUDED, State.PLACED, State.PLACED]
    for rater in ("AB", "CD"):
        add(study, FIRST, rater, points, state=state)
    assert read_dataset(study).state[0].tolist() == state


def test_the_proposal_is_the_latest_fit_that_did_not_fail_under_its_own_models_name(study):
    add(study, FIRST, "z-old", PLACES, kind="algorithm")
    add(study, FIRST, "m-new", PLACES + 1, kind="algorithm", covariance=np.ones((5, 2, 2)))
    add(study, FIRST, "a-newest", PLACES + 2, kind="algorithm", finished=False, note="Lost.")
    data = read_dataset(study)
    assert (data.source[0], data.failure[0]) == ("proposed by m-new", "")
    assert_array_equal(data.shapes[0], PLACES + 1)
    assert_array_equal(data.covariance[0], 1)


def test_the_reference_picture_is_a_specimen_until_someone_labels_it(study):
    set_template(study, replace(study.template, picture=study.path_of(FIRST)))
    data = read_dataset(study)
    assert (data.final_images(), data.source[0]) == ([FIRST], "the template")
    assert_array_equal(data.final[0], PLACES)
    add(study, FIRST, "AB", PLACES + 1)
    assert_array_equal(read_dataset(study).final[0], PLACES + 1)


def test_on_a_photograph_with_boxes_the_template_belongs_to_the_box_that_holds_it(study):
    set_template(study, replace(study.template, picture=study.path_of(FIRST)))
    add_boxes(study, FIRST, [(0, 0, 8, 8)])
    assert read_dataset(study).final_images() == []
    add_boxes(study, FIRST, [(2, 2, 64, 48)])
    assert read_dataset(study).final_images() == [f"{FIRST}#2"]


def test_new_work_takes_a_checked_image_back_but_a_new_fit_or_a_draft_does_not(study):
    add(study, FIRST, "AB", PLACES)
    DatasetEditor(study).correct(FIRST, PLACES + 7)
    add(study, FIRST, "model", PLACES, kind="algorithm")
    add(study, FIRST, "CD", PLACES + 2, finished=False)
    assert read_dataset(study).status[0] == "checked"
    add(study, FIRST, "CD", PLACES + 2)
    data = read_dataset(study)
    assert (data.status[0], data.taken_back[0]) == ("labelled", True)
    assert_allclose(data.final[0], PLACES + 1)


def test_a_check_does_not_vouch_for_work_that_was_not_on_show(study):
    add(study, FIRST, "AB", PLACES)
    editor = DatasetEditor(study)
    add(study, FIRST, "CD", PLACES + 2)
    assert editor.stale
    editor.approve([FIRST])
    assert read_dataset(study).status[0] == "labelled"


def test_a_change_to_the_image_takes_it_back(study):
    add(study, FIRST, "model", PLACES, kind="algorithm")
    DatasetEditor(study).correct(FIRST, PLACES + 1)
    study.close()
    write_image(study.path_of(FIRST), seed=99)
    study = open_study(study.folder)
    data = read_dataset(study)
    assert (data.status[0], data.changed[0], data.final_images()) == ("unlabelled", True, [])
    add_images(study, None, "keep")
    data = read_dataset(study)
    assert (data.status[0], data.taken_back[0], data.final_images()) == ("proposed", True, [])
    assert_array_equal(data.shapes[0], PLACES + 1)


def test_images_outside_only_have_no_shape(study):
    add_rater(study, "AB")
    DatasetEditor(study).approve(NAMES[:4])
    assert read_dataset(study, only=NAMES[2:6]).final_images() == NAMES[2:6]
