"""A study that version 1 merged, reviewed and crashed in opens whole. It is never remade."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import annotate
from annotate.study.decisions import decisions, undo_decision
from small_studies import files_in

FIXTURES = Path(__file__).parents[2] / "fixtures"
EXPECTED = json.loads((FIXTURES / "merged-version-1/expected.json").read_bytes())


@pytest.fixture
def released(tmp_path):
    return shutil.copytree(FIXTURES / "merged-version-1", tmp_path / "released")


def rows_of(study):
    labels = study.labels()
    columns = (labels.rater, labels.round, labels.kind, labels.finished)
    points = np.nan_to_num(labels.points, nan=-1)
    return sorted(
        [labels.images[labels.image[row]], *(c[row].tolist() for c in (*columns, points))]
        for row in range(len(labels))
    )


def test_it_has_the_same_labellings_decisions_and_scores_and_no_file_changes(released):
    before, study = files_in(released), annotate.open_study(released / "study")
    assert rows_of(study) == EXPECTED["labellings"]
    assert study.scales() == EXPECTED["scales"]
    assert [decision.review for decision in decisions(study)] == EXPECTED["decisions"]
    assert [c.kind for c in study.caveats()] == ["half-line", "missing-images", "conflict"]
    assert study.labels().excluded.sum() == 1
    results = annotate.score(annotate.ground_truth(study.labels())).results
    for measure, today in (("pixels", "adjusted_pixels"), ("mahalanobis", "mahalanobis")):
        found = {result.name: getattr(result, today).mean for result in results}
        assert found == pytest.approx(EXPECTED[measure])
    assert files_in(released) == before


def test_its_decisions_can_be_undone_and_its_draft_finished(released):
    study = annotate.open_study(released / "study")
    for decision in decisions(study):
        undo_decision(study, decision)
    session = annotate.Session(study, "simulated-E")
    assert session.points[0].tolist() == [3, 3]
    session.finish()
    study.close()
    labels = annotate.open_study(study.folder).labels()
    assert (len(labels), labels.finished.all()) == (len(EXPECTED["labellings"]) + 2, True)


def test_studies_whose_default_names_gave_them_the_same_ids_merge_by_their_real_names(released):
    study, apart = (annotate.open_study(released / name) for name in ("study", "apart"))
    annotate.merge_studies(study, apart)
    annotate.merge_studies(apart, study)
    theirs = sorted(row[-1][::-1] for row in EXPECTED["apart"])
    assert sorted(row[-1] for row in rows_of(study) if row[1] == "simulated-C") == theirs
    assert sorted(row[-1][::-1] for row in rows_of(apart)) == sorted(r[-1] for r in rows_of(study))
    assert (study.template.names, apart.template.names) == (tuple("abcde"), tuple("edcba"))


def test_a_new_field_on_each_kind_of_record_leaves_every_study_whole(released, tmp_path):
    package = shutil.copytree(
        Path(annotate.__file__).parent, tmp_path / "annotate", ignore=lambda *_: ["__pycache__"]
    )
    records, last_field = package / "study/records.py", "    replaces: tuple[str, ...] = ()\n"
    source = records.read_text(encoding="utf-8")
    assert source.count(last_field) == 2
    records.write_text(source.replace(last_field, f"{last_field}    new: int = 7\n"), "utf-8")
    annotate.Session(annotate.open_study(released / "study"), "today").place((1, 1))
    annotate.set_scale(annotate.open_study(released / "study"), 0.25)
    script = (
        "import annotate; study = annotate.open_study('released/study');"
        "print(len(study.labels()), {x.new for x in study.labellings()}, study.scales()['0.png'])"
    )
    path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    printed = subprocess.check_output(
        [sys.executable, "-c", script], cwd=tmp_path, env=os.environ | {"PYTHONPATH": path}
    )
    assert printed.decode().split() == [str(len(EXPECTED["labellings"]) + 1), "{7}", "0.5"]
