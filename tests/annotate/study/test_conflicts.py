import json

import numpy as np
import pytest

from aam import TruemarkError
from annotate import (
    Session,
    find_conflicts,
    keep_both,
    keep_version,
    merge_studies,
    open_study,
    rename_rater,
    set_scale,
)
from annotate.study import decisions
from command_line import refused, succeeds
from small_studies import copies, label_round, points_by_image


@pytest.fixture
def collided(tmp_path):
    """Two people who both worked as `unknown`, and each one's points."""
    one, two = copies(tmp_path, "one", "two")
    first, second = label_round(one, "unknown", shift=1), label_round(two, "unknown", shift=2)
    merge_studies(one, two)
    return one, first, second


def points_of(study, rater):
    labels = open_study(study.folder).labels()
    own = labels.take(labels.rater == rater)
    return {own.images[image]: points for image, points in zip(own.image, own.points, strict=True)}


def test_both_versions_can_be_kept_under_two_names(collided):
    study, first, second = collided
    listed = json.loads(succeeds("conflicts", study.folder, "--json").out)["conflicts"]
    assert [(row["version"], row["counts"]) for row in listed] == [(1, "no"), (2, "yes")] * 3
    assert "1.41 px" in succeeds("conflicts", study.folder).out
    succeeds("settle", study.folder, "--all", "--move", 1, "--rater", "Ann")
    np.testing.assert_equal(points_of(study, "Ann"), first)
    np.testing.assert_equal(points_of(study, "unknown"), second)
    assert open_study(study.folder).caveats() == []


def test_one_version_can_be_kept_and_another_copy_follows(collided, tmp_path):
    study, first, _ = collided
    keep_version(study, find_conflicts(study), 1)
    merge_studies(other := open_study(tmp_path / "two"), study)
    np.testing.assert_equal(points_by_image(other), first)
    assert find_conflicts(other) == []


def test_a_settlement_that_cannot_be_made_changes_nothing(collided):
    study, *_ = collided
    assert "no version 3" in refused("settle", study.folder, 1, "--keep", 3)
    assert "no conflict 9" in refused("settle", study.folder, 9, "--keep", 1)
    assert "--round" in refused("settle", study.folder, "--all", "--move", 1)
    assert "already" in refused("settle", study.folder, "--all", "--move", 1, "--round", 1)
    shown = find_conflicts(study)
    keep_both(study, shown[:1], 1, round=2)
    with pytest.raises(TruemarkError, match="look at it again"):
        keep_version(study, shown, 2)
    assert len(find_conflicts(study)) == 2


def test_reviewing_one_version_does_not_discard_the_other(collided):
    study, *_ = collided
    decisions.keep(study, decisions.find_labelling(study, "0.png", "unknown", 1))
    assert len(find_conflicts(study)) == 3


def test_a_setting_changed_in_two_copies_is_a_conflict_too(tmp_path):
    one, two = copies(tmp_path, "one", "two")
    set_scale(one, 0.1, ["0.png"])
    set_scale(two, 0.2, ["0.png"])
    merge_studies(one, two)
    (conflict,) = find_conflicts(one)
    assert conflict.place == "the scale of 0.png"
    keep_version(one, [conflict], 1)
    assert (one.scales()["0.png"], one.caveats()) == (0.1, [])


@pytest.mark.parametrize("points", [[], [2]])
def test_a_later_nudge_on_a_copy_does_not_cancel_an_exclusion(tmp_path, points):
    one, two = copies(tmp_path, "one", "two", rounds=1)
    label_round(two, "ann")
    merge_studies(one, two)
    session = Session(two, "ann")
    session.step_image(-1)
    name = session.image.name
    decisions.exclude(one, decisions.find_labelling(one, name, "ann", 1), "blurred", points=points)
    session.move(0, (1, 1))
    merge_studies(two, one)
    session.move(1, (2, 2))
    shape = points_by_image(two).get(name)
    assert np.isnan(shape[2]).all() if points else shape is None
    assert len(find_conflicts(two)) == 1


def test_two_reviewers_exclusions_of_different_points_both_hold(tmp_path):
    one, two = copies(tmp_path, "one", "two")
    label_round(one, "ann")
    merge_studies(two, one)
    for study, point in ((one, 1), (two, 3)):
        labelling = decisions.find_labelling(study, "0.png", "ann", 1)
        decisions.exclude(study, labelling, "torn", points=[point])
    merge_studies(one, two)
    assert one.labels().excluded[0].tolist() == [False, True, False, True, False]
    assert (len(decisions.decisions(one)), one.caveats()) == (2, [])


def test_a_renamed_raters_late_work_follows_but_a_newcomer_of_that_name_does_not(tmp_path):
    one, two = copies(tmp_path, "one", "two")
    label_round(one, "Ann")
    merge_studies(two, one)
    succeeds("set", one.folder, "--rename-rater", "ann", "Anna")
    label_round(two, "Ann")
    merge_studies(one, two)
    label_round(one, "Ann")
    labels = open_study(one.folder).labels()
    assert sorted(labels.rater.tolist()) == ["Ann"] * 3 + ["Anna"] * 6


def test_joining_two_raters_keeps_every_labelling(tmp_path):
    (study,) = copies(tmp_path, "one")
    label_round(study, "Anne", shift=1)
    kept = label_round(study, "Ann")
    rename_rater(study, "Anne", "ANN")
    labels = open_study(study.folder).labels()
    assert (set(labels.rater), labels.round.tolist()) == ({"Ann"}, [1, 2] * 3)
    np.testing.assert_array_equal(labels.points[:2], [kept["0.png"], kept["0.png"] + 1])
    assert labels.caveats == ()


def test_an_empty_draft_displaces_nothing_in_a_join(tmp_path):
    (study,) = copies(tmp_path, "one")
    label_round(study, "Anne")
    Session(study, "Bo").select(1)
    rename_rater(study, "Anne", "Bo")
    assert (study.labels().round.tolist(), study.caveats()) == ([1, 1, 1], [])


def test_a_version_moved_to_a_rater_who_had_seen_the_marks_is_assisted_and_settled(tmp_path):
    one, two = copies(tmp_path, "one", "two")
    Session(one, "Bob").see_marks(*one.images_by_id)
    label_round(one, "Ann", shift=1)
    label_round(two, "Ann", shift=2)
    merge_studies(one, two)
    keep_both(one, find_conflicts(one), 2, rater="Bob")
    labels = one.labels()
    assert set(zip(labels.rater, labels.kind, strict=True)) == {
        ("Ann", "manual"),
        ("Bob", "assisted"),
    }
    assert labels.caveats == ()
