"""Learning the scales by EM (equations 26–30): MVMP on a new batch, then descent on its energy.

Each batch is drawn from (seed, iteration) alone, and nothing else is carried from one iteration to the
next but the dictionary. So on the same patches a resumed run equals an unbroken one to the bit.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from enum import IntEnum
from functools import partial
from typing import TypeAlias

import numpy as np

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.errors import InputError
from stereoviz.learning.fingerprint import Fingerprint
from stereoviz.learning.m_step import minimise_energy
from stereoviz.learning.objective import Objective
from stereoviz.learning.records import Batch, LearnStep, Run
from stereoviz.learning.sampler import PatchSampler
from stereoviz.learning.settings import LearnSettings
from stereoviz.pursuit.coded import CodedPatches
from stereoviz.pursuit.energy import Energy, Variances, Weights
from stereoviz.pursuit.mvmp import Pursuit
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.patches import PatchPairs

Draw: TypeAlias = Callable[[int, np.random.Generator], PatchPairs]

_VARIANCE_PATCHES = 500
# Another processor rounds differently, which now and then tips the choice of an atom.
_SAME_ENERGY = 2e-3


class _Stream(IntEnum):
    BATCH = 1
    HELD_OUT = 2
    VARIANCES = 3


def learn_steps(
    pairs: Sequence[StereoPair], start: Dictionary, settings: LearnSettings, resume: Run | None = None
) -> Iterator[LearnStep]:
    """One record for each iteration, from the first or from where `resume` ends. The pairs have poses."""
    run = replace(resume, settings=settings) if resume else Run(settings, start)
    return continue_run(run, sampler_for(run, pairs).draw, pairs)


def sampler_for(run: Run, pairs: Sequence[StereoPair]) -> PatchSampler:
    settings = run.settings
    return PatchSampler(pairs, settings.placement, settings.pitch_or(run.start.pitch), settings.patch_size)


def continue_run(run: Run, draw: Draw, pairs: Sequence[StereoPair] = ()) -> Iterator[LearnStep]:
    """The iterations that `run` still lacks, on the patches that `draw(count, rng)` gives.

    If they are cut from image `pairs`, these must be the run's own images. Poses and masks may differ.
    """
    fingerprint = Fingerprint.of(pairs) if len(pairs) else None
    if fingerprint and run.fingerprint and not run.fingerprint.matches(fingerprint):
        raise InputError(
            "This run was learned from other images. To continue it, open the same ones, in the same order "
            "and with the same lenses; or start a new run from its dictionary."
        )
    settings, dictionary = run.settings, run.dictionary
    sample = partial(_sample, draw, settings.seed)

    def pursuit_with(dictionary: Dictionary) -> Pursuit:
        return Pursuit(dictionary, fixed.size, fixed.pitch, settings.atoms)

    def e_step(dictionary: Dictionary, iteration: int) -> tuple[PatchPairs, CodedPatches, Energy[float]]:
        # The held-out batch is coded in the same call, as the cost is mostly that of the atom tables.
        patches = sample(settings.patches, _Stream.BATCH, iteration)
        both = pursuit_with(dictionary).code(PatchPairs.concatenate([patches, fixed]), weights)
        return patches, both[: len(patches)], both[len(patches) :].energy.mean()

    fixed = sample(settings.held_out, _Stream.HELD_OUT)
    variances = run.steps[0].variances if run.steps else settings.variances
    if settings.estimate_variances and not run.steps:
        first = sample(_VARIANCE_PATCHES, _Stream.VARIANCES)
        variances = estimate_variances(pursuit_with(dictionary), first, variances)
    weights = Weights.of(settings.rho, variances, fixed.pitch)
    upcoming = e_step(dictionary, len(run.steps) + 1)

    for iteration in range(len(run.steps) + 1, settings.iterations + 1):
        patches, coded, held_out_before = upcoming
        objective = Objective(patches, coded, dictionary)
        before, after = minimise_energy(objective, dictionary.pitch)
        split = len(dictionary.left)
        dictionary = replace(dictionary, left=after.scales[:split], right=after.scales[split:])
        upcoming = e_step(dictionary, iteration + 1)
        uses = np.bincount(objective.scale_index.ravel(), minlength=len(after.scales))
        yield LearnStep(
            iteration,
            dictionary,
            before.energy.mean(),
            after.energy.mean(),
            Energy(*(float(term.std()) for term in vars(after.energy).values())),
            held_out_before,
            upcoming[2],
            (uses[:split], uses[split:]),
            variances,
            replace(_batch(patches, coded, objective, after.scales), fingerprint=fingerprint),
        )


def changed_patches_notice(run: Run, step: LearnStep) -> str | None:
    """What to tell the user if `step` is the first to extend `run`, and its held-out patches are new."""
    if not 0 < len(run.steps) == step.iteration - 1 or _is_same(run.steps[-1].held_out, step.held_out_before):
        return None
    cause = (
        "poses, masks or patch placement" if run.fingerprint else "images, poses, masks or patch placement"
    )
    return (
        f"The {cause} have changed since iteration {len(run.steps)}. Learning continues on other patches, "
        "so the held-out energy may jump."
    )


def resample_batch(run: Run, iteration: int, draw: Draw) -> Batch | None:
    """The batch of a past iteration, or None if `draw` does not give the patches that the run had."""
    settings, step, before = run.settings, run.steps[iteration - 1], run.dictionary_at(iteration - 1)
    patches = _sample(draw, settings.seed, settings.patches, _Stream.BATCH, iteration)
    weights = Weights.of(settings.rho, step.variances, patches.pitch)
    coded = Pursuit(before, patches.size, patches.pitch, settings.atoms).code(patches, weights)
    if not _is_same(step.energy_before, coded.energy.mean()):
        return None
    scales = np.vstack([step.dictionary.left, step.dictionary.right])
    return _batch(patches, coded, Objective(patches, coded, before), scales)


def estimate_variances(pursuit: Pursuit, patches: PatchPairs, guess: Variances) -> Variances:
    """The mean squared residual, W and (b − a√J)² that MVMP leaves at ρ = 1, so the same for every ρ."""
    energy = pursuit.code(patches, Weights.of(1.0, guess, patches.pitch)).energy.mean()
    # Each term is a sum of squares divided by twice the guessed variance.
    # A zero term, such as W with no translation, keeps the guess.
    return Variances(
        guess.image * (energy.fidelity / patches.size**2 or 1),
        guess.epipolar * (2 * energy.epipolar / pursuit.atoms or 1),
        guess.coefficient * (2 * energy.coefficient / pursuit.atoms or 1),
    )


def _sample(draw: Draw, seed: int, count: int, stream: _Stream, iteration: int = 0) -> PatchPairs:
    return draw(count, np.random.default_rng([seed, stream, iteration]))


def _batch(patches: PatchPairs, coded: CodedPatches, objective: Objective, scales: Array) -> Batch:
    left, right = (scales * objective.zoom)[objective.scale_index]
    return Batch(
        patches,
        coded,
        replace(coded.left, alpha=left[..., 0], beta=left[..., 1]),
        replace(coded.right, alpha=right[..., 0], beta=right[..., 1]),
    )


def _is_same(recorded: Energy[float], found: Energy[float]) -> bool:
    gaps = np.subtract(list(vars(recorded).values()), list(vars(found).values()))
    return np.abs(gaps).sum() <= _SAME_ENERGY * recorded.total
