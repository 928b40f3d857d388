import numpy as np
from scipy.interpolate import LinearNDInterpolator
from scipy.ndimage import map_coordinates

from aam.appearance.warp import place, sample
from aam.shape.procrustes import as_points
from drawn_objects import drawn, drawn_model


def sampled(frame, vertices, pixels):
    texture = np.empty(len(frame.grid), np.float32)
    sample(frame.mesh, vertices, pixels, texture)
    return texture


def test_the_warp_agrees_with_scipy_also_beyond_the_edge_of_the_image():
    model, (images, shapes) = drawn_model(), drawn(1, seed=1)
    frame, pixels = model.appearance.frame, images[0, 30:, :80].astype(np.float32)
    parameters, vertices = model.shape.project(shapes[0] - [0, 30]), frame.mesh.mean.copy()
    place(frame.mesh, parameters, vertices)
    np.testing.assert_allclose(as_points(vertices[:6]), model.shape.shapes(parameters))

    at_rest = as_points(frame.mesh.mean) * frame.radius
    places = LinearNDInterpolator(at_rest - at_rest.min(0), vertices)(frame.grid)
    expected = map_coordinates(pixels, [places.imag, places.real], order=1, mode="nearest")
    expected -= expected.mean()
    expected /= np.linalg.norm(expected)
    np.testing.assert_allclose(sampled(frame, vertices, pixels), expected, atol=1e-5)


def test_vertices_that_have_diverged_read_nothing_outside_the_image():
    frame, pixels = drawn_model().appearance.frame, np.float32([[1, 2], [3, 4]])
    for far in np.nan, np.inf, -1e30:
        assert np.isfinite(sampled(frame, np.full_like(frame.mesh.mean, far), pixels)).all()
