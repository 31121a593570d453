"""Exact depth maps of a box-shaped room, with a panel and a skylight. Each colour tells its direction."""

import numpy as np

from stereoviz.depth.depth_map import DepthMap
from stereoviz.geometry.cameras import Equirectangular, pixel_rays
from stereoviz.geometry.pose import Pose
from stereoviz.sphere.image import SphereImage
from stereoviz.sphere.pair import View

HALF_SIZE = np.array([3.0, 1.3, 2.5])
PANORAMA = Equirectangular(256, 128)


def exact_depth(camera):
    rays = pixel_rays(camera)
    reach = HALF_SIZE / np.maximum(np.abs(rays), 1e-9)
    ranges, normals = reach.min(axis=-1), -np.sign(rays) * np.eye(3)[reach.argmin(axis=-1)]
    panel, sky = (np.abs(rays[..., :2]) < 0.3 * rays[..., 2:]).all(axis=-1), rays[..., 1] < -0.9
    ranges[panel], normals[panel] = 1.5 / rays[panel, 2], (0, 0, -1)
    ranges[sky], normals[sky] = np.inf, np.nan
    colour = np.rint(127.5 + 127.5 * pixel_rays(PANORAMA)).astype(np.uint8)
    view, pose = View(SphereImage(colour), camera), Pose(np.eye(3), [0.3, 0, 0])
    return DepthMap(ranges, rays[..., 0] < 0.5, normals, ranges / 100, pose, view)
