"""The warnings that several jobs share, and sending a job's messages to `warnings` and `logging`."""

import logging
import warnings
from typing import TypeVar

from stereoviz.progress import Job
from stereoviz.sphere.pair import StereoPair

T = TypeVar("T")

# In images enlarged more than this, a window holds under three of their pixels a side.
_MAX_ENLARGED = 4


def finish_with_warnings(job: Job[T]) -> T:
    """Call this straight from an `sv.` function, so that a warning points at the user's line."""
    value = None
    for record in job:
        value = record.value
        if record.notice:
            logging.getLogger("stereoviz").info(record.notice)
        if record.warning:
            warnings.warn(record.warning, stacklevel=3)
    assert value is not None, "a job's last record holds its result"
    return value


def enlargement_warning(pair: StereoPair, rows: int, effect: str) -> str | None:
    own_rows = min(pair.left.image.rows, pair.right.image.rows)
    if rows <= _MAX_ENLARGED * own_rows:
        return None
    return (
        f"One of {pair.names} has only {own_rows} rows, so at {rows} rows {effect}. "
        "Use larger images, or fewer rows."
    )


def no_parallax_warning(pair: StereoPair) -> str:
    return (
        f"The pose has a translation, but {pair.names} show no parallax, so nothing has a depth. "
        "Check that they were taken from different places."
    )
