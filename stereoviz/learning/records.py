"""What learning reports: a record for each iteration, and the run that they add up to."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from stereoviz.atoms.atom import Atom
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.learning.settings import LearnSettings
from stereoviz.pursuit.coded import CodedPatches
from stereoviz.pursuit.energy import Energy, Variances
from stereoviz.records import Array

if TYPE_CHECKING:
    # It brings numba, which the window must not wait for.
    from stereoviz.sphere.patches import PatchPairs


@dataclass(frozen=True, eq=False)
class Batch:
    """One iteration's patches, the atoms that its E step chose, and those atoms after its M step."""

    patches: "PatchPairs"
    coded: CodedPatches
    left_after: Atom
    right_after: Atom


@dataclass(frozen=True, eq=False)
class LearnStep:
    """The outcome of one iteration, counted from 1. Energies are means over patch pairs.

    `energy_before` and `energy` are the batch's after the E step and after the M step, and `spread` is
    each term's standard deviation over the batch. `held_out_before` and `held_out` are those of the
    fixed batch, coded afresh with the old dictionary and with the new one. `uses` counts how often each
    left and each right scale was chosen.
    """

    iteration: int
    dictionary: Dictionary
    energy_before: Energy[float]
    energy: Energy[float]
    spread: Energy[float]
    held_out_before: Energy[float]
    held_out: Energy[float]
    uses: tuple[Array, Array]
    variances: Variances
    batch: Batch | None = None


@dataclass(frozen=True, eq=False)
class Run:
    """All that is needed to show a run's history, or to go on with it."""

    settings: LearnSettings
    start: Dictionary
    steps: tuple[LearnStep, ...] = ()

    @property
    def dictionary(self) -> Dictionary:
        return self.dictionary_at(len(self.steps))

    @property
    def finished(self) -> bool:
        return len(self.steps) >= self.settings.iterations

    def dictionary_at(self, iteration: int) -> Dictionary:
        return self.steps[iteration - 1].dictionary if iteration else self.start

    def extended(self, step: LearnStep) -> "Run":
        """This run, one step longer. Batches are large, and the seed brings them back, so none is kept."""
        return replace(self, steps=(*self.steps, replace(step, batch=None)))
