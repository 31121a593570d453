import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from stereoviz.geometry.rays import unit
from stereoviz.pose import five_point
from stereoviz.pose.five_point import five_point_poses


@pytest.fixture(autouse=True)
def without_poselib(monkeypatch):
    monkeypatch.setattr(five_point, "poselib", None)


def samples(count, baseline):
    """Five points all around the cameras, and the true [R | t], for each sample."""
    rng = np.random.default_rng(0)
    R, t = Rotation.from_quat(rng.normal(size=(count, 4))).as_matrix(), unit(rng.normal(size=(count, 3)))
    points = 2 * rng.normal(size=(count, 5, 3))
    return unit(points), unit(points @ R.mT + baseline * t[:, None]), np.dstack([R, t])


def share_found(wanted, found):
    return np.mean(np.abs(wanted[:, None] - found).max(axis=(2, 3)).min(axis=1) < 1e-5)


@pytest.mark.parametrize("baseline", [0.05, 1.0])
def test_the_true_pose_is_among_the_solutions(baseline):
    left, right, true = samples(200, baseline)
    assert share_found(true, five_point_poses(left, right)) >= 0.98


def test_the_solutions_are_those_of_poselib():
    poselib = pytest.importorskip("poselib")
    left, right, _ = samples(200, 0.5)
    theirs = np.array([pose.Rt for poses in map(poselib.relpose_5pt, left, right) for pose in poses])
    ours = five_point_poses(left, right)
    assert share_found(theirs, ours) >= 0.98 and share_found(ours, theirs) >= 0.98


@pytest.mark.filterwarnings("error")
def test_degenerate_samples_give_no_error_and_only_rotations():
    left, right, _ = samples(50, 0)
    repeated = np.tile([0.0, 0, 1], (1, 5, 1))
    for first, second in ((left, right), (left, left), (left[:, [0] * 5], right), (repeated, repeated)):
        assert np.allclose(np.linalg.det(five_point_poses(first, second)[:, :, :3]), 1, atol=1e-5)
