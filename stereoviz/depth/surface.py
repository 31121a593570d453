"""The scene as one slanted plane for each cell of 4×4 pixels, in both views."""

from dataclasses import dataclass, replace

import numpy as np

from stereoviz.depth.cells import Cells
from stereoviz.depth.rectify import CELL, Grid
from stereoviz.depth.search import STAGE, search_steps
from stereoviz.errors import NoAnswerError
from stereoviz.geometry.epipolar import plane_homography
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import dot, unit
from stereoviz.progress import Job, Progress, as_part
from stereoviz.records import Array, Rows
from stereoviz.sphere.pair import StereoPair

# A point is reliable within these limits on its cost, its left-right error and the variance of its grey.
_MAX_COST, _MAX_ERROR, _MIN_VARIANCE = 0.35, 1.0, 2.0


@dataclass(frozen=True, eq=False)
class SurfacePoints(Rows):
    """The surface along some `ray`s of one camera, from which `pose` leads to the other.

    `plane` is the vector p, in that camera's frame, for which p · ray is the baseline over the range. `cost`
    runs from 0 for a perfect match to about 1. `error` is that of the left-right check, in the surface's
    pixels. `variance` is that of the window's grey without its shading, in grey levels; zero where masked.
    """

    ray: Array
    plane: Array
    cost: Array
    error: Array
    variance: Array
    pose: Pose

    @property
    def inverse_depth(self) -> Array:
        return dot(self.plane, self.ray)

    @property
    def partner(self) -> Array:
        """The rays of the other camera that show the same points."""
        return unit(self.ray @ self.pose.R.T + self.inverse_depth[..., None] * self.pose.right_epipole)

    @property
    def homography(self) -> Array:
        """The matrices (..., 3, 3) by which each plane takes nearby rays to the other camera's."""
        return plane_homography(self.pose, self.plane)

    def from_other_camera(self) -> "SurfacePoints":
        """The same points and planes, as the other camera sees them."""
        pose = self.pose
        distance = 1 - self.plane @ pose.left_epipole
        plane = self.plane @ pose.R.T / np.maximum(distance, 1e-3)[..., None]
        return replace(self, ray=self.partner, plane=plane, pose=pose.inverse())

    @property
    def textured(self) -> Array:
        return self.variance > _MIN_VARIANCE

    @property
    def reliable(self) -> Array:
        return self.textured & (self.cost < _MAX_COST) & (self.error < _MAX_ERROR)


@dataclass(frozen=True, eq=False)
class Surface:
    """For the left and the right view, its grid and its cells: a plane, then cost, error and variance."""

    pose: Pose
    grids: tuple[Grid, ...]
    cells: tuple[Array, ...]
    max_disparity: float

    @classmethod
    def of(cls, pose: Pose, both: list[Cells]) -> "Surface":
        cells = tuple(np.dstack([each.planes, each.costs, each.errors, each.variance]) for each in both)
        return cls(pose, tuple(each.own.grid for each in both), cells, both[0].max_disparity)

    @property
    def pitch(self) -> float:
        return self.grids[0].pitch

    def at(self, rays: Array, side: int = 0) -> SurfacePoints:
        """Along unit rays (n, 3) of the left camera, or of the right one if `side` is 1."""
        grid = self.grids[side]
        rows, columns = grid.locate(rays)
        cells = self.cells[side][rows // CELL, columns // CELL]
        pose = self.pose.inverse() if side else self.pose
        return SurfacePoints(
            rays, cells[..., :3] @ grid.axes.T, cells[..., 3], cells[..., 4], cells[..., 5], pose
        )


def surface_steps(pair: StereoPair, rows: int, max_disparity: float = np.pi) -> Job[Surface]:
    """The surface at a pitch of about π/`rows`. The image pair's pose must have a translation."""
    both = yield from as_part(search_steps(pair, rows, max_disparity, quick=True), 0, 1)
    yield Progress(1.0, STAGE, Surface.of(pair.known_pose, both))


def no_shared_texture(pair: StereoPair) -> NoAnswerError:
    return NoAnswerError(
        f"No part of {pair.names} has texture that both show. Use two photographs of one place, "
        "and check the pose and the masks."
    )
