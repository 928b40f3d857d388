from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from aam.errors import TruemarkError
from annotate import Curve, Session, open_study, read_template, write_template
from annotate.dataset import read_dataset
from annotate.study.edits import set_template
from annotate.study.merge import merge_studies
from annotate.study.template_edits import with_count, with_curve_changed, without_curve
from annotate.study.template_history import TemplateHistory
from command_line import succeeds
from small_studies import PLACES, small_study

FILE = """
landmarks:
- {name: a, at: [10, 10]}
- {name: b, at: [50, 10]}
- c
- d
- e
curves:
  - {name: margin, from: a, to: B, points: 3}
  - {name: jaw, through: [c, d, e], closed: true}
measurements:
  - {name: length, distance: [a, b]}
  - {name: SNA, angle: [a, margin.2, c]}
  - {name: rim, length: margin}
  - {name: bend, ratio: [rim, length]}
"""


def template_in(folder, text=FILE):
    (folder / "template.yaml").write_text(text)
    return read_template(folder / "template.yaml")


def test_curves_and_measurements_survive_the_file_and_the_study(tmp_path):
    template = template_in(tmp_path)
    assert template.names[5:] == ("margin.1", "margin.2", "margin.3")
    assert_allclose(template.shape[5:], [(20, 10), (30, 10), (40, 10)])
    assert template.curves == (Curve("margin", (0, 5, 6, 7, 1), True), Curve("jaw", (2, 3, 4, 2)))
    small_study(tmp_path / "study", template=template)
    stored = open_study(tmp_path / "study").template
    assert (stored.curves, stored.measurements) == (template.curves, template.measurements)
    for written in (stored, stored.selected(range(7, -1, -1))):
        write_template(written, tmp_path / "again.yaml")
        again = read_template(tmp_path / "again.yaml")
        assert (again.names, again.curves) == (written.names, written.curves)
        assert again.measurements == written.measurements


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("to: B", "to: z", "'z', which is not a landmark"),
        ("points: 3", "points: 0", "from 1 to"),
        ("points: 3", "points: 99999999999", "from 1 to"),
        (", points: 3", "", "`from`, `to` and `points`"),
        ("distance:", "distanse:", "needs one of: distance"),
        ("[rim, length]", "[rim, SNA]", "same unit"),
        ("length: margin", "length: edge", "not a landmark or a curve"),
    ],
)
def test_a_mistake_in_the_file_is_named(tmp_path, old, new, complaint):
    with pytest.raises(TruemarkError, match=complaint):
        template_in(tmp_path, FILE.replace(old, new))


def test_what_is_made_of_a_curve_follows_its_renaming_and_its_removal(tmp_path):
    template = template_in(tmp_path)
    renamed = with_curve_changed(template, template.curves[0], name="edge")
    renamed.check()
    assert (renamed.names[-1], renamed.measurements[2].parts) == ("edge.3", ("edge",))
    for removed in (without_curve(template, template.curves[0]), template.selected(range(1, 8))):
        assert [x.name for x in removed.curves] == ["jaw"]
        assert {x.name for x in removed.measurements} <= {"length"}


@pytest.mark.parametrize("by_file", [False, True])
def test_labels_are_carried_over_to_another_number_of_semilandmarks_and_back(tmp_path, by_file):
    study = small_study(tmp_path / "study", template=template_in(tmp_path))
    session, history = Session(study, "ann"), TemplateHistory(study)
    for xy in [(0, 20), (60, 20), *PLACES[2:]]:
        session.place(xy)
    session.trace(study.template.curves[0], [(7, 20)])
    session.finish()
    before, row = study.labels().points, study.labels().image[0]
    succeeds("approve", study.folder, study.labels().images[row])
    study.reload()

    five = template_in(tmp_path, FILE.replace("points: 3", "points: 5"))
    history.store(five if by_file else with_count(study.template, study.template.curves[0], 5))
    labels = open_study(study.folder).labels()
    assert_allclose(labels.points[0, 5:], [(x, 20) for x in (10, 20, 30, 40, 50)])
    assert (labels.kind.tolist(), labels.finished.tolist()) == (["manual"], [True])
    assert "rim" in [x.name for x in labels.measurements]
    assert not labels.caveats
    assert read_dataset(study).status[row] == "checked"
    assert_allclose(read_dataset(study).final[row], labels.points[0])
    history.undo()
    assert np.array_equal(study.labels().points, before)


@pytest.mark.parametrize("name", ["face68", "face58"])
def test_a_face_study_has_curves_only_if_it_was_made_with_them(tmp_path, name):
    template = read_template(name)
    study = small_study(tmp_path, template=replace(template, curves=()))
    assert study.labels().curves == ()
    set_template(study, template)
    sliding = {point for curve in study.labels().curves for point in curve.sliding}
    assert len(sliding) > len(template) / 2
    assert all((a in sliding) == (b in sliding) for a, b in template.pairs)


def test_a_study_whose_curve_has_another_number_of_points_is_not_merged_in(tmp_path):
    three = small_study(tmp_path / "three", template=template_in(tmp_path))
    five = template_in(tmp_path, FILE.replace("points: 3", "points: 5"))
    with pytest.raises(TruemarkError, match="'margin' has 3 semilandmarks"):
        merge_studies(small_study(tmp_path / "five", template=five), three)


@pytest.mark.parametrize("edits_again", [False, True])
def test_undo_does_not_take_back_a_change_from_elsewhere(tmp_path, edits_again):
    study = small_study(tmp_path)
    history = TemplateHistory(study)
    history.store(study.template.changed(0, hint="mine"))
    with open_study(tmp_path) as other:
        set_template(other, other.template.changed(1, hint="theirs"))
    study.reload()
    if edits_again:
        for hint in ("later", "last"):
            history.store(study.template.changed(2, hint=hint))
        assert history.undo() and history.undo()
    assert not history.undo()
    assert [x.hint for x in study.template.landmarks[:3]] == ["mine", "theirs", "at c"]
