"""What phones, stereo cameras and machine-vision cameras write: EXIF lenses, MPO files and deep pixels."""

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

import stereoviz as sv
from stereoviz.geometry.cameras import Equirectangular
from stereoviz.io.images.optics import Optics, UnknownLensError
from stereoviz.io.images.pair import read_both
from stereoviz.io.images.photograph import holds_two_views, read_image
from stereoviz.io.images.view import read_view

# A ramp, so that the right edge does not continue at the left one.
RAMP = np.dstack([*np.meshgrid(np.arange(80) * 3, np.arange(60) * 4), np.full((60, 80), 90)]).astype(np.uint8)
# 4000 pixels on a sensor 24 mm wide, whose diagonal of 30 mm makes 18 mm the equivalent of 26.
SENSOR = {"FocalLength": 18.0, "ExifImageWidth": 4000, "ExifImageHeight": 3000}
FOCAL_26_MM = 100 * 26 / 43.267
GPANO = b'<x xmlns:GPano="http://ns.google.com/photos/1.0/panorama/" GPano:ProjectionType="equirectangular"/>'


def tagged(path, pixels=RAMP, options=None, **tags):
    exif = Image.Exif()
    for name, value in tags.items():
        group = exif if name in ("Make", "Model", "Orientation") else exif.get_ifd(ExifTags.IFD.Exif)
        group[ExifTags.Base[name]] = value
    Image.fromarray(pixels).save(path, exif=exif.tobytes(), **(options or {}))
    return path


def with_frames(path, *later, **tags):
    options = {"format": "MPO", "save_all": True, "append_images": list(map(Image.fromarray, later))}
    return tagged(path, RAMP, options, **tags)


@pytest.mark.parametrize(
    ("tags", "focal"),
    [
        ({"FocalLengthIn35mmFilm": 26}, FOCAL_26_MM),
        (SENSOR | {"FocalPlaneXResolution": 4000 / 2.4, "FocalPlaneResolutionUnit": 3}, 60),
        (SENSOR | {"FocalPlaneXResolution": 4000 / 24 * 25.4, "FocalLengthIn35mmFilm": 0}, 60),
    ],
)
@pytest.mark.parametrize("orientation", [1, 6])
def test_the_tags_give_the_focal_length(tmp_path, tags, focal, orientation):
    camera = read_view(tagged(tmp_path / "a.jpg", Orientation=orientation, **tags)).camera
    rays = camera.ray_from_pixel(np.array([[39.5, 29.5], [79.5, 29.5]]))
    np.testing.assert_allclose(rays[:, 2], [1, focal / np.hypot(focal, 40)], atol=1e-4)


@pytest.mark.parametrize(
    "tags",
    [
        {"FocalLength": 18.0},
        {"FocalLengthIn35mmFilm": 7},
        {"FocalLengthIn35mmFilm": 15, "LensModel": "EF15mm f/2.8 Fisheye"},
        {"FocalLengthIn35mmFilm": 15, "Make": "GoPro"},
    ],
)
def test_tags_that_give_no_pinhole_are_not_guessed_from(tmp_path, tags):
    with pytest.raises(UnknownLensError):
        read_view(tagged(tmp_path / "a.jpg", **tags))


@pytest.mark.parametrize(("millimetres", "options"), [(6, {}), (24, {"xmp": GPANO})])
def test_a_360_camera_or_panorama_tags_keep_a_panorama(tmp_path, millimetres, options):
    path = tagged(tmp_path / "a.jpg", RAMP[:40], options, FocalLengthIn35mmFilm=millimetres)
    assert read_view(path).camera == Equirectangular(80, 40)


def test_a_cropped_photograph_gives_a_warning(tmp_path):
    path = tagged(tmp_path / "a.jpg", RAMP[:, :60], FocalLengthIn35mmFilm=26, **SENSOR)
    assert "was cropped" in read_view(path).warnings[0]


def test_a_folder_of_ordinary_photographs_is_a_data_set(tmp_path):
    for name in "abc":
        tagged(tmp_path / f"{name}.jpg", FocalLengthIn35mmFilm=26)
    focals = [view.camera.fx for view in sv.open_dataset(tmp_path).views]
    assert focals == pytest.approx([FOCAL_26_MM] * 3, rel=1e-4)


def test_an_mpo_file_with_a_focal_length_needs_no_options(tmp_path):
    path = with_frames(tmp_path / "a.mpo", RAMP[::2, ::2], RAMP // 2, FocalLengthIn35mmFilm=26)
    pair = sv.open_pair(path)
    assert (pair.left.camera.fx, pair.right.camera.fx) == pytest.approx([FOCAL_26_MM] * 2, rel=1e-4)
    blues = [np.median(view.image.colour[view.image.valid][:, 2]) for view in (pair.left, pair.right)]
    assert blues == pytest.approx([90, 45], abs=2)


@pytest.mark.parametrize("kind", ["preview", "grey gain map", "colour gain map", "dropped"])
def test_a_phones_second_frame_is_no_right_view(tmp_path, kind):
    later = {"preview": RAMP[::2, ::2], "grey gain map": RAMP[..., 0]}.get(kind, RAMP)
    data = with_frames(path := tmp_path / "a.jpg", later).read_bytes()
    second = data.rindex(b"\xff\xd8\xff")
    if kind == "colour gain map":
        segment = b"\xff\xe2\x00\x1eurn:iso:std:iso:ts:21496:-1\0"
        path.write_bytes(data[: second + 2] + segment + data[second + 2 :])
    elif kind == "dropped":
        path.write_bytes(data[:second])
    assert not holds_two_views(path)
    np.testing.assert_allclose(read_image(path).colour, RAMP, atol=8)
    with pytest.raises(sv.InputError, match="given alone"):
        sv.open_pair(path)


@pytest.mark.parametrize(
    ("suffix", "bits"),
    [("bmp", 8), ("ppm", 8), ("pgm", 8), *((each, 12) for each in ("pgm", "ppm", "png", "tif"))],
)
def test_opencvs_files_of_8_and_12_bits_give_their_pixels(tmp_path, suffix, bits):
    pixels = RAMP[..., :1] if suffix == "pgm" else RAMP
    values = pixels if bits == 8 else np.rint(pixels * (4095 / 255)).astype(np.uint16)
    cv2.imwrite(path := tmp_path / f"a.{suffix}", values[..., ::-1])
    assert np.array_equal(read_image(path).colour, np.broadcast_to(pixels, RAMP.shape))


@pytest.mark.parametrize("kind", [np.uint16, np.float32])
def test_both_images_share_one_scaling(tmp_path, kind):
    paths = tmp_path / "l.tif", tmp_path / "r.tif"
    levels = np.tile(np.arange(100), (8, 1))
    for path, lowest in zip(paths, (7000, 7050), strict=True):
        cv2.imwrite(path, (lowest + levels).astype(kind))
    left, right = (image.colour for image in read_both(paths, Optics(), None))
    assert np.array_equal(left[:, 50:], right[:, :50])
    assert (left.min(), right.max()) == (0, 255)
