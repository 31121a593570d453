"""Photographs with something odd about them, followed from the file to the correspondences."""

import base64
import locale
import sys

import cv2
import numpy as np
import pytest
from PIL import Image

import stereoviz as sv
from stereoviz.geometry.rays import angle_between, lonlat_from_ray
from stereoviz.io.images.view import read_view
from stereoviz.io.results.pose import read_pose, write_pose
from stereoviz.sphere.ground_truth import CORRECT_WITHIN, ground_truth_error

# 64×32 pixels: the left half red, the right half blue.
HEIC = base64.b64decode(
    "AAAAHGZ0eXBoZWljAAAAAG1pZjFoZWljbWlhZgAAAX1tZXRhAAAAAAAAACFoZGxyAAAAAAAAAABwaWN0AAAAAAAAAAAAAAAAAAAA"
    "ACJpbG9jAAAAAERAAAEAAQAAAAABoQABAAAAAAAAAHQAAAAjaWluZgAAAAAAAQAAABVpbmZlAgAAAAABAABodmMxAAAAAA5waXRt"
    "AAAAAAABAAAA/WlwcnAAAADdaXBjbwAAAHZodmNDAQNwAAAAkAAAAAAAHvAA/P34+AAADwNgAAEAGEABDAH//wNwAAADAJAAAAMA"
    "AAMAHroCQGEAAQAqQgEBA3AAAAMAkAAAAwAAAwAeoCCBBZbq5Ka5uAhoMCAAAAMDIAAAAwAhYgABAAZEAcFzwIkAAAATY29scm5j"
    "bHgAAQANAAaAAAAAFGlzcGUAAAAAAAAAQAAAAEAAAAAoY2xhcAAAAEAAAAABAAAAIAAAAAEAAAAAAAAAAv///+AAAAACAAAAEHBp"
    "eGkAAAAAAwgICAAAABhpcG1hAAAAAAAAAAEAAQWBAgMFhAAAAHxtZGF0AAAAcCgBrwngOSMkv//40n//9/QeQ/YKWcF//fjmff4E"
    "F//+q+dRXZU53HWHUzNZ13oW/EqR3FnQSaCykWAEYciZQLPifz/mhiKEl5gzX6eauZ2M+0LXrx4xVOQPyjvt3iI7zMIPSA1/VovC"
    "jpmafvOxNcA="
)


def test_heic_opens_with_its_extra(tmp_path):
    pytest.importorskip("pi_heif")
    (tmp_path / "a.heic").write_bytes(HEIC)
    colour = read_view(tmp_path / "a.heic").image.colour
    np.testing.assert_allclose(colour[16, [8, 56]], [(200, 40, 40), (40, 40, 200)], atol=6)


def test_heic_without_its_extra_names_the_remedy(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pi_heif", None)
    (tmp_path / "a.heic").write_bytes(HEIC)
    with pytest.raises(sv.InputError, match=r"HEIC format.*pip install pi-heif"):
        read_view(tmp_path / "a.heic")


def test_a_high_dynamic_range_file_is_named_with_the_remedy(tmp_path):
    cv2.imwrite(tmp_path / "a.hdr", np.full((8, 16, 3), 1e4, np.float32))
    with pytest.raises(sv.InputError, match=r"Radiance HDR format.*Give a JPEG"):
        read_view(tmp_path / "a.hdr")


def test_a_decimal_comma_locale_reads_and_writes_points(tmp_path):
    before = locale.setlocale(locale.LC_NUMERIC)
    try:
        locale.setlocale(locale.LC_NUMERIC, "de_DE.UTF-8")
    except locale.Error:
        pytest.skip("the locale de_DE.UTF-8 is not installed")
    try:
        (tmp_path / "pose.txt").write_text("1 0 0 0.5\n0 1 0 0\n0 0 1 0")
        write_pose(tmp_path / "pose.json", read_pose(tmp_path / "pose.txt"))
    finally:
        locale.setlocale(locale.LC_NUMERIC, before)
    assert "[0.5,0.0,0.0]" in (tmp_path / "pose.json").read_text()


@pytest.fixture(scope="module")
def pairs(room, tmp_path_factory):
    """The left front is transparent, and the nadirs are masked."""
    folder = tmp_path_factory.mktemp("awkward")
    rows, columns = np.mgrid[:256, :512]
    alpha = np.where(abs(columns - 255.5) < 128, 0, 255).astype(np.uint8)
    Image.fromarray(np.dstack([room.left.image.colour, alpha])).save(folder / "left.png")
    Image.fromarray(room.right.image.colour).save(folder / "right.png")
    Image.fromarray(rows < 224).save(folder / "tripod.png")
    masks = {"mask_left": folder / "tripod.png", "mask_right": folder / "tripod.png"}
    return sv.match(sv.open_pair(folder / "left.png", folder / "right.png", room.pose, **masks), rows=256)


def test_nothing_is_found_under_alpha_zero_or_on_a_masked_tripod(pairs):
    assert len(pairs) > 300
    assert pairs.left.ray[:, 2].max() < 0
    for atoms in (pairs.left, pairs.right):
        assert np.degrees(lonlat_from_ray(atoms.ray)[1]).min() > -67.5


def test_a_feature_on_the_seam_is_matched_once_and_its_error_wraps(room, pairs):
    left, right = pairs.left.ray, pairs.right.ray
    across = (left[:, 0] * right[:, 0] < 0) & (right[:, 2] < -0.5)
    assert across.sum() > 10
    assert np.mean(ground_truth_error(room, left[across], right[across]) < CORRECT_WITHIN) > 0.9
    near = left[np.abs(left[:, 0]) < 0.05]
    east, west = near[near[:, 0] > 0], near[near[:, 0] < 0]
    assert angle_between(east[:, None], west).min() > 0.25 * np.pi / 256
