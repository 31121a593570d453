"""Testing a claim: confidence intervals, the inequalities that they are compared with, and the verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import stdtrit

from stereoviz.records import Array

ClaimVerdict = Literal["holds", "does not hold", "unclear"]

VERDICT_RULE = (
    "Each claim is stated as one or more inequalities, and each quantity has a 95% confidence interval. The "
    "claim holds if every interval lies entirely on the claimed side of its bound. It does not hold if any "
    "lies entirely on the other side. Otherwise it is unclear. Where the paper says only “small” or "
    "“similar”, we chose the bound. Intervals are not corrected for multiple comparisons."
)


class Estimate(NamedTuple):
    """A mean, and the ends of its 95% confidence interval from Student's t distribution."""

    mean: float
    low: float
    high: float

    def text(self, digits: int = 2) -> str:
        mean, low, high = (f"{value:.{digits}f}".replace("-", "−").replace("inf", "∞") for value in self)
        return "no data" if np.isnan(self.mean) else f"{mean} [{low}, {high}]"


def mean_interval(samples: Array) -> Estimate:
    """The mean of independent samples, such as one per random seed, with its 95% interval."""
    return _estimate(samples.mean() if len(samples) else np.nan, [samples])


def crossed_interval(values: Array) -> Estimate:
    """The mean of (dictionaries, patches), where both are random samples. A single dictionary is fixed."""
    return _estimate(values.mean(), [values.mean(axis=0), *_between_rows(values)])


def difference_interval(first: Array, second: Array) -> Estimate:
    """The difference between two independent groups of dictionaries on the same patches."""
    differences = first.mean(axis=0) - second.mean(axis=0)
    return _estimate(differences.mean(), [differences, *_between_rows(first), *_between_rows(second)])


def _between_rows(values: Array) -> list[Array]:
    return [values.mean(axis=1)] if len(values) > 1 else []


def _estimate(mean: float, sources: Sequence[Array]) -> Estimate:
    """The variances of the sources' means add; Welch and Satterthwaite give the degrees of freedom."""
    counts, half_width = np.array([len(source) for source in sources]), np.inf
    if counts.min() > 1:
        variances = np.array([source.var(ddof=1) for source in sources], float) / counts + 1e-30
        degrees_of_freedom = variances.sum() ** 2 / (variances**2 / (counts - 1)).sum()
        half_width = stdtrit(degrees_of_freedom, 0.975) * np.sqrt(variances.sum())
    return Estimate(float(mean), float(mean - half_width), float(mean + half_width))


@dataclass(frozen=True)
class Inequality:
    """`published` is the same quantity from the paper's own numbers, where it gives them."""

    quantity: str
    estimate: Estimate
    relation: Literal["<", ">"]
    bound: float
    published: float | None = None

    @property
    def verdict(self) -> ClaimVerdict:
        above, below = self.estimate.low > self.bound, self.estimate.high < self.bound
        if above == below:
            return "unclear"
        return "holds" if above == (self.relation == ">") else "does not hold"


@dataclass(frozen=True)
class Claim:
    """An `additional` claim is not made by the paper; it tests a question that the paper leaves open."""

    statement: str
    inequalities: Sequence[Inequality]
    additional: bool = False

    @property
    def verdict(self) -> ClaimVerdict:
        verdicts = {inequality.verdict for inequality in self.inequalities}
        if "does not hold" in verdicts:
            return "does not hold"
        return "holds" if verdicts == {"holds"} else "unclear"
