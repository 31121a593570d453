"""pycolmap reads each project. The photographs show a known colour in each direction."""

import numpy as np
import pycolmap
import pytest
from PIL import ExifTags, Image

from stereoviz.errors import InputError
from stereoviz.geometry import layouts, lenses
from stereoviz.geometry.cameras import Equirectangular, pixel_rays
from stereoviz.io.exports import colmap_model
from stereoviz.io.exports.colmap_pinhole import pinhole_project_steps
from stereoviz.io.images.orientation import Reoriented
from stereoviz.progress import finish
from tests.io.exports.scenes import TRANSLATED, seen_through

PANORAMA = Equirectangular(256, 128)
RADTAN = lenses.Pinhole(160, 120, 100, 102, 84, 57, (-0.2, 0.05, 0.003, -0.002))


def colour_along(directions):
    return 150 + 90 * np.sin(4 * directions / np.linalg.norm(directions, axis=-1, keepdims=True))


def photographed(folder, camera, names=("a b.png", "right.png")):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = getattr(camera, "orientation", 1)
    for name, rotation in zip(names, (np.eye(3), TRANSLATED.R), strict=True):
        colour = np.nan_to_num(colour_along(pixel_rays(camera) @ rotation))
        Image.fromarray(colour.round().astype(np.uint8)).save(folder / name, exif=exif)
    return seen_through(folder, camera, names=names)


@pytest.mark.parametrize(
    ("camera", "faces"),
    [
        (PANORAMA, 6),
        (Reoriented(PANORAMA, 2), 6),
        (layouts.CubeMap(384, 64, "strip"), 6),
        (layouts.CroppedPanorama(256, 50, 0, 0.3, 1, 0.39), 4),
        (lenses.Fisheye(200, 200, 64, 64, 99.5, 99.5), 5),
        (RADTAN, 1),
        (Reoriented(RADTAN, 6), 1),
        (lenses.Pinhole(160, 120, 100, 102, 84, 57), 1),
    ],
)
def test_the_faces_and_the_model_agree_with_the_scene(tmp_path, camera, faces):
    source, points, _ = photographed(tmp_path, camera)
    finish(pinhole_project_steps(tmp_path / "out", source, False))
    model = pycolmap.Reconstruction(tmp_path / "out" / "sparse" / "0")
    model.update_point_3d_errors()
    assert model.num_images() == 2 * faces == len(list((tmp_path / "out" / "images").iterdir()))
    assert model.num_points3D() >= (1 if faces == 6 else 0.6) * len(points)
    assert max(point.error for point in model.points3D.values()) < 1e-3
    for image in model.images.values():
        lens, found = image.camera, np.array(Image.open(tmp_path / "out" / "images" / image.name))
        assert (lens.model.name, lens.height, lens.width) == ("PINHOLE", *found.shape[:2])
        pixels = np.argwhere(np.ones(found.shape[:2]))[:, ::-1] + 0.5
        rays = np.column_stack([lens.cam_from_img(pixels), np.ones(len(pixels))])
        errors = np.abs(colour_along(rays @ image.cam_from_world().rotation.matrix()) - found.reshape(-1, 3))
        # Half a pixel's shift would add more than 1 to the mean, and a blank corner 60 to the maximum.
        assert errors.mean() < 1.1 and errors.max() < 20


def test_an_earlier_export_is_replaced_whole_and_the_users_images_never(tmp_path, monkeypatch):
    images = tmp_path / "images"
    images.mkdir()
    own = {"a.png", "00_b_front.jpg"}
    first = photographed(images, PANORAMA, ("a.png", "00_b_front.jpg"))[0]
    finish(pinhole_project_steps(tmp_path, first, False))
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(InputError, match="disk is full"):
        patch.setattr(colmap_model, "_write_part", full_disk)
        finish(pinhole_project_steps(tmp_path, first, False))
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    with pytest.raises(InputError, match="not from an earlier export"):
        finish(pinhole_project_steps(tmp_path, photographed(tmp_path, RADTAN, ("b.png", "c.png"))[0], False))
    finish(pinhole_project_steps(tmp_path, photographed(tmp_path, RADTAN, ("c.png", "d.png"))[0], False))
    assert {path.name for path in images.iterdir()} == own | {"00_c_front.jpg", "01_d_front.jpg"}


def test_a_missing_photograph_leaves_nothing(tmp_path):
    with pytest.raises(InputError, match=r"left\.jpg does not exist"):
        finish(pinhole_project_steps(tmp_path / "out", seen_through(tmp_path, PANORAMA)[0], False))
    assert not list(tmp_path.iterdir())
