"""Claims that one group of dictionaries beats another."""

from collections.abc import Iterable

from stereoviz.experiments.claims import Inequality
from stereoviz.experiments.curve_plots import HEADLINES, headline
from stereoviz.experiments.intervals import difference
from stereoviz.experiments.study import Study


def against(study: Study, kind: str, source: str, rhos: Iterable[int], rival: str) -> list[Inequality]:
    """At each ρ, the scales from `source` give more pairs of that kind than `rival`, or leave less energy."""
    lines, other = [study.lines[f"{source} {rho}"] for rho in rhos], study.lines[rival]
    return [
        Inequality(
            f"{HEADLINES[kind]}: {line.label} minus {other.label}",
            difference(headline(line.curves, kind), headline(other.curves, kind)),
            "<" if kind == "energy" else ">",
            0,
        )
        for line in lines
        if getattr(line.curves, kind) is not None
    ]
