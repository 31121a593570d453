"""Matching pursuit over the whole sphere.

A pass scans for seeds, climbs from the best of them, and then takes atoms in order of merit, climbing
again from any that an earlier one has disturbed.
"""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from stereoviz import parallel
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.coding.climbing import Residual
from stereoviz.coding.grid import grid_of
from stereoviz.coding.limits import byte_budget, checked_rows
from stereoviz.coding.seeds import placed, scanners
from stereoviz.coding.shapes import Shapes, shapes_for
from stereoviz.progress import Job, Progress
from stereoviz.records import Array

# Fewer than any atom costs, so that the encoder has atoms to choose among.
_BITS_PER_ATOM = 14
# Each pass takes atoms down to this share of the last one's least score.
_PASS_DEPTH = 0.7
_MIN_SEEDS = 40
_MIN_SCORE = 0.1
_STAGE = "Choosing atoms"


@dataclass(frozen=True, eq=False)
class Pursuit:
    """An image and its atoms' `codes`, best first: enough for any rate up to `bpp`."""

    grey: Array
    shapes: Shapes
    codes: Array
    bpp: float
    dictionary: Dictionary | None


def atoms_for(budget: int) -> int:
    """How many atoms the encoder starts from, for a file of so many bytes."""
    return 8 * budget // _BITS_PER_ATOM


def pursuit_steps(grey: Array, bpp: float, dictionary: Dictionary | None = None) -> Job[Pursuit]:
    """`grey` is a `working_grey`, and None the uniform dictionary. A higher `bpp` only appends atoms."""
    rows = checked_rows(len(grey))
    wanted, shapes = atoms_for(byte_budget(bpp, rows)), shapes_for(dictionary, rows)
    yield Progress(0.0, _STAGE)
    codes: list[Array] = []
    for code in _atoms(shapes, grey):
        if code is None:
            yield Progress(len(codes) / wanted, _STAGE)
            continue
        codes.append(code)
        if len(codes) == wanted:
            break
    yield Progress(
        1.0, _STAGE, Pursuit(grey, shapes, np.array(codes, np.int64).reshape(-1, 3), bpp, dictionary)
    )


def _atoms(shapes: Shapes, grey: Array) -> Iterator[Array | None]:
    """Codes until nothing is left to code, with None wherever the work may pause."""
    grid = grid_of(shapes.rows)
    residual = Residual(shapes, grid.tiled(grey - grid.mean(grey)))
    sizes = scanners(shapes)
    scans = [(np.array([np.inf]), np.empty((1, 4), np.int64))] * len(sizes)
    codes: list[Array] = []
    coefficients: list[float] = []

    def climbed(starts: Array) -> list[tuple[float, list[int]]]:
        own = residual.shared()
        return [(-own.climb(code)[0], code.tolist()) for code in starts]

    floor = 0.0
    while True:
        image = grid.untiled(residual.tiled)
        for index, scanner in enumerate(sizes):
            # Scores fall from pass to pass, so a size that was far behind need not be scanned yet.
            if scans[index][0].max() >= 0.6 * _PASS_DEPTH * floor:
                scans[index] = scanner.scan(image)
        yield None
        scores, seeds = map(np.concatenate, zip(*scans, strict=True))
        best = np.argsort(-scores, kind="stable")[: _MIN_SEEDS + len(codes)]
        best = best[scores[best] >= min(0.5 * scores[best[0]], 0.6 * _PASS_DEPTH * floor or np.inf)]
        queue = []
        starts = (placed(shapes, seeds[best[part]]) for part in parallel.chunks(len(best), 16))
        for part in parallel.imap(climbed, starts):
            queue += part
            yield None
        heapq.heapify(queue)
        if -queue[0][0] < _MIN_SCORE:
            return
        floor = _PASS_DEPTH * min(-queue[0][0], floor or np.inf)
        while queue and -queue[0][0] >= floor:
            promised, start = heapq.heappop(queue)
            code = np.array(start, np.int64)
            score, coefficient = residual.climb(code, 0)
            if score >= -0.98 * promised:
                residual.add(code, -coefficient)
                codes.append(code)
                coefficients.append(coefficient)
                yield code
            elif score > 0.5 * floor:
                heapq.heappush(queue, (-residual.climb(code)[0], code.tolist()))
        refitted = np.array(coefficients)
        residual.revisit(np.array(codes), refitted, 0)
        coefficients = refitted.tolist()
