"""The measuring tool on rendered rooms, with no pose and no scale given: `python -m benchmarks.measuring`."""

import time
from dataclasses import replace

import numpy as np

from benchmarks.report import report
from benchmarks.scenes import depth_scenes
from stereoviz.geometry.rays import unit, upright_frame
from stereoviz.records import Array
from stereoviz.sphere.ground_truth import range_along
from stereoviz.sphere.pair import StereoPair
from stereoviz.synthetic.rooms import furnished_room
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.features import FEATURES
from stereoviz.workspace.inputs.images import Inputs, show_inputs
from stereoviz.workspace.matching.state import MATCH_JOBS
from stereoviz.workspace.measuring.commands import (
    choose_measurement,
    measure_at,
    restart_measuring,
    set_true_length,
)
from stereoviz.workspace.measuring.lengths import shown_lengths
from stereoviz.workspace.views.tools import use_tool

BASELINES = (0.3, 0.6, 1.2)
SEEDS = (1501, 1502)
_LENGTHS, _LENGTH_RANGE = 100, (1, 5)
# A click this near to a step of this share of the range has no single true point.
_OUTLINE, _STEP = 2 * np.pi / 512, 0.1


def main() -> None:
    rooms = [depth_scenes.pairs_in(furnished_room(seed), seed, BASELINES) for seed in SEEDS]
    lines = [
        "| Baseline | Lengths called reliable | Median error | Within 1% | Within 2σ | Stated σ under 1% "
        "| Of those, within 1% |",
        "|---" * 7 + "|",
    ]
    for baseline, pairs in zip(BASELINES, zip(*rooms, strict=True), strict=True):
        errors, sigmas = np.hstack([relative_errors(pair) for pair in pairs])
        shares = (errors < 0.01, errors < 2 * sigmas, sigmas < 0.01, errors[sigmas < 0.01] < 0.01)
        cells = f"{len(errors)} of {len(pairs) * (_LENGTHS - 1)}", f"{np.median(errors):.2%}"
        lines.append(
            " | ".join([f"| {baseline} m", *cells, *(f"{each.mean():.0%}" for each in shares)]) + " |"
        )
    report("measuring", lines)


def relative_errors(pair: StereoPair) -> Array:
    """The errors and stated deviations (2, n) of the reliable lengths, once the surest sets the scale."""
    workspace = Workspace()
    workspace.install(FEATURES)
    show_inputs(workspace, Inputs(image_pair=replace(pair, pose=None, true_pose=None)))
    _settle(workspace)
    use_tool(workspace, "measure")
    _settle(workspace)
    for ends in _random_ends(pair):
        restart_measuring(workspace)
        for end in ends:
            measure_at(workspace, "left", unit(end))
    _settle(workspace)
    lengths = shown_lengths(workspace.state)
    truth = [
        np.linalg.norm(np.subtract(*_true_points(pair, np.array([each.start.position, each.end.position]))))
        for each in lengths
    ]
    doubts = [each.sigma / each.value if each and each.reliable else np.inf for each in lengths.values()]
    choose_measurement(workspace, surest := int(np.argmin(doubts)))
    assert set_true_length(workspace, f"{truth[surest]:.3f}")
    found = [
        (abs(length.value / true - 1), length.sigma / true)
        for length, true in zip(shown_lengths(workspace.state).values(), truth, strict=True)
        if length and length.reliable and not length.given
    ]
    workspace.close(60)
    return np.array(found).T


def _true_points(pair: StereoPair, rays: Array) -> Array:
    return rays * range_along(pair.left.ranges, rays)[..., None]


def _random_ends(pair: StereoPair) -> Array:
    """Points (n, 2, 3) in random directions, whatever their texture, and seen by the right camera or not."""
    rays = unit(np.random.default_rng(0).normal(size=(20 * _LENGTHS, 3)))
    cross = np.array([[-_OUTLINE, 0, 1], [_OUTLINE, 0, 1], [0, -_OUTLINE, 1], [0, _OUTLINE, 1]])
    around = range_along(pair.left.ranges, unit(np.array([cross @ upright_frame(ray).T for ray in rays])))
    points = _true_points(pair, rays[np.ptp(around, axis=1) < _STEP * around.min(axis=1)])
    ends = points[: len(points) // 2 * 2].reshape(-1, 2, 3)
    lengths = np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1)
    return ends[(_LENGTH_RANGE[0] <= lengths) & (lengths <= _LENGTH_RANGE[1])][:_LENGTHS]


def _settle(workspace: Workspace) -> None:
    while workspace.busy:
        workspace.cancel(*MATCH_JOBS.values())
        workspace.collect()
        time.sleep(0.02)


if __name__ == "__main__":
    main()
