from pathlib import Path

import cv2
import numpy as np
import pytest

from stereoviz.api.inputs import PairFiles
from stereoviz.io.images.optics import Optics
from stereoviz.workspace.core.messages import Messages
from stereoviz.workspace.core.workspace import Activity
from stereoviz.workspace.inputs.drop import CLASSIFY, classify_files, drop_files
from stereoviz.workspace.inputs.images import OPEN, Inputs, open_files
from stereoviz.workspace.pose.state import POSE_FILE, PoseState
from tests.workspace.helpers import show_image_pair


@pytest.fixture
def opened(workspace, run_until):
    def wait():
        run_until(lambda: not any(map(workspace.state[Activity].task, (CLASSIFY, OPEN, POSE_FILE))))
        return workspace.state[Inputs]

    return wait


@pytest.mark.parametrize("fault", ["missing", "truncated", "no image", "bad pose"])
def test_a_bad_file_is_named_and_what_was_open_stays_open(
    workspace, opened, room, room_files, tmp_path, fault
):
    left, right, bad = room_files / "left.png", room_files / "right.png", tmp_path / "bad"
    if fault != "missing":
        bad.write_bytes(left.read_bytes()[:5000] if fault == "truncated" else b"some words")
    show_image_pair(workspace, room)
    open_files(workspace, PairFiles(left, right, bad) if fault == "bad pose" else PairFiles(left, bad))
    assert opened().image_pair is room
    (message,) = workspace.state[Messages].items
    assert message.level == "error" and str(bad) in message.text


def test_files_are_sorted_as_people_number_them():
    images, poses, _ = classify_files(map(Path, ["IMG_10.JPG", "Pose.JSON", "img_9.jpg"]))
    assert (images, poses) == ([Path("img_9.jpg"), Path("IMG_10.JPG")], [Path("Pose.JSON")])


def test_photographs_dropped_one_by_one_keep_their_order(workspace, opened, room_files):
    first, second, pose = room_files / "right.png", room_files / "left.png", room_files / "pose.json"
    drop_files(workspace, [first])
    assert opened().image_pair is None and "Now drop the right one" in workspace.state[Messages].items[0].text
    drop_files(workspace, [second])
    assert opened().files == PairFiles(first, second)
    drop_files(workspace, [pose])
    assert opened().image_pair and workspace.state[PoseState].source == "from pose.json"


def test_a_json_file_with_a_camera_is_a_calibration(workspace, opened, room_files, tmp_path):
    left, right, lens = tmp_path / "a.png", tmp_path / "b.png", tmp_path / "lens.json"
    for path in (left, right):
        cv2.imwrite(str(path), cv2.imread(str(room_files / "left.png"))[:60, :80])
    storage = cv2.FileStorage(str(lens), cv2.FILE_STORAGE_WRITE)
    storage.write("camera_matrix", np.array([[70.0, 0, 39.5], [0, 70, 29.5], [0, 0, 1]]))
    storage.write("distortion_coefficients", np.zeros((1, 5)))
    storage.release()
    drop_files(workspace, [left, right])
    assert opened().image_pair is None
    drop_files(workspace, [lens])
    assert opened().files == PairFiles(left, right, optics=Optics((lens,)))

    (plain := tmp_path / "plain.json").write_text('{"R": [[1,0,0],[0,1,0],[0,0,1]], "t": [1,0,0]}', "utf-8")
    (project := tmp_path / "transforms.json").write_text(
        '{"fl_x": 70, "frames": [{"file_path": "a.png", "transform_matrix": []}]}', "utf-8"
    )
    for pose in (plain, room_files / "pose.json"):
        assert classify_files([pose, lens, project]) == ([], [pose], [lens, project])


def test_dismissing_the_prompt_forgets_the_first_photograph(workspace, room_files):
    drop_files(workspace, [room_files / "right.png"])
    workspace.dismiss(lambda message: True)
    drop_files(workspace, [room_files / "left.png"])
    assert not workspace.busy and "left.png will be the left" in workspace.state[Messages].items[0].text


@pytest.mark.parametrize("names", [["a.png", "b.png", "c.png"], ["pose.json"]])
def test_a_drop_that_makes_no_image_pair_says_what_to_drop(workspace, opened, names):
    drop_files(workspace, map(Path, names))
    opened()
    (message,) = workspace.state[Messages].items
    assert not workspace.busy and message.level == "error" and "Drop" in message.text
