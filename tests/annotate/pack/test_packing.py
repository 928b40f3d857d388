import os
import subprocess
import sys
import zipfile
from dataclasses import replace

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import ExifTags, Image

from aam.errors import TruemarkError
from annotate import create_study, open_study
from annotate.dataset import DatasetEditor, Pseudonyms, edit_metadata, read_dataset
from annotate.labelling.session import Session
from annotate.pack import make_pack, packed_for
from annotate.study.boxing import add_boxes
from annotate.study.design import rounds_wanted, set_design
from annotate.study.edits import rename_landmark, set_template
from annotate.study.merge import merge_studies
from small_studies import PLACES, TEMPLATE, files_in, label
from specimens import add

NAMES = [f"Smith-{number}.jpg" for number in range(8)]


@pytest.fixture
def study(tmp_path):
    """Photographs with a patient's name in their tags, each with another orientation."""
    (tmp_path / "photos").mkdir()
    for number, name in enumerate(NAMES):
        tags = Image.Exif()
        tags[ExifTags.Base.Artist], tags[ExifTags.Base.Orientation] = "Smith", number + 1
        pixels = np.random.default_rng(number).integers(0, 256, (64, 72, 3), np.uint8)
        Image.fromarray(pixels).save(tmp_path / "photos" / name, exif=tags)
    with create_study(tmp_path / "study", tmp_path / "photos", TEMPLATE) as study:
        set_template(study, replace(study.template, picture=study.path_of(NAMES[0])))
        yield study


def label_all(folder):
    """Returns the points of each labelling beside the pixels that it was made on."""
    done = []
    with open_study(folder) as pack:
        session = Session(pack, packed_for(folder))
        while session.task:
            points = PLACES + len(done) / 8
            done.append((pack.pixels(label(session, points)), points))
    return done


def test_a_pack_tells_nothing_and_its_labels_come_back_on_the_right_images(study, tmp_path):
    add(study, NAMES[1], "Smith's doctor", PLACES)
    edit_metadata(study, NAMES, "subject", "Smith")
    DatasetEditor(study).drop([NAMES[2]], "Smith moved")
    make_pack(study, tmp_path / "out", "Zoë")
    for path, content in files_in(tmp_path / "out").items():
        assert "Smith" not in path.name
        assert b"Smith" not in content
    pack = open_study((tmp_path / "out").rename(tmp_path / "elsewhere"))
    assert (len(pack.present_images()), pack.history(), pack.facts("subject")) == (6, [], {})
    assert_array_equal(Image.open(pack.template.picture), study.pixels(NAMES[0]))

    done = label_all(pack.folder)
    rename_landmark(study, "a", "renamed meanwhile")
    template = study.template
    merge_studies(study, [open_study(pack.folder)])
    assert (list(study.images), study.template, study.caveats()) == (NAMES, template, [])
    theirs = [x for x in study.labellings() if x.rater == "Zoë"]
    assert len(theirs) == len(done) == 12
    for labelling, (pixels, points) in zip(sorted(theirs, key=lambda x: x.time), done, strict=True):
        assert_array_equal(study.pixels(study.images_by_id[labelling.image].name), pixels)
        assert_array_equal(labelling.on(template.ids).points, points)
        assert labelling.kind == "manual"


def test_frames_and_boxes_come_back_in_their_frames_pixels(tmp_path):
    (tmp_path / "photos").mkdir()
    frames = np.random.default_rng(0).integers(0, 4000, (2, 64, 150), np.uint16)
    tifffile.imwrite(tmp_path / "photos/Smith.tif", frames, photometric="minisblack")
    study = create_study(tmp_path / "study", tmp_path / "photos", TEMPLATE, rounds=1)
    add_boxes(study, "Smith.tif[2]", [(0, 0, 70, 64), (70, 0, 150, 64)])
    make_pack(study, tmp_path / "out", "Zoë")
    with open_study(tmp_path / "out") as pack:
        for name, entry in pack.images.items():
            add(pack, name, "Zoë", PLACES + np.array([entry.bounds.left, entry.box_number]))
    merge_studies(study, [pack])
    data = read_dataset(study)
    assert data.images == ("Smith.tif[1]", "Smith.tif[2]#1", "Smith.tif[2]#2")
    assert_array_equal(data.final[:, 0] - PLACES[0], [[0, 0], [0, 1], [70, 2]])


def test_a_pack_asks_for_what_the_design_gives_its_rater(study, tmp_path):
    design = set_design(study, repeat=3, share=["Zoë", "AB"])
    wanted = {study.images_by_id[id].name: n for id, n in rounds_wanted(study, "Zoë").items()}
    make_pack(study, tmp_path / "out", "Zoë")
    label_all(tmp_path / "out")
    merge_studies(study, [open_study(tmp_path / "out")])
    images = [study.images_by_id[x.image].name for x in study.labellings()]
    assert {image: images.count(image) for image in images} == wanted
    assert sorted(wanted.values()) == [1, 1, 2, 2, 2]
    assert str(set_design(study)) == str(design)
    packed = {path.stem for path in (tmp_path / "out/images").iterdir()}
    assert packed == set(map(Pseudonyms(study).image, wanted))


def test_an_image_that_the_rater_knows_is_left_out_by_name(study, tmp_path):
    add(study, NAMES[1], "Zoë", PLACES)
    caveat, _ = make_pack(study, tmp_path / "out", "zoë")
    assert caveat.about == (NAMES[1],)
    assert (len(open_study(tmp_path / "out").images), packed_for(tmp_path / "out")) == (6, "Zoë")
    assert packed_for(study.folder) is None


@pytest.mark.parametrize("out", ["study", "photos/pack", "study/labels/pack", "no/such"])
def test_a_pack_harms_no_folder(study, tmp_path, out):
    before = files_in(tmp_path)
    with pytest.raises(TruemarkError):
        make_pack(study, tmp_path / out, "Zoë")
    assert files_in(tmp_path) == before


def test_a_pack_that_is_interrupted_leaves_nothing(study, tmp_path):
    def interrupt(task, done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        make_pack(study, tmp_path / "out", "Zoë", interrupt)
    assert not (tmp_path / "out").exists()


def test_the_truemark_in_a_pack_runs_without_a_source_tree_and_can_pack_itself(study, tmp_path):
    make_pack(study, tmp_path / "first", "Zoë")
    (wheel,) = tmp_path.glob("first/program/*.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    script = (
        "import annotate.pack, annotate; print(annotate.__file__);"
        "annotate.pack.make_pack(annotate.open_study('study'), 'second', 'Zoe')"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    ran = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True
    )
    assert ran.returncode == 0, ran.stderr
    assert os.fsdecode(ran.stdout).startswith(str(tmp_path / "site"))
    assert (tmp_path / "second/program" / wheel.name).read_bytes() == wheel.read_bytes()
