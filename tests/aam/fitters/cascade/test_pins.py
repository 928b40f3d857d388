import numpy as np
import pytest

import aam
from aam.fitters.cascade.pins import Pins
from aam.shape.prediction import PointGaussian
from blob_images import LOPSIDED, draw, error


def pins_on(truth, *landmarks):
    pinned = np.full_like(truth, np.nan)
    pinned[list(landmarks)] = truth[list(landmarks)]
    return pinned


def test_free_points_move_by_the_conditional_mean():
    mean = (LOPSIDED - LOPSIDED.mean()) / LOPSIDED.std()
    errors = PointGaussian.from_covariance(0.01 * np.kron(0.4 * np.eye(6) + 0.6, np.eye(2)))
    pinned = np.full((6, 2), np.nan)
    pinned[0] = 10 * mean[0].real + 1, 10 * mean[0].imag
    pins = Pins.at(pinned, mean)
    np.testing.assert_allclose(
        pins.hold(10 * mean, mean, errors) - 10 * mean, [1] + [0.6] * 5, atol=1e-9
    )
    np.testing.assert_allclose(pins.remaining(errors), [0] + [1 - 0.6**2] * 5, atol=1e-5)


def test_a_pin_stays_exactly_and_is_no_longer_uncertain(blob_model):
    image, truth = draw(50)
    pinned = pins_on(truth + 1, 2)
    free, held = aam.fit(blob_model, image), aam.fit(blob_model, image, pinned=pinned)
    assert held.shape[2].tolist() == pinned[2].tolist()
    assert np.trace(held.covariance[2]) < 1e-3 * np.trace(free.covariance[2])


def test_a_stray_pin_does_not_drag_well_seen_points_along(blob_model):
    image, truth = draw(50)
    fit = aam.fit(blob_model, image, truth, pinned=pins_on(truth + np.array([5, -4]), 0))
    assert np.linalg.norm(fit.shape - truth, axis=1)[1:].max() < 1


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_few_pins_rescue_a_proposal_that_missed_the_object(blob_model, mirrored):
    image, truth = draw(50, degrees=150, size=(400, 200), mirrored=mirrored)
    refit = aam.refitter(blob_model, image, draw(1)[1])
    assert error(refit(pins_on(truth, 0, 3, 5) if mirrored else pins_on(truth, 0, 3)), truth) < 0.6


def test_a_refit_of_a_large_image_answers_in_its_own_pixels(blob_model):
    image, truth = draw(50, radius=208, size=(1200, 960))
    proposal, pinned = aam.fit(blob_model, image), pins_on(truth, 1)
    direct = aam.fit(blob_model, image, proposal.shape, pinned=pinned)
    quick = aam.refitter(blob_model, image, proposal.shape)(pinned)
    assert quick.shape[1].tolist() == truth[1].tolist()
    assert error(quick, truth) < 4
    np.testing.assert_allclose(quick.covariance[3].trace(), direct.covariance[3].trace(), rtol=0.3)


def test_pins_may_coincide_or_cover_every_point(blob_model):
    image, truth = draw(50)
    refit = aam.refitter(blob_model, image, truth)
    np.testing.assert_allclose(refit(truth).shape, truth)
    assert np.isfinite(refit(np.zeros_like(truth)).covariance).all()
