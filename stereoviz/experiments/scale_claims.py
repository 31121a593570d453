"""Claims about the learned scales, which can be put to the paper's Table I as well."""

from collections.abc import Callable, Mapping
from typing import Literal

import numpy as np

from stereoviz.experiments import published
from stereoviz.experiments.claims import Inequality
from stereoviz.experiments.intervals import mean_of
from stereoviz.experiments.study import Study
from stereoviz.records import Array


def on_scales(
    study: Study,
    quantity: str,
    measure: Callable[[Array], Array],
    rho: int,
    relation: Literal["<", ">"],
    bound: float,
    over: int | None = None,
) -> Inequality:
    """`measure` takes (seeds, sides, scales, 2) to a value for each seed; with `over`, a ratio of two ρ."""

    def values(scales: Mapping[int, Array]) -> Array:
        return measure(scales[rho]) / (1 if over is None else measure(scales[over]))

    ours = values({rho: history[:, -1] for rho, history in study.scales.items()})
    theirs = values({rho: np.array([scales]) for rho, scales in published.SCALES.items()})
    label = f"{quantity} at ρ = {rho}" + ("" if over is None else f", over that at ρ = {over}")
    return Inequality(label, mean_of(ours), relation, bound, float(theirs[0]))


def anisotropy(scales: Array) -> Array:
    """β/α of all atoms of each seed, in descending order."""
    return -np.sort(-(scales[..., 1] / scales[..., 0]).reshape(len(scales), -1))


def typical_anisotropy(scales: Array) -> Array:
    return np.exp(np.log(anisotropy(scales)).mean(axis=1))
