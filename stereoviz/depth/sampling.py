"""Reading a depth map along any rays."""

from dataclasses import dataclass, replace
from itertools import product
from math import hypot
from typing import TYPE_CHECKING

import numpy as np

from stereoviz.geometry.rays import dot, unit, upright_frame
from stereoviz.records import Array, Rows

if TYPE_CHECKING:
    from stereoviz.depth.depth_map import DepthMap

# A plane that is seen edge-on may change a pixel's range by at most this factor.
_MAX_EXTRAPOLATION = 1.1
# In pixels: how far a click may miss an outline, and how far from it a reliable pixel is sought.
_CLICK_PIXELS, _SEARCH_PIXELS = 1.5, 6
_SAME_SURFACE = 0.06
_AROUND = np.array(
    sorted(product(*[range(-_SEARCH_PIXELS, _SEARCH_PIXELS + 1)] * 2, [1]), key=lambda way: hypot(*way))
)
_DISTANCES = np.hypot(_AROUND[:, 0], _AROUND[:, 1])


@dataclass(frozen=True, eq=False)
class DepthSamples(Rows):
    """The fields of a `DepthMap` along some `ray`s. Outside the image, `range` is NaN."""

    ray: Array
    range: Array
    reliable: Array
    normal: Array
    sigma: Array

    @property
    def point(self) -> Array:
        return self.ray * self.range[..., None]


def sample_depth(depth: "DepthMap", rays: Array) -> DepthSamples:
    """Each of the unit `rays` (..., 3) meets the plane of its nearest pixel."""
    camera, (height, width) = depth.view.camera, depth.range.shape
    share = (camera.pixel_from_ray(rays) + 0.5) / (camera.width, camera.height)
    inside = np.maximum(np.abs(share[..., 0] - 0.5), np.abs(share[..., 1] - 0.5)) <= 0.5 + 1e-5
    cell = (np.nan_to_num(share).clip(0, 1 - 1e-6) * (width, height)).astype(np.intp)
    at = cell[..., 1], cell[..., 0]
    normal = depth.normal[at]
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = np.nan_to_num(dot(normal, depth.rays[at]) / dot(normal, rays), nan=1.0)
    ranges = depth.range[at] * ratio.clip(1 / _MAX_EXTRAPOLATION, _MAX_EXTRAPOLATION)
    reliable = depth.reliable[at] & inside
    return DepthSamples(rays, np.where(inside, ranges, np.nan), reliable, normal, depth.sigma[at])


def point_near(depth: "DepthMap", ray: Array, pitch: float) -> DepthSamples:
    """The surface that a user means by clicking along one `ray`, in a map whose pixels are `pitch` apart.

    An outline belongs to the nearer surface, and its own pixels are seldom reliable. So the ray meets the
    plane of a reliable pixel nearby, the nearest surface first. With no such pixel, it is sampled as it is.
    """
    own = sample_depth(depth, ray[None])[0]
    around = sample_depth(depth, unit(_AROUND * (pitch, pitch, 1)) @ upright_frame(ray).T)
    nearest = np.fmin.reduce(around.range[_DISTANCES <= _CLICK_PIXELS])
    with np.errstate(divide="ignore", invalid="ignore"):
        ranges = dot(around.normal, around.point) / (around.normal @ ray)
        usable = around.reliable & (np.abs(ranges / nearest - 1) < _SAME_SURFACE)
    if np.isnan(own.range) or not usable.any():
        return own
    best = np.argmax(usable)
    return replace(around[best], ray=ray, range=ranges[best])
