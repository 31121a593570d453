"""Running a job from Python, with its warnings and notices sent to `warnings` and `logging`."""

import logging
import warnings
from typing import TypeVar

from stereoviz.progress import Job

T = TypeVar("T")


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
