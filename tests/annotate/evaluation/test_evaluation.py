from dataclasses import replace

import numpy as np
import pytest

from aam import TruemarkError
from aam.shape.procrustes import align
from annotate import Plan, evaluate, import_files, open_study, set_subjects
from annotate.evaluation import trials as evaluation
from annotate.evaluation.charts import evaluation_charts, mean_error_at
from annotate.evaluation.tables import bounds_table, fitters_table
from annotate.exchange.exporting import write_labels
from annotate.scores import score
from truemark_sample import STUDY

NAMES = [f"wing-{number:02}.jpg" for number in range(1, 9)]
QUICK = Plan(folds=2, start="true-pose", fitters=("simultaneous",))


@pytest.fixture
def trainings(monkeypatch):
    """The images and shapes that each fold asks to train on. All get the first fold's model."""
    asked, models, train = [], [], evaluation.train

    def spy(images, shapes, *rest):
        asked.append(dict(zip(images.names, shapes, strict=True)))
        models.extend([] if models else [train(images, shapes, *rest)])
        return models[0]

    monkeypatch.setattr(evaluation, "train", spy)
    return asked


@pytest.fixture(scope="module")
def found():
    plan = Plan(folds=2, start="displaced", starts=3, fitters=("iebm", "simultaneous"))
    return evaluate(open_study(STUDY), plan, [f"wing-{number:02}.jpg" for number in range(1, 17)])


def held_out(found):
    (trials,) = found.trials.values()
    names = found.truth.labels.images
    return [{names[t.image] for t in trials if t.fold == f} for f in range(trials[-1].fold + 1)]


@pytest.mark.parametrize(("test", "folds"), [("k-fold", 2), ("leave-one-out", 4)])
def test_every_image_is_tested_once_and_its_subject_is_kept_out(wings, trainings, test, folds):
    study, subject = open_study(wings), {name: f"fly {n // 2}" for n, name in enumerate(NAMES)}
    set_subjects(study, subject)
    tested = held_out(evaluate(study, replace(QUICK, test=test), NAMES))
    assert len(tested) == folds
    assert sorted(name for fold in tested for name in fold) == NAMES
    for training, fold in zip(trainings, tested, strict=True):
        assert set(training) == set(NAMES) - fold
        assert not {subject[name] for name in training} & {subject[name] for name in fold}


def test_a_pattern_takes_the_place_of_the_studys_subjects(trainings):
    names = [*NAMES[:2], "wing-10.jpg", "wing-11.jpg", "wing-20.jpg", "wing-21.jpg"]
    plan = replace(QUICK, test="leave-one-out", subjects=r"wing-(\d)")
    tested = held_out(evaluate(open_study(STUDY), plan, names))
    assert sorted(map(sorted, tested)) == [names[:2], names[2:4], names[4:]]


def test_without_subjects_neighbours_by_name_share_a_fold(trainings):
    assert held_out(evaluate(open_study(STUDY), QUICK, NAMES[::-1])) == [{*NAMES[:4]}, {*NAMES[4:]}]


def test_held_out_labels_have_no_influence_on_the_training_shapes(wings, trainings):
    study = open_study(wings)
    fold = held_out(evaluate(study, QUICK, NAMES))[0]
    labels = study.labels()
    theirs = labels.take(np.isin(labels.images, list(fold))[labels.image])
    noise = np.random.default_rng(0).normal(0, 15, theirs.points.shape)
    write_labels(replace(theirs, points=theirs.points + noise), wings / "noisy.csv")
    import_files(study, [wings / "noisy.csv"], replace=True)
    evaluate(study, QUICK, NAMES)
    np.testing.assert_equal(trainings[2], trainings[0])
    assert all((trainings[3][name] != trainings[1][name]).all() for name in fold)


def test_the_known_test_starts_from_the_mean_shape_at_each_true_pose(trainings):
    # Under mercier the distance along the sample's curve counts too, as in the formula below.
    found = evaluate(open_study(STUDY), replace(QUICK, test="known", protocol="mercier"), NAMES)
    assert [set(training) for training in trainings] == held_out(found) == [set(NAMES)]
    assert "flatter" in found.notes[-1]
    shapes = found.truth.mean[found.images]
    mean = align(shapes, shapes[0])(shapes).mean(0)
    expected = np.linalg.norm(align(mean, shapes)(mean) - shapes, axis=-1).mean(-1)
    starts = [trial.pixels[0] for trial in found.trials["simultaneous"]]
    np.testing.assert_allclose(starts, expected, rtol=0.02)


def test_fitters_share_their_starts_and_end_far_closer(found):
    one, other = ([trial.pixels[0] for trial in trials] for trials in found.trials.values())
    assert one == other
    assert len(set(one)) == 16 * 3
    for row in fitters_table(found).records():
        assert row["pixels_low"] < row["pixels"] < row["pixels_high"] < row["start_pixels"] / 3
        assert row["converged"] > 0.9


def test_the_error_curve_runs_from_the_starts_to_the_table(found):
    first, last = mean_error_at(found, "iebm", np.array([0, 60.0]))
    assert first == pytest.approx(np.mean([t.mahalanobis[0] for t in found.trials["iebm"]]))
    assert last == pytest.approx(fitters_table(found).records()[0]["mahalanobis"])


def test_the_band_is_the_raters_on_the_tested_images(found):
    scores = score(found.truth)
    errors = [scores.measured.mahalanobis[found.truth.labels.image == i] for i in found.images]
    expected = [np.mean(summary(errors, 1)) for summary in (np.min, np.mean, np.max)]
    np.testing.assert_allclose(found.raters, expected)
    (band,) = evaluation_charts(found)[0].axes.patches
    np.testing.assert_allclose(band.get_y(), expected[0])


def test_the_histogram_counts_every_fit(found):
    shares = [steps.get_data().values.sum() for steps in evaluation_charts(found)[1].axes.patches]
    np.testing.assert_allclose(shares, [1, 1])


def test_iebms_bounds_hold_at_the_start_and_shrink(found):
    first, *_, last = stages = bounds_table(found).records()
    assert len(stages) == 11
    assert first["within"] > 0.9
    assert last["bound"] < first["bound"] / 5
    assert last["mean"] < first["mean"] / 3


def test_too_few_subjects_are_refused_before_any_training(trainings):
    with pytest.raises(TruemarkError, match="Too few images or subjects"):
        evaluate(open_study(STUDY), replace(QUICK, subjects="wing"))
    assert not trainings


def test_a_fit_that_ends_in_nan_counts_where_it_last_was(trainings, monkeypatch):
    fit = evaluation.fit

    def losing(*arguments):
        found = fit(*arguments)
        return replace(found, shapes=found.shapes[:2] * np.array([1, np.nan])[:, None, None])

    monkeypatch.setattr(evaluation, "fit", losing)
    (row,) = fitters_table(evaluate(open_study(STUDY), QUICK, NAMES)).records()
    assert row["pixels"] == pytest.approx(row["start_pixels"])
    assert row["converged"] == 0
