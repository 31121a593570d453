import numpy as np
import pytest

from stereoviz.geometry.cameras import Equirectangular, pixel_rays
from stereoviz.geometry.layouts import CroppedPanorama, inside
from stereoviz.geometry.lenses import Fisheye, Pinhole, Unified
from stereoviz.sphere.mapping import to_sphere
from stereoviz.sphere.pair import StereoPair, View

CAMERAS = [
    Pinhole(640, 480, 300, 310, 325, 232, (-0.1, 0.02, 0.001, 0)),
    Fisheye(600, 600, 170, 170, 302, 297),
    Unified(600, 600, 170, 170, 302, 297, 0.9),
]


@pytest.mark.parametrize("camera", CAMERAS)
def test_each_pixel_lands_on_its_ray_and_only_the_unseen_is_masked(camera):
    def shade(rays):
        return 127.5 + 120 * np.sin(8 * rays)

    image = to_sphere(np.rint(shade(pixel_rays(camera))).astype(np.uint8), None, camera, 256)
    rays = pixel_rays(Equirectangular(512, 256))
    assert np.mean(image.valid != inside(camera, camera.pixel_from_ray(rays))) < 0.005
    # A shift of half a pixel of the sphere would give a mean of about 3.
    assert np.abs(image.colour - shade(rays))[image.valid].mean() < 0.8


@pytest.mark.parametrize("camera", CAMERAS)
def test_detail_finer_than_the_sphere_turns_grey(camera):
    board = 255 * (np.indices((camera.height, camera.width, 3))[:2].sum(axis=0) % 2)
    image = to_sphere(board.astype(np.uint8), None, camera, 128)
    assert image.colour[image.valid].std() < 0.1 * board.std()


def test_a_narrow_lens_is_worked_near_its_own_pitch():
    camera = Pinhole(400, 300, 600, 600, 199.5, 149.5)
    image = to_sphere(np.zeros((300, 400, 3), np.uint8), None, camera)
    view = View(image, camera, share=image.share)
    assert np.pi / StereoPair(view, view).default_rows == pytest.approx(1 / 600, rel=0.15)


def test_a_thin_strip_reaches_all_the_way_round():
    camera = CroppedPanorama(32768, 16, 0, 0.5 - 8 / 16384, 1, 16 / 16384)
    image = to_sphere(np.full((4, 8192, 3), 200, np.uint8), None, camera)
    equator = image.rows // 2
    assert image.valid[equator].all()
    assert (image.colour[equator] == 200).all()
