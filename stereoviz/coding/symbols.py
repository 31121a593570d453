"""Entropy coding with models made of whole numbers, so that a stream reads alike on every machine."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from math import comb
from typing import Any

import numpy as np
from constriction import stream

# The coder's probabilities are multiples of 2⁻²⁴.
_TOTAL = 2**24
_EVEN_LIMIT = 2**12


def _weighted(weights: Sequence[int]) -> Any:
    """constriction scales the weights to fill the total, and adds 1 to each; here its scale is exactly 1."""
    free, total = _TOTAL - len(weights), sum(weights)
    shares = [weight * free // total for weight in weights]
    shares[0] += free - sum(shares)
    return stream.model.Categorical(np.array(shares, float), perfect=False)


@lru_cache(maxsize=512)
def _split(count: int, evenness: int) -> Any:
    """How many of `count` values lie in the lower half of their range: a beta-binomial, for they cluster."""
    ways = [comb(lower + evenness - 1, lower) for lower in range(count + 1)]
    return _weighted([first * second for first, second in zip(ways, reversed(ways), strict=True)])


class Tally:
    """A model that learns: each symbol coded makes itself likelier."""

    def __init__(self, weights: Sequence[int], gain: int) -> None:
        self.weights, self.gain = list(weights), gain


class Writer:
    def __init__(self) -> None:
        self._symbols: list[tuple[int, Any]] = []

    def even(self, value: int, size: int) -> None:
        """One of `size` equally likely values."""
        if size > _EVEN_LIMIT:
            self.even(value // 64, -(-size // 64))
            self.even(value % 64, 64)
        elif size > 1:
            self._symbols.append((value, stream.model.Uniform(size)))

    def tallied(self, value: int, tally: Tally) -> None:
        self._symbols.append((value, _weighted(tally.weights)))
        tally.weights[value] += tally.gain

    def ascending(self, values: list[int], low: int, high: int, evenness: int) -> None:
        """Sorted values from `low` up to `high`, whose number the reader knows. Their order costs nothing."""
        if len(values) == 1:
            self.even(values[0] - low, high - low)
        elif values and high - low > 1:
            middle = (low + high) // 2
            lower = bisect_left(values, middle)
            self._symbols.append((lower, _split(len(values), evenness)))
            self.ascending(values[:lower], low, middle, evenness)
            self.ascending(values[lower:], middle, high, evenness)

    def finish(self, last: int) -> bytes:
        """`last`, below 2¹⁶, sets the coder's first state, whose bits would be wasted otherwise."""
        coder = stream.stack.AnsCoder(np.array([last + 1], np.uint32))
        for value, distribution in reversed(self._symbols):
            coder.encode_reverse(value, distribution)
        return bytes(coder.get_compressed().astype("<u4").tobytes().rstrip(b"\0"))


class Reader:
    """The mirror of `Writer`. It raises ValueError on bytes that no writer made."""

    def __init__(self, data: bytes) -> None:
        self._coder = stream.stack.AnsCoder(
            np.frombuffer(data + bytes(-len(data) % 4), "<u4").astype(np.uint32)
        )

    def even(self, size: int) -> int:
        if size <= _EVEN_LIMIT:
            return int(self._coder.decode(stream.model.Uniform(size))) if size > 1 else 0
        value = 64 * self.even(-(-size // 64)) + self.even(64)
        if value >= size:
            raise ValueError("a value is out of range")
        return value

    def tallied(self, tally: Tally) -> int:
        value = int(self._coder.decode(_weighted(tally.weights)))
        tally.weights[value] += tally.gain
        return value

    def ascending(self, count: int, low: int, high: int, evenness: int) -> list[int]:
        if count == 1:
            return [low + self.even(high - low)]
        if count == 0 or high - low == 1:
            return [low] * count
        middle, lower = (low + high) // 2, int(self._coder.decode(_split(count, evenness)))
        return self.ascending(lower, low, middle, evenness) + self.ascending(
            count - lower, middle, high, evenness
        )

    def finish(self) -> int:
        rest = self._coder.get_compressed()
        if len(rest) != 1 or not 1 <= rest[0] <= 2**16:
            raise ValueError("the symbols do not end with the bytes")
        return int(rest[0]) - 1
