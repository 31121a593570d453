"""Learning a dictionary from pairs that may lack poses, and sampling their patches."""

import logging
import warnings
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from stereoviz.api.inputs import FileName, as_path, open_dictionary
from stereoviz.api.pose import posed_steps, require_pair
from stereoviz.api.reporting import finish_with_warnings
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.errors import InputError, require_type, whole_number
from stereoviz.geometry.pose import Pose
from stereoviz.io.atomic import require_writable
from stereoviz.io.results.checkpoint import saving
from stereoviz.io.results.dictionary import read_run, run_fields
from stereoviz.learning.em import changed_patches_notice, continue_run, sampler_for
from stereoviz.learning.evaluation.score import verdict
from stereoviz.learning.evaluation.scorer import scorer_steps
from stereoviz.learning.records import LearnStep, Run
from stereoviz.learning.sampler import PatchSampler
from stereoviz.learning.settings import LearnSettings, Preset, preset_values
from stereoviz.learning.start import GENERATED, start_dictionary
from stereoviz.learning.sweep import left_out
from stereoviz.matching.settings import Placement
from stereoviz.progress import Progress
from stereoviz.pursuit.energy import Variances
from stereoviz.sphere.dataset import DataSet
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.patches import PatchPairs

_MAX_PIXELS = 2**27


class _Posed(Sequence[StereoPair]):
    """Pairs whose missing poses are estimated when they are first needed. Only the poses are kept.

    Only the first given pose is checked, because a wrong convention would affect every image pair.
    """

    def __init__(self, pairs: StereoPair | Iterable[StereoPair] | DataSet, seed: int) -> None:
        pairs = pairs.pairs if isinstance(pairs, DataSet) else pairs
        pairs = pairs if isinstance(pairs, Iterable) else [pairs]
        self._pairs = pairs if isinstance(pairs, Sequence) else list(pairs)
        self._seed = seed
        self._poses: dict[int, Pose] = {}

    def __len__(self) -> int:
        return len(self._pairs)

    def __getitem__(self, number: Any) -> Any:
        pair = self._pairs[number]
        require_pair(pair)
        if (pair.pose is None or number == 0) and number not in self._poses:
            self._poses[number] = finish_with_warnings(posed_steps(pair, self._seed)).known_pose
        return pair.with_pose(pair.pose or self._poses[number])


def plan_run(
    init: Dictionary | FileName | None,
    chosen: Mapping[str, Any],
    resume: Path | None = None,
    *,
    scales: int | None = None,
    orientations: int | None = None,
) -> Run:
    """A new run with the `chosen` settings, or the one in `resume`, of which only the length may change."""
    if resume is None or not resume.exists():
        settings = LearnSettings(**chosen)
        return Run(settings, _start(init, settings.seed, scales, orientations))
    run = read_run(resume)
    settings = replace(run.settings, **chosen)
    for name, value in vars(run.settings).items():
        if name != "iterations" and getattr(settings, name) != value:
            raise InputError(
                f"{resume} was learned with {name} {value}, not {getattr(settings, name)}. "
                "Resume with the same settings, or start a new run."
            )
    count = len(run.start.left) if scales is None else scales
    asked_orientations = run.start.orientations if orientations is None else orientations
    asked = _start(run.start if init is None else init, settings.seed, count, asked_orientations)
    if run_fields(Run(settings, asked)) != run_fields(Run(settings, run.start)):
        raise InputError(
            f"{resume} began from other scales or orientations. Resume with no start, or start a new run."
        )
    if settings.iterations < len(run.steps):
        raise InputError(f"{resume} has {len(run.steps)} iterations already. Ask for at least that many.")
    return replace(run, settings=settings)


def learn_into_steps(
    path: Path, run: Run, pairs: Sequence[StereoPair]
) -> Generator[Progress[Run], None, None]:
    """Finish a run on pairs that have poses. It is kept in `path`, also if the job is closed early."""
    sampler, reported = sampler_for(run, pairs), 0
    yield Progress(len(run.steps) / run.settings.iterations, "Learning")
    with closing(saving(path, run, continue_run(run, sampler.draw, pairs))) as steps:
        for step in steps:
            notice = changed_patches_notice(run, step)
            run, fraction = run.extended(step), step.iteration / run.settings.iterations
            for skipped in list(sampler.skipped.items())[reported:]:
                yield Progress(fraction, "Learning", run, warning=left_out(*skipped))
            reported = len(sampler.skipped)
            yield Progress(fraction, "Learning", run, notice=notice)


def learn(
    pairs: StereoPair | Iterable[StereoPair] | DataSet,
    *,
    preset: Preset = "paper",
    rho: float | None = None,
    iterations: int = LearnSettings.iterations,
    seed: int = 0,
    placement: Placement | None = None,
    init: Dictionary | FileName | None = None,
    scales: int | None = None,
    orientations: int | None = None,
    patches: int = LearnSettings.patches,
    patch_size: int = LearnSettings.patch_size,
    atoms: int | None = None,
    rows: int | None = None,
    variances: Variances | None = None,
    estimate_variances: bool = False,
    output: FileName | None = None,
    resume: bool = False,
    score: bool = False,
) -> Iterator[LearnStep]:
    """Learn the atoms' scales by expectation–maximisation (equations 26–30). The defaults are the paper's.

    Parameters
    ----------
    pairs : StereoPair, sequence of StereoPair, or DataSet
        The image pairs to draw patches from. Missing poses are estimated.
    preset : {"paper", "tuned"}, default "paper"
        The defaults of `rho`, `placement` and `atoms`: 1, "same-centre" and 3 as in the paper, or 20,
        "guided" and 12, which learn scales that give more correspondences.
    rho : float, optional
        The weight of the epipolar and coefficient terms, up to 100. At 0, each view is coded independently.
    iterations : int, default 50
        In all, including those of a resumed run.
    seed : int, default 0
        Seeds the choice of patches, a random start and pose estimation.
    placement : {"same-centre", "guided"}, optional
        Whether the right patch is cut in the left one's direction, or where it shows the same surface.
    init : Dictionary, path or {"paper", "log-spaced", "random"}, default "paper"
        The initial scales.
    scales : int, optional
        The number of scales on each side, for a "log-spaced" or "random" start.
    orientations : int, optional
        The number of orientations; by default, that of the start.
    patches : int, default 50
        The patch pairs in each iteration.
    patch_size : int, default 12
        A patch's side in pixels.
    atoms : int, optional
        The atom pairs in each patch pair.
    rows : int, optional
        The resolution, as the height of an equirectangular image; by default π / the dictionary's pitch.
    variances : Variances, optional
        The variances of the energy.
    estimate_variances : bool, default False
        Whether to measure the variances in a first pursuit instead.
    output : path, optional
        A dictionary file, which is kept up to date as the run goes on.
    resume : bool, default False
        Whether to continue the run that `output` holds. It needs the same images, but their poses and masks
        may have changed.
    score : bool, default False
        Whether to give each step a `score` on held-out patches, and a `verdict`. This takes several times as
        long as learning itself.

    Yields
    ------
    LearnStep
        One for each iteration. Learning stops when you stop iterating.

    Examples
    --------
    >>> steps = list(sv.learn([sv.open_pair("left.jpg", "right.jpg", "pose.json")], iterations=5))
    >>> steps[-1].held_out.total < steps[0].held_out_before.total, steps[-1].dictionary.left.shape
    (True, (5, 2))
    """
    path = None if output is None else as_path("output", output)
    if path is not None:
        require_writable(path)
    elif resume:
        raise InputError("There is no run to resume; give its file as output.")
    given = {"rho": rho, "placement": placement, "atoms": atoms}
    chosen = {
        **preset_values(preset),
        **{name: value for name, value in given.items() if value is not None},
        "iterations": iterations,
        "seed": seed,
        "patches": patches,
        "patch_size": patch_size,
        "rows": rows,
        "variances": given_variances(variances),
        "estimate_variances": estimate_variances,
    }
    run = plan_run(init, chosen, path if resume else None, scales=scales, orientations=orientations)
    posed = _Posed(pairs, run.settings.seed)
    sampler = sampler_for(run, posed)
    steps = _logging_changes(run, continue_run(run, partial(_draw_with_warnings, sampler), posed))
    steps = _scoring(run, posed, steps) if score else steps
    return steps if path is None else saving(path, run, steps)


def _scoring(run: Run, pairs: Sequence[StereoPair], steps: Iterable[LearnStep]) -> Iterator[LearnStep]:
    scorer = finish_with_warnings(scorer_steps(pairs, *run.held_out_key))
    start, default = scorer.score(run.start), scorer.score(Dictionary.default())
    for step in steps:
        score = scorer.score(step.dictionary)
        yield replace(step, score=score, verdict=verdict(score, start, default))


def _logging_changes(run: Run, steps: Iterable[LearnStep]) -> Iterator[LearnStep]:
    for step in steps:
        if notice := changed_patches_notice(run, step):
            logging.getLogger("stereoviz").info(notice)
        yield step


def sample_patches(
    pairs: StereoPair | Iterable[StereoPair] | DataSet,
    count: int = LearnSettings.patches,
    placement: Placement = LearnSettings.placement,
    seed: int = 0,
    *,
    patch_size: int = LearnSettings.patch_size,
    rows: int | None = None,
) -> PatchPairs:
    """Cut and whiten patch pairs at random positions where both views have texture.

    Parameters
    ----------
    pairs : StereoPair, sequence of StereoPair, or DataSet
        The image pairs to draw patches from. Missing poses are estimated.
    count : int, default 50
        The number of patch pairs.
    placement : {"same-centre", "guided"}, default "same-centre"
        Whether the right patch is cut in the left one's direction, or where it shows the same surface.
    seed : int, default 0
        Seeds the choice of positions.
    patch_size : int, default 12
        A patch's side in pixels.
    rows : int, default 128
        The resolution, as the height of an equirectangular image.

    Returns
    -------
    PatchPairs
        ``left`` and ``right`` have shape (count, patch_size²).

    Raises
    ------
    NoAnswerError
        If no image pair has any texture.

    Examples
    --------
    >>> sv.sample_patches([sv.open_pair("left.jpg", "right.jpg", "pose.json")], count=20).left.shape
    (20, 144)
    """
    settings = LearnSettings(placement=placement, seed=seed, patch_size=patch_size, rows=rows)
    count = whole_number("The number of patch pairs", count, 1, _MAX_PIXELS // (patch_size + 4) ** 2)
    sampler = sampler_for(Run(settings, Dictionary.paper()), _Posed(pairs, settings.seed))
    return _draw_with_warnings(sampler, count, np.random.default_rng(seed))


def given_variances(variances: Variances | None) -> Variances:
    require_type(
        "variances", variances, Variances | None, "stereoviz.Variances(image, epipolar, coefficient)"
    )
    return variances or Variances()


def _start(
    init: Dictionary | FileName | None, seed: int, scales: int | None, orientations: int | None
) -> Dictionary:
    if init is None:
        # The paper drew its five scales at random.
        init = "paper" if scales in (None, len(Dictionary.paper().left)) else "random"
    start = init if isinstance(init, str) and init in GENERATED else open_dictionary(init)
    return start_dictionary(start, seed, scales, orientations)


def _draw_with_warnings(sampler: PatchSampler, count: int, rng: np.random.Generator) -> PatchPairs:
    known = len(sampler.skipped)
    patches = sampler.draw(count, rng)
    for number, reason in list(sampler.skipped.items())[known:]:
        warnings.warn(left_out(number, reason), stacklevel=3)
    return patches
