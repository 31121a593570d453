import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stereoviz.errors import InputError
from stereoviz.geometry.pose import Pose
from stereoviz.io.results.pose import parse_pose, read_pose, write_pose

R, T = [[0.6, -0.8, 0], [0.8, 0.6, 0], [0, 0, 1]], [0.5, -2, 1e-05]
JSON = json.dumps({"R": R, "t": T}, indent=1)
MATRIX = "0.6 -0.8 0 0.5\n0.8 0.6 0 -2\n0 0 1 1e-05\n"


def read(tmp_path, text):
    path = tmp_path / "given.txt"
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return read_pose(path)


def with_fields(**fields):
    return json.dumps({"R": R, "t": T} | fields)


@pytest.mark.parametrize(
    "text",
    [
        JSON,
        "\ufeff" + JSON.replace("\n", "\r\n"),
        JSON.swapcase(),
        with_fields(Format="Stereoviz-Pose", version=1, Status="General", Units="meters", note="mine"),
        with_fields(t=[[value] for value in T]),
        MATRIX,
        MATRIX + "0 0 0 1",
        "\ufeff# pose {1}\r\n\r\n" + MATRIX.replace("\n", "  \r\n"),
        "Pose of camera 2\n" + MATRIX.replace(" ", "\t"),
        "r1,r2,r3,t\n" + MATRIX.replace(" ", ",") + ",,,\n",
        MATRIX.replace(" ", ", ").replace("\n", ", % row\r"),
        MATRIX.replace(" ", ";"),
        str(Pose(R, T).matrix),
        json.dumps(Pose(R, T).matrix.tolist()),
        json.dumps(Pose(R, T).matrix.tolist(), indent=2),
    ],
)
def test_every_spelling_gives_the_same_pose(tmp_path, text):
    pose = read(tmp_path, text)
    np.testing.assert_allclose(pose.R, R, atol=1e-12)
    assert (pose.t.tolist(), pose.unit, pose.status) == (T, "metres", "general")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" \n", "empty"),
        (JSON.encode("utf-16"), "UTF-8"),
        (JSON[:-9], "not valid JSON"),
        pytest.param('{"R": ' + "[" * 100_000, "nested too deeply", id="deep"),
        pytest.param(" " * 2**21 + JSON, "over 2 MB", id="large"),
        (with_fields(format="stereoviz-pairs"), "'stereoviz-pairs' file"),
        (with_fields(version=2), "newer stereoviz"),
        (with_fields(T=[1, 0, 0]), "'t' appears twice"),
        (with_fields(t=None), "t is missing"),
        ('{"t": [1, 0, 0]}', "R is missing"),
        (with_fields(t=[0, 5, 0, 1]), "wrong shape"),
        (with_fields(t=[float("nan"), 0, 1]), "not a finite number"),
        (with_fields(t=[10**400, 0, 1]), "not a finite number"),
        (with_fields(t=[True, 0, 1]), "not a number"),
        (with_fields(status="rotation-only"), "t is not zero"),
        (with_fields(unit="mm"), "'metres' or 'baselines'"),
        (with_fields(R=(2 * np.eye(3)).tolist()), "not a rotation"),
        (with_fields(R=(-np.eye(3)).tolist()), "reflection"),
        (MATRIX.replace(".", ","), "Line 1 has a decimal comma"),
        (MATRIX.replace("0 -2", "0,5"), "Line 2 has a decimal comma"),
        (MATRIX.replace(" -2", ""), "Line 2 has 3 numbers"),
        (MATRIX.replace("-2", "nan"), "Line 2 holds 'nan'"),
        (MATRIX.replace("-2", "(2)"), "Line 2 holds"),
        (2 * MATRIX, "6 rows"),
        (str(Pose(R, T).matrix.T), "transpose"),
    ],
)
def test_an_error_names_the_file_and_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"given.txt.*{cause}"):
        read(tmp_path, text)


def test_a_rounded_rotation_becomes_the_nearest_rotation(tmp_path):
    half = np.sqrt(0.5)
    pose = read(tmp_path, ".707 -.707 0 1\n.707 .707 0 0\n0 0 1 0")
    np.testing.assert_allclose(pose.R, [[half, -half, 0], [half, half, 0], [0, 0, 1]], atol=1e-12)


def test_a_rotation_needs_no_t(tmp_path):
    assert read(tmp_path, json.dumps({"R": R, "status": "Rotation only"})).rotation_only


@pytest.mark.parametrize("pose", [Pose(R, [0, 1, 0], "metres"), Pose(R, [0, 1, 0]), Pose(R, [0, 0, 0])])
def test_a_written_pose_reopens_equal(tmp_path, pose):
    write_pose(tmp_path / "pose.json", pose)
    again, stored = read_pose(tmp_path / "pose.json"), json.loads((tmp_path / "pose.json").read_text())
    assert (again.matrix == pose.matrix).all()
    assert again.unit == pose.unit
    assert (stored["format"], stored["version"], stored["status"]) == ("stereoviz-pose", 1, pose.status)


@given(
    st.sampled_from([JSON, MATRIX]),
    st.integers(0, 150),
    st.integers(0, 5),
    st.text('[]{},.-e09" \n', max_size=4),
)
def test_damaged_text_gives_a_rotation_or_a_message(text, start, length, noise):
    start %= len(text)
    try:
        pose = parse_pose(text[:start] + noise + text[start + length :])
    except InputError as error:
        assert "\n" not in str(error)
    else:
        np.testing.assert_allclose(pose.R @ pose.R.T, np.eye(3), atol=1e-9)
