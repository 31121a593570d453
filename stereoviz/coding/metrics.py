"""Rate–distortion measurements of the coder, and of two baselines: JPEG 2000 and the warped reference."""

import io
from dataclasses import dataclass

import numpy as np
from PIL import Image

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.coding.decoder import Decoded, decode_steps, standalone_image
from stereoviz.coding.encoder import Encoded, encode_steps
from stereoviz.coding.grid import pixel_grid
from stereoviz.coding.pursuit import ImagePursuit, pursuit_steps
from stereoviz.coding.settings import REFERENCE_BPP, Kind, byte_budget
from stereoviz.coding.stream import Stream, read_stream
from stereoviz.coding.warping import CONSTANT_INVERSE_DEPTHS, Warp
from stereoviz.errors import NoAnswerError
from stereoviz.geometry.pose import Pose
from stereoviz.progress import Job, Progress, as_part
from stereoviz.records import Array

_START_OF_DATA, _END_OF_STREAM = b"\xff\x93", b"\xff\xd9"


@dataclass(frozen=True, eq=False)
class RatePoint:
    """One point of a rate–distortion curve, measured by decoding the stream's bytes.

    `correct_fraction` is the fraction of cosets that were decoded to the encoder's atom, or NaN if there are
    none. If a `coset` stream could not be decoded, `decoded` is None and both numbers are NaN.
    """

    encoded: Encoded
    decoded: Decoded | None
    psnr: float
    correct_fraction: float


def psnr(original: Array, image: Array) -> float:
    """The PSNR in dB for a peak of 255, with pixels weighted by cos(latitude)."""
    error = pixel_grid(len(original)).mean((np.asarray(original, float) - image) ** 2)
    return float(10 * np.log10(255**2 / max(error, 1e-10)))


def reference_steps(
    grey: Array, dictionary: Dictionary | None = None, bpp: float = REFERENCE_BPP
) -> Job[Stream]:
    """Encode the left view, and parse the stream as the decoder receives it."""
    pursuit = yield from as_part(pursuit_steps(grey, bpp, dictionary), 0, 0.7)
    encoded = yield from as_part(encode_steps(pursuit, bpp), 0.7, 1)
    yield Progress(1.0, "Encoded", read_stream(encoded.data, dictionary))


def rate_point_steps(
    pursuit: ImagePursuit, bpp: float, kind: Kind, reference: Stream | None = None, pose: Pose | None = None
) -> Job[RatePoint]:
    """Encode and decode the pursuit's image. A fallback shows in `decoded.fell_back`, with no warning."""
    encoded = yield from as_part(encode_steps(pursuit, bpp, kind), 0, 0.5)
    decoded = None
    try:
        for record in decode_steps(read_stream(encoded.data, pursuit.dictionary), reference, pose):
            decoded = record.value
            yield Progress(0.5 + record.fraction / 2, record.stage)
    except NoAnswerError:
        yield Progress(1.0, "Decoded", RatePoint(encoded, None, np.nan, np.nan))
        return
    assert decoded is not None
    cosets = encoded.stream.partial
    fraction = float(decoded_correctly(encoded, decoded)[cosets].mean()) if cosets.any() else np.nan
    yield Progress(1.0, "Decoded", RatePoint(encoded, decoded, psnr(pursuit.grey, decoded.image), fraction))


def decoded_correctly(encoded: Encoded, decoded: Decoded) -> Array:
    """True for each of the stream's atoms that the decoder recovered exactly."""
    sent, correct = encoded.atoms[decoded.resolved], np.zeros(len(encoded.codes), bool)
    correct[decoded.resolved] = np.isclose(sent.frame, decoded.atoms.frame).all(axis=(1, 2))
    return correct


def warped_psnr(original: Array, reference: Stream, pose: Pose) -> float:
    """The PSNR of the reference warped at the best constant depth: a baseline that costs no bits."""
    warp = Warp(standalone_image(reference), pose, len(original))
    best = int(np.argmax([psnr(original, warp(each)) for each in CONSTANT_INVERSE_DEPTHS]))
    around = CONSTANT_INVERSE_DEPTHS[max(best - 1, 0) : best + 2]
    return max(psnr(original, warp(each)) for each in (*around, *np.linspace(around[0], around[-1], 11)))


def jpeg2000_psnr(original: Array, bpp: float) -> float:
    """The best PSNR found for a JPEG 2000 code stream whose packets fit the rate, not counting headers."""
    budget, rows = byte_budget(bpp, len(original)), len(original)
    picture = Image.fromarray(np.rint(original).astype(np.uint8))
    best = psnr(original, np.full(original.shape, 128))
    for levels in range(4, min(rows.bit_length(), 7) + 1):
        low, high = budget, budget + 256
        while low < high:
            target, file = (low + high + 1) // 2, io.BytesIO()
            settings = {"quality_layers": [original.size / target], "num_resolutions": levels}
            picture.save(file, "JPEG2000", no_jp2=True, irreversible=True, quality_mode="rates", **settings)
            packets = file.getvalue().partition(_START_OF_DATA)[2].removesuffix(_END_OF_STREAM)
            if len(packets) <= budget:
                low, best = target, max(best, psnr(original, np.asarray(Image.open(file))))
            else:
                high = target - 1
    return best
