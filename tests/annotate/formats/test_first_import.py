"""Points that are flipped or resized, and yet inside their images, with no labels to go by."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from aam.errors import TruemarkError
from annotate import ReadOptions, create_study, import_files, open_study
from annotate.exchange.exporting import write_labels
from annotate.exchange.importing import plan_import
from annotate.formats import Known, read_labels
from truemark_sample import copy_sample

SIZE = np.array([640, 420])


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return open_study(copy_sample(tmp_path_factory.mktemp("first") / "wings"))


@pytest.fixture(scope="module")
def one_pass(sample):
    labels = sample.labels()
    return labels.take((labels.rater == labels.rater[0]) & (labels.round == 1))


@pytest.fixture
def planned(sample, one_pass, tmp_path):
    """The plan for these points in a new study of the sample's images."""

    def planned(points, images=sample.root, template=None, **options):
        study = create_study(tmp_path / f"study-{len(options)}", images, template)
        write_labels(replace(one_pass, points=points), tmp_path / "in.csv")
        return plan_import(study, tmp_path / "in.csv", ReadOptions(**options))

    return planned


@pytest.mark.parametrize(
    ("spoil", "cause", "mend"),
    [
        (lambda p: p * (1, -1) + (0, SIZE[1]), "top to bottom", {"y_axis": "up"}),
        (lambda p: (p + 0.5) / 2 - 0.5, "about 2(.1)? times", {"scale_factor": 2}),
        (lambda p: (p + 0.5) / SIZE * 256 - 0.5, r"about 2[56]\d px", {"labelled_size": "256x256"}),
    ],
)
def test_the_pixels_show_a_flip_or_a_resize(planned, one_pass, spoil, cause, mend):
    obstacle = planned(spoil(one_pass.points)).obstacle
    with pytest.raises(TruemarkError, match=cause):
        raise obstacle
    assert [obstacle.remedies[0].option] == list(mend)
    mended = planned(spoil(one_pass.points), **mend)
    assert mended.obstacle is None
    assert_allclose(mended.labels.points, one_pass.points, atol=1e-6)


@pytest.mark.parametrize("scatter", [8, 60])
def test_careless_points_are_let_in(planned, one_pass, scatter):
    noise = np.random.default_rng(0).normal(0, scatter, one_pass.points.shape)
    assert planned(one_pass.points + noise).obstacle is None


def test_without_images_the_templates_picture_shows_a_flip(planned, sample, one_pass):
    flipped = one_pass.points * (1, -1) + (0, SIZE[1])
    obstacle = planned(flipped, None, sample.template).obstacle
    assert "mirror images of the template's" in obstacle.text


def test_a_template_of_the_other_side_does_not_overrule_the_pixels(planned, sample, one_pass):
    template = replace(sample.template, picture=None)
    for index, (x, y) in enumerate(template.shape.tolist()):
        template = template.changed(index, place=(SIZE[0] - x, y))
    assert planned(one_pass.points, template=template).obstacle is None


def test_real_wings_with_y_up_are_stopped_and_their_tps_file_is_not(real_data, tmp_path):
    study = create_study(tmp_path / "study", real_data / "fly_wings")
    tps = real_data / "fly_wings/wings.tps"
    with pytest.raises(TruemarkError, match=r"top to bottom.*y_axis='up'"):
        read_labels(tps, ReadOptions(y_axis="down"), Known.of(study.labels()))
    assert import_files(study, tps).records
