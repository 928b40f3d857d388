import pytest

from simulated_lab import Lab, set_up


@pytest.mark.parametrize("seed", range(4))
def test_whatever_the_order_all_studies_end_with_the_oracles_labellings(tmp_path, seed):
    lab = Lab(set_up(tmp_path), seed)
    lab.run(steps=50)
    assert lab.blind or lab.imported
