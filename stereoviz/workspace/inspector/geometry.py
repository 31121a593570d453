"""What two atoms say about the scene: their transform Q, and their places on the epipolar circle."""

from dataclasses import dataclass

import numpy as np

from stereoviz.atoms.atom import Atom
from stereoviz.atoms.epipolar_distance import facing, transform
from stereoviz.atoms.functions import function_named
from stereoviz.geometry.epipolar import off_circle
from stereoviz.geometry.rays import moved_frames
from stereoviz.matching.pairs import Pairs
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair
from stereoviz.workspace.inspector.close_ups import CloseUp, Globe, Viewport, globe, upright_axes
from stereoviz.workspace.inspector.patches import epipolar_normals, grey_of

_GRID_CELLS, _CELL_PIXELS = 6, 2.0
_WAVEFORM_PIXELS = 96
_GLOBE_TILT = np.radians(24)


@dataclass(frozen=True, eq=False)
class AtomPicture:
    """One side of a correspondence. `grid`, (lines, points, 2), and `ellipse` are outlines on its close-up.

    On the left the grid's cells are square. On the right, each point is Q of the same point on the left.
    """

    globe: Globe
    waveform: Array
    grid: Array
    ellipse: Array


def atom_pictures(
    image_pair: StereoPair, correspondence: Pairs, function: str, close_ups: tuple[CloseUp, ...]
) -> tuple[AtomPicture, ...]:
    pose, left = correspondence.pose, correspondence.left
    right, axes = facing(left, correspondence.right, pose.R), upright_axes(image_pair.left)
    steps = (np.arange(_GRID_CELLS + 1) - _GRID_CELLS / 2) * _CELL_PIXELS * correspondence.origin.pitch
    x, y = np.meshgrid(steps, steps)
    grid = left.rays_at(left.alpha * np.vstack([x, y]), left.beta * np.vstack([y, x]))
    normals, directions = epipolar_normals(pose, left.ray), np.array([left.ray, right.ray])
    if normals[0] is not None:
        directions = off_circle(pose, left.ray, right.ray, axes[:, 1], _GLOBE_TILT)
    return tuple(
        AtomPicture(
            globe(view.image, (axes, pose.R @ axes)[side], directions[side], atom.ray, normals[side]),
            _waveform(atom, function, close_ups[side].viewport),
            close_ups[side].viewport.coordinates(transform(left, atom, grid)),
            close_ups[side].viewport.ellipse(atom),
        )
        for side, (view, atom) in enumerate(((image_pair.left, left), (image_pair.right, right)))
    )


def _waveform(atom: Atom, function: str, close_up: Viewport) -> Array:
    """Grey bytes of the middle of a close-up, if that showed only the atom, with its coefficient's sign."""
    rays = Viewport(moved_frames(close_up.frame, atom.ray), close_up.width / 2).rays(_WAVEFORM_PIXELS)
    values = np.copysign(1, atom.coefficient) * function_named(function)(*atom.coordinates_of(rays))
    return grey_of(values, np.abs(values).max())
