"""Every claim is tested on three simulated data sets: where it is true, false, and lost in noise."""

import numpy as np
import pytest
from scipy import stats

from stereoviz.experiments import (
    fig3_patches,
    fig6_fig7_curves,
    published,
    table1_fig4_fig5_scales,
    table2_table3_pose,
)
from stereoviz.experiments.claims import Claim, Estimate, Inequality, difference_interval, mean_interval
from stereoviz.experiments.published import RHOS
from stereoviz.experiments.study import Plan, Study, curve_group
from stereoviz.experiments.table2_table3_pose import TranslationEstimates
from stereoviz.learning.evaluation.curves import THRESHOLDS, Curves, CurveSettings


def scales_of(rho, true):
    """(iterations, sides, scales, 2)"""
    if true:
        return np.tile(published.SCALES[rho], (10, 1, 1, 1))
    # One size, no convergence, larger and longer along the ridge as ρ rises, and different on the two sides.
    shape = np.array([12.0, 16.0 / (1 + rho)]) * np.array([1, 1.5])[:, None, None]
    return np.geomspace(0.2, 1, 10)[:, None, None, None] * np.tile(shape, (1, 5, 1))


def correspondences_and_energy(key, true):
    rho = key.partition(" ")[2]
    if not rho:
        return 3, 0.5
    if true:
        return (2, 0.3) if rho == "0" else (5, 0.31)
    return (5, 0.6) if rho == "0" else (2, 0.9)


def all_claims(true, noise):
    """Two opposite samples, `noise` apart, leave each mean where it is and widen its interval."""
    rng = np.random.default_rng(0)

    def scatter(*shape):
        return np.multiply.outer([-noise, noise], rng.uniform(0.5, 1, shape))

    def curves(key):
        correspondences, energy = correspondences_and_energy(key, true)
        counts = correspondences + 3 * scatter(1, len(THRESHOLDS)).swapaxes(0, 1)
        return Curves((key,), counts, counts, energy + scatter(1, 3).swapaxes(0, 1), CurveSettings())

    def directions(error):
        angles = error + scatter(2) * np.where(error == 0.5, -0.2, 0.2)
        return np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=-1)

    keys = [
        "initial",
        "random",
        "log-spaced",
        *(f"{k} {rho}" for k in ("learned", "published") for rho in RHOS),
    ]
    scales = {}
    for rho in RHOS:
        perturbation = np.zeros((2, 10, 2, 5, 2))
        perturbation[0] = 2 * noise * rng.normal(size=perturbation.shape[1:])
        scales[rho] = scales_of(rho, true) * np.exp(perturbation)
    study = Study(Plan(), [], None, scales, {key: curve_group(key, curves(key)) for key in keys})
    errors = {"learned": [0.2 if true else 0.7, 0.5], "initial": [0.5, 0.5], "SIFT": [0.5, 0.5]}
    estimates = TranslationEstimates(
        np.ones(2), np.eye(3)[[0, 0]], {name: directions(np.array(e)) for name, e in errors.items()}
    )
    on_study = (
        table1_fig4_fig5_scales.table1_claims,
        table1_fig4_fig5_scales.fig4_claims,
        table1_fig4_fig5_scales.fig5_claims,
        fig6_fig7_curves.fig6_claims,
        fig6_fig7_curves.fig7_claims,
    )
    return [
        *fig3_patches.claims((0.7 if true else 0.3) + scatter()),
        *(claim for claims_of in on_study for claim in claims_of(study)),
        *(claim for axis in "xz" for claim in table2_table3_pose.claims(estimates, axis)),
    ]


@pytest.mark.parametrize(
    ("true", "noise", "verdict"),
    [(True, 1e-5, "holds"), (False, 1e-5, "does not hold"), (True, 1, "unclear")],
)
def test_every_claim_can_get_each_verdict(true, noise, verdict):
    claims = all_claims(true, noise)
    assert len(claims) == 25
    assert [claim.statement for claim in claims if claim.verdict != verdict] == []


def test_one_refuted_part_refutes_a_claim_and_one_unclear_part_leaves_it_unclear():
    sure, unclear, wrong = (Inequality("", Estimate(x, x - 1, x + 1), ">", 0) for x in (2, 0.5, -2))
    verdicts = [Claim("", parts).verdict for parts in ([sure, sure], [sure, unclear], [unclear, wrong], [])]
    assert verdicts == ["holds", "unclear", "does not hold", "unclear"]


@pytest.mark.parametrize("samples", [[], [5.0]])
def test_fewer_than_two_samples_decide_nothing(samples):
    assert Inequality("", mean_interval(np.array(samples)), ">", 0).verdict == "unclear"


def test_intervals_equal_scipys_and_cover_the_true_mean():
    rng = np.random.default_rng(0)
    samples = rng.normal(size=5)
    assert mean_interval(samples)[1:] == pytest.approx(stats.ttest_1samp(samples, 0).confidence_interval())

    def group(count, patches):
        return patches + 0.3 * rng.normal(size=(count, 1)) + rng.normal(size=(count, len(patches)))

    intervals = [
        difference_interval(group(5, shared), group(20, shared)) for shared in 5 * rng.normal(size=(500, 50))
    ]
    assert 0.93 < np.mean([interval.low < 0 < interval.high for interval in intervals]) < 0.995


def test_the_published_errors_follow_from_the_published_directions():
    for column, methods in enumerate(published.POSES.values()):
        for direction, error in (fit for fits in methods.values() for fit in fits):
            assert np.arccos(direction[column]) == pytest.approx(error, abs=1e-3)
