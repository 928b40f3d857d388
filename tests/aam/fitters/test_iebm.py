import numpy as np
import pytest
from sklearn.svm import NuSVR

import aam
from aam.fitters.displacements import displaced, starts_near, update_between
from aam.fitters.iebm import apply_update
from aam.fitters.svr import nu_svr
from drawn_objects import distance, drawn, drawn_model


@pytest.mark.parametrize(("nu", "capacity"), [(0.001, 20), (0.05, 5), (0.4, 40)])
def test_the_svr_agrees_with_scikit_learn(nu, capacity):
    random = np.random.default_rng(0)
    inputs = random.normal(0, 0.3, (150, 12))
    targets = random.normal(size=(2, 12)) @ inputs.T + random.normal(0.5, 0.2, (2, 150))
    gram = (inputs @ inputs.T).astype(np.float32)
    ours = nu_svr(gram, targets, capacity, nu, tolerance=1e-3)
    for row, duals, bias, bound in zip(targets, ours.duals, ours.bias, ours.bound, strict=True):
        peer = NuSVR(nu=nu, C=capacity / nu / 150, kernel="precomputed", tol=1e-5).fit(gram, row)
        np.testing.assert_allclose(duals @ gram + bias, peer.predict(gram), atol=0.02)
        assert (abs(row - duals @ gram - bias) > bound + 0.002).mean() <= nu


def test_an_update_leads_to_the_parameters_that_it_was_made_for():
    current, wanted = np.random.default_rng(0).normal(size=(2, 7))
    apply_update(current, update_between(current, wanted))
    np.testing.assert_allclose(current, wanted)


def test_displacements_fill_their_ranges_and_no_more():
    shape, random = drawn_model().shape, np.random.default_rng(0)
    truths = shape.project(drawn(1)[1]).repeat(2000, 0)
    settings = aam.Settings(displacement=aam.Displacement(0.5, 30, 0.2, 2))
    starts = displaced(shape, truths, settings, random)
    pose, moved = (p[:, 0] + 1j * p[:, 1] for p in (truths, starts))
    shift = (starts - truths)[:, 2:4] @ [1, 1j] / pose
    found = shift.real, shift.imag, np.angle(moved / pose, deg=True), abs(moved / pose) - 1
    np.testing.assert_allclose(abs(np.array(found)).max(1), [0.5, 0.5, 30, 0.2], 0.01)
    np.testing.assert_allclose(abs(starts - truths)[:, 4:].max(0), 2 * shape.deviations, 0.01)


def test_merciers_start_is_the_mean_shape_in_the_true_pose_of_either_hand():
    shape, truth = drawn_model().shape, drawn(1, seed=2)[1][0]
    start, mirrored = (starts_near(shape, truth * [x, 1], 0, aam.Settings(), None) for x in (1, -1))
    np.testing.assert_allclose(shape.project(start[0])[:4], shape.project(truth)[:4])
    np.testing.assert_allclose(shape.project(start[0])[4:], 0, atol=1e-9)
    np.testing.assert_allclose(mirrored * [-1, 1], start)


def test_the_error_bounds_shrink():
    learnt = drawn_model().parameters["iebm"]
    assert learnt.point_bounds[-1] < 0.1 * learnt.point_bounds[0]
    assert (learnt.bounds[-1] < 0.3 * learnt.bounds[0]).all()


def test_training_on_the_real_starts_reaches_what_the_default_ranges_do_not():
    (images, shapes), (tests, truths) = drawn(20), drawn(6, seed=1)
    bias = np.array([22, 0])
    examples = shapes + bias + np.random.default_rng(0).normal(0, 2, (20, 1, 2)), shapes
    learnt = aam.train(images, shapes, ["iebm"], aam.Settings(pixels=2000, start_examples=examples))

    def error(model):
        fits = [aam.fit(model, i, t + bias, "iebm") for i, t in zip(tests, truths, strict=True)]
        return distance([fit.shape for fit in fits], truths).mean()

    assert error(learnt) < 1 < 5 < error(drawn_model())
