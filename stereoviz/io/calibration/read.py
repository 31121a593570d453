"""The cameras and the pose of an image pair, from calibration files in any of the formats."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from os.path import realpath
from pathlib import Path

from stereoviz.errors import InputError
from stereoviz.geometry.cameras import Camera
from stereoviz.geometry.lenses import Pinhole
from stereoviz.geometry.pose import Pose, pose_difference, relative_pose
from stereoviz.io.calibration.formats.opencv import MODELS
from stereoviz.io.calibration.recognise import read_rig
from stereoviz.io.calibration.rig import BODY, RECTIFIED, CameraHints, Rig, RigCamera
from stereoviz.io.images.frame import same_shape
from stereoviz.io.images.photograph import stored_size
from stereoviz.io.reading import prefix_errors


@dataclass(frozen=True, eq=False)
class Calibration:
    """The cameras are at the calibrated size. `pose` is `right_from_left`.

    `rectified` is for the rectified images, if the files describe those too and only their content can tell.
    """

    left: Camera
    right: Camera
    pose: Pose | None
    notices: tuple[str, ...] = ()
    rectified: "Calibration | None" = None


def read_calibration(
    paths: Sequence[Path],
    images: tuple[Path, Path],
    *,
    model: str | None = None,
    cameras: tuple[str, str] | None = None,
    rectified: bool | None = None,
    size_of: Callable[[Path], tuple[int, int]] = stored_size,
) -> Calibration:
    """Read one file for both cameras, one for each, or OpenCV's intrinsics and extrinsics.

    `model` says which lens model four OpenCV coefficients describe. `cameras` names two cameras of a chain,
    or two images of a project. By default they are the first two, or those with the images' file names.
    `rectified` says whether the images are, for files that describe both raw and rectified ones.
    """
    if len(paths) not in (1, 2):
        raise InputError(f"There are {len(paths)} calibrations. Give one, or two with the left one first.")
    if model not in (None, *MODELS):
        raise InputError(f"The lens {model!r} cannot go with a calibration. Give pinhole, fisheye or none.")
    rigs = {path: read_rig(path) for path in {realpath(path): path for path in paths}.values()}
    left, right = (CameraHints(image, partial(size_of, image), model) for image in images)
    read = partial(_calibration, hints=(left, right), cameras=cameras)
    others = {path: rig.rectified for path, rig in rigs.items() if rig.rectified}
    # OpenCV's extrinsics hold both rectified cameras, and each file of ROS only its own.
    if len(others) < len(rigs) and not any(len(rig.entries) == 2 for rig in others.values()):
        found = read(rigs)
        if rectified and not all(map(_is_ideal_pinhole, (found.left, found.right))):
            raise InputError(f"{paths[0]} describes no rectified images. Leave out --rectified.")
        return found
    if rectified is not None:
        return read(others if rectified else rigs)
    raw = read(rigs)
    try:
        other = read(others)
    except InputError:
        # With no size of their own, the rectified cameras may be far off the centre of raw images.
        if any(rig.size_unknown for rig in others.values()):
            return raw
        raise
    if _alike(raw, other):
        return raw
    sized = not any(rig.size_unknown for rig in (*rigs.values(), *others.values()))
    by_size = _rectified_by_size(raw.left, other.left, left) if sized else None
    if by_size is None:
        return replace(raw, rectified=other)
    chosen, kind = (other, "rectified") if by_size else (raw, "raw")
    notice = f"The images have the size of the {kind} ones in {paths[0]}, so those cameras are used."
    return replace(chosen, notices=(*chosen.notices, notice))


def _is_ideal_pinhole(camera: Camera) -> bool:
    return isinstance(camera, Pinhole) and not any(camera.distortion)


def _alike(raw: Calibration, rectified: Calibration) -> bool:
    """Whether rectifying changes nothing."""
    cameras = [
        replace(camera, distortion=())
        if isinstance(camera, Pinhole) and _is_ideal_pinhole(camera)
        else camera
        for camera in (raw.left, raw.right, rectified.left, rectified.right)
    ]
    if raw.pose and rectified.pose and max(pose_difference(raw.pose, rectified.pose)) > 1e-6:
        return False
    return cameras[:2] == cameras[2:]


def _rectified_by_size(raw: Camera, rectified: Camera, hints: CameraHints) -> bool | None:
    """None unless only one of the two cameras has the image's size or, failing that, its shape."""
    sizes = [(camera.width, camera.height) for camera in (raw, rectified)]
    if sizes[0] == sizes[1]:
        return None
    size = hints.size()
    fits = [each == size if size in sizes else same_shape(each, size) for each in sizes]
    return None if fits[0] == fits[1] else fits[1]


def _calibration(
    rigs: dict[Path, Rig], hints: tuple[CameraHints, CameraHints], cameras: tuple[str, str] | None
) -> Calibration:
    images = hints[0].image, hints[1].image
    lenses = {path: rig for path, rig in rigs.items() if rig.entries[0].camera}
    if not lenses:
        raise InputError(f"{next(iter(rigs))} holds a pose, but no camera. Give the intrinsics' file too.")
    sources = [*lenses, *lenses][:2]
    if len(lenses) == 1:
        with prefix_errors(sources[0]):
            entries = _select_two(lenses[sources[0]], images, cameras)
            pose = _relative_pose(entries, lenses[sources[0]])
    else:
        names = cameras or (None, None)
        entries = [_select_one(*each) for each in zip(sources, lenses.values(), images, names, strict=True)]
        shared = entries[0].frame == entries[1].frame and entries[0].frame in (BODY, RECTIFIED)
        pose = _relative_pose(entries, lenses[sources[0]]) if shared else None
        # Cameras that ROS calibrated one by one both lie at the origin.
        if pose and pose.rotation_only and entries[0].frame == RECTIFIED:
            pose = None
    pose_path = sources[0]
    for pose_path in rigs.keys() - lenses.keys():
        pose = pose_in(pose_path, rigs[pose_path], images, cameras)
    left, right = (_camera(*each) for each in zip(sources, entries, hints, strict=True))
    notices = [
        f"{path} gives no image size, so the images' own is used."
        for path in lenses
        if rigs[path].size_unknown
    ]
    rig = lenses[sources[0]]
    notices += [f"{path} {notice}" for path in lenses for notice in rigs[path].notices]
    if len(lenses) == 1 and len(rig.entries) > 2 and not (rig.project or cameras):
        used = (
            "the first two"
            if entries == list(rig.entries[:2])
            else " and ".join(each.name for each in entries)
        )
        notices.append(f"{sources[0]} has {rig.listing}; {used} are used. --cameras picks others.")
    if pose is not None and rigs[pose_path].unit_unknown:
        notices.append(
            f"{pose_path} states no unit, so its lengths are taken as metres. --baseline sets the scale."
        )
    return Calibration(left, right, pose, tuple(notices))


def read_camera(
    path: Path,
    image: Path,
    name: str | None = None,
    model: str | None = None,
    *,
    rectified: bool | None = None,
    size_of: Callable[[Path], tuple[int, int]] = stored_size,
) -> Camera:
    """The camera of a single image. `name` picks one of several."""
    rig, hints = read_rig(path), CameraHints(image, partial(size_of, image), model)

    def camera_in(each: Rig) -> Camera:
        return _camera(path, _select_one(path, each, image, name), hints)

    if rig.rectified and rectified is None and not rig.rectified.size_unknown:
        rectified = _rectified_by_size(camera_in(rig), camera_in(rig.rectified), hints)
    return camera_in(rig.rectified if rig.rectified and rectified else rig)


def pose_in(path: Path, rig: Rig, images: tuple[Path, Path] | None, cameras: tuple[str, str] | None) -> Pose:
    """Read only the pose, which works even if the lens model is not supported."""
    with prefix_errors(path):
        entries = _select_two(rig, images, cameras)
        if pose := _relative_pose(entries, rig):
            return pose
        if entries[0].frame in (BODY, RECTIFIED):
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
        found = [entry for image in images or () if (entry := rig.of_folder(image))]
        return found if len(found) == 2 else [*rig.entries, *rig.entries][:2]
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
        if entry := rig.of_folder(image):
            return entry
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


def _camera(path: Path, entry: RigCamera, hints: CameraHints) -> Camera:
    with prefix_errors(path):
        if entry.camera is None:
            raise InputError("It holds a pose, but no camera. Give the intrinsics' file.")
        return entry.camera(hints)
