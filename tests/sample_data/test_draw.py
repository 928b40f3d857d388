import numpy as np
from numpy.testing import assert_allclose

from annotate.images.pixels import load_image
from annotate.study.view import open_study
from truemark_sample import STUDY, draw
from truemark_sample.painting import paint


def test_the_shipped_study_is_what_the_seed_gives():
    study = open_study(STUDY)
    assert_allclose(study.labels().points, draw.simulated_labels().points, atol=0.011)
    painted = np.asarray(paint(draw.wings()[0], np.random.default_rng([draw.SEED, 2, 1])), float)
    assert np.abs(painted - load_image(study.path_of(draw.IMAGES[0]))).mean() < 4


def test_it_is_small_complete_and_says_that_it_is_simulated():
    study = open_study(STUDY)
    assert sum(path.stat().st_size for path in STUDY.rglob("*") if path.is_file()) < 1_500_000
    assert all(landmark.hint and landmark.place for landmark in study.template.landmarks)
    assert study.template.picture.is_file()
    assert all("simulated" in rater for rater in study.raters())
    listed = [(STUDY / name).read_text().split() for name in ("train.txt", "test.txt")]
    assert sorted(listed[0] + listed[1]) == list(study.images)


def test_the_labels_hold_the_planted_scatter_and_bias():
    labels = open_study(STUDY).labels()
    undo_pose = np.linalg.inv([wing.linear for wing in draw.wings()])[labels.image]
    errors = (labels.points - draw.true_points()[labels.image]) @ undo_pose.swapaxes(1, 2)
    errors = errors[:, : len(draw.SITES)]
    biased = labels.rater == draw.BIASED_RATER, labels.landmarks.index(draw.BIASED_LANDMARK)
    assert_allclose(errors[biased].mean(0), draw.BIAS, atol=0.7)
    errors[biased] -= draw.BIAS
    squared = np.einsum("lvi,vij,lvj->lv", errors, np.linalg.inv(draw.planted_covariance()), errors)
    assert_allclose(squared.mean(0), 2, atol=0.45)


def test_the_junctions_lie_on_dark_veins():
    study = open_study(STUDY)
    for name, points in zip(draw.IMAGES, draw.true_points(), strict=True):
        grey = load_image(study.path_of(name)).mean(-1)
        x, y = points[10:15].round().astype(int).T
        assert grey[y, x].max() < 0.5 * np.median(grey)
