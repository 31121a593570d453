"""`stereoviz learn`."""

import signal
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from stereoviz.api.compiling import compiling_ahead
from stereoviz.api.datasets import checked_dataset_steps
from stereoviz.api.inputs import PairFiles, open_pair_steps
from stereoviz.api.learning import learn_into_steps
from stereoviz.api.pose import posed_steps
from stereoviz.cli import options
from stereoviz.cli.inputs import DataSetFiles
from stereoviz.cli.optics import NONE_GIVEN, with_optics
from stereoviz.cli.reporting import print_message, run_job, summarise
from stereoviz.errors import InputError, NoAnswerError
from stereoviz.executor import ClusterError, open_executor
from stereoviz.io.atomic import require_writable
from stereoviz.io.images.optics import Optics
from stereoviz.io.results.dictionary import write_run
from stereoviz.learning.evaluation.scorer import verdict_steps
from stereoviz.learning.records import Run
from stereoviz.learning.settings import LearnSettings, Preset, preset_values
from stereoviz.learning.sweep import sweep_steps
from stereoviz.progress import Job
from stereoviz.pursuit.energy import Variances
from stereoviz.sphere.pair import StereoPair

PresetName = Annotated[
    Preset,
    typer.Option(
        "--preset",
        case_sensitive=False,
        help="'tuned' means --rho 20 --placement guided --atoms 12. Those options override it.",
    ),
]
Scoring = Annotated[
    bool, typer.Option("--score/--no-score", help="End with a verdict from held-out patches, unless quiet.")
]
Iterations = Annotated[
    int,
    typer.Option(
        "--iterations", metavar="N", help="The total number of EM iterations, including resumed ones."
    ),
]
Init = Annotated[
    str | None,
    typer.Option(
        "--init",
        "--dictionary",
        metavar="START",
        help="'paper' (the default), 'log-spaced', 'random' or a file.",
    ),
]
Scales = Annotated[
    int | None,
    typer.Option("--scales", metavar="N", help="Scales per view, with --init random or log-spaced."),
]
Orientations = Annotated[
    int | None,
    typer.Option("--orientations", metavar="N", help="Orientations of each atom; by default, as in --init."),
]
GivenVariances = Annotated[
    tuple[float, float, float] | None,
    typer.Option(
        "--variances",
        metavar="IMAGE EPIPOLAR COEFFICIENT",
        help="The three variances of the energy; by default 0.05 0.0027 0.047.",
    ),
]
Resume = Annotated[bool, typer.Option("--resume", help="Continue the run in the output file, if any.")]
Sweep = Annotated[
    list[float] | None,
    typer.Option("--sweep", metavar="RHO", help="Repeat it to learn at each rho, into OUTPUT-rho-RHO.json."),
]
Patches = Annotated[int, typer.Option("--patches", metavar="N", help="Patch pairs in each iteration.")]
PatchSize = Annotated[int, typer.Option("--patch-size", metavar="N", help="A patch's side in pixels.")]
Atoms = Annotated[int, typer.Option("--atoms", metavar="N", help="Atom pairs in each patch pair.")]
Rows = Annotated[
    int | None, typer.Option("--rows", metavar="N", help="The resolution; by default, the dictionary's.")
]
Estimate = Annotated[
    bool, typer.Option("--estimate-variances", help="Measure the variances in a first pursuit.")
]


@with_optics
def learn(
    context: typer.Context,
    left: options.Source,
    output: options.Output,
    right: options.RightIfAny = None,
    pose: options.PoseFile = None,
    baseline: options.Baseline = None,
    mask_left: options.MaskLeft = None,
    mask_right: options.MaskRight = None,
    no_auto_mask: options.NoAutoMask = False,
    optics: Optics = NONE_GIVEN,
    preset: PresetName = "paper",
    rho: options.Rho = LearnSettings.rho,
    iterations: Iterations = LearnSettings.iterations,
    init: Init = None,
    scales: Scales = None,
    orientations: Orientations = None,
    placement: options.PlacementName = LearnSettings.placement,
    resume: Resume = False,
    patches: Patches = LearnSettings.patches,
    patch_size: PatchSize = LearnSettings.patch_size,
    atoms: Atoms = LearnSettings.atoms,
    rows: Rows = None,
    variances: GivenVariances = None,
    estimate_variances: Estimate = False,
    score: Scoring = True,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    sweep: Sweep = None,
    scheduler: options.Scheduler = None,
    overwrite: options.Overwrite = False,
    quiet: options.Quiet = False,
) -> None:
    """Learn the atoms' scales from an image pair or a data set by EM, and write them with their history."""
    from stereoviz.api.learning import plan_run
    from stereoviz.cli.inputs import pair_or_dataset
    from stereoviz.io.outputs import require_named_output

    files = pair_or_dataset(left, right, pose, baseline, mask_left, mask_right, optics, not no_auto_mask)
    if scheduler is not None and not sweep:
        raise InputError("A scheduler distributes the runs of a sweep. Add --sweep, or leave it out.")
    inputs = [*files.paths, Path(init) if init else None]
    require_named_output(output, "json", inputs, overwrite)
    # A resumed run keeps every setting that is not typed again.
    typed = {name: context.params[name] for name in vars(LearnSettings()) if _was_typed(context, name)}
    if variances is not None:
        typed["variances"] = Variances(*variances)
    if sweep and (resume or "rho" in typed):
        raise InputError("A sweep starts a new run for each of its rhos. Leave out --resume and --rho.")
    if _was_typed(context, "preset"):
        typed = preset_values(preset) | typed
    score = score and not quiet
    if sweep:
        runs = {
            output.with_stem(f"{output.stem}-rho-{each:g}"): plan_run(
                init, {**typed, "rho": each}, scales=scales, orientations=orientations
            )
            for each in sweep
        }
        for path in runs:
            require_named_output(path, "json", inputs, overwrite)
        learn_sweep(files, runs, seed, scheduler, score, quiet)
        return
    run = plan_run(init, typed, output if resume else None, scales=scales, orientations=orientations)
    if resume and not quiet:
        print_message(f"{output} has {len(run.steps)} of {run.settings.iterations} iterations so far.")
    with compiling_ahead(("alignment", "pursuit", "learning")):
        learn_one(files, output, run, score, quiet)


def _was_typed(context: typer.Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name == "COMMANDLINE"


def learn_one(files: PairFiles | DataSetFiles, output: Path, run: Run, score: bool, quiet: bool) -> None:
    def watched(job: Job[Run]) -> Job[Run]:
        nonlocal run
        for record in job:
            run = record.value or run
            yield record

    verdict = []
    if not run.finished:
        pairs = _open_pairs(files, [output], run.settings.seed, quiet)
        try:
            with _interrupted_by_kill(), closing(learn_into_steps(output, run, pairs)) as job:
                run_job(watched(job), quiet)
        except KeyboardInterrupt:
            if run.steps:
                print_message(f"{output} keeps the iterations so far. Add --resume to go on.")
            raise
        verdict = [_verdict(pairs, run)] if score else []
    summarise(*_summary(run), *verdict, f"The dictionary is in {output}.", quiet=quiet)


def learn_sweep(
    files: PairFiles | DataSetFiles,
    runs: dict[Path, Run],
    seed: int,
    scheduler: str | None,
    score: bool,
    quiet: bool,
) -> None:
    pairs = _open_pairs(files, list(runs), seed, quiet)
    with open_executor(scheduler) as executor:
        job = sweep_steps(pairs, list(runs.values()), executor)
        finished = run_job(_saving_each(job, list(runs)), quiet)
    for path, run in zip(runs, finished, strict=True):
        verdict = [_verdict(pairs, run)] if score else []
        summarise(_summary(run)[0], *verdict, f"The dictionary is in {path}.", quiet=quiet)


def _saving_each(sweep: Job[tuple[Run, ...]], paths: list[Path]) -> Job[tuple[Run, ...]]:
    """Write each run as soon as it is done, so that a later failure does not lose it."""
    saved = 0
    try:
        for record in sweep:
            for run in (record.value or ())[saved:]:
                write_run(paths[saved], run)
                saved += 1
            yield record
    except ClusterError as error:
        if not saved:
            raise
        names = ", ".join(map(str, paths[:saved]))
        raise ClusterError(f"{error} The finished runs are in {names}.") from error


def _verdict(pairs: Sequence[StereoPair], run: Run) -> str:
    """The run is saved by now, so it is no failure if it cannot be scored."""
    try:
        return run_job(verdict_steps(pairs, run), quiet=False)
    except NoAnswerError as error:
        return str(error)


def _open_pairs(
    files: PairFiles | DataSetFiles, outputs: list[Path], seed: int, quiet: bool
) -> Sequence[StereoPair]:
    if isinstance(files, PairFiles):
        pair = run_job(open_pair_steps(files), quiet, logged=False)
        return [run_job(posed_steps(pair, seed), quiet)]
    dataset = run_job(
        checked_dataset_steps(files.path, seed, files.calibration, files.auto_mask), quiet, logged=False
    )
    for output in outputs:
        require_writable(output, dataset.paths)
    return dataset.pairs


@contextmanager
def _interrupted_by_kill() -> Iterator[None]:
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, usual)


def _summary(run: Run) -> list[str]:
    first, last = run.steps[0].held_out_before.total, run.steps[-1].held_out.total
    lines = [
        f"{len(run.steps)} iterations at rho {run.settings.rho:g} took the held-out energy "
        f"from {first:.1f} to {last:.1f} ({last / first - 1:+.0%})."
    ]
    for side, (name, scales) in enumerate([("Left", run.dictionary.left), ("Right", run.dictionary.right)]):
        lines.append(f"{name} (alpha, beta): " + " ".join(f"({a:.1f}, {b:.1f})" for a, b in scales))
        unused = np.flatnonzero(sum(step.uses[side] for step in run.steps) == 0)
        lines += [f"{name} scale {row + 1} was never chosen, and is as it began." for row in unused]
    return lines
