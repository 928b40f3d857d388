"""Long work, kept off the window's thread, with progress and a way to cancel."""

import gc
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from psygnal import Signal
from qtpy.QtCore import QTimer

from aam.progress import Progress

# A repaint takes the GIL back hundreds of times, and a busy thread makes it wait this long each.
_SWITCH_SECONDS = 0.0002


class CancelledError(Exception):
    """Raised inside work that the user has cancelled, at its next report of progress."""


@dataclass(eq=False)
class Job:
    """One piece of background work."""

    title: str
    """Empty for work that the user need not see."""
    done: Callable[[Any], object]
    step: tuple[str, int, int] = ("", 0, 0)
    cancelled: bool = False
    reports_if_cancelled: bool = False
    future: Future[Any] = field(init=False)

    def report(self, task: str, done: int, total: int) -> None:
        """The work's `Progress`."""
        if self.cancelled:
            raise CancelledError
        self.step = task, done, total

    def deliver(self) -> None:
        """Hand on the result, or raise the work's error, on the window's thread."""
        self.done(self.future.result())

    def cancel(self) -> None:
        """Stop the work at its next report, and drop its result."""
        self.cancelled = True
        self.future.cancel()


class Jobs:
    """The running jobs. `ticked` is emitted often while there are any."""

    ticked = Signal()

    def __init__(self, attempt: Callable[[Callable[[], object]], object]) -> None:
        self.running: list[Job] = []
        self._attempt = attempt
        self._usual_switch_seconds = sys.getswitchinterval()
        self._pool = ThreadPoolExecutor(4)
        self._timer = QTimer()
        self._timer.setInterval(15)
        self._timer.timeout.connect(self._collect)
        # Work that makes many objects sets off full collections, which stop every thread for a
        # quarter of a second if they go through all of napari's own objects too.
        gc.freeze()

    def start(
        self, title: str, work: Callable[[Progress], Any], done: Callable[[Any], object]
    ) -> Job:
        """Do `work` on another thread, then call `done` with its result on this one."""
        job = Job(title, done)
        job.future = self._pool.submit(work, job.report)
        self.running.append(job)
        self._timer.start()
        sys.setswitchinterval(_SWITCH_SECONDS)
        return job

    def cancel_all(self) -> None:
        """Cancel every job, seen or unseen."""
        for job in self.running:
            job.cancel()

    def close(self) -> None:
        """For good: the widgets that results would go to are about to be destroyed."""
        self.cancel_all()
        self.running.clear()
        gc.unfreeze()
        self._stop_polling()

    def _stop_polling(self) -> None:
        self._timer.stop()
        sys.setswitchinterval(self._usual_switch_seconds)

    def _collect(self) -> None:
        while job := next((job for job in self.running if job.future.done()), None):
            self.running.remove(job)
            if not job.cancelled or (job.reports_if_cancelled and not job.future.cancelled()):
                self._attempt(job.deliver)
        if not self.running:
            self._stop_polling()
        self.ticked.emit()
