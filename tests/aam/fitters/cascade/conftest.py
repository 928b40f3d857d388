import pytest

import aam
from blob_images import drawn_set


@pytest.fixture(scope="session")
def blob_model():
    return aam.train(*drawn_set(10), ["cascade"])
