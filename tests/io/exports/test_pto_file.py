import re
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from stereoviz.errors import InputError
from stereoviz.geometry import layouts, lenses
from stereoviz.geometry.cameras import Equirectangular
from stereoviz.geometry.pose import Pose
from stereoviz.io.exports.pto_file import write_pto
from stereoviz.io.images.orientation import Reoriented
from tests.io.exports.scenes import ROTATED, seen_through

PANORAMA = Equirectangular(1920, 960)
PINHOLE = lenses.Pinhole(640, 480, 320, 320, 329.5, 234.5)
EYES = [layouts.Inset(800, 800, Equirectangular(800, 400), 0, top) for top in (0, 400)]
BESIDE = [layouts.Inset(1280, 480, PINHOLE, left, 0) for left in (0, 640)]
# The cameras, and the right image's size, projection, field of view and shift.
CASES = [
    ([PANORAMA], (1920, 960, 4, 360, 0, 0)),
    ([PINHOLE], (640, 480, 0, 90, 10, -5)),
    ([lenses.Fisheye(600, 600, 600 / np.pi, 600 / np.pi, 299.5, 299.5)], (600, 600, 3, 180, 0, 0)),
    ([lenses.Unified(600, 600, 300, 300, 299.5, 299.5, 1.0)], (600, 600, 10, 180, 0, 0)),
    ([layouts.CroppedPanorama(1000, 500, 0.3, 0.2, 0.5, 0.5)], (1000, 500, 4, 180, -100, 50)),
    ([Reoriented(PINHOLE, 6)], (480, 640, 0, 2 * np.degrees(np.arctan(0.75)), -5, -10)),
    ([PINHOLE, Reoriented(PANORAMA, 3)], (1920, 960, 4, 360, 0, 0)),
    (EYES, (800, 800, 4, 360, 0, 200)),
    (BESIDE, (1280, 480, 0, 2 * np.degrees(np.arctan(2)), 330, -5)),
]


def lines(path, kind):
    own = (line for line in path.read_text("utf-8").splitlines() if line.startswith(f"{kind} "))
    return [{key: float(value) for key, value in re.findall(r" (\w)(-?[\d.e-]+)", line)} for line in own]


@pytest.mark.parametrize(("cameras", "image"), CASES)
def test_lenses_and_control_points(tmp_path, cameras, image):
    source, _, pixels = seen_through(tmp_path, *cameras)
    write_pto(path := tmp_path / "a.pto", source)
    assert [lines(path, "i")[1][key] for key in "whfvde"] == pytest.approx(image)
    points = np.array([[line[key] for key in "nNxyXYt"] for line in lines(path, "c")])
    assert (points[:, [0, 1, 6]] == (0, 1, 0)).all()
    assert np.allclose(points[:, 2:6], pixels.reshape(-1, 4), atol=1e-3)


def test_a_camera_rotated_to_the_right_has_a_positive_yaw(tmp_path):
    pose = Pose(Rotation.from_euler("y", -30, degrees=True).as_matrix(), np.zeros(3))
    names = ("é 图/a b.jpg", "right.jpg")
    write_pto(tmp_path / "a.pto", seen_through(tmp_path, PANORAMA, pose=pose, names=names)[0])
    assert (tmp_path / "a.pto").read_text("utf-8").splitlines()[2:5] == [
        "p f2 w1920 h960 v360",
        'i w1920 h960 f4 v360 r0 p0 y0 d0 e0 n"é 图/a b.jpg"',
        'i w1920 h960 f4 v360 r0 p0 y30 d0 e0 n"right.jpg"',
    ]


@pytest.mark.skipif(not shutil.which("pano_trafo"), reason="Hugin's tools are not installed")
@pytest.mark.parametrize("cameras", [case[0] for case in CASES])
def test_hugin_takes_both_ends_of_a_control_point_to_one_place(tmp_path, cameras):
    source, _, pixels = seen_through(tmp_path, *cameras, pose=ROTATED, names=("é 图 a.jpg", "b.jpg"))
    for view in source.views:
        Image.new("L", (view.camera.width, view.camera.height)).save(view.image)
    write_pto(tmp_path / "ours.pto", source)

    def hugin(*command, text=""):
        options = {"cwd": tmp_path, "capture_output": True, "text": True, "check": True}
        return subprocess.run(command, input=text, **options).stdout

    hugin("pto_var", "--opt=y1", "-o", "saved.pto", "ours.pto")
    assert f"{len(pixels)} control points" in hugin("checkpto", "saved.pto")
    queries = "".join(f"{side} {u} {v}\n" for both in pixels for side, (u, v) in enumerate(both))
    mapped = np.array(hugin("pano_trafo", "saved.pto", text=queries).split(), float).reshape(-1, 2, 2)
    (output,) = lines(tmp_path / "ours.pto", "p")
    rays = Equirectangular(int(output["w"]), int(output["h"])).ray_from_pixel(mapped)
    assert np.abs(rays - source.pairs.rays[:, :1]).max() < 1e-4


@pytest.mark.parametrize(
    ("camera", "name", "cause"),
    [
        (layouts.CubeMap(600, 100, "strip"), "a.jpg", "no lens"),
        (Reoriented(PANORAMA, 6), "a.jpg", "no lens"),
        (Reoriented(PANORAMA, 2), "a.jpg", "mirrors"),
        (PANORAMA, 'a".jpg', "Rename"),
    ],
)
def test_a_refused_export_keeps_the_older_file(tmp_path, camera, name, cause):
    (tmp_path / "a.pto").write_text("older")
    with pytest.raises(InputError, match=cause):
        write_pto(tmp_path / "a.pto", seen_through(tmp_path, camera, names=(name, "b.jpg"))[0])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["older"]
