"""The one thread pool on which all kernels run.

Kernels are serial and release the GIL; numba's own `parallel=True` can abort the process when two
threads call it. Work is cut into chunks that do not depend on the thread count, and BLAS is held to
one thread meanwhile, so results are the same however many threads there are. The exception is
Apple's Accelerate, which threadpoolctl cannot limit.
"""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from queue import SimpleQueue
from typing import Any, TypeVar

from threadpoolctl import OpenBLASController, ThreadpoolController

from stereoviz.errors import require_range

T = TypeVar("T")
U = TypeVar("U")

MAX_THREADS = 256
_THREAD_NAME = "stereoviz-pool"

_lock = threading.Lock()
_threads = min(os.cpu_count() or 1, 16)
_pool: ThreadPoolExecutor | None = None
_blas_users = 0
_blas_limits: dict[bool, Any] = {}


def set_threads(count: int) -> None:
    """Set how many threads later work uses."""
    global _threads
    require_range("The number of threads", count, 1, MAX_THREADS)
    shut_down()
    _threads = count


def thread_count() -> int:
    return _threads


def shut_down() -> None:
    """End the pool's threads once their chunks are done. Later work starts new ones."""
    global _pool
    with _lock:
        pool, _pool = _pool, None
    if pool is not None:
        pool.shutdown()


def chunks(count: int, size: int) -> list[slice]:
    """Slices that cover `count` rows; a single empty one if there are none."""
    return [slice(start, min(start + size, count)) for start in range(0, max(count, 1), size)]


def imap(function: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
    """Apply `function` on the pool, and yield the results in order.

    Only a few items are queued ahead, so jobs share the pool and an abandoned one soon ends.
    """
    if _on_pool():
        # Waiting for the pool from inside it would deadlock.
        yield from map(function, items)
        return
    pending: deque[Future[U]] = deque()
    try:
        for item in items:
            pending.append(submit(partial(function, item)))
            if len(pending) > 3 * _threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


@contextmanager
def running_ahead(items: Iterator[T]) -> Iterator[Iterator[T]]:
    """Advance an iterator on a thread of its own while the block lasts, and give its items or its error.

    Two jobs keep the pool busier than one, since each has steps that only one thread can do.
    """
    if _threads == 1 or _on_pool():
        yield items
        return
    ready: SimpleQueue[tuple[T] | None] = SimpleQueue()
    abandoned = threading.Event()

    def advance() -> None:
        try:
            for item in items:
                ready.put((item,))
                if abandoned.is_set():
                    return
        finally:
            ready.put(None)

    def replayed() -> Iterator[T]:
        for (item,) in iter(ready.get, None):
            yield item
        ended.result()

    thread = ThreadPoolExecutor(1, "stereoviz-ahead")
    ended = thread.submit(advance)
    try:
        yield replayed()
    finally:
        abandoned.set()
        thread.shutdown(wait=False)


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread; the caller's own setting returns when the last user leaves."""
    global _blas_users
    # scipy brings a BLAS of its own, and is imported late.
    with_scipy = "scipy.linalg._fblas" in sys.modules
    with _lock:
        if with_scipy not in _blas_limits:
            with _controlling_blas():
                _blas_limits[with_scipy] = _blas(with_scipy).limit(limits=1)
        _blas_users += 1
    try:
        yield
    finally:
        with _lock:
            _blas_users -= 1
            if _blas_users == 0:
                with _controlling_blas():
                    while _blas_limits:
                        _blas_limits.popitem()[1].restore_original_limits()


@contextmanager
def _controlling_blas() -> Iterator[None]:
    """threadpoolctl heeds only the first thread that set a limit, but any of ours may be next."""
    OpenBLASController.clear_controlling_thread(force=True)
    yield
    OpenBLASController.clear_controlling_thread()


def _on_pool() -> bool:
    return threading.current_thread().name.startswith(_THREAD_NAME)


@cache
def _blas(with_scipy: bool) -> Any:
    """The libraries that are loaded. Finding them is slow, so it is done once without scipy and once with."""
    return ThreadpoolController().select(user_api="blas")


def submit(task: Callable[[], U]) -> Future[U]:
    global _pool
    with _lock:
        if _pool is None:
            _pool = ThreadPoolExecutor(_threads, _THREAD_NAME)
        return _pool.submit(serial_blas()(task))
