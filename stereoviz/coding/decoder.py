"""From streams to an image."""

from dataclasses import dataclass

import numpy as np

from stereoviz.atoms.atom import Atom
from stereoviz.coding.basis import Basis
from stereoviz.coding.coset import resolved_steps
from stereoviz.coding.depth import fused_steps
from stereoviz.coding.stream import Stream
from stereoviz.coding.warping import Warp
from stereoviz.errors import InputError, NoAnswerError
from stereoviz.geometry.pose import Pose
from stereoviz.progress import Job, Progress, as_part
from stereoviz.records import Array

_MIN_AGREEMENT = 0.88
_MIN_COSET_AGREEMENT = 0.65
_MIN_LEAD = 1.0
_REMEDY = "Check that the reference is of the same scene, and that the pose is right_from_left."


@dataclass(frozen=True, eq=False)
class Decoded:
    """`image` is (rows, 2·rows) uint8. `atoms` are those sent, less any coset that was not resolved.

    `depth` is the decoder's estimate along each pixel's ray, in the pose's unit and infinite where far; it
    is None where no reference was used or the pose has no translation. `fell_back` says that the reference
    did not explain a `depth` stream, so that the image is the stream's own. `resolved` says which of the
    stream's atoms `atoms` are.
    """

    image: Array
    atoms: Atom
    resolved: Array
    depth: Array | None = None
    fell_back: bool = False


def own_image(stream: Stream) -> Array:
    """What the atoms give with no reference. A `coset` stream has no such image."""
    assert stream.kind != "coset", "a coset's atoms are not known"
    return (stream.mean + Basis(stream.shapes, stream.codes).image(stream.coefficients)).clip(0, 255)


def decoded_alone(stream: Stream, fell_back: bool = False) -> Decoded:
    atoms = stream.shapes.atoms(stream.codes, stream.coefficients)
    return Decoded(_bytes(own_image(stream)), atoms, np.ones(len(atoms), bool), None, fell_back)


def decode_steps(stream: Stream, reference: Stream | None = None, pose: Pose | None = None) -> Job[Decoded]:
    """A side stream needs the left view's stream, of any rows, and `right_from_left`."""
    yield Progress(0.0, "Decoding")
    if stream.kind == "alone":
        yield Progress(1.0, "Decoding", decoded_alone(stream))
        return
    if reference is None or pose is None:
        missing = [name for name, given in (("--reference", reference), ("--pose", pose)) if given is None]
        raise InputError(f"It is a side stream, which needs the other view. Give {' and '.join(missing)}.")
    if reference.kind != "alone":
        raise InputError("Its reference is a side stream too. Give one that was encoded with --role alone.")
    if not len(stream.codes):
        flat = np.full((stream.rows, 2 * stream.rows), stream.mean, np.uint8)
        yield Progress(1.0, "Decoding", Decoded(flat, stream.shapes.atoms(stream.codes), np.ones(0, bool)))
    elif stream.kind == "depth":
        yield from _depth_steps(stream, reference, pose)
    else:
        yield from _coset_steps(stream, reference, pose)


def _depth_steps(stream: Stream, reference: Stream, pose: Pose) -> Job[Decoded]:
    warp = Warp(own_image(reference), pose, stream.rows)
    fused = yield from as_part(fused_steps(stream, warp, not pose.rotation_only), 0, 1)
    if fused.agreement < _MIN_AGREEMENT:
        warning = f"The reference and pose do not explain the side stream, so it was decoded alone. {_REMEDY}"
        yield Progress(1.0, "Decoding", decoded_alone(stream, fell_back=True), warning=warning)
        return
    atoms = stream.shapes.atoms(stream.codes, stream.coefficients)
    decoded = Decoded(_bytes(fused.image), atoms, np.ones(len(atoms), bool), _depths(fused.nearness, pose))
    yield Progress(1.0, "Decoding", decoded)


def _coset_steps(stream: Stream, reference: Stream, pose: Pose) -> Job[Decoded]:
    found = yield from as_part(resolved_steps(stream, reference, own_image(reference), pose), 0, 1)
    if found.agreement < _MIN_COSET_AGREEMENT or found.lead < _MIN_LEAD:
        raise NoAnswerError(
            "The reference and pose do not explain the coset stream, which has no image without them. "
            f"{_REMEDY} For cameras far apart, encode with --scheme depth."
        )
    atoms = stream.shapes.atoms(found.codes, stream.coefficients)[found.known]
    yield Progress(
        1.0, "Decoding", Decoded(_bytes(found.image), atoms, found.known, _depths(found.nearness, pose))
    )


def _depths(nearness: Array | None, pose: Pose) -> Array | None:
    if nearness is None or pose.rotation_only:
        return None
    return np.divide(pose.baseline, nearness, out=np.full(nearness.shape, np.inf), where=nearness > 1e-6)


def _bytes(image: Array) -> Array:
    return np.rint(image).clip(0, 255).astype(np.uint8)
