"""The relative pose `right_from_left`: X_right = R X_left + t."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from stereoviz.errors import InputError, require_range
from stereoviz.geometry.rays import angle_between, unit
from stereoviz.records import Array

DepthUnit: TypeAlias = Literal["metres", "baselines"]

BASELINE_RANGE = (1e-6, 1e9)
# Lets through a rotation rounded to two decimals, and no real scaling or shear.
_ROTATION_TOLERANCE = 0.02
_LONGEST_BASELINE = 1e12


@dataclass(frozen=True, eq=False, init=False)
class Pose:
    """The relative pose ``right_from_left``, which maps points as X_right = R X_left + t.

    Camera axes are x right, y down and z forward. So t is the left camera's centre in the right camera's
    frame, and the right camera's centre in the left frame is −Rᵀt.

    Parameters
    ----------
    R : array_like, shape (3, 3)
        The rotation. One with rounded entries is replaced by the nearest exact rotation.
    t : array_like, shape (3,)
        The translation; zero for a pure rotation.
    unit : {"metres", "baselines"}, optional
        The unit of t, and so of depth. By default "baselines" if t has length 1, else "metres".

    Attributes
    ----------
    baseline : float
        The length of t.
    centre : ndarray, shape (3,)
        The right camera's centre in the left camera's frame.
    status : {"general", "rotation-only"}
    matrix : ndarray, shape (4, 4)
        [R | t] over [0 0 0 1].
    essential : ndarray, shape (3, 3)
        E = [t]× R with t scaled to length 1.

    Examples
    --------
    The right camera stands 0.3 m to the right of the left one:

    >>> pose = sv.Pose(np.eye(3), [-0.3, 0, 0])
    >>> pose.centre.tolist(), pose.unit
    ([0.3, 0.0, 0.0], 'metres')
    """

    R: Array
    t: Array
    unit: DepthUnit

    def __init__(self, R: ArrayLike, t: ArrayLike, unit: DepthUnit | None = None) -> None:
        if unit not in (None, "metres", "baselines"):
            raise InputError(f"The unit {unit!r} is unknown; give 'metres' or 'baselines'.")
        translation = _numbers("t", t, (3,), "three numbers")
        length = float(np.linalg.norm(translation))
        if length < 1 / _LONGEST_BASELINE:
            translation[:] = 0
        rotation = _nearest_rotation(_numbers("R", R, (3, 3), "three rows of three numbers"))
        rotation.flags.writeable = translation.flags.writeable = False
        object.__setattr__(self, "R", rotation)
        object.__setattr__(self, "t", translation)
        object.__setattr__(self, "unit", unit or ("baselines" if abs(length - 1) < 1e-3 else "metres"))

    @property
    def baseline(self) -> float:
        return float(np.linalg.norm(self.t))

    @property
    def centre(self) -> Array:
        """The right camera's position in the left frame; for `camera_from_world`, in the world."""
        return -self.R.T @ self.t

    @property
    def rotation_only(self) -> bool:
        return not self.t.any()

    @property
    def status(self) -> Literal["general", "rotation-only"]:
        return "rotation-only" if self.rotation_only else "general"

    @property
    def essential(self) -> Array:
        """E = [t]× R with |t| = 1; zero with no translation."""
        return np.cross(unit(self.t), self.R.T).T

    @property
    def left_epipole(self) -> Array:
        """The direction of the right camera in the left view."""
        return -self.R.T @ unit(self.t)

    @property
    def right_epipole(self) -> Array:
        """The direction of the left camera in the right view."""
        return unit(self.t)

    @property
    def matrix(self) -> Array:
        return np.vstack([np.column_stack([self.R, self.t]), [0, 0, 0, 1]])

    def inverse(self) -> "Pose":
        """``left_from_right``: the pose of the same cameras with their roles exchanged."""
        return Pose(self.R.T, -self.R.T @ self.t, self.unit)

    def with_baseline(self, metres: float) -> "Pose":
        """The same pose with t scaled to this length in metres."""
        require_range("The baseline in metres", metres, *BASELINE_RANGE)
        return Pose(self.R, metres * unit(self.t), "metres")


def relative_pose(left_from_world: Pose, right_from_world: Pose) -> Pose:
    """`right_from_left` of two cameras placed in one world, in metres."""
    rotation = right_from_world.R @ left_from_world.R.T
    return Pose(rotation, right_from_world.t - rotation @ left_from_world.t, "metres")


def pose_difference(first: Pose, second: Pose) -> tuple[float, float]:
    """The angles between two poses' rotations and between their translation directions."""
    chord = np.linalg.norm(first.R - second.R) / np.sqrt(8)
    return 2 * float(np.arcsin(min(chord, 1.0))), float(angle_between(first.t, second.t))


def _numbers(name: str, values: ArrayLike, shape: tuple[int, ...], wanted: str) -> Array:
    try:
        array = np.array(values, dtype=float).squeeze()
    except (TypeError, ValueError, OverflowError):
        array = np.empty(0)
    if array.shape != shape:
        raise InputError(f"{name} has the wrong shape; give {wanted}.")
    if not (np.abs(array) < _LONGEST_BASELINE).all():
        raise InputError(f"{name} holds a value that is not a finite number below 1e12; give {wanted}.")
    return array


def _nearest_rotation(matrix: Array) -> Array:
    left, stretches, right = np.linalg.svd(matrix)
    worst = stretches[np.argmax(np.abs(stretches - 1))]
    if abs(worst - 1) > _ROTATION_TOLERANCE:
        raise InputError(
            f"R is not a rotation: it scales lengths by {worst:.3g}. Give perpendicular rows of length 1."
        )
    if np.linalg.det(matrix) < 0:
        raise InputError(
            "R is a reflection (determinant −1). Use the axes x right, y down, z forward for both cameras."
        )
    # An exact rotation is kept to the bit, so that a saved pose reopens equal.
    return matrix if abs(worst - 1) < 1e-12 else left @ right
