import pandas as pd
import pytest

import aam
from command_line import refused, succeeds


@pytest.fixture
def train(wings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "few.txt").write_text("".join(f"wing-0{n}.jpg\n" for n in range(1, 6)))
    return "train", wings, "m.h5", "--only", "few.txt", "--fitter", "iebm", "--pixels", 800


def first_bounds():
    return aam.load_model("m.h5").parameters["iebm"].bounds[0]


def test_the_ranges_that_the_user_sets_are_iebms_first_bounds(train):
    succeeds(*train, "--displacement", 0.5, 0, 0, 0)
    assert first_bounds()[:5] == pytest.approx([0, 0, 0.5, 0.5, 0], abs=0.01)
    assert "give --displacement" in refused(*train, "--displacement", 0.5, 999, 0, 0)


def test_the_ranges_are_learnt_from_starts_on_training_images_only(train, wings):
    succeeds("export", wings, "labels.csv")
    table = pd.read_csv("labels.csv")
    trained = table.image.str.contains("wing-0[1-5]")
    table.assign(x=table.x + 100 * ~trained).to_csv("starts.csv", index=False)
    assert "from 30 of the 180" in succeeds(*train, "--start-examples", "starts.csv").err
    assert first_bounds()[:4].max() < 0.05
    table[~trained].to_csv("starts.csv", index=False)
    assert "starts.csv has 0 whole starts" in refused(*train, "--start-examples", "starts.csv")
