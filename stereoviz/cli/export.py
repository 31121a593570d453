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


def export(
    source: Source,
    output: Target,
    kind: Format = None,
    overwrite: options.Overwrite = False,
    quiet: options.Quiet = False,
) -> None:
    """Write correspondences or tracks as CSV, a PLY point cloud, Hugin control points or a COLMAP model."""
    summarise(run_job(export_result_steps(source, output, kind, overwrite), quiet, logged=False), quiet=quiet)
