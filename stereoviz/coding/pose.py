"""Refining the decoder's pose: Gauss–Newton on the pose and the inverse depth together.

An error of 3° moves the warped reference by two pixels, which is enough to make its detail useless.
"""

import numpy as np
from scipy import linalg

from stereoviz import parallel
from stereoviz.coding.depth import DataTerm, normal_equations
from stereoviz.coding.warping import Warp, control_points, prior_sigma
from stereoviz.geometry.pose import Pose, pose_difference
from stereoviz.progress import Job, Progress
from stereoviz.records import Array

_MAX_STEPS = 8
# The search ends with a step that leaves more than this share of the cost.
_SETTLED = 0.98
# A pose that needs a larger correction is simply wrong.
_MAX_ROTATION = np.radians(8)
# The prior standard deviation of one step's rotation and of its change of the translation direction.
_STEP_SIGMA = np.radians(5)
_STEP_LENGTHS = (0, 0.5, 1, 2, 4)
_STAGE = "Checking the pose"


def refine_pose_steps(
    data: DataTerm, warp: Warp, field: Array | None, with_translation: bool, min_motion: float
) -> Job[Pose]:
    """Start from the warp's pose, and from the inverse depth `field` of every pixel.

    The result is the warp's own pose unless the correction moves the image by `min_motion` pixels or more.
    """
    given, points = warp.pose, control_points(warp.rows)
    inverse_depth = np.zeros(len(points.rays))
    if field is not None:
        inverse_depth = (points.interpolation.T @ field.ravel()) / points.interpolation.sum(axis=0)
    prior_mean = float(inverse_depth.mean())
    precision = points.precision / prior_sigma(prior_mean) ** 2
    count, directions = len(inverse_depth), np.eye(5)[: 5 if with_translation else 3]

    def cost(state: tuple[Warp, Array]) -> float:
        deviation = state[1] - prior_mean
        return data.cost(state[0](points.interpolation @ state[1])) + float(deviation @ precision @ deviation)

    for done in range(_MAX_STEPS):
        yield Progress(done / _MAX_STEPS, _STAGE)
        with parallel.serial_blas():
            by_pose = _pose_jacobian(warp, points.interpolation @ inverse_depth, directions)
            hessian, gradient = normal_equations(data, warp, points.interpolation, inverse_depth, by_pose)
            hessian[:count, :count] += precision
            hessian[count:, count:] += np.eye(len(directions)) / _STEP_SIGMA**2
            gradient[:count] += precision @ (inverse_depth - prior_mean)
            step = -linalg.cho_solve(linalg.cho_factor(hessian, check_finite=False), gradient)
            # Detail that only the reference holds inflates the Hessian, so longer steps are tried too.
            states = [
                (warp.moved(each[count:] @ directions), np.maximum(inverse_depth + each[:count], 0))
                for each in np.outer(_STEP_LENGTHS, step)
            ]
            costs = [cost(state) for state in states]
        warp, inverse_depth = states[int(np.argmin(costs))]
        if min(costs) > _SETTLED * costs[0]:
            break
    rotation, translation = pose_difference(given, warp.pose)
    # Translation moves the image by its angle times the inverse depth.
    motion = np.hypot(rotation, prior_mean * translation) if field is not None else rotation
    worthwhile = motion >= min_motion * np.pi / warp.rows and rotation < _MAX_ROTATION
    yield Progress(1.0, _STAGE, warp.pose if worthwhile else given)


def _pose_jacobian(warp: Warp, field: Array, directions: Array) -> Array:
    """The derivatives, (pixels, directions), of the warped reference by these steps of `Warp.moved`."""
    delta = np.pi / warp.rows
    differences = [warp.moved(step)(field) - warp.moved(-step)(field) for step in delta * directions]
    return np.reshape(differences, (len(directions), -1)).T / np.float32(2 * delta)
