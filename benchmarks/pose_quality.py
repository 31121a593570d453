"""Pose accuracy against the SIFT baseline, and the degenerate cases, as rows of a Markdown table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import get_args

import numpy as np

from benchmarks.baselines.sift import sift_pose
from benchmarks.report import headline
from stereoviz.errors import NoAnswerError
from stereoviz.geometry.cameras import Equirectangular, pixel_rays
from stereoviz.geometry.pose import Pose, pose_difference
from stereoviz.pose.estimate import estimate_pose_steps
from stereoviz.pose.result import PoseMethod
from stereoviz.progress import finish
from stereoviz.sphere.image import SphereImage
from stereoviz.sphere.pair import StereoPair, View
from stereoviz.synthetic.pairs import room_pair

HEADER = "| Pose | Ours | Cube-face SIFT | Target |\n|---|---|---|---|"


def pose_rows(
    rooms: Mapping[str, StereoPair], photographs: Mapping[str, StereoPair] | None = None
) -> list[str]:
    """The rows to go under `HEADER`.

    `rooms` are at least two image pairs with a `true_pose`; the first and last show different scenes.
    `photographs` have their file's pose in `pose`, and each shows another place.
    """
    photographs = photographs or {}
    pairs = list(rooms.values())
    found = [_estimate(pair, "auto") for pair in pairs]
    true_poses = [pair.true_pose for pair in pairs]
    auto, atoms, sift, baseline = (
        np.array(
            [error_deg(pose, ground_truth) for pose, ground_truth in zip(poses, true_poses, strict=True)]
        )
        for poses in (
            found,
            [_estimate(pair, "atoms") for pair in pairs],
            [_estimate(pair, "sift") for pair in pairs],
            [sift_pose(pair, cube=True) for pair in pairs],
        )
    )
    headline("Median pose error", f"{np.median(auto):.3f}°", f"Cube-face SIFT: {np.median(baseline):.3f}°")
    rows = [
        _row(
            f"`auto`, median error on {len(pairs)} rooms",
            np.median(auto),
            np.median(baseline),
            "half the baseline's",
        ),
        _row("`auto`, largest error", auto.max(), baseline.max(), "0.1°"),
        _row("`atoms`, median error", np.median(atoms), np.median(baseline)),
        _row("`atoms`, largest error", atoms.max(), baseline.max(), "1°"),
        _row("`sift`, median error", np.median(sift), np.median(baseline)),
    ]
    for name, pair in photographs.items():
        poses = _estimate(pair, "auto"), sift_pose(pair, cube=True)
        ours, theirs = (error_deg(pose, pair.pose) for pose in poses)
        rows.append(_row(f"`{name}`, difference from its file's pose", ours, theirs, "1°"))
    for radius_deg in (30, 70):
        moved = max(
            error_deg(_estimate(with_tripod(pair, radius_deg), "auto"), pose)
            for pair, pose in zip(pairs, found, strict=True)
        )
        rows.append(
            _row(f"Largest change caused by a tripod patch of radius {radius_deg}°", moved, None, "0.1°")
        )
    return rows + _degenerate_rows(pairs, list(photographs.values()))


def error_deg(pose: Pose | None, ground_truth: Pose | None) -> float:
    """The larger of the errors in rotation and in translation direction; 180° if the statuses differ."""
    if pose is None or ground_truth is None or pose.status != ground_truth.status:
        return 180.0
    return float(np.degrees(max(pose_difference(pose, ground_truth))))


def with_tripod(pair: StereoPair, radius_deg: float) -> StereoPair:
    """The image pair with one richly textured patch at the same pixels of both images, around the nadir."""

    def pasted(view: View) -> View:
        rays = pixel_rays(Equirectangular(2 * view.image.rows, view.image.rows))
        tiles = np.random.default_rng(0).integers(0, 256, (2, 64, 64, 1), np.uint8)
        x, z = np.moveaxis(rays[..., ::2], -1, 0)
        fine, coarse = (
            layer[((x + 1) * count).astype(int), ((z + 1) * count).astype(int)] // 2
            for layer, count in zip(tiles, (31, 11), strict=True)
        )
        colour = np.where(rays[..., 1:2] > np.cos(np.radians(radius_deg)), fine + coarse, view.image.colour)
        return replace(view, image=SphereImage(colour, view.image.valid))

    return replace(pair, left=pasted(pair.left), right=pasted(pair.right))


def _degenerate_rows(rooms: Sequence[StereoPair], photographs: Sequence[StereoPair]) -> list[str]:
    view = rooms[0].left
    blank = View.from_panorama(np.full_like(view.image.colour, 128))
    unrelated = [(rooms[0], rooms[-1]), *pairwise(photographs)]
    cases = [
        ("Pure rotation", [room_pair(0, 0.0, 70.0)], "rotation-only"),
        ("Identical images", [StereoPair(view, view)], "rotation-only"),
        ("Unrelated images", [StereoPair(one.left, other.right) for one, other in unrelated], "no answer"),
        ("Blank images", [StereoPair(blank, blank), StereoPair(view, blank)], "no answer"),
    ]
    rows = []
    for name, pairs, wanted in cases:
        poses = [_estimate(pair, method) for pair in pairs for method in get_args(PoseMethod)]
        correct = sum(("no answer" if pose is None else pose.status) == wanted for pose in poses)
        rows.append(f"| {name}, by every method | {wanted} in {correct} of {len(poses)} | | all |")
    return rows


def _estimate(pair: StereoPair, method: PoseMethod) -> Pose | None:
    try:
        return finish(estimate_pose_steps(pair, method))
    except NoAnswerError:
        return None


def _row(name: str, ours: float, theirs: float | None, target: str = "") -> str:
    return f"| {name} | {ours:.3f}° | {'' if theirs is None else f'{theirs:.3f}°'} | {target} |"
