import json
import os
import re
import shutil
import sys
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from PIL import ExifTags, Image

import aam
import annotate
from command_line import refused, run, succeeds
from small_studies import files_in
from specimens import add

FITTERS = {"cascade", "iebm", "simultaneous", "regulated"}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "wings"
    return folder, succeeds("demo", folder, "--no-viewer")


@pytest.fixture(autouse=True)
def in_a_copy(demo, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(demo[0], tmp_path / "wings"))


def fit(*arguments):
    return ("fit", "results/model.h5", *arguments, "--out", "fits.csv")


def scores(*fits):
    return json.loads(succeeds("score", ".", *fits, "--json").out)["results"]


def starts():
    table = pd.read_csv("results/cascade.csv")
    image = table.image[0]
    shape = table[table.image == image][["image", "landmark", "x", "y"]]
    return image, shape


def test_the_demo_scores_every_fitter_beside_the_raters_on_held_out_images(demo):
    assert {line.split()[0] for line in demo[1].out.splitlines()} >= {*FITTERS, "simulated-A"}
    results = {row["name"]: row for row in scores(*Path("results").glob("*.csv"))}
    for name in FITTERS:
        assert results[name]["mahalanobis"] < 2.5
        assert (results[name]["labellings"], results[name]["trained_on"]) == (7, False)


def test_the_demo_keeps_out_of_a_folder_in_use():
    assert "in use" in refused("demo", "images", "--no-viewer")


def test_a_renamed_copy_of_a_training_image_still_counts_as_trained_on():
    trained, held_out = (Path(name).read_text().split()[0] for name in ("train.txt", "test.txt"))
    Image.open(f"images/{trained}").save("copy.png")
    assert "cascade" in succeeds(*fit("copy.png", f"images/{held_out}")).err
    table = pd.read_csv("fits.csv").groupby("image").first()
    assert dict(table.trained_on) == {"copy.png": True, held_out: False}
    assert set(table.kind) == {"algorithm"}


def test_the_file_of_fits_holds_each_points_covariance():
    succeeds(*fit("images/wing-30.jpg"))
    found = aam.fit(aam.load_model("results/model.h5"), annotate.load_image("images/wing-30.jpg"))
    written = annotate.read_labels("fits.csv").labels.covariance
    np.testing.assert_allclose(written[0], found.covariance, rtol=1e-4, atol=1e-4)


def test_each_start_gives_a_round_in_the_files_order():
    image, shape = starts()
    shifted = [shape.assign(rater=rater, x=shape.x + dx) for rater, dx in (("z", 6), ("a", 0))]
    pd.concat(shifted).to_csv("starts.csv", index=False)
    succeeds(*fit("images", "--start", "starts.csv", "--fitter", "iebm"))
    table = pd.read_csv("fits.csv")
    assert table[["image", "rater", "round"]].drop_duplicates().values.tolist() == [
        [image, "iebm", 1],
        [image, "iebm", 2],
    ]
    np.testing.assert_allclose(table.x, np.tile(shape.x, 2), atol=6)


def test_an_unreadable_image_is_reported_and_an_empty_one_flagged_without_losing_the_rest():
    Path("images/wing-02.jpg").write_bytes(b"not an image")
    Image.new("RGB", (640, 420), "grey").save("images/wing-03.jpg")
    result = run(*fit("images"))
    assert result.status == 1
    assert "wing-02.jpg cannot be read" in result.err
    assert "wing-03.jpg: " in result.err
    placed = pd.read_csv("fits.csv").groupby("image").x.count()
    assert (len(placed), placed["wing-03.jpg"], placed.sum()) == (29, 0, 28 * 25)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda shape: shape.assign(x=shape.x + 5000), "outside the image"),
        (lambda shape: shape.assign(landmark=shape.landmark + "s"), "humeral breaks"),
        (lambda shape: shape.assign(y="abc"), "abc"),
        (lambda shape: shape.assign(image="other.jpg"), "other.jpg"),
    ],
)
def test_a_bad_start_is_refused_and_nothing_is_written(spoil, cause):
    spoil(starts()[1]).to_csv("starts.csv", index=False)
    before = files_in(Path())
    assert cause in refused(*fit("images", "--start", "starts.csv"))
    assert files_in(Path()) == before


def test_bad_input_to_train_and_fit_names_the_cause_and_changes_nothing():
    h5py.File("other.h5", "w").close()
    Path("one.txt").write_text("wing-01.jpg\n")
    succeeds("export", ".", "labels.csv")
    Path("images/wing-04.jpg").unlink()
    Path("images/wing-05.jpg").write_bytes(b"")
    Path("broken.txt").write_text("wing-01.jpg\nwing-02.jpg\nwing-05.jpg")
    before = files_in(Path())
    for arguments, cause in (
        (("train", ".", "m.h5"), "wing-04.jpg is missing"),
        (("train", ".", "m.h5", "--only", "broken.txt"), "wing-05.jpg cannot be read"),
        (("train", ".", "m.h5", "--only", "one.txt", "--fitter", "iebm"), "Too few images"),
        (("train", ".", "m.h5", "--fitter", "best"), "no fitter 'best'"),
        (("train", ".", "results/truth.h5"), "exists"),
        (("train", ".", "nowhere/m.h5"), "no folder"),
        (("fit", "other.h5", "images", "--out", "f.csv"), "not written by Truemark"),
        (("fit", "results/truth.h5", "images", "--out", "f.csv"), "truemark-model"),
        (("fit", "results/model.h5", "images", "--out", "labels.csv"), "exists"),
        (fit("images/wing-04.jpg"), "no such file"),
        (fit("images/wing-05.jpg"), "cannot be read"),
        (fit("images", "--fitter", "linear"), "trained without linear"),
    ):
        assert cause in refused(*arguments)
    assert files_in(Path()) == before


@pytest.mark.parametrize("out", ["fits.tps", "fits.json", "fits.pts"])
def test_the_suffix_chooses_the_format_of_the_fits(out):
    command = ("fit", "results/model.h5", "images", "--only", "test.txt", "--out", out)
    succeeds(*command)
    succeeds(*command)
    options = ("--rater", "cascade", "--kind", "algorithm") if out == "fits.pts" else ()
    written, expected = (
        next(row for row in scores(*files) if row["name"] == "cascade")
        for files in ([out, *options], ["results/cascade.csv"])
    )
    assert written["pixels"] == pytest.approx(expected["pixels"], abs=0.01)


def test_an_output_is_refused_before_the_long_work():
    Path("mine-specimens.csv").write_text("mine")
    Path("evaluation-fits.csv").write_text("mine")
    for arguments, cause in (
        (("fit", "results/model.h5", "images", "--out", "mine.tps"), "mine-specimens.csv exists"),
        (("fit", "results/model.h5", "images", "--out", "f.xlsx"), "must end in"),
        (("evaluate", ".", "--out", "."), "evaluation-fits.csv exists"),
    ):
        message = refused(*arguments)
        assert cause in message
        assert "..." not in message


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems refuse such names.")
@pytest.mark.parametrize("out", ["fits.csv", "fits.tps", "fits.json", "fits.xml", "fits.pts"])
def test_a_file_name_that_is_not_utf_8_is_fitted(out):
    name = shutil.copy("images/wing-01.jpg", os.fsdecode(b"fl\xfcgel.jpg"))
    assert "1 fit" in succeeds("fit", "results/model.h5", name, "--out", out).err


def test_a_plate_is_refused_as_one_object_and_fitted_as_all_or_by_its_boxes():
    names = Path("test.txt").read_text().split()[:2]
    Path("plates").mkdir()
    pixels = np.vstack([annotate.load_image(f"images/{name}") for name in names])
    Image.fromarray(pixels).save("plates/plate.png")
    assert "add --all-objects" in succeeds(*fit("plates")).err
    assert pd.read_csv("fits.csv").x.isna().all()

    alone = pd.read_csv("results/cascade.csv").set_index("image")
    expected = np.vstack(
        [alone.loc[names[0], ["x", "y"]], alone.loc[names[1], ["x", "y"]] + np.array([0, 420])]
    )
    with annotate.create_study("boxed", "plates") as study:
        annotate.add_boxes(study, "plate.png", [(0, 0, 640, 420), (0, 420, 640, 840)])
    for arguments in (("plates", "--all-objects"), ("boxed",)):
        succeeds(*fit(*arguments))
        table = pd.read_csv("fits.csv")
        assert table.image.unique().tolist() == ["plate.png#1", "plate.png#2"]
        assert abs(table[["x", "y"]] - expected).mean(axis=None) < 0.5


def test_a_photograph_whose_box_was_learnt_counts_as_trained_on():
    Path("plates").mkdir()
    shutil.copy("images/wing-30.jpg", "plates")
    model = aam.load_model("results/model.h5")
    shape = aam.fit(model, annotate.load_image("plates/wing-30.jpg")).shape
    with annotate.create_study("boxed", "plates", annotate.Template.of(model.landmarks)) as study:
        (box,) = annotate.add_boxes(study, "wing-30.jpg", [(1, 1, 639, 419)])
        add(study, box, "AB", shape)
        model = annotate.train_study(study, fitters=["cascade"])
    targets = annotate.find_targets(["plates"])
    assert annotate.fit_files(model, targets, "fits.csv", all_objects=True).trained_on == 1


def test_a_dlib_file_has_the_fits_and_the_starts_on_a_turned_photographs_stored_pixels():
    upright, exif = Image.open("images/wing-30.jpg"), Image.Exif()
    exif[ExifTags.Base.Orientation] = 3
    upright.rotate(180).save("turned.jpg", exif=exif, quality=95)
    shape = aam.fit(aam.load_model("results/model.h5"), np.asarray(upright)).shape
    succeeds("fit", "results/model.h5", "turned.jpg", "--out", "fits.xml")
    stored = re.findall(r"""<part [^>]*x=["'](\d+)["'] y=["'](\d+)""", Path("fits.xml").read_text())
    assert abs(np.array(stored, float) - ([639, 419] - shape)).mean() < 1
    succeeds(*fit("turned.jpg", "--start", "fits.xml"))
    assert abs(pd.read_csv("fits.csv")[["x", "y"]] - shape).mean(axis=None) < 1


def test_a_model_with_a_damaged_name_is_refused():
    path = Path("results/model.h5")
    path.write_bytes(path.read_bytes().replace(b"image_digests", b"image_digestr"))
    with pytest.raises(aam.TruemarkError, match="damaged"):
        aam.load_model(path)
