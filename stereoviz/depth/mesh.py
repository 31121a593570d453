"""A depth map as a textured mesh, cut at depth steps.

The mesh is a right-triangulated irregular network over the image: a triangle is halved for as long as it
deviates from the surface or distorts its texture, and its neighbours are halved with it, so no cracks open.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import cv2
import numpy as np

from stereoviz import parallel
from stereoviz.depth.sampling import DepthSamples, sample_depth
from stereoviz.geometry.cameras import Camera, Equirectangular
from stereoviz.geometry.rays import angle_between, cross, dot, unit
from stereoviz.progress import Job, Progress, as_part
from stereoviz.records import Array
from stereoviz.sphere.pair import View

if TYPE_CHECKING:
    from stereoviz.depth.depth_map import DepthMap

f32 = np.float32

_STAGE = "Building the mesh"
_TILE, _LEVELS = 16, 8
# Neighbours lie on different surfaces if neither's plane comes within this share of the other's range.
_STEP = 0.04
# On a coarse grid, a corner of a room looks like such a step, but no steeper than this.
_MAX_BRIDGED_SLOPE = 4
# In cells of the grid: how far a texture may shift, and how long a cell's edge is at most within one lens.
_MAX_SHIFT, _MAX_EDGE = 0.4, 8
# The background's faces are this many cells wide, and lie at this multiple of the farthest range.
_SHELL_STEP, _SHELL_DISTANCE = 8, 10
# A depth is uncertain if it is not reliable, or its standard deviation is over this share of it. With a short
# baseline or few rows all are, so it must also be over this multiple of the median share.
_MAX_SIGMA, _MAX_SIGMA_RATIO = 0.08, 2
# An uncertain face is an artefact if the camera sees it more obliquely than at this cosine.
_MIN_FACING = 0.22
# So is a piece of the mesh with fewer certain cells than this, or than this fraction of its own.
_MIN_CERTAIN_CELLS, _MIN_CERTAIN_SHARE = 25, 0.1
_SMOOTHING_CELLS, _SMOOTHING_SHARE = 3, 0.06
_BAND = 64


@dataclass(frozen=True)
class MeshDetail:
    """The most `cells` in the grid, the `error` allowed as a share of the range, and the texture's side.

    A `smooth` mesh loses most of the depth's noise, but also relief of a few percent of the range.
    """

    cells: int = 2**21
    error: float = 0.004
    texture_side: int = 4096
    smooth: bool = False


@dataclass(frozen=True, eq=False)
class Mesh:
    """`points` (n, 3) are in the camera's frame, and `uv` (n, 2) runs from the `texture`'s top left corner.

    `faces` (m, 3) are counter-clockwise as the camera sees them. `background` has the faces that look right
    only from near the camera: artefacts of unreliable depth, then the whole photograph, far behind all else.
    """

    points: Array
    uv: Array
    faces: Array
    background: Array
    texture: Array


def mesh_steps(depth: "DepthMap", detail: MeshDetail, *, fill: bool) -> Job[Mesh]:
    """Without `fill`, only the reliable pixels are covered."""
    shrink = min(np.sqrt(detail.cells / depth.range.size), 1)
    rows, columns = (_TILE * max(round(side * shrink / _TILE), 1) for side in depth.range.shape)
    uv = np.stack(np.meshgrid(np.linspace(0, 1, columns + 1), np.linspace(0, 1, rows + 1)), axis=-1)
    rays = _rays_at(depth.view.camera, uv)
    cell = _cell_angle(rays)
    nodes = sample_depth(depth, rays.reshape(-1, 3))
    ranges = np.where((fill | nodes.reliable) & np.isfinite(nodes.range), nodes.range, np.nan).astype(f32)
    if detail.smooth:
        ranges = _smoothed(
            ranges.reshape(rows + 1, -1), isinstance(depth.view.camera, Equirectangular)
        ).ravel()
    yield Progress(0.2, _STAGE)
    in_baselines = nodes.ray * (ranges / depth.pose.baseline)[:, None]
    job = _triangle_steps(in_baselines, (rows, columns), detail.error, _MAX_SHIFT * cell)
    faces = yield from as_part(job, 0.2, 0.7)
    faces = _drawable(faces[np.isfinite(ranges[faces]).all(axis=1)], nodes.ray, columns + 1, cell)

    # A face across a step moves back to the farther surface, so that the camera itself sees no gap.
    at_step = _largest_jump(faces, nodes, ranges) > max(_STEP, _MAX_BRIDGED_SLOPE * cell)
    artefacts = _are_artefacts(faces, at_step, nodes, ranges, cell) & fill
    corners = faces[at_step]
    used, faces_kept = np.unique(faces[~at_step], return_inverse=True)
    faces[~at_step] = faces_kept.reshape(-1, 3)
    faces[at_step] = len(used) + np.arange(corners.size).reshape(-1, 3)
    shell = _tiles((rows, columns), _SHELL_STEP).T
    shell = _drawable(shell[~np.isnan(nodes.range[shell]).all(axis=1)], nodes.ray, columns + 1, cell)
    in_shell, shell = np.unique(shell, return_inverse=True)
    shell = shell.reshape(-1, 3) + len(used) + corners.size
    background = np.vstack([faces[artefacts], shell]).astype(np.uint32)
    far = np.full(len(in_shell), _SHELL_DISTANCE * np.fmax.reduce(ranges, initial=depth.pose.baseline))
    vertices = np.concatenate([used, corners.ravel(), in_shell])
    distances = np.concatenate([ranges[used], _behind(corners, nodes, ranges).ravel(), far])
    points, uv = nodes.ray[vertices] * distances[:, None], uv.reshape(-1, 2)[vertices]
    sides = depth.view.camera.height, depth.view.camera.width
    height, width = (max(round(side * min(detail.texture_side / max(sides), 1)), 1) for side in sides)
    texture = yield from as_part(texture_steps(depth.view, height, width), 0.7, 1.0)
    mesh = Mesh(points.astype(f32), uv.astype(f32), faces[~artefacts].astype(np.uint32), background, texture)
    yield Progress(1.0, _STAGE, mesh)


def _rays_at(camera: Camera, uv: Array) -> Array:
    return camera.ray_from_pixel(uv * (camera.width, camera.height) - 0.5).astype(f32)


def _cell_angle(rays: Array) -> float:
    corner = rays[:-1:4, :-1:4]
    angles = np.maximum(angle_between(corner, rays[1::4, :-1:4]), angle_between(corner, rays[:-1:4, 1::4]))
    return float(np.median(angles[angles > 0]))


def _smoothed(ranges: Array, wraps: bool) -> Array:
    """A bilateral filter, which keeps steps. If the grid `wraps`, its first and last columns are one."""
    known, reach = np.isfinite(ranges), 2 * _SMOOTHING_CELLS
    logarithms = np.where(known, np.log(ranges), np.log(np.fmax.reduce(ranges, None, initial=1)) + 1)
    padded = np.pad(logarithms[:, :-1], ((0, 0), (reach, reach + 1)), "wrap" if wraps else "edge")
    smooth = cv2.bilateralFilter(padded, 2 * reach + 1, _SMOOTHING_SHARE, _SMOOTHING_CELLS)
    return np.where(known, np.exp(smooth[:, reach:-reach]), f32("nan"))


def _triangle_steps(points: Array, shape: tuple[int, int], error: float, shift: float) -> Job[Array]:
    """Triangles among a grid's `points`, which are NaN where unknown. Each lists its hypotenuse first."""
    width, levels = shape[1] + 1, [_tiles(shape, _TILE)]
    for _ in range(_LEVELS - 1):
        levels.append(_halves(levels[-1]))
    split = np.zeros(len(points), bool)
    # The columns at the two edges are one meridian of a panorama, so they are split alike.
    edges = split.reshape(-1, width)[:, :: width - 1]
    for done, (a, b, c) in enumerate(reversed(levels)):
        middle = (a + b) // 2
        first, second, centre = (points.take(each, axis=0) for each in (a, b, middle))
        wanted = _deviates(first, second, centre, error, shift)
        wanted |= np.isnan(points[c, 0]) != np.isnan(points[middle, 0])
        if done:
            wanted |= split[(a + c) // 2] | split[(b + c) // 2]
        split[middle[wanted]] = True
        edges |= edges[:, ::-1]
        yield Progress(1 - 0.5 ** (done + 1), _STAGE)
    kept, triangles = [], levels[0]
    for _ in range(_LEVELS):
        halved = split[(triangles[0] + triangles[1]) // 2]
        kept.append(triangles[:, ~halved])
        triangles = _halves(triangles[:, halved])
    yield Progress(1.0, _STAGE, np.hstack([*kept, triangles]).T)


def _tiles(shape: tuple[int, int], side: int) -> Array:
    """The corners (3, n) of two triangles for each square tile of a grid."""
    width = shape[1] + 1
    corner = side * np.add.outer(width * np.arange(shape[0] // side), np.arange(shape[1] // side)).ravel()
    a, b, c, d = (corner.astype(np.int32) + side * step for step in (0, 1, width + 1, width))
    return np.block([[a, c], [c, a], [b, d]])


def _halves(triangles: Array) -> Array:
    a, b, c = triangles
    return np.block([[c, b], [a, c], [(a + b) // 2] * 2])


def _deviates(first: Array, second: Array, middle: Array, error: float, shift: float) -> Array:
    """Whether the centre of an edge misses the surface's point, along its ray or across it."""
    offset, squared_range = (first + second) / 2 - middle, dot(middle, middle)
    along = dot(offset, middle) ** 2 / squared_range
    close = (along < error**2 * squared_range) & (dot(offset, offset) - along < shift**2 * squared_range)
    return ~(close | (np.isnan(first[:, 0]) & np.isnan(second[:, 0]) & np.isnan(squared_range)))


def _drawable(faces: Array, rays: Array, width: int, cell: float) -> Array:
    """Wound towards the camera, and without those that join two lenses or shrink to a line at a pole."""
    a, b, c = rays[faces.T]
    winding = dot(cross(b - a, c - a), a)
    leg = np.hypot(*np.subtract(np.divmod(faces[:, 2], width), np.divmod(faces[:, 0], width)))
    torn = np.maximum(angle_between(c, a), angle_between(c, b)) > _MAX_EDGE * cell * leg
    faces = np.where((winding > 0)[:, None], faces[:, ::-1], faces)
    return faces[~torn & (np.abs(winding) > 1e-4 * cell**2)]


def _largest_jump(faces: Array, nodes: DepthSamples, ranges: Array) -> Array:
    """Between two corners of each face, as a share of the range, beyond what their slant explains."""
    others = np.roll(faces, 1, axis=1)
    jump = np.abs(ranges[faces] / ranges[others] - 1)
    for start, end in ((faces, others), (others, faces)):
        jump = np.fmin(jump, np.abs(_on_plane(start, end, nodes, ranges) / ranges[end] - 1))
    return jump.max(axis=1)


def _are_artefacts(faces: Array, at_step: Array, nodes: DepthSamples, ranges: Array, cell: float) -> Array:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    rays = nodes.ray[faces.T]
    a, b, c = rays * (ranges[faces.T] / ranges[faces[:, 0]])[..., None]
    shares = np.where(nodes.reliable, nodes.sigma / ranges, np.nan)
    known = shares[np.isfinite(shares)]
    limit = max(_MAX_SIGMA, _MAX_SIGMA_RATIO * np.median(known)) if len(known) else _MAX_SIGMA
    certain = (shares < limit)[faces].mean(axis=1)
    oblique = (certain < 0.5) & (-dot(unit(cross(b - a, c - a)), rays[0]) < _MIN_FACING) & ~at_step
    joined = faces[~oblique & ~at_step]
    links = joined[:, :2].ravel(), joined[:, 1:].ravel()
    pieces = connected_components(
        coo_array((np.ones(len(links[0]), bool), links), (len(ranges),) * 2), False
    )[1]
    piece = pieces[faces[np.arange(len(faces)), ranges[faces].argmax(axis=1)]]
    cells = ~oblique * np.abs(dot(cross(rays[1] - rays[0], rays[2] - rays[0]), rays[0])) / (2 * cell**2)
    all_cells, certain_cells = np.bincount(piece, cells), np.bincount(piece, cells * certain)
    return oblique | (certain_cells < np.maximum(_MIN_CERTAIN_CELLS, _MIN_CERTAIN_SHARE * all_cells))[piece]


def _behind(faces: Array, nodes: DepthSamples, ranges: Array) -> Array:
    """The ranges at which the faces' corners lie on the plane of the farthest one."""
    farthest = np.take_along_axis(faces, ranges[faces].argmax(axis=1, keepdims=True), axis=1)
    extended = _on_plane(farthest, faces, nodes, ranges) / ranges[farthest]
    return ranges[farthest] * np.nan_to_num(extended, nan=1).clip(1 - _STEP / 2, 1 + _STEP / 2)


def _on_plane(start: Array, end: Array, nodes: DepthSamples, ranges: Array) -> Array:
    """The range at which the ray of the node `end` meets the plane of the node `start`."""
    normal = nodes.normal[start]
    with np.errstate(divide="ignore", invalid="ignore"):
        return ranges[start] * dot(normal, nodes.ray[start]) / dot(normal, nodes.ray[end])


def texture_steps(view: View, height: int, width: int) -> Job[Array]:
    """The photograph as stored, read back from the sphere at this size."""
    camera, sphere = view.camera, view.image.colour
    if isinstance(camera, Equirectangular):
        yield Progress(1.0, _STAGE, cv2.resize(sphere, (width, height), interpolation=cv2.INTER_AREA))
        return
    texture, columns = np.empty((height, width, 3), np.uint8), (np.arange(width) + 0.5) / width
    for band in parallel.chunks(height, _BAND):
        rays = _rays_at(camera, np.stack(np.meshgrid(columns, (np.arange(height)[band] + 0.5) / height), -1))
        u, v = np.nan_to_num(Equirectangular(*sphere.shape[1::-1]).pixel_from_ray(rays)).transpose(2, 0, 1)
        rows = v.clip(0, len(sphere) - 1).astype(f32)
        texture[band] = cv2.remap(sphere, u.astype(f32), rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
        yield Progress(band.start / height, _STAGE)
    yield Progress(1.0, _STAGE, texture)
