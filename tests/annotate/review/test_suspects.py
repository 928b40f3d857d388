from dataclasses import replace

import numpy as np
import pytest

from annotate.formats import read_labels
from annotate.review import suspects
from annotate.review.diagnosis import exchanged
from annotate.truth import ground_truth
from benchmarks.simulated_raters import SLIPS, simulate
from benchmarks.slips import close_swaps, detection

PAIRS = ((0, 4), (1, 3), (5, 7))


def slip(labels, kind):
    points = labels.points[0]
    slipped = {
        "stray point": points + 90 * (np.arange(8) == 2)[:, None],
        "swapped": exchanged(points, ((1, 6),)),
        "mirrored": points * [-1, 1] + [1500, 0],
        "left for right": exchanged(points, PAIRS),
        "wrong image": labels.points[-1],
    }
    labels.points[0] = slipped[kind]
    return replace(labels, pairs=PAIRS)


@pytest.mark.parametrize("rounds", [(1,), (1, 1), (1, 1, 1), (2, 2)])
@pytest.mark.parametrize("kind", ["swapped", "mirrored", "left for right", "stray point"])
def test_a_slip_comes_first_with_its_cause_and_its_cure(rounds, kind):
    clean = simulate(60, rounds).labels
    labels = slip(replace(clean, points=clean.points.copy()), kind)
    first, *rest = suspects(ground_truth(labels))
    assert first.row == 0
    assert [(s.row, s.diagnosis.reason) for s in rest] == [(1, "disputed")] * (rounds == (1, 1))
    assert first.diagnosis.reason == kind.replace("left for right", "mirrored")
    if kind in ("swapped", "left for right"):
        assert np.array_equal(exchanged(labels.points[0], first.diagnosis.swaps), clean.points[0])


def test_the_wrong_image_is_named():
    (found,) = suspects(ground_truth(slip(simulate().labels, "wrong image")))
    assert (found.diagnosis.reason, found.diagnosis.detail) == (
        "wrong image",
        "the points fit 00039.png",
    )


def test_the_queue_is_worst_first_the_same_under_both_protocols_and_without_the_kept():
    labels = simulate().labels
    labels.points[[3, 30, 60], 0] += [[50], [150], [100]]
    assert [s.row for s in suspects(ground_truth(labels))] == [30, 60, 3]
    kept = ground_truth(replace(labels, reviewed=np.arange(len(labels)) == 60), "mercier")
    assert [s.row for s in suspects(kept)] == [30, 3]
    assert "suspects: 2" in kept.notes()[1]


def test_specimens_of_both_hands_are_not_taken_for_mirrored_labellings():
    labels = simulate(60, (1,)).labels
    labels.points[::3] *= [-1, 1]
    assert not suspects(ground_truth(labels))


def test_a_dispute_in_a_crowd_queues_a_few_from_each_side():
    labels = simulate(10, (1,) * 20).labels
    labels.points[:10, 0] += 200
    rows = np.array([s.row for s in suspects(ground_truth(labels))])
    assert (rows < 10).sum() == (rows >= 10).sum() == 3


@pytest.mark.parametrize("images", [3, 6])
def test_two_raters_on_a_few_images_are_enough_to_expose_a_swap(images):
    shares = close_swaps(25, images)
    assert min(shares["queued"], shares["kept out"]) >= 0.95
    assert shares["named"] >= 0.85 and shares["untouched"] <= 0.03


def test_the_other_landmarks_lend_a_scale_that_exposes_a_stray_point():
    labels = simulate(6, (1, 1)).labels
    labels.points[0, 2] += 30
    assert np.flatnonzero(ground_truth(labels).suspect).tolist() == [0, 1]


@pytest.mark.parametrize("protocol", ["fair", "mercier"])
@pytest.mark.parametrize("rounds", [(1,), (1, 1), (1, 1, 1)])
def test_a_swap_in_an_assisted_labelling_is_queued(rounds, protocol):
    labels = slip(simulate(60, rounds).labels, "swapped")
    labels = replace(labels, kind=np.where(labels.rater == "a", "assisted", "manual"))
    (found,) = suspects(ground_truth(labels, protocol))
    assert (found.row, found.kind, found.diagnosis.swaps) == (0, "assisted", ((1, 6),))
    assert not ground_truth(replace(labels, reviewed=np.arange(len(labels)) == 0)).suspect.any()


def test_a_raters_correction_is_not_blamed_for_leaving_their_own_slip():
    labels = simulate(60, (2, 1)).labels
    labels = slip(labels.take(np.arange(len(labels)) != 2), "swapped")
    labels = replace(labels, kind=np.where(labels.round == 2, "assisted", "manual"))
    assert [found.row for found in suspects(ground_truth(labels))] == [0]


def test_slips_planted_on_the_head_x_rays_are_found_with_few_false_alarms(real_data):
    rates = detection(read_labels([real_data / "ceph" / "labels.csv"]).labels, raters=11)
    assert min(rates[kind] for kind in SLIPS) >= 0.9
    assert rates["untouched"] <= 0.03
