"""The Compress layout's jobs. This module loads the coder, so it is imported on a job's thread."""

from dataclasses import replace

import cv2
import numpy as np

from stereoviz.coding.decoder import decoded_alone
from stereoviz.coding.encoder import encode_steps
from stereoviz.coding.entropy import require_coder
from stereoviz.coding.grid import blurred, level_of, working_grey
from stereoviz.coding.metrics import (
    RatePoint,
    decoded_correctly,
    jpeg2000_psnr,
    psnr,
    rate_point_steps,
    warped_psnr,
)
from stereoviz.coding.pursuit import pursuit_steps
from stereoviz.coding.settings import REFERENCE_BPP, ROWS, Kind
from stereoviz.coding.stream import read_stream
from stereoviz.errors import InputError
from stereoviz.geometry.cameras import Equirectangular, pixel_rays
from stereoviz.geometry.pose import Pose
from stereoviz.progress import Job, Progress, as_part
from stereoviz.records import Array
from stereoviz.sphere.image import SphereImage
from stereoviz.workspace.coding.results import (
    CURVE_RATES,
    RATED_CURVES,
    AtomOutcome,
    CodedView,
    CodingImages,
    FalseColourImage,
    PreparedViews,
    RateCurves,
)
from stereoviz.workspace.views.colour_map import SEQUENTIAL, colours_at

_LEFT, _RIGHT, _CODING, _CURVES = "Coding the left view", "Coding the right view", "Decoding", "Curves"

_ENLARGED = 3
_OUTLINE_POINTS = 33
# The same at every rate, so that the error is seen to fade as the rate rises.
_ERRORS = (-50.0, 0.0, 50.0)
_ERROR_COLOURS = ("#1a4f94", "#6bacd1", "#f2f2f2", "#e58368", "#9e1228")
_DEPTH_RATIO_RANGE = (1.5, 30)
_EMBOSSING = 0.7


def prepare_steps(left: SphereImage, right: SphereImage) -> Job[PreparedViews]:
    require_coder()
    left_grey, right_grey = _coder_input("left", left), _coder_input("right", right)
    pursuit = yield from as_part(pursuit_steps(left_grey, REFERENCE_BPP), 0, 0.45, _LEFT)
    data = (yield from as_part(encode_steps(pursuit, REFERENCE_BPP), 0.45, 0.55, _LEFT)).data
    reference = read_stream(data)
    quality = psnr(left_grey, decoded_alone(reference).image)
    pursuit = yield from as_part(pursuit_steps(right_grey, CURVE_RATES[-1]), 0.55, 1, _RIGHT)
    yield Progress(1.0, _RIGHT, PreparedViews(reference, len(data), quality, pursuit, 1 - right.share))


def code_steps(prepared: PreparedViews, pose: Pose, bpp: float, scheme: Kind) -> Job[CodedView]:
    pursuit, reference = prepared.pursuit, prepared.reference
    point = alone = yield from as_part(rate_point_steps(pursuit, bpp, "alone"), 0, 0.2, _CODING)
    if scheme != "alone":
        point = yield from as_part(rate_point_steps(pursuit, bpp, scheme, reference, pose), 0.2, 0.9, _CODING)
    assert alone.decoded is not None
    images = _images_of(pursuit.grey, point, alone.decoded.image, pose)
    fell_back = point.decoded is not None and point.decoded.fell_back
    coded = CodedView(bpp, scheme, len(point.encoded.data), point.psnr, alone.psnr, fell_back, images)
    yield Progress(1.0, _CODING, coded)


def curves_steps(prepared: PreparedViews, pose: Pose, curves: RateCurves) -> Job[RateCurves]:
    """Measure the points that `curves` lack, and yield the curves after each."""
    pursuit, reference = prepared.pursuit, prepared.reference
    total = len(CURVE_RATES) * len(RATED_CURVES)
    curves = replace(curves, warped=warped_psnr(pursuit.grey, reference, pose))
    for curve, bpp in curves.missing:
        start, end = len(curves.points) / total, (len(curves.points) + 1) / total
        if curve == "jpeg2000":
            quality = jpeg2000_psnr(pursuit.grey, bpp)
        else:
            measuring = rate_point_steps(pursuit, bpp, curve, reference, pose)
            quality = (yield from as_part(measuring, start, end, _CURVES)).psnr
        curves = replace(curves, points={**curves.points, (curve, bpp): quality})
        yield Progress(end, _CURVES, curves)


def _coder_input(side: str, image: SphereImage) -> Array:
    try:
        return working_grey(image, ROWS)
    except InputError as error:
        raise InputError(
            f"The {side} view cannot be coded: at the coder's {2 * ROWS}×{ROWS} pixels, none of it is left "
            "unmasked. Mask less, or open another image pair."
        ) from error


def _images_of(original: Array, point: RatePoint, alone: Array, pose: Pose) -> CodingImages:
    rotate, decoded = _Rotator(pose, len(original)), point.decoded
    grey, error, depth = None, None, None
    if decoded is not None:
        grey = _grey(rotate(decoded.image))
        position = (rotate(decoded.image - original) - _ERRORS[0]) / np.ptp(_ERRORS)
        error = FalseColourImage(_picture(colours_at(position, _ERROR_COLOURS)), _ERROR_COLOURS, _ERRORS)
        depth = None if decoded.depth is None else _depth_map(decoded.depth, decoded.image, rotate)
    around = np.linspace(0, 2 * np.pi, _OUTLINE_POINTS)
    boundaries = point.encoded.atoms.rotated(pose.R.T).rays_at(np.cos(around), np.sin(around))
    outlines = {outcome: boundaries[rows] for outcome, rows in _outcomes(point).items() if rows.any()}
    return CodingImages(_grey(rotate(original)), _grey(rotate(alone)), grey, error, depth, outlines)


class _Rotator:
    """Upsamples an image of the right view, and rotates it into the left camera's frame."""

    def __init__(self, pose: Pose, rows: int) -> None:
        rays = pixel_rays(Equirectangular(2 * _ENLARGED * rows, _ENLARGED * rows)).astype(np.float32)
        positions = Equirectangular(2 * rows, rows).pixel_from_ray(rays @ pose.R.T.astype(np.float32))
        # A level has a border of one pixel.
        self._positions = (positions + 1).astype(np.float32)

    def __call__(self, image: Array) -> Array:
        padded = level_of(image, len(image)).padded
        across, down = np.moveaxis(self._positions, -1, 0)
        return cv2.remap(padded, across, down, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def _outcomes(point: RatePoint) -> dict[AtomOutcome, Array]:
    cosets = point.encoded.stream.partial
    resolved, correct = np.zeros((2, len(cosets)), bool)
    if point.decoded is not None:
        resolved, correct = point.decoded.resolved, decoded_correctly(point.encoded, point.decoded)
    return {
        "full": ~cosets,
        "correct": cosets & correct,
        "wrong": cosets & resolved & ~correct,
        "undecoded": cosets & ~resolved,
    }


def _depth_map(depth: Array, image: Array, rotate: _Rotator) -> FalseColourImage | None:
    """None if everything is too far to have a depth.

    The image's edges are embossed on it, for orientation.
    """
    if not np.isfinite(depth).any():
        return None
    near, far = np.percentile(depth[np.isfinite(depth)], [2, 98])
    span = np.clip(far / near, *_DEPTH_RATIO_RANGE)
    position = rotate(np.log(depth / near).clip(0, np.log(span)) / np.log(span))
    edges = rotate(image - blurred(image, 2))
    colours = colours_at(position) + _EMBOSSING * edges[..., None]
    return FalseColourImage(_picture(colours), SEQUENTIAL, tuple(np.geomspace(near, near * span, 3)))


def _grey(levels: Array) -> SphereImage:
    return SphereImage(cv2.cvtColor(_bytes(levels), cv2.COLOR_GRAY2RGB))


def _picture(colours: Array) -> SphereImage:
    return SphereImage(_bytes(colours))


def _bytes(values: Array) -> Array:
    return np.rint(values).clip(0, 255).astype(np.uint8)
