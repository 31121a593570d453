"""`stereoviz export`."""

import os
from pathlib import Path
from typing import Annotated, cast, get_args

import typer

from stereoviz.api.export import ExportFormat, export_steps
from stereoviz.cli import options
from stereoviz.cli.reporting import run_job, summarise
from stereoviz.errors import InputError
from stereoviz.io.exports.source import read_export_source
from stereoviz.io.results.workspace import is_workspace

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


def export(source: Source, output: Target, kind: Format = None, quiet: options.Quiet = False) -> None:
    """Write correspondences or tracks as CSV, a PLY point cloud, Hugin control points or a COLMAP model."""
    if kind is None:
        if (suffix := output.suffix[1:].lower()) not in get_args(ExportFormat):
            raise InputError(f"{output} does not tell the format. Give --format csv, ply, pto or colmap.")
        kind = cast(ExportFormat, suffix)
    if os.path.isfile(source / "tracks.json"):  # noqa: PTH113
        source /= "tracks.json"
    if is_workspace(source):
        raise InputError(f"{source} is a workspace. Open it, and choose File > Export the pairs.")
    summarise(
        run_job(export_steps(read_export_source(source), kind, output, [source]), quiet, logged=False),
        quiet=quiet,
    )
