"""Decoding a stream into an image, with the reference view and the pose where it is a side stream."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from stereoviz.atoms.atom import Atom
from stereoviz.coding.atom_matrix import AtomMatrix
from stereoviz.coding.coset import decode_cosets_steps
from stereoviz.coding.depth import decode_depth_steps
from stereoviz.coding.pose import refine_pose_steps
from stereoviz.coding.stream import Stream
from stereoviz.coding.warping import Warp
from stereoviz.errors import InputError, NoAnswerError
from stereoviz.geometry.pose import Pose, pose_difference
from stereoviz.progress import Job, Progress, as_part
from stereoviz.records import Array

# Below these values, the reference and the pose are taken not to explain the side stream.
_MIN_DEPTH_AGREEMENT = 0.88
_MIN_COSET_AGREEMENT = 0.65
_MIN_POSE_MARGIN = 1.0
# Pixels. A smaller correction of the pose is within the noise of its estimate, and is not tried.
_DEPTH_POSE_NOISE, _COSET_POSE_NOISE = 0.6, 0.25
_MAX_COSET_ROUNDS = 4
# A refined pose replaces the given one only if it fits so much better. A correct pose can gain a little too.
_MAX_COST_RATIO, _MIN_MARGIN_GAIN = 0.9, 5.0
_REMEDY = "Check that the reference is of the same scene, and that the pose is right_from_left."


@dataclass(frozen=True, eq=False)
class Decoded:
    """The result of `decode`: a grey panorama, the atoms it was made from, and any estimated depth.

    Attributes
    ----------
    image : ndarray of uint8, shape (rows, 2 * rows)
        The decoded equirectangular image, in grey levels from 0 to 255.
    atoms : Atom
        The m decoded atoms. ``atoms.ray`` has shape (m, 3): unit vectors in the frame of the camera that took
        the image (x right, y down, z forward). Scales are in 1/radian. They include the Gaussians that carry
        the low frequencies.
    resolved : ndarray of bool, shape (n,)
        Which of the stream's n atoms are in `atoms`. Only a ``coset`` stream can have unresolved ones.
    depth : ndarray of float, shape (rows, 2 * rows), or None
        The decoder's estimate of the distance along each pixel's ray, in the unit of the pose's translation.
        It is infinite where the scene is too far to measure. It is None if no reference was used, or if the
        pose is rotation-only.
    fell_back : bool
        True if the reference and the pose did not explain a ``depth`` stream, which was therefore decoded
        without them.
    pose : Pose or None
        The ``right_from_left`` that was used: the given one, or its refinement if it was a few degrees off.
        It is None if no reference was used.

    Examples
    --------
    >>> decoded = sv.decode(sv.encode("left.jpg", 0.5, rows=32))
    >>> decoded.image.shape, decoded.image.dtype
    ((32, 64), dtype('uint8'))
    >>> len(decoded.atoms) == len(decoded.resolved), decoded.depth is None
    (True, True)

    A side stream is decoded with the left view's stream and the pose, which also gives a depth map.

    >>> left, right = sv.encode("left.jpg", 1.0, rows=32), sv.encode("right.jpg", 0.5, role="side", rows=32)
    >>> sv.decode(right, left, "pose.json").depth.shape
    (32, 64)
    """

    image: Array
    atoms: Atom
    resolved: Array
    depth: Array | None = None
    fell_back: bool = False
    pose: Pose | None = None


def standalone_image(stream: Stream) -> Array:
    """The image that the atoms give without a reference. A `coset` stream has no such image."""
    assert stream.kind != "coset", "a coset's atoms are not known"
    return (stream.mean + AtomMatrix(stream.shapes, stream.indices).synthesise(stream.coefficients)).clip(
        0, 255
    )


def decoded_alone(stream: Stream, fell_back: bool = False) -> Decoded:
    atoms = stream.shapes.atoms(stream.indices, stream.coefficients)
    return Decoded(_to_uint8(standalone_image(stream)), atoms, np.ones(len(atoms), bool), None, fell_back)


def decode_steps(stream: Stream, reference: Stream | None = None, pose: Pose | None = None) -> Job[Decoded]:
    """A side stream needs the left view's stream, at any resolution, and the pose `right_from_left`."""
    yield Progress(0.0, "Decoding")
    if stream.kind == "alone":
        yield Progress(1.0, "Decoding", decoded_alone(stream))
        return
    if reference is None or pose is None:
        missing = [name for name, given in (("--reference", reference), ("--pose", pose)) if given is None]
        raise InputError(f"It is a side stream, which needs the other view. Give {' and '.join(missing)}.")
    if reference.kind != "alone":
        raise InputError("Its reference is a side stream too. Give one that was encoded with --role alone.")
    if not len(stream.indices):
        flat = np.full((stream.rows, 2 * stream.rows), stream.mean, np.uint8)
        yield Progress(1.0, "Decoding", Decoded(flat, stream.shapes.atoms(stream.indices), np.ones(0, bool)))
    elif stream.kind == "depth":
        yield from _depth_steps(stream, reference, pose)
    else:
        yield from _coset_steps(stream, reference, pose)


def _depth_steps(stream: Stream, reference: Stream, given: Pose) -> Job[Decoded]:
    image, moved = standalone_image(reference), not given.rotation_only
    pose, warp = given, Warp(image, given, stream.rows)
    result = yield from as_part(decode_depth_steps(stream, warp, moved), 0, 0.5)
    job = refine_pose_steps(result.data, warp, result.inverse_depth, moved, _DEPTH_POSE_NOISE)
    refined = yield from as_part(job, 0.5, 0.7)
    if refined is not given:
        second = yield from as_part(
            decode_depth_steps(stream, Warp(image, refined, stream.rows), moved), 0.7, 1
        )
        if second.cost < _MAX_COST_RATIO * result.cost:
            pose, result = refined, second
    if result.agreement < _MIN_DEPTH_AGREEMENT:
        warning = f"The reference and pose do not explain the side stream, so it was decoded alone. {_REMEDY}"
        yield Progress(1.0, "Decoding", decoded_alone(stream, fell_back=True), warning=warning)
        return
    atoms = stream.shapes.atoms(stream.indices, stream.coefficients)
    depth = _depth_map(result.inverse_depth, pose)
    decoded = Decoded(_to_uint8(result.image), atoms, np.ones(len(atoms), bool), depth, pose=pose)
    yield Progress(1.0, "Decoding", decoded, warning=_refinement_warning(given, pose))


def _coset_steps(stream: Stream, reference: Stream, given: Pose) -> Job[Decoded]:
    image, pose = standalone_image(reference), given
    result = yield from as_part(decode_cosets_steps(stream, reference, image, given), 0, 0.4)
    # Cosets that were resolved under a rough pose favour that pose, so each round removes part of its error.
    for start, end in pairwise(np.linspace(0.4, 1, _MAX_COSET_ROUNDS + 1)):
        if result.data is None:
            break
        # The resolved atoms are too few to fix the translation direction too.
        warp, middle = Warp(image, pose, stream.rows), (start + end) / 2
        job = refine_pose_steps(result.data, warp, result.inverse_depth, False, _COSET_POSE_NOISE)
        refined = yield from as_part(job, start, middle)
        if refined is pose:
            break
        second = yield from as_part(decode_cosets_steps(stream, reference, image, refined), middle, end)
        if second.pose_margin < result.pose_margin + _MIN_MARGIN_GAIN:
            break
        pose, result = refined, second
    if result.agreement < _MIN_COSET_AGREEMENT or result.pose_margin < _MIN_POSE_MARGIN:
        raise NoAnswerError(
            "The reference and pose do not explain the coset stream, which cannot be decoded without them. "
            f"{_REMEDY} For cameras far apart, encode with --scheme depth."
        )
    atoms = stream.shapes.atoms(result.indices, stream.coefficients)[result.resolved]
    depth = _depth_map(result.inverse_depth, pose)
    decoded = Decoded(_to_uint8(result.image), atoms, result.resolved, depth, pose=pose)
    yield Progress(1.0, "Decoding", decoded, warning=_refinement_warning(given, pose))


def _refinement_warning(given: Pose, used: Pose) -> str | None:
    if used is given:
        return None
    rotation, translation = np.degrees(pose_difference(given, used))
    direction = f", and its translation direction by {translation:.0f}°" if translation >= 1 else ""
    return (
        "The pose fits the streams only roughly, so it was refined. "
        f"Its rotation changed by {rotation:.1f}°{direction}. An exact pose would give a better image."
    )


def _depth_map(inverse_depth: Array | None, pose: Pose) -> Array | None:
    if inverse_depth is None or pose.rotation_only:
        return None
    return np.divide(
        pose.baseline, inverse_depth, out=np.full(inverse_depth.shape, np.inf), where=inverse_depth > 1e-6
    )


def _to_uint8(image: Array) -> Array:
    return np.rint(image).clip(0, 255).astype(np.uint8)
