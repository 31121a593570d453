"""Opening pairs and dictionaries. Importing this module loads neither numba nor scipy."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from stereoviz.api.aloud import finish_aloud
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.errors import InputError, require_range
from stereoviz.formats.panorama import read_view
from stereoviz.formats.pose_file import read_pose
from stereoviz.formats.range_file import ranges_beside, read_ranges
from stereoviz.geometry.pose import BASELINE_RANGE, Pose
from stereoviz.progress import Job, Progress
from stereoviz.sphere.pair import StereoPair

FileName: TypeAlias = str | PathLike[str]

_BUILT_IN = {"default": Dictionary.default, "paper": Dictionary.paper, "log-spaced": Dictionary.log_spaced}


@dataclass(frozen=True)
class PairFiles:
    """What a pair is opened from. `baseline`, in metres, sets the length of t, given or estimated.

    `range_left` holds the left view's true ranges, and makes the given pose the true one.
    """

    left: Path
    right: Path
    pose: Path | Pose | None = None
    baseline: float | None = None
    mask_left: Path | None = None
    mask_right: Path | None = None
    range_left: Path | None = None

    @property
    def paths(self) -> list[Path]:
        given = (self.left, self.right, self.pose, self.mask_left, self.mask_right, self.range_left)
        return [path for path in given if isinstance(path, Path)]


def open_pair_steps(files: PairFiles) -> Job[StereoPair]:
    yield Progress(0.0, f"Opening {files.left.name}")
    pose = as_given = read_pose(files.pose) if isinstance(files.pose, Path) else files.pose
    warning = None
    if files.baseline is not None:
        require_range("The baseline in metres", files.baseline, *BASELINE_RANGE)
        if pose is not None and pose.rotation_only:
            warning = "The baseline is not used: the given pose has no translation."
        elif pose is not None:
            pose = pose.with_baseline(files.baseline)
    left = read_view(files.left, files.mask_left)
    yield Progress(0.5, f"Opening {files.right.name}")
    right = read_view(files.right, files.mask_right)
    pair = StereoPair(left, right, pose, baseline=files.baseline)
    try:
        pair = _with_truth(pair, files, as_given)
    except InputError as error:
        yield Progress(0.9, "Opening the ranges", warning=f"{error} Until then, pairs have no true error.")
    yield Progress(1.0, "Opened", pair, warning=warning)


def open_pair(
    left: FileName,
    right: FileName,
    pose: FileName | Pose | None = None,
    *,
    baseline: float | None = None,
    mask_left: FileName | None = None,
    mask_right: FileName | None = None,
) -> StereoPair:
    """Open two equirectangular panoramas.

    `pose` is `right_from_left`; without it, matching estimates one. `baseline` is the distance between
    the cameras in metres. The black parts of a mask are ignored.
    """
    files = PairFiles(
        as_path("left", left),
        as_path("right", right),
        pose if pose is None or isinstance(pose, Pose) else as_path("pose", pose),
        baseline,
        None if mask_left is None else as_path("mask_left", mask_left),
        None if mask_right is None else as_path("mask_right", mask_right),
    )
    return finish_aloud(open_pair_steps(files))


def open_dictionary(source: Dictionary | FileName | None) -> Dictionary:
    """The dictionary in a file, or the built-in one of that name; None gives the default."""
    if isinstance(source, Dictionary):
        return source
    if source is None:
        return Dictionary.default()
    if isinstance(source, str) and source in _BUILT_IN:
        return _BUILT_IN[source]()
    path = as_path("dictionary", source)
    if not path.suffix and not path.exists():
        raise InputError(f"The dictionary {path} is unknown; give a file, or one of {', '.join(_BUILT_IN)}.")
    from stereoviz.formats.dictionary_file import read_dictionary

    return read_dictionary(path)


def _with_truth(pair: StereoPair, files: PairFiles, pose: Pose | None) -> StereoPair:
    """A range image beside the left photograph makes a pose file's pose the true one."""
    path = files.range_left or (ranges_beside(files.left) if isinstance(files.pose, Path) else None)
    if pose is None or path is None or not path.is_file():
        return pair
    if pose.unit != "metres" and not pose.rotation_only:
        raise InputError(f"{path} is in millimetres, but {files.pose} is not in metres. Give t in metres.")
    return replace(pair, left=replace(pair.left, ranges=read_ranges(path)), true_pose=pose)


def as_path(argument: str, name: FileName) -> Path:
    if not isinstance(name, str | PathLike):
        raise InputError(f"{argument} is of type {type(name).__name__}; give the path of a file.")
    return Path(name).expanduser()
