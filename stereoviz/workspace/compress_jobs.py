"""The Compress layout's jobs. This module loads the coder, so is imported on a job's thread."""

from dataclasses import replace

from stereoviz.coding.decoder import decoded_alone
from stereoviz.coding.encoder import encode_steps
from stereoviz.coding.grid import working_grey
from stereoviz.coding.limits import REFERENCE_BPP, ROWS, Kind
from stereoviz.coding.measures import jpeg2000_psnr, psnr, rate_point_steps, warped_psnr
from stereoviz.coding.pursuit import pursuit_steps
from stereoviz.coding.stream import read_stream
from stereoviz.errors import InputError
from stereoviz.geometry.pose import Pose
from stereoviz.progress import Job, Progress, as_part
from stereoviz.records import Array
from stereoviz.sphere.image import SphereImage
from stereoviz.workspace.compress_pictures import pictures_of
from stereoviz.workspace.compress_results import CURVE_RATES, RATED_CURVES, Coded, Prepared, RateCurves

_LEFT, _RIGHT, _CODING, _CURVES = "Coding the left view", "Coding the right view", "Decoding", "Curves"


def prepare_steps(left: SphereImage, right: SphereImage) -> Job[Prepared]:
    left_grey, right_grey = _grey("left", left), _grey("right", right)
    pursuit = yield from as_part(pursuit_steps(left_grey, REFERENCE_BPP), 0, 0.45, _LEFT)
    data = (yield from as_part(encode_steps(pursuit, REFERENCE_BPP), 0.45, 0.55, _LEFT)).data
    reference = read_stream(data)
    quality = psnr(left_grey, decoded_alone(reference).image)
    pursuit = yield from as_part(pursuit_steps(right_grey, CURVE_RATES[-1]), 0.55, 1, _RIGHT)
    yield Progress(1.0, _RIGHT, Prepared(reference, len(data), quality, pursuit, 1 - right.share))


def code_steps(prepared: Prepared, pose: Pose, bpp: float, scheme: Kind) -> Job[Coded]:
    pursuit, reference = prepared.pursuit, prepared.reference
    point = alone = yield from as_part(rate_point_steps(pursuit, bpp, "alone"), 0, 0.2, _CODING)
    if scheme != "alone":
        point = yield from as_part(rate_point_steps(pursuit, bpp, scheme, reference, pose), 0.2, 0.9, _CODING)
    assert alone.decoded is not None
    pictures = pictures_of(pursuit.grey, point, alone.decoded.image, pose)
    fell_back = point.decoded is not None and point.decoded.fell_back
    coded = Coded(bpp, scheme, len(point.encoded.data), point.psnr, alone.psnr, fell_back, pictures)
    yield Progress(1.0, _CODING, coded)


def curves_steps(prepared: Prepared, pose: Pose, curves: RateCurves) -> Job[RateCurves]:
    """Adds to `curves` what they lack, and gives them after each point."""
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


def _grey(side: str, image: SphereImage) -> Array:
    try:
        return working_grey(image, ROWS)
    except InputError as error:
        raise InputError(
            f"The {side} view cannot be coded: at the coder's {2 * ROWS}×{ROWS} pixels, none of it is left "
            "unmasked. Mask less, or open another pair."
        ) from error
