import numpy as np
import pytest

from stereoviz.geometry.cameras import Equirectangular, pixel_rays
from stereoviz.geometry.rays import random_rays, ray_from_lonlat
from stereoviz.sphere.image import SphereImage
from stereoviz.sphere.strokes import MASK_ROWS, Stroke, painted

PIXELS = pixel_rays(Equirectangular(2 * MASK_ROWS, MASK_ROWS))
IMAGE = SphereImage(np.zeros((8, 16, 3), np.uint8))
POLES_AND_SEAM = np.array([[0, -1.0, 0], [0, 1, 0], [0, 0, -1]])


@pytest.mark.parametrize("radius", [0.02, 0.3, 1.0])
def test_a_stroke_covers_exactly_the_pixels_within_its_radius(radius):
    rays = np.vstack([POLES_AND_SEAM, random_rays(np.random.default_rng(1), 5)])
    within = (PIXELS @ rays.T).max(axis=-1) >= np.cos(radius)
    assert np.array_equal(~painted(IMAGE, [Stroke(rays, radius)]).valid, within)


@pytest.mark.parametrize(("fill", "pole", "other"), [("above", 0, -1), ("below", -1, 0)])
def test_a_fill_reaches_one_pole_over_the_strokes_longitudes(fill, pole, other):
    valid = painted(IMAGE, [Stroke(ray_from_lonlat([0.0], [0.0]), 0.1, fill=fill)]).valid
    assert np.array_equal(valid[pole], valid[MASK_ROWS // 2])
    assert not valid[pole, MASK_ROWS] and valid[other].all()


def test_erasing_takes_away_paint_but_not_the_images_own_mask():
    own = IMAGE.masked(np.arange(8)[:, None] + np.zeros(16) > 0)
    paint, erase = Stroke(POLES_AND_SEAM, 0.5), Stroke(POLES_AND_SEAM, 0.6, erase=True)
    assert painted(own, [paint, erase]) is own
    assert painted(own, [erase, paint]).valid.mean() < own.valid.mean()
