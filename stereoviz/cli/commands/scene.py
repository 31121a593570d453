"""`stereoviz scene`."""

from typing import Annotated

import typer

from stereoviz.api.datasets import SYNTHETIC_ROWS, SYNTHETIC_VIEWS, render_dataset_steps
from stereoviz.cli import options
from stereoviz.cli.reporting import run_job, summarise

Views = Annotated[int, typer.Option("--views", metavar="N", help="The number of views; half have plants.")]
Rows = Annotated[int, typer.Option("--rows", metavar="N", help="The height of each panorama.")]


def scene(
    output: options.OutputFolder,
    views: Views = SYNTHETIC_VIEWS,
    rows: Rows = SYNTHETIC_ROWS,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    overwrite: options.Overwrite = False,
    quiet: options.Quiet = False,
) -> None:
    """Render a synthetic data set like the paper's Mede database, with exact poses and ranges."""
    path = run_job(render_dataset_steps(output, views, rows, seed, overwrite), quiet)
    summarise(f"Rendered {views:,} views. The data set is {path}.", quiet=quiet)
