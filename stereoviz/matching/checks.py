"""A measured value and its limit. Patch placement and verification are lists of such checks."""

from dataclasses import dataclass
from typing import Any

from stereoviz.records import Rows


@dataclass(frozen=True, eq=False)
class Check(Rows):
    """One test, with a scalar or an array of values. `value` is NaN where an earlier test had decided."""

    name: str
    value: Any
    limit: Any
    at_most: bool = False

    @property
    def failed(self) -> Any:
        return self.value > self.limit if self.at_most else self.value < self.limit
