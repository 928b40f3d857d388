from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from aam.errors import TruemarkError
from annotate import Template, create_study, open_study
from annotate.dataset import DatasetEditor, read_dataset
from annotate.fitting.proposing import propose_shapes
from annotate.study.scanning import add_images
from drawn_objects import distance, drawn, drawn_model
from specimens import add

IMAGES, SHAPES = drawn(10, seed=5)
NAMES = [f"{number}.png" for number in range(10)]


@pytest.fixture
def study(tmp_path):
    (tmp_path / "images").mkdir()
    for name, pixels in zip(NAMES, IMAGES, strict=True):
        Image.fromarray(pixels).save(tmp_path / "images" / name)
    with create_study(tmp_path / "study", tmp_path / "images", Template.of("abcdef")) as study:
        yield study


def test_fits_are_stored_with_their_uncertainty_under_the_name_of_their_own_model(study):
    for name, shape in zip(NAMES[:5], SHAPES, strict=False):
        add(study, name, "AB", shape)
    DatasetEditor(study).drop([NAMES[9]], "torn")
    first = propose_shapes(study)
    data = read_dataset(open_study(study.folder))
    assert first.images == tuple(NAMES[5:9])
    assert distance(data.shapes[5:9], SHAPES[5:9]).max() < 2
    assert (np.linalg.eigvalsh(data.covariance[5:9]) > 0).all()

    DatasetEditor(study).correct(NAMES[5], SHAPES[5])
    study.path_of(NAMES[8]).unlink()
    study.reload()
    second = propose_shapes(study)
    data = read_dataset(study)
    assert second.name != first.name
    assert list(data.source[6:9]) == [f"proposed by {x.name}" for x in (second, second, first)]
    assert [caveat.about for caveat in second.caveats] == [(NAMES[8],)]
    assert_array_equal(data.final[5], SHAPES[5])


def test_several_objects_on_a_photograph_get_a_box_each_and_fits_in_the_frames_pixels(study):
    for name, shape in zip(NAMES[:8], SHAPES, strict=False):
        add(study, name, "AB", shape)
    Image.fromarray(np.hstack(IMAGES[8:])).save(study.root / "plate.png")
    add_images(study)
    first = propose_shapes(study)
    assert [x.about for x in first.caveats if x.kind == "several-objects"] == [("plate.png",)]
    truth = SHAPES[8:] + np.array([[[0, 0]], [[120, 0]]])
    for all_objects in (True, False):
        propose_shapes(study, first.model, all_objects=all_objects)
        data = read_dataset(study)
        assert (data.images[10:], data.caveats) == (("plate.png#1", "plate.png#2"), ())
        assert distance(data.shapes[10:], truth).max() < 2


def test_a_given_models_landmarks_are_matched_by_name(study):
    with pytest.raises(TruemarkError, match="The model has the landmarks 'u'"):
        propose_shapes(study, replace(drawn_model(), landmarks=tuple("uvwxyz")))
    propose_shapes(study, replace(drawn_model(), landmarks=tuple("FEDCBA")))
    assert np.median(distance(read_dataset(study).shapes, SHAPES[:, ::-1])) < 2


def test_without_labels_or_a_model_it_says_what_to_do(study):
    with pytest.raises(TruemarkError, match="label a few images first"):
        propose_shapes(study)


def test_an_image_that_is_not_fitted_is_named_with_the_real_cause(study, monkeypatch):
    def fit(*_, **__):
        raise TruemarkError("The image has too many objects.")

    monkeypatch.setattr("annotate.fitting.proposing.fit", fit)
    (caveat,) = propose_shapes(study, drawn_model()).caveats
    assert (caveat.kind, caveat.about) == ("not-proposed", tuple(NAMES))
    assert caveat.text.startswith("Did not fit 10 images: ")
    assert caveat.text.endswith(". The image has too many objects.")
