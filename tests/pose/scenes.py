"""Image pairs that the tests of the pose, the workspace and the window share."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np

import stereoviz as sv
from benchmarks.scenes.hard_scenes import hard_scene


@cache
def poster_pair():
    """A pinhole camera moves towards one slanted plane, which two poses explain exactly."""
    noise = np.random.default_rng(0).normal(size=(2, 240, 320))
    left = cv2.GaussianBlur(noise[0], (0, 0), 1.5) + 2 * cv2.GaussianBlur(noise[1], (0, 0), 4)
    pose, plane = sv.Pose(np.eye(3), [0.08, 0, -0.12]), np.array([-0.3, 0.3, 0.9])
    focal = 160 / np.tan(np.radians(40))
    intrinsics = np.array([[focal, 0, 159.5], [0, focal, 119.5], [0, 0, 1]])
    homography = intrinsics @ (pose.R + np.outer(pose.t, plane)) @ np.linalg.inv(intrinsics)
    right = cv2.warpPerspective(left, homography, (320, 240), None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT)
    return replace(sv.open_pair(left, right, lens="pinhole", fov_deg=80), true_pose=pose)


@cache
def posed_scene(kind):
    """A small hard scene with its true pose, and its left view's labels."""
    scene = hard_scene(kind, 2, rows=256)
    return scene.pair.with_pose(scene.pair.true_pose), scene.labels
