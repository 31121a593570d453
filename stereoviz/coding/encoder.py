"""Rate control and quantisation: from one image's pursuit to a stream that fits a rate.

The encoder uses neither the other image nor the pose.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from stereoviz import parallel
from stereoviz.atoms.atom import Atom
from stereoviz.coding.atom_matrix import AtomMatrix
from stereoviz.coding.grid import pixel_grid
from stereoviz.coding.local_search import ResidualImage
from stereoviz.coding.pursuit import ImagePursuit, candidate_count
from stereoviz.coding.settings import Kind, byte_budget
from stereoviz.coding.stream import MAX_LEVEL, STEP_CODES, Stream, index_moduli, quantiser_step, write_stream
from stereoviz.progress import Job, Progress
from stereoviz.records import Array

# The quantiser step, relative to the magnitude of the weakest atoms. A side stream's decoder estimates
# the geometry from the coefficients, so it gains from a finer step.
_RELATIVE_STEP = {"alone": 0.8, "depth": 0.6, "coset": 0.5}
# Each round prunes the atoms to this multiple of the number that fits, and then refines the rest.
_SURPLUS_BY_ROUND = (1.2, 1.08, 1.0)
# Keeps nearly equal atoms from taking huge coefficients of opposite signs.
_REGULARISATION = 2e-3
_STAGE = "Fitting the rate"


@dataclass(frozen=True, eq=False)
class Encoded:
    """`data` is the file. `codes` are the atoms' full indices, which a `coset` decoder has to recover."""

    data: bytes
    stream: Stream
    codes: Array

    @property
    def bpp(self) -> float:
        return 8 * len(self.data) / (2 * self.stream.rows**2)

    @property
    def atoms(self) -> Atom:
        return self.stream.shapes.atoms(self.codes, self.stream.coefficients)


def encode_steps(pursuit: ImagePursuit, bpp: float, kind: Kind = "alone") -> Job[Encoded]:
    """Encode the pursuit's image. The result does not depend on how far beyond `bpp` the pursuit went."""
    assert bpp <= pursuit.bpp, "the pursuit stopped at a lower rate"
    budget, stages = byte_budget(bpp, pursuit.shapes.rows), len(_SURPLUS_BY_ROUND) + 1
    indices = pursuit.indices[: candidate_count(budget)]
    for done, surplus in enumerate(_SURPLUS_BY_ROUND):
        yield Progress(done / stages, _STAGE)
        with parallel.serial_blas():
            ranked = _RankedAtoms(pursuit, indices, kind)
            count = min(round(surplus * ranked.count_within(budget)), len(indices))
            indices, coefficients = ranked.indices[:count].copy(), ranked.coefficients(count)
        error = pursuit.grey - ranked.mean - ranked.synthesise(coefficients)
        residual = ResidualImage(pursuit.shapes, pixel_grid(len(error)).tiled(error))
        for part in parallel.chunks(count, 100):
            residual.refine(indices[part], coefficients[part], 4)
            yield Progress((done + part.stop / max(count, 1)) / stages, _STAGE)
    with parallel.serial_blas():
        encoded = _RankedAtoms(pursuit, indices, kind).encode_within(budget)
    yield Progress(1.0, _STAGE, encoded)


class _RankedAtoms:
    """Atoms sorted by energy per bit, so that the best `count` of them can be fitted and encoded quickly."""

    def __init__(self, pursuit: ImagePursuit, indices: Array, kind: Kind) -> None:
        self._shapes, self._kind = pursuit.shapes, kind
        self._matrix = AtomMatrix(pursuit.shapes, indices)
        self.mean = self._matrix.grid.mean(pursuit.grey)
        gram = self._matrix.gram + _REGULARISATION * np.eye(len(indices))
        products = self._matrix.analyse(pursuit.grey)
        self._order = _rank_by_energy_per_bit(gram, products, pursuit.shapes.bits[indices[:, 0]])
        self.indices, self._products = indices[self._order], products[self._order]
        # The Cholesky factor for the first `count` atoms is the leading block of this one.
        self._cholesky = np.linalg.cholesky(gram[np.ix_(self._order, self._order)]).T.copy()
        # The image's coefficients on the atoms after Gram–Schmidt orthonormalisation.
        self._projections = _solve_triangular(self._cholesky.T, self._products, lower=True)

    def coefficients(self, count: int) -> Array:
        """The least-squares coefficients of the best `count` atoms."""
        return _solve_triangular(self._cholesky[:count, :count], self._projections[:count], lower=False)

    def synthesise(self, coefficients: Array) -> Array:
        unsorted = np.zeros(len(self.indices))
        unsorted[self._order[: len(coefficients)]] = coefficients
        return self._matrix.synthesise(unsorted)

    def count_within(self, budget: int) -> int:
        """Approximately how many atoms fit in `budget` bytes at their default quantiser step."""
        count = len(self.indices)
        for _ in range(2):
            size = len(self._encode(count, self._default_step_code(count)).data)
            count = min(len(self.indices), count * max(budget - 9, 0) // max(size - 9, 1))
        return count

    def encode_within(self, budget: int) -> Encoded:
        """Keep as many atoms as fit at nearly the default step, then use the finest step that still fits."""
        count = len(self.indices)
        while True:
            step_code = min(self._default_step_code(count) + 3, STEP_CODES - 1)
            best = self._encode(count, step_code)
            if len(best.data) <= budget:
                break
            count -= max(1, count * (len(best.data) - budget) // len(best.data))
        for stride in (16, 8, 4, 2, 1):
            # Halving the step costs about one bit per atom, which rules out most strides without encoding.
            if stride * len(best.codes) / 16 > 16 * (budget - len(best.data) + 1):
                continue
            finer = self._encode(count, max(step_code - stride, 0))
            if len(finer.data) <= budget:
                best, step_code = finer, finer.stream.step_code
        return best

    def _default_step_code(self, count: int) -> int:
        weakest = np.abs(self._projections[:count][-max(5, count // 10) :])
        return _step_code(_RELATIVE_STEP[self._kind] * np.median(weakest) if count else 1.0)

    def _encode(self, count: int, step_code: int) -> Encoded:
        exact = self._products[:count] if self._kind == "coset" else self.coefficients(count)
        # In a very smooth image, the strongest atom's level would overflow at the weakest one's step.
        step_code = max(step_code, _step_code(2 * np.abs(exact).max(initial=0) / MAX_LEVEL))
        step = quantiser_step(step_code)
        if self._kind == "coset":
            levels = np.rint(exact / step)
        else:
            # Back-substitution with rounding: the atoms still to be quantised absorb each rounding error.
            levels, targets = np.zeros(count), self._projections[:count] / step
            for i in reversed(range(count)):
                row = self._cholesky[i, i:count]
                levels[i] = round((targets[i] - row @ levels[i:]) / row[0])
        indices, levels = self.indices[:count][levels != 0], levels[levels != 0].astype(int)
        sent = indices.copy()
        sent[:, 1:] %= np.column_stack(index_moduli(self._shapes, self._kind))[indices[:, 0]]
        order = np.lexsort(sent.T[::-1])
        stream = Stream(self._kind, self._shapes, round(self.mean), step_code, sent[order], levels[order])
        return Encoded(write_stream(stream), stream, indices[order])


def _step_code(step: float) -> int:
    return int(np.clip(np.rint(16 * np.log2(max(step / quantiser_step(0), 1))), 0, STEP_CODES - 1))


def _solve_triangular(triangle: Array, values: Array, lower: bool) -> Array:
    return linalg.solve_triangular(triangle, values, lower=lower) if len(values) else values.copy()


def _rank_by_energy_per_bit(gram: Array, products: Array, bits: Array) -> Array:
    """Backward elimination: the last atom is the one whose removal, after a refit, adds least error per bit.

    The better half is never pruned, so it is only sorted.
    """
    inverse = np.linalg.inv(gram)
    coefficients, diagonal = inverse @ products, inverse.diagonal().copy()
    updates, eliminated = np.empty((len(gram) // 2, len(gram))), []
    removed = np.zeros(len(gram), bool)
    for done in range(len(updates)):
        worst = int(np.where(removed, np.inf, coefficients**2 / np.maximum(diagonal, 1e-12) / bits).argmin())
        column = inverse[worst] - updates[:done, worst] @ updates[:done]
        updates[done] = column / np.sqrt(column[worst])
        coefficients -= column * (coefficients[worst] / column[worst])
        diagonal -= updates[done] ** 2
        removed[worst] = True
        eliminated.append(worst)
    kept = np.flatnonzero(~removed)
    kept = kept[np.argsort(-(coefficients[kept] ** 2) / diagonal[kept] / bits[kept], kind="stable")]
    return np.array([*kept, *reversed(eliminated)], int)
