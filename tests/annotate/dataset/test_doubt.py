import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from annotate import Template, create_study
from annotate.dataset import DOUBTFUL, DatasetEditor, find_doubt, glance, read_dataset, tile_frames
from annotate.labels import State
from annotate.study.catalogue import ImageEntry
from small_studies import PLACES
from specimens import NAMES, TRUE, add, add_rater, labelling, moved

ODD, ROW = NAMES[7], 7
OTHERS = [name for name in NAMES if name != ODD]
SURE = np.tile(np.eye(2), (5, 1, 1))
FIT = {"kind": "algorithm", "covariance": SURE}


@pytest.mark.parametrize("kind", ["manual", "assisted", "algorithm"])
@pytest.mark.parametrize("others", [OTHERS, OTHERS[:5]], ids=["many", "few"])
def test_a_point_astray_is_the_most_doubtful_whatever_its_kind(study, kind, others):
    add_rater(study, "AB", others)
    add(study, ODD, "CD", moved(TRUE[ODD], 3, (0, -14)), kind=kind)
    doubt = find_doubt(read_dataset(study))
    assert doubt.order()[0] == doubt.order(landmark=3)[0] == ROW
    assert np.flatnonzero(doubt.image > DOUBTFUL).tolist() == [ROW]
    assert doubt.reason(ROW) == "'d' lies far from where the other points put it."


@pytest.mark.parametrize(
    ("points", "fields", "reason"),
    [
        (TRUE[ODD], {"covariance": SURE * [[[1]], [[25]], [[1]], [[1]], [[1]]]}, "of 'b' than"),
        (TRUE[ODD], {"finished": False, "note": "It diverged."}, "It diverged."),
        (np.full((5, 2), np.nan), {"state": [0] * 5}, "The fit failed."),
        (TRUE[ODD] * [-1, 1] + [63, 0], {}, "mirror image"),
        ([63, 47] - TRUE[ODD], {}, "position, size or rotation"),
        (TRUE[ODD] + [10, 0], {}, "'c' lies outside"),
        (moved(TRUE[ODD], 4, np.nan), {"state": [1, 1, 1, 1, 0]}, "'e' is neither"),
    ],
)
def test_each_kind_of_trouble_comes_first_and_says_why(study, points, fields, reason):
    add_rater(study, "model", OTHERS, **FIT)
    add(study, ODD, "model", points, **FIT | fields)
    doubt = find_doubt(read_dataset(study))
    assert np.flatnonzero(doubt.image > DOUBTFUL).tolist() == [ROW]
    assert reason in doubt.reason(ROW)


def test_a_person_may_label_a_specimen_that_lies_upside_down(study):
    add_rater(study, "AB", OTHERS)
    add(study, ODD, "AB", [63, 47] - TRUE[ODD])
    assert find_doubt(read_dataset(study)).image[ROW] < DOUBTFUL


def test_a_dispute_is_doubtful_even_if_its_latest_side_looks_right(study):
    add_rater(study, "AB", OTHERS, seed=1)
    add(study, ODD, "AB", moved(TRUE[ODD], 0, 14))
    add_rater(study, "CD", seed=2)
    doubt = find_doubt(read_dataset(study))
    assert (doubt.order()[0], doubt.reason(ROW)) == (ROW, "The raters disagree on where 'a' is.")


@pytest.mark.parametrize("count", [0, 1, 2])
def test_images_without_a_shape_have_no_doubt_and_come_last(study, count):
    add_rater(study, "AB", NAMES[20 - count :])
    doubt = find_doubt(read_dataset(study))
    assert np.isnan(doubt.image).sum() == 20 - count
    assert set(doubt.order()[:count]) == set(range(20 - count, 20))
    assert doubt.reason(0) == ""


def test_a_correction_clears_its_own_doubt_and_moves_no_other(study):
    add_rater(study, "model", OTHERS, **FIT)
    add(study, ODD, "model", moved(TRUE[ODD], 3, (0, -14)), **FIT)
    editor = DatasetEditor(study)
    before = editor.doubt.image
    editor.move(ODD, 3, TRUE[ODD][3])
    assert editor.doubt.image[ROW] < DOUBTFUL < before[ROW]
    assert_array_equal(np.delete(editor.doubt.image, ROW), np.delete(before, ROW))


def test_tiles_show_the_same_part_of_turned_scaled_and_mirrored_specimens(study):
    turn = 0.5 * np.array([[0.6, -0.8], [0.8, 0.6]])
    maps = [np.eye(2), np.eye(2), turn, turn @ np.diag([-1, 1])]
    for name, linear in zip(NAMES, maps, strict=False):
        add(study, name, "AB", PLACES @ linear.T)
    editor = DatasetEditor(study)
    editor.mark(NAMES[1], 2, State.ABSENT)
    corners = tile_frames(editor.data, 2)(np.array([[0.0, 0], [1, 1], [-1, 1]]))
    assert_allclose(corners[0, 0], PLACES[2])
    for row, linear in enumerate(maps):
        assert_allclose(corners[row], corners[0] @ linear.T)
    assert np.isnan(corners[4]).all()


@pytest.mark.parametrize("landmarks", [0, 1, 2, 3])
@pytest.mark.parametrize("images", [0, 12])
def test_the_smallest_studies_and_shapes_of_no_size_can_be_listed(tmp_path, images, landmarks):
    names = NAMES[:images]
    study = create_study(tmp_path / "study", template=Template.of("abc"[:landmarks]))
    study.commit(ImageEntry.named(name, study.id).fact() for name in names)
    for rater in ("AB", "CD") if landmarks else ():
        study.commit([labelling(study, name, rater, np.ones((landmarks, 2))) for name in names])
    data = read_dataset(study)
    doubt = find_doubt(data)
    assert len(data.final_images()) == (images if landmarks else 0)
    assert not any(doubt.reason(row) for row in doubt.order())
    for landmark in range(landmarks):
        assert_array_equal(tile_frames(data, landmark).shift, np.ones((images, 2)))


def test_a_glance_has_the_true_statuses_and_nearly_the_shapes_but_no_doubt(study):
    add_rater(study, "AB", NAMES[:9], seed=1)
    add_rater(study, "CD", NAMES[:9], seed=2)
    add_rater(study, "model", NAMES[9:12], **FIT)
    editor = DatasetEditor(study)
    editor.correct(ODD, PLACES + 3)
    first = glance(study)
    assert_array_equal(first.data.status, editor.data.status)
    assert_allclose(first.data.shapes, editor.data.shapes, atol=1)
    assert np.isnan(first.image).all()
