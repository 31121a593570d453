"""Where the independent parts of a large job run: in this process, or on a Dask cluster."""

import logging
import pkgutil
import re
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, Protocol, TypeVar

from stereoviz import __version__
from stereoviz.errors import InputError

T = TypeVar("T")
U = TypeVar("U")

CONNECT_SECONDS = 5
WORKER_SECONDS = 20
POLL_SECONDS = 1.0
# The subfolder of an output folder that keeps what was done before a cluster failed.
UNFINISHED = "unfinished"
# A function of the standard library, which a process without stereoviz can unpickle too.
_VERSION_QUERY = (pkgutil.resolve_name, "stereoviz:__version__")
# Enough to keep workers busy behind a slow item, and few enough to bound the results that wait.
_AHEAD_PER_THREAD = 4
_ADDRESS = re.compile(r"((tcp|tls)://)?(\[[0-9a-fA-F:]+\]|[\w.-]+):\d{1,5}")


class ClusterError(InputError):
    """The cluster cannot go on. Whoever holds finished results saves them, and says where."""


class Executor(Protocol):
    def map(self, function: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
        """The results in order. The function, the items and the results must be picklable."""


class LocalExecutor:
    """One item at a time, as each spreads its own work over the thread pool."""

    def map(self, function: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
        return map(function, items)


class _DaskExecutor:
    """The scheduler gives the items of a worker that dies to the others.

    Dask itself waits for ever if there is none, or if they cannot import a task, so they are watched here.
    """

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self._checked: set[str] = set()

    def map(self, function: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
        pending: deque[Any] = deque()
        try:
            for item in items:
                with self._reporting_losses():
                    threads = self._usable_threads()
                    # Bound to its function, an item is not taken apart by Dask in search of tasks.
                    pending.append(self._client.submit(partial(function, item), pure=False))
                # Results are taken as soon as they are due, since one that a worker holds is lost with it.
                while pending and (pending[0].done() or len(pending) > _AHEAD_PER_THREAD * threads):
                    yield self._result(pending.popleft())
            while pending:
                yield self._result(pending.popleft())
        finally:
            # Dask drops a task once nothing refers to it.
            pending.clear()

    def check(self) -> None:
        """The scheduler unpickles each task, so it needs stereoviz as the workers do."""
        with self._reporting_losses():
            try:
                found = self._client.run_on_scheduler(*_VERSION_QUERY)
            except (ImportError, AttributeError) as error:
                found = error
            _require_same_version(f"The Dask scheduler at {self._address}", found)
            self._usable_threads()

    def _result(self, future: Any) -> Any:
        patience = POLL_SECONDS
        with self._reporting_losses():
            while True:
                with suppress(TimeoutError):
                    return future.result(patience)
                if future.status == "error":
                    return future.result()
                # A large result needs time to arrive.
                patience = 2 * patience if future.status == "finished" else POLL_SECONDS
                self._usable_threads()

    def _usable_threads(self) -> int:
        """Wait for a worker if there is none, as one may be restarting, and check those that are new."""
        deadline = time.monotonic() + WORKER_SECONDS
        while not (threads := self._client.nthreads()):
            if time.monotonic() > deadline:
                state = "has lost its last worker" if self._checked else "has no workers"
                raise ClusterError(
                    f"The Dask scheduler at {self._address} {state}. "
                    f"Start one with 'dask worker {self._address}', and try again."
                )
            time.sleep(POLL_SECONDS / 4)
        if new := sorted(threads.keys() - self._checked):
            for worker, found in self._client.run(*_VERSION_QUERY, workers=new, on_error="return").items():
                # A worker that cannot be reached has just died, and the scheduler will drop it.
                if not isinstance(found, OSError):
                    _require_same_version(f"The Dask worker at {worker}", found)
                    self._checked.add(worker)
        return sum(threads.values())

    @contextmanager
    def _reporting_losses(self) -> Iterator[None]:
        from distributed import KilledWorker
        from distributed.client import ClosedClientError, FutureCancelledError
        from distributed.comm import CommClosedError

        try:
            yield
        except KilledWorker as error:
            raise ClusterError(
                f"One task ended every worker of {self._address} that tried it. Give the workers more memory."
            ) from error
        except Exception as error:
            lost = ClosedClientError | FutureCancelledError | CommClosedError | ConnectionError
            # A request that was under way when the client closed can fail with any error.
            if isinstance(error, lost) or self._client.status != "running":
                raise ClusterError(
                    f"The Dask scheduler at {self._address} was lost. Start it and try again."
                ) from error
            raise


def _require_same_version(who: str, found: str | Exception) -> None:
    if found != __version__:
        fault = f"has stereoviz {found}" if isinstance(found, str) else f"cannot import stereoviz ({found})"
        raise ClusterError(f"{who} {fault}. Install stereoviz {__version__} there, and restart it.")


@contextmanager
def open_executor(scheduler: str | None) -> Iterator[Executor]:
    """The local executor, or the cluster whose Dask scheduler is at that address, which is checked first."""
    if scheduler is None:
        yield LocalExecutor()
        return
    with _connect(scheduler.strip()) as client:
        cluster = _DaskExecutor(client, scheduler.strip())
        cluster.check()
        yield cluster


def _connect(address: str) -> Any:
    if not _ADDRESS.fullmatch(address) or int(address.rpartition(":")[2]) >= 2**16:
        raise InputError(f"The scheduler {address!r} is not an address. Give one such as tcp://HOST:8786.")
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            "A scheduler needs Dask, which is not installed. Add it with: pip install 'dask[distributed]'."
        ) from error
    # Dask logs a traceback for each fault that it also raises.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, TypeError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Start one with 'dask scheduler', or check the address."
        ) from error
