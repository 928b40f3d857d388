from dataclasses import replace

import numpy as np
import pytest

from aam import TruemarkError
from annotate import Labels, ground_truth, score, score_files
from annotate.exchange.exporting import write_labels
from annotate.scores import score_tables
from benchmarks.simulated_raters import simulate


@pytest.fixture
def truth():
    return ground_truth(replace(simulate(12).labels, copies={"twin.png": "00003.png"}))


def test_predictions_are_matched_by_name_in_any_order_and_case(truth):
    images = [f"run/{name.upper()}" for name in truth.labels.images[::-1]]
    landmarks = [name.upper() for name in truth.labels.landmarks[::-1]]
    points = truth.mean[::-1, ::-1] + [3, 4]
    as_labels = Labels.of(images, landmarks, points, rater="net", kind="algorithm")
    for scores in (
        score(truth, as_labels),
        score(truth, points, images, landmarks=landmarks, name="net"),
        score(truth, {"net": points[:, ::-1].tolist(), "other": truth.mean}, images),
    ):
        assert (scores["net"].pixels.mean, scores["net"].complete) == (pytest.approx(5), True)


def test_every_name_of_an_image_is_scored_and_can_be_chosen(truth, tmp_path):
    names = ["twin.png", "00003.png", "00005.png"]
    points = truth.mean[[3, 3, 5]] + np.array([1, 2, 6])[:, None, None] * [1, 0]
    assert score(truth, points, names, only=names)["algorithm"].pixels.mean == pytest.approx(3)
    assert score(truth, points, names, only=["twin"])["algorithm"].pixels.mean == pytest.approx(1.5)
    fits = Labels.of(names, truth.labels.landmarks, points, rater="net", kind="algorithm")
    write_labels(fits, tmp_path / "net.csv")
    net = score_files(truth, str(tmp_path / "net.csv"), only=names)["net"]
    assert (net.pixels.mean, net.images, net.complete) == (pytest.approx(3), 2, True)


def test_a_landmark_left_out_is_a_miss_and_a_strange_image_a_caveat(truth):
    scores = score(
        truth, truth.mean[:2, 1:], ["00000", "new"], landmarks=truth.labels.landmarks[1:]
    )
    assert scores["algorithm"].missed_points == 1
    assert (scores.notes()[0].kind, scores.notes()[0].about) == ("no-truth", ("new",))


def test_what_cannot_be_matched_is_refused(truth):
    images = truth.labels.images
    for arguments, keywords, message in (
        ((truth.mean,), {}, "needs its images' names"),
        ((truth.mean, images[1:]), {}, "11 labellings"),
        ((truth.mean[:, :2], images), {"landmarks": ["p0", "nose"]}, "'nose' must"),
        ((truth.mean[:, :2], images), {"landmarks": ["p0", "P0"]}, "'p0', 'P0' must"),
        ((truth.mean[:1], ["new"]), {}, "no image has a ground truth"),
        ((truth.mean[..., ::-1], images), {}, "as_is=True"),
        ((), {"only": []}, "lists no images"),
        ((), {"failure_at": 0}, "greater than 0"),
    ):
        with pytest.raises(TruemarkError, match=message):
            score(truth, *arguments, **keywords)


def test_a_table_goes_into_pandas_unrounded(truth):
    scores = score(truth)
    frame = score_tables(scores)[0].to_pandas().set_index("name")
    assert frame.loc["b", "mahalanobis_low"] == scores["b"].mahalanobis.low
