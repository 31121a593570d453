"""The M step: conjugate gradients on the log-scales."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from stereoviz.atoms.dictionary import PAPER_PITCH, SCALE_RANGE
from stereoviz.learning.objective import Objective
from stereoviz.pursuit.energy import Energy
from stereoviz.records import Array

_MAX_LINE_SEARCHES = 12
# The tolerance on the preconditioned gradient. Any further decrease is far below the noise between batches.
_SMALL_GRADIENT = 0.1


@dataclass(frozen=True, eq=False)
class ScaleEvaluation:
    """Scales, the terms of each patch pair with them, and the mean total."""

    scales: Array
    energy: Energy[Array]
    total: float


def minimise_energy(objective: Objective, pitch: float) -> tuple[ScaleEvaluation, ScaleEvaluation]:
    """The initial scales, and the best ones found. `pitch` is the dictionary's, which sets their range."""
    start = objective.start
    # A start outside the range may move towards it, and no farther away.
    low = np.minimum(SCALE_RANGE[0] * PAPER_PITCH / pitch, start)
    high = np.maximum(SCALE_RANGE[1] * PAPER_PITCH / pitch, start)
    # The energy curves more along much-used scales.
    # Scaling each by its curvature (a diagonal preconditioner) evens that out.
    curvature = objective.curvature
    preconditioner = np.where(curvature > 0, np.maximum(curvature, 0.1) ** -0.5, 0.0)
    evaluations: list[ScaleEvaluation] = []

    def evaluate(position: Array) -> tuple[float, Array]:
        free = start * np.exp(np.clip(preconditioner * position.reshape(start.shape), -20, 20))
        scales = np.clip(free, low, high)
        energy, gradient = objective(scales)
        blocked = (free != scales) | (free == np.where(gradient > 0, low, high))
        evaluations.append(ScaleEvaluation(scales, energy, float(energy.total.mean())))
        return evaluations[-1].total, np.where(blocked, 0.0, preconditioner * gradient).ravel()

    options = {"maxiter": _MAX_LINE_SEARCHES, "gtol": _SMALL_GRADIENT}
    minimize(evaluate, np.zeros(start.size), jac=True, method="CG", options=options)
    # A line search can give up where a scale meets its limit, so the best evaluation counts, not the last.
    return evaluations[0], min(evaluations, key=lambda evaluation: evaluation.total)
