"""Sliding a window along its epipolar circle, by normalised correlation (NCC).

Both views come as strips whose rows run along the circles. A window is named by its first column.
"""

from enum import IntEnum

import numpy as np

from stereoviz.kernels import kernel
from stereoviz.records import Array
from stereoviz.sphere.patches import FLAT_BELOW, PATCH_SIZE

MIN_NCC = 0.6
# How much worse, in 1 − NCC, any place over `SAME_PEAK` pixels away must be.
_RUNNER_UP_RATIO = 1.3
SAME_PEAK = 3
RETURNS_WITHIN = 2
_PIXELS = PATCH_SIZE * PATCH_SIZE
_NO_SCORE = np.float32(-2)


class Outcome(IntEnum):
    """How the search for one window ended."""

    FOUND = 0
    FLAT_OR_MASKED = 1
    NOTHING_ALIKE = 2
    SEVERAL_ALIKE = 3
    NO_WAY_BACK = 4


@kernel
def window_statistics(strip: Array) -> Array:
    """Each window's mean and the inverse of its centred norm, which is NaN if it is flat or masked."""
    sums, squares = np.zeros(strip.shape[1]), np.zeros(strip.shape[1])
    for row in range(PATCH_SIZE):
        for column in range(strip.shape[1]):
            value = np.float64(strip[row, column])
            sums[column] += value
            squares[column] += value * value
    statistics = np.empty((2, strip.shape[1] - PATCH_SIZE + 1), np.float32)
    for window in range(statistics.shape[1]):
        total, energy = 0.0, 0.0
        for column in range(PATCH_SIZE):
            total += sums[window + column]
            energy += squares[window + column]
        energy -= total * total / _PIXELS
        statistics[0, window] = total / _PIXELS
        statistics[1, window] = 1 / np.sqrt(energy) if energy > _PIXELS * FLAT_BELOW**2 else np.nan
    return statistics


@kernel
def correlate(
    source: Array, statistics: Array, window: int, target: Array, scales: Array, start: int, scores: Array
) -> int:
    """Fill `scores` with the NCC of one window and those of `target` from `start` on; return the best."""
    mean, scale = statistics[0, window], statistics[1, window]
    template = np.empty(PATCH_SIZE, np.float32)
    scores[:] = 0
    for row in range(PATCH_SIZE):
        values = target[row, start:]
        for column in range(PATCH_SIZE):
            template[column] = (source[row, window + column] - mean) * scale
        for place in range(len(scores)):
            total = scores[place]
            for column in range(PATCH_SIZE):
                total += template[column] * values[place + column]
            scores[place] = total
    best, scales = 0, scales[start:]
    for place in range(len(scores)):
        score = scores[place] * scales[place]
        scores[place] = score if score > _NO_SCORE else _NO_SCORE
    for place in range(len(scores)):
        if scores[place] > scores[best]:
            best = place
    return best


@kernel
def rival_above(best: float) -> float:
    # Equal scores of 1, as a drawn pattern gives, must count as rivals too.
    return 1 - _RUNNER_UP_RATIO * max(1 - best, 1e-3)


@kernel
def _stands_out(scores: Array, best: int) -> bool:
    rival = rival_above(scores[best])
    rivals = 0
    for place in range(len(scores)):
        rivals += (scores[place] > rival) & (abs(place - best) > SAME_PEAK)
    return rivals == 0


@kernel
def _peak_offset(scores: Array, best: int) -> float:
    if best == 0 or best == len(scores) - 1 or min(scores[best - 1], scores[best + 1]) == _NO_SCORE:
        return 0.0
    curvature = 2 * scores[best] - scores[best - 1] - scores[best + 1]
    return 0.5 * (scores[best + 1] - scores[best - 1]) / max(curvature, 1e-9)


@kernel
def search_strips(
    left: Array, right: Array, tops: Array, windows: Array, spans: Array
) -> tuple[Array, Array]:
    """The `Outcome`, and the best right window to a fraction of a pixel, of each left one in `windows`.

    Row i of `windows` lies in the strip that starts at row `tops[i]`. `spans[0, w]` is the range of right
    windows that may partner the left window w, and `spans[1, w]` the reverse.
    """
    outcomes = np.full(windows.shape, Outcome.FLAT_OR_MASKED.value, np.int8)
    partners, buffer = np.zeros(windows.shape), np.empty(left.shape[1], np.float32)
    for strip in range(len(tops)):
        ours, theirs = (
            left[tops[strip] : tops[strip] + PATCH_SIZE],
            right[tops[strip] : tops[strip] + PATCH_SIZE],
        )
        our_statistics, their_statistics = window_statistics(ours), window_statistics(theirs)
        for index in range(windows.shape[1]):
            window = windows[strip, index]
            if not our_statistics[1, window] > 0:
                continue
            first, end = spans[0, window]
            scores = buffer[: end - first]
            best = correlate(ours, our_statistics, window, theirs, their_statistics[1], first, scores)
            partner = first + best
            partners[strip, index] = partner + _peak_offset(scores, best)
            if scores[best] < MIN_NCC:
                outcome = Outcome.NOTHING_ALIKE
            elif not _stands_out(scores, best):
                outcome = Outcome.SEVERAL_ALIKE
            else:
                first, end = spans[1, partner]
                scores = buffer[: end - first]
                back = correlate(theirs, their_statistics, partner, ours, our_statistics[1], first, scores)
                outcome = (
                    Outcome.FOUND if abs(first + back - window) <= RETURNS_WITHIN else Outcome.NO_WAY_BACK
                )
            outcomes[strip, index] = outcome.value
    return outcomes, partners
