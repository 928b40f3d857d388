import numpy as np
from scipy.ndimage import map_coordinates

import aam
from aam.rendering import Textures
from aam.shape.procrustes import radius
from drawn_objects import drawn, drawn_model


def likeness(a, b):
    both = np.isfinite(a + b)
    return np.corrcoef(a[both], b[both])[0, 1]


def test_the_model_reconstructs_its_object_but_not_noise():
    (image,), (shape,) = drawn(1, seed=1)
    noise = np.random.default_rng(0).random(image.shape)
    assert likeness(*aam.reconstruct(drawn_model(), image, shape, 60)) > 0.98
    assert likeness(*aam.reconstruct(drawn_model(), noise, shape, 60)) < 0.3


def test_shape_weights_change_the_outline_and_appearance_weights_only_the_inside():
    mean, bent, shaded = (
        aam.draw_model(drawn_model(), *w, 60) for w in (([], []), ([3], []), ([], [3]))
    )
    assert (np.isnan(bent) != np.isnan(mean)).any()
    assert (np.isnan(shaded) == np.isnan(mean)).all()
    assert 0.5 < likeness(shaded, mean) < 0.995


def test_the_picture_is_the_image_under_the_shape_either_way_round():
    (image,), (shape,) = drawn(1, seed=1)
    seen, _ = aam.reconstruct(drawn_model(), image, shape, 60)
    bounds = np.array([shape.min(0), shape.max(0)])
    span = np.ptp(bounds, axis=0).max() + 0.6 * radius(shape)
    x, y = bounds.mean(0)[:, None] + span * np.linspace(-0.5, 0.5, 60)
    grey = image.astype(float).reshape(*image.shape[:2], -1).mean(-1)
    assert likeness(seen, map_coordinates(grey, np.meshgrid(y, x, indexing="ij"), order=1)) > 0.95
    flipped = shape * [-1, 1] + [image.shape[1] - 1, 0]
    assert (
        likeness(aam.reconstruct(drawn_model(), image[:, ::-1], flipped, 60)[0], seen[:, ::-1])
        > 0.99
    )


def test_the_residual_grows_as_a_shape_leaves_the_object_and_a_lost_shape_has_none():
    (image,), (shape,) = drawn(1, seed=1)
    shapes = shape + radius(shape) * np.array([0, 0.05, 0.3, np.nan])[:, None, None]
    on, near, far, lost = Textures.under(drawn_model(), image, shapes).residual
    assert on < near < far and np.isnan(lost)
