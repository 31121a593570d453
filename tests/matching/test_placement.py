import numpy as np
import pytest

from stereoviz.geometry.epipolar import epipolar_error, parallax
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import angle_between, random_rays
from stereoviz.matching.placement import place, surface_for
from stereoviz.matching.profile import circle_profile
from stereoviz.matching.settings import MatchSettings
from stereoviz.sphere.ground_truth import ground_truth_error
from stereoviz.sphere.pair import StereoPair, View


def places_in(pair, **settings):
    settings = MatchSettings(**{"rows": 256} | settings)
    return place(pair, surface_for(pair, settings), settings.rows)


@pytest.mark.parametrize("placement", ["guided", "same-centre"])
def test_places_cover_the_whole_sphere_evenly(placement):
    noise = View.from_panorama(np.random.default_rng(2).integers(0, 255, (128, 256, 3), np.uint8))
    pair = StereoPair(noise, noise, Pose(np.eye(3), [0.3, -0.5, 0.1]))
    centres = places_in(pair, placement=placement, rows=128).left_frames[..., 2]
    spots = random_rays(np.random.default_rng(3), 2000)
    spots = spots[np.abs(spots @ pair.pose.left_epipole) < np.cos(8 * np.pi / 128)]
    assert np.arccos((spots @ centres.T).max(axis=1)).max() < 6 * np.pi / 128
    assert len(centres) == pytest.approx(4 * 128**2 / np.pi / 36, rel=0.15)


def test_guided_patches_show_the_same_thing(room):
    places = places_in(room)
    left, right = places.left_frames[..., 2], places.right_frames[..., 2]
    assert len(places) > 500
    assert epipolar_error(room.pose, left, right).max() < 1e-9
    assert np.mean(ground_truth_error(room, left, right) < 1.5 * places.pitch) > 0.85


def test_disparity_is_limited_only_on_request(room):
    def largest(**settings):
        places = places_in(room, **settings)
        return np.degrees(parallax(room.pose, places.left_frames[..., 2], places.right_frames[..., 2]).max())

    assert largest(max_parallax_deg=3) < 4 < largest()


def test_a_profile_peaks_at_the_true_partner(room):
    places, errors = places_in(room)[::20], []
    for left, plane in zip(places.left_frames[..., 2], places.planes, strict=True):
        profile = circle_profile(room, left, 256, 180, plane)
        if profile is not None and profile.best is not None and profile.ncc[profile.best] > 0.9:
            errors.append(ground_truth_error(room, left, profile.rays[profile.best]))
            assert angle_between(*profile.rays[[profile.best, profile.runner_up]]) > 3 * places.pitch
    assert len(errors) > 0.5 * len(places)
    assert np.median(errors) < 0.5 * places.pitch
    assert circle_profile(room, room.pose.left_epipole, 256, 180) is None
