"""The 3D view of a room whose geometry is known exactly, read back from the screen."""

from dataclasses import replace

import numpy as np
import pytest

from stereoviz.depth.mesh import MeshDetail, mesh_steps
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import ray_from_lonlat, unit
from stereoviz.gui.canvas.camera import ViewCamera
from stereoviz.gui.canvas.scene import NO_ROW, Ruler
from stereoviz.progress import finish
from stereoviz.workspace.views.cloud import CloudCamera, PointCloud
from stereoviz.workspace.views.models import SurfaceModel, cloud_model_steps
from tests.depth.box_room import PANORAMA, exact_depth

DEPTH = exact_depth(PANORAMA)
FINITE = np.isfinite(DEPTH.range)
POINTS = DEPTH.rays[FINITE] * DEPTH.range[FINITE, None]
FLOOR, FAR_WALL, PANEL = np.array([[-1.0, 1.3, -1.0], [-1.8, -0.5, 2.5], [0.2, 0.1, 1.5]])


@pytest.fixture(scope="module")
def surface():
    return SurfaceModel.of(finish(mesh_steps(DEPTH, MeshDetail(), fill=True)), POINTS)


@pytest.fixture(scope="module")
def cloud():
    cameras = tuple(CloudCamera(f"{x}.jpg", Pose(np.eye(3), [x, 0, 0])) for x in (0, 0.3))
    return finish(cloud_model_steps(PointCloud(POINTS, DEPTH.view.image.colour[FINITE], cameras, "metres")))


def assert_shown(spheres, point, scale=1):
    """The room's colours tell the direction from the left camera, so they identify a point."""
    u, v = (spheres.where("left", scale * point) * spheres.view.devicePixelRatioF()).astype(int)
    assert min(u, v) > 0
    assert spheres.pixels()[v, u] / 127.5 - 1 == pytest.approx(unit(point), abs=0.05)


def test_near_walls_do_not_hide_the_room_and_a_click_finds_what_is_drawn(spheres, surface, qtbot):
    spheres.show(view_mode="3d", model=surface, model_scale=2.0, tool="measure")
    for point in (FLOOR, FAR_WALL, PANEL):
        assert_shown(spheres, point, scale=2)
        with qtbot.waitSignal(spheres.view.pointed) as pointed:
            spheres.click(spheres.where("left", 2 * point))
        assert pointed.args[1] == pytest.approx(unit(point), abs=0.02)
    exported = spheres.pixels(spheres.view.render_image(720, 400))
    assert np.abs(exported.astype(int) - spheres.pixels())[:340].mean() < 1


def test_the_eye_glides_from_the_left_camera_to_the_right(spheres, surface):
    spheres.show(view_mode="3d", model=surface, overview=False)
    for share in (0, 0.5, 1):
        spheres.show(glide=share)
        assert spheres.view.composer.eye.position == pytest.approx(share * spheres.view.scene.pose.centre)
        assert_shown(spheres, PANEL)
    spheres.show(overview=True)
    spheres.settle()
    assert_shown(spheres, FLOOR)


def test_an_atom_lies_on_its_plane_and_a_hidden_one_is_neither_drawn_nor_picked(spheres, surface):
    def outline_on_screen():
        drawn, marks = spheres.pixels(), spheres.view.scene.marks
        spheres.show(marks=None)
        differs = (drawn != spheres.pixels()).any(axis=-1)
        spheres.show(marks=marks)
        return np.argwhere(differs)[:, ::-1] + 0.5

    marks = spheres.marks(FLOOR, np.linalg.norm(FLOOR), alpha=30, beta=12)
    spheres.show(view_mode="3d", model=surface, marks=replace(marks, plane=np.array([[0, 1.0, 0]])))
    spheres.scroll(spheres.where("left", FLOOR), 6)
    spheres.move((1, 1))
    rays = marks.left.rays_at(np.cos(angles := np.linspace(0, 2 * np.pi, 200)), np.sin(angles))[0]
    true_outline = spheres.view.composer.eye.project(1.3 * rays / rays[:, 1:2])[0]
    misses = np.linalg.norm(true_outline[:, None] - outline_on_screen(), axis=-1).min(axis=1)
    assert misses.max() < 0.08 * np.ptp(true_outline, axis=0).max()

    eye, seen = spheres.view.composer.eye, spheres.where("left", FLOOR)
    assert spheres.view.composer.row_at(seen) == 0
    below = FLOOR + 1.5 * unit(FLOOR - eye.position)
    spheres.show(marks=replace(spheres.marks(below, np.linalg.norm(below)), plane=np.array([[0, 1.0, 0]])))
    assert not len(outline_on_screen()) and spheres.view.composer.row_at(seen) == NO_ROW


def test_a_selection_on_a_near_wall_brings_that_wall_into_view(spheres, surface):
    ray = ray_from_lonlat(np.pi + 0.2, 0.1)
    marks = replace(spheres.marks(ray, -2.5 / ray[2]), plane=np.array([[0, 0, -1.0]]))
    spheres.show(view_mode="3d", model=surface, marks=marks, selected=0)
    spheres.view.look_at(ray, marks.right.ray[0])
    spheres.settle()
    assert_shown(spheres, np.array([0.8, 0.6, -2.5]))


def test_atoms_have_their_colour_and_the_labels_of_two_rulers_keep_apart(spheres, surface):
    marks = spheres.marks(FLOOR, np.linalg.norm(FLOOR), alpha=30, beta=12)
    for channel in (0, 2):
        spheres.show(
            view_mode="3d", model=surface, marks=replace(marks, colour=np.eye(4)[[channel]] + (0, 0, 0, 1))
        )
        pixels = spheres.pixels().astype(int)
        assert (2 * pixels[..., channel] - pixels.sum(axis=-1) > 170).any()
    spheres.show(rulers=tuple(Ruler(np.array([FLOOR, FAR_WALL]), text, False) for text in ("1 m", "2 m")))
    first, second = spheres.view.composer.highlights(spheres.view.pointer).sprites[-2:]
    assert (np.abs(first.corner - second.corner) >= first.pixels.shape[1::-1]).any()


def test_a_cloud_is_drawn_and_picked_from_inside(spheres, cloud, qtbot):
    spheres.show(view_mode="3d", model=cloud, tool="measure", left=None, right=None, pose=None)
    spheres.view.navigation = replace(spheres.view.navigation, orbit=ViewCamera(0.3, -0.9, 1.8))
    spheres.settle()
    assert_shown(spheres, FLOOR)
    for point in (FLOOR, FAR_WALL, PANEL):
        with qtbot.waitSignal(spheres.view.cloud_pointed) as pointed:
            spheres.click(spheres.where("left", point))
        assert np.linalg.norm(POINTS[pointed.args[0]] - point) < 0.1
