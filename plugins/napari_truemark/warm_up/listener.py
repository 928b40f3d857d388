"""Hearing from numba when it compiles one of our kernels, which it does not find in its cache."""

from collections.abc import Callable

from numba.core import event

_KIND = "numba:compile"


class CompileListener(event.Listener):
    """Calls `heard` with 1 as a kernel is begun and with -1 as it is done, until it is closed."""

    def __init__(self, heard: Callable[[int], object]) -> None:
        self._heard = heard
        event.register(_KIND, self)

    def close(self) -> None:
        """Stop listening."""
        event.unregister(_KIND, self)

    def on_start(self, started: event.Event) -> None:
        """Called by numba, on the thread that compiles."""
        self._pass_on(started, 1)

    def on_end(self, ended: event.Event) -> None:
        """Likewise."""
        self._pass_on(ended, -1)

    def _pass_on(self, compiling: event.Event, step: int) -> None:
        if compiling.data["dispatcher"].py_func.__module__.startswith("aam."):
            self._heard(step)
