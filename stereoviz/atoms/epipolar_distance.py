"""The transform Q between two atoms, and their epipolar distance W (equation 14).

    W = 2 Σ w(v) (Q(v)ᵀ E v)²,    w ∝ exp(−12u² − v²)

3×3 Gauss–Hermite nodes define the sum. Q keeps (u, v) = (αx, βy), so it takes each node of the left
atom to the same node of the right one: an atom's nodes do not depend on its partner.
"""

from dataclasses import replace

import numpy as np

from stereoviz.atoms.atom import Atom
from stereoviz.errors import InputError, require_type
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import dot
from stereoviz.records import Array

_POINTS, _WEIGHTS = np.polynomial.hermite.hermgauss(3)
# Reversing the order of the nodes rotates them by 180°.
NODE_U = np.repeat(_POINTS / np.sqrt(12), 3)
NODE_V = np.tile(_POINTS, 3)
NODE_WEIGHTS = np.outer(_WEIGHTS, _WEIGHTS).ravel() / _WEIGHTS.sum() ** 2
# Perpendicular atoms are common on a grid of orientations; rounding must not decide their flip.
FLIP_BELOW = -1e-5


def nodes(atoms: Atom) -> Array:
    """The rays over which W sums: (..., 9, 3)."""
    return atoms.rays_at(NODE_U, NODE_V)


def facing(left: Atom, right: Atom, rotation: Array) -> Atom:
    """The right atoms, rotated by 180° where they point against their partners.

    An atom equals itself so rotated, but Q does not.
    """
    opposed = dot(right.across, left.rotated(rotation).across) < FLIP_BELOW
    return replace(right, across=np.where(opposed[..., None], -right.across, right.across))


def transform(left: Atom, right: Atom, rays: Array) -> Array:
    """Q: where rays (..., points, 3) on the left atom land on the right one, which must face it."""
    return right.rays_at(*left.coordinates_of(rays))


def jacobian(left: Atom, right: Atom) -> Array:
    """J: how much Q enlarges areas. Partners' coefficients obey b = a√J."""
    return left.alpha * left.beta / (right.alpha * right.beta)


def distance_in_frames(left: Atom, right: Atom, essential: Array, rotation: Array) -> Array:
    """W, with E and R (..., 3, 3) expressed in the frames in which the atoms are given."""
    residuals = dot(nodes(facing(left, right, rotation)) @ essential, nodes(left))
    return 2 * residuals**2 @ NODE_WEIGHTS


def epipolar_distance(left: Atom, right: Atom, pose: Pose) -> Array:
    """How far two atoms are from obeying the epipolar geometry: W (equation 14).

    W is twice the weighted mean of (Q(p)ᵀ E p)² over the rays p of the left atom, where Q maps the left
    atom onto the right one. The paper's d_A is W/2.

    Parameters
    ----------
    left, right : Atom
        Atoms in their own cameras' frames. Their shapes broadcast against each other.
    pose : Pose
        ``right_from_left``, with a translation.

    Returns
    -------
    ndarray
        W in radians², with the atoms' broadcast shape.

    Examples
    --------
    >>> pose, left = sv.Pose(np.eye(3), [-1, 0, 0]), sv.Atom.at(0, 0, 0, 10, 5)
    >>> on_circle, off_circle = sv.Atom.at(-0.1, [0, 0.1], 0, 10, 5)
    >>> bool(sv.epipolar_distance(left, on_circle, pose) < sv.epipolar_distance(left, off_circle, pose))
    True
    """
    for name, atoms in (("left", left), ("right", right)):
        require_type(name, atoms, Atom, "a stereoviz.Atom")
    require_type("pose", pose, Pose, "stereoviz.Pose(R, t)")
    if pose.rotation_only:
        raise InputError("A pose with no translation has no epipolar geometry, and so no W.")
    return distance_in_frames(left, right, pose.essential, pose.R)
