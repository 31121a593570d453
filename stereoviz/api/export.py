"""Exporting pairs and tracks for other tools."""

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
    subject: ExportSource, kind: ExportFormat, path: Path, inputs: Iterable[Path | None]
) -> Job[str]:
    """The result says what was written and what was left out. No image or other input is ever replaced."""
    if kind != "colmap":
        require_writable(path, [*inputs, *(view.image for view in subject.views if subject.has_files)])
    yield Progress(0.3, STAGE)
    said = _WRITERS[kind](path, subject)
    if subject.pairs is not None and (rejected := len(subject.pairs) - len(subject.tracks)):
        what = "marked in the columns verified and reason" if kind == "csv" else "left out"
        said.append(f"The {rejected:,} rejected pairs are {what}.")
    absent = [view.image for view in subject.views if subject.has_files and not view.image.is_file()]
    warning = None
    if absent and kind != "ply":
        warning = f"The export names {absent[0]}, which is not there. Put the images back, or match again."
    yield Progress(1.0, STAGE, " ".join(said), warning=warning)
