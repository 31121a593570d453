"""Frozen records of arrays, which index and join like one array."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

# The metadata of a field that workspaces do not store, as it follows from their inputs.
NOT_STORED = {"stored": False}


@dataclass(frozen=True, eq=False)
class Rows:
    """A record whose arrays, and nested `Rows`, share their first axis. Other fields hold for all rows."""

    def _columns(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, np.ndarray | Rows)}

    def __len__(self) -> int:
        return len(next(iter(self._columns().values())))

    def __getitem__(self, index: Any) -> Self:
        return replace(self, **{name: column[index] for name, column in self._columns().items()})

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """Join one or more records, row after row."""
        joined: dict[str, Any] = {}
        for name, first in parts[0]._columns().items():
            join: Any = type(first).concatenate if isinstance(first, Rows) else np.concatenate
            joined[name] = join([getattr(part, name) for part in parts])
        return replace(parts[0], **joined)
