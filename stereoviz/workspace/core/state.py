"""The frozen state of a workspace, in parts: each feature defines a frozen record of its own.

    @dataclass(frozen=True, eq=False)
    class Probe:
        ray: Array | None = None

`state[Probe]` reads the part, which starts as `Probe()`; `workspace.update(Probe, ray=ray)` changes it.
"""

import weakref
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar

import numpy as np

T = TypeVar("T")

_INITIAL: dict[type, Any] = {}


@dataclass(frozen=True, eq=False)
class State:
    parts: Mapping[type, Any] = field(default_factory=dict)

    def __getitem__(self, kind: type[T]) -> T:
        if kind not in _INITIAL:
            _INITIAL[kind] = kind()
        return self.parts.get(kind, _INITIAL[kind])

    def with_parts(self, *parts: object) -> "State":
        """Of two parts of one kind, the later is used."""
        return State({**self.parts, **{type(part): part for part in parts}})


Selector: TypeAlias = Callable[[State], T]


def same(first: object, second: object) -> bool:
    """Whether a selected value is unchanged. Arrays are compared by identity, tuples item by item."""
    if first is second:
        return True
    if isinstance(first, np.ndarray) or isinstance(second, np.ndarray):
        return False
    if isinstance(first, tuple) and isinstance(second, tuple):
        return len(first) == len(second) and all(map(same, first, second))
    return first == second


def derived(*inputs: Selector[Any]) -> Callable[[Callable[..., T]], Selector[T]]:
    """Turn a function of the `inputs` into a selector, which returns the same object until they change."""

    def decorate(compute: Callable[..., T]) -> Selector[T]:
        last: tuple[tuple[Any, ...], T] | None = None
        # Many widgets query the same state. The reference is weak, because a state keeps the photographs
        # alive.
        asked: weakref.ref[State] | None = None

        def select(state: State) -> T:
            nonlocal last, asked
            if last is not None and asked is not None and asked() is state:
                return last[1]
            arguments = tuple(read(state) for read in inputs)
            if last is None or not same(last[0], arguments):
                last = arguments, compute(*arguments)
            asked = weakref.ref(state)
            return last[1]

        return select

    return decorate
