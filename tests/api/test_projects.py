"""COLMAP and OpenSfM projects, and data sets of calibrated cameras, against ray-traced truth."""

import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

import stereoviz as sv
from benchmarks.track_quality import worst_errors
from stereoviz.api.datasets import pair_files
from stereoviz.api.inputs import open_pair_steps
from stereoviz.cli.app import run
from stereoviz.geometry.cameras import Equirectangular
from stereoviz.geometry.lenses import Fisheye
from stereoviz.geometry.rays import angle_between
from stereoviz.io.results.tracks import read_tracks
from stereoviz.progress import finish
from stereoviz.sphere.ground_truth import CORRECT_WITHIN, range_along
from tests.io.calibration_samples import POSE, kalibr, shot, write_colmap
from tests.io.test_layouts_on_the_sphere import xmp

SIDE, FOCAL, K1 = 300, 90.0, -0.01
LENS = Fisheye(SIDE, SIDE, FOCAL, FOCAL, 149.5, 149.5, (K1,))
NAMES = ["view 9.png", "é 图/a b.png", "view 10.png"]
ORDER = [0, 2, 1]


@pytest.fixture(scope="module")
def truth(dataset_file):
    return sv.open_dataset(dataset_file)


@pytest.fixture(scope="module")
def photographs(truth):
    """A fisheye's picture from the first two places, and the third's panorama."""
    x, y = np.meshgrid(*[np.arange(SIDE) - 149.5] * 2)
    angles = np.linspace(0, 3, 9999)
    angle = np.interp(np.hypot(x, y), FOCAL * (angles + K1 * angles**3), angles)
    rays = np.dstack([*(np.sin(angle) * each / np.hypot(x, y) for each in (x, y)), np.cos(angle)])
    pictures = []
    for view in truth.views[:2]:
        where = view.camera.pixel_from_ray(rays).astype(np.float32)
        pictures.append(cv2.remap(view.image.colour, where, None, cv2.INTER_CUBIC, None, cv2.BORDER_WRAP))
    return [*pictures, truth.views[2].image.colour]


def write_project(folder, kind, truth, photographs):
    for name, photograph in zip(NAMES, photographs, strict=True):
        (folder / "images" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(photograph).save(folder / "images" / name, compress_level=1)
    placed = list(zip([*NAMES, "gone.png"], [0, 0, 1, 0], [*truth.camera_from_world, POSE], strict=True))
    if kind == "opensfm":
        cameras = {
            "0": {
                "projection_type": "fisheye",
                "width": SIDE,
                "height": SIDE,
                "focal": FOCAL / SIDE,
                "k1": K1,
            },
            "1": {"projection_type": "spherical", "width": 384, "height": 192},
        }
        shots = {name: shot(str(camera), pose) for name, camera, pose in placed}
        (folder / "reconstruction.json").write_text(json.dumps([{"cameras": cameras, "shots": shots}]))
    else:
        cameras = [
            ("SIMPLE_RADIAL_FISHEYE", (SIDE, SIDE), [FOCAL, 150, 150, K1]),
            ("EQUIRECTANGULAR", (384, 192), [384, 192]),
        ]
        images = [(name, *cameras[camera], pose) for name, camera, pose in placed]
        write_colmap(folder / "sparse" / "0", images, binary=kind == "binary")


@pytest.mark.parametrize("kind", ["text", "binary", "opensfm"])
def test_a_projects_tracks_are_true(truth, photographs, tmp_path, capsys, kind):
    write_project(tmp_path, kind, truth, photographs)
    assert run(["match", str(tmp_path), "-o", str(tmp_path / "out"), "--rows", "192"]) == 0
    said = " ".join(capsys.readouterr().err.split())
    assert "left out: gone.png" in said and "states no unit" in said
    found = read_tracks(tmp_path / "out" / "tracks.json")
    assert [view.image.name for view in found.views] == ["view 9.png", "view 10.png", "a b.png"]
    tracks = replace(found.tracks, view=np.array(ORDER)[found.tracks.view])
    assert (tracks.length == 3).sum() > 100
    assert np.mean(worst_errors(truth, tracks) < CORRECT_WITHIN) >= 0.96
    first, pose = tracks.view == 0, truth.camera_from_world[0]
    seen = tracks.point[tracks.track[first]] @ pose.R.T + pose.t
    assert angle_between(seen, tracks.ray[first]).max() < CORRECT_WITHIN
    ratios = np.linalg.norm(seen, axis=1) / range_along(truth.views[0].ranges, tracks.ray[first])
    assert np.median(np.abs(ratios - 1)) < 0.05


def test_both_kinds_of_project_teach_the_same_scales(truth, photographs, tmp_path):
    learned = []
    for folder in (tmp_path / "binary", tmp_path / "opensfm"):
        write_project(folder, folder.name, truth, photographs)
        assert run(["learn", str(folder), "-o", str(folder / "d.json"), "--iterations", "1", "-q"]) == 0
        learned.append(json.loads((folder / "d.json").read_text())["left"])
    np.testing.assert_allclose(*learned, rtol=1e-3)


@pytest.mark.filterwarnings("ignore:.*gone.png")
def test_a_projects_masks_hold_and_any_pair_opens_alone(truth, photographs, tmp_path):
    write_project(tmp_path, "text", truth, photographs)
    (tmp_path / "masks").mkdir()
    Image.fromarray(np.tile(np.arange(384) < 192, (192, 1))).save(tmp_path / "masks" / "view 10.png.png")
    dataset = sv.open_dataset(tmp_path / "sparse" / "0" / "cameras.txt")
    pair = finish(open_pair_steps(pair_files(dataset, 0, 1)))
    assert (pair.left.camera, pair.right.camera) == (LENS, Equirectangular(384, 192))
    assert pair.right.image.share == pytest.approx(0.5)
    np.testing.assert_allclose(pair.pose.matrix, truth.given_pose(0, 2).matrix, atol=1e-9)


def test_a_project_without_its_images_says_where_they_belong(tmp_path):
    write_colmap(tmp_path, [(name, "PINHOLE", (8, 8), [4, 4, 4, 4], POSE) for name in ("a.png", "9" * 5000)])
    with pytest.raises(sv.InputError, match=r"not there: .*a.png. Put them into .*images"):
        sv.open_dataset(tmp_path)


def test_a_data_set_may_mix_calibrated_views_and_panoramas(photographs, tmp_path):
    Image.fromarray(photographs[0]).save(tmp_path / "a.png")
    Image.fromarray(photographs[2]).save(tmp_path / "b.png")
    lens = (SIDE, SIDE, FOCAL, FOCAL, 149.5, 149.5)
    (tmp_path / "chain.yaml").write_text(kalibr(0) + kalibr(1, lens, k=(K1, 0, 0, 0)))
    views = [{"image": "a.png", "calibration": "chain.yaml", "camera": 1}, {"image": "b.png"}]
    (tmp_path / "dataset.json").write_text(json.dumps({"views": views}))
    dataset = sv.open_dataset(tmp_path)
    pair = finish(open_pair_steps(pair_files(dataset, 0, 1)))
    expected = [replace(LENS, k=(K1, 0, 0, 0)), Equirectangular(384, 192)]
    assert [view.camera for view in dataset.views] == [pair.left.camera, pair.right.camera] == expected


def test_a_data_set_is_matched_at_the_height_that_its_lenses_suit(room, tmp_path, capsys):
    """A crop's tags that place nothing are told of once, however many pairs hold the view."""
    lens = Fisheye(320, 240, 400.0, 400.0, 159.5, 119.5, (0.0,))
    rays = lens.ray_from_pixel(np.dstack(np.meshgrid(np.arange(320.0), np.arange(240.0))))
    where = room.left.camera.pixel_from_ray(rays).astype(np.float32)
    Image.fromarray(cv2.remap(room.left.image.colour, where, None, cv2.INTER_CUBIC)).save(tmp_path / "a.png")
    large = Image.fromarray(room.right.image.colour).resize((1280, 640))
    large.save(tmp_path / "b.jpg", quality=95, xmp=xmp(FullPanoWidthPixels=9, CroppedAreaImageWidthPixels=7))
    (tmp_path / "a.yaml").write_text(kalibr(0, (320, 240, 400.0, 400.0, 159.5, 119.5), k=(0, 0, 0, 0)))
    pose = {"R": room.pose.R.tolist(), "t": room.pose.t.tolist()}
    first = {"image": "a.png", "calibration": "a.yaml", "R": np.eye(3).tolist(), "t": [0, 0, 0]}
    views = [first, {"image": "b.jpg", **pose}, {**first, "image": "d.png"}]
    shutil.copy(tmp_path / "a.png", tmp_path / "d.png")
    (tmp_path / "dataset.json").write_text(json.dumps({"views": views, "pairs": [[0, 1], [2, 1]]}))
    assert run(["match", str(tmp_path), "-o", str(tmp_path / "out")]) == 0
    assert json.loads((tmp_path / "out" / "pairs" / "00-01.json").read_bytes())["settings"]["rows"] == 640
    assert "".join(capsys.readouterr().err.split()).count("b.jpg:") == 1


def test_one_calibration_serves_a_folder_of_fisheye_images(truth, photographs, tmp_path):
    for name, photograph in zip("ab", photographs, strict=False):
        Image.fromarray(photograph).save(tmp_path / f"{name}.png")
    (tmp_path / "lens.yaml").write_text(kalibr(0, (SIDE, SIDE, FOCAL, FOCAL, 149.5, 149.5), k=(K1, 0, 0, 0)))
    options = ["--calibration", str(tmp_path / "lens.yaml"), "--rows", "192", "-o", str(tmp_path / "out")]
    assert run(["match", str(tmp_path), *options]) == 0
    tracks = read_tracks(tmp_path / "out" / "tracks.json").tracks
    assert len(tracks) > 100
    assert np.mean(worst_errors(truth, tracks) < CORRECT_WITHIN) >= 0.96


def test_a_folder_may_hold_cropped_panoramas(tmp_path):
    tags = {"FullPanoWidthPixels": 64, "FullPanoHeightPixels": 32, "CroppedAreaLeftPixels": 0}
    tags |= {"CroppedAreaImageWidthPixels": 64, "CroppedAreaImageHeightPixels": 16, "CroppedAreaTopPixels": 8}
    for name in "ab":
        Image.new("RGB", (64, 16), "grey").save(tmp_path / f"{name}.jpg", xmp=xmp(**tags))
    assert sv.open_dataset(tmp_path).views[1].share == pytest.approx(np.sin(np.pi / 4), abs=0.02)


@pytest.mark.filterwarnings("ignore:.*gone.png")
def test_a_project_opens_on_a_worker_in_another_folder(truth, photographs, tmp_path, monkeypatch):
    write_project(tmp_path, "text", truth, photographs)
    monkeypatch.chdir(tmp_path)
    dataset = sv.open_dataset("sparse")
    monkeypatch.chdir(tmp_path / "images")
    assert dataset.views[0].camera == LENS
