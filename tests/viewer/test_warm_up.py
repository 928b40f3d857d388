"""The kernels are compiled ahead once, and a fit that must wait for them says so."""

import sys
import threading
from unittest.mock import Mock

import numba

from napari_truemark.warm_up import background


def test_one_rehearsal_is_started_for_an_installation_and_ends_with_the_window(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(background, "user_cache_path", lambda _: tmp_path)
    monkeypatch.setattr(background.subprocess, "Popen", start := Mock())

    def open_and_close():
        warm_up = background.WarmUp()
        warm_up.start()
        warm_up.stop()
        return start.call_count

    assert open_and_close() == 1
    assert start.call_args.args[0][0] == sys.executable and start.return_value.kill.called
    background.record_warm_cache()
    assert open_and_close() == 1
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "another"))
    assert open_and_close() == 2


def test_unseen_work_that_waits_for_a_kernel_says_so(user):
    def fresh_kernel():
        return 1

    fresh_kernel.__module__, seen = "aam.kernels", threading.Event()
    user.workspace.warm_up.start()
    footer = user.dock_widget.footer
    user.workspace.run("", lambda _: (numba.njit(fresh_kernel)(), seen.wait(60)), Mock())
    user.wait(until=footer.task.native.isVisible)
    said = footer.task.value
    seen.set()
    assert "Preparing the fitters" in said
