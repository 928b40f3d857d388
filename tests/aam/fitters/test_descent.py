import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from aam.appearance.appearance_model import texture_under
from aam.appearance.warp import place
from aam.fitters.descent import regulate, start_regulator
from aam.fitters.gauss_newton import compare, compose, newton_step, shape_gradient, shape_hessian
from aam.fitters.levels import steepest_descent
from aam.views import reduce
from drawn_objects import drawn, drawn_model


@pytest.fixture(scope="module")
def levels():
    return drawn_model().parameters["simultaneous"]


def test_steepest_descent_images_are_the_finite_differences_of_the_warp(levels):
    appearance = levels.levels[-1].appearance
    frame, mesh = appearance.frame, appearance.frame.mesh
    y, x = np.indices(frame.grid.max(0)[::-1] + 21) - 10
    picture = np.sin(x / 9 + 1) * np.cos(y / 11) + x * y / 2000
    corners = mesh.triangles.repeat(np.diff(mesh.first), 0)

    def warped(parameters):
        vertices = mesh.mean.copy()
        place(mesh, parameters, vertices)
        points = (vertices[corners] * mesh.corner_weights.T).sum(1)
        points = (points - mesh.mean.real.min() - 1j * mesh.mean.imag.min()) * frame.radius
        return map_coordinates(picture, [points.imag + 10, points.real + 10])

    nudges = np.eye(4 + len(mesh.modes))
    rest = nudges[0]
    expected = np.array([warped(rest + h) - warped(rest - h) for h in 1e-4 * nudges]).T / 2e-4
    (images,) = steepest_descent(appearance, warped(rest)[None])
    inner = (levels.levels[-1].derivatives.neighbours != np.arange(len(images))).all(0)
    assert inner.mean() > 0.85
    np.testing.assert_allclose(images[inner], expected[inner], atol=0.005 * abs(expected).max())


def test_the_fast_step_is_the_naive_one_of_the_paper(levels):
    appearance, terms = levels.levels[-1].appearance, levels.levels[-1].derivatives
    (image,), (shape,) = drawn(1, seed=1)
    texture = texture_under(appearance.frame, levels.shape, reduce(image, 1), shape + 1.5)
    modes, count = appearance.modes, terms.moves.shape[1]
    weights = np.random.default_rng(0).normal(0, appearance.deviations).astype(np.float32)
    assert len(modes) > 4

    template = appearance.mean + weights @ modes
    (images,) = steepest_descent(appearance, template[None])
    descent = np.hstack([images, modes.T]).astype(float)
    expected = np.linalg.solve(descent.T @ descent, descent.T @ (texture - template))

    mesh, slope = appearance.frame.mesh, np.empty((2, len(texture)), np.float32)
    gradient, step = np.empty((2, count + len(modes)), np.float32)
    made = np.empty_like(texture)
    compare(appearance.mean, modes, weights, texture, made, gradient[count:])
    shape_gradient(mesh, terms, made, texture, slope, gradient[:count])
    newton_step(shape_hessian(mesh, terms.moves, slope), terms.cross, weights, gradient, step)
    np.testing.assert_allclose(step, expected, atol=1e-3 * abs(expected).max())


def test_composing_undoes_a_change_of_pose_in_the_objects_own_frame(levels):
    level, count = levels.levels[-1], 4 + len(levels.shape.modes)
    mesh, parameters, step = level.appearance.frame.mesh, np.zeros(count), np.zeros(count, "f4")
    parameters[:4], step[:4] = (0, 20, 50, 60), (0.01, 0, 0.1, 0)
    vertices = mesh.mean.copy()
    place(mesh, parameters, vertices)
    compose(mesh, level.derivatives, 6, vertices, step, parameters)
    # Turned by a right angle, the object's own x is the image's y.
    np.testing.assert_allclose(parameters, [0, 19.8, 50, 58] + [0] * (count - 4), atol=1e-5)


def test_the_regulator_follows_the_papers_rule_by_hand():
    coefficients, ceilings, last_pull = [1, 1, 1, 0.1, 0.6, 0.9], [9, 9, 1.1, 1, 1, 1], [1] * 6
    regulator, step = np.float32([coefficients, ceilings, last_pull]), np.empty(6, np.float32)
    gradient = np.float32([2, -2, 2, 3, -3, 3])
    regulate(3, gradient, regulator, step)
    expected = [1.2, 1 / 2.3, 1.1, 0.27, 0.1, 1]
    np.testing.assert_allclose(regulator[0], expected, 1e-6)
    np.testing.assert_allclose(step, expected * gradient, 1e-6)
    np.testing.assert_array_equal(regulator[2], gradient)


def test_the_first_coefficients_come_from_newtons_step_and_are_positive_and_bounded():
    regulator = np.empty((3, 4), np.float32)
    gradient, step = np.float32([2, 2, 2, 2]), np.float32([-0.6, 90, 0, 5])
    start_regulator(4 * np.eye(3, dtype=np.float32), gradient, regulator, step)
    np.testing.assert_allclose(regulator[:2], [[0.3, 0.5, 0.0625, 1], [2.5, 2.5, 2.5, 1]], 1e-6)
