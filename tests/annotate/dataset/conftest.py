import pytest

from specimens import specimen_study


@pytest.fixture
def study(tmp_path):
    with specimen_study(tmp_path / "study") as study:
        yield study
