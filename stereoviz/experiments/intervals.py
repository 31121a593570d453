"""Means with 95% intervals, from Student's t."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from stereoviz.records import Array


class Estimate(NamedTuple):
    mean: float
    low: float
    high: float

    def text(self, digits: int = 2) -> str:
        mean, low, high = (f"{value:.{digits}f}".replace("-", "−").replace("inf", "∞") for value in self)
        return "no data" if np.isnan(self.mean) else f"{mean} [{low}, {high}]"


def mean_of(samples: Array) -> Estimate:
    """From independent samples, such as one for each seed."""
    return _estimate(samples.mean() if len(samples) else np.nan, [samples])


def crossed(values: Array) -> Estimate:
    """From (dictionaries, patches), both of them drawn at random. A lone dictionary is taken as given."""
    return _estimate(values.mean(), [values.mean(axis=0), *_between_rows(values)])


def difference(first: Array, second: Array) -> Estimate:
    """Between two unrelated groups of dictionaries on the same patches, each as for `crossed`."""
    gaps = first.mean(axis=0) - second.mean(axis=0)
    return _estimate(gaps.mean(), [gaps, *_between_rows(first), *_between_rows(second)])


def _between_rows(values: Array) -> list[Array]:
    return [values.mean(axis=1)] if len(values) > 1 else []


def _estimate(mean: float, sources: Sequence[Array]) -> Estimate:
    """The variances of the sources' means add; Welch and Satterthwaite give the degrees of freedom."""
    counts, half = np.array([len(source) for source in sources]), np.inf
    if counts.min() > 1:
        variances = np.array([source.var(ddof=1) for source in sources], float) / counts + 1e-30
        freedom = variances.sum() ** 2 / (variances**2 / (counts - 1)).sum()
        half = stdtrit(freedom, 0.975) * np.sqrt(variances.sum())
    return Estimate(float(mean), float(mean - half), float(mean + half))
