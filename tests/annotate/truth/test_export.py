from dataclasses import dataclass, fields, replace
from pathlib import Path

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aam import TruemarkError
from aam.errors import Caveat
from annotate.agreement import agreement, agreement_tables
from annotate.geometry.curves import Curve
from annotate.geometry.quantities import Measurement
from annotate.labels import KINDS, Labels
from annotate.review import suspects, suspects_table
from annotate.scores import score
from annotate.scores.tables import scores_json
from annotate.truth import PROTOCOLS, GroundTruth, export, ground_truth, read_truth, write_truth
from benchmarks.simulated_raters import simulate


def test_the_export_has_the_promised_plain_datasets(tmp_path):
    labels = simulate(10).labels
    labels = labels.take(labels.image != 4)
    labels.points[labels.image == 9, 1] = np.nan
    write_truth(ground_truth(labels), tmp_path / "truth.h5")
    shapes = {
        "image": (9,),
        "landmark": (8,),
        "mean": (9, 8, 2),
        "count": (9, 8),
        "assisted_mean": (9, 8, 2),
        "covariance": (8, 2, 2),
        "image_covariance": (9, 8, 2, 2),
        "labellings/points": (27, 8, 2),
        **{f"labellings/{name}": (27, 8) for name in ("state", "counted")},
        **{f"labellings/{name}": (27,) for name in ("image", "rater", "round", "kind")},
    }
    with h5py.File(tmp_path / "truth.h5") as file:
        assert {name: file[name].shape for name in shapes} == shapes
        assert {"format", "version", "protocol", "axes", "origin"} <= set(file.attrs)
        assert file["image"].asstr()[file["labellings/image"][-1]] == "00009.png"
        assert np.isnan(file["mean"][8, 1]).all() and file["count"][8, 1] == 0


def test_every_attribute_comes_back_from_the_export(tmp_path):
    labels = replace(
        simulate(5).labels,
        excluded=np.eye(15, 8, dtype=bool),
        copies={"twin.png": "00001.png"},
        caveats=(Caveat("conflict", "Two disagree.", about=["Zoë"]),),
        metadata={"sex/age": np.array(["f", "", "m", "007", "李"])},
        curves=(Curve("edge", (0, 1, 2), traced=True),),
        measurements=(Measurement("span", "distance", (0, 4)),),
    )
    truth = ground_truth(labels)
    write_truth(truth, tmp_path / "truth.h5", final=truth.mean + 1, status=["checked"] * 5)
    read = read_truth(tmp_path / "truth.h5")
    for before, after in ((labels, read.labels), (truth, read)):
        for name in {field.name for field in fields(before)} - {"labels"}:
            np.testing.assert_equal(getattr(after, name), getattr(before, name), name)
    assert read.labels.caveats[0].record() == labels.caveats[0].record()
    with h5py.File(tmp_path / "truth.h5") as file:
        assert np.array_equal(file["final"], truth.mean + 1)
        assert file["status"].asstr()[0] == "checked"


def test_new_fields_leave_the_released_export_whole_and_scoring_the_same(monkeypatch):
    path = Path(__file__).parents[2] / "fixtures" / "version-1" / "truth.h5"
    before = scores_json(score(read_truth(path)))
    for base in (Labels, GroundTruth):
        grown = type("Grown", (base,), {"__annotations__": {"novelty": int}, "novelty": 7})
        monkeypatch.setattr(export, base.__name__, dataclass(frozen=True, eq=False)(grown))
    truth = read_truth(path)
    assert (truth.novelty, truth.labels.novelty) == (7, 7)
    with h5py.File(path) as file:
        np.testing.assert_array_equal(truth.labels.points, file["labellings/points"])
    assert scores_json(score(truth)) == before


def test_an_export_is_not_scored_under_another_protocol(tmp_path):
    write_truth(ground_truth(simulate().labels, "mercier"), tmp_path / "truth.h5")
    with pytest.raises(TruemarkError, match="protocol mercier, not fair"):
        read_truth(tmp_path / "truth.h5", "fair")


@given(
    images=st.sampled_from([1, 2, 6, 14]),
    rounds=st.lists(st.integers(1, 3), min_size=1, max_size=3),
    landmarks=st.integers(1, 5),
    gaps=st.sampled_from([0, 0.2, 0.7]),
    protocol=st.sampled_from(PROTOCOLS),
    seed=st.integers(0, 999),
)
def test_any_ragged_study_gives_the_same_results_from_its_export(
    tmp_path_factory, images, rounds, landmarks, gaps, protocol, seed
):
    study = simulate(images, rounds, landmarks, seed=seed)
    labels, rng = study.labels, study.rng
    points = labels.points + 300 * (rng.random((*labels.state.shape, 1)) < 0.05)
    points[1:][rng.random(labels.state.shape)[1:] < gaps] = np.nan
    first = np.arange(len(labels)) == 0
    labels = replace(
        labels,
        points=points.round() if seed % 2 else points,
        kind=np.where(first, "manual", rng.choice(KINDS, len(labels), p=[0.8, 0.1, 0.1])),
        finished=first | (rng.random(len(labels)) < 0.9),
        reviewed=rng.random(len(labels)) < 0.1,
        subject=rng.choice(["", "Zoë", "7"], images),
        mm_per_pixel=rng.choice([np.nan, 0.1], images),
    ).take(first | (rng.random(len(labels)) >= gaps))

    def results(truth):
        tables = [*agreement_tables(agreement(truth)), suspects_table(suspects(truth))]
        return scores_json(score(truth)), [table.text() for table in tables]

    truth, path = ground_truth(labels, protocol), tmp_path_factory.mktemp("export") / "truth.h5"
    write_truth(truth, path)
    assert results(read_truth(path)) == results(truth)


@pytest.mark.parametrize(("name", "value"), [("version", 0), ("version", -1), ("protocol", "best")])
def test_an_export_with_an_impossible_attribute_is_damaged(tmp_path, name, value):
    write_truth(ground_truth(simulate(6, (1, 1)).labels), tmp_path / "truth.h5")
    with h5py.File(tmp_path / "truth.h5", "r+") as file:
        file.attrs[name] = value
    with pytest.raises(TruemarkError, match=f"is damaged.*{name}"):
        read_truth(tmp_path / "truth.h5")
