import numpy as np
import pytest
from scipy.ndimage import gaussian_filter, map_coordinates

from aam.fitters.cascade.patches import FAINT, axes_of, build_pyramid, describe
from aam.fitters.cascade.ridge import fold_ridge
from aam.views import reduce

IMAGE = gaussian_filter(np.random.default_rng(0).random((90, 100)), 2).astype(np.float32)


def described(image, centres, pose, step, beyond=None):
    pyramid = build_pyramid(reduce(image, 1), step * abs(pose))
    steps = np.full(len(centres), float(step))
    return describe(pyramid, np.array([centres]), axes_of(np.array([pose])), steps, beyond)[0]


def plain_descriptor(centre, pose):
    """By angles and sines, where the kernel has only sums and comparisons."""
    down, across = np.indices((18, 18)) - 8.5
    places = centre + pose * (across + 1j * down)
    grid = map_coordinates(IMAGE, [places.imag, places.real], order=1, mode="nearest")
    gradient = grid[1:-1, 2:] - grid[1:-1, :-2] + 1j * (grid[2:, 1:-1] - grid[:-2, 1:-1])
    apart = abs(np.angle(gradient * np.exp(-1j * np.pi / 4 * np.arange(8))[:, None, None]))
    votes = abs(gradient) * np.sin(np.maximum(np.pi / 4 - apart, 0)) / np.sin(np.pi / 4)
    pool = np.maximum(1 - abs(np.arange(16) - np.array([[1.5], [5.5], [9.5], [13.5]])) / 4, 0)
    cells = np.einsum("ry,dyx,cx->rdc", pool, votes, pool).ravel()
    return np.sqrt(cells / (cells.sum() + FAINT * IMAGE.std()))


def test_the_kernel_matches_the_plain_formula_at_any_pose_and_over_the_border():
    centres, pose = np.linspace(3 + 2j, 95 + 80j, 11), 1.3 * np.exp(0.7j)
    expected = [plain_descriptor(centre, pose) for centre in centres]
    np.testing.assert_allclose(described(IMAGE, centres, pose, 1), expected, atol=5e-3)


def test_brightness_and_contrast_change_no_descriptor():
    plain, changed = (
        described(image, [50 + 40j], 1 + 0j, 3) for image in (IMAGE, 900 * IMAGE + 70)
    )
    np.testing.assert_allclose(plain, changed, atol=2e-3)


def test_a_flat_surround_makes_an_edge_at_the_border_and_nowhere_else():
    flat = np.ones((60, 60), np.float32)
    border, middle = described(flat, [0 + 30j, 30 + 30j], 1 + 0j, 1, beyond=np.zeros(1))
    assert border.reshape(4, 8, 4).sum((0, 2)).argmax() == 0
    assert not middle.any()


def test_points_that_are_not_numbers_read_nothing_outside_the_image():
    assert np.isfinite(described(IMAGE, [complex(np.nan, np.inf), -1e30 + 0j], 1 + 0j, 1)).all()


def test_each_fold_gets_the_regression_that_scikit_learn_finds_without_it():
    linear_model = pytest.importorskip("sklearn.linear_model")
    random = np.random.default_rng(1)
    x = (random.normal(size=(6, 9, 5)) + random.normal(size=(6, 1, 5))).astype(np.float32)
    y, trust = random.normal(size=(6, 9, 2)), np.array([1, 0.5, 1, 0, 1, 0.8])
    folds = [slice(0, 2), slice(2, 3), slice(3, 6)]
    (_, weights), _ = fold_ridge(x, y, trust, folds, np.array([50.0, 2.0]))
    variance = np.cov(x.reshape(-1, 5).T, aweights=trust.repeat(9), ddof=0).diagonal().mean()
    for found, fold in zip(weights, [*folds, slice(0)], strict=True):
        counted = trust.copy()
        counted[fold] = 0
        oracle = linear_model.Ridge(2.0 * 9 * variance)
        oracle.fit(x.reshape(-1, 5), y.reshape(-1, 2), counted.repeat(9))
        np.testing.assert_allclose(found, oracle.coef_.T, atol=1e-4)
