"""The precision of the correspondences and poses, beside SIFT: `python -m benchmarks.quality`."""

import numpy as np

from benchmarks import pose_quality
from benchmarks.report import report
from benchmarks.samples import PHOTOGRAPHS, ROOMS, rendered_pairs, sample_pairs
from benchmarks.sift_baseline import INLIER_WITHIN, sift_matches
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.geometry.epipolar import epipolar_error
from stereoviz.geometry.rays import lonlat_from_ray
from stereoviz.matching.match import match_steps
from stereoviz.matching.pairs import Pairs, Verdict
from stereoviz.matching.placement import place, spacing_on, surface_for
from stereoviz.matching.settings import MatchSettings, Placement
from stereoviz.matching.verification import verify
from stereoviz.pose.estimate import estimate_pose_steps
from stereoviz.progress import finish
from stereoviz.records import Array
from stereoviz.sphere.alignment import Alignment, align
from stereoviz.sphere.ground_truth import CORRECT_WITHIN, ground_truth_error
from stereoviz.sphere.pair import StereoPair

STEPS = ("Same-centre", "Guided", "Verified", "Verified, no atoms", "SIFT")
# The skyline of plaza's left image, model-drawn: longitudes and latitudes in degrees.
_SKYLINE = (
    (-180, -170, -141, -126, -85, -72, -52, -45, -30, -6, 3, 4, 57, 58, 62, 66, 78, 94, 125, 141, 143, 180),
    (10, 15, 25, 24, 37, 26, 24, 12, 19, 17, 13, 24, 33, 17, 40, 64, 76, 75, 60, 36, 5, 10),
)


def main() -> None:
    rooms, photographs = sample_pairs(ROOMS) | rendered_pairs(), sample_pairs(PHOTOGRAPHS)
    poses = [pose_quality.HEADER, *pose_quality.pose_rows(rooms, photographs)]
    report("quality", [*room_rows(rooms), "", *photograph_rows(photographs), "", *poses])


def room_rows(rooms: dict[str, StereoPair]) -> list[str]:
    errors = {
        name: [ground_truth_error(pair, *rays) for rays in _each_step(pair)] for name, pair in rooms.items()
    }
    errors["**All**"] = [np.concatenate(step) for step in zip(*errors.values(), strict=True)]
    rows = [f"| Room | {' | '.join(STEPS)} | Correct, ours / SIFT's |", "|---" * (len(STEPS) + 2) + "|"]
    for name, steps in errors.items():
        cells = [
            f"{len(e):,} · {np.mean(e < CORRECT_WITHIN):.1%} · {np.degrees(np.median(e)):.3f}°" for e in steps
        ]
        ratio = np.sum(steps[2] < CORRECT_WITHIN) / np.sum(steps[-1] < CORRECT_WITHIN)
        rows.append(f"| {name} | {' | '.join(cells)} | {ratio:.1f} |")
    return rows


def photograph_rows(photographs: dict[str, StereoPair]) -> list[str]:
    rows = ["| Photographs, pose estimated | Verified | SIFT | Verified / SIFT's |", "|---|---|---|---|"]
    for name, given in photographs.items():
        pair = given.with_pose(finish(estimate_pose_steps(given.with_pose(None))))
        pairs = _match(pair, "guided")
        ours = _count(name, pairs.left.ray[pairs.verified])
        # There is no ground-truth pose, so SIFT gets whichever estimate keeps more of its matches.
        theirs = max(_count(name, _sift(posed)[0]) for posed in (pair, given))
        label = f"{name}, without the sky" if name == "plaza" else name
        rows.append(f"| {label} | {ours:,} | {theirs:,} | {ours / theirs:.1f} |")
    return rows


def _each_step(pair: StereoPair) -> list[tuple[Array, Array]]:
    paper, guided = _match(pair, "same-centre"), _match(pair, "guided")
    return [
        (paper.left.ray, paper.mvmp_right.ray),
        (guided.left.ray, guided.mvmp_right.ray),
        (guided.left.ray[guided.verified], guided.right.ray[guided.verified]),
        _without_atoms(pair),
        _sift(pair),
    ]


def _match(pair: StereoPair, placement: Placement) -> Pairs:
    return finish(match_steps(pair, Dictionary.default(), MatchSettings(placement)))


def _without_atoms(pair: StereoPair) -> tuple[Array, Array]:
    """The centres of the same guided patches, through the same verification."""
    lefts, rights, alignments = [], [], []
    surface = surface_for(pair, MatchSettings())
    for rows in (256, 512):
        places = place(pair, surface, rows, spacing_on(pair, surface))
        lefts.append(places.left_frames[..., 2])
        rights.append(places.right_frames[..., 2])
        alignments.append(align(pair, rows, lefts[-1], rights[-1], places.planes))
    left, aligned = np.concatenate(lefts), Alignment.concatenate(alignments)
    verified = verify(pair.known_pose, left, np.concatenate(rights), aligned) == Verdict.VERIFIED
    return left[verified], aligned.ray[verified]


def _sift(pair: StereoPair) -> tuple[Array, Array]:
    left, right = sift_matches(pair)
    near = epipolar_error(pair.known_pose, left, right) < INLIER_WITHIN
    return left[near], right[near]


def _count(name: str, left_rays: Array) -> int:
    lon, lat = np.degrees(lonlat_from_ray(left_rays))
    return int(np.sum(lat < np.interp(lon, *_SKYLINE))) if name == "plaza" else len(left_rays)


if __name__ == "__main__":
    main()
