"""Writing pictures and figures in the background. One of an unfinished or outdated result says so."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from stereoviz.errors import InputError
from stereoviz.io.atomic import require_writable
from stereoviz.io.exports.figures import Figure
from stereoviz.progress import Job, Progress
from stereoviz.workspace.compress import is_compressing
from stereoviz.workspace.showing import shown_is_out_of_date, shown_pairs
from stereoviz.workspace.state import State
from stereoviz.workspace.workspace import Workspace
from stereoviz.workspace.writing import start_writing

PAGE_WIDTH_MM = 170

_MM_PER_INCH = 25.4
_STAGE = "Exporting"


def pairs_caveat(state: State) -> str:
    """Empty unless the pairs on show are not the whole result for the present inputs."""
    if shown_is_out_of_date(state):
        return "Out of date: the masks, pose or settings have changed since these pairs were found."
    shown = shown_pairs(state)
    return "Unfinished: these are only some of the pairs." if shown and not shown.match.complete else ""


def view_caveat(state: State) -> str:
    """The Compress layout draws no pairs, and nothing that is out of date."""
    return "" if is_compressing(state) else pairs_caveat(state)


def export(workspace: Workspace, path: Path, write: Callable[[], object], caveat: str) -> None:
    """`write` runs on the job's thread."""
    start_writing(workspace, path, _STAGE, partial(_steps, write, caveat))


def write_sized(path: Path, make: Callable[[], Figure], width: int, height: int) -> None:
    """The size of a PNG is in pixels, with type as on a page; that of the others is in millimetres."""
    from stereoviz.io.exports.figure_file import write_figure

    if path.suffix.lower() == ".png":
        dpi = width / (PAGE_WIDTH_MM / _MM_PER_INCH)
        # matplotlib rounds the size down.
        write_figure(path, make(), ((width + 0.01) / dpi, (height + 0.01) / dpi), dpi)
    else:
        write_figure(path, make(), (width / _MM_PER_INCH, height / _MM_PER_INCH))


def require_suffix(path: Path, suffix: str) -> None:
    """A typed name may change between PDF and SVG, whose sizes have one unit."""
    if (typed := path.suffix.lower()) != suffix and {typed, suffix} != {".pdf", ".svg"}:
        kind = suffix[1:].upper()
        raise InputError(
            f"{path.name} is no name for a {kind} file. End it in {suffix}, or change the format."
        )


def _steps(write: Callable[[], object], caveat: str, path: Path, inputs: list[Path]) -> Job[Path]:
    require_writable(path, inputs)
    yield Progress(0.3, _STAGE)
    write()
    if caveat:
        yield Progress(1.0, _STAGE, path, warning=f"Exported {path}, with this note on it. {caveat}")
    else:
        yield Progress(1.0, _STAGE, path, notice=f"Exported {path}.")
