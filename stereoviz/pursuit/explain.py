"""MVMP on one patch pair, step by step: the chosen atom pair, and the alternatives that it beat.

The five next-best pairs are nearly always the winner moved by a pixel. Each alternative here is instead the
exact best of a part of the dictionary, which the pursuit's own search finds.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, TypeAlias

import numpy as np

from stereoviz.atoms.atom import Atom
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.atoms.epipolar_distance import jacobian
from stereoviz.atoms.table import atom_tables
from stereoviz.pursuit.energy import Energy, Weights
from stereoviz.pursuit.mvmp import Side
from stereoviz.pursuit.residuals import Residuals
from stereoviz.pursuit.search import best_pairs
from stereoviz.records import Array
from stereoviz.sphere.patches import PatchPairs

Role: TypeAlias = Literal["winner", "best alone", "other partner", "elsewhere"]

# Atoms whose waveforms correlate by more than this are versions of one another.
SIMILAR_ABOVE = 0.6
_ELSEWHERE = 2


@dataclass(frozen=True, eq=False)
class Candidate:
    """A pair of atoms in their patches' frames, and the `change` of energy that taking it would make.

    `parts`, (2, pixels), are the atoms times their coefficients. By `role` it is:

    - winner: the best of all pairs;
    - best alone: each side's best single atom, which ρ = 0 would take;
    - other partner: the best with the winner's left atom, and a right one unlike the winner's;
    - elsewhere: the best whose atoms are both unlike those of every earlier candidate.
    """

    role: Role
    index: tuple[int, int]
    left: Atom
    right: Atom
    parts: Array
    W: float
    change: Energy[float]


@dataclass(frozen=True, eq=False)
class Step:
    """`before`, (2, pixels), holds the residuals that the step begins with; `energy` is that after it."""

    before: Array
    winner: Candidate
    alternatives: tuple[Candidate, ...]
    energy: Energy[float]

    @property
    def after(self) -> Array:
        return self.before - self.winner.parts

    def lost_on(self, alternative: Candidate) -> str:
        """The term of `Energy` in which an alternative falls furthest behind the winner."""
        ours, theirs = vars(self.winner.change), vars(alternative.change)
        return max(ours, key=lambda term: theirs[term] - ours[term])


def explain(patches: PatchPairs, dictionary: Dictionary, weights: Weights, atoms: int) -> tuple[Step, ...]:
    """The steps of the pursuit on a single patch pair."""
    sides = _sides(dictionary, patches.size, patches.pitch)
    left = Residuals(patches.left, sides[0].correlator)
    right = Residuals(patches.right, sides[1].correlator)
    steps, epipolar, coefficient = [], 0.0, 0.0
    for taken in range(1, atoms + 1):
        before = np.concatenate([left.values, right.values])
        search = _StepSearch(sides, (left.correlations()[0], right.correlations()[0]), patches, weights)
        winner, *alternatives = search.candidates()
        left.remove(np.array([winner.index[0]]))
        right.remove(np.array([winner.index[1]]))
        epipolar, coefficient = epipolar + winner.change.epipolar, coefficient + winner.change.coefficient
        fidelity = weights.fidelity * float(np.sum((before - winner.parts) ** 2))
        steps.append(
            Step(before, winner, tuple(alternatives), Energy(fidelity, epipolar, coefficient, float(taken)))
        )
    return tuple(steps)


def _only(atoms: Array, correlations: Array) -> Array:
    """A batch of one patch, in which `best_pairs` may choose only the given atoms."""
    batch = np.full((1, len(correlations)), np.nan, np.float32)
    batch[0, atoms] = correlations[atoms]
    return batch


@lru_cache(maxsize=2)
def _sides(dictionary: Dictionary, size: int, pitch: float) -> tuple[Side, Side]:
    left, right = atom_tables(dictionary, size, pitch)
    return Side.of(left, 0), Side.of(right, 0)


@dataclass(frozen=True, eq=False)
class _StepSearch:
    sides: tuple[Side, Side]
    correlations: tuple[Array, Array]
    patches: PatchPairs
    weights: Weights

    def candidates(self) -> list[Candidate]:
        lefts, rights = (np.arange(len(each)) for each in self.correlations)
        winner = self._best("winner", lefts, rights)
        found = [winner]
        alone = self._best(
            "best alone", *(np.abs(each).argmax(0, keepdims=True) for each in self.correlations)
        )
        if alone.index != winner.index:
            found.append(alone)
        if len(partners := self._dissimilar(1, found[:1])):
            other = self._best("other partner", lefts[[winner.index[0]]], partners)
            if other.index != alone.index:
                found.append(other)
        for _ in range(_ELSEWHERE):
            lefts, rights = self._dissimilar(0, found), self._dissimilar(1, found)
            if len(lefts) and len(rights):
                found.append(self._best("elsewhere", lefts, rights))
        return found

    def _dissimilar(self, side: int, others: list[Candidate]) -> Array:
        waveforms = self.sides[side].table.waveforms
        ncc = waveforms[[other.index[side] for other in others]] @ waveforms.T
        return np.flatnonzero(np.abs(ncc).max(axis=0) <= SIMILAR_ABOVE)

    def _best(self, role: Role, lefts: Array, rights: Array) -> Candidate:
        (phi, psi), weights = self.sides, self.weights
        chosen, distance = np.empty((2, 1), np.intp), np.empty(1)
        best_pairs(
            _only(lefts, self.correlations[0]),
            _only(rights, self.correlations[1]),
            phi.geometry,
            psi.geometry,
            np.array(self.patches.essential, float),
            np.array(self.patches.rotation, float),
            weights.epipolar / weights.fidelity,
            weights.coefficient / weights.fidelity,
            chosen,
            distance,
        )
        i, j, W = chosen[0, 0], chosen[1, 0], float(distance[0])
        a, b = self.correlations[0][i], self.correlations[1][j]
        left, right = phi.table.atoms(i, a), psi.table.atoms(j, b)
        change = Energy(
            -weights.fidelity * float(a * a + b * b),
            weights.epipolar * W,
            weights.coefficient * float(b - a * np.sqrt(jacobian(left, right))) ** 2,
            1.0,
        )
        parts = np.array([a * phi.table.waveforms[i], b * psi.table.waveforms[j]])
        return Candidate(role, (int(i), int(j)), left, right, parts, W, change)
