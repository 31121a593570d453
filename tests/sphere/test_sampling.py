import numpy as np

from stereoviz.geometry.cameras import Equirectangular, pixel_rays
from stereoviz.geometry.rays import unit, upright_frame
from stereoviz.sphere.grid import patch_rays
from stereoviz.sphere.image import SphereImage
from stereoviz.sphere.sampling import sample_windows
from stereoviz.sphere.whitening import whiten

RAYS = pixel_rays(Equirectangular(512, 256))
POLES_AND_SEAM = upright_frame(unit([[0, -1, 0], [0, 1, 0], [0, 0.2, -1]]))


def shade(rays):
    return 0.5 + 0.4 * np.sin(rays @ [3, 2, -4])


IMAGE = SphereImage(np.dstack([np.round(255 * shade(RAYS)).astype(np.uint8)] * 3))


def test_windows_at_the_poles_and_seam_match_an_analytic_image():
    truth = shade(patch_rays(15, np.pi / 128) @ POLES_AND_SEAM.mT)
    np.testing.assert_allclose(sample_windows(IMAGE.level(128), POLES_AND_SEAM, 15), truth, atol=0.005)


def test_only_windows_that_touch_a_mask_hold_nan():
    windows = sample_windows(IMAGE.masked(RAYS[..., 1] < 0.99).level(128), POLES_AND_SEAM, 15)
    assert np.isnan(windows).any(axis=1).tolist() == [False, True, False]


def test_whitening_matches_a_plain_fft():
    window = np.random.default_rng(0).random((16, 16))
    f = np.hypot(*np.meshgrid(np.fft.fftfreq(16), np.fft.fftfreq(16)))
    plain = np.fft.ifft2(np.fft.fft2(window) * f * np.exp(-((f / 0.4) ** 4))).real[2:-2, 2:-2].ravel()
    plain = (plain - plain.mean()) * 0.1**0.5 / plain.std()
    np.testing.assert_allclose(whiten(window.reshape(1, -1))[0], plain, atol=1e-4)
