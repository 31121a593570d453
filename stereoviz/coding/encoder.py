"""From one image's pursuit to a stream that fits a rate. Nothing here sees another image or a pose."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from stereoviz import parallel
from stereoviz.atoms.atom import Atom
from stereoviz.coding.basis import Basis
from stereoviz.coding.climbing import Residual
from stereoviz.coding.grid import grid_of
from stereoviz.coding.limits import Kind, byte_budget
from stereoviz.coding.pursuit import Pursuit, atoms_for
from stereoviz.coding.stream import MAX_LEVEL, STEP_CODES, Stream, moduli, step_of, write_stream
from stereoviz.progress import Job, Progress
from stereoviz.records import Array

# The quantiser's step, as a share of the size of the weakest atoms. A side stream's decoder measures
# the geometry by the coefficients, so gains from finer ones.
STEP_SHARE = {"alone": 0.8, "depth": 0.6, "coset": 0.5}
# Each round drops atoms down to this multiple of what fits, and then moves those that are left.
_ROUNDS = (1.2, 1.08, 1.0)
# Keeps nearly equal atoms from taking huge coefficients of opposite signs.
_RIDGE = 2e-3
_STAGE = "Fitting the rate"


@dataclass(frozen=True, eq=False)
class Encoded:
    """`data` is the file. `codes` are the stream's atoms in full, which a coset's decoder must find."""

    data: bytes
    stream: Stream
    codes: Array

    @property
    def bpp(self) -> float:
        return 8 * len(self.data) / (2 * self.stream.rows**2)

    @property
    def atoms(self) -> Atom:
        return self.stream.shapes.atoms(self.codes, self.stream.coefficients)


def encode_steps(pursuit: Pursuit, bpp: float, kind: Kind = "alone") -> Job[Encoded]:
    """The result does not depend on how far beyond `bpp` the pursuit went."""
    assert bpp <= pursuit.bpp, "the pursuit stopped at a lower rate"
    budget = byte_budget(bpp, pursuit.shapes.rows)
    codes = pursuit.codes[: atoms_for(budget)]
    for done, surplus in enumerate(_ROUNDS):
        yield Progress(done / (len(_ROUNDS) + 1), _STAGE)
        with parallel.serial_blas():
            fit = _Fit(pursuit, codes, kind)
            count = min(round(surplus * fit.most_atoms(budget)), len(codes))
            codes, coefficients = fit.codes[:count].copy(), fit.coefficients(count)
        left = pursuit.grey - fit.mean - fit.image(coefficients)
        residual = Residual(pursuit.shapes, grid_of(len(left)).tiled(left))
        for part in parallel.chunks(count, 100):
            residual.revisit(codes[part], coefficients[part], 4)
            yield Progress((done + part.stop / max(count, 1)) / (len(_ROUNDS) + 1), _STAGE)
    with parallel.serial_blas():
        encoded = _Fit(pursuit, codes, kind).filling(budget)
    yield Progress(1.0, _STAGE, encoded)


class _Fit:
    """Atoms in order of their worth, so that the best `count` of them can be fitted and packed quickly."""

    def __init__(self, pursuit: Pursuit, codes: Array, kind: Kind) -> None:
        self._shapes, self._kind = pursuit.shapes, kind
        self._basis = Basis(pursuit.shapes, codes)
        self.mean = self._basis.grid.mean(pursuit.grey)
        gram, products = self._basis.gram + _RIDGE * np.eye(len(codes)), self._basis.products(pursuit.grey)
        self._order = _by_worth(gram, products, pursuit.shapes.bits[codes[:, 0]])
        self.codes, self._products = codes[self._order], products[self._order]
        # The factor of the first atoms' Gram matrix is the corner of this one.
        self._upper = np.linalg.cholesky(gram[np.ix_(self._order, self._order)]).T.copy()
        self._gains = _solved(self._upper.T, self._products, lower=True)

    def coefficients(self, count: int) -> Array:
        return _solved(self._upper[:count, :count], self._gains[:count], lower=False)

    def image(self, coefficients: Array) -> Array:
        spread = np.zeros(len(self.codes))
        spread[self._order[: len(coefficients)]] = coefficients
        return self._basis.image(spread)

    def most_atoms(self, budget: int) -> int:
        """About how many fit at their usual step."""
        count = len(self.codes)
        for _ in range(2):
            size = len(self._packed(count, self._usual_step(count)).data)
            count = min(len(self.codes), count * max(budget - 9, 0) // max(size - 9, 1))
        return count

    def filling(self, budget: int) -> Encoded:
        """The most atoms that fit at nearly their usual step, with the finest step that then fits."""
        count = len(self.codes)
        while True:
            code = min(self._usual_step(count) + 3, STEP_CODES - 1)
            best = self._packed(count, code)
            if len(best.data) <= budget:
                break
            count -= max(1, count * (len(best.data) - budget) // len(best.data))
        for stride in (16, 8, 4, 2, 1):
            # A step of half the size costs about a bit an atom, so most strides need no trial.
            if stride * len(best.codes) / 16 > 16 * (budget - len(best.data) + 1):
                continue
            trial = self._packed(count, max(code - stride, 0))
            if len(trial.data) <= budget:
                best, code = trial, trial.stream.step_code
        return best

    def _usual_step(self, count: int) -> int:
        weakest = np.abs(self._gains[:count][-max(5, count // 10) :])
        return _step_code(STEP_SHARE[self._kind] * np.median(weakest) if count else 1.0)

    def _packed(self, count: int, step_code: int) -> Encoded:
        exact = self._products[:count] if self._kind == "coset" else self.coefficients(count)
        # In a very smooth image, the strongest atom's level would overflow at the weakest one's step.
        step_code = max(step_code, _step_code(2 * np.abs(exact).max(initial=0) / MAX_LEVEL))
        step = step_of(step_code)
        if self._kind == "coset":
            levels = np.rint(exact / step)
        else:
            # Each rounding error is made up for by the atoms that are still to be rounded.
            levels, wanted = np.zeros(count), self._gains[:count] / step
            for index in reversed(range(count)):
                row = self._upper[index, index:count]
                levels[index] = round((wanted[index] - row @ levels[index:]) / row[0])
        codes, levels = self.codes[:count][levels != 0], levels[levels != 0].astype(int)
        sent = codes.copy()
        sent[:, 1:] %= np.column_stack(moduli(self._shapes, self._kind))[codes[:, 0]]
        order = np.lexsort(sent.T[::-1])
        stream = Stream(self._kind, self._shapes, round(self.mean), step_code, sent[order], levels[order])
        return Encoded(write_stream(stream), stream, codes[order])


def _step_code(step: float) -> int:
    return int(np.clip(np.rint(16 * np.log2(max(step / step_of(0), 1))), 0, STEP_CODES - 1))


def _solved(triangle: Array, values: Array, lower: bool) -> Array:
    return linalg.solve_triangular(triangle, values, lower=lower) if len(values) else values.copy()


def _by_worth(gram: Array, products: Array, bits: Array) -> Array:
    """Backward elimination: last comes the atom whose loss, once the rest are refitted, costs least per bit.

    The better half is never dropped, so is only sorted.
    """
    inverse = np.linalg.inv(gram)
    coefficients, spread = inverse @ products, inverse.diagonal().copy()
    updates, dropped = np.empty((len(gram) // 2, len(gram))), []
    gone = np.zeros(len(gram), bool)
    for done in range(len(updates)):
        worst = int(np.where(gone, np.inf, coefficients**2 / np.maximum(spread, 1e-12) / bits).argmin())
        column = inverse[worst] - updates[:done, worst] @ updates[:done]
        updates[done] = column / np.sqrt(column[worst])
        coefficients -= column * (coefficients[worst] / column[worst])
        spread -= updates[done] ** 2
        gone[worst] = True
        dropped.append(worst)
    kept = np.flatnonzero(~gone)
    kept = kept[np.argsort(-(coefficients[kept] ** 2) / spread[kept] / bits[kept], kind="stable")]
    return np.array([*kept, *reversed(dropped)], int)
