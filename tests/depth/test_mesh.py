"""Meshes of exact depth maps: a box-shaped room, with a panel in front of one wall and a skylight."""

from dataclasses import replace

import numpy as np
import pytest
import trimesh

from stereoviz.depth.mesh import MeshDetail, mesh_steps
from stereoviz.geometry.layouts import CubeMap
from stereoviz.geometry.lenses import Pinhole
from stereoviz.geometry.rays import dot, unit
from stereoviz.progress import finish
from tests.depth.box_room import HALF_SIZE, PANORAMA, exact_depth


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


def test_the_camera_sees_gaps_only_at_the_sky_and_where_pixels_are_left_out():
    depth = replace(exact_depth(PANORAMA), reliable=np.ones((128, 256), bool))
    mesh = finish(mesh_steps(depth, MeshDetail(), fill=True))
    # The skylight covers a twentieth of the sphere.
    assert solid_angle(mesh.points[mesh.faces]) == pytest.approx(3.8 * np.pi, rel=0.006)
    assert solid_angle(mesh.points[mesh.background]) == pytest.approx(4 * np.pi, rel=1e-4)
    assert trimesh.Trimesh(mesh.points, mesh.faces).is_winding_consistent
    part = finish(mesh_steps(exact_depth(PANORAMA), MeshDetail(), fill=False))
    assert (unit(part.points[part.faces])[..., 0] < 0.52).all()
    assert solid_angle(part.points[part.faces]) == pytest.approx(2.8 * np.pi, rel=0.02)


def test_shards_of_unreliable_depth_are_left_to_the_background():
    depth = exact_depth(PANORAMA)
    depth.range[60:66, 190:196] = 20
    mesh = finish(mesh_steps(depth, MeshDetail(), fill=True))
    assert np.linalg.norm(mesh.points[mesh.faces], axis=-1).max() < 4.5
    assert np.isclose(np.linalg.norm(mesh.points[mesh.background], axis=-1), 20, rtol=0.05).any()


def test_a_short_baseline_keeps_its_surface_although_every_depth_is_rough():
    depth = replace(exact_depth(PANORAMA), reliable=np.ones((128, 256), bool))
    mesh = finish(mesh_steps(replace(depth, sigma=0.2 * depth.range), MeshDetail(), fill=True))
    assert solid_angle(mesh.points[mesh.faces]) == pytest.approx(3.8 * np.pi, rel=0.006)
