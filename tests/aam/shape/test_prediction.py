import numpy as np
import pytest

from aam.shape.prediction import PointGaussian


@pytest.mark.parametrize("modes", [3, 20])
def test_predictions_are_those_of_the_conditional_gaussian(modes):
    random = np.random.default_rng(0)
    gaussian = PointGaussian(random.normal(size=(modes, 12)), 0.3)
    covariance = gaussian.basis.T @ gaussian.basis + 0.3 * np.eye(12)
    shape = random.normal(size=(6, 2))
    known = np.arange(6) > 0
    regression = covariance[:2, 2:] @ np.linalg.inv(covariance[2:, 2:])
    mean, left = (
        regression @ shape[1:].ravel(),
        covariance[:2, :2] - regression @ covariance[2:, :2],
    )
    distance = np.sqrt((shape[0] - mean) @ np.linalg.solve(left, shape[0] - mean))

    np.testing.assert_allclose(gaussian.predict(known, shape[1:])[0], mean)
    assert gaussian.variances(known)[0] == pytest.approx(np.trace(left))
    assert gaussian.distances(np.ones(6, bool), shape[None])[0, 0] == pytest.approx(distance)
