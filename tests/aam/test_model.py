from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path

import h5py
import numpy as np
import pytest

import aam
from aam import model_file, model_layout
from aam.layouts import Group
from drawn_objects import CLASSIC, distance, drawn, drawn_model

IMAGES, SHAPES = drawn(5, seed=1)
IMAGE, TRUTH = IMAGES[0], SHAPES[0]
START = TRUTH + np.array([3, -2])
SMALL = aam.Settings(pixels=1000)


@pytest.fixture(scope="module")
def model():
    return drawn_model()


@pytest.mark.parametrize("fitter", CLASSIC)
def test_every_fitter_finds_planted_landmarks_in_unseen_images(model, fitter):
    for image, truth in zip(IMAGES, SHAPES, strict=True):
        fit = aam.fit(model, image, truth + np.array([3, -2]), fitter)
        assert (fit.failure, fit.fitter) == (None, fitter)
        assert distance(fit.shapes[0], truth) == pytest.approx(13**0.5)
        assert distance(fit.shape, truth) < 0.6
        assert len(fit.times) == len(fit.shapes)
        assert fit.times[-1] == pytest.approx(fit.seconds)


@pytest.mark.parametrize("fitter", CLASSIC[:3])
def test_turning_mirroring_or_enlarging_an_image_does_the_same_to_its_fit(model, fitter):
    plain = aam.fit(model, IMAGE, START, fitter).shape
    for image, carry in (
        (np.rot90(IMAGE), lambda p: p[:, ::-1] * [1, -1] + [0, 119]),
        (IMAGE[:, ::-1], lambda p: p * [-1, 1] + [119, 0]),
        (IMAGE.repeat(3, 0).repeat(3, 1), lambda p: 3 * p + 1),
        (np.dstack([IMAGE / 2550 + 4] * 3), lambda p: p),
    ):
        assert distance(aam.fit(model, image, carry(START), fitter).shape, carry(plain)) < 0.4


@pytest.mark.parametrize("fitter", CLASSIC)
def test_a_fit_to_a_blank_or_to_noise_says_that_it_diverged(model, fitter):
    noise = np.random.default_rng(0).integers(0, 256, IMAGE.shape, np.uint8)
    for image in noise, np.zeros_like(IMAGE), np.full(IMAGE.shape, np.nan):
        assert "diverged" in aam.fit(model, image, START, fitter).failure


def test_pinned_points_stay_where_they_are_put(model):
    pinned = np.full((6, 2), np.nan)
    pinned[1] = TRUTH[1] + 2
    np.testing.assert_array_equal(aam.fit(model, IMAGE, START, pinned=pinned).shape[1], pinned[1])


@pytest.mark.parametrize(
    ("start", "fitter", "cause"),
    [
        (START + 900, None, "start lies outside the image"),
        (START[:4], None, r"must be \(6, 2\)"),
        (START * 0 + 5, None, "no size"),
        (np.vstack([START[:5], [1e9, 0]]), None, "far larger than the image"),
        (START * np.nan, None, "at least two different points"),
        (START, "cascade", "trained without cascade"),
        (START, "best", "no fitter 'best'"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(model, start, fitter, cause):
    with pytest.raises(aam.TruemarkError, match=cause):
        aam.fit(model, IMAGE, start, fitter)


@pytest.mark.parametrize("landmarks", [[0, 2], [0, 1, 2, 3, 3]], ids=["two", "coinciding"])
def test_the_fewest_images_and_awkward_landmarks_still_train(landmarks):
    model = aam.train(IMAGES[:2], SHAPES[:2, landmarks], CLASSIC[:3], SMALL)
    for fitter in model.fitters:
        assert distance(aam.fit(model, IMAGE, START[landmarks], fitter).shape, TRUTH[landmarks]) < 1


def test_missing_points_are_no_obstacle():
    images, shapes = drawn(12)
    shapes[np.arange(12), np.arange(12) % 6] = shapes[11] = np.nan
    model = aam.train(images, shapes, ["simultaneous"], SMALL)
    assert model.notes == ("Left out 1 of the 12 images: they have too few points.",)
    start = np.where(np.arange(6)[:, None] == 3, np.nan, START)
    assert distance(aam.fit(model, IMAGE, start).shape, TRUTH) < 1


def test_a_saved_model_fits_exactly_as_before(model, tmp_path):
    aam.save_model(model, tmp_path / "model.h5")
    loaded = aam.load_model(tmp_path / "model.h5")
    assert loaded.fitters == CLASSIC
    for fitter in CLASSIC:
        before, after = (aam.fit(m, IMAGE, None, fitter).shapes for m in (model, loaded))
        np.testing.assert_allclose(after, before, atol=1e-3)


def test_a_newer_foreign_or_cut_model_file_is_refused(model, tmp_path):
    path = tmp_path / "model.h5"
    aam.save_model(model, path)
    whole = path.read_bytes()
    with h5py.File(path, "a") as file:
        file.attrs["version"] = 99
    with pytest.raises(aam.TruemarkError, match="newer Truemark"):
        aam.load_model(path)
    h5py.File(path, "w").close()
    with pytest.raises(aam.TruemarkError, match="not written by Truemark"):
        aam.load_model(path)
    path.write_bytes(whole[: len(whole) // 2])
    with pytest.raises(aam.TruemarkError, match="damaged"):
        aam.load_model(path)


def test_a_new_field_keeps_the_released_model_opening(monkeypatch):
    @dataclass(frozen=True, eq=False)
    class Later(aam.Model):
        licence: str = "unknown"

    monkeypatch.setattr(model_file, "Model", Later)
    monkeypatch.setitem(
        model_layout.MODEL.members, "licence", Group(dict, "licence").members["licence"]
    )
    released = aam.load_model(Path(__file__).parents[1] / "fixtures/version-1/model.h5")
    assert (released.licence, released.fitters) == ("unknown", ("cascade", *CLASSIC))


def test_the_layout_leaves_no_field_out():
    def check(layout):
        layout = getattr(layout, "item", layout)
        if isinstance(layout, Group):
            kind = aam.Model if layout.build is dict else layout.build
            names = (
                {field.name for field in fields(kind)} if is_dataclass(kind) else {*kind._fields}
            )
            assert names - {"parameters", "missing_fitters"} == set(layout.members)
            for member in layout.members.values():
                check(member.layout)

    for layout in vars(model_layout).values():
        check(layout if isinstance(layout, Group) else None)
