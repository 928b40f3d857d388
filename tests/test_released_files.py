"""What a released version wrote opens, whole. The files in fixtures/ are never remade."""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

import aam
import annotate
from annotate.study.decisions import decisions
from command_line import refused


@pytest.fixture(
    params=sorted(Path(__file__).with_name("fixtures").glob("version-*")), ids=lambda p: p.name
)
def released(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "released")


def expected(folder, what):
    return json.loads((folder / "expected.json").read_bytes())[what]


def test_the_study_opens_with_every_label_setting_and_decision(released):
    study = annotate.open_study(released / "study")
    assert study.caveats() == []
    labels, written = study.labels(), annotate.read_labels([released / "labels.csv"]).labels
    for column in ("points", "state", "rater", "round", "kind", "finished", "landmarks"):
        np.testing.assert_array_equal(getattr(labels, column), getattr(written, column))
    assert (study.rounds, labels.edges, labels.pairs) == (1, ((0, 1), (1, 2)), ((1, 2),))
    assert (labels.mm_per_pixel[5], labels.subject[5]) == (0.02, "fly 2")
    assert [decision.note for decision in decisions(study)] == ["L5 tip: simulated glare"]
    assert annotate.Session(study, "simulated-D").current == 2


def test_the_export_scores_as_it_did(released):
    results = annotate.score(annotate.read_truth(released / "truth.h5")).results
    assert {r.name: r.mahalanobis.mean for r in results} == pytest.approx(
        expected(released, "scores")
    )


def test_the_model_fits_as_it_did(released):
    model = aam.load_model(released / "model.h5")
    image = annotate.load_image(released / "study/images/wing-5.png")
    for fitter, shape in expected(released, "fits").items():
        fit = aam.fit(model, image, expected(released, "start"), fitter)
        np.testing.assert_allclose(fit.shape, shape, atol=0.5)


def test_files_from_a_newer_version_are_refused_clearly(released, monkeypatch):
    monkeypatch.chdir(released)
    for name in ("model.h5", "truth.h5"):
        with h5py.File(name, "r+") as file:
            file.attrs["version"] = 99
    header = Path("study/truemark.json")
    header.write_text(json.dumps(json.loads(header.read_bytes()) | {"version": 99}))
    for command in ("score study", "score truth.h5", "fit model.h5 study/images --out fits.csv"):
        assert "newer Truemark" in refused(*command.split())


def test_version_2_keeps_its_checks_metadata_names_and_looks(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "fixtures/version-2", tmp_path / "released")
    study = annotate.open_study(folder / "study")
    data = annotate.read_dataset(study)
    assert data.status[:4].tolist() == ["checked", "checked", "dropped", "labelled"]
    assert (data.final[0, 0].tolist(), data.metadata["sex"][:2].tolist()) == ([40, 30], ["F", "M"])
    assert [one.name for one in study.template.measurements] == ["length"]
    assert study.seen_by("simulated-A") == {study.images["wing-3.png"].id}
    assert "simulated-Bee" in study.people()
    assert annotate.Session(study, "simulated-E").points[0].tolist() == [3, 3]
