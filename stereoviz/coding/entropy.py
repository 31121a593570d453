"""rANS entropy coding with integer models, so that a stream is parsed identically on every machine."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.util import find_spec
from math import comb
from typing import Any

import numpy as np

from stereoviz.errors import InputError

# The coder's probabilities are multiples of 2⁻²⁴.
_TOTAL = 2**24
_MAX_UNIFORM_SIZE = 2**12

NO_CODER = (
    "The coder needs the package constriction, which is not installed. Try 'pip install constriction'. "
    "If it has no build for this machine, use Python 3.14 or earlier on x86-64 or on a Mac."
)


def has_coder() -> bool:
    return find_spec("constriction") is not None


def require_coder() -> None:
    if not has_coder():
        raise InputError(NO_CODER)


@cache
def _ans() -> Any:
    """Imported on first use, so that all else works where constriction has no wheels."""
    require_coder()
    from constriction import stream

    return stream


def _categorical(weights: Sequence[int]) -> Any:
    """constriction scales the weights to fill the total, and adds 1 to each; here its scale is exactly 1."""
    free, total = _TOTAL - len(weights), sum(weights)
    widths = [weight * free // total for weight in weights]
    widths[0] += free - sum(widths)
    return _ans().model.Categorical(np.array(widths, float), perfect=False)


@lru_cache(maxsize=512)
def _beta_binomial(count: int, concentration: int) -> Any:
    """Models how many of `count` values, which tend to cluster, lie in the lower half of their range."""
    ways = [comb(lower + concentration - 1, lower) for lower in range(count + 1)]
    return _categorical([first * second for first, second in zip(ways, reversed(ways), strict=True)])


class AdaptiveModel:
    """A categorical model in which coding a symbol adds `increment` to its weight."""

    def __init__(self, weights: Sequence[int], increment: int) -> None:
        self.weights, self.increment = list(weights), increment


class SymbolWriter:
    def __init__(self) -> None:
        self._symbols: list[tuple[int, Any]] = []

    def uniform(self, value: int, size: int) -> None:
        """Write one of `size` equally likely values."""
        if size > _MAX_UNIFORM_SIZE:
            self.uniform(value // 64, -(-size // 64))
            self.uniform(value % 64, 64)
        elif size > 1:
            self._symbols.append((value, _ans().model.Uniform(size)))

    def adaptive(self, value: int, model: AdaptiveModel) -> None:
        self._symbols.append((value, _categorical(model.weights)))
        model.weights[value] += model.increment

    def sorted_values(self, values: list[int], low: int, high: int, concentration: int) -> None:
        """Write sorted values in [`low`, `high`) by bisection. The reader must know their number."""
        if len(values) == 1:
            self.uniform(values[0] - low, high - low)
        elif values and high - low > 1:
            middle = (low + high) // 2
            lower = bisect_left(values, middle)
            self._symbols.append((lower, _beta_binomial(len(values), concentration)))
            self.sorted_values(values[:lower], low, middle, concentration)
            self.sorted_values(values[lower:], middle, high, concentration)

    def finish(self, last: int) -> bytes:
        """`last`, below 2¹⁶, is stored in the coder's initial state, whose bits are otherwise wasted."""
        coder = _ans().stack.AnsCoder(np.array([last + 1], np.uint32))
        for value, distribution in reversed(self._symbols):
            coder.encode_reverse(value, distribution)
        return bytes(coder.get_compressed().astype("<u4").tobytes().rstrip(b"\0"))


class SymbolReader:
    """The inverse of `SymbolWriter`. It raises ValueError on bytes that no writer could have produced."""

    def __init__(self, data: bytes) -> None:
        self._coder = _ans().stack.AnsCoder(
            np.frombuffer(data + bytes(-len(data) % 4), "<u4").astype(np.uint32)
        )

    def uniform(self, size: int) -> int:
        if size <= _MAX_UNIFORM_SIZE:
            return int(self._coder.decode(_ans().model.Uniform(size))) if size > 1 else 0
        value = 64 * self.uniform(-(-size // 64)) + self.uniform(64)
        if value >= size:
            raise ValueError("a value is out of range")
        return value

    def adaptive(self, model: AdaptiveModel) -> int:
        value = int(self._coder.decode(_categorical(model.weights)))
        model.weights[value] += model.increment
        return value

    def sorted_values(self, count: int, low: int, high: int, concentration: int) -> list[int]:
        if count == 1:
            return [low + self.uniform(high - low)]
        if count == 0 or high - low == 1:
            return [low] * count
        middle, lower = (low + high) // 2, int(self._coder.decode(_beta_binomial(count, concentration)))
        return self.sorted_values(lower, low, middle, concentration) + self.sorted_values(
            count - lower, middle, high, concentration
        )

    def finish(self) -> int:
        rest = self._coder.get_compressed()
        if len(rest) != 1 or not 1 <= rest[0] <= 2**16:
            raise ValueError("the symbols do not end with the bytes")
        return int(rest[0]) - 1
