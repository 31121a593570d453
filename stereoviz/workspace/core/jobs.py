"""Each job runs on a thread of its own, and its records wait there until the workspace collects them."""

import ctypes
import platform
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from stereoviz import parallel
from stereoviz.progress import Job, Progress

# LLVM recurses deeply while numba compiles, and macOS gives a thread only 512 kB.
_STACK_BYTES = 16 * 2**20
_M_ARENA_MAX, _MAX_HEAPS = -8, 2
_GLIBC = ctypes.CDLL(None) if platform.system() == "Linux" and platform.libc_ver()[0] == "glibc" else None
_LONG_JOB_SECONDS = 0.3


def share_heaps() -> None:
    """Limit glibc's per-thread heaps.

    Each keeps the memory that it has freed, which adds up over many jobs.
    """
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, _MAX_HEAPS)


class JobThread:
    """Runs `make_job()`. No method but `join` waits, and a paused or paced job is cancelled at once."""

    def __init__(
        self, kind: str, make_job: Callable[[], Job[Any]], allowed: int | None = None, pace: float = 0.0
    ) -> None:
        self.error: Exception | None = None
        self.ended = False
        self._records: deque[Progress[Any]] = deque()
        self._gate = threading.Condition()
        self._cancelled = False
        self._allowed = allowed
        self._pace = pace
        # Not a daemon: a thread that is inside a kernel when Python ends can crash it.
        self._thread = threading.Thread(target=self._run, args=(make_job,), name=f"stereoviz-{kind}")

    def begin(self) -> None:
        """Start the thread, unless it has been started."""
        if self._thread.ident is None:
            usual = threading.stack_size(_STACK_BYTES)
            self._thread.start()
            threading.stack_size(usual)

    @property
    def paused(self) -> bool:
        return self._allowed == 0

    def allow(self, values: int | None) -> None:
        """Pause after this many more records that hold a value: 0 pauses, 1 steps, and None runs freely."""
        with self._gate:
            self._allowed = values
            self._gate.notify()

    def set_pace(self, seconds: float) -> None:
        """Wait this long after each record that holds a value."""
        with self._gate:
            self._pace = seconds
            self._gate.notify()

    def cancel(self) -> None:
        with self._gate:
            self._cancelled = True
            self._gate.notify()

    def take_records(self) -> list[Progress[Any]]:
        return [self._records.popleft() for _ in range(len(self._records))]

    def join(self, seconds: float | None = None) -> bool:
        """Wait for the thread, and return whether it has ended."""
        if self._thread.is_alive():
            self._thread.join(seconds)
        return not self._thread.is_alive()

    def _run(self, make_job: Callable[[], Job[Any]]) -> None:
        started = time.monotonic()
        try:
            # BLAS's own threads would wait for cores that the pool and the window are using.
            with parallel.serial_blas():
                for record in make_job():
                    if not self._hand_over(record):
                        break
        except Exception as error:
            self.error = error
        finally:
            self.ended = True
        # Unless it is asked, glibc keeps the freed pages that lie between those still in use.
        if _GLIBC and time.monotonic() - started > _LONG_JOB_SECONDS:
            _GLIBC.malloc_trim(0)

    def _hand_over(self, record: Progress[Any]) -> bool:
        """Queue a record once it is allowed, and return whether to continue."""
        with self._gate:
            self._gate.wait_for(lambda: self._cancelled or not self.paused)
            self._records.append(record)
            if record.value is not None and not self._cancelled:
                if self._allowed:
                    self._allowed -= 1
                elif self._pace:
                    self._gate.wait(self._pace)
            return not self._cancelled
