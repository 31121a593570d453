from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.executor import LocalExecutor
from stereoviz.experiments import fig8_coding
from stereoviz.experiments.fig8_coding import (
    ALONE,
    DEPTH,
    JPEG,
    LEARNED,
    UNIFORM,
    WARPED,
    CodingResult,
    ImagePairGroup,
)
from stereoviz.experiments.study import CodingPlan, Plan, Study
from stereoviz.progress import Progress, finish

RATES = (0.02, 0.05, 0.1)
PLAN = Plan(coding=CodingPlan(2, 2, RATES))
SCALES = {fig8_coding.RHO: np.array([[[Dictionary.paper().left, 2 * Dictionary.paper().left]]])}
AS_CLAIMED = {ALONE: 25, UNIFORM: 26, LEARNED: 26.9, DEPTH: 28, WARPED: 24, JPEG: 22}


def simulated(levels, noise=0.05):
    rng, zeros = np.random.default_rng(0), np.zeros(len(RATES))
    fractions, left = {UNIFORM: zeros + 0.6, LEARNED: zeros + 0.3}, {UNIFORM: 30.0, LEARNED: 29.0}
    results = []
    for scene in rng.normal(0, 2, 8):
        psnr = {
            name: np.add(level, scene + rng.normal(0, noise, len(RATES))) for name, level in levels.items()
        }
        results.append(CodingResult(0.1, psnr, {}, fractions, zeros > 0, left))
    return ImagePairGroup("shortest", results)


def section_of(group, monkeypatch):
    monkeypatch.setattr(fig8_coding, "_coding_steps", lambda _: iter([Progress(1.0, "", [group])]))
    return finish(fig8_coding.section_steps(Study(PLAN, [], LocalExecutor(), {}, {})))


@pytest.mark.parametrize(
    ("levels", "noise", "verdict"),
    [
        (AS_CLAIMED, 0.05, "holds"),
        ({ALONE: 27, UNIFORM: 26, LEARNED: (26.1, 26.1, 29), DEPTH: 25, JPEG: 28}, 0.05, "does not hold"),
        (AS_CLAIMED, 100, "unclear"),
    ],
)
def test_every_claim_follows_its_data(levels, noise, verdict):
    assert {claim.verdict for claim in fig8_coding.claims([simulated(levels, noise)], RATES)} == {verdict}


def test_the_report_names_each_winner_and_counts_streams_that_were_not_decoded(monkeypatch):
    group = simulated(AS_CLAIMED | {JPEG: (22, 22, 27)})
    group.results[0].psnr[LEARNED][:2] = np.nan
    section = section_of(group, monkeypatch)
    rows = {row[1]: row[2:] for row in section.table.rows}
    assert rows["The better of independent coding and JPEG 2000"] == ["independent", "independent", JPEG]
    assert ["1 not decoded" in cell for cell in rows["coset, learned scales (dB)"]] == [True, True, False]
    assert rows["coset, uniform scales: cosets decoded correctly (%)"][0].startswith("60 ")
    gains = (group.psnr(LEARNED) - group.psnr(UNIFORM))[1:, :2].mean(axis=1)
    interval = stats.ttest_1samp(gains, 0).confidence_interval()
    assert section.claims[0].inequalities[0].estimate == pytest.approx((gains.mean(), *interval))


def test_the_shortest_and_the_median_baselines_are_coded_with_the_left_scales(room, monkeypatch):
    def code_image_pair(task):
        assert np.array_equal(task[3].right, Dictionary.paper().left)
        return round(task[2].baseline, 6)

    monkeypatch.setattr(fig8_coding, "_code_image_pair", code_image_pair)
    pairs = [room.with_pose(room.pose.with_baseline(length)) for length in (8, 3, 1, 5, 7, 2, 6, 4)]
    hidden = replace(room.right, image=room.right.image.masked(np.zeros((8, 16), bool)))
    pairs[5] = replace(pairs[5], right=hidden)
    records = list(fig8_coding._coding_steps(Study(PLAN, pairs, LocalExecutor(), SCALES, {})))
    assert {group.name: group.results for group in records[-1].value} == {"shortest": [1], "middling": [4, 5]}
    assert sum("left out" in (record.warning or "") for record in records) == 1


def test_with_no_image_pair_every_verdict_is_unclear():
    section = finish(fig8_coding.section_steps(Study(PLAN, [], LocalExecutor(), SCALES, {})))
    assert {claim.verdict for claim in section.claims} == {"unclear"} and section.figure is None
