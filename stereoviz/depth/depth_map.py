"""A depth for every pixel of the left image."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from stereoviz import parallel
from stereoviz.depth.auto_mask import auto_mask_steps
from stereoviz.depth.pixels import check_pixels, pixel_plane_steps
from stereoviz.depth.rectify import Grid
from stereoviz.depth.search import search_steps
from stereoviz.depth.surface import Surface, no_shared_texture
from stereoviz.errors import NoAnswerError
from stereoviz.geometry.cameras import Camera, Equirectangular
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.pose_uncertainty import PoseUncertainty
from stereoviz.geometry.rays import angle_between, dot, fibonacci_rays
from stereoviz.progress import Job, Progress, as_part
from stereoviz.records import Array
from stereoviz.sphere.alignment import align, pose_uncertainty
from stereoviz.sphere.auto_mask import AutoMask
from stereoviz.sphere.image import values_at
from stereoviz.sphere.pair import StereoPair, View

f32 = np.float32

_STAGE = "Mapping the depth"
_PIXELS_PER_TASK = 32_768
_POSE_POINTS = 2000
_BORDER = 2
# The rest are in pixels of the working resolution.
_DISPARITY_SIGMA = 0.3
# A point whose disparity would be less than this in any direction is too far to measure.
_MIN_DISPARITY = 0.5


@dataclass(frozen=True, eq=False)
class DepthMap:
    """The depth of the left image. Its H×W pixels cover that image as stored, from edge to edge.

    Attributes
    ----------
    range : ndarray of float32, shape (H, W)
        The distance along each pixel's ray (not z), in ``pose.unit``, with a best estimate where it is not
        reliable. Infinity means sky or too far to measure, and NaN that the pixel is masked, shows the
        rig or has no ray.
    reliable : ndarray of bool, shape (H, W)
        False where the pixel is occluded in the right view, fails the left-right check, or is far from any
        texture.
    normal : ndarray of float32, shape (H, W, 3)
        The surface's unit normal in the left camera's frame, facing the camera. NaN without a finite range.
    sigma : ndarray of float32, shape (H, W)
        The standard deviation of a reliable range, with the pose's uncertainty.
    rays : ndarray of float32, shape (H, W, 3)
        Each pixel's unit ray, so that ``rays * range[..., None]`` are the points.
    pose : Pose
        The given or estimated pose that was used.
    view : View
        The left view.
    right_path : Path or None
        The right image's file, which no export replaces; None for an array.

    Examples
    --------
    >>> depth = sv.estimate_depth(sv.open_pair("left.jpg", "right.jpg", "pose.json"), rows=128)
    >>> depth.range.shape, bool(1 < np.median(depth.range[depth.reliable]) < 3)
    ((128, 256), True)
    """

    range: Array
    reliable: Array
    normal: Array
    sigma: Array
    pose: Pose
    view: View
    right_path: Path | None = None

    @cached_property
    def rays(self) -> Array:
        return _pixel_rays(self.view.camera, self.range.shape, np.s_[:])


def depth_steps(pair: StereoPair, rows: int, max_disparity: float = np.pi) -> Job[DepthMap]:
    """The pair must have a pose. The last record warns if the images fit another one better."""
    pose = pair.known_pose
    if pose.rotation_only:
        raise NoAnswerError(
            f"{pair.names} differ only by a rotation, so they show no depth. "
            "Move the camera between the two photographs."
        )
    both = yield from as_part(search_steps(pair, rows, max_disparity, quick=False), 0, 0.6)
    mask = yield from as_part(auto_mask_steps(pair), 0.6, 0.6)
    left = yield from as_part(pixel_plane_steps(both[0]), 0.6, 0.75)
    right = yield from as_part(pixel_plane_steps(both[1]), 0.75, 0.9)
    grid, surface = both[0].own.grid, Surface.of(pose, both)
    reliable = check_pixels(both[0], left, right, mask)
    del both, right
    yield Progress(0.9, _STAGE)
    uncertainty = _pose_uncertainty(pair, rows, surface, mask)
    shape = _map_shape(pair.left.camera, rows)
    arrays = np.empty(shape, f32), np.empty(shape, bool), np.empty((*shape, 3), f32), np.empty(shape, f32)
    depth = DepthMap(*arrays, pose, pair.left, pair.right.path)
    bands = parallel.chunks(shape[0], max(_PIXELS_PER_TASK // shape[1], 1))
    filled = parallel.imap(lambda band: _fill(depth, band, grid, left, reliable, uncertainty, mask), bands)
    for done, _ in enumerate(filled):
        yield Progress(0.9 + 0.1 * done / len(bands), _STAGE)
    if not depth.reliable.any():
        raise no_shared_texture(pair)
    yield Progress(1.0, _STAGE, depth, warning=uncertainty.warning)


def _pose_uncertainty(pair: StereoPair, rows: int, surface: Surface, mask: AutoMask) -> PoseUncertainty:
    points = surface.at(fibonacci_rays(round(_POSE_POINTS / max(pair.left.image.share, 0.01))))
    points = points[points.reliable & ~mask.is_sky(points.ray) & ~mask.is_rig(points.ray)]
    aligned = align(pair, rows, points.ray, points.partner, points.plane)
    return pose_uncertainty(surface.pose, points.ray, aligned, rows)


def _map_shape(camera: Camera, rows: int) -> tuple[int, int]:
    """The image's own shape, unless its pixels are clearly finer than the working resolution."""
    pixels = _pixel_centres(camera, (33, 33), np.s_[:])
    rays = camera.ray_from_pixel(pixels)
    steps = np.maximum(*(angle_between(rays, camera.ray_from_pixel(pixels + way)) for way in np.eye(2)))
    scale = np.median(steps[steps > 0]) * rows / np.pi if (steps > 0).any() else 1
    scale = 1 if scale > 0.8 else scale
    return max(round(scale * camera.height), 1), max(round(scale * camera.width), 1)


def _pixel_centres(camera: Camera, shape: tuple[int, ...], band: slice) -> Array:
    sides = zip(shape, (camera.height, camera.width), strict=True)
    rows, columns = ((np.arange(count) + 0.5) * side / count - 0.5 for count, side in sides)
    return np.stack(np.meshgrid(columns, rows[band]), axis=-1)


def _pixel_rays(camera: Camera, shape: tuple[int, ...], band: slice) -> Array:
    pixels = _pixel_centres(camera, shape, band)
    # Single precision is several times faster, but the lens models' iterations need more.
    return camera.ray_from_pixel(pixels.astype(f32) if type(camera) is Equirectangular else pixels).astype(
        f32
    )


def _fill(
    depth: DepthMap,
    band: slice,
    grid: Grid,
    planes: Array,
    reliable: Array,
    uncertainty: PoseUncertainty,
    mask: AutoMask,
) -> None:
    """Read each pixel's range off its nearest rectified pixel's plane, which is exact on any slant."""
    pose, rays = depth.pose, _pixel_rays(depth.view.camera, depth.range.shape, band)
    at = grid.locate(rays)
    planes, reliable = planes[at] @ grid.axes.T.astype(f32), reliable[at]
    inverse_depth, cos = dot(planes, rays), rays @ pose.left_epipole.astype(f32)
    sky = mask.is_sky(rays)
    inverse_depth[sky], reliable[sky] = 0, True
    inverse_depth[mask.is_rig(rays) | _masked(depth, band, rays)] = np.nan
    finite = inverse_depth > _MIN_DISPARITY * grid.pitch
    with np.errstate(divide="ignore", invalid="ignore"):
        ranges = pose.baseline / np.where(inverse_depth <= _MIN_DISPARITY * grid.pitch, 0, inverse_depth)
        depth.range[band], depth.reliable[band] = ranges, reliable & ~np.isnan(ranges)
        depth.normal[band] = planes * np.where(finite, -1 / np.sqrt(dot(planes, planes)), np.nan)[..., None]
        squared_distance = 1 + inverse_depth * (inverse_depth - 2 * cos)
        of_match = _DISPARITY_SIGMA * grid.pitch * squared_distance / (np.sqrt(1 - cos * cos) * inverse_depth)
        partners = rays @ pose.R.T.astype(f32) + inverse_depth[..., None] * pose.right_epipole.astype(f32)
        of_pose = uncertainty.relative_sigma(rays, partners / np.sqrt(squared_distance)[..., None])
        depth.sigma[band] = np.where(finite, ranges * np.hypot(of_match, of_pose), ranges)


def _masked(depth: DepthMap, band: slice, rays: Array) -> Array:
    """The pixels that are masked or have no ray."""
    image, (height, width) = depth.view.image, depth.range.shape
    no_ray = np.isnan(rays[..., 0])
    if image.valid is None:
        return no_ray
    masked = ~values_at(image.valid, rays)
    if not isinstance(depth.view.camera, Equirectangular):
        # A pixel on the image's border may be nearest to one of the sphere that lies outside the image.
        rows, columns = (np.minimum(np.arange(side), np.arange(side)[::-1]) for side in (height, width))
        border = np.minimum(rows[band, None], columns) < _BORDER
        masked[border] &= ~image.may_show(np.nan_to_num(rays[border]))
    return masked | no_ray
