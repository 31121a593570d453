import numpy as np
import pytest
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from stereoviz.geometry.matches import Matches, match_errors
from stereoviz.geometry.pose import Pose, pose_difference
from stereoviz.geometry.pose_refinement import refined
from stereoviz.geometry.rays import random_rays, unit
from stereoviz.pose.inliers import support_of
from stereoviz.pose.ransac import robust_pose, with_cheirality

PITCH = np.pi / 512


def random_pose(rng, baseline):
    return Pose(Rotation.random(rng=rng).as_matrix(), baseline * random_rays(rng, 1)[0])


def seen(rng, pose, depths, false=0.0, noise=0.15):
    left = random_rays(rng, len(depths))
    right = unit(left * depths[:, None] @ pose.R.T + pose.t)
    left, right = (unit(rays + noise * PITCH * rng.normal(size=rays.shape)) for rays in (left, right))
    right[: round(false * len(depths))] = random_rays(rng, round(false * len(depths)))
    return Matches(left, right, PITCH)


def error_deg(pose, truth):
    return np.degrees(max(pose_difference(pose, truth)))


@pytest.mark.parametrize("seed", range(4))
def test_most_matches_may_be_false(seed):
    rng = np.random.default_rng(seed)
    truth = random_pose(rng, 0.5)
    assert error_deg(robust_pose(seen(rng, truth, rng.uniform(1, 5, 400), false=0.6), rng), truth) < 0.3


@pytest.mark.parametrize("count", [15, 60, 1000])
@pytest.mark.parametrize("seed", range(3))
def test_noise_is_not_taken_for_travel(seed, count):
    rng = np.random.default_rng(seed)
    truth = random_pose(rng, 0)
    pose = robust_pose(seen(rng, truth, np.ones(count), false=0.3), rng)
    assert pose.rotation_only
    assert error_deg(pose, truth) < 0.1


@pytest.mark.parametrize("seed", range(3))
def test_parallax_of_half_a_pixel_is_travel(seed):
    rng = np.random.default_rng(seed)
    truth = random_pose(rng, 0.01)
    pose = robust_pose(seen(rng, truth, rng.uniform(1.5, 4, 1000), false=0.1), rng)
    assert not pose.rotation_only
    assert error_deg(pose, truth) < 10


@pytest.mark.parametrize("seed", range(3))
def test_a_few_near_points_in_a_far_scene_give_the_travel(seed):
    rng = np.random.default_rng(seed)
    truth = random_pose(rng, 0.3)
    pose = robust_pose(seen(rng, truth, np.r_[np.full(900, 1e4), rng.uniform(2, 5, 60)], false=0.1), rng)
    assert not pose.rotation_only
    assert error_deg(pose, truth) < 1


def test_many_slow_clouds_do_not_outvote_the_ground():
    rng = np.random.default_rng(0)
    truth = random_pose(rng, 0.3)
    backwards = Pose(truth.R, -truth.t)
    ground, clouds = seen(rng, truth, np.full(100, 3.0)), seen(rng, backwards, np.full(400, 20.0))
    assert with_cheirality(backwards, Matches.concatenate([ground, clouds])).t @ truth.t > 0


def test_refinement_ends_at_the_least_squares_pose():
    rng = np.random.default_rng(0)
    truth = random_pose(rng, 0.4)
    matches = seen(rng, truth, rng.uniform(1, 5, 2000))

    tangents = np.linalg.svd(truth.t[None])[2][1:]

    def errors(step):
        rotation, travel = (
            Rotation.from_rotvec(step[:3]).as_matrix() @ truth.R,
            unit(truth.t + step[3:] @ tangents),
        )
        normals = np.cross(travel, matches.left @ rotation.T)
        spread = np.sum(normals**2 + np.cross(travel, matches.right) ** 2, axis=1)
        return np.sum(normals * matches.right, axis=1) / np.sqrt(spread) / PITCH

    step = least_squares(errors, np.zeros(5)).x
    best = Pose(Rotation.from_rotvec(step[:3]).as_matrix() @ truth.R, truth.t + step[3:] @ tangents)
    start = Pose(Rotation.from_rotvec([0.004, 0, 0.003]).as_matrix() @ truth.R, truth.t + 0.005)
    pose = refined(start, matches)
    assert error_deg(pose, best) < 0.03 < 0.5 < error_deg(start, best)
    assert pose.baseline == pytest.approx(1)
    support = support_of(pose, matches)
    assert support.inliers == 2000
    assert support.coverage > 0.99


def test_points_behind_the_cameras_are_errors():
    rng = np.random.default_rng(0)
    truth = random_pose(rng, 0.5)
    matches = seen(rng, truth, np.full(200, 2.0), noise=0)
    assert match_errors(truth, matches.left, matches.right).max() < 1e-9
    assert np.median(match_errors(Pose(truth.R, -truth.t), matches.left, matches.right)) > 0.1
