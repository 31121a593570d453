"""Rebuilding the spheres from atoms. This module loads kernels, so it is imported on a job's thread."""

from collections.abc import Generator
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from stereoviz.api.pursuit import whitened_steps
from stereoviz.progress import Job, Progress, as_part
from stereoviz.pursuit.approximate import AtomSequence, low_frequency_chroma, sequence_steps
from stereoviz.records import Array
from stereoviz.sphere.image import SphereImage
from stereoviz.workspace.approximation.records import (
    BUILD_UP_STEPS,
    RESIDUAL_GAIN,
    Content,
    Images,
    Rebuilt,
    Request,
)

_NEWEST = 12
# The count grows as this power of the step, so that the first atoms appear one by one.
_COUNT_POWER = 4
_STAGE = "Choosing atoms"


def rebuilt_steps(request: Request, previous: Rebuilt | None) -> Job[Rebuilt]:
    """Whatever still applies of the `previous` result is used again."""
    photographs = request.image_pair.left.image, request.image_pair.right.image
    if previous and _source(previous.request) != _source(request):
        previous = None
    needs_start = request.start not in (None, request.dictionary)
    if needs_start and not (previous and _start(previous.request) == _start(request)):
        assert request.start is not None
        at_start = replace(request, dictionary=request.start, with_residual=False)
        previous = yield from as_part(rebuilt_steps(at_start, previous), 0, 0.8)
    sequence = yield from _sequence_steps(request, previous)
    left, right = (
        previous.chroma if previous else (low_frequency_chroma(x, request.rows) for x in photographs)
    )
    count = atom_count(request.step, len(sequence))
    approximation = sequence.approximation(count)
    sides = list(zip(photographs, (approximation.left, approximation.right), (left, right), strict=True))
    images: dict[Content, Images] = {"photograph": photographs}
    images["atoms"] = images["start"] = _in_colour(*sides[0]), _in_colour(*sides[1])
    start_energy = approximation.energy_captured
    if needs_start and previous:
        images["start"], start_energy = previous.images["start"], previous.start_energy_captured
    if request.with_residual:
        images["residual"] = _residual(*sides[0][:2]), _residual(*sides[1][:2])
    newest = sequence.atoms(slice(max(count - _NEWEST, 0), count))
    energy = approximation.energy_captured
    yield Progress(
        1.0, _STAGE, Rebuilt(request, images, count, energy, start_energy, newest, sequence, (left, right))
    )


def atom_count(step: int, total: int) -> int:
    return min(max(round(total * (step / BUILD_UP_STEPS) ** _COUNT_POWER), step), total)


def _source(request: Request) -> object:
    return request.image_pair, request.rows


def _start(request: Request) -> object:
    return request.start, request.rho


def _pursuit(request: Request) -> object:
    return request.dictionary, request.atoms, request.rho


def _sequence_steps(
    request: Request, previous: Rebuilt | None
) -> Generator[Progress[Any], None, AtomSequence]:
    if previous is None:
        whitened = yield from as_part(whitened_steps(request.image_pair, request.rows), 0, 0.4, _STAGE)
    elif _pursuit(previous.request) == _pursuit(request):
        return previous.sequence
    else:
        whitened = previous.sequence.whitened
    steps = sequence_steps(whitened, request.dictionary, request.atoms, request.rho)
    return (yield from as_part(steps, 0 if previous else 0.4, 0.95, _STAGE))


def _in_colour(photograph: SphereImage, grey: Array, chroma: Array) -> SphereImage:
    colour = (255 * (np.nan_to_num(grey, nan=0.5)[..., None] + chroma)).clip(0, 255).astype(np.uint8)
    # The canvas magnifies bilinearly, which would show the pixel grid.
    return SphereImage(cv2.resize(colour, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC), photograph.valid)


def _residual(photograph: SphereImage, grey: Array) -> SphereImage:
    residual = photograph.level(len(grey)).grey - grey
    return _in_colour(photograph, 0.5 + RESIDUAL_GAIN * residual, np.zeros(3, np.float32))
