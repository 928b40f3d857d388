import csv
import json
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from annotate.exchange.exporting import ExportOptions, write_labels
from annotate.fitting.batch import FITS_OUTPUT
from annotate.formats import FORMATS, Known, ReadOptions, long_csv, read_labels
from annotate.labels import KINDS, Labels, State, name_key, tidy_name

WRITERS = [name for name, one in FORMATS.items() if one.written_as]
ODD = ["007", "NA", "=1+1", "'=x", "-2", "@a", "<b>x</b>", 'a,"b";c', "#1", "x", "y", "a_x", "LM=3"]
names = st.one_of(
    st.sampled_from(ODD), st.text("aé翅 &'\"=,;.(1)", min_size=1, max_size=6).map(tidy_name)
).filter(bool)


def some_names(most):
    return st.lists(names, min_size=1, max_size=most, unique_by=name_key)


@st.composite
def studies(draw):
    images = [f"{name.replace('/', '')}.png" for name in draw(some_names(3))]
    landmarks, raters = draw(some_names(12)), draw(some_names(2))
    random = np.random.default_rng(draw(st.integers(0, 1000)))
    image, rater, round = np.indices((len(images), len(raters), 2)).reshape(3, -1)
    state = random.choice(4, (len(image), len(landmarks)), p=[0.1, 0.6, 0.1, 0.2])
    state[np.arange(len(image)), random.integers(len(landmarks), size=len(image))] = State.PLACED
    points = random.uniform(1, 1990, (*state.shape, 2))
    points[~np.isin(state, (State.PLACED, State.OCCLUDED))] = np.nan
    return Labels.of(
        images,
        landmarks,
        points,
        image,
        np.array(raters)[rater],
        state=state,
        round=round + 1,
        kind=random.choice(KINDS, len(image)),
        trained_on=random.random(len(image)) < 0.5,
        size=(3000, 2000),
        mm_per_pixel=0.25,
    )


def there_and_back(labels, name, known):
    with tempfile.TemporaryDirectory() as folder:
        write_labels(labels, Path(folder, "out"), ExportOptions(format=name))
        written = [path for path in Path(folder).iterdir() if "specimens" not in path.name]
        return read_labels(sorted(written), ReadOptions(as_is=True), known).labels


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=15)
@given(labels=studies())
def test_every_writer_round_trips_through_its_reader(name, labels):
    columns = ["image", "rater", "round", "kind", "trained_on"]
    if name == "dlc":
        labels, columns = labels.take(labels.round == 1), columns[:2]
    if name in ("pts", "yolo"):
        labels, columns = labels.take(np.unique(labels.image, return_index=True)[1]), []
        plain = [f"{number}.png" for number in range(len(labels))]
        labels = Labels.of(
            plain, labels.landmarks, labels.points, labels.image, "A", size=(3000, 2000)
        )
    back = there_and_back(labels, name, Known.of(labels, new_images=False))
    back, labels = (x.take(np.lexsort((x.round, x.rater, x.image))) for x in (back, labels))
    assert_allclose(
        back.points, labels.points, atol={"dlib": 0.5, "yolo": 1e-5}.get(name, 1e-9), rtol=0
    )
    for column in columns:
        assert getattr(back, column).tolist() == getattr(labels, column).tolist()
    if name == "long":
        assert (back.state == labels.state).all()
    if name == "coco":
        assert ((back.state == State.OCCLUDED) == (labels.state == State.OCCLUDED)).all()
    if name == "tps":
        assert (back.mm_per_pixel == 0.25).all()


@pytest.mark.parametrize("name", ["long", "wide", "dlc", "coco"])
@settings(max_examples=15)
@given(labels=studies())
def test_names_come_back_with_no_template_to_go_by(name, labels):
    back = there_and_back(labels.take(labels.round == 1), name, None)
    assert (back.landmarks, set(back.images)) == (labels.landmarks, set(labels.images))


def two_raters(images=("a.png",), **columns):
    points = [[[7, 3], [np.nan, np.nan]], [[8, 4], [30, 12]]]
    raters = ["=1+1", "B"]
    return Labels.of(images, ["+t", "u"], points, [0, 0], raters, size=(40, 20), **columns)


@pytest.mark.parametrize("name", ["long", "wide", "dlc", "tps"])
def test_no_cell_of_ours_is_a_formula(tmp_path, name):
    write_labels(
        two_raters(["@a.png"]), tmp_path / f"o{FORMATS[name].written_as}", ExportOptions(name)
    )
    lines = [line for table in tmp_path.glob("*.csv") for line in table.read_text().splitlines()]
    cells = [cell for row in csv.reader(lines) for cell in row]
    assert "'=1+1" in cells
    assert not any(cell.startswith(tuple("=+-@")) for cell in cells)


def test_tps_has_y_up_a_scale_and_a_table_of_specimens(tmp_path):
    write_labels(two_raters(mm_per_pixel=0.1), tmp_path / "o.tps")
    lines = (tmp_path / "o.tps").read_text().splitlines()
    assert lines[:6] == ["LM=2", "7.0 17.0", "-1 -1", "IMAGE=a.png", "ID=a__1_1_1", "SCALE=0.1"]
    table = list(csv.DictReader((tmp_path / "o-specimens.csv").read_text().splitlines()))
    assert [f"ID={row['id']}" for row in table] == [x for x in lines if x.startswith("ID=")]


def test_deeplabcut_gets_one_scorer_in_a_file_and_rows_that_name_a_folder(tmp_path):
    pandas = pytest.importorskip("pandas")
    write_labels(two_raters(["day1/a.png"]), tmp_path / "o.csv", ExportOptions("dlc"))
    table = pandas.read_csv(
        tmp_path / "o-B-round1-manual.csv", header=[0, 1, 2], index_col=[0, 1, 2]
    )
    assert table.loc[("labeled-data", "day1", "a.png"), ("B", "u", "y")] == 12
    assert list(table.columns.levels[0]) == ["B"]


def test_coco_counts_its_skeleton_from_one(tmp_path):
    write_labels(two_raters(edges=[(0, 1)]), tmp_path / "o.json")
    content = json.loads((tmp_path / "o.json").read_text())
    assert content["categories"][0]["skeleton"] == [[1, 2]]
    assert content["annotations"][0]["keypoints"] == [7, 3, 2, 0, 0, 0]


@pytest.mark.parametrize("image", ["../../a.png", "/tmp/a.png", "C:\\a.png", "..", "x/.. /a.png"])
def test_no_name_leads_out_of_the_chosen_folder(tmp_path, image):
    out = tmp_path / "deep" / "er" / "out.pts"
    out.parent.mkdir(parents=True)
    labels = Labels.of([image], "t", [[1, 2], [3, 4]], [0, 0], ["../../A", "/B"])
    write_labels(labels, out)
    written = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert len(written) == 2
    assert all(out in path.parents for path in written)


def test_only_long_csv_carries_unfinished_labellings(tmp_path):
    labels = two_raters(finished=[False, True])
    write_labels(labels, tmp_path / "o.csv")
    assert read_labels([tmp_path / "o.csv"]).labels.finished.tolist() == [False, True]
    assert "Left out 1 unfinished labelling" in write_labels(labels, tmp_path / "o.json")[0]
    assert read_labels([tmp_path / "o.json"]).labels.rater.tolist() == ["B"]


def test_batches_are_written_whole_or_not_at_all(tmp_path):
    def interrupted():
        yield two_raters()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        FITS_OUTPUT.write(tmp_path / "o.csv", long_csv.streamed(interrupted()))
    assert not list(tmp_path.iterdir())
    FITS_OUTPUT.write(tmp_path / "o.csv", long_csv.streamed(two_raters([name]) for name in "ab"))
    assert read_labels([tmp_path / "o.csv"]).labels.image.tolist() == [0, 0, 1, 1]
