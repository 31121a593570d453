"""The data set that is being browsed. Its pairs open like any other two photographs."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from stereoviz.api.datasets import open_dataset_steps, pair_files
from stereoviz.errors import InputError
from stereoviz.sphere.dataset import DataSet
from stereoviz.workspace.opening import OPEN, Opened, open_files
from stereoviz.workspace.saving import leave
from stereoviz.workspace.state import State
from stereoviz.workspace.workspace import Workspace

BROWSE = "data set"


@dataclass(frozen=True, eq=False)
class Browsed:
    """`asked` is the pair last chosen, and `picked` a left view that waits for its right one."""

    dataset: DataSet | None = None
    asked: tuple[int, int] | None = None
    picked: int | None = None


def shown_views(state: State) -> tuple[int, int] | None:
    """The data set's (left, right) views, while they are what the spheres show."""
    browsed, opened = state[Browsed], state[Opened]
    if browsed.dataset is None or browsed.asked is None or opened.files is None:
        return None
    left, right = browsed.asked
    files = browsed.dataset.files
    if (files[left].image, files[right].image) != (opened.files.left, opened.files.right):
        return None
    return (right, left) if opened.swapped else (left, right)


def browse_dataset(workspace: Workspace, path: Path) -> None:
    """Open a data set file or folder, and then its first pair."""

    def show(dataset: DataSet) -> None:
        workspace.put(Browsed(dataset))
        open_views(workspace, *dataset.listed[0])

    workspace.start(BROWSE, "Opening", partial(open_dataset_steps, path, workspace.seed), on_done=show)


def open_views(workspace: Workspace, left: int, right: int) -> None:
    """Open any two views, listed as a pair or not."""
    if (dataset := workspace.state[Browsed].dataset) is None:
        return

    def go(_: Workspace) -> None:
        workspace.update(Browsed, asked=(left, right))
        open_files(workspace, files)

    workspace.update(Browsed, picked=None)
    try:
        files = pair_files(dataset, left, right)
    except InputError as error:
        workspace.refuse(OPEN, error)
    else:
        leave(workspace, go)


def pick_view(workspace: Workspace, view: int) -> None:
    """The first pick is the left view and the second the right; the same again takes it back."""
    picked = workspace.state[Browsed].picked
    if picked is None or picked == view:
        workspace.update(Browsed, picked=view if picked is None else None)
    else:
        open_views(workspace, picked, view)


def step_pair(workspace: Workspace, step: int) -> None:
    browsed = workspace.state[Browsed]
    if browsed.dataset is not None:
        listed = browsed.dataset.listed
        number = listed.index(browsed.asked) + step if browsed.asked in listed else 0
        open_views(workspace, *listed[number % len(listed)])
