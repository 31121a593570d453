"""The cameras and the pose of an image pair, from calibration files in any of the formats."""

from collections.abc import Sequence
from dataclasses import dataclass
from os.path import realpath
from pathlib import Path

from stereoviz.errors import InputError
from stereoviz.geometry.cameras import Camera
from stereoviz.geometry.pose import Pose, relative_pose
from stereoviz.io.calibration.opencv import MODELS
from stereoviz.io.calibration.recognise import read_rig
from stereoviz.io.calibration.rig import BODY, CameraHints, Rig, RigCamera
from stereoviz.io.reading import prefix_errors


@dataclass(frozen=True, eq=False)
class Calibration:
    """The cameras are at the calibrated size. `pose` is `right_from_left`."""

    left: Camera
    right: Camera
    pose: Pose | None
    notices: tuple[str, ...] = ()


def read_calibration(
    paths: Sequence[Path],
    images: tuple[Path, Path],
    *,
    model: str | None = None,
    cameras: tuple[str, str] | None = None,
) -> Calibration:
    """Read one file for both cameras, one for each, or OpenCV's intrinsics and extrinsics.

    `model` says which lens model four OpenCV coefficients describe. `cameras` names two cameras of a chain,
    or two images of a project. By default they are the first two, or those with the images' file names.
    """
    if len(paths) not in (1, 2):
        raise InputError(f"There are {len(paths)} calibrations. Give one, or two with the left one first.")
    if model not in (None, *MODELS):
        raise InputError(f"The lens {model!r} cannot go with a calibration. Give pinhole, fisheye or none.")
    rigs = {path: read_rig(path) for path in {realpath(path): path for path in paths}.values()}
    lenses = {path: rig for path, rig in rigs.items() if rig.entries[0].camera}
    if not lenses:
        raise InputError(f"{paths[0]} holds a pose, but no camera. Give the intrinsics' file too.")
    sources = [*lenses, *lenses][:2]
    if len(lenses) == 1:
        with prefix_errors(sources[0]):
            entries = _select_two(lenses[sources[0]], images, cameras)
            pose = _relative_pose(entries, lenses[sources[0]])
    else:
        names = cameras or (None, None)
        entries = [_select_one(*each) for each in zip(sources, lenses.values(), images, names, strict=True)]
        on_one_body = entries[0].frame == entries[1].frame == BODY
        pose = _relative_pose(entries, lenses[sources[0]]) if on_one_body else None
    pose_path = sources[0]
    for pose_path in rigs.keys() - lenses.keys():
        pose = pose_in(pose_path, rigs[pose_path], images, cameras)
    left, right = (_camera(*each, model) for each in zip(sources, entries, images, strict=True))
    notices = [
        f"{path} gives no image size, so the images' own is used."
        for path in lenses
        if rigs[path].size_unknown
    ]
    rig = lenses[sources[0]]
    if len(lenses) == 1 and len(rig.entries) > 2 and not (rig.project or cameras):
        notices.append(f"{sources[0]} has {rig.listing}; the first two are used. --cameras picks others.")
    if pose is not None and rigs[pose_path].unit_unknown:
        notices.append(
            f"{pose_path} states no unit, so its lengths are taken as metres. --baseline sets the scale."
        )
    return Calibration(left, right, pose, tuple(notices))


def read_camera(path: Path, image: Path, name: str | None = None, model: str | None = None) -> Camera:
    """The camera of a single image. `name` picks one of several."""
    return _camera(path, _select_one(path, read_rig(path), image, name), image, model)


def pose_in(path: Path, rig: Rig, images: tuple[Path, Path] | None, cameras: tuple[str, str] | None) -> Pose:
    """Read only the pose, which works even if the lens model is not supported."""
    with prefix_errors(path):
        entries = _select_two(rig, images, cameras)
        if pose := _relative_pose(entries, rig):
            return pose
        if entries[0].frame == BODY:
            raise InputError(
                "It has the pose of only one camera. Give both cameras' files as calibrations instead."
            )
        raise InputError("There is no pose of two cameras in it. Give another file, or none to estimate one.")


def _select_two(
    rig: Rig, images: tuple[Path, Path] | None, cameras: tuple[str, str] | None
) -> list[RigCamera]:
    if cameras and all(cameras):
        return [rig.named(name) for name in cameras]
    if not rig.project:
        return [*rig.entries, *rig.entries][:2]
    if images is None:
        raise InputError(
            "It finds images by file name, and this image pair has no files. Open the image files."
        )
    return [rig.of_image(image) for image in images]


def _select_one(path: Path, rig: Rig, image: Path, name: str | None) -> RigCamera:
    with prefix_errors(path):
        if len(rig.entries) == 1 and not rig.project:
            return rig.entries[0]
        if name:
            return rig.named(name)
        if rig.project:
            return rig.of_image(image)
        raise InputError(
            f"It has {rig.listing}. Say which took {image.name}: with --cameras, or in a data set with the "
            "view's field camera."
        )


def _relative_pose(entries: list[RigCamera], rig: Rig) -> Pose | None:
    left, right = entries
    if rig.shared_lens_pose:
        return rig.shared_lens_pose()
    if left.frame != right.frame and rig.project:
        raise InputError(
            f"{left.name} and {right.name} are in separate reconstructions, so they have no common frame. "
            "Choose two images of one reconstruction."
        )
    if left is right or left.frame != right.frame or not (left.camera_from_world and right.camera_from_world):
        return None
    return relative_pose(left.camera_from_world, right.camera_from_world)


def _camera(path: Path, entry: RigCamera, image: Path, model: str | None) -> Camera:
    with prefix_errors(path):
        if entry.camera is None:
            raise InputError("It holds a pose, but no camera. Give the intrinsics' file.")
        return entry.camera(CameraHints(image, model))
