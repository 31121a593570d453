"""Writing a result to a file in the background."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from stereoviz.progress import Job
from stereoviz.workspace.core.feature import Installed
from stereoviz.workspace.core.messages import Messages
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Activity, Workspace
from stereoviz.workspace.document.saving import SAVE, saved_path
from stereoviz.workspace.inputs.images import Inputs

WRITE = "write"


def files_in_use(state: State) -> list[Path]:
    """The input files and the workspace file, which no output may replace."""
    files, saved = state[Inputs].files, saved_path(state)
    others = (path for feature in state[Installed].features for path in feature.input_files(state))
    return [*(files.paths if files else ()), *others, *([saved] if saved else ())]


def start_writing(
    workspace: Workspace,
    path: Path,
    stage: str,
    steps: Callable[[Path, list[Path]], Job[Any]],
    on_done: Callable[[Any], object] | None = None,
) -> None:
    """`steps` gets the path and the files in use. Only a job for the same file is replaced."""
    with workspace.batch():
        workspace.dismiss(lambda message: message.topic.startswith(WRITE))
        workspace.start(
            f"{WRITE} {path}", stage, partial(steps, path, files_in_use(workspace.state)), on_done=on_done
        )


def is_writing(state: State) -> bool:
    return any(_writes(task.kind) for task in state[Activity].tasks)


def writing_failed(state: State) -> bool:
    return any(each.error and _writes(each.topic) for each in state[Messages].items)


def _writes(kind: str) -> bool:
    return kind == SAVE or kind.startswith(WRITE)
