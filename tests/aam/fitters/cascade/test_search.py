import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import aam
from aam.model import fit_all
from blob_images import SYMMETRIC, draw, drawn_set, error
from drawn_objects import drawn, drawn_model


@pytest.mark.parametrize(
    "how",
    [{}, {"degrees": 28}, {"radius": 14}, {"radius": 70, "size": (330, 300)}, {"size": (700, 500)}],
    ids=str,
)
def test_the_object_is_found_with_no_start(blob_model, how):
    image, truth = draw(50, **how)
    assert error(aam.fit(blob_model, image), truth) < 0.025 * how.get("radius", 26)


def test_an_object_in_a_corner_is_found(blob_model):
    image, truth = draw(50, size=(500, 400))
    assert error(aam.fit(blob_model, image[160:, 200:]), truth - [200, 160]) < 0.6


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [67, 180, 262])
def test_any_way_round_finds_turned_and_mirrored_objects(blob_model, degrees, mirrored):
    image, truth = draw(50, degrees=degrees, mirrored=mirrored)
    assert error(aam.fit(blob_model, image, any_way_round=True), truth) < 0.6


def test_a_symmetric_object_keeps_its_left_on_the_left():
    model = aam.train(*drawn_set(5, outline=SYMMETRIC), ["cascade"])
    for seed in range(50, 55):
        image, truth = draw(seed, SYMMETRIC, degrees=70 * seed)
        assert error(aam.fit(model, image, any_way_round=True), truth) < 1


def test_training_images_that_lie_any_way_round_need_no_option():
    images, shapes = zip(*(draw(seed, degrees=50 * seed) for seed in range(5)), strict=True)
    image, truth = draw(50, degrees=285)
    assert error(aam.fit(aam.train(images, np.array(shapes), ["cascade"]), image), truth) < 1


@pytest.mark.parametrize(
    "image",
    [
        np.zeros((120, 150), np.uint8),
        np.ones((1, 1)),
        np.random.default_rng(0).random((120, 150)),
        gaussian_filter(np.random.default_rng(0).random((120, 150)), 4),
        gaussian_filter(np.random.default_rng(0).random((6, 400)), 1),
    ],
    ids=["blank", "one pixel", "noise", "clouds", "strip"],
)
def test_an_image_without_the_object_is_flagged(blob_model, image):
    assert "not found" in aam.fit(blob_model, image).failure


def test_a_start_far_from_the_object_is_flagged(blob_model):
    image, truth = draw(50, size=(400, 120))
    assert aam.fit(blob_model, image, truth + np.array([130, 0])).failure


def test_a_model_without_the_cascade_searches_and_flags_too():
    (image,), (truth,) = drawn(1, seed=5)
    turned = np.pad(image[::-1, ::-1], ((0, 60), (90, 0)), "edge")
    assert error(aam.fit(drawn_model(), turned, any_way_round=True), [209, 99] - truth) < 1.5
    assert aam.fit(drawn_model(), np.random.default_rng(0).random((120, 150))).failure


def test_a_second_object_fails_the_fit_and_all_are_given_on_request(blob_model):
    images, shapes = drawn_set(16)
    plate = np.block([images[10:13], images[13:]])
    assert "more than one" in aam.fit(blob_model, plate).failure
    corners = [(x, y) for y in (0, 120) for x in (0, 150, 300)]
    for fit, truth, corner in zip(fit_all(blob_model, plate), shapes[10:], corners, strict=True):
        assert error(fit, truth + corner) < 0.6


def test_points_are_in_the_larger_image_that_a_cutout_is_from(blob_model):
    image, truth = draw(50)
    pinned = np.where(np.arange(6)[:, None] == 0, truth + 500, np.nan)
    assert error(aam.fit(blob_model, image, truth + 502, origin=(500, 500)), truth + 500) < 0.6
    refit = aam.refitter(blob_model, image, truth + 502, origin=(500, 500))
    assert error(refit(pinned), truth + 500) < 0.6


def test_a_covered_point_among_few_is_lost_or_still_in_its_place(blob_model):
    for seed in range(50, 56):
        image, truth = draw(seed)
        y, x = np.indices(image.shape)
        covered = np.hypot(x - truth[seed % 6, 0], y - truth[seed % 6, 1]) < 12
        clouds = gaussian_filter(np.random.default_rng(seed).normal(size=image.shape), 3)
        cover = image.mean() + image.std() * clouds / clouds.std()
        fit = aam.fit(blob_model, np.where(covered, cover, image))
        assert np.flatnonzero(fit.lost).tolist() in ([], [seed % 6])
        assert np.nanmax(np.linalg.norm(fit.points - truth, axis=1)) < 3
