"""A claim is a few inequalities, and one rule turns their intervals into a verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from stereoviz.experiments.intervals import Estimate

Verdict = Literal["holds", "does not hold", "unclear"]

RULE = (
    "Each claim is put as one or more inequalities, and each quantity gets a 95% interval. The claim holds "
    "if every interval lies wholly on the claimed side of its bound. It does not hold if any lies wholly on "
    "the other side. Otherwise it is unclear. Where the paper says only “small” or “similar”, the bound is "
    "ours. Intervals are not widened for the number of claims."
)


@dataclass(frozen=True)
class Inequality:
    """`published` is the same quantity from the paper's own numbers, where it gives them."""

    quantity: str
    estimate: Estimate
    relation: Literal["<", ">"]
    bound: float
    published: float | None = None

    @property
    def verdict(self) -> Verdict:
        above, below = self.estimate.low > self.bound, self.estimate.high < self.bound
        if above == below:
            return "unclear"
        return "holds" if above == (self.relation == ">") else "does not hold"


@dataclass(frozen=True)
class Claim:
    """An `added` claim is not the paper's: it asks what the paper leaves open."""

    statement: str
    inequalities: Sequence[Inequality]
    added: bool = False

    @property
    def verdict(self) -> Verdict:
        verdicts = {inequality.verdict for inequality in self.inequalities}
        if "does not hold" in verdicts:
            return "does not hold"
        return "holds" if verdicts == {"holds"} else "unclear"
