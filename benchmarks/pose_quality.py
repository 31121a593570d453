"""Pose accuracy against the SIFT peer, and the degenerate cases, as rows of a Markdown table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import get_args

import numpy as np

from benchmarks.sift_peer import sift_pose
from benchmarks.timing import best_times
from stereoviz.errors import NoAnswerError
from stereoviz.geometry.cameras import Equirectangular, pixel_rays
from stereoviz.geometry.pose import Pose, pose_difference
from stereoviz.pose.estimate import estimate_pose_steps
from stereoviz.pose.result import PoseMethod
from stereoviz.pose.validate import check_pose_steps
from stereoviz.progress import finish
from stereoviz.sphere.image import SphereImage
from stereoviz.sphere.pair import StereoPair, View
from stereoviz.synthetic.pairs import room_pair

HEADER = "| Pose | Ours | Peer's | Target |\n|---|---|---|---|"


def pose_rows(
    rooms: Mapping[str, StereoPair], photographs: Mapping[str, StereoPair] | None = None
) -> list[str]:
    """The rows to go under `HEADER`.

    `rooms` are at least two pairs with a `true_pose`; the last one's scene differs from the first one's.
    `photographs` have their file's pose in `pose`, and each shows another place.
    """
    photographs = photographs or {}
    pairs = list(rooms.values())
    found = [_estimate(pair, "auto") for pair in pairs]
    truths = [pair.true_pose for pair in pairs]
    auto, atoms, sift, peer = (
        np.array([error_deg(pose, truth) for pose, truth in zip(poses, truths, strict=True)])
        for poses in (
            found,
            [_estimate(pair, "atoms") for pair in pairs],
            [_estimate(pair, "sift") for pair in pairs],
            [sift_pose(pair) for pair in pairs],
        )
    )
    rows = [
        _row(
            f"`auto`, median error on {len(pairs)} rooms", np.median(auto), np.median(peer), "half the peer's"
        ),
        _row("`auto`, largest error", auto.max(), peer.max(), "0.1°"),
        _row("`atoms`, median error", np.median(atoms), np.median(peer)),
        _row("`atoms`, largest error", atoms.max(), peer.max(), "1°"),
        _row("`sift`, median error", np.median(sift), np.median(peer)),
    ]
    for name, pair in photographs.items():
        ours, theirs = (error_deg(pose, pair.pose) for pose in (_estimate(pair, "auto"), sift_pose(pair)))
        rows.append(_row(f"`{name}`, from its file's estimate", ours, theirs, "1°"))
    for reach_deg in (30, 70):
        moved = max(
            error_deg(_estimate(with_tripod(pair, reach_deg), "auto"), pose)
            for pair, pose in zip(pairs, found, strict=True)
        )
        rows.append(_row(f"Largest move by a tripod patch of radius {reach_deg}°", moved, None, "0.1°"))
    return rows + _degenerate_rows(pairs, list(photographs.values())) + _time_rows(pairs[0])


def error_deg(pose: Pose | None, truth: Pose | None) -> float:
    """The larger of the errors in rotation and in the direction of travel; 180° for no or another status."""
    if pose is None or truth is None or pose.status != truth.status:
        return 180.0
    return float(np.degrees(max(pose_difference(pose, truth))))


def with_tripod(pair: StereoPair, reach_deg: float) -> StereoPair:
    """The pair with one richly textured patch at the same pixels of both images, round the nadir."""

    def pasted(view: View) -> View:
        rays = pixel_rays(Equirectangular(2 * view.image.rows, view.image.rows))
        tiles = np.random.default_rng(0).integers(0, 256, (2, 64, 64, 1), np.uint8)
        x, z = np.moveaxis(rays[..., ::2], -1, 0)
        fine, coarse = (
            layer[((x + 1) * count).astype(int), ((z + 1) * count).astype(int)] // 2
            for layer, count in zip(tiles, (31, 11), strict=True)
        )
        colour = np.where(rays[..., 1:2] > np.cos(np.radians(reach_deg)), fine + coarse, view.image.colour)
        return replace(view, image=SphereImage(colour, view.image.valid))

    return replace(pair, left=pasted(pair.left), right=pasted(pair.right))


def _degenerate_rows(rooms: Sequence[StereoPair], photographs: Sequence[StereoPair]) -> list[str]:
    view = rooms[0].left
    blank = View.from_panorama(np.full_like(view.image.colour, 128))
    strangers = [(rooms[0], rooms[-1]), *pairwise(photographs)]
    cases = [
        ("Pure rotation", [room_pair(0, 0.0, 70.0)], "rotation-only"),
        ("Identical images", [StereoPair(view, view)], "rotation-only"),
        ("Unrelated images", [StereoPair(one.left, other.right) for one, other in strangers], "no answer"),
        ("Blank images", [StereoPair(blank, blank), StereoPair(view, blank)], "no answer"),
    ]
    rows = []
    for name, pairs, wanted in cases:
        poses = [_estimate(pair, method) for pair in pairs for method in get_args(PoseMethod)]
        named = sum(("no answer" if pose is None else pose.status) == wanted for pose in poses)
        rows.append(f"| {name}, by every method | {wanted} in {named} of {len(poses)} | | all |")
    return rows


def _time_rows(pair: StereoPair) -> list[str]:
    def fresh() -> StereoPair:
        """The pair without its cached levels, which the peer does not have either."""
        left, right = (replace(view, image=replace(view.image)) for view in (pair.left, pair.right))
        return StereoPair(left, right, pair.true_pose)

    times = best_times(
        {
            "peer": lambda: sift_pose(pair),
            "auto": lambda: _estimate(fresh(), "auto"),
            "check": lambda: finish(check_pose_steps(fresh())),
        },
        rounds=3,
    )
    return [
        f"| {work}, processor time | {times[name].cpu:.2f} s | {times['peer'].cpu:.2f} s | {target} |"
        for work, name, target in (
            ("`auto`", "auto", "4 times the peer's"),
            ("Checking a sound pose", "check", "a fifth of the peer's"),
        )
    ]


def _estimate(pair: StereoPair, method: PoseMethod) -> Pose | None:
    try:
        return finish(estimate_pose_steps(pair, method))
    except NoAnswerError:
        return None


def _row(name: str, ours: float, theirs: float | None, target: str = "") -> str:
    return f"| {name} | {ours:.3f}° | {'' if theirs is None else f'{theirs:.3f}°'} | {target} |"
