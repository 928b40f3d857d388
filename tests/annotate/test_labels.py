import numpy as np
import pytest

from aam import TruemarkError
from annotate import Labels

POINTS = np.arange(12.0).reshape(2, 3, 2)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"points": POINTS.swapaxes(0, 1)}, r"need \(2, 3, 2\)"),
        ({"points": POINTS + np.inf}, "infinite"),
        ({"points": "many"}, "array of numbers"),
        ({"image": [0, 2]}, "from 0 to 1"),
        ({"image": ["x", "y"]}, "`image` must be one int"),
        ({"rater": ["a", "b", "c"]}, "`rater` must be"),
        ({"kind": "model"}, "no kind 'model'"),
        ({"edges": [(0, 3)]}, "from 0 to 2"),
        ({"rounds": 2}, "no column 'rounds'"),
    ],
)
def test_arrays_that_do_not_fit_are_refused_by_name(wrong, message):
    with pytest.raises(TruemarkError, match=message):
        Labels.of(["x", "y"], ["a", "b", "c"], **{"points": POINTS} | wrong)


def test_a_point_with_one_coordinate_is_missing():
    labels = Labels.of(["x"], ["a", "b"], [[[1, np.nan], [2, 3]]])
    assert np.isnan(labels.points[0, 0]).all()
    assert labels.state.tolist() == [[3, 1]]
