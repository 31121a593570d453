from dataclasses import replace

import numpy as np
import pytest

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.geometry.pose import Pose
from stereoviz.gui.inspector.atoms_page import correspondence_rows
from stereoviz.matching.match import match_steps
from stereoviz.matching.pairs import Verdict
from stereoviz.matching.settings import MatchSettings
from stereoviz.progress import finish


@pytest.fixture
def correspondence(room):
    correspondences = finish(match_steps(room, Dictionary.default(), MatchSettings(rows=64)))
    return replace(correspondences[0], verdict=np.int8(Verdict.VERIFIED))


def test_scales_are_the_dictionarys_own_at_both_levels(room):
    dictionary = Dictionary.default()
    found = finish(match_steps(room, dictionary, MatchSettings(rows=96)))
    listed = {f"{alpha:.1f}, {beta:.1f}" for alpha, beta in dictionary.left}
    for row in (found.origin.pitch.argmin(), found.origin.pitch.argmax()):
        assert correspondence_rows(found[row])[-1].values[0] in listed


def test_depth_has_its_uncertainty_and_unit_or_says_why_there_is_none(correspondence):
    def depth(**changes):
        return correspondence_rows(replace(correspondence, **changes))[0].values[0]

    assert depth(depth=2.34567, depth_sigma=0.0123) == "2.346 ± 0.012 m"
    assert depth(depth=81.3, depth_sigma=17.0, pose=Pose(np.eye(3), [1, 0, 0])) == "81 ± 17 baselines"
    assert depth(depth=np.inf, depth_sigma=np.inf) == "too far to measure"
    assert depth(depth=None, depth_sigma=None, W=None, mvmp_W=None) == "none: pure rotation"
    assert depth(verdict=np.int8(Verdict.DUPLICATE)) == "none: rejected"


def test_a_correspondence_added_by_hand_has_no_column_for_mvmp(correspondence):
    def columns(added):
        return correspondence_rows(replace(correspondence, added=np.bool_(added)))[3:7]

    assert columns(False)[0].values == ("MVMP", "Refined")
    assert columns(True)[0].values == ("Added by hand",)
    assert [row.values for row in columns(True)[1:]] == [row.values[1:] for row in columns(False)[1:]]
