import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import Image

from stereoviz.errors import InputError
from stereoviz.geometry.cameras import Equirectangular, pixel_rays
from stereoviz.geometry.pose import relative_pose
from stereoviz.geometry.rays import unit
from stereoviz.synthetic.demo import DEMO_FILES
from stereoviz.synthetic.pairs import MIN_CLEARANCE, place_cameras, room_pair
from stereoviz.synthetic.rooms import furnished_room


def test_the_views_agree_through_range_and_pose_and_best_at_no_shift(room):
    points = (room.left.ranges[..., None] * pixel_rays(room.left.camera)) @ room.pose.R.T + room.pose.t
    distances = np.linalg.norm(points, axis=-1)
    pixels = room.right.camera.pixel_from_ray(points / distances[..., None])

    def from_right(image, shift=(0, 0)):
        places = (pixels + shift).astype(np.float32)
        return cv2.remap(image.astype(np.float32), places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)

    seen = np.abs(from_right(room.right.ranges) / distances - 1) < 0.005
    assert seen.mean() > 0.88

    def difference(shift):
        return np.abs(from_right(room.right.image.colour, shift) - room.left.image.colour)[seen].mean()

    assert difference((0, 0)) < 5
    assert all(difference((0, 0)) < difference(s) for s in ((0.2, 0), (-0.2, 0), (0, 0.2), (0, -0.2)))


@pytest.mark.parametrize(
    ("seed", "baseline", "rotation_deg"), [(1, 0, 40), (2, 0.1, 0), (3, 1.2, 170), (4, 1.5, 90)]
)
def test_cameras_have_the_requested_baseline_and_rotation_and_stand_in_free_space(
    seed, baseline, rotation_deg
):
    room, rng = furnished_room(seed), np.random.default_rng(seed)
    for _ in range(10):
        cameras = place_cameras(room, rng, baseline, rotation_deg)
        pose = relative_pose(*cameras)
        assert pose.baseline == pytest.approx(baseline)
        assert pose.rotation_only == (baseline == 0)
        assert (np.trace(pose.R) - 1) / 2 == pytest.approx(np.cos(np.radians(rotation_deg)))
        for x, y, z in (camera.inverse().t for camera in cameras):
            width, height, depth = room.size
            assert min(width / 2 - abs(x), depth / 2 - abs(z), -y, height + y) >= MIN_CLEARANCE


def test_the_room_is_closed_and_nothing_touches_a_camera(room):
    for view in (room.left, room.right):
        assert view.ranges.min() >= MIN_CLEARANCE and view.ranges.max() < 10


def test_a_seed_fixes_its_room_and_another_gives_another():
    first, again, other = furnished_room(5), furnished_room(5), furnished_room(6)
    np.testing.assert_array_equal(first.solids, again.solids)
    assert first.size != other.size and first.textures != other.textures


@pytest.mark.parametrize("bad", [{"seed": -1}, {"baseline": 9}, {"rotation_deg": np.nan}, {"rows": 0}])
def test_impossible_settings_are_refused(bad):
    with pytest.raises(InputError, match="give a value from"):
        room_pair(**{"seed": 0, **bad})


def test_the_demo_images_satisfy_the_epipolar_constraint_of_their_pose():
    *paths, pose_path = DEMO_FILES
    assert sum(path.stat().st_size for path in paths) < 1_250_000
    pose = {name: np.array(value) for name, value in json.loads(pose_path.read_text()).items()}
    assert np.linalg.norm(pose["t"]) == pytest.approx(0.35, abs=0.01)
    greys = [np.asarray(Image.open(path).convert("L").reduce(2)) for path in paths]
    (left, left_descriptors), (right, right_descriptors) = (
        cv2.SIFT_create(800).detectAndCompute(g, None) for g in greys
    )
    nearest = cv2.BFMatcher().knnMatch(left_descriptors, right_descriptors, 2)
    pixels = [
        (left[a.queryIdx].pt, right[a.trainIdx].pt) for a, b in nearest if a.distance < 0.6 * b.distance
    ]
    rays = Equirectangular(1024, 512).ray_from_pixel(np.array(pixels))
    normals = unit(np.cross(pose["t"], rays[:, 0] @ pose["R"].T))
    assert len(rays) > 100
    assert np.degrees(np.median(np.abs((normals * rays[:, 1]).sum(axis=1)))) < 0.1


def test_finding_the_demo_does_not_load_numba():
    code = "import sys, stereoviz.synthetic.demo; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
