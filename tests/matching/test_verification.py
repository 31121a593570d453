import cv2
import numpy as np
import pytest

from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import angle_between, ray_from_lonlat, unit
from stereoviz.matching.neighbours import compare_with_neighbours
from stereoviz.matching.pairs import Verdict
from stereoviz.matching.verification import Verification
from stereoviz.sphere.alignment import align
from stereoviz.sphere.pair import StereoPair, View

ROWS = 256
PITCH = np.pi / ROWS
SIDEWAYS = Pose(np.eye(3), [-1, 0, 0])


def texture(seed):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(ROWS, 2 * ROWS)), (0, 0), 1.5)
    return 128 + 30 * noise / noise.std()


def verdict_ahead(left, right):
    """The verdict, and the aligned ray, of a pair straight ahead that is said to have moved 4 pixels left."""
    views = (
        View.from_panorama(np.dstack([grey.clip(0, 255).astype(np.uint8)] * 3)) for grey in (left, right)
    )
    rays = ray_from_lonlat([0.0], 0.0), ray_from_lonlat([-4 * PITCH], 0.0)
    aligned = align(StereoPair(*views, SIDEWAYS), ROWS, *rays)
    return Verdict(Verification(SIDEWAYS, *rays, aligned).verdict[0]), aligned.ray[0]


def test_a_shift_is_found_to_a_small_part_of_a_pixel():
    verdict, ray = verdict_ahead(texture(0), 20 + 0.7 * np.roll(texture(0), -5, axis=1))
    assert verdict is Verdict.VERIFIED
    assert angle_between(ray, ray_from_lonlat(-5 * PITCH, 0.0)) < 0.05 * PITCH


STRIPES = np.tile(texture(1)[:, :1], 2 * ROWS)


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        (128 + texture(0) / 60, 128 + np.roll(texture(0), -4, axis=1) / 60, Verdict.WEAK_TEXTURE),
        (STRIPES, STRIPES, Verdict.AMBIGUOUS_ALONG_THE_CIRCLE),
        (texture(0), texture(2), Verdict.POOR_ALIGNMENT),
        (texture(0), np.roll(texture(0), (2, -4), axis=(0, 1)), Verdict.OFF_THE_CIRCLE),
    ],
)
def test_each_reason(left, right, expected):
    assert verdict_ahead(left, right)[0] is expected


def test_neighbours_find_a_stray_and_a_step_but_accept_a_slanted_plane():
    steps = np.arange(-40, 41, 4) * PITCH
    left = ray_from_lonlat(*np.meshgrid(steps, steps)).reshape(-1, 3)
    slanted = 4 / (left @ unit([0.7, 0.3, 1]))

    def compare(ranges):
        right = unit(ranges[:, None] * left + SIDEWAYS.t)
        agreeing, roughness = compare_with_neighbours(SIDEWAYS, left, right, PITCH)
        return agreeing < 0.5, roughness

    contradicted, roughness = compare(slanted)
    assert not contradicted.any() and roughness.max() < 0.05
    contradicted, roughness = compare(np.where(np.arange(len(left)) == 220, 12, slanted))
    assert list(np.flatnonzero(contradicted)) == [220]
    assert roughness[~contradicted].max() < 0.05
    _, roughness = compare(np.where(left[:, 1] > 0.01, 0.9 * slanted, slanted))
    assert np.median(roughness[np.abs(left[:, 1]) < 1e-9]) > 0.3
    assert roughness[np.abs(left[:, 1]) > 0.2].max() < 0.05
