from dataclasses import replace

import numpy as np
import pytest

from stereoviz.errors import InputError
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import angle_between, ray_from_lonlat, unit, upright_frame
from stereoviz.gui.canvas.scene import SIDES, BatchOverlay, Divider, Legend, Marker
from stereoviz.sphere.image import SphereImage
from tests.gui.hands import face

RED, GREEN, BLUE = range(3)
AHEAD = np.array([0.0, 0.0, 1.0])
KNOWN_RAYS = {"plain": (0.7, 0.4), "seam": (np.pi, -0.2), "north": (0, np.pi / 2), "south": (2, -np.pi / 2)}


def spot(ray, radius=0.03, rows=192):
    """A red spot, placed without the product's camera model."""
    lon, lat = np.meshgrid(np.arange(2 * rows) + 0.5 - rows, rows / 2 - np.arange(rows) - 0.5)
    colour = np.zeros((rows, 2 * rows, 3), np.uint8)
    colour[angle_between(ray_from_lonlat(lon * np.pi / rows, lat * np.pi / rows), ray) < radius, RED] = 255
    return SphereImage(colour)


def middle(points):
    return (points.min(axis=0) + points.max(axis=0)) / 2


@pytest.mark.parametrize("view_mode", ["globe", "inside", "flat"])
def test_image_overlay_and_pick_agree(spheres, qtbot, view_mode):
    spheres.show(view_mode=view_mode, linked=False, follow_pointer=False, pose=None)
    for name, place in KNOWN_RAYS.items():
        ray = ray_from_lonlat(*place)
        marks = spheres.marks(ray, alpha=1 / 0.06, beta=1 / 0.06)
        image = spot(ray, 0.06)
        spheres.show(left=image, right=image, marks=replace(marks, right=marks.left), tool="select")
        face(spheres.view, unit(ray + np.array([0.2, 0.1, 0.1])))
        photo, overlay = spheres.lit(RED, 60), spheres.lit(GREEN)
        for side in SIDES:
            expected = spheres.where(side, ray)
            # A flat picture stretches a pole into its whole edge.
            at_flat_pole = view_mode == "flat" and name in ("north", "south")
            for points in (photo, overlay):
                near = points[np.abs(points - expected).max(axis=1) < 20]
                if at_flat_pole:
                    edge = spheres.where(side, ray_from_lonlat(0, place[1] - 0.06 * np.sign(place[1])))
                    assert abs(np.abs(near[:, 1] - expected[1]).max() - abs(edge[1] - expected[1])) <= 2
                else:
                    assert np.abs(middle(near) - expected).max() <= 2, (name, side)
            inward = np.array([0, np.sign(place[1])]) * at_flat_pole
            with qtbot.waitSignal(spheres.view.picked) as picked:
                spheres.click(expected + inward)
            assert picked.args == [0]
            spheres.show(tool="point")
            with qtbot.waitSignal(spheres.view.pointed) as pointed:
                spheres.click(expected + inward)
            assert pointed.args[0] == side
            assert np.abs(spheres.where(*pointed.args) - expected)[at_flat_pole:].max() <= 2
            spheres.show(tool="select")
            spheres.move((1, 1))


def test_a_point_its_rays_and_its_pick_agree_in_3d(spheres, qtbot):
    rays = ray_from_lonlat(*np.transpose(list(KNOWN_RAYS.values())))
    spheres.show(marks=replace(spheres.marks(rays), colour=np.tile((1, 0, 0, 1.0), (4, 1))), view_mode="3d")
    dots = spheres.lit(RED)
    for row, ray in enumerate(rays):
        expected = spheres.where("left", 2 * ray)
        assert np.hypot(*(middle(dots[np.hypot(*(dots - expected).T) < 14]) - expected)) <= 2
        with qtbot.waitSignal(spheres.view.picked) as picked:
            spheres.click(expected)
        assert picked.args == [row]
    spheres.show(selected=0)
    lines, pose = spheres.lit(GREEN), spheres.view.scene.pose
    for camera in (np.zeros(3), -pose.R.T @ pose.t):
        on_the_way = spheres.where("left", 0.3 * camera + 0.7 * 2 * rays[0])
        assert np.hypot(*(lines - on_the_way).T).min() <= 2


@pytest.mark.parametrize("view_mode", ["globe", "inside", "flat"])
def test_no_view_is_a_mirror_image(spheres, view_mode):
    spheres.show(view_mode=view_mode, left=spot(ray_from_lonlat(0.4, 0.3), 0.08), pose=None)
    right, down = middle(spheres.lit(RED)) - spheres.where("left", AHEAD)
    assert right > 10 and down < -10


def test_the_seam_does_not_show_and_fine_detail_does_not_alias(spheres):
    stripes = np.zeros((1024, 2048, 3), np.uint8)
    stripes[:, :400:2] = stripes[:, -400::2] = 200
    spheres.show(left=SphereImage(stripes), pose=None, view_mode="flat")
    face(spheres.view, -AHEAD)
    x, y = (spheres.where("left", -AHEAD) * spheres.view.devicePixelRatioF()).astype(int)
    assert np.abs(spheres.pixels()[y - 30 : y + 30, x - 30 : x + 30] - 100.0).max() < 6


@pytest.mark.parametrize("view_mode", ["globe", "inside", "flat"])
@pytest.mark.parametrize("notches", [0, 7])
def test_an_atom_has_its_true_size_and_direction(spheres, view_mode, notches):
    marks = spheres.marks(AHEAD, alpha=24, beta=7)
    atom = replace(marks.left, across=unit([[1, 1, 0]]))
    spheres.show(marks=replace(marks, left=atom), right=None, pose=None, view_mode=view_mode)
    spheres.scroll(spheres.where("left", AHEAD) + 15, notches)
    spheres.move((1, 1))
    outline = spheres.lit(GREEN)
    angles = np.linspace(0, 2 * np.pi, 300)
    expected = np.array(
        [spheres.where("left", ray) for ray in atom.rays_at(np.cos(angles), np.sin(angles))[0]]
    )
    distances = np.linalg.norm(outline[:, None] - expected, axis=-1)
    assert max(distances.min(axis=0).max(), distances.min(axis=1).max()) < 1.5


def test_an_atom_on_a_flat_seam_shows_at_both_edges(spheres):
    spheres.show(view_mode="flat", marks=spheres.marks(-AHEAD, alpha=8, beta=8), right=None)
    offsets = spheres.lit(GREEN)[:, 0] - spheres.where("left", AHEAD)[0]
    assert offsets.min() < -150 and offsets.max() > 150 and np.abs(offsets).min() > 140


@pytest.mark.parametrize("sign", [1, -1])
def test_a_waveform_has_a_ridge_between_troughs(spheres, sign):
    marks = spheres.marks(AHEAD, alpha=8, beta=4)
    spheres.show(marks=replace(marks, left=replace(marks.left, coefficient=np.array([sign]))), waveforms=True)
    pixels = spheres.pixels()
    for u, value in ((0, 1), (1.22, -0.446), (-1.22, -0.446)):
        point = spheres.where("left", marks.left.rays_at(np.array([u]), np.zeros(1))[0, 0])
        x, y = (point * spheres.view.devicePixelRatioF()).astype(int)
        assert pixels[y, x, RED] == pytest.approx(127.5 * (1 + sign * value), abs=8)


def test_masked_parts_are_dimmed(spheres):
    valid = np.broadcast_to(np.arange(32) < 16, (16, 32))
    spheres.show(left=SphereImage(np.full((8, 16, 3), 250, np.uint8), valid), pose=None)
    x, y = (spheres.where("left", AHEAD) * spheres.view.devicePixelRatioF()).astype(int)
    row = spheres.pixels()[y, :, RED]
    assert row[x - 70 : x - 40].min() > 230 and row[x + 40 : x + 70].max() < 110


def test_epipolar_circles_pass_through_the_ray_at_every_depth(spheres):
    ray = unit([0.1, 0.3, 1])
    match_rays = [spheres.marks(ray, depth).right.ray[0] for depth in (0.6, 1, 50)]

    def drawn():
        blue = spheres.lit(BLUE, 100)
        return all(
            np.hypot(*(blue - spheres.where("right", match_ray)).T).min() < 1.5 for match_ray in match_rays
        )

    assert not drawn()
    spheres.move(spheres.where("left", ray))
    assert drawn()
    spheres.move((1, 1))
    assert not drawn()
    spheres.show(markers=(Marker("left", ray, "probe", with_circle=True),))
    assert drawn()
    spheres.show(markers=(), marks=spheres.marks(ray, 3.0, 200, 200), selected=0)
    assert drawn()


def test_a_huge_photograph_comes_to_full_sharpness_across_the_seam(spheres):
    colour = np.zeros((4096, 8192, 3), np.uint8)
    colour[:, np.arange(8192) % 4 < 2, RED] = 255
    spheres.show(left=SphereImage(colour), pose=None)
    face(spheres.view, -AHEAD)
    spheres.scroll(spheres.where("left", -AHEAD), 20)
    spheres.settle()
    pixels = spheres.pixels()
    for column in range(-8, 8):
        point = spheres.where("left", ray_from_lonlat((column + 0.5) * np.pi / 4096 - np.pi, 0))
        x, y = (point * spheres.view.devicePixelRatioF()).astype(int)
        assert (pixels[y, x, RED] > 128) == (column % 4 < 2)


@pytest.mark.parametrize("view_mode", ["globe", "flat"])
def test_dragging_the_divider_moves_the_boundary_between_two_images_and_not_the_view(spheres, view_mode):
    red = SphereImage(np.full((8, 16, 3), (255, 0, 0), np.uint8))
    spheres.view.divider_moved.connect(lambda to: spheres.show(divider=Divider(red, red, to, ("", ""))))
    spheres.show(view_mode=view_mode, pose=None)
    spheres.view.divider_moved.emit(0.5)
    navigation, box = spheres.view.navigation, spheres.view.composer.projections["left"].box
    spheres.drag(box.centre, box.centre + np.array([60, 0]))
    pixels = spheres.pixels()[round(box.centre[1]), : round(box.right)].astype(int)
    shown = np.flatnonzero(pixels[:, 0] - pixels[:, 1] > 60)
    np.testing.assert_allclose([shown.min(), shown.max()], [box.left, box.centre[0] + 60], atol=4)
    assert spheres.view.navigation is navigation


def test_a_batch_morphs_to_its_new_shapes(spheres, qtbot):
    def batch(scale):
        atoms = spheres.marks(AHEAD, alpha=scale, beta=scale)
        frames = upright_frame(AHEAD[None])
        return BatchOverlay(atoms.left, atoms.left, atoms.colour, frames, frames, 0.8)

    def width():
        return np.ptp(spheres.lit(GREEN)[:, 0])

    spheres.show(batch=batch(20), right=None)
    small = width()
    spheres.show(batch=batch(5))
    assert width() == small
    spheres.settle()
    assert width() == pytest.approx(4 * small, rel=0.1)


def test_an_export_is_the_same_picture_at_another_size(spheres):
    ray = ray_from_lonlat(0.4, 0.3)
    spheres.show(left=spot(ray), marks=spheres.marks(ray), right=None)
    on_screen = spheres.pixels()
    exported = spheres.pixels(spheres.view.render_image(2160, 1200))
    assert exported.shape == (1200, 2160, 3)
    for channel in (RED, GREEN):
        points = np.argwhere(exported[..., channel] > 128)[:, ::-1] + 0.5
        assert middle(points) == pytest.approx(3 * spheres.where("left", ray), abs=3)
    assert np.array_equal(spheres.pixels(), on_screen)
    with pytest.raises(InputError, match="width"):
        spheres.view.render_image(100_000, 100)


def test_hovering_leaves_no_trace(spheres):
    spheres.show(left=spot(AHEAD, 0.3), marks=spheres.marks(AHEAD))
    before = spheres.pixels()
    spheres.move(spheres.where("left", AHEAD))
    assert not np.array_equal(spheres.pixels(), before)
    spheres.move((1, 1))
    assert np.array_equal(spheres.pixels(), before)


@pytest.mark.parametrize("view_mode", ["globe", "inside", "flat", "3d"])
def test_sparse_and_degenerate_scenes_show_something(spheres, view_mode):
    pose = spheres.view.scene.pose
    marks = spheres.marks([AHEAD, pose.left_epipole])
    colours = replace(spheres.view.scene.colours, text="#ff0000", muted="#ff0000")
    legend = Legend("<b>Verdict</b>", ("#ff0000", "#00ff00"), ("kept", "rejected"), swatches=True)
    spheres.show(view_mode=view_mode, colours=colours, legend=legend, fan=True, lines=True, selected=1)
    for changes in (
        {"marks": marks, "presenting": True, "left_label": "long " * 500},
        {"marks": marks[:0]},
        {"marks": replace(marks, depth=None), "pose": Pose(pose.R, [0, 0, 0])},
        {"pose": None},
        {"left": None},
        {"right": None},
    ):
        spheres.show(**changes)
        spheres.move((200, 230))
        assert len(spheres.lit(RED)) > 50
