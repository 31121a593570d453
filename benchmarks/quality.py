"""The precision of the correspondences and poses, beside SIFT: `python -m benchmarks.quality`."""

from itertools import compress

import numpy as np

from benchmarks import pose_quality
from benchmarks.baselines.sift import sift_matches
from benchmarks.baselines.sift_script import INLIER_WITHIN
from benchmarks.report import headline, report
from benchmarks.scenes.samples import PHOTOGRAPHS, ROOMS, rendered_pairs, sample_pairs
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

METHODS = (
    "**`match`: guided MVMP, verified**",
    "The same verification without atoms",
    "Guided MVMP, not verified",
    "Same-centre MVMP, as in the paper",
    "SIFT on the panoramas",
    "SIFT on cube faces",
)
_SHORT_BASELINE = 0.65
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
    errors = [[ground_truth_error(pair, *rays) for rays in _each_method(pair)] for pair in rooms.values()]
    short = np.array([np.linalg.norm(pair.true_pose.t) < _SHORT_BASELINE for pair in rooms.values()])
    groups = {f"{short.sum()} rooms, 0.1 to 0.6 m": short, f"{(~short).sum()} rooms, 0.7 to 1.2 m": ~short}
    groups["All"] = np.ones_like(short)
    rows = [f"| Method | {' | '.join(groups)} |", "|---" * (len(groups) + 1) + "|"]
    totals = []
    for method, by_room in zip(METHODS, zip(*errors, strict=True), strict=True):
        pooled = [np.concatenate(list(compress(by_room, chosen))) for chosen in groups.values()]
        counts = [f"{len(each):,} · {np.mean(each < CORRECT_WITHIN):.1%}" for each in pooled]
        cells = (f"{n} · {np.degrees(np.median(each)):.3f}°" for n, each in zip(counts, pooled, strict=True))
        rows.append(f"| {method} | {' | '.join(cells)} |")
        totals.append(counts[-1].replace(" ·", ","))
    label = "Correspondences in 15 ray-traced rooms, and their precision"
    headline(label, totals[0], f"Cube-face SIFT: {totals[-1]}")
    headline("The same without atoms", totals[1], "")
    return rows


def photograph_rows(photographs: dict[str, StereoPair]) -> list[str]:
    counts = {}
    for name, given in photographs.items():
        pair = given.with_pose(finish(estimate_pose_steps(given.with_pose(None))))
        pairs = _match(pair, "guided")
        # There is no ground-truth pose, so SIFT gets whichever estimate keeps more of its matches.
        counts[f"{name}, without the sky" if name == "plaza" else name] = [
            _count(name, pairs.left.ray[pairs.verified]),
            *(max(_count(name, _sift(posed, cube)[0]) for posed in (pair, given)) for cube in (False, True)),
        ]
    if counts:
        ours, _, theirs = np.sum(list(counts.values()), axis=0)
        headline("Correspondences in three real image pairs", f"{ours:,}", f"Cube-face SIFT: {theirs:,}")
    return [
        "| Photographs, pose estimated | Verified | SIFT | Cube-face SIFT |\n|---|---|---|---|",
        *(f"| {name} | {' | '.join(f'{count:,}' for count in row)} |" for name, row in counts.items()),
    ]


def _each_method(pair: StereoPair) -> list[tuple[Array, Array]]:
    paper, guided = _match(pair, "same-centre"), _match(pair, "guided")
    return [
        (guided.left.ray[guided.verified], guided.right.ray[guided.verified]),
        _without_atoms(pair),
        (guided.left.ray, guided.mvmp_right.ray),
        (paper.left.ray, paper.mvmp_right.ray),
        _sift(pair, cube=False),
        _sift(pair, cube=True),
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


def _sift(pair: StereoPair, cube: bool) -> tuple[Array, Array]:
    left, right = sift_matches(pair, cube=cube)
    near = epipolar_error(pair.known_pose, left, right) < INLIER_WITHIN
    return left[near], right[near]


def _count(name: str, left_rays: Array) -> int:
    lon, lat = np.degrees(lonlat_from_ray(left_rays))
    return int(np.sum(lat < np.interp(lon, *_SKYLINE))) if name == "plaza" else len(left_rays)


if __name__ == "__main__":
    main()
