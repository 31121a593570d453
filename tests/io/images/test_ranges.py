import shutil

import numpy as np
import pytest
from PIL import Image

from stereoviz.api.inputs import PairFiles, open_pair, open_pair_steps
from stereoviz.geometry.cameras import Equirectangular
from stereoviz.geometry.rays import fibonacci_rays
from stereoviz.io.images.ranges import write_ranges
from stereoviz.sphere.ground_truth import has_ground_truth, range_along
from stereoviz.synthetic.demo import DEMO_FILES


@pytest.fixture
def files(room, room_files, tmp_path):
    folder = shutil.copytree(room_files, tmp_path / "room")
    write_ranges(folder / "left-range-mm.png", room.left.ranges)
    return [folder / name for name in ("left.png", "right.png", "pose.json")]


def test_ranges_beside_the_left_image_give_ground_truth_with_the_file_s_pose(files, room):
    pair = open_pair(*files, baseline=2.0)
    np.testing.assert_allclose(pair.left.ranges, room.left.ranges, atol=6e-4)
    np.testing.assert_allclose(pair.true_pose.t, room.pose.t)
    assert not has_ground_truth(open_pair(*files[:2]))
    assert not has_ground_truth(open_pair(files[1], files[0], files[2]))


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [(np.zeros((8, 16), np.uint8), "16-bit"), (np.zeros((8, 8), np.uint16), "2:1"), (None, "not an image")],
)
def test_a_bad_range_image_is_a_warning_and_the_pair_still_opens(files, pixels, cause):
    path = files[0].with_name("left-range-mm.png")
    path.write_text("nothing")
    if pixels is not None:
        Image.fromarray(pixels).save(path)
    records = list(open_pair_steps(PairFiles(*files)))
    (warning,) = (record.warning for record in records if record.warning)
    assert cause in warning and path.name in warning
    assert not has_ground_truth(records[-1].value)


def test_the_demo_s_ranges_warp_its_left_image_onto_its_right():
    pair, rays = open_pair(*DEMO_FILES), fibonacci_rays(3000)

    def colours(view, directions):
        u, v = np.rint(Equirectangular(2048, 1024).pixel_from_ray(directions)).astype(int).T
        return view.image.colour[v.clip(0, 1023), u % 2048].astype(float)

    def difference(scale):
        points = scale * range_along(pair.left.ranges, rays)[:, None] * rays
        projected = colours(pair.right, points @ pair.true_pose.R.T + pair.true_pose.t)
        return np.abs(colours(pair.left, rays) - projected).mean()

    assert difference(1) < 0.8 * min(difference(0.95), difference(1.05))
