"""Opening pairs and dictionaries. Importing this module loads neither numba nor scipy."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from os import PathLike
from os.path import expanduser
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from stereoviz.api.reporting import finish_with_warnings
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.errors import InputError, require_range, require_type
from stereoviz.geometry.cameras import Camera, Equirectangular
from stereoviz.geometry.layouts import Inset
from stereoviz.geometry.pose import BASELINE_RANGE, Pose
from stereoviz.io.calibration.pair import calibration_steps
from stereoviz.io.calibration.project import is_project_mask
from stereoviz.io.calibration.recognise import model_file
from stereoviz.io.images.arrays import ImageSource, image_array, mask_array
from stereoviz.io.images.frame import is_two_to_one
from stereoviz.io.images.optics import (
    PANORAMA,
    CalibrationModel,
    LensKind,
    Optics,
    Split,
)
from stereoviz.io.images.pair import read_both
from stereoviz.io.images.photograph import (
    DecodedImage,
    holds_two_views,
    upright_size,
)
from stereoviz.io.images.ranges import ranges_beside, read_ranges
from stereoviz.io.images.stereo_shift import fitted_shift, shift_warning
from stereoviz.io.images.view import view_steps
from stereoviz.io.matrix_text import pose_of_matrix
from stereoviz.io.reading import prefix_errors, require_reachable
from stereoviz.io.results.pose import read_pose
from stereoviz.progress import Job, Progress, as_part, finish
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair, View

FileName: TypeAlias = str | PathLike[str]

_BUILT_IN = {"default": Dictionary.default, "paper": Dictionary.paper, "log-spaced": Dictionary.log_spaced}
_NO_CENTRE = (
    "A stereo panorama has no single centre for each eye, so no pose fits in all directions: "
    "expect pairs in part of it only, and do not trust their depths."
)


@dataclass(frozen=True)
class PairSources:
    """What a pair is opened from. `baseline`, in metres, sets the length of t, given or estimated.

    `range_left` holds the left view's true ranges, and makes the given pose the true one.
    """

    left: ImageSource
    right: ImageSource
    pose: Path | Pose | None = None
    baseline: float | None = None
    mask_left: ImageSource | None = None
    mask_right: ImageSource | None = None
    range_left: Path | None = None
    optics: Optics = field(default_factory=Optics)
    auto_mask: bool = True

    def __post_init__(self) -> None:
        # A workspace finds its inputs again by their content, which a project's folder does not have.
        if isinstance(self.pose, Path):
            object.__setattr__(self, "pose", model_file(self.pose))
        if self.optics.calibration:
            calibration = tuple(map(model_file, self.optics.calibration))
            object.__setattr__(self, "optics", replace(self.optics, calibration=calibration))

    @property
    def paths(self) -> list[Path]:
        given = (self.left, self.right, self.pose, self.mask_left, self.mask_right, self.range_left)
        return [
            path for path in (*given, *self.optics.calibration) if isinstance(path, Path) and path != PANORAMA
        ]

    @property
    def image_names(self) -> tuple[Path, Path]:
        """What a project's images are looked up by."""
        return Path(str(self.left)), Path(str(self.right))


@dataclass(frozen=True)
class PairFiles(PairSources):
    """Sources that are all files, as the commands and the window have them."""

    left: Path
    right: Path
    mask_left: Path | None = None
    mask_right: Path | None = None


def open_pair_steps(files: PairSources) -> Job[StereoPair]:
    yield Progress(0.0, f"Opening {files.left.name}")
    for path in files.paths:
        require_reachable(path)
    # Both headers come first, so that no refusal waits for the other image to be decoded.
    panorama, optics = lone_panorama(files), [files.optics, files.optics]
    if panorama is not None and files.optics.lens and not (files.optics.calibration or files.optics.split):
        whole, other = (files.left, files.right)[:: -1 if panorama else 1]
        optics[panorama] = Optics()
        yield Progress(0.0, "Opening", notice=f"{whole} is taken as a panorama, and the lens as {other}'s.")
    sources = files.left, files.right
    images = cache(partial(read_both, sources, files.optics, panorama))
    cameras, calibrated = yield from calibration_steps(sources, files.optics, images)
    # A calibration's pose depends on whether the images are rectified.
    given = calibrated if calibrated and files.pose in files.optics.calibration else files.pose or calibrated
    pose = as_given = (
        read_pose(given, files.image_names, files.optics.cameras) if isinstance(given, Path) else given
    )
    warning = None
    if files.baseline is not None:
        require_range("The baseline in metres", files.baseline, *BASELINE_RANGE)
        if pose is not None and pose.rotation_only:
            warning = "The baseline is not used: the given pose has no translation."
        elif pose is not None:
            pose = pose.with_baseline(files.baseline)
    yield Progress(0.2, f"Opening {files.left.name}")
    left, right = yield from _view_steps(files, images(), cameras, optics, pose)
    if isinstance(left.camera, Inset) and isinstance(left.camera.part, Equirectangular):
        yield Progress(0.9, "Opening", warning=_NO_CENTRE)
    pair = StereoPair(left, right, pose, baseline=files.baseline, auto_mask=files.auto_mask)
    try:
        pair = _with_ground_truth(pair, files, as_given)
    except InputError as error:
        yield Progress(0.9, "Opening the ranges", warning=f"{error} Until then, there is no ground truth.")
    yield Progress(1.0, "Opened", pair, warning=warning)


def _view_steps(
    files: PairSources,
    images: tuple[DecodedImage, DecodedImage],
    cameras: Sequence[Camera | None],
    optics: Sequence[Optics],
    pose: Pose | None,
) -> Generator[Progress[Any], None, tuple[View, View]]:
    def steps(side: int, shift: float = 0.0) -> Job[View]:
        source, mask = ((files.left, files.mask_left), (files.right, files.mask_right))[side]
        stored = is_project_mask(mask, files.image_names[side], files.optics.calibration)
        given = source, images[side], mask, cameras[side], optics[side]
        return view_steps(*given, side=side, stored_mask=stored, centre_shift=shift)

    left = yield from as_part(steps(0), 0.5, 0.7)
    if files.right != files.left:
        return left, (yield from as_part(steps(1), 0.7, 0.9))
    # The left view of this file has given its notices and warnings.
    if shift := fitted_shift(images, left.camera, files.optics, pose):
        yield Progress(0.7, "Opening", warning=shift_warning(files.left, shift))
        left = finish(steps(0, -shift / 2))
    return left, finish(steps(1, shift / 2))


def lone_panorama(files: PairSources) -> int | None:
    """0 if only the left image is 2:1, and 1 if only the right is."""
    # A pipe can be read only once.
    if any(path.exists() and not path.is_file() for path in files.image_names):
        return None
    left, right = (is_two_to_one(*upright_size(path)) for path in (files.left, files.right))
    return None if left == right else int(right)


def open_pair(
    left: FileName | Array,
    right: FileName | Array | None = None,
    pose: FileName | Pose | Array | None = None,
    *,
    baseline: float | None = None,
    mask_left: FileName | Array | None = None,
    mask_right: FileName | Array | None = None,
    auto_mask: bool = True,
    calibration: FileName | Sequence[FileName] | None = None,
    calibration_model: CalibrationModel | None = None,
    cameras: tuple[str, str] | None = None,
    lens: LensKind | None = None,
    fov_deg: float | None = None,
    circle: tuple[float, float] | None = None,
    inner_radius: float | None = None,
    outer_radius: float | None = None,
    split: Split | None = None,
    pixel_aspect: float | None = None,
    rectified: bool | None = None,
) -> StereoPair:
    """Open two photographs. They are 360° panoramas, unless their tags or the options say otherwise.

    Parameters
    ----------
    left, right : path or ndarray, shape (H, W) or (H, W, 3)
        Image files, or grey or RGB arrays of integers or floats. Both arrays share one scaling to 8 bits;
        NaN is ignored. Leave out `right` for an MPO file, or with `split`.
    pose : Pose, path or ndarray of shape (3, 4) or (4, 4), optional
        ``right_from_left``. Without it, the calibration's is used, or one is estimated when needed.
    baseline : float, optional
        The distance between the cameras in metres. It sets the length of t, given or estimated.
    mask_left, mask_right : path or ndarray, shape (H, W), optional
        Black, zero or False where the photograph is to be ignored. A mask may have another size.
    auto_mask : bool, default True
        Whether to find the sky and the rig, and keep them out of the pose, of matches and of finite depths.
    calibration : path or two paths, optional
        One calibration file for both cameras, or one for each.
    calibration_model : {"pinhole", "fisheye"}, optional
        What the four distortion coefficients of an OpenCV file describe.
    cameras : (str, str), optional
        Which two cameras of the calibration to use.
    lens : str, optional
        Without a calibration: the kind of lens, as for the command's ``--lens``.
    fov_deg : float, optional
        That lens's field of view in degrees, across its image circle or the image.
    circle : (float, float), optional
        The image circle's centre (u, v) in pixels; found from the image by default.
    inner_radius, outer_radius : float, optional
        The radii in pixels between which the image shows the scene.
    split : {"top-bottom", "side-by-side"}, optional
        How one image holds both views, the left one first.
    pixel_aspect : float, optional
        A pixel's width over its height, such as 2 for half-width side-by-side video.
    rectified : bool, optional
        Whether the images are rectified, for a calibration that describes both raw and rectified ones.
        By default the images decide.

    Returns
    -------
    StereoPair

    Examples
    --------
    >>> sv.open_pair("left.jpg", "right.jpg", "pose.json").pose.baseline
    0.1
    >>> noise = np.random.default_rng(0).random((2, 120, 160))
    >>> sv.open_pair(*noise, lens="pinhole", fov_deg=60).left.camera.width
    160
    """
    named: Any = calibration if isinstance(calibration, list | tuple) else [calibration]
    paths = tuple(as_path("calibration", name) for name in named if name is not None)
    first = as_image("left", left)
    if right is None and not (split or holds_two_views(first)):
        raise InputError(f"{first} is given alone. Give right as well, or split if it holds both views.")
    files = PairSources(
        first,
        first if right is None or right is left else as_image("right", right),
        as_pose(pose),
        baseline,
        _as_mask("mask_left", mask_left),
        _as_mask("mask_right", mask_right),
        optics=Optics(
            paths,
            calibration_model,
            cameras,
            lens,
            fov_deg,
            circle,
            inner_radius,
            outer_radius,
            split,
            pixel_aspect,
            rectified,
        ),
        auto_mask=bool(auto_mask),
    )
    return finish_with_warnings(open_pair_steps(files))


def open_dictionary(source: Dictionary | FileName | None) -> Dictionary:
    """The dictionary in a file, or the built-in one of that name; None gives the default."""
    if isinstance(source, Dictionary):
        return source
    if source is None:
        return Dictionary.default()
    if isinstance(source, str) and source in _BUILT_IN:
        return _BUILT_IN[source]()
    path = as_path("dictionary", source)
    require_reachable(path)
    if not path.suffix and not path.exists():
        raise InputError(f"The dictionary {path} is unknown; give a file, or one of {', '.join(_BUILT_IN)}.")
    from stereoviz.io.results.dictionary import read_dictionary

    return read_dictionary(path)


def _with_ground_truth(pair: StereoPair, files: PairSources, pose: Pose | None) -> StereoPair:
    """A range image beside the left photograph makes a pose file's pose the true one."""
    from_file = isinstance(files.pose, Path) or (files.pose is None and files.optics.calibration)
    path = files.range_left or (
        ranges_beside(files.left) if from_file and isinstance(files.left, Path) else None
    )
    if pose is None or path is None or not path.is_file():
        return pair
    if pose.unit != "metres" and not pose.rotation_only:
        source = files.pose or files.optics.calibration[0]
        raise InputError(f"{path} is in millimetres, but {source} is not in metres. Give t in metres.")
    return replace(pair, left=replace(pair.left, ranges=read_ranges(path)), true_pose=pose)


def as_image(argument: str, image: FileName | Array) -> ImageSource:
    if isinstance(image, np.ndarray):
        return image_array(argument, image)
    return as_path(argument, image, "the path of a file, or a NumPy array")


def _as_mask(argument: str, mask: FileName | Array | None) -> ImageSource | None:
    if isinstance(mask, np.ndarray):
        return mask_array(argument, mask)
    return None if mask is None else as_path(argument, mask, "the path of a file, or a NumPy array")


def as_pose(pose: FileName | Pose | Array | None) -> Path | Pose | None:
    if pose is None or isinstance(pose, Pose):
        return pose
    if not isinstance(pose, np.ndarray):
        return as_path("pose", pose, "a Pose, the path of a file, or a NumPy array [R | t]")
    if pose.shape not in ((3, 4), (4, 4)) or pose.dtype.kind not in "uif":
        raise InputError(
            f"The array pose has shape {pose.shape} and type {pose.dtype}. "
            "Give [R | t] as numbers of shape (3, 4) or (4, 4)."
        )
    with prefix_errors("The array pose"):
        return pose_of_matrix(np.asarray(pose, float))


def as_path(argument: str, name: FileName, wanted: str = "the path of a file") -> Path:
    require_type(argument, name, str | PathLike, wanted)
    # Path.expanduser refuses a file whose own name starts with ~.
    return Path(expanduser(name))  # noqa: PTH111
