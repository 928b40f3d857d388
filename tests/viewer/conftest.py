import os
import sys

import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Windows on one display take the keyboard from each other, so one worker has them all."""
    for item in items:
        if "user" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("window"))


@pytest.fixture
def user(request):
    """Someone at a real 1366 x 768 window with the plugin docked in it."""
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        pytest.skip("there is no display")
    request.getfixturevalue("qtbot")
    import napari

    from real_window import User

    viewer = napari.Viewer()
    viewer.window.set_geometry(0, 0, 1366, 768)
    user = User(viewer)
    yield user
    user.dock_widget.shut_down()
    viewer.close()
