"""`stereoviz learn`."""

from pathlib import Path
from typing import Annotated

import typer

from stereoviz.cli import options
from stereoviz.cli.optics import NONE_GIVEN, with_optics
from stereoviz.cli.reporting import say
from stereoviz.errors import InputError
from stereoviz.formats.optics import Optics
from stereoviz.learning.settings import LearnSettings
from stereoviz.pursuit.energy import Variances

Iterations = Annotated[int, typer.Option("--iterations", metavar="N", help="In all, resumed ones included.")]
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
    int | None, typer.Option("--scales", metavar="N", help="Scales a side, in a random or log-spaced start.")
]
Orientations = Annotated[
    int | None,
    typer.Option("--orientations", metavar="N", help="Turns of each atom; by default, the start's."),
]
GivenVariances = Annotated[
    tuple[float, float, float] | None,
    typer.Option(
        "--variances",
        metavar="IMAGE EPIPOLAR COEFFICIENT",
        help="The three variances of the energy; by default 0.05 0.0027 0.047.",
    ),
]
Resume = Annotated[bool, typer.Option("--resume", help="Go on with the run in the output file, if any.")]
Sweep = Annotated[
    list[float] | None,
    typer.Option("--sweep", metavar="RHO", help="Repeat it to learn at each rho, into OUTPUT-rho-RHO.json."),
]
Patches = Annotated[int, typer.Option("--patches", metavar="N", help="Patch pairs in each iteration.")]
PatchSize = Annotated[int, typer.Option("--patch-size", metavar="N", help="A patch's side in pixels.")]
Atoms = Annotated[int, typer.Option("--atoms", metavar="N", help="Atom pairs in each patch pair.")]
Rows = Annotated[
    int | None, typer.Option("--rows", metavar="N", help="The working height; by default, the dictionary's.")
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
    optics: Optics = NONE_GIVEN,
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
    seed: options.Seed = 0,
    threads: options.Threads = None,
    sweep: Sweep = None,
    scheduler: options.Scheduler = None,
    quiet: options.Quiet = False,
) -> None:
    """Learn the atoms' scales from two panoramas or a data set by EM, and write them with their history."""
    from stereoviz.api.learning import plan_run
    from stereoviz.cli.files import pair_or_dataset, require_json_output
    from stereoviz.cli.learn_runs import learn_one, learn_sweep

    files = pair_or_dataset(left, right, pose, baseline, mask_left, mask_right, optics)
    if scheduler is not None and not sweep:
        raise InputError("A scheduler shares out the runs of a sweep. Add --sweep, or leave it out.")
    inputs = [*files.paths, Path(init) if init else None]
    require_json_output(output, inputs)
    # A resumed run keeps every setting that is not typed again.
    typed = {name: context.params[name] for name in vars(LearnSettings()) if _was_typed(context, name)}
    if variances is not None:
        typed["variances"] = Variances(*variances)
    if sweep:
        if resume or "rho" in typed:
            raise InputError("A sweep starts a new run for each of its rhos. Leave out --resume and --rho.")
        runs = {
            output.with_stem(f"{output.stem}-rho-{each:g}"): plan_run(
                init, {**typed, "rho": each}, scales=scales, orientations=orientations
            )
            for each in sweep
        }
        for path in runs:
            require_json_output(path, inputs)
        learn_sweep(files, runs, seed, scheduler, quiet)
        return
    run = plan_run(init, typed, output if resume else None, scales=scales, orientations=orientations)
    if resume and not quiet:
        say(f"{output} has {len(run.steps)} of {run.settings.iterations} iterations so far.")
    learn_one(files, output, run, quiet)


def _was_typed(context: typer.Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name == "COMMANDLINE"
