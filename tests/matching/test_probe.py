from dataclasses import replace

import numpy as np
import pytest

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import fibonacci_rays
from stereoviz.matching.match import match_steps
from stereoviz.matching.pairs import Verdict
from stereoviz.matching.probe import probe
from stereoviz.matching.reverification import checks_of
from stereoviz.matching.settings import MatchSettings
from stereoviz.progress import finish
from stereoviz.sphere.ground_truth import ground_truth_error
from stereoviz.sphere.pair import View

DICTIONARY, SETTINGS = Dictionary.default(), MatchSettings(rows=256)
AHEAD = np.array([0.0, 0.0, 1.0])
CHECKS_OF_VERDICT = {
    Verdict.WEAK_TEXTURE: {"contrast"},
    Verdict.POOR_ALIGNMENT: {"ncc", "moved", "weakest half"},
    Verdict.AMBIGUOUS_ALONG_THE_CIRCLE: {"sharpness", "sigma"},
    Verdict.OFF_THE_CIRCLE: {"error", "beyond infinity"},
    Verdict.DUPLICATE: {"gap"},
    Verdict.UNLIKE_ITS_NEIGHBOURS: {"agreeing", "roughness"},
}


@pytest.fixture(scope="module")
def pairs(room):
    return finish(match_steps(room, DICTIONARY, SETTINGS))


def first_failure(checks):
    return next((check.name for check in checks if check.failed), None)


def test_the_failed_check_is_the_one_behind_each_verdict(room, pairs):
    assert len(np.unique(pairs.verdict)) >= 6
    for verdict in np.unique(pairs.verdict):
        for row in np.flatnonzero(pairs.verdict == verdict)[:40]:
            checks = checks_of(room, pairs, row)
            assert first_failure(checks) in CHECKS_OF_VERDICT.get(verdict, {None})
            assert len(checks) == 1 or checks[1].value == pytest.approx(pairs.ncc[row], abs=1e-5)


def test_under_a_wrong_pose_a_probe_blames_the_surface(room):
    misposed = room.with_pose(room.pose.inverse())
    attempts = [probe(misposed, DICTIONARY, SETTINGS, ray)[0] for ray in fibonacci_rays(30)]
    assert sum(first_failure(each.search) in ("surface cost", "left-right") for each in attempts) > 10
    assert sum(each.verified for each in attempts) < 3


@pytest.mark.parametrize("on_right", [False, True])
def test_probing_where_the_match_has_pairs_finds_true_ones(room, pairs, on_right):
    good, found = pairs[pairs.verified], []
    for ray in (good.right if on_right else good.left).ray[:: len(good) // 10]:
        for attempt in probe(room, DICTIONARY, SETTINGS, ray, on_right, pairs):
            assert attempt.frames[on_right][:, 2] == pytest.approx(ray)
            if attempt.verified:
                found.append(attempt.pairs[attempt.pairs.verified])
    found = type(pairs).concatenate(found)
    assert len(found) > 10
    assert np.median(ground_truth_error(room, found.left.ray, found.right.ray)) < np.radians(0.2)


def test_a_probe_says_why_it_stops(room):
    def reasons(pair, ray=AHEAD, on_right=False):
        return {first_failure(each.search) for each in probe(pair, DICTIONARY, SETTINGS, ray, on_right)}

    grey = replace(room, left=View.from_panorama(np.full((64, 128, 3), 90, np.uint8)))
    hidden = replace(room, left=replace(room.left, image=room.left.image.masked(np.zeros((8, 16), bool))))
    turned = Pose(room.pose.R, np.zeros(3))
    assert (
        reasons(room, room.pose.left_epipole) == reasons(room, -room.pose.right_epipole, True) == {"epipole"}
    )
    assert reasons(grey) == reasons(grey.with_pose(turned)) == {"flat"}
    assert reasons(hidden) == reasons(hidden.with_pose(turned), on_right=True) == {"masked"}
    assert reasons(grey, on_right=True) <= {"flat", "surface cost", "left-right"}
