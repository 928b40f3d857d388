import numpy as np

import aam
from aam.screening import EXCHANGED, OFF_THE_OBJECT, SWAPPED, find_suspects
from aam.training_set import read_training_set
from blob_images import SYMMETRIC, draw, drawn_set


def reasons(images, shapes):
    suspects = find_suspects(read_training_set(images, shapes))
    return {suspect.image: (suspect.reason, suspect.landmarks) for suspect in suspects}


def test_planted_mistakes_are_named_and_nothing_else():
    images, shapes = drawn_set(20)
    images[12], shapes[12] = draw(12, mirrored=True)
    assert reasons(images, shapes) == {}
    shapes[3, [1, 2]] = shapes[3, [2, 1]]
    shapes[7] += 11
    assert reasons(images, shapes) == {3: (SWAPPED, (1, 2)), 7: (OFF_THE_OBJECT, ())}


def test_left_and_right_exchanged_once_do_not_turn_the_mirror_search_on():
    images, shapes = drawn_set(12, outline=SYMMETRIC)
    shapes[5] = shapes[5, [1, 0, 2, 4, 3, 5]]
    model = aam.train(images, shapes, ["cascade"])
    assert [(suspect.image, suspect.reason) for suspect in model.suspects] == [(5, EXCHANGED)]
    assert not model.search.mirrors
    rest = aam.train(images[:5] + images[6:], np.delete(shapes, 5, 0), ["cascade"])
    image = draw(50, SYMMETRIC)[0]
    np.testing.assert_allclose(aam.fit(model, image).shape, aam.fit(rest, image).shape, atol=0.01)
