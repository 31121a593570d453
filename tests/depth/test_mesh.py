"""Meshes of exact depth maps: a box-shaped room, with a panel in front of one wall and a skylight."""

import numpy as np
import pytest
import trimesh

from stereoviz.depth.depth_map import DepthMap
from stereoviz.depth.mesh import MeshDetail, mesh_steps
from stereoviz.geometry.cameras import Equirectangular, pixel_rays
from stereoviz.geometry.layouts import CubeMap
from stereoviz.geometry.lenses import Pinhole
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import dot, unit
from stereoviz.progress import finish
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


def solid_angle(corners):
    a, b, c = np.moveaxis(unit(corners), 1, 0)
    return -2 * np.arctan2(dot(a, np.cross(b, c)), 1 + dot(a, b) + dot(b, c) + dot(c, a)).sum()


@pytest.mark.parametrize("camera", [PANORAMA, Pinhole(101, 150, 70, 70, 50, 75), CubeMap(384, 64, "strip")])
def test_faces_lie_on_the_walls_bridge_no_step_and_carry_their_own_texture(camera):
    mesh = finish(mesh_steps(exact_depth(camera), MeshDetail(), fill=True))
    centres = mesh.points[mesh.faces].mean(axis=1)
    off_wall, off_panel = np.abs(np.abs(centres / HALF_SIZE).max(axis=1) - 1), np.abs(centres[:, 2] / 1.5 - 1)
    assert np.minimum(off_wall, off_panel).max() < 0.06
    assert np.median(np.minimum(off_wall, off_panel)) < 1e-4
    assert len(mesh.faces) < camera.width * camera.height / 2
    u, v = (mesh.uv[mesh.faces].mean(axis=1) * mesh.texture.shape[1::-1]).astype(int).T
    assert np.quantile(np.abs(mesh.texture[v, u] / 127.5 - 1 - unit(centres)), 0.99) < 0.03


def test_the_camera_sees_no_gap_unless_unreliable_pixels_are_left_out():
    mesh = finish(mesh_steps(exact_depth(PANORAMA), MeshDetail(), fill=True))
    surface, sky = (solid_angle(mesh.points[faces]) for faces in (mesh.faces, mesh.sky))
    assert surface + sky == pytest.approx(4 * np.pi, rel=1e-5)
    assert sky == pytest.approx(0.2 * np.pi, rel=0.15)
    assert trimesh.Trimesh(mesh.points, mesh.faces).is_winding_consistent
    part = finish(mesh_steps(exact_depth(PANORAMA), MeshDetail(), fill=False))
    assert solid_angle(part.points[np.vstack([part.faces, part.sky])]) == pytest.approx(3 * np.pi, rel=0.02)
