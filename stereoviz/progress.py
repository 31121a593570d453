"""Long jobs are generators of `Progress` records; stopping one is ceasing to iterate."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeAlias, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Progress(Generic[T]):
    """How far a job is. `value`, where present, is the result so far; the last record has all of it.

    `notice` tells the user of something that was decided for them, and `warning` of something that
    looks wrong. Each is said once, in whole sentences.
    """

    fraction: float
    stage: str
    value: T | None = None
    notice: str | None = None
    warning: str | None = None


Job: TypeAlias = Iterator[Progress[T]]


def finish(job: Iterable[Progress[T]]) -> T:
    """Run a job to its end and return its result."""
    value = deque(job, maxlen=1)[0].value
    assert value is not None, "a job's last record holds its result"
    return value


def as_part(
    job: Iterable[Progress[T]], start: float, end: float, stage: str | None = None
) -> Generator[Progress[Any], None, T]:
    """Run a job as the span [start, end] of a larger one: `result = yield from as_part(...)`."""
    value = None
    for record in job:
        value = record.value
        fraction = start + (end - start) * record.fraction
        yield replace(record, fraction=fraction, stage=stage or record.stage, value=None)
    assert value is not None, "a job's last record holds its result"
    return value
