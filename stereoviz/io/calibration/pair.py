"""The cameras that the user's calibration options give to the two images of an image pair."""

from collections.abc import Callable, Generator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from stereoviz.geometry.cameras import Camera
from stereoviz.geometry.pose import Pose
from stereoviz.io.calibration.read import Calibration, read_calibration, read_camera
from stereoviz.io.calibration.rectified import fit_rectified
from stereoviz.io.images.arrays import ImageSource
from stereoviz.io.images.optics import FACING_BACK, PANORAMA, Optics, dual_lens
from stereoviz.io.images.photograph import DecodedImage, stored_size, upright_size
from stereoviz.progress import Progress

_STAGE = "Reading the calibration"


def calibration_steps(
    sources: tuple[ImageSource, ImageSource],
    optics: Optics,
    read_images: Callable[[], Sequence[DecodedImage]] | None = None,
) -> Generator[Progress[Any], None, tuple[Sequence[Camera | None], Pose | None]]:
    """Both calibrated cameras and their pose. For a dual fisheye, each file holds one frame's lenses.

    Without `read_images`, images that may be raw or rectified are taken as raw.
    """
    if not optics.calibration:
        return (None, None), None
    dual, names = optics.lens == "dual-fisheye", (Path(str(sources[0])), Path(str(sources[1])))
    options: dict[str, Any] = {
        "model": optics.calibration_model,
        "rectified": optics.rectified,
        "size_of": partial(_view_size, dict(zip(names, sources, strict=True)), optics),
    }
    if PANORAMA in optics.calibration:
        sides = zip((optics.calibration * 2)[:2], names, optics.cameras or (None, None), strict=True)
        return [None if side[0] == PANORAMA else read_camera(*side, **options) for side in sides], None
    cameras: list[Camera] = []
    for paths in [[path] for path in optics.calibration] if dual else [list(optics.calibration)]:
        found = read_calibration(paths, names, cameras=optics.cameras, **options)
        if found.rectified and read_images and not dual:
            yield Progress(0.1, _STAGE)
            found = yield from _raw_or_rectified(found, found.rectified, optics, read_images())
        for notice in found.notices:
            yield Progress(0.1, _STAGE, notice=notice)
        if not dual:
            return (found.left, found.right), found.pose
        size = found.left.width + found.right.width, found.left.height
        cameras.append(dual_lens(*size, found.left, found.right, found.pose.R if found.pose else FACING_BACK))
    return (cameras[0], cameras[-1]), None


def _view_size(sources: dict[Path, ImageSource], optics: Optics, name: Path) -> tuple[int, int]:
    """Of one view or one lens as it is stored, for a calibration that states no size."""
    source, split = sources[name], optics.split
    width, height = stored_size(source) if isinstance(source, Path) else upright_size(source)
    if optics.lens == "dual-fisheye":
        split = "top-bottom" if height > width else "side-by-side"
    return max(width // (1 + (split == "side-by-side")), 1), max(height // (1 + (split == "top-bottom")), 1)


def _raw_or_rectified(
    raw: Calibration, rectified: Calibration, optics: Optics, images: Sequence[DecodedImage]
) -> Generator[Progress[Any], None, Calibration]:
    frames = [
        image.frame.stored(image.orientation).half(optics.split, side) for side, image in enumerate(images)
    ]
    fits = fit_rectified(raw, rectified, frames)
    both = f"{optics.calibration[-1]} describes both raw and rectified images."
    if fits is None:
        doubt = f"{both} These do not show which they are, and are taken as raw. Give --raw or --rectified."
        # Every single camera of ROS has a projection matrix, and its images are usually raw.
        yield Progress(0.1, _STAGE, warning=doubt) if raw.pose else Progress(0.1, _STAGE, notice=doubt)
    else:
        kind, other = ("rectified", "raw") if fits else ("raw", "rectified")
        yield Progress(0.1, _STAGE, notice=f"{both} These fit the {kind} cameras; --{other} overrides that.")
    return rectified if fits else raw
