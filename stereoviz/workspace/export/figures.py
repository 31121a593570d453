"""Writes images and figures in the background. A figure of a result that cannot be trusted says so."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from stereoviz.errors import InputError
from stereoviz.io.atomic import require_writable
from stereoviz.io.exports.figures import Figure
from stereoviz.progress import Job, Progress
from stereoviz.workspace.coding.state import in_coding_layout
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.export.writing import start_writing
from stereoviz.workspace.matching.display import shown_correspondences, shown_is_out_of_date
from stereoviz.workspace.pose.state import PoseState
from stereoviz.workspace.views.cloud_model import shows_cloud

PAGE_WIDTH_MM = 170

_MM_PER_INCH = 25.4
_STAGE = "Exporting"


def correspondences_caveat(state: State) -> str:
    """Empty if the displayed correspondences are a complete result for the current inputs."""
    if state[PoseState].unconfirmed:
        return "Unconfirmed: the images do not confirm the pose, so these results may all be wrong."
    if shown_is_out_of_date(state):
        return "Out of date: the masks, pose or settings have changed since these correspondences were found."
    shown = shown_correspondences(state)
    return (
        "Unfinished: these are only some of the correspondences."
        if shown and not shown.match.complete
        else ""
    )


def view_caveat(state: State) -> str:
    """The Compress layout and the whole scene draw no correspondences, and nothing that is out of date."""
    return "" if in_coding_layout(state) or shows_cloud(state) else correspondences_caveat(state)


def export(workspace: Workspace, path: Path, write: Callable[[], object], caveat: str) -> None:
    """`write` runs on the job's thread."""
    start_writing(workspace, path, _STAGE, partial(_steps, write, caveat))


def write_sized(path: Path, make: Callable[[], Figure], width: int, height: int) -> None:
    """The size of a PNG is in pixels, with text in proportion to a page. Other sizes are in millimetres."""
    from stereoviz.io.exports.figure_file import write_figure

    if path.suffix.lower() == ".png":
        dpi = width / (PAGE_WIDTH_MM / _MM_PER_INCH)
        # matplotlib rounds the size down.
        write_figure(path, make(), ((width + 0.01) / dpi, (height + 0.01) / dpi), dpi)
    else:
        write_figure(path, make(), (width / _MM_PER_INCH, height / _MM_PER_INCH))


def require_suffix(path: Path, suffix: str) -> None:
    """A typed name may switch between PDF and SVG, because their sizes have the same unit."""
    if (typed := path.suffix.lower()) != suffix and {typed, suffix} != {".pdf", ".svg"}:
        kind = suffix[1:].upper()
        raise InputError(
            f"{path.name} is not the name of a {kind} file. End it in {suffix}, or change the format."
        )


def _steps(write: Callable[[], object], caveat: str, path: Path, inputs: list[Path]) -> Job[Path]:
    require_writable(path, inputs)
    yield Progress(0.3, _STAGE)
    write()
    if caveat:
        yield Progress(1.0, _STAGE, path, warning=f"Exported {path}, with this note on it. {caveat}")
    else:
        yield Progress(1.0, _STAGE, path, notice=f"Exported {path}.")
