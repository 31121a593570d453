"""The open pair of photographs. Other features follow it through rules on `open_serial` and `posed_pair`."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from stereoviz.api.opening import PairFiles, open_pair_steps
from stereoviz.scenes.demo import DEMO_FILES
from stereoviz.sphere.pair import StereoPair
from stereoviz.workspace.state import State
from stereoviz.workspace.workspace import Workspace

OPEN = "open"


@dataclass(frozen=True, eq=False)
class Opened:
    """`pair.pose` is the pose in use. `serial` rises whenever other photographs take the spheres."""

    files: PairFiles | None = None
    pair: StereoPair | None = None
    serial: int = 0


def open_serial(state: State) -> int:
    return state[Opened].serial


def posed_pair(state: State) -> StereoPair | None:
    """The open pair once it has a pose; another object after any change to its images, masks or pose."""
    pair = state[Opened].pair
    return pair if pair and pair.pose else None


def working_folder(state: State) -> Path:
    """Where a file dialog starts: beside the user's open photographs."""
    files = state[Opened].files
    return files.left.parent if files and files.left not in DEMO_FILES else Path()


def open_files(workspace: Workspace, files: PairFiles) -> None:
    """What is open stays so, and its jobs go on, until the new files have been read."""
    workspace.start(
        OPEN, "Opening", partial(open_pair_steps, files), on_done=partial(show_pair, workspace, files=files)
    )


def open_demo(workspace: Workspace) -> None:
    open_files(workspace, PairFiles(*DEMO_FILES))


def show_pair(workspace: Workspace, pair: StereoPair, files: PairFiles | None = None) -> None:
    with workspace.batch():
        workspace.unsay(lambda message: message.topic != OPEN)
        workspace.put(Opened(files, pair, open_serial(workspace.state) + 1))
