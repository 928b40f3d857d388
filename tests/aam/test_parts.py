"""A drawn animal whose two limbs move freely, and whose tongue is not always there."""

import numpy as np
import pytest

import aam
from aam.parts import choosing, learning, sampling
from aam.parts.perceptron import REACH, PerceptronLearner, predict
from benchmarks.datasets import load

TONGUE = 4


def animal(seed, tongue=True, hidden=(), size=(110, 90), shift=0, rotation=1):
    random = np.random.default_rng(seed)
    swing = np.exp(1j * random.uniform(0.2, 2.9, 2))
    own = np.array([-20, 20, -20 + 28 * swing[0], 20 - 24 * swing[1], 34 + 8j])
    points = complex(*size) / 2 + shift + rotation * own + complex(*random.normal(0, 2, 2))
    y, x = np.indices(size[::-1])
    image = 100 + random.normal(0, 2, x.shape)
    looks = ((110, 7, 1), (-70, 7, 1), (120, 3, 1), (-80, 4, 2.5), (90, 4, 0.4))
    for number, (point, (tone, width, stretch)) in enumerate(zip(points, looks, strict=True)):
        offset = (x + 1j * y - point) / rotation
        if number not in hidden and (tongue or number != TONGUE):
            image += tone * np.exp(-((offset.real * stretch) ** 2 + offset.imag**2) / width**2)
    shape = np.stack([points.real, points.imag], -1)
    if not tongue:
        shape[TONGUE] = np.nan
    return image.clip(0, 255).astype(np.uint8), shape


def trained(examples):
    images, shapes = zip(*examples, strict=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(learning, "ROUND_STEPS", 25)
        patch.setattr(learning, "FOLDS", 2)
        patch.setattr(sampling, "SAMPLES", 8000)
        return aam.train(images, np.array(shapes), ["cascade"])


@pytest.fixture(scope="module")
def model():
    return trained(animal(seed, tongue=seed % 3 > 0) for seed in range(14))


def errors(fit, truth):
    return np.linalg.norm(fit.points - truth, axis=1)


def test_limbs_are_found_wherever_they_swing(model):
    for image, truth in map(animal, range(50, 56)):
        assert errors(aam.fit(model, image), truth).max() < 3
    assert model.parts.body is None


def test_an_animal_that_roams_and_turns_is_followed():
    def roaming(seed):
        shift = complex(*np.random.default_rng(seed).uniform(-60, 60, 2))
        return animal(seed, size=(220, 200), shift=shift, rotation=np.exp(0.9j * seed))

    model = trained(map(roaming, range(16)))
    assert model.parts.body is not None
    found = [errors(aam.fit(model, image), truth) for image, truth in map(roaming, range(50, 56))]
    assert np.mean(np.array(found) < 3) > 0.8


def test_the_whole_image_is_used_where_the_search_cannot_place_a_box(monkeypatch):
    box = choosing.BodyBox
    monkeypatch.setattr(
        choosing, "_body_box", lambda _, mean: box(mean, np.full(2, -2), np.full(2, 100), 25)
    )
    monkeypatch.setattr(choosing, "_held_out_bodies", lambda data, *_: data.shapes + 60)
    model = trained(map(animal, range(8)))
    assert model.parts.body is None
    image, truth = animal(50)
    assert errors(aam.fit(model, image), truth).max() < 3


@pytest.mark.parametrize("rows", [slice(34), slice(1, None, 4)])
def test_a_real_hand_is_found_from_other_choices_of_frames(real_data, rows):
    frames = load("reaching")[0]
    images, chosen = frames.images(), np.arange(len(frames.paths))[rows]
    model = trained((images[i], frames.shapes[i]) for i in chosen)
    others = np.setdiff1d(np.arange(len(images)), chosen)
    misses = [aam.fit(model, images[i]).shape - frames.shapes[i] for i in others]
    assert np.nanmean(np.linalg.norm(misses, axis=-1)) < 30


def test_a_point_that_is_absent_or_lost_is_said_to_be(model):
    fit = aam.fit(model, animal(50, tongue=False, hidden=[2])[0])
    assert (fit.failure, fit.flagged) == (None, True)
    assert (np.flatnonzero(fit.absent).tolist(), np.flatnonzero(fit.lost).tolist()) == ([4], [2])
    assert np.isnan(fit.points[:, 0]).tolist() == [False, False, True, False, True]


def test_no_animal_and_two_animals_fail(model):
    assert "not found" in aam.fit(model, np.random.default_rng(0).random((90, 110))).failure
    assert "not found" in aam.fit(model, np.zeros((1, 1))).failure
    assert "more than one" in aam.fit(model, np.hstack([animal(50)[0], animal(51)[0]])).failure


def test_an_enlarged_rotated_or_mirrored_frame_gives_the_same_points(model):
    image, truth = animal(50)
    assert errors(aam.fit(model, image.repeat(2, 0).repeat(2, 1)), 2 * truth + 0.5).max() < 5
    assert errors(aam.fit(model, image.T, any_way_round=True), truth[:, ::-1]).max() < 3


def test_a_saved_model_refits_around_a_pin(model, tmp_path):
    aam.save_model(model, tmp_path / "model.h5")
    image, truth = animal(50, hidden=[2])
    pinned = np.where(np.arange(5)[:, None] == 2, truth, np.nan)
    fit = aam.refitter(aam.load_model(tmp_path / "model.h5"), image, truth)(pinned)
    assert errors(fit, truth)[2] == 0
    assert errors(fit, truth).max() < 3


def test_the_perceptron_learns_a_planted_rule():
    random = np.random.default_rng(0)
    offsets = (random.normal(0, 8, (4000, 1, 2)) @ [1, 1j]).astype(np.complex64)
    features = (offsets.view(np.float32) / REACH @ random.normal(size=(2, 64))).astype(np.float32)
    learner = PerceptronLearner(64, 1, [0])
    learner.plan(150)
    learner.learn(features, offsets, np.arange(4000), np.zeros((1, 64), bool), 150)
    odds, found = predict((learner.perceptron,), features)
    assert np.median(abs(found - offsets)) < 1
    assert odds[abs(offsets) < 2].min() > odds[abs(offsets) > 10].max()
