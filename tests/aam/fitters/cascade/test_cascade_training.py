import numpy as np
import pytest

import aam
from aam.fitters.cascade.symmetry import mirror_partners
from aam.training_set import read_training_set
from blob_images import SYMMETRIC, draw, drawn_set, error


def test_three_images_are_enough():
    model = aam.train(*drawn_set(3), ["cascade"])
    assert max(error(aam.fit(model, image), truth) for image, truth in map(draw, range(50, 55))) < 1


def test_accepted_proposals_do_not_shrink_the_ellipses():
    images, shapes = drawn_set(24)
    by_a_person = np.arange(24) % 8 == 0
    shapes[by_a_person] += np.random.default_rng(0).normal(0, 1, shapes[by_a_person].shape)
    unaware, aware = (
        aam.fit(aam.train(images, shapes, ["cascade"], assisted=assisted), draw(50)[0]).covariance
        for assisted in (None, ~by_a_person)
    )
    assert np.trace(unaware.mean(0)) < 2 < np.trace(aware.mean(0))


def test_two_landmarks_are_enough():
    images, shapes = drawn_set(5)
    image, truth = draw(50)
    assert (
        error(aam.fit(aam.train(images, shapes[:, [0, 3]], ["cascade"]), image), truth[[0, 3]]) < 1
    )


def test_missing_points_are_learnt_from_the_images_that_have_them():
    images, shapes = drawn_set(8)
    shapes[1:, 4][::2] = shapes[::3, 0] = shapes[1:, 2] = np.nan
    image, truth = draw(50)
    assert error(aam.fit(aam.train(images, shapes, ["cascade"]), image), truth) < 1


def test_sizes_number_types_and_handedness_may_be_mixed():
    drawn = [
        draw(seed, radius=26 * k, size=(150 * k, 120 * k), mirrored=seed == 2)
        for seed, k in enumerate([1, 2, 1, 3, 1, 2])
    ]
    images = [
        image.astype(np.uint16) * 250 if i % 2 else image for i, (image, _) in enumerate(drawn)
    ]
    model = aam.train(images, np.array([shape for _, shape in drawn]), ["cascade"])
    image, truth = draw(50, mirrored=True)
    assert error(aam.fit(model, image / 255), truth) < 1


def test_blank_images_give_a_model_that_finds_nothing():
    images, shapes = drawn_set(3)
    model = aam.train([np.zeros_like(image) for image in images], shapes[[0, 0, 0]], ["cascade"])
    assert aam.fit(model, np.zeros_like(images[0])).failure


def test_the_ellipses_hold_most_points_and_follow_the_labels_noise():
    def noisy(shapes, seed):
        deviations = np.full((6, 2), 0.5)
        deviations[3, 0] = 2
        return shapes + np.random.default_rng(seed).normal(size=shapes.shape) * deviations

    images, shapes = drawn_set(90)
    model = aam.train(images[:40], noisy(shapes[:40], 0), ["cascade"])
    fits = [aam.fit(model, image) for image in images[40:]]
    offsets = [fit.shape for fit in fits] - noisy(shapes[40:], 1)
    covariances = np.array([fit.covariance for fit in fits])
    squares = np.einsum("ivx,ivxy,ivy->iv", offsets, np.linalg.inv(covariances), offsets)
    assert 0.9 <= np.mean(squares < 5.991) <= 0.98
    variances = covariances.mean(0).diagonal(axis1=1, axis2=2)
    assert variances[3, 0] > 3 * np.delete(variances, 6).max()


def test_a_covered_point_is_put_where_the_others_imply_with_a_larger_ellipse(blob_model):
    image, truth = draw(50)
    clear = aam.fit(blob_model, image)
    x, y = truth[3].astype(int)
    image[y - 9 : y + 9, x - 7 : x + 12] = 110
    image[y - 9 : y, x + 2 : x + 12] = 255
    covered = aam.fit(blob_model, image)
    assert np.linalg.norm(covered.shape - truth, axis=1).max() < 4
    assert covered.covariance[3].trace() > 3 * clear.covariance[3].trace()


def test_mirror_partners_are_found_only_where_shape_and_looks_are_both_symmetric():
    def partners(outline):
        return mirror_partners(read_training_set(*drawn_set(5, outline=outline, degrees=40)))

    assert partners(SYMMETRIC).tolist() == [1, 0, 2, 4, 3, 5]
    assert partners(SYMMETRIC[[0, 2, 1, 3, 5, 4]]) is None
    assert mirror_partners(read_training_set(*drawn_set(5))) is None


def test_training_can_be_cancelled_between_stages():
    def cancel(task, done, total):
        if "cascade" in task and done > total / 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        aam.train(*drawn_set(3), ["cascade"], progress=cancel)


def test_a_saved_model_fits_the_same(blob_model, tmp_path):
    aam.save_model(blob_model, tmp_path / "model.h5")
    first, second = (
        aam.fit(m, draw(50)[0]) for m in (blob_model, aam.load_model(tmp_path / "model.h5"))
    )
    np.testing.assert_allclose(first.shape, second.shape, atol=1e-3)
    np.testing.assert_allclose(first.covariance, second.covariance, rtol=1e-3)


def test_five_real_wings_are_enough_to_find_the_others(real_data):
    from annotate import load_image, read_labels

    folder = real_data / "fly_wings"
    labels = read_labels([folder / "labels.csv"]).labels
    names = [labels.images[i] for i in labels.image]
    rows = [names.index(name) for name in (folder / "train.txt").read_text().split()[:15]]
    images, shapes = [load_image(folder / names[row]) for row in rows], labels.points[rows]
    model = aam.train(images[:5], shapes[:5], ["cascade"])
    assert np.mean([error(aam.fit(model, images[i]), shapes[i]) for i in range(5, 15)]) < 2.5


def test_one_image_is_enough_and_unlabelled_ones_are_learnt_from(tmp_path):
    images, shapes = drawn_set(7)
    alone = aam.train(images[:1], shapes[:1])
    taught = aam.train(images[:1], shapes[:1], ["cascade"], unlabelled=images[1:])
    assert (alone.fitters, alone.parts) == (("cascade",), None)
    assert "unlabelled images" in taught.notes[0]
    aam.save_model(alone, tmp_path / "model.h5")
    for model in (aam.load_model(tmp_path / "model.h5"), taught):
        assert max(error(aam.fit(model, im), truth) for im, truth in map(draw, range(50, 55))) < 1


def test_a_landmark_that_some_specimens_lack_is_called_absent():
    def lacking(seed):
        image, shape = draw(seed)
        x, y = shape[5].astype(int)
        image[y - 9 : y + 10, x - 9 : x + 10] = image[:19, :19] + 20
        shape[5] = np.nan
        return image, shape

    images, shapes = zip(*(draw(n) if n % 2 else lacking(n) for n in range(12)), strict=True)
    model = aam.train(images, np.array(shapes), ["cascade"])
    assert np.flatnonzero(aam.fit(model, lacking(50)[0]).absent).tolist() == [5]
    assert not aam.fit(model, draw(50)[0]).absent.any()
