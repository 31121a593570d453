"""The pose in use, where it came from, and how well it fits the images."""

from dataclasses import dataclass
from math import degrees
from pathlib import Path
from typing import Literal, TypeAlias

from stereoviz.api.inputs import PairFiles
from stereoviz.geometry.pose import Pose, pose_difference
from stereoviz.pose.result import PoseEstimate, Support
from stereoviz.sphere.pair import StereoPair
from stereoviz.workspace.core.state import State
from stereoviz.workspace.inputs.images import Inputs, posed_image_pair

POSE = "pose"
POSE_CHECK = "pose-check"
POSE_FILE = "pose-file"

PoseFit: TypeAlias = Literal["unknown", "fits", "disagrees", "inverse fits"]


@dataclass(frozen=True, eq=False)
class PoseState:
    """What is known about the pose in use, which itself is `Inputs.image_pair.pose`.

    `source` says in words where it came from, and it has `support` if it was estimated. `given` is the last
    pose that the user supplied. `preview` is being edited, and is drawn on the spheres. `rivals` were
    in question when the last estimate gave no answer. One that is in use is `unconfirmed`, and has the number
    `trying`.
    """

    source: str = ""
    support: Support | None = None
    given: Pose | None = None
    given_source: str = ""
    preview: Pose | None = None
    rivals: tuple[PoseEstimate, ...] = ()
    trying: int | None = None
    unconfirmed: bool = False


@dataclass(frozen=True, eq=False)
class PoseValidation:
    """How well the given pose of `image_pair` fits its images."""

    image_pair: StereoPair | None = None
    fit: PoseFit = "unknown"


@dataclass(frozen=True)
class StaleEstimate:
    """The images that were opened with a pose which had been estimated from earlier versions of them."""

    images_id: int | None = None


def has_stale_estimate(state: State) -> bool:
    return state[StaleEstimate].images_id == state[Inputs].images_id


def pose_fit(state: State) -> PoseFit:
    validation = state[PoseValidation]
    return validation.fit if validation.image_pair is posed_image_pair(state) else "unknown"


def pose_in_use(state: State) -> Pose | None:
    image_pair = state[Inputs].image_pair
    return image_pair.pose if image_pair else None


def displayed_pose(state: State) -> Pose | None:
    return state[PoseState].preview or pose_in_use(state)


def describe_difference(first: Pose, second: Pose) -> str:
    rotation, direction = map(degrees, pose_difference(first, second))
    translation = "" if first.rotation_only or second.rotation_only else f" and {direction:.2f}° in direction"
    return f"{rotation:.2f}° in rotation{translation}"


def given_source(files: PairFiles | None) -> str:
    """Where the pose that came with some files is from, in words."""
    if files and files.pose is None and files.optics.calibration:
        return "from the calibration"
    return f"from {files.pose.name}" if files and isinstance(files.pose, Path) else "as given"
