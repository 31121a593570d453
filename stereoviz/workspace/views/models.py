"""What the 3D view draws and picks from: a surface or a point cloud, prepared on a job's thread."""

from dataclasses import dataclass

import cv2
import numpy as np

from stereoviz.depth.mesh import Mesh
from stereoviz.geometry.rays import cross, dot, frame_from, unit
from stereoviz.progress import Job, Progress
from stereoviz.records import Array
from stereoviz.workspace.views.cloud import PointCloud

f32 = np.float32

STAGE = "Preparing the 3D view"
MAX_POINTS, MAX_MOVING_POINTS = 250_000, 50_000

_SURFACE_VERTEX = np.dtype([("a_point", f32, 3), ("a_uv", f32, 2)])
_CLOUD_VERTEX = np.dtype([("a_point", f32, 3), ("a_normal", f32, 3), ("a_colour", f32, 3), ("a_gap", f32)])
# The view frames this percentile of the points, so that a few far ones do not shrink the room.
_FRAMED = 88
# Points within this share of the cloud's radius behind the first that a ray meets are on the same surface.
_SURFACE_THICKNESS = 0.04
_NEIGHBOURS = 12
# A point is drawn as large as the gap to its neighbours, up to this multiple of the typical gap.
_MAX_GAP = 2.5


@dataclass(frozen=True, eq=False)
class SurfaceModel:
    """A mesh in the left camera's frame, in baselines. Most of it lies within `radius` of `centre`.

    `all_faces` include its background. Each lies within its `face_radii` of its `face_centres`.
    """

    vertices: Array
    faces: Array
    all_faces: Array
    texture: Array
    face_centres: Array
    face_radii: Array
    centre: Array
    radius: float

    @classmethod
    def of(cls, mesh: Mesh, trusted_points: Array) -> "SurfaceModel":
        vertices = np.empty(len(mesh.points), _SURFACE_VERTEX)
        vertices["a_point"], vertices["a_uv"] = mesh.points, mesh.uv
        all_faces = np.vstack([mesh.faces, mesh.background])
        corners = mesh.points[all_faces.T]
        centres = corners.mean(axis=0)
        radii = np.linalg.norm(corners - centres, axis=-1).max(axis=0)
        texture = cv2.cvtColor(mesh.texture, cv2.COLOR_RGB2RGBA)
        return cls(vertices, mesh.faces, all_faces, texture, centres, radii, *_bounds(trusted_points))

    def first_hit(self, origin: Array, ray: Array, faces: Array) -> Array | None:
        """Where a unit ray first meets the front of one of `faces`, which are `self.faces` or `all_faces`."""
        offsets = self.face_centres[: len(faces)] - origin.astype(f32)
        across = offsets @ frame_from(ray, np.eye(3)[np.argmin(np.abs(ray))])[:, :2].astype(f32)
        near = faces[dot(across, across) <= self.face_radii[: len(faces)] ** 2]
        a, b, c = self.vertices["a_point"][near.T] - origin
        # The ray is inside a face, and in front of it, if it is on the same side of all three edges.
        within = (np.array([cross(a, b), cross(b, c), cross(c, a)]) @ ray <= 0).all(axis=0)
        normals = cross(b - a, c - a)
        facing = within & (normals @ ray < 0) & (dot(normals, a) < 0)
        distances = dot(normals, a)[facing] / (normals[facing] @ ray)
        return origin + distances.min() * ray if len(distances) else None


@dataclass(frozen=True, eq=False)
class CloudModel:
    """A random sample of the `cloud`, whose `rows` these `vertices` are. `few` is drawn while the view moves.

    `axes` are upright, and `spacing` is the typical distance between neighbouring vertices.
    """

    cloud: PointCloud
    rows: Array
    vertices: Array
    few: Array
    camera_centres: Array
    axes: Array
    spacing: float
    centre: Array
    radius: float

    def pick(self, origin: Array, ray: Array, tolerance: float) -> int | None:
        """The row of the point that is seen within `tolerance` radians of a unit ray."""
        frame = frame_from(ray, np.eye(3)[np.argmin(np.abs(ray))]).astype(f32)
        x, y, z = frame.T @ (self.vertices["a_point"] - origin.astype(f32)).T
        aside = np.hypot(x, y)
        near = np.flatnonzero((z > 0) & (aside < np.maximum(tolerance * z, self.vertices["a_gap"])))
        near = near[self.vertices["a_normal"][near] @ ray < 0]
        if not len(near):
            return None
        near = near[z[near] < z[near].min() + _SURFACE_THICKNESS * self.radius]
        return int(self.rows[near[np.argmin(aside[near])]])


def cloud_model_steps(cloud: PointCloud) -> Job[CloudModel]:
    from scipy.spatial import KDTree

    rows = np.random.default_rng(0).permutation(np.flatnonzero(np.isfinite(cloud.points).all(axis=1)))
    rows = rows[:MAX_POINTS]
    points, centres = cloud.points[rows], np.array([each.camera_from_world.centre for each in cloud.cameras])
    vertices = np.empty(len(rows), _CLOUD_VERTEX)
    vertices["a_point"], vertices["a_colour"] = points, cloud.colours[rows] / 255
    # The spacing and the normals are found among the few points, and copied to the others.
    sample = points[:MAX_MOVING_POINTS]
    tree, count = KDTree(sample), min(_NEIGHBOURS, len(sample))
    distances, neighbours = tree.query(sample, list(range(1, count + 1)))
    yield Progress(0.4, STAGE)
    nearest = tree.query(points, eps=1)[1]
    yield Progress(0.8, STAGE)
    gaps = distances[:, -1] * np.sqrt(np.pi / count * len(sample) / len(rows))
    spacing = float(np.median(gaps))
    vertices["a_gap"] = np.minimum(gaps, _MAX_GAP * spacing)[nearest]
    if cloud.normals is None:
        around = sample[neighbours] - sample[neighbours].mean(axis=1, keepdims=True)
        normals = np.linalg.eigh(around.swapaxes(1, 2) @ around)[1][..., 0]
        behind = dot(normals, centres[KDTree(centres).query(sample)[1]] - sample) < 0
        vertices["a_normal"] = np.where(behind[:, None], -normals, normals)[nearest]
    else:
        vertices["a_normal"] = cloud.normals[rows]
    few = vertices[:MAX_MOVING_POINTS].copy()
    few["a_gap"] *= np.sqrt(len(rows) / len(few))
    down, first = unit(cloud.down), cloud.cameras[0].camera_from_world.R
    ahead = first[2] if abs(first[2] @ down) < 0.99 else first[1]
    axes = frame_from(down, ahead)[:, [1, 2, 0]]
    bounds = _bounds(np.vstack([few["a_point"], centres]))
    yield Progress(1.0, STAGE, CloudModel(cloud, rows, vertices, few, centres, axes, spacing, *bounds))


def _bounds(points: Array) -> tuple[Array, float]:
    centre = np.percentile(points, (100 - _FRAMED, _FRAMED), axis=0).mean(axis=0)
    return centre, float(np.percentile(np.linalg.norm(points - centre, axis=1), _FRAMED)) or 1.0
