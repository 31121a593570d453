from dataclasses import replace

import numpy as np
import pytest

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.geometry.pose import Pose
from stereoviz.gui.inspector.facts import facts_of
from stereoviz.matching.match import match_steps
from stereoviz.matching.pairs import Verdict
from stereoviz.matching.settings import MatchSettings
from stereoviz.progress import finish


@pytest.fixture
def pair(room):
    pairs = finish(match_steps(room, Dictionary.default(), MatchSettings(rows=64)))
    return replace(pairs[0], verdict=np.int8(Verdict.VERIFIED))


def test_depth_has_its_uncertainty_and_unit_or_says_why_there_is_none(pair):
    def depth(**changes):
        return facts_of(replace(pair, **changes))[0].values[0]

    assert depth(depth=2.34567, depth_sigma=0.0123) == "2.346 ± 0.012 m"
    assert depth(depth=81.3, depth_sigma=17.0, pose=Pose(np.eye(3), [1, 0, 0])) == "81 ± 17 baselines"
    assert depth(depth=np.inf, depth_sigma=np.inf) == "too far to measure"
    assert depth(depth=None, depth_sigma=None, W=None, mvmp_W=None) == "none: the camera only turned"
    assert depth(verdict=np.int8(Verdict.DUPLICATE)) == "none for a rejected pair"
