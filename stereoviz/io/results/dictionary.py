"""Dictionary files: the scales, and for learned ones the settings and history of their run."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import numpy as np
from pydantic import BaseModel, BeforeValidator, Field, FiniteFloat, field_validator

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.atoms.functions import PAPER_FUNCTION
from stereoviz.errors import InputError
from stereoviz.io.json_file import read_json, refuse_booleans, write_json
from stereoviz.io.reading import prefix_errors
from stereoviz.learning.fingerprint import Fingerprint
from stereoviz.learning.records import LearnStep, Run
from stereoviz.learning.settings import MAX_ITERATIONS, LearnSettings
from stereoviz.pursuit.energy import Energy, Variances

_Number: TypeAlias = Annotated[FiniteFloat, BeforeValidator(refuse_booleans)]
_Count: TypeAlias = Annotated[int, Field(ge=0, lt=2**31)]


class _Scales(BaseModel):
    left: list[tuple[_Number, _Number]]
    right: list[tuple[_Number, _Number]]

    def applied_to(self, dictionary: Dictionary) -> Dictionary:
        if (len(self.left), len(self.right)) != (len(dictionary.left), len(dictionary.right)):
            raise InputError(
                "The number of scales changes within the history. Start a new run from this file."
            )
        return replace(dictionary, left=np.array(self.left), right=np.array(self.right))


class _EnergyTerms(BaseModel):
    """The four terms of equation 33."""

    fidelity: _Number
    epipolar: _Number
    coefficient: _Number
    sparsity: _Number

    def as_energy(self) -> Energy[float]:
        return Energy(**self.model_dump())


class _IterationEntry(_Scales):
    iteration: int
    energy_before: _EnergyTerms
    energy: _EnergyTerms
    spread: _EnergyTerms
    held_out: _EnergyTerms
    uses: tuple[list[_Count], list[_Count]]


class _StartEntry(_Scales):
    held_out: _EnergyTerms | None = None
    variances: Variances | None = None


class DictionaryFile(_Scales):
    format: str = "stereoviz-dictionary"
    version: int = 1
    function: Annotated[str, Field(max_length=200)] = PAPER_FUNCTION
    # Scales mean nothing without their pitch, so it has no default.
    pitch: _Number
    orientations: Annotated[int, BeforeValidator(refuse_booleans)] = 4

    @field_validator("function")
    @classmethod
    def _normalise_spelling(cls, name: str) -> str:
        return PAPER_FUNCTION if name.strip().lower() == PAPER_FUNCTION else name

    def dictionary(self) -> Dictionary:
        return Dictionary(
            np.array(self.left), np.array(self.right), self.pitch, self.orientations, self.function
        )


class RunFile(DictionaryFile):
    settings: LearnSettings | None = None
    fingerprint: Fingerprint | None = None
    start: _StartEntry | None = None
    history: Annotated[list[_IterationEntry], Field(max_length=MAX_ITERATIONS)] = []

    def run(self) -> Run:
        if self.settings is None or self.start is None:
            raise InputError("This dictionary has no record of a run. Start a new run from it instead.")
        final = self.dictionary()
        steps = tuple(self._steps(self.start, final))
        run = Run(self.settings, self.start.applied_to(final), steps, self.fingerprint)
        if _scale_fields(run.dictionary) != _scale_fields(final):
            raise InputError("The scales are not those at which the history ends. Start a new run from them.")
        return run

    def _steps(self, start: _StartEntry, final: Dictionary) -> list[LearnStep]:
        steps, before = [], start.held_out
        for iteration, step in enumerate(self.history, 1):
            counted = (len(step.uses[0]), len(step.uses[1])) == (len(step.left), len(step.right))
            if step.iteration != iteration or not counted or before is None or start.variances is None:
                raise InputError(
                    f"The history is damaged at iteration {iteration}. Start a new run from this file."
                )
            terms = (step.energy_before, step.energy, step.spread, before, step.held_out)
            batch_before, energy, spread, held_out_before, held_out = (term.as_energy() for term in terms)
            uses = np.array(step.uses[0]), np.array(step.uses[1])
            steps.append(
                LearnStep(
                    iteration,
                    step.applied_to(final),
                    batch_before,
                    energy,
                    spread,
                    held_out_before,
                    held_out,
                    uses,
                    start.variances,
                )
            )
            before = step.held_out
        return steps


def read_dictionary(path: Path) -> Dictionary:
    file = read_json(path, DictionaryFile)
    with prefix_errors(path):
        return file.dictionary()


def read_run(path: Path) -> Run:
    file = read_json(path, RunFile)
    with prefix_errors(path):
        return file.run()


def read_run_or_start(path: Path) -> Run:
    """A file with no history gives a run that has yet to begin, from its scales."""
    file = read_json(path, RunFile)
    with prefix_errors(path):
        return file.run() if file.history else Run(LearnSettings(), file.dictionary())


def write_dictionary(path: Path, dictionary: Dictionary) -> None:
    write_json(path, _dictionary_fields(dictionary))


def write_run(path: Path, run: Run) -> None:
    write_json(path, run_fields(run))


def run_fields(run: Run) -> dict[str, Any]:
    """A run as its own file holds it, and as other files embed it; `RunFile` reads it back."""
    start = _scale_fields(run.start)
    if run.steps:
        start |= {"held_out": vars(run.steps[0].held_out_before), "variances": vars(run.steps[0].variances)}
    return {
        **_dictionary_fields(run.dictionary),
        "settings": asdict(run.settings),
        **({"fingerprint": asdict(run.fingerprint)} if run.fingerprint else {}),
        "start": start,
        "history": [_step_fields(step) for step in run.steps],
    }


def _dictionary_fields(dictionary: Dictionary) -> dict[str, Any]:
    return {
        **{name: DictionaryFile.model_fields[name].default for name in ("format", "version")},
        "function": dictionary.function,
        "pitch": dictionary.pitch,
        "orientations": dictionary.orientations,
        **_scale_fields(dictionary),
    }


def _step_fields(step: LearnStep) -> dict[str, Any]:
    return {
        "iteration": step.iteration,
        **_scale_fields(step.dictionary),
        **{name: vars(getattr(step, name)) for name in ("energy_before", "energy", "spread", "held_out")},
        "uses": [side.tolist() for side in step.uses],
    }


def _scale_fields(dictionary: Dictionary) -> dict[str, Any]:
    return {"left": dictionary.left.tolist(), "right": dictionary.right.tolist()}
