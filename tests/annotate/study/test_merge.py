import shutil
from dataclasses import replace

import numpy as np
import pytest

from aam import TruemarkError
from annotate import Landmark, Template, open_study, set_scale, set_template
from annotate.study.edits import rename_landmark
from annotate.study.merge import merge_studies
from small_studies import TEMPLATE, files_in, label_round, points_by_image, small_study


def copies(folder, *names):
    small_study(folder / "original")
    return [open_study(shutil.copytree(folder / "original", folder / name)) for name in names]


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
