from dataclasses import dataclass

import numpy as np
import pytest

from stereoviz import parallel
from stereoviz.geometry.cameras import Equirectangular, pixel_rays
from stereoviz.geometry.rays import unit
from stereoviz.progress import finish
from stereoviz.synthetic.lighting import RenderSettings, light_steps
from stereoviz.synthetic.ornaments import PAINT, fitted
from stereoviz.synthetic.pairs import camera_at
from stereoviz.synthetic.render import panorama_steps, photograph_steps, shade_rays
from stereoviz.synthetic.solids import SceneBuilder, euler_rotation

QUICK = RenderSettings(spacing=0.1, light_rays=6, texels=256)
LOW, HIGH = np.array([-2, -3, -2]), np.array([2, 0, 2])
POSITION = np.array([0.0, -1.5, 0.0])


@dataclass(frozen=True)
class SimplePinhole:
    width: int = 240
    height: int = 80

    def ray_from_pixel(self, pixels):
        centred = (pixels + 0.5 - np.array([self.width, self.height]) / 2) / self.width
        return unit(np.concatenate([centred, np.ones_like(centred[..., :1])], axis=-1))


def bare_room(fit=lambda builder: None):
    builder = SceneBuilder()
    builder.box(PAINT, (0, -0.2, 0), (4, 0.2, 4))
    builder.box(PAINT, (0, 3, 0), (4, 0.2, 4))
    for side in range(4):
        builder.at(rotation=euler_rotation(side * np.pi / 2)).box(PAINT, (0, 0, -2.1), (4, 3, 0.2))
    builder.light((0, 2.5, 0), (0.1, 0.1, 0.1), (1, 1, 1))
    fit(builder)
    return finish(light_steps(builder.room((4, 3, 4), np.array([0, -1.0, 0]), (0, 0, 0)), QUICK))


def test_ranges_are_the_distances_to_the_walls_along_pixel_centres():
    position, rotation = np.array([0.7, -1.1, -0.4]), euler_rotation(1, 0.5, -2)
    view = finish(panorama_steps(bare_room(), camera_at(position, rotation), 64))
    rays = pixel_rays(Equirectangular(128, 64)) @ rotation.T
    expected = ((np.where(rays > 0, HIGH, LOW) - position) / rays).min(axis=-1)
    np.testing.assert_allclose(view.ranges, expected, rtol=1e-6)


@pytest.mark.parametrize("side", range(4))
def test_the_sign_reads_the_right_way_round_on_every_wall(side):
    heading = euler_rotation(side * np.pi / 2)
    lit = bare_room(
        lambda builder: builder.at(rotation=heading).box(fitted("sign"), (0, 1.2, -1.85), (1.8, 0.6, 0.1))
    )
    seen = finish(photograph_steps(lit, camera_at(POSITION, heading), SimplePinhole())).colour[..., 0]
    # Only the t, second of "stereoviz", and the dot of the i, second to last, rise above the other letters.
    ink = seen[:, 14:-14] > seen.max() * 0.65
    risers = np.flatnonzero(ink[12:22].any(axis=0))
    assert 0 < len(risers) < 25
    stem, dot = ink[12:48, risers[1]], ink[12:48, risers[-2]]
    strokes = [np.count_nonzero(np.diff(column.astype(int), prepend=0) == 1) for column in (stem, dot)]
    assert strokes == [1, 2]


def test_a_table_top_shades_the_floor_beneath_it():
    def floor_grey(lit):
        rays = unit(np.array([[0, 0.3, 1.5], [1.5, 0.3, 1.5]]))
        camera = camera_at(np.array([0, -0.3, -1.5]), np.eye(3))
        return shade_rays(lit, camera, rays, np.array(0.01))[0].mean(axis=1)

    kept = floor_grey(bare_room(lambda builder: builder.box(PAINT, (0, 0.6, 0), (1, 0.04, 1)))) / floor_grey(
        bare_room()
    )
    assert 0.1 < kept[0] < 0.7
    assert kept[1] == pytest.approx(1, abs=0.1)


def test_directions_that_a_camera_lacks_are_black_and_have_no_range():
    rays = np.array([[np.nan] * 3, [0, 0, 1]])
    shades, ranges = shade_rays(bare_room(), camera_at(POSITION, np.eye(3)), rays, np.array(0.01))
    assert ranges == pytest.approx([0, 2])
    assert not shades[0].any() and shades[1].all()


def test_the_image_does_not_depend_on_the_number_of_threads():
    before, images = parallel._threads, []
    try:
        for threads in (1, 3):
            parallel.set_threads(threads)
            images.append(
                finish(panorama_steps(bare_room(), camera_at(POSITION, np.eye(3)), 128)).image.colour
            )
    finally:
        parallel.set_threads(before)
    np.testing.assert_array_equal(*images)
