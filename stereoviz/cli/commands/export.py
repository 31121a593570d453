"""`stereoviz export`."""

from pathlib import Path
from typing import Annotated

import typer

from stereoviz.api.export import ExportFormat, export_result_steps
from stereoviz.cli import options
from stereoviz.cli.reporting import run_job, summarise

Source = Annotated[
    Path, typer.Argument(metavar="FILE", help="The pairs.json or tracks.json of a match.", readable=False)
]
Target = Annotated[
    Path,
    typer.Option(
        "--output", "-o", metavar="PATH", help="The file, or for colmap the folder.", readable=False
    ),
]
Format = Annotated[
    ExportFormat | None, typer.Option("--format", case_sensitive=False, help="By default, PATH's suffix.")
]
Pinhole = Annotated[
    bool,
    typer.Option("--pinhole", help="With colmap: cut the views into pinhole images, for Gaussian splatting."),
]


def export(
    source: Source,
    output: Target,
    kind: Format = None,
    pinhole: Pinhole = False,
    overwrite: options.Overwrite = False,
    quiet: options.Quiet = False,
) -> None:
    """Write correspondences or tracks as CSV, a PLY point cloud, Hugin control points or a COLMAP model."""
    job = export_result_steps(source, output, kind, overwrite, pinhole)
    summarise(run_job(job, quiet, logged=False), quiet=quiet)
