import numpy as np
import pytest

from stereoviz.errors import InputError
from stereoviz.geometry.epipolar import along_circle, parallax
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import unit
from stereoviz.geometry.triangulation import triangulate


@pytest.mark.parametrize(
    ("R", "t", "cause"),
    [
        (2 * np.eye(3), [1, 0, 0], "not a rotation"),
        (-np.eye(3), [1, 0, 0], "reflection"),
        (np.eye(4), [1, 0, 0], "wrong shape"),
        (np.eye(3), [np.nan, 0, 0], "finite"),
    ],
)
def test_a_bad_pose_is_refused_with_its_cause(R, t, cause):
    with pytest.raises(InputError, match=cause):
        Pose(R, t)


def test_triangulation_recovers_depth_and_its_sensitivity():
    pose = Pose([[0, 0, 1], [0, 1, 0], [-1, 0, 0]], [0.3, -0.1, 0.2])
    points = np.random.default_rng(0).normal(0, 3, (50, 3))
    left, right, step = unit(points), unit(points @ pose.R.T + pose.t), np.full(50, 1e-7)
    depth, sigma = triangulate(pose, left, right, step)
    moved = along_circle(pose, left, parallax(pose, left, right) + step)
    np.testing.assert_allclose(depth, np.linalg.norm(points, axis=1))
    np.testing.assert_allclose(sigma, depth - triangulate(pose, left, moved, step)[0], rtol=1e-3)
