import io
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from stereoviz.errors import InputError
from stereoviz.geometry.cameras import Equirectangular, pixel_rays
from stereoviz.io.images import photograph
from stereoviz.io.images.view import read_mask, read_view

ROWS, COLUMNS = np.mgrid[:32, :64]
RAMPS = np.dstack([4 * COLUMNS, 8 * ROWS, 255 - 2 * COLUMNS]).astype(np.uint8)
EASTERN = COLUMNS >= 32


def saved(path, image, **options):
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(path, **options)
    return path


def worst_difference(first, second):
    return np.abs(first.astype(int) - second).max()


@pytest.mark.parametrize(
    ("name", "mode", "tolerance"),
    [
        ("é 图.png", "RGB", 0),
        ("a.tif", "RGB", 0),
        ("a.webp", "RGB", 16),
        ("a.JPG", "RGB", 10),
        ("a.jpg", "CMYK", 10),
        ("a.tif", "CMYK", 0),
        ("a.png", "RGBA", 0),
    ],
)
def test_colours_survive(tmp_path, name, mode, tolerance):
    options = {"quality": 95} if tolerance else {}
    view = read_view(saved(tmp_path / name, Image.fromarray(RAMPS).convert(mode), **options))
    assert worst_difference(view.image.colour, RAMPS) <= tolerance
    assert view.image.valid is None
    assert view.camera == Equirectangular(64, 32)


@pytest.mark.parametrize(
    ("name", "dtype", "white"), [("a.png", "u1", 255), ("a.png", "<u2", 65535), ("a.tif", ">u2", 65535)]
)
def test_grey_is_scaled_not_clipped(tmp_path, name, dtype, white):
    grey = (4 * COLUMNS * (white // 255)).astype(dtype)
    assert (read_view(saved(tmp_path / name, grey)).image.colour == 4 * COLUMNS[..., None]).all()


def test_a_palette_gives_its_colours_and_its_transparency(tmp_path):
    image = Image.fromarray(EASTERN.astype(np.uint8))
    image.putpalette([9, 9, 9, 200, 100, 50])
    sphere = read_view(saved(tmp_path / "a.png", image, transparency=0)).image
    assert (sphere.colour[EASTERN] == [200, 100, 50]).all()
    assert (sphere.valid == EASTERN).all()


def test_alpha_and_a_mask_both_exclude_pixels(tmp_path):
    path = saved(tmp_path / "a.png", np.dstack([RAMPS, 255 * EASTERN]).astype(np.uint8))
    view = read_view(path, saved(tmp_path / "mask.png", ROWS < 16))
    assert (view.image.valid == EASTERN & (ROWS < 16)).all()


@pytest.mark.parametrize(
    ("name", "mask"),
    [
        ("a.png", EASTERN.astype(np.uint8)),
        ("a.png", EASTERN.astype(np.uint16)),
        ("a.jpg", 255 * EASTERN.astype(np.uint8)),
        ("a.png", (EASTERN[..., None] * [0, 0, 200]).astype(np.uint8)),
        ("a.png", np.dstack([np.full((32, 64), 255), 255 * EASTERN]).astype(np.uint8)),
    ],
)
def test_masks_as_people_make_them(tmp_path, name, mask):
    assert (read_mask(saved(tmp_path / name, mask)) == EASTERN).all()


@pytest.mark.parametrize(
    ("mask", "cause"), [(ROWS < 0, "all black"), (np.ones((8, 8), bool), "another shape")]
)
def test_a_useless_mask_is_refused(tmp_path, mask, cause):
    with pytest.raises(InputError, match=cause):
        read_view(saved(tmp_path / "a.png", RAMPS), saved(tmp_path / "mask.png", mask))


@pytest.mark.parametrize("suffix", ["png", "tif", "webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_shows_upright_and_keeps_stored_pixels(tmp_path, suffix, orientation):
    across = RAMPS.swapaxes(0, 1)
    stored = [
        RAMPS,
        RAMPS[:, ::-1],
        RAMPS[::-1, ::-1],
        RAMPS[::-1],
        across,
        across[::-1],
        across[::-1, ::-1],
        across[:, ::-1],
    ][orientation - 1]
    exif = Image.Exif()
    exif[0x0112] = orientation
    view = read_view(saved(tmp_path / f"a.{suffix}", stored.copy(), exif=exif, lossless=True))
    assert (view.image.colour == RAMPS).all()
    assert (view.camera.height, view.camera.width) == stored.shape[:2]
    rays = pixel_rays(Equirectangular(64, 32))
    pixels = view.camera.pixel_from_ray(rays)
    u, v = np.moveaxis(np.rint(pixels).astype(int), -1, 0)
    assert (stored[v, u] == RAMPS).all()
    np.testing.assert_allclose(view.camera.ray_from_pixel(pixels), rays, atol=1e-12)


@pytest.mark.parametrize("name", ["a.jpg", "a.png"])
def test_a_huge_image_opens_reduced_and_keeps_its_own_pixels(tmp_path, monkeypatch, name):
    path = saved(tmp_path / name, Image.fromarray(RAMPS).resize((602, 301)), quality=95)
    monkeypatch.setattr(photograph, "MAX_KEPT_SIDE", 64)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1000)
    view = read_view(path)
    assert view.camera == Equirectangular(602, 301)
    assert worst_difference(view.image.colour, RAMPS) <= 6
    assert Image.MAX_IMAGE_PIXELS == 1000


def test_an_odd_width_is_still_a_panorama(tmp_path):
    view = read_view(saved(tmp_path / "a.png", RAMPS[:, :63]))
    assert (view.image.colour.shape, view.camera) == ((32, 64, 3), Equirectangular(63, 32))


def encoded(kind, pixels=RAMPS):
    return saved(io.BytesIO(), pixels, format=kind).getvalue()


def png_claiming(width, height):
    data = encoded("PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


REFUSED = {
    "empty": b"",
    "not an image": b"R = 1",
    "GIF format": encoded("GIF"),
    "OpenEXR format": b"v/1\x01" + bytes(32),
    "NaN or infinite everywhere": encoded("TIFF", np.full((4, 8), np.nan, np.float32)),
    "64×20, not 2:1": encoded("PNG", RAMPS[:20]),
    "entirely transparent": encoded("PNG", np.zeros((4, 8, 4), np.uint8)),
    "over the limit": png_claiming(40_000, 20_000),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_an_error_names_the_file_and_the_cause(tmp_path, cause):
    (tmp_path / "photo").write_bytes(REFUSED[cause])
    with pytest.raises(InputError, match=f"photo .*{cause}"):
        read_view(tmp_path / "photo")


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("fraction", [0.1, 0.8])
def test_a_truncated_file_is_reported_as_truncated(tmp_path, kind, fraction):
    data = encoded(kind)
    (tmp_path / "photo").write_bytes(data[: int(fraction * len(data))])
    with pytest.raises(InputError, match="photo is truncated"):
        read_view(tmp_path / "photo")


@given(st.sampled_from(["JPEG", "PNG", "WEBP"]), st.integers(0, 10**6), st.integers(0, 255))
def test_a_damaged_file_gives_a_sphere_or_a_message(tmp_path_factory, kind, place, byte):
    data, path = bytearray(encoded(kind)), tmp_path_factory.getbasetemp() / "damaged"
    data[place % len(data)] = byte
    path.write_bytes(data)
    try:
        image = read_view(path).image
    except InputError as error:
        assert str(path) in str(error)
    else:
        assert image.colour.shape == (image.rows, 2 * image.rows, 3)
