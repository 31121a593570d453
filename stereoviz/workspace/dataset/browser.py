"""The data set that is being browsed. Its image pairs open like any other two photographs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from stereoviz.api.datasets import open_dataset_steps, pair_files
from stereoviz.api.inputs import PairFiles
from stereoviz.errors import InputError
from stereoviz.geometry.pose import DepthUnit, Pose
from stereoviz.geometry.rays import frame_from
from stereoviz.records import Array
from stereoviz.sphere.dataset import DataSet
from stereoviz.workspace.core.state import State, derived
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.dataset.work import (
    DataSetWork,
    canonical,
    image_paths,
    show_as_new_work,
    show_with_earlier_work,
)
from stereoviz.workspace.document.saving import confirm_discard
from stereoviz.workspace.inputs.images import OPEN, Inputs, open_files

BROWSE = "data set"


@dataclass(frozen=True, eq=False)
class DataSetBrowser:
    """`requested` is the image pair last chosen, and `picked` is a left view that waits for its right one."""

    dataset: DataSet | None = None
    requested: tuple[int, int] | None = None
    picked: int | None = None


@dataclass(frozen=True, eq=False)
class CameraMap:
    """`positions` is (views, 2).

    `rank` counts the earlier views at the same position, to draw them side by side.
    """

    positions: Array
    rank: Array
    caption: str


@derived(
    lambda state: state[DataSetBrowser],
    lambda state: state[Inputs].files,
    lambda state: state[Inputs].swapped,
)
def shown_views(browser: DataSetBrowser, files: PairFiles | None, swapped: bool) -> tuple[int, int] | None:
    """The data set's (left, right) views, or None if the spheres show other images."""
    if browser.dataset is None or browser.requested is None or files is None:
        return None
    for view, image in zip(browser.requested, (files.left, files.right), strict=True):
        if canonical(browser.dataset.files[view].image) != canonical(image):
            return None
    return browser.requested[::-1] if swapped else browser.requested


def views_of(dataset: DataSet, inputs: Inputs) -> tuple[int, int] | None:
    """The data set's views that have the two open image files, if it has both."""

    def view_of(image: Path) -> int | None:
        named = (view for view, each in enumerate(dataset.files) if each.image.name == image.name)
        return next((view for view in named if canonical(dataset.files[view].image) == image), None)

    left, right = map(view_of, image_paths(inputs))
    return None if left is None or right is None else (left, right)


def shown_image_pair_index(state: State) -> int | None:
    """The index of the open image pair in the data set's list."""
    dataset, views = state[DataSetBrowser].dataset, shown_views(state)
    return dataset.listed.index(views) if dataset and views and views in dataset.listed else None


def browse_dataset(workspace: Workspace, path: Path) -> None:
    """Open a data set file or folder, and then its first image pair."""

    def show(dataset: DataSet) -> None:
        workspace.put(DataSetBrowser(dataset))
        open_views(workspace, *dataset.listed[0])

    workspace.start(BROWSE, "Opening", partial(open_dataset_steps, path, workspace.seed), on_done=show)


def open_views(workspace: Workspace, left: int, right: int) -> None:
    """Open any two views, whether or not they are listed as an image pair."""
    if (dataset := workspace.state[DataSetBrowser].dataset) is None:
        return

    def go(show: Callable[[Path, Workspace, Inputs], None], _: Workspace) -> None:
        workspace.update(DataSetBrowser, requested=(left, right))
        open_files(workspace, files, partial(show, dataset.path))

    workspace.update(DataSetBrowser, picked=None)
    try:
        files = pair_files(dataset, left, right)
    except InputError as error:
        workspace.post_error(OPEN, error)
    else:
        if _continues_work(workspace.state, dataset):
            go(show_with_earlier_work, workspace)
        else:
            confirm_discard(workspace, partial(go, show_as_new_work), only_opens_images=True)


def _continues_work(state: State, dataset: DataSet) -> bool:
    """Whether the open document belongs to this data set, which may have been renamed."""
    work, inputs = state[DataSetWork], state[Inputs]
    if work.document_id != inputs.document_id:
        return False
    return work.path == canonical(dataset.path) or (
        not work.path.exists() and bool(views_of(dataset, inputs))
    )


def pick_view(workspace: Workspace, view: int) -> None:
    """The first pick is the left view and the second is the right. Picking the same view again cancels."""
    picked = workspace.state[DataSetBrowser].picked
    if picked is None or picked == view:
        workspace.update(DataSetBrowser, picked=view if picked is None else None)
    else:
        open_views(workspace, picked, view)


def step_image_pair(workspace: Workspace, step: int) -> None:
    browser = workspace.state[DataSetBrowser]
    if browser.dataset is not None:
        listed = browser.dataset.listed
        number = listed.index(browser.requested) + step if browser.requested in listed else 0
        open_views(workspace, *listed[number % len(listed)])


def camera_map(dataset: DataSet) -> CameraMap:
    """Project the cameras along the axis in which they spread least. With no poses, put them on a ring."""
    count = len(dataset.files)
    if dataset.camera_from_world is None:
        angles = 2 * np.pi * np.arange(count) / (count + 1)
        ring = np.column_stack([np.sin(angles), np.cos(angles)])
        return CameraMap(ring, np.zeros(count, int), "no poses, so in the order of their names")
    centres = np.array([pose.centre for pose in dataset.camera_from_world])
    spread = np.ptp(centres, axis=0)
    # Ties go to y, which is the usual vertical.
    flattest = min((1, 2, 0), key=lambda axis: spread[axis])
    across, up = (axis for axis in range(3) if axis != flattest)
    positions = centres[:, [across, up]]
    caption = f"{'xyz'[across]} across {spread[across]:.3g} m, {'xyz'[up]} up {spread[up]:.3g} m"
    return CameraMap(positions, _ranks(positions), caption)


def estimated_map(poses: Sequence[Pose | None], down: Array, scale: float, unit: DepthUnit) -> CameraMap:
    """The registered cameras from above, and any others in a row below them."""
    placed = np.array([pose is not None for pose in poses])
    axes = frame_from(down, np.eye(3)[0 if abs(down[0]) < 0.9 else 2])[:, :2] * (1, -1)
    positions = np.zeros((len(poses), 2))
    positions[placed] = scale * np.array([pose.centre for pose in poses if pose]) @ axes
    low, spread = positions[placed].min(axis=0), np.ptp(positions[placed], axis=0)
    caption = f"estimated places from above, {spread.max():.3g} {'m' if unit == 'metres' else unit} across"
    if missing := int((~placed).sum()):
        steps = np.column_stack([np.arange(missing) / max(missing - 1, 4), np.full(missing, -0.3)])
        positions[~placed] = low + (spread.max() or 1) * steps
        caption += f"; the {missing:,} in the bottom row could not be placed"
    return CameraMap(positions, _ranks(positions), caption)


def _ranks(positions: Array) -> Array:
    rank, cells = (
        np.zeros(len(positions), int),
        np.rint(positions / (1e-4 * np.ptp(positions, axis=0).max() or 1)),
    )
    taken: dict[tuple[float, ...], int] = {}
    for view, cell in enumerate(map(tuple, cells.tolist())):
        rank[view] = taken[cell] = taken.get(cell, -1) + 1
    return rank
