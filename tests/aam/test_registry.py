import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import aam
import annotate
from aam import registry
from annotate.labelling.proposals import propose
from blob_images import drawn_set
from command_line import refused, succeeds

HOME = Path(__file__).parents[2]
EXAMPLE = HOME / "examples/truemark-nearest"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    source = shutil.copytree(EXAMPLE, folder / "source")
    install = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--target",
        folder / "site",
    ]
    subprocess.run([*install, source], check=True, capture_output=True)
    return folder / "site"


@pytest.fixture
def uninstall(site, monkeypatch):
    def forget():
        sys.path[:] = [place for place in sys.path if place != str(site)]
        registry._entry_points.cache_clear()

    monkeypatch.syspath_prepend(site)
    registry._entry_points.cache_clear()
    yield forget
    forget()


def test_the_manual_shows_the_example_as_it_is():
    manual = (HOME / "docs/fitters.md").read_text(encoding="utf-8")
    assert (EXAMPLE / "truemark_nearest.py").read_text(encoding="utf-8") in manual


def test_an_installed_fitter_serves_every_command(uninstall, wings, monkeypatch):
    monkeypatch.chdir(wings)
    Path("few.txt").write_text("\n".join(f"wing-0{n}.jpg" for n in range(1, 5)))
    only = ("--only", "few.txt", "--fitter", "nearest")
    succeeds("train", ".", "m.h5", *only)
    succeeds("fit", "m.h5", "images/wing-02.jpg", "--out", "f.csv")
    study = annotate.open_study(".")
    truth = annotate.ground_truth(study.labels()).mean[1]
    np.testing.assert_allclose(pd.read_csv("f.csv")[["x", "y"]], truth, atol=3)
    assert "nearest" in succeeds("evaluate", ".", "--folds", 2, *only).out

    model = aam.load_model("m.h5")
    assert model.search is model.short_cascade is None
    pinned = np.full_like(truth, np.nan)
    pinned[0] = 100, 200
    assert propose(model, study.pixels("wing-09.jpg")).around(pinned).shape[0].tolist() == [
        100,
        200,
    ]
    uninstall()
    assert "'nearest' is not installed" in refused("fit", "m.h5", "images", "--out", "g.csv")


def test_a_fitter_that_is_not_installed_is_named_and_survives_saving(uninstall, site, tmp_path):
    images, shapes = drawn_set(3)
    aam.save_model(aam.train(images, shapes, ["cascade", "nearest"]), tmp_path / "both.h5")
    uninstall()
    model = aam.load_model(tmp_path / "both.h5")
    assert (model.fitters, model.notes[0].about) == (("cascade",), ("nearest",))
    with pytest.raises(aam.TruemarkError, match="not installed"):
        aam.fit(model, images[0], fitter="nearest")
    aam.save_model(model, tmp_path / "again.h5")
    sys.path.insert(0, str(site))
    registry._entry_points.cache_clear()
    again = aam.load_model(tmp_path / "again.h5")
    assert again.notes == ()
    np.testing.assert_allclose(aam.fit(again, images[1], fitter="nearest").shape, shapes[1])
