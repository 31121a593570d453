"""Exporting correspondences and tracks for other tools."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal, TypeAlias

from stereoviz.io.atomic import require_writable
from stereoviz.io.exports.colmap_model import write_colmap
from stereoviz.io.exports.csv_file import write_csv
from stereoviz.io.exports.ply_file import write_ply
from stereoviz.io.exports.pto_file import write_pto
from stereoviz.io.exports.source import ExportSource
from stereoviz.progress import Job, Progress

ExportFormat: TypeAlias = Literal["csv", "ply", "pto", "colmap"]

STAGE = "Exporting"

_WRITERS = {"csv": write_csv, "ply": write_ply, "pto": write_pto, "colmap": write_colmap}


def export_steps(
    source: ExportSource, kind: ExportFormat, path: Path, inputs: Iterable[Path | None]
) -> Job[str]:
    """The result says what was written and what was left out. No image or other input is ever replaced."""
    if kind != "colmap":
        require_writable(path, [*inputs, *(view.image for view in source.views if source.has_files)])
    yield Progress(0.3, STAGE)
    lines = _WRITERS[kind](path, source)
    if source.pairs is not None and (rejected := len(source.pairs) - len(source.tracks)):
        what = "marked in the columns verified and reason" if kind == "csv" else "left out"
        lines.append(f"The {rejected:,} outliers are {what}.")
    absent = [view.image for view in source.views if source.has_files and not view.image.is_file()]
    warning = None
    if absent and kind != "ply":
        warning = f"The export names {absent[0]}, which is not there. Put the images back, or match again."
    yield Progress(1.0, STAGE, " ".join(lines), warning=warning)
