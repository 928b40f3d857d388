import numpy as np
from sklearn.decomposition import PCA

from aam.pca import principal_components
from aam.shape.procrustes import is_mirrored
from aam.shape.shape_model import learn_shape_model
from drawn_objects import distance, drawn

SHAPES = drawn(30)[1]
MODEL = learn_shape_model(SHAPES, 0.9999)


def test_principal_components_agree_with_scikit_learn_for_wide_and_tall_data():
    for size in (12, 40), (40, 12):
        rows = np.random.default_rng(0).normal(size=size) * np.geomspace(1, 0.01, size[1])
        modes, deviations = principal_components(rows - rows.mean(0), 0.95, 100)
        peer = PCA(0.95).fit(rows)
        np.testing.assert_allclose(deviations**2, peer.explained_variance_)
        np.testing.assert_allclose(abs(modes @ peer.components_.T), np.eye(len(modes)), atol=1e-8)


def test_projecting_is_the_least_squares_of_equation_5():
    mean = MODEL.mean.view(float)
    basis = MODEL.moves.view(float).T
    nudge = np.random.default_rng(1).normal(0, 1e-4, len(mean))
    expected = np.linalg.solve(basis.T @ basis, basis.T @ nudge)
    found = MODEL.project((mean + nudge).reshape(-1, 2)) - np.eye(len(expected))[0]
    np.testing.assert_allclose(found, expected, atol=1e-7)


def test_the_weights_do_not_depend_on_the_pose():
    turned = 3 * SHAPES @ [[-0.6, 0.8], [-0.8, -0.6]] + 500
    np.testing.assert_allclose(
        MODEL.project(turned)[:, 4:], MODEL.project(SHAPES)[:, 4:], atol=1e-9
    )
    assert distance(MODEL.shapes(MODEL.project(turned)), turned).max() < 0.1


def test_a_missing_point_is_recovered_from_the_others():
    for shape in drawn(5, seed=1)[1]:
        gapped = shape.copy()
        gapped[2] = np.nan
        assert abs(MODEL.complete(gapped) - shape).max() < 0.5


def test_mirror_images_are_told_apart_but_not_for_points_along_a_line():
    gapped = SHAPES.copy()
    gapped[::2, 1] = np.nan
    assert is_mirrored(gapped * [-1, 1], MODEL.points).all()
    assert not is_mirrored(gapped, MODEL.points).any()
    gapped[:, 2:] = np.nan
    assert not is_mirrored(gapped * [-1, 1], MODEL.points).any()
    spines = np.random.default_rng(0).normal(0, 1, (30, 8, 2)) + np.outer(np.arange(8), [0, 10])
    assert not is_mirrored(spines, learn_shape_model(spines, 0.95).points).any()
