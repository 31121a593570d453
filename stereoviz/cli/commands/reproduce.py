"""`stereoviz reproduce`."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from stereoviz.cli import options
from stereoviz.cli.reporting import run_job, summarise
from stereoviz.executor import open_executor
from stereoviz.io.atomic import folder_of_outputs, require_writable

DataSetPath = Annotated[
    Path | None,
    typer.Argument(
        metavar="[DATASET]",
        help="A data set file or folder. By default, a synthetic one.",
        readable=False,
    ),
]
Quick = Annotated[bool, typer.Option("--quick", help="Fewer seeds, iterations, patches and dictionaries.")]


def reproduce(
    output: options.OutputFolder,
    dataset: DataSetPath = None,
    quick: Quick = False,
    scheduler: options.Scheduler = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    quiet: options.Quiet = False,
) -> None:
    """Rerun the paper's figures and tables, and write a report with a verdict on each of its claims."""
    from stereoviz.experiments.report import REPORT_NAME, verdict_summary
    from stereoviz.experiments.reproduction import reproduce_steps
    from stereoviz.experiments.study import Plan

    plan = replace(Plan.quick() if quick else Plan(), seed=seed)
    with folder_of_outputs(output):
        require_writable(output / REPORT_NAME)
        with (
            open_executor(scheduler) as executor,
            closing(reproduce_steps(output, dataset, plan, executor)) as job,
        ):
            sections = run_job(job, quiet)
    summarise(verdict_summary(sections), f"The report is {output / REPORT_NAME}.", quiet=quiet)
