import shutil
from dataclasses import replace

import numpy as np
import pytest

from aam import TruemarkError
from annotate import (
    Landmark,
    Session,
    Template,
    add_images,
    create_study,
    import_files,
    open_study,
    set_scale,
    set_template,
)
from annotate.study.edits import new_landmark, rename_landmark
from annotate.study.merge import merge_studies
from small_studies import (
    PLACES,
    TEMPLATE,
    copies,
    files_in,
    label,
    label_round,
    points_by_image,
    small_study,
)


def test_a_conflict_is_shown_and_settled_alike_in_either_merge_order(tmp_path):
    one, two = copies(tmp_path, "one", "two")
    label_round(one, "ann", shift=1)
    later = label_round(two, "Ann", shift=2)
    merge_studies(one, [open_study(two.folder)])
    merge_studies(two, [open_study(one.folder)])
    for study in (one, two):
        np.testing.assert_equal(points_by_image(study), later)
        assert [(caveat.kind, len(caveat.about)) for caveat in study.caveats()] == [("conflict", 3)]


def test_template_changes_in_two_copies_both_survive(tmp_path):
    one, two = copies(tmp_path, "one", "two")
    placed = label_round(two, "bob")
    rename_landmark(one, "a", "apex")
    for study in (one, two):
        grown = (*study.template.landmarks, Landmark("f"))
        set_template(study, replace(study.template, landmarks=grown))
    merge_studies(one, [open_study(two.folder)])
    assert one.template.names == ("apex", "b", "c", "d", "e", "f")
    assert one.caveats() == []
    np.testing.assert_array_equal(points_by_image(one)["1.png"][:5], placed["1.png"])


def test_separate_studies_merge_by_content_and_name_and_only_once(tmp_path):
    ours = small_study(tmp_path / "ours", ["a.png", "b.png"], seeds=[1, 2])
    backwards = Template.of("EDCBA")
    theirs = small_study(tmp_path / "theirs", ["a.png", "z.png"], [3, 1], backwards)
    placed = label_round(theirs, "bob")
    set_scale(theirs, 0.5)
    source = files_in(theirs.folder)

    merge_studies(ours, [open_study(theirs.folder)])
    merged = points_by_image(open_study(ours.folder))
    np.testing.assert_array_equal(merged.pop("a.png"), placed["z.png"][::-1])
    ((name, points),) = merged.items()
    np.testing.assert_array_equal(points, placed["a.png"][::-1])
    assert name in ours.caveats()[0]
    assert ours.scales()["a.png"] == 0.5

    once = files_in(ours.folder)
    merge_studies(ours, [open_study(theirs.folder)])
    assert files_in(ours.folder) == once
    assert files_in(theirs.folder) == source
    merge_studies(theirs, [open_study(ours.folder)])
    assert len(theirs.labels()) == 2


def test_unknown_landmarks_stop_the_merge_before_anything_is_written(tmp_path):
    (ours,) = copies(tmp_path, "ours")
    good = small_study(tmp_path / "good")
    bad = small_study(tmp_path / "bad", template=TEMPLATE.changed(0, name="nose"))
    label_round(good, "ann")
    before = files_in(ours.folder)
    with pytest.raises(TruemarkError, match="nose"):
        merge_studies(ours, [open_study(good.folder), open_study(bad.folder)])
    assert files_in(ours.folder) == before


def test_work_done_through_the_source_object_arrives_even_from_an_open_journal(tmp_path):
    one, two = copies(tmp_path, "one", "two")
    label(Session(two, "ann"))
    set_scale(two, 0.5)
    merge_studies(one, two)
    assert (len(one.labels()), one.scales()["0.png"]) == (1, 0.5)


def test_a_merge_made_before_a_file_had_synced_is_completed_by_the_next(tmp_path):
    ours, theirs = small_study(tmp_path / "ours"), small_study(tmp_path / "theirs")
    placed = label_round(theirs, "bob")
    listing = min(theirs.folder.glob("labels/*"), key=lambda path: path.stat().st_mtime_ns)
    listing.rename(tmp_path / "on its way")
    merge_studies(ours, theirs.folder)
    with pytest.raises(TruemarkError, match="has not arrived"):
        ours.labels()
    (tmp_path / "on its way").rename(listing)
    merge_studies(ours, theirs.folder)
    np.testing.assert_equal(points_by_image(ours), placed)


def test_points_arrive_for_a_landmark_that_the_sender_has_taken_out(tmp_path):
    ours, theirs = small_study(tmp_path / "ours"), small_study(tmp_path / "theirs")
    placed = label_round(theirs, "bob")
    set_template(theirs, theirs.template.selected(range(4)))
    merge_studies(ours, theirs)
    np.testing.assert_equal(points_by_image(ours), placed)


@pytest.mark.parametrize("names", [("hinge", "spot"), None])
def test_landmarks_that_began_under_one_default_name_stay_apart(tmp_path, names):
    one, two = copies(tmp_path, "one", "two")
    for side, study in enumerate((one, two)):
        added = new_landmark(study)
        set_template(study, replace(study.template, landmarks=(*study.template.landmarks, added)))
        if names:
            rename_landmark(study, added.name, names[side])
        label(Session(study, f"rater {side}"), [*PLACES, (side, side)])
    merge_studies(one, two)
    assert len(one.template) == 7
    assert (one.labels().state[:, 5:] > 0).sum(0).tolist() == [1, 1]


def test_copies_that_add_images_and_labels_in_either_order_have_each_image_once(tmp_path):
    images = small_study(tmp_path / "source").root
    create_study(tmp_path / "one", None, Template.of("a"))
    one, two = map(
        open_study, (tmp_path / "one", shutil.copytree(tmp_path / "one", tmp_path / "two"))
    )
    add_images(two, images)
    for study in (one, two):
        (tmp_path / "a.csv").write_text(f"image,rater,landmark,x,y\n0,{study.folder.name},a,5,5\n")
        import_files(study, [tmp_path / "a.csv"])
    add_images(one, images)
    merge_studies(one, two)
    assert (len(one.images), one.labels().image.tolist(), one.caveats()) == (3, [0, 0], [])


def test_a_draft_that_was_merged_and_then_finished_does_not_return_as_a_conflict(tmp_path):
    ours, theirs = small_study(tmp_path / "ours"), small_study(tmp_path / "theirs")
    session = Session(ours, "ann")
    session.place(PLACES[0])
    merge_studies(theirs, ours)
    label(session, PLACES[1:])
    ours.close()
    merge_studies(ours := open_study(ours.folder), theirs)
    assert (ours.labels().finished.tolist(), ours.caveats()) == ([True], [])


def test_a_study_keeps_its_own_names_and_settings(tmp_path):
    ours = small_study(tmp_path / "ours", rounds=2)
    theirs = small_study(tmp_path / "theirs", ["x.png", "y.png"], rounds=5)
    for study, scale in ((ours, 0.1), (theirs, 0.2)):
        set_scale(study, scale)
    assert "another scale for 2 images" in merge_studies(ours, theirs)[-1]
    rename_landmark(theirs, "a", "apex")
    merge_studies(ours, theirs)
    assert (ours.rounds, ours.template.names[0], ours.caveats()) == (2, "a", [])
    assert ours.scales() == {"0.png": 0.1, "1.png": 0.1, "2.png": 0.1}
