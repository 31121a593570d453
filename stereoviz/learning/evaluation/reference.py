"""The reference correspondences for scoring: ground truth, or else the best estimate of it."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from stereoviz.depth.surface import Surface, surface_steps
from stereoviz.learning.evaluation.score import ReferenceKind
from stereoviz.progress import Job, Progress, as_part
from stereoviz.pursuit.approximate import CorrespondenceMap
from stereoviz.records import Array
from stereoviz.sphere.ground_truth import has_ground_truth, true_right_rays
from stereoviz.sphere.pair import StereoPair

_SURFACE_ROWS_RANGE = (64, 512)
_STAGE = "Estimating depth"


@dataclass(frozen=True, eq=False)
class Reference:
    kind: ReferenceKind
    right_rays: CorrespondenceMap


def reference_steps(pair: StereoPair, rows: int) -> Job[Reference]:
    """Ground truth if there is any, or else an estimate that is good to a pixel at `rows` rows."""
    if has_ground_truth(pair):
        yield Progress(1.0, _STAGE, Reference("ground truth", partial(_from_ground_truth, pair)))
    else:
        yield from estimated_reference_steps(pair, rows)


def estimated_reference_steps(pair: StereoPair, rows: int) -> Job[Reference]:
    """The rotation if there is no translation, and otherwise the reliable part of the depth map."""
    if pair.known_pose.rotation_only:
        yield Progress(1.0, _STAGE, Reference("the rotation", partial(_from_rotation, pair.known_pose.R)))
        return
    surface = yield from as_part(surface_steps(pair, int(np.clip(rows, *_SURFACE_ROWS_RANGE))), 0, 1, _STAGE)
    yield Progress(1.0, _STAGE, Reference("the depth map", partial(_from_surface, surface)))


def _from_ground_truth(pair: StereoPair, rays: Array) -> tuple[Array, Array]:
    return true_right_rays(pair, rays), np.ones(len(rays), bool)


def _from_rotation(rotation: Array, rays: Array) -> tuple[Array, Array]:
    return rays @ rotation.T, np.ones(len(rays), bool)


def _from_surface(surface: Surface, rays: Array) -> tuple[Array, Array]:
    points = surface.at(rays)
    return points.partner, points.reliable
