"""Nothing that a rater does after seeing marks on an image is manual."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from aam import TruemarkError
from annotate import (
    Landmark,
    Session,
    add_boxes,
    merge_studies,
    open_study,
    rename_rater,
    set_template,
)
from annotate.labelling.blindness import Blindness
from annotate.study import decisions
from annotate.study.edits import drawn_on
from small_studies import PLACES, label, label_round, small_study


@pytest.fixture
def study(tmp_path):
    with small_study(tmp_path / "study") as study:
        yield study


def restarted(study):
    study.close()
    return open_study(study.folder)


def first_x_by_kind(study, name):
    labels = study.labels()
    rows = labels.image == labels.images.index(name)
    return sorted(zip(labels.kind[rows].tolist(), labels.points[rows, 0, 0].tolist(), strict=True))


def go_back_to(session, name):
    while session.task is None or session.image.name != name:
        assert session.step_image(-1)


def test_a_draft_becomes_assisted_and_the_image_leaves_the_blind_rounds(study):
    session = Session(study, "ann")
    session.place(PLACES[0])
    session.see_marks(session.image.id)
    session.undo()
    session = Session(restarted(study), "ann")
    spoilt = label(session)
    while session.task:
        label(session)
    assert first_x_by_kind(session.study, spoilt) == [("assisted", 10)]
    assert len(session.study.labels()) == 5


@pytest.mark.parametrize("restart", [False, True])
def test_a_correction_after_a_look_leaves_the_blind_labelling_as_it_was(study, restart):
    session = Session(study, "ann")
    name = label(session)
    session.see_marks(study.image(name).id)
    for x in (1, 2):
        session = Session(restarted(session.study), "ANN") if restart else session
        go_back_to(session, name)
        session.move(0, (x, 1))
        assert first_x_by_kind(session.study, name) == [("assisted", x), ("manual", 10)]
    assert [x.corrects for x in session.study.labellings()] == [1, 0]


def test_a_look_at_the_last_image_of_a_round_counts_though_nothing_was_placed(study):
    session = Session(study, "ann")
    label(session)
    label(session)
    session.switch(assisted=True)
    session.see_marks(session.image.id)
    session.switch(assisted=False)
    assert first_x_by_kind(study, label(session)) == [("assisted", 10)]


def test_a_look_in_another_copy_counts_once_the_two_meet(study, tmp_path):
    session = Session(study, "ann")
    name = label(session)
    study.close()
    copy = open_study(shutil.copytree(study.folder, tmp_path / "copy"))
    Session(copy, "ann").see_marks(*copy.images_by_id)
    go_back_to(session, name)
    session.move(0, (1, 1))
    session.step_image(1)
    later = label(session)
    merge_studies(study, copy)
    assert first_x_by_kind(study, name) == [("assisted", 1), ("manual", 10)]
    assert first_x_by_kind(study, later) == [("assisted", 10)]


def test_a_finish_that_was_undone_before_a_look_in_another_copy_stays_undone(study, tmp_path):
    copy = open_study(shutil.copytree(study.folder, tmp_path / "copy"))
    session = Session(study, "ann")
    name = label(session)
    session.undo()
    Session(copy, "ann").see_marks(*copy.images_by_id)
    session.finish()
    merge_studies(study, copy)
    assert first_x_by_kind(restarted(study), name) == [("assisted", 10)]


def test_a_review_after_a_look_leaves_the_labelling_manual(study):
    label_round(study, "ann")
    Session(study, "ann").see_marks(*study.images_by_id)
    swapped = decisions.swap(study, decisions.find_labelling(study, "0.png", "ann", 1), [(0, 1)])
    decisions.undo(study, swapped)
    assert set(restarted(study).labels().kind) == {"manual"}


def test_marks_are_withheld_wherever_the_rater_has_blind_work_left(study):
    guard, image = Blindness(study), study.image("0.png").id
    label_round(study, "ann")
    guard.sign_in("ann")
    assert not guard.show(image)
    assert study.seen_by("ann") == set()
    guard.reveal(image)
    assert guard.show(image)
    assert guard.withheld() == set(study.images_by_id) - {image}
    label_round(study, "ann")
    assert guard.withheld() == set()


def test_with_nobody_signed_in_an_image_in_progress_is_withheld(study):
    session = Session(study, "ann")
    session.place(PLACES[0])
    assert Blindness(study).withheld() == {session.image.id}


def test_with_nobody_signed_in_an_image_is_withheld_between_a_raters_rounds(study):
    name = label(Session(study, "ann"))
    assert Blindness(restarted(study)).withheld() == {study.image(name).id}
    while (session := Session(study, "ann")).task:
        label(session)
    assert Blindness(restarted(study)).withheld() == set()


def test_a_look_with_nobody_signed_in_goes_to_whoever_owns_up_after_a_restart(study):
    image = study.image("0.png").id
    assert Blindness(study).show(image)
    study = restarted(study)
    Session(study, "bob", was_watching=False)
    for rater in ("bob", "ann", "cy"):
        Session(study, rater)
    assert [study.seen_by(rater) for rater in ("bob", "ann", "cy")] == [set(), {image}, set()]


def test_a_late_landmark_is_placed_in_every_round_without_sight_of_the_old_points(study):
    first, second = label_round(study, "ann"), label_round(study, "ann", shift=1)
    decisions.keep(study, decisions.find_labelling(study, "0.png", "ann", 1))
    grown = (*study.template.landmarks, Landmark("f"), Landmark("g"))
    set_template(study, replace(study.template, landmarks=grown))
    while (session := Session(study, "ann")).task:
        assert np.isnan(session.points).all()
        with pytest.raises(TruemarkError, match="only new landmarks"):
            session.move(0, (1, 1))
        session.place((session.task.round, session.current))
        study = restarted(study)
    labels = study.labels()
    assert set(labels.kind) == {"manual"}
    for points, image, round in zip(labels.points, labels.image, labels.round, strict=True):
        old = (first, second)[round - 1][labels.images[image]]
        np.testing.assert_array_equal(points, [*old, (round, 5), (round, 6)])


def test_a_late_landmark_can_be_passed_over_and_undo_shows_no_old_point(study):
    label_round(study, "ann")
    set_template(
        study, replace(study.template, landmarks=(*study.template.landmarks, Landmark("f")))
    )
    session = Session(study, "ann")
    session.finish()
    assert session.progress() == (1, 3)
    session.undo()
    assert session.progress() == (0, 3)
    assert np.isnan(session.points).all()


def add_a_landmark(study):
    set_template(
        study, replace(study.template, landmarks=(*study.template.landmarks, Landmark("f")))
    )


def test_a_former_reference_picture_is_not_blind_for_those_who_had_it_beside_them(study):
    set_template(study, replace(study.template, picture=study.path_of("0.png")))
    label(Session(study, "ann"))
    set_template(study, drawn_on(study, "1.png"))
    while (session := Session(study, "ann")).task:
        label(session)
    assert first_x_by_kind(study, "0.png") == [("assisted", 10)]


def test_a_rater_who_is_renamed_at_work_stays_one_person_with_their_looks(study):
    session = Session(study, "Ann")
    label(session)
    session.see_marks(*study.images_by_id)
    rename_rater(open_study(study.folder), "Ann", "Anna")
    study.reload()
    session.requeue()
    label(session)
    labels = study.labels()
    assert (set(labels.rater), sorted(labels.kind)) == ({"Anna"}, ["assisted", "manual"])


def test_a_look_at_a_photograph_holds_for_a_box_drawn_on_it(study):
    Session(study, "ann").see_marks(study.image("0.png").id)
    (box,) = add_boxes(study, "0.png", [(0, 0, 60, 46)])
    assert study.image(box).id in study.seen_by("ann")


def test_a_labelling_is_not_sent_back_to_a_rater_who_has_seen_the_marks(study):
    label_round(study, "ann")
    Session(study, "ann").see_marks(study.image("0.png").id)
    with pytest.raises(TruemarkError, match="cannot label it blind"):
        decisions.send_back(study, decisions.find_labelling(study, "0.png", "ann", 1))


def test_a_reviewers_undo_keeps_later_clicks_and_work_sent_back_is_wholly_open(tmp_path):
    study = small_study(tmp_path, ["0.png"], rounds=1)
    placed = label_round(study, "ann")["0.png"]
    decisions.swap(study, decisions.find_labelling(study, "0.png", "ann", 1), [(0, 1)])
    add_a_landmark(study)
    label(session := Session(study, "ann"), [(5, 5)])
    restored = decisions.undo(study, decisions.find_labelling(study, "0.png", "ann", 1))
    np.testing.assert_array_equal(restored.points, [*placed, (5, 5)])
    decisions.send_back(study, restored)
    session.requeue()
    assert not session.locked.any()
