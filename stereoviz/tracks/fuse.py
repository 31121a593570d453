"""Fusing one depth map for each view into a dense cloud.

Each pixel's point is projected into the depth maps of the nearest views. It is kept if enough of them agree,
and is then averaged with their points. Of the views that agree on a point, only the nearest adds it to the
cloud, so the cloud grows with the surface and not with the number of views. The depth maps are stored in a
temporary file, and each task holds only a few.
"""

import pickle
import tempfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import cv2
import numpy as np

from stereoviz import parallel
from stereoviz.depth.depth_map import depth_steps
from stereoviz.errors import NoAnswerError
from stereoviz.executor import Executor
from stereoviz.geometry.cameras import Camera
from stereoviz.geometry.pose import DepthUnit, Pose, relative_pose
from stereoviz.geometry.rays import dot
from stereoviz.matching.settings import MatchSettings
from stereoviz.progress import Job, Progress, finish
from stereoviz.records import Array
from stereoviz.sphere.dataset import DataSet, ListedPair
from stereoviz.sphere.image import SphereImage
from stereoviz.tracks.cloud import DenseCloud
from stereoviz.tracks.register_views import MIN_SHARED, Edge

f32 = np.float32

_NEIGHBOURS = 6
# Relative range differences: a view agrees with a point within the first, and sees past it beyond the second.
_AGREES_WITHIN, _CONFLICT_BEYOND = 0.02, 0.03
# A reliable depth has one vote, and any other has half. A reliable one that sees through the point takes one.
_MIN_VOTES = 1.5
# Along a straight walk all views share one epipole, and agree on poor depths near it. So a point's standard
# deviation must be under this share of its range, or under this multiple of its view's median share.
_MAX_SIGMA, _MAX_SIGMA_IN_MEDIANS = 0.02, 2.0
# A baseline that is longer than this share of the range brings more occlusion than precision.
_USEFUL_BASELINE = 0.2
# Two depth maps from the same two views repeat one measurement, so another right view is preferred.
_REPEAT_PENALTY = 0.3
# The least distance between the points of a row, in working pixels.
_MIN_SPACING = 0.7
_PIXELS_PER_TASK = 32_768


@dataclass(frozen=True, eq=False)
class _ViewDepth:
    """A view's depth map, without its photograph."""

    camera: Camera
    camera_from_world: Pose
    range: Array
    sigma: Array
    reliable: Array
    normal: Array
    colour: Array

    @property
    def scale(self) -> Array:
        """The map's pixels for each of the image's, across and down."""
        return np.divide(self.range.shape[::-1], (self.camera.width, self.camera.height), dtype=f32)


def fuse_steps(
    dataset: DataSet,
    edges: Sequence[Edge],
    camera_from_world: Sequence[Pose | None],
    unit: DepthUnit,
    settings: MatchSettings,
    executor: Executor,
) -> Job[DenseCloud]:
    """The cloud of the registered views, among which `edges` tell which ones overlap. It may be empty."""
    poses = {view: pose for view, pose in enumerate(camera_from_world) if pose}
    edges = [edge for edge in edges if {edge.left, edge.right} <= poses.keys()]
    graph = _view_graph(edges)
    right_views = _right_views(graph)
    known: Any = tuple(camera_from_world)
    posed = replace(dataset, camera_from_world=known, listed=tuple(right_views.items()))
    vectors = np.empty((0, 3), f32)
    parts = [DenseCloud(vectors, vectors, np.empty((0, 3), np.uint8), np.empty(0, f32), unit)]
    with tempfile.TemporaryFile() as spool:
        offsets: dict[int, int] = {}
        maps = executor.map(
            partial(_map_depth, settings), (ListedPair(posed, n) for n in range(len(right_views)))
        )
        for done, (view, depth) in enumerate(zip(right_views, maps, strict=True), 1):
            progress: Progress[Any] = Progress(
                0.8 * done / len(right_views), "Mapping the depth of each view"
            )
            if isinstance(depth, str):
                name = dataset.files[view].image.name
                progress = replace(progress, warning=f"{name} adds nothing to the dense cloud. {depth}")
            else:
                offsets[view] = spool.tell()
                pickle.dump(depth, spool)
            yield progress

        mapped = {view: poses[view] for view in offsets}

        def with_neighbours(view: int) -> list[_ViewDepth]:
            found = []
            for each in (view, *_neighbours(view, graph, right_views, mapped)):
                spool.seek(offsets[each])
                found.append(pickle.load(spool))
            return found

        for part in executor.map(
            partial(_fuse_view, unit, np.pi / settings.rows), map(with_neighbours, offsets)
        ):
            parts.append(part)
            yield Progress(0.8 + 0.2 * len(parts) / (len(offsets) + 2), "Fusing the depth maps")
    cloud = DenseCloud.concatenate(parts)
    warning = (
        None if len(cloud) else f"The dense cloud is empty: no two views of {dataset.path} agree on a depth."
    )
    yield Progress(1.0, "Fusing the depth maps", cloud, warning=warning)


def _view_graph(edges: Sequence[Edge]) -> dict[int, dict[int, float]]:
    """For each view, how well each matched view measures its depth: by overlap, and by disparity."""
    graph: dict[int, dict[int, float]] = defaultdict(dict)
    for edge in edges:
        if len(edge.links) >= MIN_SHARED:
            baseline = min(edge.pose.baseline / float(np.median(edge.links.ranges)), _USEFUL_BASELINE)
            graph[edge.left][edge.right] = graph[edge.right][edge.left] = len(edge.links) * baseline
    return dict(sorted(graph.items()))


def _right_views(graph: Mapping[int, Mapping[int, float]]) -> dict[int, int]:
    """The right view for each view's depth map."""
    right_views: dict[int, int] = {}
    for view, scores in graph.items():
        right_views[view] = max(
            scores,
            key=lambda other: scores[other] * (_REPEAT_PENALTY if right_views.get(other) == view else 1),
        )
    return right_views


def _neighbours(
    view: int,
    graph: Mapping[int, Mapping[int, float]],
    right_views: Mapping[int, int],
    poses: Mapping[int, Pose],
) -> list[int]:
    """The nearest views with a depth map, within two edges: one that is only close may be behind a wall."""
    near = {
        other for step in graph[view] for other in (step, *graph[step]) if other != view and other in poses
    }
    independent = [other for other in near if (right_views[view], right_views[other]) != (other, view)]
    centre = poses[view].centre
    ranked = sorted((np.linalg.norm(poses[other].centre - centre), other) for other in independent or near)
    return [other for _, other in ranked[:_NEIGHBOURS]]


def _map_depth(settings: MatchSettings, listed: ListedPair) -> _ViewDepth | str:
    """An image pair that has no answer gives the reason."""
    try:
        pair = listed.load()
        depth = finish(depth_steps(pair, settings.rows, np.radians(settings.max_parallax_deg)))
    except NoAnswerError as error:
        return str(error)
    rows = min(settings.rows, pair.left.image.rows)
    reduced = SphereImage(cv2.resize(pair.left.image.colour, (2 * rows, rows), interpolation=cv2.INTER_AREA))
    colour = reduced.colour_at(np.nan_to_num(depth.rays).reshape(-1, 3)).reshape(depth.normal.shape)
    assert listed.dataset.camera_from_world is not None
    pose = listed.dataset.camera_from_world[listed.dataset.listed[listed.number][0]]
    normal = depth.normal.astype(np.float16)
    return _ViewDepth(pair.left.camera, pose, depth.range, depth.sigma, depth.reliable, normal, colour)


def _fuse_view(unit: DepthUnit, pitch: float, maps: Sequence[_ViewDepth]) -> DenseCloud:
    """The first view's points for the cloud."""
    own, others = (
        maps[0],
        [(other, np.dstack([other.range, other.sigma, other.reliable])) for other in maps[1:]],
    )
    rows, columns = own.range.shape
    bands = parallel.chunks(rows, max(_PIXELS_PER_TASK // columns, 1))
    measured = own.reliable & np.isfinite(own.range)
    usual = np.nanmedian(own.sigma[measured] / own.range[measured]) if measured.any() else 0.0
    fuse = partial(_fuse_band, own, others, unit, pitch, max(_MAX_SIGMA, _MAX_SIGMA_IN_MEDIANS * usual))
    return DenseCloud.concatenate(list(parallel.imap(fuse, bands)))


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def _fuse_band(
    own: _ViewDepth,
    others: Sequence[tuple[_ViewDepth, Array]],
    unit: DepthUnit,
    pitch: float,
    max_sigma: float,
    band: slice,
) -> DenseCloud:
    ranges, sigma, reliable = own.range[band], own.sigma[band], own.reliable[band]
    grid = np.meshgrid(np.arange(ranges.shape[1], dtype=f32), np.arange(band.start, band.stop, dtype=f32))
    rays = own.camera.ray_from_pixel((np.stack(grid, axis=-1) + f32(0.5)) / own.scale - f32(0.5))
    points = rays.astype(f32) * np.where(np.isfinite(ranges), ranges, f32(np.nan))[..., None]
    votes, nearest = _votes(reliable), np.isfinite(ranges)
    weights, shifts, best_sigma = votes**2, np.zeros_like(points), sigma
    for other, layers in others:
        other_from_own = relative_pose(own.camera_from_world, other.camera_from_world)
        offsets = points - other_from_own.centre.astype(f32)
        distance = np.sqrt(dot(offsets, offsets))
        seen, other_sigma, other_reliable = _read(other, layers, offsets @ other_from_own.R.T.astype(f32))
        excess = seen / distance - 1
        agrees = np.abs(excess) < _AGREES_WITHIN
        votes = votes + agrees * _votes(other_reliable) - (other_reliable & (excess > _CONFLICT_BEYOND))
        nearest &= ~(agrees & np.where(other_reliable == reliable, distance < ranges, other_reliable))
        weight = np.where(agrees, (_votes(other_reliable) * sigma / other_sigma) ** 2, 0)
        shifts += np.where(agrees, weight * excess, 0)[..., None] * offsets
        weights = weights + weight
        best_sigma = np.where(agrees, np.fmin(best_sigma, other_sigma), best_sigma)
    points += shifts / weights[..., None]
    kept = nearest & (votes >= _MIN_VOTES) & (best_sigma < max_sigma * ranges)
    kept &= np.isfinite(points.sum(axis=-1)) & _spaced(rays, pitch)
    pose = own.camera_from_world
    world, normal = (points[kept] - pose.t) @ pose.R, own.normal[band][kept] @ pose.R
    return DenseCloud(world.astype(f32), normal.astype(f32), own.colour[band][kept], best_sigma[kept], unit)


def _spaced(rays: Array, pitch: float) -> Array:
    """Thins out each row where its pixels crowd together, as they do near a panorama's poles."""
    steps = np.diff(rays, axis=1, prepend=np.nan)
    shares = np.fmin(np.sqrt(dot(steps, steps)) / (_MIN_SPACING * pitch), 1)
    return np.diff(np.floor(np.cumsum(shares, axis=1, dtype=float)), axis=1, prepend=0) > 0


def _votes(reliable: Array) -> Array:
    return np.where(reliable, f32(1), f32(0.5))


def _read(depth: _ViewDepth, layers: Array, rays: Array) -> tuple[Array, Array, Array]:
    """The range, its standard deviation and whether it is reliable; NaN and False outside the view."""
    pixels = (depth.camera.pixel_from_ray(rays).astype(f32) + f32(0.5)) * depth.scale - f32(0.5)
    pixels = np.nan_to_num(pixels, nan=-2).clip(-2, 3e4)
    values = cv2.remap(layers, pixels, None, cv2.INTER_LINEAR, borderValue=(np.nan,) * 3)
    return values[..., 0], values[..., 1], values[..., 2] > 0.5
