import weakref
from collections.abc import Sequence

import numpy as np
import pytest

from aam import TruemarkError, training_set
from aam.training_set import folds, read_training_set
from drawn_objects import drawn

IMAGES, SHAPES = drawn(6)


def test_each_image_is_read_once_and_let_go_and_the_views_keep_to_the_budget(monkeypatch):
    given = []

    class Lazy(Sequence):
        def __len__(self):
            return len(IMAGES)

        def __getitem__(self, index):
            image = IMAGES[index].repeat(8, 0).repeat(8, 1)
            given.append((index, weakref.ref(image)))
            return image

    monkeypatch.setattr(training_set, "PIXEL_BUDGET", 60_000)
    data = read_training_set(Lazy(), 8 * SHAPES)
    assert sorted(index for index, _ in given) == list(range(6))
    assert not any(image() is not None for _, image in given)
    assert 50_000 < sum(view.pixels.size for view in data.views) < 63_000


def test_a_mirrored_specimen_is_flipped_with_its_labels():
    images, shapes = IMAGES.copy(), SHAPES.copy()
    images[0], shapes[0, :, 0] = images[0, :, ::-1], 119 - shapes[0, :, 0]
    data, plain = read_training_set(images, shapes), read_training_set(IMAGES, SHAPES)
    assert data.mirrored.tolist() == [True] + [False] * 5
    np.testing.assert_allclose(data.shapes, SHAPES)
    np.testing.assert_array_equal(data.views[0].pixels, plain.views[0].pixels)


def test_folds_keep_a_subject_on_one_side():
    subjects = np.arange(40) % 10
    fold = folds(subjects, 4)
    assert set(fold) == {0, 1, 2, 3}
    assert all(len(set(fold[subjects == subject])) == 1 for subject in range(10))


@pytest.mark.parametrize(
    ("count", "shapes", "cause"),
    [
        (1, SHAPES[:1] * np.nan, "Too few images"),
        (6, SHAPES[:5], r"6 images need shapes of \(6, V, 2\)"),
        (6, SHAPES[:, :1], "at least 2 landmarks"),
        (6, SHAPES + 500, "outside its 120 x 100 pixels"),
        (
            6,
            np.where(np.arange(6)[:, None] == 4, np.nan, SHAPES),
            "Landmark 4 .* no training image",
        ),
        (1, [[["a", "b"]]], "must be numbers"),
    ],
)
def test_bad_training_data_is_refused_with_its_cause(count, shapes, cause):
    with pytest.raises(TruemarkError, match=cause):
        read_training_set(IMAGES[:count], shapes)
