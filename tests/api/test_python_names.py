import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import stereoviz as sv
from stereoviz.geometry.pose import pose_difference


def loaded_after(code):
    """The top-level packages that a new Python has imported after running `code`."""
    listing = subprocess.check_output(
        [sys.executable, "-c", f"{code}\nimport sys; print(*sys.modules)"], text=True
    )
    return {name.partition(".")[0] for name in listing.split()}


def test_importing_loads_no_library():
    assert loaded_after("import stereoviz").isdisjoint({"numpy", "PIL", "PySide6"})


def test_the_way_to_the_window_is_light():
    loaded = loaded_after("import stereoviz.cli.app, stereoviz.cli.commands.window, stereoviz.api.inputs")
    assert "PIL" in loaded
    assert loaded.isdisjoint({"numba", "scipy", "poselib", "rich", "PySide6"})


def test_every_public_name_is_there():
    assert [getattr(sv, name).__name__ for name in sv.__all__] == sv.__all__
    assert not hasattr(sv, "absent")


@pytest.fixture
def images(room_files):
    return str(room_files / "left.png"), room_files / "right.png"


def test_match_gives_the_verified_pairs_unless_asked_for_all(images, room):
    pair = sv.open_pair(*images, pose=room.pose)
    verified, everything = sv.match(pair, rows=128), sv.match(pair, rows=128, rejected=True)
    assert 0 < len(verified) < len(everything)
    assert (verified.right.ray == everything.right.ray[everything.verified]).all()


def test_a_baseline_scales_a_given_pose(images, room_files, room):
    pose = sv.open_pair(*images, pose=room_files / "pose.json", baseline=3).pose
    np.testing.assert_allclose(pose.t, 10 * room.pose.t)


def test_a_missing_pose_is_estimated_at_the_baseline(images, room):
    pose = sv.match(sv.open_pair(*images, baseline=0.3), "paper", rows=128).pose
    assert isinstance(pose, sv.PoseEstimate)
    assert (pose.baseline, pose.unit) == (pytest.approx(0.3), "metres")
    assert np.degrees(max(pose_difference(pose, room.pose))) < 1


def test_an_inverted_pose_warns_at_the_callers_line(images, room):
    with pytest.warns(UserWarning) as caught:
        sv.match(sv.open_pair(*images, pose=room.pose.inverse()), rows=64)
    assert "inverse" in str(caught[0].message)
    assert caught[0].filename == __file__


def test_one_image_twice_with_a_travelling_pose_warns(images):
    with pytest.warns(UserWarning, match="no parallax"):
        sv.match(sv.open_pair(images[0], images[0], sv.Pose(np.eye(3), [0.3, 0, 0])), rows=128)


def test_thumbnails_warn(images, room, tmp_path):
    for name, image in zip("ab", images, strict=True):
        Image.open(image).resize((96, 48)).save(tmp_path / f"{name}.png")
    with pytest.warns(UserWarning, match="only 48 rows"):
        sv.match(sv.open_pair(tmp_path / "a.png", tmp_path / "b.png", room.pose), rows=256)


def test_what_is_neither_a_path_nor_an_array_is_refused(images):
    with pytest.raises(sv.InputError, match="pose is of type dict; give a Pose"):
        sv.open_pair(*images, pose={})
