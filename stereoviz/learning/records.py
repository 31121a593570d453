"""What learning reports: a record for each iteration, and the run that they add up to."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from stereoviz.atoms.atom import Atom
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.learning.evaluation.score import Score
from stereoviz.learning.fingerprint import Fingerprint
from stereoviz.learning.settings import LearnSettings
from stereoviz.pursuit.coded import CodedPatches
from stereoviz.pursuit.energy import Energy, Variances
from stereoviz.records import Array

if TYPE_CHECKING:
    # It brings numba, which the window must not wait for.
    from stereoviz.sphere.patches import PatchPairs


@dataclass(frozen=True, eq=False)
class Batch:
    """One iteration's patch pairs and atoms.

    Attributes
    ----------
    patches : PatchPairs
    coded : CodedPatches
        The atoms that the E step chose.
    left_after, right_after : Atom, shape (patches, atoms)
        The same atoms with the scales that the M step gave them.
    fingerprint : record or None
        Identifies the images that the patches were cut from.

    Examples
    --------
    >>> step = next(sv.learn(sv.open_pair("left.jpg", "right.jpg", "pose.json")))
    >>> step.batch.left_after.alpha.shape
    (50, 3)
    """

    patches: "PatchPairs"
    coded: CodedPatches
    left_after: Atom
    right_after: Atom
    fingerprint: Fingerprint | None = None


@dataclass(frozen=True, eq=False)
class LearnStep:
    """The outcome of one EM iteration. Energies are means over patch pairs.

    Attributes
    ----------
    iteration : int
        Counted from 1.
    dictionary : Dictionary
        The scales after the M step.
    energy_before, energy : Energy
        The batch's terms after the E step, and after the M step.
    spread : Energy
        Each term's standard deviation over the batch.
    held_out_before, held_out : Energy
        The terms on fixed patch pairs that learning does not use, with the old and the new dictionary.
    uses : tuple of two ndarrays, shape (scales,)
        How often the E step chose each left scale, and each right scale.
    variances : Variances
        Those in use.
    batch : Batch or None
        The iteration's patches and atoms. It is not kept in files.
    score : Score or None
        With ``learn(score=True)``, the dictionary's score on held-out patches. It is not kept in files.
    verdict : str or None
        With a score, one sentence that compares it with those of the start and of the default dictionary.

    Examples
    --------
    >>> step = next(sv.learn(sv.open_pair("left.jpg", "right.jpg", "pose.json")))
    >>> step.iteration, step.energy.total < step.energy_before.total
    (1, True)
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
    score: Score | None = None
    verdict: str | None = None


@dataclass(frozen=True, eq=False)
class Run:
    """All that is needed to show a run's history, or to continue it. Older runs have no `fingerprint`."""

    settings: LearnSettings
    start: Dictionary
    steps: tuple[LearnStep, ...] = ()
    fingerprint: Fingerprint | None = None

    @property
    def dictionary(self) -> Dictionary:
        return self.dictionary_at(len(self.steps))

    @property
    def finished(self) -> bool:
        return len(self.steps) >= self.settings.iterations

    @property
    def held_out_key(self) -> tuple[float, int, int]:
        """The pitch, the number of held-out patch pairs and the seed, which decide what is scored on."""
        return self.settings.pitch_or(self.start.pitch), self.settings.held_out, self.settings.seed

    def dictionary_at(self, iteration: int) -> Dictionary:
        return self.steps[iteration - 1].dictionary if iteration else self.start

    def extended(self, step: LearnStep) -> "Run":
        """This run, one step longer. The batch is not kept, as it can be resampled from the seed."""
        fingerprint = step.batch.fingerprint if step.batch and not self.steps else self.fingerprint
        return replace(self, steps=(*self.steps, replace(step, batch=None)), fingerprint=fingerprint)
