import json
from xml.etree import ElementTree

import pandas as pd
import pytest

from command_line import refused, succeeds
from small_studies import files_in


def test_evaluate_searches_held_out_images_and_saves_its_plots(wings, tmp_path):
    before, out = files_in(wings), tmp_path / "plots"
    options = ("--only", wings / "test.txt", "--folds", 2, "--fitter", "cascade", "--json")
    printed = json.loads(succeeds("evaluate", wings, *options, "--out", out).out)
    (row,) = printed["fitters"]
    fits = pd.read_csv(out / "evaluation-fits.csv")
    assert sorted(fits.image) == sorted((wings / "test.txt").read_text().split())
    assert row["pixels"] == pytest.approx(fits.pixels.mean())
    assert row["median_pixels"] < 5 < row["start_pixels"]
    assert "raters' mean" in "".join(
        ElementTree.parse(out / "evaluation-time.svg").getroot().itertext()
    )
    assert files_in(wings) == before


def test_displaced_starts_keep_to_the_ranges_given(wings):
    def start_error(shift):
        options = ("--only", wings / "test.txt", "--test", "known", "--fitter", "regulated")
        ranges = ("--start", "displaced", "--displacement", shift, 0, 0, 0)
        printed = succeeds("evaluate", wings, *options, *ranges, "--json").out
        return json.loads(printed)["fitters"][0]["start_pixels"]

    assert start_error(0.4) == pytest.approx(2 * start_error(0.2), rel=0.02)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--folds", 1), "folds cannot be 1"),
        (("--starts", 0), "starts cannot be 0"),
        (("--fitter", "sdm"), "no fitter 'sdm'"),
        (("--subjects", "wing-0"), "gives no subject for"),
        (("--out", "truemark.json"), "is a file"),
        (("--out", "no/such"), "there is no folder"),
    ],
)
def test_a_bad_option_is_named(wings, monkeypatch, options, cause):
    monkeypatch.chdir(wings)
    assert cause in refused("evaluate", ".", *options)
