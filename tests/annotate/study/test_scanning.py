import shutil

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from aam import TruemarkError
from annotate import add_images, create_study, open_study
from annotate.labelling.read_ahead import ReadAhead
from annotate.labelling.session import Session
from annotate.study.catalogue import ImageEntry
from small_studies import TEMPLATE, label_round, points_by_image, small_study, write_image


def test_labels_stay_with_their_images_through_deleting_adding_and_renaming(tmp_path):
    placed = label_round(small_study(tmp_path, ["a.png", "b.png", "c.png"]), "ann")
    images = tmp_path / "images"
    (images / "b.png").unlink()
    write_image(images / "aa.png", seed=9)
    (images / "翅").mkdir()
    (images / "c.png").rename(images / "翅" / "é.png")
    placed["翅/é.png"] = placed.pop("c.png")

    study = open_study(tmp_path)
    np.testing.assert_equal(points_by_image(study), placed)
    add_images(study)
    np.testing.assert_equal(points_by_image(study), placed)
    assert list(study.images) == ["a.png", "aa.png", "b.png", "翅/é.png"]
    (note,) = study.caveats()
    assert "Missing" in note
    assert "b.png" in note


def test_two_files_that_exchange_names_keep_their_labels(tmp_path):
    placed = label_round(small_study(tmp_path, ["a.png", "b.png"]), "ann")
    write_image(tmp_path / "images/a.png", seed=1)
    write_image(tmp_path / "images/b.png", seed=0)
    np.testing.assert_array_equal(points_by_image(open_study(tmp_path))["a.png"], placed["b.png"])


def test_a_study_can_move_with_or_without_its_images_and_be_relinked(tmp_path):
    write_image(tmp_path / "lab/photos/a.png", seed=0)
    create_study(tmp_path / "lab/study", tmp_path / "lab/photos")
    shutil.copytree(tmp_path / "lab/study", tmp_path / "alone")
    assert open_study(tmp_path / "alone").path_of("a.png").is_file()

    (tmp_path / "lab").rename(tmp_path / "moved")
    assert open_study(tmp_path / "moved/study").path_of("a.png").is_file()
    alone = open_study(tmp_path / "alone")
    with pytest.raises(TruemarkError, match="missing"):
        alone.path_of("a.png")
    add_images(alone, tmp_path / "moved/photos")
    assert open_study(tmp_path / "alone").path_of("a.png").is_file()


@pytest.mark.parametrize(
    ("choice", "labelled", "queued"),
    [("report", 2, 2), ("keep", 3, 3), ("relabel", 2, 3)],
)
def test_labels_of_changed_pixels_are_used_only_on_request(tmp_path, choice, labelled, queued):
    label_round(small_study(tmp_path), "ann")
    write_image(tmp_path / "images/1.png", seed=7)
    study = open_study(tmp_path)
    assert "1.png" not in study.labels().images
    assert "changed" in study.caveats()[0]
    add_images(study, on_change=choice)
    assert len(study.labels()) == labelled
    assert Session(study, "bob").progress() == (0, queued)


def test_an_image_changed_while_the_study_is_open_is_not_shown(tmp_path):
    study = small_study(tmp_path)
    write_image(tmp_path / "images/1.png", seed=7)
    with pytest.raises(TruemarkError, match="changed"):
        ReadAhead(study, np.asarray).get("1.png")


def test_a_new_tag_is_not_a_change(tmp_path):
    label_round(small_study(tmp_path), "ann")
    tags, path = PngImagePlugin.PngInfo(), tmp_path / "images/1.png"
    tags.add_text("Author", "someone")
    Image.open(path).copy().save(path, pnginfo=tags)
    assert open_study(tmp_path).caveats() == []


def test_copies_of_a_file_are_one_image(tmp_path):
    study = small_study(tmp_path, ["a.png", "b.png", "copy.bmp"], seeds=[1, 2, 1])
    assert list(study.images) == ["a.png", "b.png"]
    assert study.images["a.png"].aliases == ("copy.bmp",)


def test_a_broken_image_is_named_and_joins_once_it_is_mended(tmp_path):
    write_image(tmp_path / "images/a.png", seed=0)
    (tmp_path / "images/b.png").write_bytes(b"\x89PNG\r\n")
    notes = []
    study = create_study(tmp_path, tmp_path / "images", TEMPLATE, notes=notes)
    assert "b.png cannot be read" in notes[0]
    with pytest.raises(TruemarkError, match="cannot be read"):
        study.path_of("b.png")
    write_image(tmp_path / "images/b.png", seed=1)
    add_images(study)
    assert Session(study, "ann").progress() == (0, 2)


def test_files_attach_to_labels_that_came_without_them(tmp_path):
    study = create_study(tmp_path / "study")
    study.commit([ImageEntry.named(r"C:\photos\A.JPG", study.id).fact()])
    write_image(tmp_path / "images/a.png", seed=0)
    add_images(study, tmp_path / "images")
    assert [(e.name, e.size) for e in study.images.values()] == [("a.png", (64, 48))]


def test_another_folder_cannot_take_the_place_of_the_images_in_use(tmp_path):
    study = small_study(tmp_path / "study")
    write_image(tmp_path / "other/x.png", seed=9)
    with pytest.raises(TruemarkError, match="one image folder"):
        add_images(study, tmp_path / "other")
    assert open_study(study.folder).root == study.root
