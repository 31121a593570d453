"""Every speed figure beside its peer, in one run on two threads: `python -m benchmarks.speed`.

The launch row needs a display; without one, run it under `xvfb-run -a`.
"""

import resource
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import cv2
import numpy as np

import stereoviz as sv
from benchmarks.launch import launch_times
from benchmarks.mvmp_speed import PAIRS, contenders, same_centre_patches, stereo_pairs
from benchmarks.report import report
from benchmarks.samples import sample_pairs
from benchmarks.sift_peer import INLIER_WITHIN, sift_matches, sift_pose
from benchmarks.timing import HEADER, THREADS, best_times, row
from stereoviz import parallel
from stereoviz.atoms.dictionary import PAPER_PITCH
from stereoviz.geometry.epipolar import epipolar_error
from stereoviz.learning.em import continue_run
from stereoviz.learning.records import Run
from stereoviz.learning.sampler import PatchSampler
from stereoviz.learning.settings import LearnSettings
from stereoviz.sphere.ground_truth import CORRECT_WITHIN, ground_truth_error
from stereoviz.sphere.pair import StereoPair
from stereoviz.synthetic.demo import DEMO_FILES
from stereoviz.synthetic.pairs import room_pair

LARGE_ROWS = 1620
_SPAMS = "SPAMS OMP"


def main() -> None:
    parallel.set_threads(THREADS)
    cv2.setNumThreads(THREADS)
    rooms = sample_pairs(("room-turned",)) | {"a rendered room": room_pair(500, 0.3, 20)}
    rows = [*_pursuit_rows(), *(line for item in rooms.items() for line in _matching_rows(*item))]
    with ProcessPoolExecutor(1, get_context("spawn")) as alone:
        rows += alone.submit(_scaling_rows).result()
    ours, empty = launch_times()
    rows.append(row("Launch to first drawn spheres", ours, "an empty window", empty, "s", "at most 1.5"))
    report("speed", [HEADER, *rows])


def _pursuit_rows() -> Iterator[str]:
    kind, pairs = stereo_pairs()
    run = Run(LearnSettings(), sv.Dictionary.paper())
    draw = PatchSampler(pairs, run.settings.placement, PAPER_PITCH).draw
    work = contenders(same_centre_patches(pairs, PAIRS))
    times = _seconds(work | {"EM": lambda: deque(continue_run(run, draw), maxlen=0)})
    for peer, target in ((_SPAMS, "at least 1.5"), ("bare matrix product", "")):
        ours, theirs = 2 * PAIRS / times["MVMP"], 2 * PAIRS / times[peer]
        yield row(f"MVMP, {kind} patches", ours, peer, theirs, "patches/s", target)
    ours, theirs = times["EM"] / run.settings.iterations, times[_SPAMS] * run.settings.patches / PAIRS
    yield row("An EM iteration", 1000 * ours, f"{_SPAMS}, 100 patches", 1000 * theirs, "ms", "at most 5")


def _matching_rows(name: str, pair: StereoPair) -> Iterator[str]:
    times = _seconds(
        {
            "match": lambda: sv.match(_fresh(pair)),
            "sift": lambda: sift_matches(pair),
            "auto": lambda: sv.estimate_pose(_fresh(pair).with_pose(None)),
            "ransac": lambda: sift_pose(pair),
        }
    )
    pairs, (left, right) = sv.match(pair), sift_matches(pair)
    ours = np.sum(ground_truth_error(pair, pairs.left.ray, pairs.right.ray) < CORRECT_WITHIN) / times["match"]
    kept = epipolar_error(pair.known_pose, left, right) < INLIER_WITHIN
    theirs = np.sum(kept & (ground_truth_error(pair, left, right) < CORRECT_WITHIN)) / times["sift"]
    yield row(f"`match`, {name}", times["match"], "SIFT", times["sift"], "s", "at most 2")
    yield row(f"`match`, {name}", ours, "SIFT", theirs, "true pairs/s", "at least 2")
    yield row(f"`pose`, {name}", times["auto"], "SIFT with RANSAC", times["ransac"], "s", "at most 4")


def _scaling_rows() -> list[str]:
    """In a process of its own, so that the peak of memory is the match's."""
    left, right, pose = DEMO_FILES
    demo = sv.open_pair(left, right, pose=pose)

    def match(rows: int, threads: int) -> None:
        parallel.set_threads(threads)
        sv.match(_fresh(demo), rows=rows)

    usual = _seconds({"two": lambda: match(512, THREADS), "one": lambda: match(512, 1)}, rounds=15)
    large = _seconds({"large": lambda: match(LARGE_ROWS, THREADS)}, rounds=2)["large"]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    work = f"`match`, the demo at {LARGE_ROWS:,} rows"
    return [
        row(work, large, "itself at 512 rows", usual["two"], "s", "at most 13"),
        row(f"{work}, peak memory", peak, "the limit", 2, "GB", "under 1"),
        row(
            "`match` on two threads",
            1 / usual["two"],
            "one thread",
            1 / usual["one"],
            "a second",
            "at least 1.6",
        ),
    ]


def _seconds(work: dict[str, Callable[[], object]], rounds: int = 5) -> dict[str, float]:
    return {name: timing.wall for name, timing in best_times(work, rounds).items()}


def _fresh(pair: StereoPair) -> StereoPair:
    """The pair without its cached levels, which the peer does not have either."""
    left, right = (replace(view, image=replace(view.image)) for view in (pair.left, pair.right))
    return replace(pair, left=left, right=right)


if __name__ == "__main__":
    main()
