"""Mapping a photograph and its mask to the sphere. Any image but a panorama is resampled by its camera."""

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
from stereoviz.io.images.frame import Frame
from stereoviz.io.images.gpano import cropped_camera, gpano_tags
from stereoviz.io.images.optics import (
    FACING_BACK,
    ROUND_LENSES,
    SPLITS,
    Optics,
    UnknownLensError,
    dual_lens,
    ideal_camera,
)
from stereoviz.io.images.orientation import SIDEWAYS, Reoriented, as_stored, upright_from_stored
from stereoviz.io.images.photograph import DecodedImage, read_image
from stereoviz.io.reading import prefix_errors
from stereoviz.progress import Job, Progress, finish
from stereoviz.records import Array
from stereoviz.sphere.image import SphereImage, all_valid
from stereoviz.sphere.image_circle import Ring, lit_part, looks_unstitched
from stereoviz.sphere.mapping import MAX_ROWS, to_sphere
from stereoviz.sphere.pair import View

# A mask's pixel is black up to this fraction of its brightest, which allows for JPEG's noise.
_BLACK_FRACTION = 1 / 8
_AXIS = np.array([0.0, 0.0, 1.0])
# A mirror's axis points at the floor, and the top of its image is taken for the front.
_MIRROR_UPRIGHT = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
_DEFAULT_OPTICS = Optics()


def read_view(path: Path, mask: Path | None = None, camera: Camera | None = None) -> View:
    """`camera` is the calibrated one, if any."""
    records = list(view_steps(path, read_image(path), mask, camera))
    return replace(finish(records), warnings=tuple(each.warning for each in records if each.warning))


def view_steps(
    path: ImageSource,
    decoded: DecodedImage,
    mask: ImageSource | None = None,
    camera: Camera | None = None,
    optics: Optics = _DEFAULT_OPTICS,
    *,
    eye: int = 0,
    max_rows: int = MAX_ROWS,
) -> Job[View]:
    """`eye` picks the first or the second half of a split file."""
    if decoded.opaque is not None and not decoded.opaque.any():
        raise InputError(f"{path} is entirely transparent. Save it without its alpha channel.")
    stage, tags, orientation = f"Opening {path.name}", gpano_tags(decoded.xmp), decoded.orientation
    full = Frame(decoded.colour, decoded.opaque, decoded.width, decoded.height)
    user_mask = None if mask is None else _mask_for(mask, decoded)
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
    frame = full.half(optics.split, eye)
    if camera is None and optics.lens is None:
        try:
            camera = None if optics.split else cropped_camera(tags, frame.width, frame.height)
        except InputError as error:
            yield Progress(0.0, stage, warning=f"{path}: {error}")
        camera = camera or _full_panorama(path, frame, orientation)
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
    if user_mask is not None and optics.split:
        user_mask = replace(full, colour=user_mask, usable=None).half(optics.split, eye).colour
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
    if optics.split:
        left, top = eye * (full.width - frame.width), eye * (full.height - frame.height)
        camera = Inset(full.width, full.height, camera, left, top)
    camera = camera if orientation == 1 else Reoriented(camera, orientation)
    yield Progress(
        1.0, stage, View(image, camera, path if isinstance(path, Path) else None, None, coverage, upright)
    )


def read_mask(path: ImageSource) -> Array:
    """True where the photograph is to be used; black and transparent parts are not."""
    decoded = read_image(path)
    values = decoded.colour if decoded.deep is None else np.atleast_3d(decoded.deep)
    brightness = reduce(np.maximum, np.moveaxis(values, 2, 0))
    if decoded.opaque is not None:
        brightness = brightness * decoded.opaque
    if not brightness.any():
        raise InputError(
            f"{path} is all black or transparent, so it hides everything. Paint white what to use."
        )
    return brightness > int(_BLACK_FRACTION * brightness.max())


def _mask_for(path: ImageSource, decoded: DecodedImage) -> Array:
    """The mask for the upright image. One that fits only the stored pixels is rotated as they are."""
    mask = read_mask(path)
    undo = {6: 8, 8: 6}.get(decoded.orientation, decoded.orientation)
    for candidate in [mask, as_stored(mask, undo)] if decoded.orientation in SIDEWAYS else [mask]:
        if _same_shape(Equirectangular(*candidate.shape[::-1]), decoded):
            return candidate
    raise InputError(
        f"{path} is {mask.shape[1]}×{mask.shape[0]}, another shape than its {decoded.width}×{decoded.height} "
        "photograph. Paint the mask over the photograph itself."
    )


def _same_shape(camera: Camera, image: Frame | DecodedImage) -> bool:
    """Resizing rounds each side, so allow the smaller of the two a pixel."""
    slack = max(camera.width, camera.height, image.width, image.height)
    return abs(camera.width * image.height - camera.height * image.width) <= slack


def _full_panorama(path: ImageSource, frame: Frame, orientation: int) -> Camera:
    if frame.is_two_to_one:
        return Equirectangular(frame.width, frame.height)
    rotated = " after its EXIF rotation" if orientation in SIDEWAYS else ""
    hints = (
        f" It looks like two eyes: give --split {split}." for split in SPLITS if frame.looks_split(split)
    )
    raise UnknownLensError(
        f"{path} is {frame.width}×{frame.height}{rotated}, not 2:1.{next(hints, '')} For another lens give "
        "--calibration, or --lens and --fov, with --circle, --inner-radius and --outer-radius if need be."
    )


def _ideal_camera(frame: Frame, optics: Optics) -> Camera:
    if optics.lens == "dual-fisheye":
        single = replace(optics, lens="fisheye")
        front, back = (_ideal_camera(frame.half("side-by-side", side), single) for side in (0, 1))
        return dual_lens(frame.width, frame.height, front, back, FACING_BACK)
    ring = optics.ring(frame.ring()) if optics.lens in ROUND_LENSES else None
    return ideal_camera(optics, frame.width, frame.height, ring or Ring((0, 0), 0, 1))


def _resized(camera: Camera, width: int, height: int) -> Camera:
    if isinstance(camera, DualLens):
        front, back = (_resized(lens.part, width // 2, height) for lens in (camera.front, camera.back))
        return dual_lens(width, height, front, back, camera.rotation)
    if isinstance(camera, CroppedPanorama):
        return replace(camera, width=width, height=height)
    return camera.resized(width, height) if isinstance(camera, Calibrated) else Equirectangular(width, height)


def _image_circle_mask(frame: Frame, camera: Camera, optics: Optics) -> Array | None:
    """True where the lens shows the scene: not on a dark border or centre, nor outside the user's radii."""
    if isinstance(camera, DualLens):
        in_image_circle: Array = np.ones(frame.colour.shape[:2], bool)
        for side, lens in enumerate((camera.front, camera.back)):
            if (own := _image_circle_mask(frame.half("side-by-side", side), lens.part, optics)) is not None:
                start = side * (in_image_circle.shape[1] - own.shape[1])
                in_image_circle[:, start : start + own.shape[1]] = own
        return in_image_circle
    if not isinstance(camera, Calibrated):
        return None
    axis = camera.pixel_from_ray(_AXIS)
    found = None if isinstance(camera, Pinhole) else lit_part(frame.colour, (axis + 0.5) * frame.scale - 0.5)
    if not optics.has_ring:
        return found
    ring = optics.ring(Ring(tuple(axis), 0.0, 1e7))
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
