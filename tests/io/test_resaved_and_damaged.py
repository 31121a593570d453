"""Calibration, pose and data set files as editors save them, as accidents leave them, and past the limits."""

import json
import random
import re
import struct

import numpy as np
import pytest

from stereoviz.errors import InputError
from stereoviz.geometry.lenses import Calibrated
from stereoviz.io.calibration.recognise import _read_project
from stereoviz.io.results.dataset import read_dataset
from stereoviz.io.results.pose import read_pose
from tests.io.calibration_samples import FORMATS, POSE, TEXT_FORMATS, T, kalibr

DECIMAL = re.compile(r"(?<!YAML.)(?<!version=.)(?<![\w.])\d+\.\d+(?![\w.])")
RESAVED = {
    "a byte order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "tabs": lambda text: re.sub(r"(?<=\S) +", "\t", text),
    "blank lines": lambda text: "\n \n" + text.replace("\n", "\n\n"),
    "no blank lines": lambda text: re.sub("\n+", "\n", text).strip(),
    "trailing spaces": lambda text: text.replace("\n", " \t\n"),
    "exponents": lambda text: DECIMAL.sub(lambda found: f"{float(found[0]):.17E}", text),
}
POSE_JSON = json.dumps({"R": POSE.R.tolist(), "t": T.tolist()}, indent=1)
POSE_MATRIX = "".join(" ".join(map(str, row)) + "\n" for row in POSE.matrix.tolist())
DATASET = json.dumps(
    {"views": [{"image": "a.png", "mask": "a.png"} | json.loads(POSE_JSON)] * 2, "pairs": [[1, 0]]}, indent=1
)
NOISE = [
    *(bytes([byte]) for byte in b"\0\xff\n\t \"'#&*!%,-.:<>[]{}=09e\\"),
    *(b"nan", b"1e999", b"1e14", b"-1", b"null", b"true", b"[]", b"{}", b"9" * 5000, b"\\ud800", b"\xff" * 8),
    *(b"*a", b"&a ", b"<<: ", b"? ", b"---\n", b"!!", b"&#0;", b"\\U99999999", "²\u2028".encode()),
]


@pytest.fixture(autouse=True)
def uncached(monkeypatch):
    """These tests rewrite a file faster than its time stamp ticks."""
    monkeypatch.setattr("stereoviz.io.calibration.recognise._read_project", _read_project.__wrapped__)


def written(folder, content):
    (folder / "a.png").touch()
    (folder / "given").write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / "given"


def damaged(content, count):
    """Seeded: cut short, or with a stretch, a number or a line replaced."""
    data, rng = content.encode() if isinstance(content, str) else content, random.Random(0)
    numbers, lines = ([found.span() for found in re.finditer(each, data)] for each in (rb"[\d.]+", rb".+\n?"))
    for _ in range(count):
        start = rng.randrange(len(data))
        spans = [(start, start + rng.randrange(4)), rng.choice(numbers or lines), rng.choice(lines)]
        start, end = rng.choice([*spans, *spans, (start, len(data))])
        yield data[:start] + b"".join(rng.choices(NOISE, k=rng.choice([0, 1, 1, 2]))) + data[end:]


def count_errors(read, content, folder, count):
    refused = 0
    for each in damaged(content, count):
        try:
            read(each)
        except InputError as error:
            assert str(folder) in str(error) and len(str(error)) < 1000, each
            refused += 1
    return refused


@pytest.mark.parametrize("name", TEXT_FORMATS)
def test_a_resaved_calibration_gives_the_same(samples, tmp_path, name):
    for change in RESAVED.values():
        samples[name].check(samples[name].read(tmp_path, change(samples[name].content)))


@pytest.mark.parametrize("change", RESAVED)
def test_resaved_poses_and_data_sets_give_the_same(tmp_path, change):
    poses = [read_pose(written(tmp_path, RESAVED[change](text))) for text in (POSE_JSON, POSE_MATRIX)]
    listing = read_dataset(written(tmp_path, RESAVED[change](DATASET)))
    assert listing.pairs == ((1, 0),) and not listing.warnings
    for pose in (*poses, *listing.camera_from_world):
        np.testing.assert_allclose(pose.matrix, POSE.matrix, atol=1e-12)


@pytest.mark.parametrize(
    "name", [name for name in TEXT_FORMATS if name not in ("opensfm", "opencv-json", "nerfstudio")]
)
def test_comments_change_nothing(samples, tmp_path, name):
    text = samples[name].content
    comment = "<!-- cam0=1: é -->\n" if text.startswith("<") else "# cam0=1: {é}\n"
    samples[name].check(samples[name].read(tmp_path, comment + text + comment))


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("kalibr", str.upper),
        ("kalibr", lambda text: text.replace(": ", ":\xa0")),
        ("opencv-json", lambda text: "".join(text.split())),
        ("opencv-xml", lambda text: text.replace("?>", '\n encoding="unheard-of"?>')),
        ("ocamcalib", lambda text: "Our camera\n" + re.sub("#.*", "", text)),
        ("middlebury", lambda text: text.replace("=", " = ").upper()),
        ("opensfm", lambda text: text.replace('"brown"', '"Brown "').replace("shots", "Shots")),
    ],
)
def test_a_formats_own_variations_give_the_same(samples, tmp_path, name, change):
    samples[name].check(samples[name].read(tmp_path, change(samples[name].content)))


@pytest.mark.parametrize("name", TEXT_FORMATS)
def test_decimal_commas_are_refused_with_the_line(samples, tmp_path, name):
    text = DECIMAL.sub(lambda found: found[0].replace(".", ","), samples[name].content)
    with pytest.raises(InputError, match=r"Line \d+.*decimal"):
        samples[name].read(tmp_path, text)


@pytest.mark.parametrize("name", TEXT_FORMATS)
def test_utf_16_is_refused_as_such(samples, tmp_path, name):
    with pytest.raises(InputError, match="UTF-8"):
        samples[name].read(tmp_path, samples[name].content.encode("utf-16"))


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("kalibr", "  camera_model", "\tcamera_model", "Line 2 is indented with a tab"),
        ("kalibr", "pinhole", "pinhole.", "camera_model 'pinhole.' is unknown"),
        ("kalibr", "400.5, ", "", r"Line 3 \(intrinsics\) has 3 numbers"),
        ("kalibr", "400.5", "-400.5", "focal length"),
        ("kalibr", "equidistant", "none", "there are coefficients"),
        ("kalibr", r"equidistant\n.*", "radtan\n  distortion_coeffs: [-0,3, 0, 0, 0]", "decimal commas"),
        ("kalibr", "cam1", "cam0", "repeats the field cam0"),
        ("kalibr", r"\[0.9677", "[1.9677", "not a rotation"),
        ("opencv-yml", "\nT:", "\nU:", "field T is missing"),
        ("opencv-yml", "\nM2:", "\nN2:", "not the right one's"),
        ("opencv-yml", r"0\., 0\., 1\. ", "321.5, 238.75, 1. ", "transpose"),
        ("opencv-xml", "</M1>", "</M>", "Line .* is not valid XML"),
        ("ocamcalib", "4 -2.1", "4 2.1", "start with a negative"),
        ("ocamcalib", "480 640", "", "4 lines of numbers"),
        ("middlebury", "193.001", "0", "Line 4 has a baseline"),
        ("opensfm", "^", "// mine\n", "comment"),
        ("opensfm", '"projection_type": "brown",', "", "perspective camera has no p1"),
        ("opensfm", "brown", "fisheye624", "not supported"),
        ("cameras.txt", "\n2 ", "\n3 ", "camera 2 is not in cameras.txt"),
        ("cameras.txt", "OPENCV_FISHEYE(.*)", r"RAD_TAN_THIN_PRISM_FISHEYE\1" + " 0" * 8, "not supported"),
        ("ros", "plumb_bob", "equidistant.", "distortion_model 'equidistant.' is unknown"),
        ("ros", "cols: 4", "cols: 3", "rows and cols call for 9"),
        ("stella", "setup: stereo", "setup: rgb-d", "one of monocular, stereo, rgbd"),
        ("stella", "  model: perspective\n", "", "Camera.model is missing"),
        ("orb-slam", '"KannalaBrandt8"', "", "camera's model"),
        ("nerfstudio", "-0.05,", "null,", "k1 holds"),
        ("images.txt", "right.png", "left.png", "listed twice"),
        ("images.txt", "\n1 0", "\n1 9", "quaternion has length"),
    ],
)
def test_an_error_names_the_cause(samples, tmp_path, name, old, new, cause):
    with pytest.raises(InputError, match=cause):
        samples[name].read(tmp_path, re.sub(old, new, samples[name].content, count=1))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", FORMATS)
def test_a_damaged_calibration_gives_usable_cameras_or_a_message(samples, tmp_path, name):
    def read(content):
        found = samples[name].read(tmp_path, content)
        for camera in (found.left, found.right):
            assert isinstance(camera, Calibrated)
            length = np.linalg.norm(camera.ray_from_pixel(np.array([320.0, 240])))
            assert np.isnan(length) or np.isclose(length, 1)
        assert found.pose is None or np.isclose(np.linalg.det(found.pose.R), 1)

    assert count_errors(read, samples[name].content, tmp_path, 40) > 5


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("read", "text"),
    [(read_pose, POSE_JSON), (read_pose, POSE_MATRIX), (read_dataset, DATASET)],
    ids=["pose", "matrix", "data set"],
)
def test_a_damaged_pose_or_data_set_gives_a_result_or_a_message(tmp_path, read, text):
    assert count_errors(lambda content: read(written(tmp_path, content)), text, tmp_path, 200) > 50


@pytest.mark.parametrize("name", ["cameras.bin", "images.bin"])
def test_a_binary_model_of_any_other_length_is_refused(samples, tmp_path, name):
    data = samples[name].content
    for content in [*(data[:end] for end in range(0, len(data), 13)), data + b"\0"]:
        with pytest.raises(InputError, match=f"{name}: It is truncated or damaged"):
            samples[name].read(tmp_path, content)


ALIAS_BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(20))
ENTITIES = '<!DOCTYPE a [<!ENTITY b "bb"><!ENTITY c "&b;&b;">]><opencv_storage>&c;</opencv_storage>'
PAST_THE_LIMITS = {
    "aliases": ("kalibr", lambda text: ALIAS_BOMB + text, "over 20,000 values"),
    "a circular alias": ("kalibr", lambda text: "a: &a [*a]\n" + text, "not defined above"),
    "deep YAML": ("kalibr", lambda _: "a:\n" + "- " * 100_000, "nested over 32"),
    "a large file": ("kalibr", lambda _: kalibr(0) + "#" * 2**21, "over 2 MB"),
    "deep XML": ("opencv-xml", lambda _: "<a>" * 100_000, "nested over 32"),
    "long XML": ("opencv-xml", lambda _: "<a>" + "<_/>" * 100_000, "over 20,000 values"),
    "entities": ("opencv-xml", lambda _: ENTITIES, "DOCTYPE"),
    "deep JSON": ("opensfm", lambda text: text.replace("640", "[" * 70 + "]" * 70), "over 64 levels"),
    "cameras": ("cameras.bin", lambda data: struct.pack("<Q", 2**63) + data[8:], "over 100,000"),
    "images": ("images.bin", lambda data: struct.pack("<Q", 10**9) + data[8:], "over 100,000"),
    "keypoints": ("images.bin", lambda data: data[:-56] + b"\xff" * 8 + data[-48:], "damaged"),
}


@pytest.mark.parametrize("case", PAST_THE_LIMITS)
def test_what_is_past_a_limit_is_refused_as_such(samples, tmp_path, case):
    name, change, cause = PAST_THE_LIMITS[case]
    with pytest.raises(InputError, match=cause):
        samples[name].read(tmp_path, change(samples[name].content))
