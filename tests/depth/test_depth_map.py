"""Depth maps against ray-traced ranges, and against OpenCV's SGBM."""

import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from benchmarks.baselines.dense import partners_by, sgbm_disparity
from benchmarks.depth_quality import correct_pixels, depth_figures, pixel_weights
from benchmarks.scenes import depth_scenes
from stereoviz import parallel
from stereoviz.depth.consistency import fill_from_behind
from stereoviz.depth.depth_map import depth_steps
from stereoviz.depth.rectify import Grid
from stereoviz.errors import NoAnswerError
from stereoviz.geometry.cameras import pixel_rays
from stereoviz.geometry.lenses import Pinhole
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import angle_between, unit
from stereoviz.progress import finish
from stereoviz.sphere.ground_truth import CORRECT_WITHIN, ground_truth_error, range_along
from stereoviz.sphere.mapping import to_sphere
from stereoviz.sphere.pair import StereoPair, View


@pytest.fixture(scope="module")
def depth(room):
    return finish(depth_steps(room, 256))


def test_ranges_are_in_metres_and_the_reliable_ones_are_right(room, depth):
    assert depth.range.shape == depth.reliable.shape == depth.normal.shape[:2] == (256, 512)
    wrong, coverage, precision = depth_figures(room, depth)
    assert wrong < 0.08
    assert coverage > 0.7
    assert precision > 0.97
    errors = np.abs(depth.range - room.left.ranges)[depth.reliable]
    assert np.median(errors / room.left.ranges[depth.reliable]) < 0.02
    assert np.mean(errors < 3 * depth.sigma[depth.reliable]) > 0.9


def test_normals_are_those_of_the_ray_traced_surface(room, depth):
    points = depth.rays * room.left.ranges[..., None]
    true = unit(np.cross(np.gradient(points, axis=0), np.gradient(points, axis=1)))
    assert np.degrees(np.nanmedian(angle_between(true, depth.normal)[depth.reliable])) < 15


def test_most_occluded_pixels_are_marked_and_sgbm_errs_twice_as_often(wide_room):
    pair = wide_room
    depth = finish(depth_steps(pair, 512))
    points = (depth.rays * range_along(pair.left.ranges, depth.rays)[..., None]) @ pair.pose.R.T + pair.pose.t
    occluded = np.linalg.norm(points, axis=-1) > 1.2 * range_along(pair.right.ranges, unit(points))
    assert occluded.sum() > 5000
    assert depth.reliable[occluded].mean() < 0.15
    weights = pixel_weights(pair, depth.rays)
    partners = partners_by(lambda left, right: sgbm_disparity(left, right, 128), pair, depth.rays)
    theirs = ground_truth_error(pair, depth.rays, partners) >= CORRECT_WITHIN
    assert weights[~correct_pixels(pair, depth)].sum() < min(0.08, weights[theirs].sum() / 2)


@pytest.mark.parametrize("change", [depth_scenes.with_other_exposure, depth_scenes.with_headlamp])
def test_light_that_differs_between_the_views_changes_little(room, depth, change):
    other = finish(depth_steps(change(room), 256))
    assert depth_figures(room, other)[0] < depth_figures(room, depth)[0] + 0.04


def test_a_pinhole_view_of_a_slanted_plane():
    camera, pose = Pinhole(200, 150, 160, 160, 99.5, 74.5), Pose(np.eye(3), [-0.4, 0, 0])
    rays, normal = pixel_rays(camera), unit(np.array([0.5, 0.2, 1]))
    waves = np.random.default_rng(0).normal(0, 14, (40, 3))
    views = []
    for centre in (np.zeros(3), -pose.t):
        points = centre + rays * ((2 - centre @ normal) / (rays @ normal))[..., None]
        grey = (128 + 9 * np.sin(points @ waves.T + np.arange(40)).sum(axis=-1)).clip(0, 255)
        sphere = to_sphere(np.dstack([grey.astype(np.uint8)] * 3), None, camera)
        views.append(View(sphere, camera, share=sphere.share))
    depth = finish(depth_steps(StereoPair(*views, pose), 512))
    assert depth.range.shape == (150, 200) and np.isfinite(depth.range).mean() > 0.999
    assert depth.reliable[:, 50:].mean() > 0.8
    # The right camera does not see the left border.
    assert depth.reliable[:, :15].mean() < 0.05
    assert np.percentile(np.abs(depth.range * (rays @ normal) / 2 - 1)[depth.reliable], 95) < 0.01


def test_masked_pixels_have_no_depth(room):
    rays = pixel_rays(room.left.camera)
    masked = replace(room, left=replace(room.left, image=room.left.image.masked(rays[..., 0] > 0.2)))
    depth = finish(depth_steps(masked, 128))
    hidden, shown = depth.rays[..., 0] < 0.15, depth.rays[..., 0] > 0.25
    assert depth.range.shape == (128, 256)
    assert np.isnan(depth.range[hidden]).all() and not depth.reliable[hidden].any()
    assert depth.reliable[shown].mean() > 0.5


def test_a_thin_mask_is_kept_to_the_pixel(room):
    valid = np.ones((128, 256), bool)
    valid[:, 100:102] = valid[40:60, 150:200] = False
    masked = replace(room, left=replace(room.left, image=room.left.image.masked(valid)))
    assert np.array_equal(np.isnan(finish(depth_steps(masked, 128)).range), ~valid)


def test_what_is_nearer_than_the_disparity_limit_is_not_reliable(room):
    limit = np.radians(6)
    depth = finish(depth_steps(room, 256, limit))
    points = depth.rays * room.left.ranges[..., None]
    disparity = angle_between(depth.rays, unit(points + room.pose.t @ room.pose.R))
    assert np.mean(disparity > 1.2 * limit) > 0.1
    assert depth.reliable[disparity > 1.2 * limit].mean() < 0.05
    assert depth.reliable[disparity < 0.7 * limit].mean() > 0.5


def test_a_filled_plane_stays_near_its_source_and_on_its_side_of_a_mask():
    grid = Grid(np.eye(3), (1, 90), 0.0, 0.0, 0.01, np.pi / 90)
    rays, planes = grid.local_rays(np.zeros(1, int), np.arange(90)), np.zeros((1, 90, 3), np.float32)
    consistent, masked = np.zeros((2, 1, 90), bool)
    # The first plane's horizon is at column 45, and the second plane is far away.
    planes[0, 5], planes[0, 85], consistent[0, [5, 85]], masked[0, 70:75] = (
        (0, 0, 1),
        (0, 0, -0.01),
        True,
        True,
    )
    fill_from_behind(consistent, masked, grid.row_trig, grid.column_trig, np.float32(2), planes)
    inverse_depth = np.sum(planes[0] * rays, axis=1)
    np.testing.assert_allclose(inverse_depth[:70], np.maximum(rays[:70, 2], rays[5, 2] / 2), rtol=1e-5)
    np.testing.assert_allclose(inverse_depth[75:], -0.01 * rays[75:, 2], rtol=1e-5)


def test_the_thread_count_does_not_change_the_result(room, depth):
    parallel.set_threads(1)
    try:
        records = list(depth_steps(room, 256))
    finally:
        parallel.set_threads(2)
    np.testing.assert_array_equal(records[-1].value.range, depth.range)
    assert records[-1].warning is None
    assert np.diff([record.fraction for record in records]).min() > -1e-9


def test_a_pose_that_is_slightly_off_widens_the_uncertainty_and_draws_a_warning(room):
    error = Rotation.from_rotvec(np.radians(0.5) * unit(np.array([0.3, 1, 0.5]))).as_matrix()
    last = list(depth_steps(room.with_pose(Pose(error @ room.pose.R, room.pose.t)), 256))[-1]
    depth = last.value
    assert np.mean((np.abs(depth.range - room.left.ranges) <= 3 * depth.sigma)[depth.reliable]) > 0.9
    assert float(re.search(r"rotation differs by (.*?)°", last.warning)[1]) == pytest.approx(0.5, abs=0.05)


def test_rotation_and_blank_images_have_no_depth(room):
    with pytest.raises(NoAnswerError, match="only by a rotation"):
        finish(depth_steps(room.with_pose(Pose(room.pose.R, np.zeros(3))), 128))
    blank = View.from_panorama(np.full((64, 128, 3), 90, np.uint8))
    with pytest.raises(NoAnswerError, match="texture"):
        finish(depth_steps(StereoPair(blank, blank, room.pose), 64))
