"""Mapping a photograph and its mask to the sphere. Any image but a panorama is resampled by its camera."""

from collections.abc import Generator
from dataclasses import replace
from functools import reduce
from pathlib import Path

import cv2
import numpy as np

from stereoviz.errors import InputError
from stereoviz.geometry.cameras import Camera, Equirectangular
from stereoviz.geometry.layouts import CroppedPanorama, DualLens, Inset
from stereoviz.geometry.lenses import Calibrated, Pinhole
from stereoviz.io.images.arrays import ImageSource
from stereoviz.io.images.frame import Frame, same_shape
from stereoviz.io.images.gpano import cropped_camera, gpano_tags, is_tagged_panorama
from stereoviz.io.images.optics import (
    FACING_BACK,
    ROUND_LENSES,
    SPLITS,
    Optics,
    Split,
    UnknownLensError,
    dual_lens,
    ideal_camera,
)
from stereoviz.io.images.orientation import SIDEWAYS, Reoriented, as_stored, as_upright, upright_from_stored
from stereoviz.io.images.photograph import DecodedImage, read_image
from stereoviz.io.reading import prefix_errors
from stereoviz.progress import Job, Progress, finish
from stereoviz.records import Array
from stereoviz.sphere.image import SphereImage, all_valid
from stereoviz.sphere.image_circle import ImageCircle, find_image_circle, looks_unstitched, scene_mask
from stereoviz.sphere.mapping import MAX_ROWS, to_sphere
from stereoviz.sphere.pair import View

# A mask's pixel is black up to this fraction of its brightest, which allows for JPEG's noise.
_BLACK_FRACTION = 1 / 8
_AXIS = np.array([0.0, 0.0, 1.0])
# A mirror's axis points at the floor, and the top of its image is taken for the front.
_MIRROR_UPRIGHT = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
_DEFAULT_OPTICS = Optics()


def read_view(
    path: Path, mask: Path | None = None, camera: Camera | None = None, *, stored_mask: bool = False
) -> View:
    """`camera` is the calibrated one, if any."""
    records = list(view_steps(path, read_image(path), mask, camera, stored_mask=stored_mask))
    return replace(finish(records), warnings=tuple(each.warning for each in records if each.warning))


def view_steps(
    path: ImageSource,
    decoded: DecodedImage,
    mask: ImageSource | None = None,
    camera: Camera | None = None,
    optics: Optics = _DEFAULT_OPTICS,
    *,
    side: int = 0,
    max_rows: int = MAX_ROWS,
    stored_mask: bool = False,
    centre_shift: float = 0.0,
) -> Job[View]:
    """`side` picks the first or the second half of a split file.

    A `stored_mask` lies over the stored pixels, not the upright ones. `centre_shift` moves a pinhole's
    principal point to the right, in pixels.
    """
    if decoded.opaque is not None and not decoded.opaque.any():
        raise InputError(f"{path} is entirely transparent. Save it without its alpha channel.")
    stage, orientation, full = f"Opening {path.name}", decoded.orientation, decoded.frame
    user_mask = None if mask is None else _mask_for(mask, decoded, stored_mask)
    upright = None
    if camera is not None and orientation != 1 and not isinstance(camera, Equirectangular):
        if (
            orientation in SIDEWAYS
            and _same_shape(camera, full)
            and not _same_shape(camera, full.stored(orientation))
        ):
            yield Progress(
                0.0, stage, notice=f"The calibration fits {path} only when it is upright, so that is assumed."
            )
        else:
            user_mask = None if user_mask is None else as_stored(user_mask, orientation)
            full, upright, orientation = full.stored(orientation), upright_from_stored(orientation).T, 1
    frame = in_file = full.half(optics.split, side)
    if optics.pixel_aspect:
        frame, optics = frame.with_square_pixels(optics.pixel_aspect), optics.with_square_pixels()
    elif optics.lens == "pinhole" and (aspect := _likely_pixel_aspect(frame, optics.split)):
        size = f"Each view of {path} is {frame.width}×{frame.height}."
        yield Progress(
            0.0, stage, warning=f"{size} If it is squeezed, give --pixel-aspect {aspect:g}; if not, 1."
        )
    if isinstance(camera, DualLens) and not _same_shape(camera, frame):
        camera = _stacked(camera)
    if camera is None and optics.lens is None:
        camera = yield from _tagged_camera(path, decoded, frame, optics.split)
    elif camera is None:
        with prefix_errors(path):
            camera = _ideal_camera(frame, optics)
    elif (camera.width, camera.height) != (frame.width, frame.height):
        sizes = (
            f"{path} is {frame.width}×{frame.height}, but was calibrated at {camera.width}×{camera.height}"
        )
        if not _same_shape(camera, frame):
            raise InputError(f"{sizes}, another shape. Give the uncropped image, or its own calibration.")
        camera = _resized(camera, frame.width, frame.height)
        yield Progress(0.0, stage, notice=f"{sizes}, so the calibration was scaled to it.")
    if centre_shift and isinstance(camera, Pinhole):
        camera = replace(camera, cx=camera.cx + centre_shift)
    if user_mask is not None and optics.split:
        user_mask = replace(full, colour=user_mask, usable=None).half(optics.split, side).colour
    coverage = 1.0
    if isinstance(camera, Equirectangular):
        image = _panorama_image(frame, user_mask)
        if looks_unstitched(image.colour):
            warning = (
                f"{path} looks like two fisheye discs, not a stitched panorama. Stitch it, or open it with "
                "--lens dual-fisheye and --calibration or --fov."
            )
            yield Progress(0.5, stage, warning=warning)
    else:
        with prefix_errors(path):
            in_image_circle = _image_circle_mask(frame, camera, optics)
        image = to_sphere(
            frame.colour, _combined_mask(frame, frame.usable, in_image_circle), camera, max_rows
        )
        coverage = image.share
        if user_mask is not None:
            image = to_sphere(
                frame.colour,
                _combined_mask(frame, frame.usable, in_image_circle, user_mask),
                camera,
                max_rows,
            )
        if not image.share:
            raise InputError(f"No part of {path} is left on the sphere. Check its lens, circle and mask.")
        if (
            isinstance(camera, Calibrated)
            and coverage > 0.3
            and _has_dark_centre(frame, camera, in_image_circle)
        ):
            upright = _MIRROR_UPRIGHT
    if frame is not in_file:
        camera = _resized(camera, in_file.width, in_file.height)
    if optics.split:
        left, top = side * (full.width - in_file.width), side * (full.height - in_file.height)
        camera = Inset(full.width, full.height, camera, left, top)
    camera = camera if orientation == 1 else Reoriented(camera, orientation)
    yield Progress(
        1.0, stage, View(image, camera, path if isinstance(path, Path) else None, None, coverage, upright)
    )


def read_mask(path: ImageSource) -> Array:
    """True where the photograph is to be used; black and transparent parts are not."""
    decoded = read_image(path)
    values = decoded.colour if decoded.raw_values is None else np.atleast_3d(decoded.raw_values)
    brightness = reduce(np.maximum, np.moveaxis(values, 2, 0))
    if decoded.opaque is not None:
        brightness = brightness * decoded.opaque
    if not brightness.any():
        raise InputError(
            f"{path} is all black or transparent, so it hides everything. Paint white what to use."
        )
    return brightness > int(_BLACK_FRACTION * brightness.max())


def _mask_for(path: ImageSource, decoded: DecodedImage, stored: bool) -> Array:
    """The mask for the upright image. One that fits only the other way up is taken that way."""
    mask = read_mask(path)
    candidates = [mask, as_upright(mask, decoded.orientation)]
    for candidate in candidates[::-1] if stored else candidates:
        if _same_shape(Equirectangular(*candidate.shape[::-1]), decoded):
            return candidate
    raise InputError(
        f"{path} is {mask.shape[1]}×{mask.shape[0]}, another shape than its {decoded.width}×{decoded.height} "
        "photograph. Paint the mask over the photograph itself."
    )


def _same_shape(camera: Camera, image: Frame | DecodedImage) -> bool:
    return same_shape((camera.width, camera.height), (image.width, image.height))


def _likely_pixel_aspect(frame: Frame, split: Split | None) -> float | None:
    """Video squeezes both views into the frame of one."""
    if split == "side-by-side" and frame.width < frame.height:
        return 2
    return 0.5 if split == "top-bottom" and frame.width > 2.5 * frame.height else None


def _tagged_camera(
    path: ImageSource, decoded: DecodedImage, frame: Frame, split: Split | None
) -> Generator[Progress[View], None, Camera]:
    """The camera that the file's own tags and shape give."""
    stage = f"Opening {path.name}"
    try:
        if not split and (cropped := cropped_camera(gpano_tags(decoded.xmp), frame.width, frame.height)):
            return cropped
    except InputError as error:
        yield Progress(0.0, stage, warning=f"{path}: {error}")
    lens = None if is_tagged_panorama(decoded.xmp) else decoded.lens
    pinhole = lens.camera(frame.width, frame.height) if lens and _looks_ordinary(frame) else None
    if lens is None or pinhole is None:
        return _full_panorama(path, frame, decoded.orientation)
    across = np.degrees(2 * np.arctan(frame.width / 2 / pinhole.fx))
    notice = (
        f"{path} is taken as an ordinary photograph {across:.1f}° across, from its EXIF focal length of "
        f"{lens.millimetres:.0f} mm in 35 mm terms. --lens and --fov override that."
    )
    warning = (
        f"{path} was cropped after its EXIF tags were written, so its field of view is uncertain. Give --fov."
    )
    yield Progress(0.0, stage, notice=notice, warning=warning if lens.cropped and not split else None)
    return pinhole


def _looks_ordinary(frame: Frame) -> bool:
    """Stitched panoramas and fisheye images keep the focal length of the camera too."""
    if (frame.is_two_to_one and frame.wraps_around()) or frame.looks_dual_fisheye():
        return False
    ring, side = find_image_circle(frame.colour), min(frame.width, frame.height)
    if ring is None:
        return True
    # A lit subject at night is surrounded by black too, but it is seldom large and centred.
    off_centre = np.hypot(ring.centre[0] - frame.width / 2, ring.centre[1] - frame.height / 2)
    return ring.outer < 0.4 * side or bool(off_centre > 0.1 * side)


def _full_panorama(path: ImageSource, frame: Frame, orientation: int) -> Camera:
    if frame.is_two_to_one:
        return Equirectangular(frame.width, frame.height)
    rotated = " after its EXIF rotation" if orientation in SIDEWAYS else ""
    split = next(filter(frame.looks_split, SPLITS), None)
    hint = f" It looks like two views: give --split {split}." if split else ""
    if frame.looks_dual_fisheye():
        hint = " It looks like two fisheye discs: give --lens dual-fisheye."
    raise UnknownLensError(
        f"{path} is {frame.width}×{frame.height}{rotated}, not 2:1.{hint} For another lens give "
        "--calibration, or --lens and --fov, with --circle, --inner-radius and --outer-radius if need be."
    )


def _ideal_camera(frame: Frame, optics: Optics) -> Camera:
    if optics.lens == "dual-fisheye":
        single = replace(optics, lens="fisheye")
        front, back = (_ideal_camera(frame.half(frame.lens_layout, side), single) for side in (0, 1))
        return dual_lens(frame.width, frame.height, front, back, FACING_BACK)
    ring = optics.ring(frame.ring()) if optics.lens in ROUND_LENSES else None
    return ideal_camera(optics, frame.width, frame.height, ring or ImageCircle((0, 0), 0, 1))


def _stacked(camera: DualLens) -> DualLens:
    """The same lenses, with the back one's image below the front one's."""
    front, back = camera.front.part, camera.back.part
    return dual_lens(front.width, front.height + back.height, front, back, camera.rotation)


def _resized(camera: Camera, width: int, height: int) -> Camera:
    if isinstance(camera, DualLens):
        half = (width, height // 2) if camera.back.top else (width // 2, height)
        front, back = (_resized(lens.part, *half) for lens in (camera.front, camera.back))
        return dual_lens(width, height, front, back, camera.rotation)
    if isinstance(camera, CroppedPanorama):
        return replace(camera, width=width, height=height)
    return camera.resized(width, height) if isinstance(camera, Calibrated) else Equirectangular(width, height)


def _image_circle_mask(frame: Frame, camera: Camera, optics: Optics) -> Array | None:
    """True where the lens shows the scene: not on a dark border or centre, nor outside the user's radii."""
    if isinstance(camera, DualLens):
        in_image_circle: Array = np.ones(frame.colour.shape[:2], bool)
        for side, lens in enumerate((camera.front, camera.back)):
            half = frame.half("top-bottom" if camera.back.top else "side-by-side", side)
            if (own := _image_circle_mask(half, lens.part, optics)) is not None:
                top, left = side * np.subtract(in_image_circle.shape, own.shape)
                in_image_circle[top : top + own.shape[0], left : left + own.shape[1]] = own
        return in_image_circle
    if not isinstance(camera, Calibrated):
        return None
    axis = camera.pixel_from_ray(_AXIS)
    found = (
        None if isinstance(camera, Pinhole) else scene_mask(frame.colour, (axis + 0.5) * frame.scale - 0.5)
    )
    if not optics.has_ring:
        return found
    ring = optics.ring(ImageCircle(tuple(axis), 0.0, 1e7))
    return _combined_mask(frame, found, ring.covers(frame.colour.shape, frame.scale))


def _has_dark_centre(frame: Frame, camera: Camera, in_image_circle: Array | None) -> bool:
    u, v = np.rint(camera.pixel_from_ray(_AXIS) * frame.scale).astype(int)
    return (
        in_image_circle is not None
        and 0 <= v < len(in_image_circle)
        and 0 <= u < in_image_circle.shape[1]
        and not in_image_circle[v, u]
    )


def _combined_mask(frame: Frame, *masks: Array | None) -> Array | None:
    """The intersection of masks of any size, at the frame's resolution."""
    size = frame.colour.shape[1::-1]
    given = [all_valid(mask, size) for mask in masks if mask is not None]
    return np.logical_and.reduce(given) if given else None


def _panorama_image(frame: Frame, user_mask: Array | None) -> SphereImage:
    colour, rows = frame.colour, len(frame.colour)
    if colour.shape[1] != 2 * rows:
        colour = cv2.resize(colour, (2 * rows, rows), interpolation=cv2.INTER_LINEAR)
    usable = frame.usable
    image = SphereImage(colour, None if usable is None else all_valid(usable, (2 * rows, rows)))
    return (
        image
        if user_mask is None
        else image.masked(all_valid(user_mask, (2 * len(user_mask), len(user_mask))))
    )
