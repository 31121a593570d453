"""Poses and automatic masks on scenes that mislead. Run `python -m benchmarks.hard_poses [--write]`."""

import json
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from benchmarks.baselines.sift import sift_pose
from benchmarks.pose_quality import error_deg
from benchmarks.report import report
from benchmarks.scenes.hard_scenes import KINDS, RIG, SKY, Kind, hard_scene
from benchmarks.scenes.samples import PHOTOGRAPHS, SAMPLE_DATA, sample_pair
from stereoviz.api.inputs import open_pair
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.depth.auto_mask import auto_mask_steps
from stereoviz.errors import NoAnswerError
from stereoviz.geometry.pose import Pose, relative_pose
from stereoviz.matching.match import match_steps
from stereoviz.matching.settings import MatchSettings
from stereoviz.pose.estimate import estimate_pose_steps
from stereoviz.pose.validate import check_pose_steps
from stereoviz.progress import finish
from stereoviz.sphere.ground_truth import CORRECT_WITHIN, ground_truth_error
from stereoviz.sphere.image import values_at
from stereoviz.sphere.pair import StereoPair

SEEDS = range(300, 307)
WRONG_DEG = 2.0
_MATCHED_SEEDS = SEEDS[:4]
_MATCHED_KINDS = ("cross-wind", "along-wind", "tripod, rotating", "tripod, sliding", "moving light")


@dataclass(frozen=True)
class _Outcome:
    """`error` is None for no answer. `warned` is of the true pose, and `false_share` of verified matches."""

    error: float | None
    warned: bool
    has_sky: bool
    found_sky: bool = False
    false_share: float | None = None


def main() -> None:
    lines = [
        "| Scenes | Answered | Wrong by over 2° | Largest error | False warnings | Sky found, of true "
        "| Largest false share |",
        "|---|---|---|---|---|---|---|",
    ]
    everything: list[_Outcome] = []
    for kind in KINDS:
        outcomes = [_outcome(kind, seed) for seed in SEEDS]
        lines.append(_row(kind.capitalize(), outcomes))
        everything += outcomes
        print(lines[-1], flush=True)
    lines.append(_row("**All**", everything))
    report("hard poses", lines + (_sample_rows() if SAMPLE_DATA.is_dir() else []))


def _outcome(kind: Kind, seed: int) -> _Outcome:
    scene = hard_scene(kind, seed)
    pair, has_sky = scene.pair, bool((scene.labels == SKY).any())
    pose, warned = _estimate(pair), _is_warned_of(pair.with_pose(pair.true_pose))
    if pose is None:
        return _Outcome(None, warned, has_sky)
    posed, share = pair.with_pose(pose), None
    if kind in _MATCHED_KINDS and seed in _MATCHED_SEEDS:
        pairs = finish(match_steps(posed, Dictionary.default(), MatchSettings(), snapshots=False))
        pairs = pairs[pairs.verified]
        labels = values_at(scene.labels, pairs.left.ray)
        false = (labels == RIG) | ((labels == SKY) & np.isfinite(pairs.depth))
        if kind == "moving light":
            false = ground_truth_error(pair, pairs.left.ray, pairs.right.ray) > CORRECT_WITHIN
        share = float(false.mean())
    found_sky = finish(auto_mask_steps(posed)).sky[0] is not None
    return _Outcome(error_deg(pose, pair.true_pose), warned, has_sky, found_sky, share)


def _row(name: str, outcomes: list[_Outcome]) -> str:
    errors = [each.error for each in outcomes if each.error is not None]
    shares = [each.false_share for each in outcomes if each.false_share is not None]
    cells = (
        name,
        f"{len(errors)} of {len(outcomes)}",
        sum(error > WRONG_DEG for error in errors),
        f"{max(errors, default=0):.2f}°",
        sum(each.warned for each in outcomes),
        f"{sum(each.found_sky for each in outcomes)} of {sum(each.has_sky for each in outcomes)}",
        f"{max(shares):.2%}" if shares else "",
    )
    return f"| {' | '.join(map(str, cells))} |"


def _sample_rows() -> list[str]:
    names = [f"hard/{folder.name}" for folder in sorted((SAMPLE_DATA / "hard").iterdir())]
    pairs = {f"`{name}`": sample_pair(name) for name in (*names, *PHOTOGRAPHS)}
    views = json.loads((SAMPLE_DATA / "flat" / "reference-poses.json").read_text())["views"]
    poses = {view["image"]: Pose(view["R"], view["t"]) for view in views}
    for first, second in ((210, 212), (210, 218), (212, 220)):
        left, right = (SAMPLE_DATA / "flat" / f"{number}.jpg" for number in (first, second))
        pose = relative_pose(poses[left.name], poses[right.name])
        pairs[f"`flat`, {first} with {second}"] = open_pair(left, right, pose)
    rig = SAMPLE_DATA / "fisheye-rig"
    pairs["`fisheye-rig`"] = open_pair(*sorted(rig.glob("*.png")), calibration=sorted(rig.glob("*.yaml")))
    lines = [
        "",
        "| Sample data | Error | SIFT's error | Given pose | Sky | Rig |",
        "|---|---|---|---|---|---|",
    ]
    for name, pair in pairs.items():
        pose = _estimate(pair.with_pose(None))
        errors = pose and error_deg(pose, pair.pose), _baseline_error(pair, pair.pose)
        cells = (
            *("no answer" if error is None else f"{error:.2f}°" for error in errors),
            "warned of" if _is_warned_of(pair) else "accepted",
            *(f"{share:.0%}" if share else "" for share in finish(auto_mask_steps(pair)).shares(pair)),
        )
        lines.append(f"| {name} | {' | '.join(cells)} |")
        print(lines[-1], flush=True)
    places = [pairs[f"`{name}`"] for name in ("hard/wide", *PHOTOGRAPHS)] + [pairs["`flat`, 210 with 212"]]
    unrelated = [StereoPair(one.left, other.right) for one, other in pairwise([*places, places[1]])]
    refused = sum(_estimate(pair) is None for pair in unrelated)
    return [*lines, f"| Unrelated images | no answer in {refused} of {len(unrelated)} | | | | |"]


def _is_warned_of(pair: StereoPair) -> bool:
    return finish(check_pose_steps(pair)).warning is not None


def _estimate(pair: StereoPair) -> Pose | None:
    try:
        return finish(estimate_pose_steps(pair))
    except NoAnswerError:
        return None


def _baseline_error(pair: StereoPair, truth: Pose | None) -> float | None:
    try:
        return error_deg(sift_pose(pair), truth)
    except NoAnswerError:
        return None


if __name__ == "__main__":
    main()
