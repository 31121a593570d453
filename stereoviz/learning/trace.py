"""A run's history as arrays, and whether it has converged."""

from dataclasses import dataclass, fields
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stereoviz.learning.records import LearnStep, Run
from stereoviz.pursuit.energy import Energy
from stereoviz.records import Array

WINDOW = 10
# About what the noise between batches of 50 patch pairs leaves.
_ENERGY_CHANGE = 0.01
_SCALE_CHANGE = 0.06
CONVERGENCE_RULE = (
    f"A run has converged at the first iteration where, between the means of its last {WINDOW} iterations "
    f"and of the {WINDOW} before, the held-out energy changes by under {_ENERGY_CHANGE:.0%} and the scales "
    f"by under {_SCALE_CHANGE:.0%} on average."
)

_TERMS = len(fields(Energy))


@dataclass(frozen=True, eq=False)
class Trace:
    """`scales` and `held_out` begin with the initial dictionary, and the other fields with iteration 1.

    Each view's `scales` have the shape (iterations + 1, scales, 2).
    """

    scales: tuple[Array, Array]
    held_out: Energy[Array]
    energy: Energy[Array]
    spread: Energy[Array]
    uses: tuple[Array, Array]

    @cached_property
    def converged_at(self) -> int | None:
        """See `CONVERGENCE_RULE`."""
        if len(self.energy.total) < 2 * WINDOW:
            return None
        scales = np.log(np.concatenate(self.scales, axis=1)[1:])
        energy = np.log(self.held_out.total[1:])
        settled = (_change(energy) < _ENERGY_CHANGE) & (_change(scales).mean(axis=(1, 2)) < _SCALE_CHANGE)
        return int(settled.argmax()) + 2 * WINDOW if settled.any() else None


# The plots ask many times a second, and most steps are those that they asked about before.
_TRACES: WeakKeyDictionary[Run, Trace] = WeakKeyDictionary()
_ROWS: WeakKeyDictionary[LearnStep, Array] = WeakKeyDictionary()


def trace_of(run: Run) -> Trace:
    """The run has at least one step."""
    if run not in _TRACES:
        left, right = len(run.start.left), len(run.start.right)
        widths = [2 * left, 2 * right, left, right, _TERMS, _TERMS]
        parts = np.split(np.array([_row(step) for step in run.steps]), np.cumsum(widths), axis=1)
        sides = [
            np.concatenate([start[None], later.reshape(-1, *start.shape)])
            for start, later in zip((run.start.left, run.start.right), parts, strict=False)
        ]
        held_out = np.vstack([list(vars(run.steps[0].held_out_before).values()), parts[4]])
        terms = (Energy(*part.T) for part in (held_out, parts[5], parts[6]))
        _TRACES[run] = Trace(
            (sides[0], sides[1]), next(terms), next(terms), next(terms), (parts[2], parts[3])
        )
    return _TRACES[run]


def _row(step: LearnStep) -> Array:
    if (row := _ROWS.get(step)) is None:
        terms = (list(vars(each).values()) for each in (step.held_out, step.energy, step.spread))
        scales = step.dictionary.left.ravel(), step.dictionary.right.ravel()
        row = _ROWS[step] = np.concatenate([*scales, *step.uses, *terms])
    return row


def _change(values: Array) -> Array:
    means = sliding_window_view(values, WINDOW, axis=0).mean(axis=-1)
    return np.abs(means[WINDOW:] - means[:-WINDOW])
