import pytest
from napari.components import ViewerModel
from npe2 import PluginManager
from PIL import Image

from aam.errors import TruemarkError
from annotate.study.boxing import add_boxes
from napari_truemark.io.landmark_reader import landmark_reader
from small_studies import label_round, small_study

RAGGED = "LM=1\n7 17\nIMAGE=b.png\nLM=3\n1 2\n-1 -1\n3 4\nIMAGE=a.png\nLM=0\nIMAGE=c.png\n"


def dropped(path, text):
    path.write_text(text)
    PluginManager.instance().discover()
    (layer,) = ViewerModel().open(path, plugin="napari-truemark")
    return layer


def test_one_images_points_open_as_rows_and_columns(tmp_path):
    layer = dropped(tmp_path / "a.pts", "version: 1\nn_points: 1\n{\n8 4\n}\n")
    assert layer.data.tolist() == [[3, 7]]


def test_several_images_get_a_plane_each_and_no_height_is_guessed(tmp_path):
    layer = dropped(tmp_path / "all.tps", RAGGED)
    assert (layer.name, layer.data[0].tolist()) == ("all (y up, not flipped)", [1, 17, 7])
    for name in "ab":
        Image.new("L", (40, 20)).save(tmp_path / f"{name}.png")
    layer = dropped(tmp_path / "all.tps", RAGGED)
    assert layer.data.tolist() == [[1, 3, 7], [0, 18, 1], [0, 16, 3]]
    assert layer.features["landmark"].tolist() == ["1", "1", "3"]


def test_other_files_are_left_to_other_readers(tmp_path):
    for name, text in {
        "points.csv": "index,axis-0,axis-1\n0,1,2\n",
        "areas.csv": "cell,area\na,3\n",
        "settings.json": "{broken",
    }.items():
        (tmp_path / name).write_text(text)
        assert landmark_reader(str(tmp_path / name)) is None


def test_over_a_studys_layers_points_land_on_their_images_by_name(tmp_path, monkeypatch):
    monkeypatch.setattr("napari.current_viewer", lambda: None)  # Other tests leave a window open.
    study = small_study(tmp_path / "study")
    label_round(study, "ann")
    add_boxes(study, "1.png", [(0, 0, 64, 48)])
    PluginManager.instance().discover()
    viewer = ViewerModel()
    viewer.open(study.folder, plugin="napari-truemark")
    path = tmp_path / "fits.tps"
    path.write_text("LM=1\n7 8\nIMAGE=C:\\x\\2.JPG\nLM=1\n1 2\nIMAGE=1.png\n")
    (layer,) = viewer.open(path, plugin="napari-truemark")
    assert layer.data.tolist() == [[1, 46, 1], [2, 40, 7]]

    path.write_text("LM=1\n7 8\nIMAGE=other.png\n")
    with pytest.raises(TruemarkError, match="no point on"):
        viewer.open(path, plugin="napari-truemark")
