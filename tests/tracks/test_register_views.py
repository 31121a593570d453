from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from benchmarks.scenes.walks import camera_errors, handheld_path
from stereoviz.api.tracks import DataSetMatch, _drift_warning
from stereoviz.geometry.neighbours import following_pairs
from stereoviz.geometry.pose import Pose, relative_pose
from stereoviz.geometry.rays import unit
from stereoviz.sphere.dataset import ViewFiles
from stereoviz.tracks.register_views import Edge, register_views
from stereoviz.tracks.tracks import Links

PITCH = np.pi / 512
POSES = handheld_path(8, 0, closed=False)
POINTS = 5 * unit(np.random.default_rng(0).normal(size=(100, 3)))
DATASET = SimpleNamespace(files=[ViewFiles(Path(f"{view}.jpg")) for view in range(8)])


def exact_edge(left, right):
    pose = relative_pose(POSES[left], POSES[right])
    seen = np.stack([POINTS @ POSES[view].R.T + POSES[view].t for view in (left, right)], axis=1)
    views, ranges = np.tile([left, right], (100, 1)), np.linalg.norm(seen, axis=2) / pose.baseline
    links = Links(views, unit(seen), ranges, np.ones(100), np.zeros((100, 3), np.uint8))
    return Edge(left, right, Pose(pose.R, unit(pose.t)), links)


def summary(closures):
    return DataSetMatch(None, 0, 0, 0, closures).drift_summary()


def test_exact_edges_give_the_true_poses_and_no_drift():
    found = register_views([exact_edge(*both) for both in following_pairs(8)], 8, PITCH)
    assert camera_errors(found.camera_from_world, POSES).max() < 1e-9
    assert "6 further image pairs to within 0.01° and 0.01%" in summary(found.closures)
    assert _drift_warning(DATASET, found.closures, PITCH) is None


@pytest.mark.parametrize("wrong", following_pairs(8))
def test_a_wrong_rotation_in_any_edge_is_measured(wrong):
    edges = {both: exact_edge(*both) for both in following_pairs(8)}
    pose, error = edges[wrong].pose, Rotation.from_euler("y", 2, degrees=True).as_matrix()
    edges[wrong] = replace(edges[wrong], pose=Pose(error @ pose.R, error @ pose.t))
    closures = register_views(list(edges.values()), 8, PITCH).closures
    assert np.degrees(max(closure.rotation for closure in closures)) == pytest.approx(2)
    assert ".jpg are 2.00° from" in _drift_warning(DATASET, closures, PITCH)


def test_a_wrong_scale_is_measured():
    edges = [exact_edge(*both) for both in following_pairs(3)]
    edges[1] = replace(edges[1], links=replace(edges[1].links, ranges=edges[1].links.ranges / 1.05))
    (closure,) = register_views(edges, 3, PITCH).closures
    long, first = (relative_pose(POSES[0], POSES[view]).baseline for view in (2, 1))
    assert closure.distance == pytest.approx(0.05 * long / first)


def test_a_chain_with_no_spare_edge_claims_no_accuracy():
    found = register_views([exact_edge(view, view + 1) for view in range(7)], 8, PITCH)
    assert all(found.camera_from_world) and "unknown" in summary(found.closures)
