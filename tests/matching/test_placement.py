import numpy as np
import pytest
from stereoviz.matching.epipolar_search import Outcome, correlate, search_strips, window_statistics

from stereoviz.geometry.epipolar import epipolar_error, parallax
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import angle_between, random_rays
from stereoviz.matching.placement import place_steps
from stereoviz.matching.profile import circle_profile
from stereoviz.matching.settings import MatchSettings
from stereoviz.progress import finish
from stereoviz.sphere.ground_truth import ground_truth_error
from stereoviz.sphere.pair import StereoPair, View


def search(left, right, window):
    count = left.shape[1] - 11
    spans = np.tile([0, count], (2, count, 1))
    strips = (np.ascontiguousarray(strip, np.float32) for strip in (left, right))
    outcomes, partners = search_strips(*strips, np.zeros(1, int), np.array([[window]]), spans)
    return Outcome(outcomes[0, 0]), partners[0, 0]


def test_sliding_correlation_is_the_plain_correlation_coefficient():
    left, right = np.random.default_rng(0).random((2, 12, 70), np.float32)
    scores = np.empty(40, np.float32)
    best = correlate(left, window_statistics(left), 7, right, window_statistics(right)[1], 5, scores)
    plain = [np.corrcoef(left[:, 7:19].ravel(), right[:, x : x + 12].ravel())[0, 1] for x in range(5, 45)]
    np.testing.assert_allclose(scores, plain, atol=1e-4)
    assert best == np.argmax(plain)


def test_each_way_in_which_a_search_ends():
    texture, other = np.random.default_rng(1).random((2, 12, 80))
    outcome, partner = search(texture, 0.2 + 0.5 * np.roll(texture, 9, axis=1), 20)
    assert outcome is Outcome.FOUND
    assert partner == pytest.approx(29, abs=0.2)
    assert search(np.full((12, 80), 0.5), texture, 20)[0] is Outcome.FLAT_OR_MASKED
    assert search(np.where(np.arange(80) == 25, np.nan, texture), texture, 20)[0] is Outcome.FLAT_OR_MASKED
    assert search(texture, other, 20)[0] is Outcome.NOTHING_ALIKE
    assert search(texture, np.tile(texture[:, 15:35], 4), 20)[0] is Outcome.SEVERAL_ALIKE
    with_poor_copy = texture.copy()
    with_poor_copy[:, 50:62] = texture[:, 20:32] + 0.3 * other[:, :12]
    assert search(with_poor_copy, texture, 50)[0] is Outcome.NO_WAY_BACK


@pytest.mark.parametrize("placement", ["guided", "same-centre"])
def test_places_cover_the_whole_sphere_evenly(placement):
    noise = View.from_panorama(np.random.default_rng(2).integers(0, 255, (128, 256, 3), np.uint8))
    pair = StereoPair(noise, noise, Pose(np.eye(3), [0.3, -0.5, 0.1]))
    centres = finish(place_steps(pair, 128, MatchSettings(placement))).left_frames[..., 2]
    spots = random_rays(np.random.default_rng(3), 2000)
    spots = spots[np.abs(spots @ pair.pose.left_epipole) < np.cos(8 * np.pi / 128)]
    assert np.arccos((spots @ centres.T).max(axis=1)).max() < 6 * np.pi / 128
    assert len(centres) == pytest.approx(4 * 128**2 / np.pi / 36, rel=0.15)


def test_guided_patches_show_the_same_thing(room):
    places = finish(place_steps(room, 256, MatchSettings()))
    left, right = places.left_frames[..., 2], places.right_frames[..., 2]
    assert len(places) > 500
    assert epipolar_error(room.pose, left, right).max() < 1e-9
    assert np.mean(ground_truth_error(room, left, right) < 1.5 * places.pitch) > 0.85


def test_the_parallax_limit_holds(room):
    def largest(limit):
        places = finish(place_steps(room, 256, MatchSettings(max_parallax_deg=limit)))
        return np.degrees(parallax(room.pose, places.left_frames[..., 2], places.right_frames[..., 2]).max())

    assert largest(3) < 4 < largest(45)


def test_a_profile_peaks_where_the_whole_search_found_the_partner(room):
    places = finish(place_steps(room, 256, MatchSettings()))[::40]
    misses = []
    for left, right in zip(places.left_frames[..., 2], places.right_frames[..., 2], strict=True):
        profile = circle_profile(room, left, 256, 45)
        if profile is not None and profile.partner is not None:
            assert angle_between(profile.rays[np.nanargmax(profile.ncc)], profile.partner) < 2 * places.pitch
            misses.append(angle_between(profile.partner, right))
    assert len(misses) > 0.8 * len(places)
    assert np.median(misses) < 0.2 * places.pitch
    assert circle_profile(room, room.pose.left_epipole, 256, 45) is None
