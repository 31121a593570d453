"""Known points, seen through any camera, as the source of an export."""

import numpy as np
from scipy.spatial.transform import Rotation

from stereoviz.geometry.layouts import inside
from stereoviz.geometry.pose import Pose
from stereoviz.io.exports.source import ExportSource
from stereoviz.io.results.pairs import StoredPairs

ROTATION = Rotation.from_rotvec([0.05, -0.12, 0.08]).as_matrix()
TRANSLATED, ROTATED = Pose(ROTATION, [0.3, -0.05, 0.1], "metres"), Pose(ROTATION, np.zeros(3))


def seen_through(folder, left, right=None, pose=TRANSLATED, names=("left.jpg", "right.jpg")):
    """The source, its points in the left camera's frame, and their pixels as (n, 2, 2)."""
    rng, right = np.random.default_rng(0), right or left
    first = rng.uniform(0, (left.width - 1, left.height - 1), (300, 2))
    depth = rng.uniform(2, 5, len(first))
    points = left.ray_from_pixel(first) * depth[:, None]
    both = np.stack([points, points @ pose.R.T + pose.t], axis=1)
    rays = both / np.linalg.norm(both, axis=2, keepdims=True)
    pixels, count = np.stack([first, right.pixel_from_ray(rays[:, 1])], axis=1), len(first)
    stored = StoredPairs(
        tuple(folder / name for name in names),
        (left, right),
        pose,
        rays,
        depth * (np.nan if pose.rotation_only else 1),
        rng.random((count, 4)),
        rng.integers(0, 256, (count, 3), np.uint8),
        np.ones(count, bool),
        np.full(count, "", object),
        np.zeros(count, bool),
    )
    kept = inside(right, pixels[:, 1])
    assert kept.sum() > 50
    return ExportSource.of_pairs("pairs.json", stored[kept]), points[kept], pixels[kept]
