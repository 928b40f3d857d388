import os
import sys

import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Windows on one display take the keyboard from each other, so one worker has them all."""
    for item in items:
        if "user" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("window"))


@pytest.fixture(scope="session")
def _window(request, tmp_path_factory):
    """One for all the tests, as napari takes seconds to make a window and to take it apart."""
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        pytest.skip("there is no display")
    request.getfixturevalue("qapp")
    import napari

    from real_window import User, private_settings

    with private_settings(tmp_path_factory.mktemp("settings")):
        viewer = napari.Viewer()
        viewer.window.set_geometry(0, 0, 1366, 768)
        user = User(viewer)
        yield user
        user.dock_widget.shut_down()
        viewer.close()


@pytest.fixture
def user(_window, qtbot):
    """Someone at a real 1366 x 768 window, which shows the start page."""
    from napari_truemark.preferences import preferences_file

    yield _window
    preferences_file().unlink(missing_ok=True)
    _window.start_afresh()
