from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from aam import TruemarkError
from annotate import open_study, set_template
from annotate.labelling.session import IDLE_SECONDS, Session
from annotate.labelling.shape_hints import guess, oddity
from annotate.labelling.tasks import blind_queue
from annotate.labels import State
from annotate.study import decisions
from annotate.study.status import rater_progress
from small_studies import PLACES, TEMPLATE, label, label_round, small_study


@pytest.fixture
def study(tmp_path):
    with small_study(tmp_path) as study:
        yield study


def reopened(session):
    session.study.close()
    return Session(open_study(session.study.folder), session.rater)


def test_each_round_is_shuffled_anew_and_no_image_comes_twice_running(study):
    orders = set()
    for rater in map(str, range(40)):
        queue = blind_queue(study, rater).tasks
        assert queue == blind_queue(open_study(study.folder), f" {rater} ").tasks
        assert [task.round for task in queue] == [1, 1, 1, 2, 2, 2]
        assert len(set(queue)) == 6
        assert all(a.image != b.image for a, b in pairwise(queue))
        orders.add(tuple(queue))
    assert len(orders) > 6


def test_a_skipped_image_does_not_come_twice_running_either(study):
    for rater in map(str, range(12)):
        session = Session(study, rater)
        session.step_image(1)
        names = [label(session) for _ in range(4)]
        assert len(set(names[:3])) == 3
        assert names[2] != names[3]


def test_the_reference_picture_stays_out_of_the_queue(study):
    set_template(study, replace(study.template, picture=study.path_of("1.png")))
    assert set(label_round(study, "ann")) == {"0.png", "2.png"}


def test_reopening_resumes_at_the_very_landmark(study):
    session = Session(study, "ann")
    session.step_image(1)
    session.place(PLACES[0])
    session.select(3)
    image, session = session.image.name, reopened(session)
    assert (session.image.name, session.current) == (image, 3)
    session.place(PLACES[3])
    np.testing.assert_array_equal(reopened(session).points[[0, 3]], PLACES[[0, 3]])


def test_absent_stays_distinct_from_unplaced_and_has_no_coordinates(study):
    session = Session(study, "ann")
    session.place(PLACES[0], occluded=True)
    session.mark_absent()
    session = reopened(session)
    assert list(session.state[:3]) == [State.OCCLUDED, State.ABSENT, State.UNPLACED]
    assert np.isnan(session.study.labels().points[0, 1:]).all()


def test_a_point_outside_the_image_is_refused(study):
    session = Session(study, "ann")
    for xy in ((-0.6, 3), (3, 47.6), (np.nan, 3)):
        with pytest.raises(TruemarkError, match="outside"):
            session.place(xy)
    assert not session.state.any()


def test_undo_reaches_back_across_images_and_redo_returns(study):
    session = Session(study, "ann")
    first = label(session)
    session.place(PLACES[0])
    while session.undo():
        pass
    assert (session.image.name, session.current, len(study.labels())) == (first, 0, 0)
    while session.redo():
        pass
    assert sorted(study.labels().finished) == [False, True]


def test_the_earlier_round_cannot_be_looked_at_from_the_next(study):
    session = Session(study, "ann")
    for _ in range(3):
        label(session)
    assert not session.state.any()
    assert not session.step_image(-1)
    session.place(PLACES[0])
    while session.undo():
        assert session.task.round == 2


def test_time_is_recorded_without_the_breaks(study):
    now = 0
    session = Session(study, "ann", clock=lambda: now)
    for pause, xy in zip((2, 2, 3600, 2, 4), PLACES, strict=True):
        now += pause
        session.place(xy)
    session.finish()
    assert rater_progress(study)[0].median_seconds == 10 + IDLE_SECONDS


def test_one_rater_however_the_name_is_typed(study):
    label_round(study, "AB")
    label_round(study, "ab ")
    assert set(study.labels().rater) == {"AB"}
    assert rater_progress(study)[0].finished == (3, 3)


def test_accepting_a_proposal_leaves_the_manual_labelling_untouched(study):
    manual = label_round(study, "ann")
    session = Session(study, "ann")
    session.switch(assisted=True)
    name = session.image.name
    session.move(1, (5, 5))
    session.finish(PLACES + 0.5)
    np.testing.assert_array_equal(
        decisions.find_labelling(study, name, "ann", 1).points, manual[name]
    )
    assisted = decisions.find_labelling(study, name, "ann", 1, "assisted").points
    np.testing.assert_array_equal(assisted[:2], [PLACES[0] + 0.5, (5, 5)])


def test_no_proposal_is_offered_for_a_blind_labelling_in_progress(study):
    session = Session(study, "ann")
    session.place(PLACES[0])
    begun = session.image.id
    session.switch(assisted=True)
    assert begun not in {task.image for task in session.queue.tasks}


def test_a_labelling_sent_back_returns_blank_and_an_excluded_one_does_not_return(study):
    label_round(study, "ann")
    decisions.send_back(study, decisions.find_labelling(study, "0.png", "ann", 1))
    decisions.exclude(study, decisions.find_labelling(study, "1.png", "ann", 1), "blurred")
    session = Session(study, "ann")
    assert (session.image.name, session.task.round, session.state.any()) == ("0.png", 1, False)
    assert session.progress() == (1, 2)


def test_decisions_undo_one_by_one_even_after_reopening(study):
    original = label_round(study, "ann")["0.png"]
    record = decisions.swap(study, decisions.find_labelling(study, "0.png", "ann", 1), [(0, 1)])
    decisions.exclude(study, record, "glare", points=[2])
    study.close()
    study = open_study(study.folder)
    assert [record.note for record in decisions.decisions(study)] == ["a and b", "c: glare"]
    record = decisions.undo(study, decisions.find_labelling(study, "0.png", "ann", 1))
    np.testing.assert_array_equal(record.points, original[[1, 0, 2, 3, 4]])
    np.testing.assert_array_equal(decisions.undo(study, record).points, original)
    assert decisions.decisions(study) == []


def test_undo_does_not_bring_blind_work_under_a_proposal(study):
    session = Session(study, "ann")
    label(session)
    session.switch(assisted=True)
    assert not session.undo()


def test_a_raters_edit_ends_an_approval_but_leaves_other_decisions_on_record(study):
    label_round(study, "ann")
    record = decisions.exclude(
        study, decisions.find_labelling(study, "0.png", "ann", 1), "glare", points=[2]
    )
    decisions.keep(study, record)
    decisions.send_back(
        study, decisions.find_labelling(study, "1.png", "ann", 1), reason="mirrored"
    )
    session = Session(study, "ann")
    label(session)
    session.undo()
    while session.step_image(-1):
        pass
    while session.image.name != "0.png":
        session.step_image(1)
    session.move(0, (1, 1))
    assert {(d.review, d.note) for d in decisions.decisions(study)} == {
        ("points excluded", "c: glare"),
        ("labelled again", "mirrored"),
    }


def test_the_guess_follows_the_pose_of_the_points_so_far():
    turned = PLACES @ np.array([[0, 3], [-3, 0]]) + 200
    points = np.where(np.arange(5)[:, None] < 2, turned, np.nan)
    np.testing.assert_allclose(guess(TEMPLATE, points, 3, (500, 500)), turned[3])


def test_mirrored_and_swapped_shapes_get_a_question_and_others_do_not():
    points = PLACES * 3 + np.random.default_rng(0).normal(0, 3, PLACES.shape)
    assert oddity(TEMPLATE, points) is None
    assert "mirror" in oddity(TEMPLATE, points * [-1, 1])
    assert "“b” and “c”" in oddity(TEMPLATE, points[[0, 2, 1, 3, 4]])
