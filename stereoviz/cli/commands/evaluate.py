"""`stereoviz evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from stereoviz.api.datasets import checked_dataset_steps
from stereoviz.api.inputs import open_dictionary
from stereoviz.cli import options
from stereoviz.cli.reporting import run_job, summarise
from stereoviz.errors import require_range
from stereoviz.executor import open_executor
from stereoviz.io.atomic import folder_of_outputs, require_writable
from stereoviz.learning.evaluation.curves import Curves, CurveSettings, at_threshold

DataSetPath = Annotated[
    Path,
    typer.Argument(metavar="DATASET", help="A data set file, or a folder of photographs.", readable=False),
]
Dictionaries = Annotated[
    list[str] | None,
    options.file_option(
        "--dictionary",
        help="A file, 'default', 'paper' or 'log-spaced'; repeat it for more. By default, those three.",
    ),
]
Calibration = Annotated[
    Path | None, options.file_option("--calibration", help="The lens of every view that names none.")
]
Patches = Annotated[int, typer.Option("--patches", metavar="N", help="Patch pairs in all.")]
PatchSize = Annotated[int, typer.Option("--patch-size", metavar="N", help="A patch's side in pixels; even.")]
Atoms = Annotated[int, typer.Option("--atoms", metavar="N", help="Atoms in each patch.")]
Rows = Annotated[int, typer.Option("--rows", metavar="N", help="The resolution, as rows of a panorama.")]


def evaluate(
    dataset: DataSetPath,
    output: options.OutputFolder,
    dictionary: Dictionaries = None,
    calibration: Calibration = None,
    patches: Patches = CurveSettings.patches,
    patch_size: PatchSize = CurveSettings.patch_size,
    atoms: Atoms = CurveSettings.atoms,
    rows: Rows = CurveSettings.rows,
    scheduler: options.Scheduler = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    quiet: options.Quiet = False,
) -> None:
    """Compare dictionaries on a data set by their correspondence and energy-decay curves."""
    from stereoviz.experiments.evaluation import LINE_STYLES, evaluate_steps
    from stereoviz.experiments.report import REPORT_NAME

    settings = CurveSettings(patches, patch_size, atoms, rows, seed)
    names = dictionary or ["paper", "log-spaced", "default"]
    require_range("The number of dictionaries", len(names), 1, len(LINE_STYLES))
    dictionaries = {name: open_dictionary(name) for name in names}
    opened = run_job(checked_dataset_steps(dataset, seed, calibration), quiet, logged=False)
    with folder_of_outputs(output):
        require_writable(output / REPORT_NAME)
        with open_executor(scheduler) as executor:
            curves = run_job(evaluate_steps(output, opened, dictionaries, settings, executor), quiet)
    summarise(*_summary(curves), f"The report is {output / REPORT_NAME}.", quiet=quiet)


def _summary(curves: Curves) -> list[str]:
    lines = []
    for row, name in enumerate(curves.names):
        true = "" if curves.true is None else f" ({at_threshold(curves.true[row]).mean():.2f} correct)"
        lines.append(
            f"{name}: {at_threshold(curves.found[row]).mean():.2f} correspondences per patch "
            f"with d_A <= 1e-4{true}, {curves.energy[row, :, -1].mean():.1%} of the energy left."
        )
    return lines
