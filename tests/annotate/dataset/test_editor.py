from dataclasses import fields

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from aam.errors import TruemarkError
from annotate import ground_truth, open_study
from annotate.dataset import DatasetEditor, read_dataset
from annotate.labels import State
from annotate.study.edits import rename_landmark, rename_rater
from annotate.study.merge import merge_studies
from small_studies import PLACES, files_in
from specimens import NAMES, TRUE, add, add_rater, labelling, moved, specimen_study

FIRST = NAMES[0]


def assert_same(one, other):
    for field in fields(one):
        np.testing.assert_equal(*(_plain(getattr(x, field.name)) for x in (one, other)), field.name)


def _plain(value):
    return value.tolist() if isinstance(value, np.ndarray) else value


def test_every_edit_is_saved_at_once_and_can_be_undone_and_done_again(study):
    add_rater(study, "AB", NAMES[:8])
    add_rater(study, "model", NAMES[8:], kind="algorithm", covariance=np.ones((5, 2, 2)))
    editor = DatasetEditor(study, "Lead")
    edits = [
        lambda: editor.move(FIRST, 1, (40, 9)),
        lambda: editor.mark(FIRST, 2, State.ABSENT),
        lambda: editor.drop(NAMES[7:9], "torn"),
        editor.approve,
        lambda: editor.withdraw([FIRST]),
        lambda: editor.restore([NAMES[8]]),
        lambda: editor.go_back(FIRST, editor.history(FIRST)[1]),
    ]
    states = [editor.data]
    for edit in edits:
        assert edit().images
        states.append(editor.data)
        assert_same(editor.data, read_dataset(open_study(study.folder)))
    assert not editor.stale
    for state in states[-2::-1]:
        editor.undo()
        assert_same(read_dataset(study), state)
    assert not editor.can_undo
    for state in states[1:]:
        editor.redo()
        assert_same(editor.data, state)


def test_nothing_about_final_shapes_moves_the_ground_truth(study):
    add_rater(study, "AB", seed=1)
    add_rater(study, "CD", seed=2)
    before = ground_truth(study.labels())
    editor = DatasetEditor(study, "AB")
    editor.move(FIRST, 0, (20, 20))
    editor.approve(NAMES[1:5])
    editor.drop(NAMES[5:9], "blurred")
    after = ground_truth(open_study(study.folder).labels())
    for name in ("mean", "count", "covariance", "image_covariance"):
        assert_array_equal(getattr(after, name), getattr(before, name))


def test_the_history_has_every_version_and_going_back_loses_none(study):
    add(study, FIRST, "model", PLACES, kind="algorithm")
    add(study, FIRST, "AB", PLACES + 1)
    editor = DatasetEditor(study, "Lead")
    editor.correct(FIRST, PLACES + 2)
    editor.go_back(FIRST, editor.history(FIRST)[0])
    study.close()
    editor = DatasetEditor(open_study(study.folder))
    assert_array_equal(editor.data.final[0], PLACES)
    assert [(x.who, x.what, x.points[0, 0] - 10) for x in editor.history(FIRST)] == [
        ("model", "proposed", 0),
        ("AB", "round 1", 1),
        ("Lead", "corrected", 2),
        ("Lead", "corrected", 0),
    ]


def test_approving_together_passes_over_what_needs_a_look_and_names_it(study):
    add_rater(study, "AB", NAMES[1:], seed=1)
    add_rater(study, "CD", NAMES[2:], seed=2)
    add(study, NAMES[1], "CD", moved(TRUE[NAMES[1]], 2, -15))
    add(study, FIRST, "model", PLACES, kind="algorithm", finished=False, note="Lost.")
    editor = DatasetEditor(study)
    editor.drop([NAMES[2]], "torn")
    edit = editor.approve(NAMES)
    assert edit.images == tuple(NAMES[3:])
    assert sorted(name for caveat in edit.caveats for name in caveat.about) == NAMES[:3]
    assert editor.approve([FIRST]).images == (FIRST,)


def test_a_proposal_that_lacks_a_point_is_approved_only_when_named(study):
    add_rater(study, "model", NAMES[1:3], kind="algorithm")
    lost = moved(PLACES * 1.0, 2, np.nan)
    study.commit(
        [
            labelling(study, FIRST, "model", PLACES, kind="algorithm")._replace(
                points=lost, state=np.isfinite(lost[:, 0]).astype(np.uint8)
            )
        ]
    )
    editor = DatasetEditor(study)
    edit = editor.approve()
    assert (edit.images, edit.caveats[0].about) == (tuple(NAMES[1:3]), (FIRST,))
    assert editor.approve([FIRST]).images == (FIRST,)


def test_by_default_only_proposals_are_approved_and_only_approvals_withdrawn(study):
    add_rater(study, "AB", NAMES[:2])
    add_rater(study, "model", NAMES[2:5], kind="algorithm")
    editor = DatasetEditor(study)
    editor.move(NAMES[2], 0, (11, 11))
    assert editor.approve().images == tuple(NAMES[3:5])
    assert editor.withdraw().images == tuple(NAMES[3:5])
    assert editor.data.status[2] == "checked"


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda editor: editor.approve([NAMES[5]]), "without a shape"),
        (lambda editor: editor.approve([FIRST, "99.png"]), "no image '99.png'"),
        (lambda editor: editor.drop([FIRST], " "), "for a reason"),
        (lambda editor: editor.move(NAMES[1], 0, (1, 1)), "dropped"),
        (lambda editor: editor.correct(FIRST, PLACES[:3]), "5 points"),
        (lambda editor: editor.move(FIRST, 0, (np.inf, 1)), "5 points"),
        (lambda editor: editor.mark(NAMES[5], 0, State.OCCLUDED), "need a position"),
    ],
)
def test_a_bad_edit_says_why_and_changes_nothing(study, edit, cause):
    add_rater(study, "AB", NAMES[:2])
    editor = DatasetEditor(study)
    editor.drop([NAMES[1]], "torn")
    before = files_in(study.folder)
    with pytest.raises(TruemarkError, match=cause):
        edit(editor)
    assert files_in(study.folder) == before


def test_a_check_outlasts_renaming_and_merging(study, tmp_path):
    add(study, FIRST, "AB", PLACES)
    DatasetEditor(study).correct(FIRST, PLACES + 1)
    rename_rater(study, "AB", "Anna")
    study.close()
    other = specimen_study(tmp_path / "other")
    merge_studies(other, [study])
    rename_landmark(other, "a", "tip")
    data = read_dataset(other)
    assert data.status[0] == "checked"
    assert_array_equal(data.final[0], PLACES + 1)
