"""Starting the rehearsal when it is needed, and knowing when a fit has to wait all the same."""

import hashlib
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

import aam

_BETWEEN_KERNELS_SECONDS = 2


class WarmUp:
    """Fills numba's cache on disk from another process, once for each installation."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._listener: Any = None
        self._lock, self._stopped = threading.Lock(), False
        self._depth, self._compiled_at = 0, -float("inf")

    @property
    def compiling(self) -> bool:
        """Whether work in this process is waiting for a kernel to be compiled."""
        return self._depth > 0 or time.monotonic() < self._compiled_at + _BETWEEN_KERNELS_SECONDS

    def start(self) -> None:
        """Not on the window's thread, as it imports numba."""
        from napari_truemark.warm_up.listener import CompileListener

        is_wanted = _cache_is_cold()
        with self._lock:
            if not self._stopped and self._listener is None:
                self._listener = CompileListener(self._count)
                self._process = _start_rehearsal() if is_wanted else None

    def stop(self) -> None:
        """For good. What has been compiled so far is kept."""
        self._stopped = True
        self._end_rehearsal()
        if self._listener is not None:
            self._listener.close()
            self._listener = None

    def _count(self, step: int) -> None:
        # Two processes would only compile the same kernels, and write the same files.
        self._end_rehearsal()
        self._depth, self._compiled_at = max(self._depth + step, 0), time.monotonic()

    def _end_rehearsal(self) -> None:
        with self._lock:
            process, self._process = self._process, None
        if process is not None:
            process.kill()
            process.wait()


def record_warm_cache() -> None:
    """Note that this installation's kernels are compiled."""
    _record_file().write_text(_installation(), encoding="ascii")


def _cache_is_cold() -> bool:
    """And can be warmed: with nowhere to note that, every window would try again."""
    record = _record_file()
    with suppress(OSError):
        record.parent.mkdir(parents=True, exist_ok=True)
        record.touch()
        return record.read_bytes() != _installation().encode()
    return False


def _record_file() -> Path:
    return user_cache_path("truemark") / "kernels"


def _installation() -> str:
    """Changes whenever numba would compile afresh."""
    sources = [(x, x.stat().st_mtime) for x in sorted(Path(aam.__file__).parent.rglob("*.py"))]
    facts = sys.version, version("numba"), os.environ.get("NUMBA_CACHE_DIR"), sources
    return hashlib.sha256(ascii(facts).encode()).hexdigest()


def _start_rehearsal() -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        # -P, or a folder called `annotate` where the user happens to be would be imported.
        [sys.executable, "-P", "-m", "napari_truemark.warm_up.rehearsal"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"OMP_NUM_THREADS": "1"},
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
