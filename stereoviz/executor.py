"""Where the independent parts of a large job run: in this process, or on a Dask cluster."""

import logging
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Protocol, TypeVar

from stereoviz.errors import InputError

T = TypeVar("T")
U = TypeVar("U")

CONNECT_SECONDS = 5
WORKER_SECONDS = 20
# Enough to keep workers busy behind a slow item, and few enough to bound the results that wait.
_AHEAD_PER_THREAD = 4
_ADDRESS = re.compile(r"((tcp|tls)://)?(\[[0-9a-fA-F:]+\]|[\w.-]+):\d{1,5}")


class Executor(Protocol):
    def map(self, function: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
        """The results in order. The function, the items and the results must be picklable."""


class LocalExecutor:
    """One item at a time, as each spreads its own work over the thread pool."""

    def map(self, function: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
        return map(function, items)


class _DaskExecutor:
    """The scheduler gives the items of a worker that dies to the others."""

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address

    def map(self, function: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
        from distributed import KilledWorker
        from distributed.client import ClosedClientError, FutureCancelledError

        pending: deque[Any] = deque()
        try:
            for item in items:
                # Bound to its function, an item is not taken apart by Dask in search of tasks.
                pending.append(self._client.submit(partial(function, item), pure=False))
                if len(pending) > _AHEAD_PER_THREAD * sum(self._client.nthreads().values()):
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        except KilledWorker as error:
            raise InputError(
                f"One task ended every worker of {self._address} that tried it. Give the workers more memory."
            ) from error
        except (ClosedClientError, FutureCancelledError, ConnectionError) as error:
            raise InputError(
                f"The Dask scheduler at {self._address} was lost. Start it and try again."
            ) from error
        finally:
            # Dask drops a task once nothing refers to it.
            pending.clear()


@contextmanager
def open_executor(scheduler: str | None) -> Iterator[Executor]:
    """The local executor, or the cluster whose Dask scheduler is at that address."""
    if scheduler is None:
        yield LocalExecutor()
        return
    with _connect(scheduler.strip()) as client:
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError as error:
            raise InputError(
                f"The Dask scheduler at {scheduler} has no workers. Start one with 'dask worker {scheduler}'."
            ) from error
        yield _DaskExecutor(client, scheduler)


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
