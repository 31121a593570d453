"""An array gives the same result as the same pixels in a file."""

import numpy as np
import pytest
from PIL import Image

import stereoviz as sv

PIXELS = np.random.default_rng(0).integers(0, 256, (2, 32, 64, 3), np.uint8)


def saved(folder, *arrays):
    paths = [folder / f"{number}.png" for number in range(len(arrays))]
    for path, array in zip(paths, arrays, strict=True):
        Image.fromarray(array).save(path)
    return paths


def assert_same_views(found, expected):
    for view, other in ((found.left, expected.left), (found.right, expected.right)):
        assert view.camera == other.camera
        np.testing.assert_array_equal(view.image.colour, other.image.colour)
        np.testing.assert_array_equal(view.image.valid, other.image.valid)


@pytest.mark.parametrize("pixels", [PIXELS, PIXELS[..., 0], PIXELS // 5], ids=["rgb", "grey", "dark"])
@pytest.mark.parametrize(
    "convert",
    [
        np.asfortranarray,
        lambda each: each / 255,
        lambda each: each.astype(np.float32) / 255,
        lambda each: each.astype(float),
        lambda each: each.astype(int),
        lambda each: (each * np.uint16(257)).astype(">u2"),
    ],
)
def test_an_array_of_any_type_equals_its_file(tmp_path, pixels, convert):
    pair = sv.open_pair(*convert(pixels))
    assert_same_views(pair, sv.open_pair(*saved(tmp_path, *pixels)))
    assert pair.left.path is None


def test_both_images_share_one_scaling(tmp_path):
    left = 30000 + 4 * PIXELS[0, ..., 0].astype(np.uint16)
    right = np.minimum(left, 30500)
    pair = sv.open_pair(left, right)
    assert_same_views(pair, sv.open_pair(*saved(tmp_path, left, right)))
    first, second = pair.left.image.colour[..., 0], pair.right.image.colour[..., 0]
    np.testing.assert_array_equal(first[left == right], second[left == right])
    assert np.abs(first.astype(int) - PIXELS[0, ..., 0]).max() <= 1


def test_masks_and_lenses_apply_to_arrays(tmp_path):
    mask = np.ones((16, 32), bool)
    mask[:5, :9] = False
    *images, mask_file = saved(tmp_path, *PIXELS, mask)
    lens = {"lens": "pinhole", "fov_deg": 90}
    expected = sv.open_pair(*images, mask_left=mask_file, mask_right=mask_file, **lens)
    assert_same_views(sv.open_pair(*PIXELS, mask_left=mask, mask_right=mask * 0.5, **lens), expected)


def test_nan_is_ignored_and_the_array_is_left_alone():
    left = PIXELS[0] / 255
    left[3:9, 5:20, 1] = np.nan
    before = left.copy()
    for given in (left, np.ma.masked_array(PIXELS[0], np.isnan(left))):
        valid = sv.open_pair(given, PIXELS[1]).left.image.valid
        np.testing.assert_array_equal(valid, ~np.isnan(left[..., 1]))
    np.testing.assert_array_equal(left, before)


@pytest.mark.parametrize("rows", [3, 4])
def test_a_pose_may_be_a_matrix(rows):
    pose = sv.Pose([[0, 0, 1], [0, 1, 0], [-1, 0, 0]], [-0.3, 0, 0.1])
    np.testing.assert_array_equal(sv.open_pair(*PIXELS, pose.matrix[:rows]).pose.matrix, pose.matrix)


def test_an_array_is_encoded_as_its_file(tmp_path):
    assert sv.encode(PIXELS[0] / 255, 0.3, rows=32) == sv.encode(*saved(tmp_path, PIXELS[0]), 0.3, rows=32)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"left": np.zeros((3, 32, 64))}, "left has shape .* channels last"),
        ({"right": np.zeros((32, 64, 4))}, "right has shape .* alpha"),
        ({"left": np.zeros(5)}, "left has shape"),
        ({"left": np.zeros((0, 0))}, "left has shape"),
        ({"left": np.zeros((32, 64), complex)}, "left is of type complex"),
        ({"left": np.full((32, 64), np.nan)}, "left is NaN"),
        ({"left": [[1, 2]]}, "left is of type list"),
        ({"left": np.zeros((30, 40))}, "left is 40×30"),
        ({"mask_left": np.zeros((32, 64))}, "mask_left is all zero"),
        ({"mask_right": np.ones((32, 32))}, "mask_right is 32×32, another shape"),
        ({"pose": np.eye(3)}, r"pose has shape \(3, 3\)"),
        ({"pose": 2 * np.eye(4)[:3]}, "pose: R is not a rotation"),
        ({"pose": np.ones((4, 4))}, "pose: .*last row"),
    ],
)
def test_a_wrong_array_is_refused_by_name(given, message):
    with pytest.raises(sv.InputError, match=message):
        sv.open_pair(**{"left": PIXELS[0], "right": PIXELS[1], **given})
