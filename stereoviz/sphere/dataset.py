"""Many views of one scene, and the pairs among them. Only a few views are in memory at a time."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from stereoviz.errors import NoAnswerError
from stereoviz.geometry.pose import Pose, relative_pose
from stereoviz.sphere.pair import StereoPair, View

KEPT_VIEWS = 32
_KEPT_PIXELS = 2**25


@dataclass(frozen=True)
class ViewFiles:
    """What one view is opened from. `camera` names one of several in the calibration."""

    image: Path
    range: Path | None = None
    mask: Path | None = None
    calibration: Path | None = None
    camera: str | None = None

    @property
    def paths(self) -> list[Path]:
        return [path for path in vars(self).values() if isinstance(path, Path)]


@dataclass(frozen=True, eq=False, repr=False)
class DataSet:
    """Many views of one scene, and the image pairs among them. Images are read when they are needed.

    Attributes
    ----------
    path : Path
        The file or folder that was opened.
    views : sequence of View
    pairs : sequence of StereoPair
        Without given poses, an image pair's pose is estimated on first use, which may raise `NoAnswerError`.
    listed : tuple of (int, int)
        The left and right view numbers of each of `pairs`.
    camera_from_world : tuple of Pose, or None
        Each view's given pose, X_camera = R X_world + t, in metres.

    Examples
    --------
    >>> dataset = sv.open_dataset("room")
    >>> dataset.listed, dataset.pair(2, 0).pose.unit
    (((0, 1), (0, 2), (1, 2)), 'metres')
    """

    path: Path
    files: tuple[ViewFiles, ...]
    camera_from_world: tuple[Pose, ...] | None
    listed: tuple[tuple[int, int], ...]
    open_view: Callable[[ViewFiles], View]
    estimate_pose: Callable[[StereoPair], Pose]
    auto_mask: bool = True
    _estimates: dict[tuple[int, int], Pose | str] = field(default_factory=dict)
    _kept_views: int = KEPT_VIEWS

    @cached_property
    def views(self) -> Sequence[View]:
        return _Views(self.files, self.open_view, self._kept_views)

    @property
    def pairs(self) -> Sequence[StereoPair]:
        return _Pairs(self)

    @property
    def paths(self) -> list[Path]:
        return [self.path, *(path for view in self.files for path in view.paths)]

    def for_one_pass(self) -> "DataSet":
        """The same data set with few views in memory, for a job that takes its image pairs in order."""
        return replace(self, _kept_views=4)

    def given_pose(self, left: int, right: int) -> Pose | None:
        known = self.camera_from_world
        return None if known is None else relative_pose(known[left], known[right])

    def pair(self, left: int, right: int) -> StereoPair:
        """Any two views, with their pose, and with their ground truth if the left one has ranges."""
        pair = StereoPair(self.views[left], self.views[right], auto_mask=self.auto_mask)
        if (pose := self.given_pose(left, right)) is not None:
            return replace(pair, pose=pose, true_pose=None if pair.left.ranges is None else pose)
        if (left, right) not in self._estimates:
            try:
                found: Pose | str = self.estimate_pose(pair)
            except NoAnswerError as error:
                found = str(error)
            self._estimates[left, right] = found
        if isinstance(estimate := self._estimates[left, right], str):
            raise NoAnswerError(estimate)
        return pair.with_pose(estimate)

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def __repr__(self) -> str:
        return f"<DataSet {self.path}: {len(self.files)} views, {len(self.listed)} pairs>"


@dataclass(frozen=True, eq=False)
class ListedPair:
    """One pair, not yet loaded. It shares the data set's loaded views, but is pickled without the rest."""

    dataset: DataSet
    number: int

    def load(self) -> StereoPair:
        return self.dataset.pairs[self.number]

    def __reduce__(self) -> tuple[type, tuple[DataSet, int]]:
        whole, both = self.dataset, self.dataset.listed[self.number]
        poses = whole.camera_from_world and tuple(whole.camera_from_world[view] for view in both)
        files = tuple(whole.files[view] for view in both)
        alone = replace(whole, files=files, camera_from_world=poses, listed=((0, 1),), _estimates={})
        return ListedPair, (alone, 0)


class _Views(Sequence[View]):
    def __init__(
        self, files: tuple[ViewFiles, ...], open_view: Callable[[ViewFiles], View], limit: int
    ) -> None:
        self._files, self._open, self._limit = files, open_view, limit
        self._kept: dict[ViewFiles, View] = {}
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._files)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return _Views(self._files[index], self._open, self._limit)
        files, kept = self._files[index], self._kept
        with self._lock:
            kept[files] = view = kept.pop(files, None) or self._open(files)
            while len(kept) > self._limit or (
                len(kept) > 2 and sum(2 * each.image.rows**2 for each in kept.values()) > _KEPT_PIXELS
            ):
                del kept[next(iter(kept))]
        return view


@dataclass(frozen=True, eq=False)
class _Pairs(Sequence[StereoPair]):
    dataset: DataSet

    def __len__(self) -> int:
        return len(self.dataset.listed)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return replace(self.dataset, listed=self.dataset.listed[index]).pairs
        return self.dataset.pair(*self.dataset.listed[index])
