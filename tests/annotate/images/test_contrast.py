import numpy as np
import pytest

from annotate.images.contrast import carried_over, contrast_limits

RNG = np.random.default_rng(0)
BONE = RNG.uniform(500, 3000, (300, 300))


@pytest.mark.parametrize("rows", [1, 10, 60])
@pytest.mark.parametrize("value", [60000, -30000])
def test_a_marker_or_a_border_does_not_decide_the_limits(rows, value):
    pixels = BONE.copy()
    pixels[:rows] = RNG.normal(value, 100, (rows, 300))
    assert contrast_limits(pixels) == pytest.approx((500, 3000), abs=30)


def test_a_small_bright_specimen_is_not_taken_for_a_marker():
    pixels = RNG.normal(100, 3, (300, 300))
    pixels[:10] = BONE[:10]
    assert contrast_limits(pixels)[1] > 2800


def test_a_few_dots_on_a_flat_ground_show():
    pixels = np.full((100, 100), 255, np.uint8)
    pixels[5, 5] = 40
    assert contrast_limits(pixels) == (40, 255)


def test_a_window_counts_unless_it_would_show_nothing():
    assert contrast_limits(BONE, (1000, 1500)) == (1000, 1500)
    assert contrast_limits(BONE, (0, 255)) == contrast_limits(BONE)


def test_chosen_limits_stay_unless_the_exposure_is_another():
    assert carried_over((1000, 2000), (0, 4000), (100, 3500)) == (1000, 2000)
    assert carried_over((1000, 2000), (0, 4000), (0, 200)) == (50, 100)
