import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from aam.errors import TruemarkError
from annotate.dataset import DatasetEditor, Pseudonyms, edit_metadata, final_labels
from annotate.study.edits import set_scale
from small_studies import PLACES
from specimens import NAMES, add, add_rater, moved, specimen_study


def about(labels):
    return {caveat.kind: list(caveat.about) for caveat in labels.caveats}


def test_every_image_is_either_written_or_named_with_the_reason(study):
    points = add_rater(study, "AB", NAMES[:3])
    add_rater(study, "model", NAMES[3:6], kind="algorithm")
    add(study, NAMES[6], "model", PLACES, kind="algorithm", finished=False)
    add(study, NAMES[7], "AB", np.full((5, 2), np.nan))
    editor = DatasetEditor(study)
    editor.drop([NAMES[2]], "torn")
    editor.correct(NAMES[3], PLACES)
    labels = final_labels(study)
    assert labels.images == (NAMES[0], NAMES[1], NAMES[3])
    assert_array_equal(labels.points, [points[NAMES[0]], points[NAMES[1]], PLACES])
    assert "manual" not in labels.kind
    assert about(labels) == {
        "left-out-dropped": [NAMES[2]],
        "left-out-proposed": NAMES[4:6],
        "left-out-failed": [NAMES[6]],
        "left-out-empty": [NAMES[7]],
        "left-out-unlabelled": NAMES[8:],
    }
    text = " ".join(labels.caveats)
    assert "torn" in text
    assert [name for name in NAMES if name not in text] == list(labels.images)


def test_proposals_alone_are_not_written_and_the_message_says_what_to_do(study):
    add_rater(study, "model", kind="algorithm")
    with pytest.raises(TruemarkError, match=r"no final shape.*nobody has approved.*`approve`"):
        final_labels(study)


def test_one_raters_mean_is_theirs_alone_whatever_was_checked(study):
    add(study, NAMES[0], "AB", PLACES)
    add(study, NAMES[0], "CD", PLACES + 1)
    DatasetEditor(study).correct(NAMES[0], PLACES + 2)
    assert_array_equal(final_labels(study, rows=study.labels().rater == "CD").points, [PLACES + 1])


def test_a_subjects_photographs_give_one_aligned_mean_at_their_mean_size(study):
    turn = np.array([[0.0, -1], [1, 0]])
    add(study, NAMES[0], "AB", moved(PLACES, 0, 0.3) @ turn.T)
    add(study, NAMES[1], "AB", PLACES)
    add(study, NAMES[2], "AB", moved(PLACES, 0, -0.3) * [-0.6, 0.6] + 40)
    add(study, NAMES[3], "AB", PLACES + 1)
    edit_metadata(study, NAMES[:3], "subject", "Fly A")
    edit_metadata(study, NAMES[:2], "sex", "F")
    edit_metadata(study, NAMES[:1], "day", "1")
    edit_metadata(study, NAMES[1:2], "day", "2")
    set_scale(study, 1.0, [NAMES[1]])
    set_scale(study, 2.0, [NAMES[2]])
    labels = final_labels(study, only=NAMES[:4], by_subject=True)
    assert labels.images == ("Fly A", NAMES[3])
    centre = PLACES.mean(0)
    assert_allclose(labels.points[0], centre + (PLACES - centre) * (1 + 1.2) / 2, atol=0.15)
    assert_array_equal(labels.points[1], PLACES + 1)
    assert labels.mm_per_pixel[0] == 1
    assert (labels.metadata["sex"][0], labels.metadata["day"][0]) == ("F", "")
    assert about(labels) == {"no-subject": [NAMES[3]], "mixed-metadata": ["Fly A"]}


def test_neutral_names_keep_the_data_and_tell_nothing(study, tmp_path):
    points = add_rater(study, "Anna")
    add_rater(study, "Bob", seed=1)
    add_rater(study, "Bob's net", kind="algorithm")
    edit_metadata(study, NAMES[:2], "subject", "Jane")
    edit_metadata(study, NAMES, "COMMENT", "Jane's sister")
    names = Pseudonyms(study)
    labels = names.labels(study.labels())
    assert set(labels.rater) == {"rater 1", "rater 2", "model 1"}
    assert not any(
        word in repr(vars(labels) | {"files": list(labels.files)})
        for word in ("Anna", "Bob", "Jane", ".png")
    )
    real = [names.original(name) for name in labels.images]
    assert real != sorted(real) == NAMES
    assert len(set(labels.subject[np.isin(real, NAMES[:2])]) - {""}) == 1
    annas = labels.take(labels.rater == names.rater("Anna"))
    assert_array_equal(annas.points, [points[real[image]] for image in annas.image])
    assert Pseudonyms(study).image(NAMES[0]) == names.image(NAMES[0])
    assert Pseudonyms(specimen_study(tmp_path / "other")).image(NAMES[0]) not in labels.images
