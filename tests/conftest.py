import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets, which the project may not ship."""
    folder = os.environ.get("TRUEMARK_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("TRUEMARK_DATA does not name a folder")
    return Path(folder)


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
            patch.setenv(name, str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture
def wings(tmp_path):
    """A copy of the sample study."""
    from truemark_sample import copy_sample

    return copy_sample(tmp_path / "wings")
