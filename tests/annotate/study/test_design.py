import time
from collections import Counter

import pytest

from aam import TruemarkError
from annotate import Session, add_images, rename_rater, set_design
from annotate.labelling.tasks import blind_queue
from annotate.study.design import DAY, design_of
from annotate.study.records import Fact
from command_line import refused, succeeds
from small_studies import label, label_round, small_study, write_image


@pytest.fixture
def study(tmp_path):
    with small_study(tmp_path, [f"{n}.png" for n in range(40)]) as study:
        yield study


def images_of(study, rater):
    return [task.image for task in blind_queue(study, rater).tasks]


def test_raters_overlap_from_the_start_each_in_an_order_of_their_own(study):
    ann, bob = images_of(study, "ann")[:10], images_of(study, "bob")[:10]
    assert set(ann) == set(bob)
    assert ann != bob


def test_the_repeated_images_come_first_and_the_rest_is_dealt_out_evenly(study):
    succeeds("set", study.folder, "--repeat", "20%", "--share", "Ann", "--share", "Bob")
    study.reload()
    rename_rater_after_one_image(study)
    repeated = design_of(study).repeated
    queues = [images_of(study, rater) for rater in ("anna", "bob")]
    assert len(repeated) == 8
    assert all(set(queue[:8]) == set(queue[-8:]) == repeated for queue in queues)
    assert [len(queue) for queue in queues] == [8 + 16 + 8] * 2
    assert set(queues[0]) | set(queues[1]) == set(study.images_by_id)
    assert Counter(images_of(study, "a visitor")) == dict.fromkeys(repeated, 2)


def rename_rater_after_one_image(study):
    label(Session(study, "ann"))
    rename_rater(study, "ann", "Anna")


def test_without_names_the_rest_goes_to_whoever_reaches_it(study):
    set_design(study, repeat=2)
    session = Session(study, "ann")
    _, _, taken = (study.image(label(session)).id for _ in range(3))
    assert set(images_of(study, "bob")) == set(study.images_by_id) - {taken}
    assert taken in images_of(study, "ann")


def test_the_rest_can_be_left_to_the_model_whose_proposals_spare_the_repeated(study):
    repeated = set_design(study, repeat=3, rest="model").repeated
    assert set(images_of(study, "ann")) == repeated
    session = Session(study, "ann")
    session.switch(assisted=True)
    assert {task.image for task in session.queue.tasks} == set(study.images_by_id) - repeated


def test_work_already_done_is_among_the_repeated_and_more_can_join(study):
    done = study.image(label(Session(study, "ann"))).id
    few = set_design(study, repeat=2).repeated
    assert done in few
    assert few < set_design(study, repeat=5).repeated
    assert set_design(study, repeat="all").repeated is None


def test_an_image_returns_only_after_the_wait(tmp_path, monkeypatch):
    study, now = small_study(tmp_path), time.time()
    set_design(study, wait=7)
    label_round(study, "ann")
    session = Session(study, "ann")
    assert session.task is None
    assert session.queue.next_due == pytest.approx(now + 7 * DAY, abs=600)
    monkeypatch.setattr(time, "time", lambda: now + 7.1 * DAY)
    assert Session(study, "ann").task.round == 2


@pytest.mark.parametrize("begun", [0, 1])
def test_new_photographs_throw_nobody_back_a_round_and_get_all_their_rounds(tmp_path, begun):
    study = small_study(tmp_path)
    label_round(study, "ann")
    for _ in range(begun):
        label(Session(study, "ann"))
    for seed in (8, 9):
        write_image(study.root / f"late-{seed}.png", seed)
    add_images(study)
    order = []
    while (session := Session(study, "ann")).task:
        if not order:
            while session.step_image(-1):
                assert session.task.round == 2
            session = Session(study, "ann")
        order.append((session.task.round, label(session).startswith("late")))
    assert order == [(2, False)] * (3 - begun) + [(1, True)] * 2 + [(2, True)] * 2


def test_a_dropped_image_leaves_the_queue(study):
    dropped = images_of(study, "ann")[0]
    study.append(Fact("drop", dropped, "torn"))
    assert dropped not in images_of(study, "ann")


def test_an_impossible_design_is_refused_and_changes_nothing(study):
    before = design_of(study)
    for repeat in ("41", "120%", "-1", "many"):
        refused("set", study.folder, "--repeat", repeat, "--wait", "1")
    with pytest.raises(TruemarkError, match="no rest"):
        set_design(study, rest="model")
    study.reload()
    assert design_of(study) == before
