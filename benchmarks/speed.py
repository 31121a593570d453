"""Every speed figure beside its baseline, in one run on two threads: `python -m benchmarks.speed`.

The launch row needs a display; without one, run it under `xvfb-run -a`.
"""

import os
import resource
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from types import ModuleType

import cv2
import numpy as np
from threadpoolctl import threadpool_info

import stereoviz as sv
from benchmarks.baselines.dense import dis_disparity, rectified_grey, sgbm_disparity
from benchmarks.baselines.sift import sift_matches, sift_pose
from benchmarks.launch import launch_times
from benchmarks.report import headline, report
from benchmarks.scenes.samples import PHOTOGRAPHS, SAMPLE_DATA, sample_pairs, without_cache
from benchmarks.timing import HEADER, THREADS, best_times, row
from benchmarks.whole_process import process_times
from stereoviz import parallel
from stereoviz.atoms.dictionary import PAPER_PITCH, Dictionary
from stereoviz.atoms.table import atom_tables
from stereoviz.geometry.rays import random_rays, upright_frame
from stereoviz.learning.em import continue_run
from stereoviz.learning.records import Run
from stereoviz.learning.sampler import PatchSampler
from stereoviz.learning.settings import LearnSettings
from stereoviz.pursuit.mvmp import mvmp
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.patches import PatchPairs, cut_patches
from stereoviz.synthetic.demo import DEMO_FILES
from stereoviz.synthetic.pairs import room_pair

PATCH_PAIRS = 10_000
ATOMS = 3
_PRODUCT_ROWS = 256
LARGE_ROWS = 1620
_SPAMS = "SPAMS OMP"


def main() -> None:
    parallel.set_threads(THREADS)
    cv2.setNumThreads(THREADS)
    rows = [*_process_rows(), *_image_pair_rows(room_pair(500, 0.3, 20)), *_pursuit_rows()]
    for job in ("match", "estimate_depth"):
        with ProcessPoolExecutor(1, get_context("spawn")) as alone:
            rows += alone.submit(_scaling_rows, job).result()
    ours, empty = launch_times()
    rows.append(row("Launch to first drawn spheres", ours, "an empty window", empty, "s", "at most 1.5"))
    report("speed", [HEADER, *rows])


def _process_rows() -> Iterator[str]:
    warm, cold, script = process_times(*DEMO_FILES[:2])
    headline("`stereoviz match` from start to exit, on two cores", f"{warm:.1f} s", f"SIFT: {script:.1f} s")
    yield row("`stereoviz match`, whole process", warm, "the SIFT script", script, "s", "at most 2")
    yield row("The same with an empty kernel cache", cold, "the SIFT script", script, "s", "at most 12")


def _pursuit_rows() -> Iterator[str]:
    kind, pairs = _image_pairs()
    run = Run(LearnSettings(), sv.Dictionary.paper())
    draw = PatchSampler(pairs, run.settings.placement, PAPER_PITCH).draw
    work = _pursuit_methods(_same_centre_patches(pairs, PATCH_PAIRS))
    times = _seconds(work | {"EM": lambda: deque(continue_run(run, draw), maxlen=0)})
    for baseline, target in ((_SPAMS, "at least 2"), ("bare matrix product", "")):
        ours, theirs = 2 * PATCH_PAIRS / times["MVMP"], 2 * PATCH_PAIRS / times[baseline]
        yield row(f"MVMP, {kind} patches", ours, baseline, theirs, "patches/s", target)
    ours, theirs = times["EM"] / run.settings.iterations, times[_SPAMS] * run.settings.patches / PATCH_PAIRS
    yield row("An EM iteration", 1000 * ours, f"{_SPAMS}, 100 patches", 1000 * theirs, "ms", "at most 5")


def _image_pairs() -> tuple[str, list[StereoPair]]:
    """Real photographs if the sample data is present, and rendered rooms otherwise."""
    if not SAMPLE_DATA.is_dir():
        return "rendered", [room_pair(seed) for seed in range(3)]
    return "real", list(sample_pairs(PHOTOGRAPHS).values())


def _same_centre_patches(pairs: list[StereoPair], count: int) -> PatchPairs:
    rng, parts = np.random.default_rng(0), []
    while sum(map(len, parts)) < count:
        for pair in pairs:
            frames = upright_frame(random_rays(rng, 500))
            parts.append(cut_patches(pair, frames, pair.known_pose.R @ frames, PAPER_PITCH)[0])
    return PatchPairs.concatenate(parts)[:count]


def _pursuit_methods(patches: PatchPairs) -> dict[str, Callable[[], object]]:
    """MVMP, SPAMS's OMP and the bare matrix product, with 2,880 atoms per view, on whitened 12×12 patches.

    A patch pair counts as two patches. MVMP (ρ = 1) is timed from the dictionary's scales, including its atom
    tables and Gram matrices. SPAMS is given the tables, and builds its own Gram matrices.
    """
    dictionary, spams = Dictionary.paper(), _import_spams()
    tables = atom_tables(dictionary, patches.size, patches.pitch)
    sides = [(patches.left, tables[0].waveforms), (patches.right, tables[1].waveforms)]
    blocks = [
        (side[rows], columns)
        for side, table in sides
        for columns in [table.T.copy()]
        for rows in parallel.chunks(len(side), _PRODUCT_ROWS)
    ]

    def correlate(block: tuple[Array, Array]) -> None:
        np.matmul(*block)

    return {
        "MVMP": lambda: mvmp(patches, dictionary, ATOMS, rho=1.0),
        "SPAMS OMP": lambda: [
            spams.omp(side.T, table.T, L=ATOMS, numThreads=THREADS) for side, table in sides
        ],
        "bare matrix product": lambda: list(parallel.imap(correlate, blocks)),
    }


def _import_spams() -> ModuleType:
    """SPAMS's old OpenBLAS must be told the processor, or it runs Pentium 4 code at a third of the speed."""
    for library in threadpool_info():
        if "numpy.libs" in library["filepath"] and library.get("architecture"):
            os.environ.setdefault("OPENBLAS_CORETYPE", library["architecture"])
    return import_module("spams")


def _image_pair_rows(pair: StereoPair) -> Iterator[str]:
    """The dense baselines are given their rectified images, and ours check the pose too."""
    left, right, _ = rectified_grey(pair)
    times = _seconds(
        {
            "`sv.match`": lambda: sv.match(without_cache(pair)),
            "SIFT": lambda: sift_matches(pair),
            "cube-face SIFT": lambda: sift_matches(pair, cube=True),
            "`sv.estimate_depth`": lambda: sv.estimate_depth(without_cache(pair)),
            "SGBM": lambda: sgbm_disparity(left, right, 128),
            "DIS": lambda: dis_disparity(left, right),
            "`sv.estimate_pose`": lambda: sv.estimate_pose(without_cache(pair).with_pose(None)),
            "SIFT with RANSAC": lambda: sift_pose(pair),
        }
    )
    for work, baseline, target in (
        ("`sv.match`", "SIFT", "at most 2"),
        ("`sv.match`", "cube-face SIFT", ""),
        ("`sv.estimate_depth`", "SGBM", "at most 1.5"),
        ("`sv.estimate_depth`", "DIS", ""),
        ("`sv.estimate_pose`", "SIFT with RANSAC", "at most 4"),
    ):
        yield row(work, times[work], baseline, times[baseline], "s", target)


def _scaling_rows(job: str) -> list[str]:
    """In a process of its own, so that the peak memory is the job's."""
    left, right, pose = DEMO_FILES
    demo = sv.open_pair(left, right, pose=pose)

    def run(rows: int, threads: int) -> None:
        parallel.set_threads(threads)
        getattr(sv, job)(without_cache(demo), rows=rows)

    usual = _seconds({"two": lambda: run(512, THREADS), "one": lambda: run(512, 1)}, rounds=8)
    large = _seconds({"large": lambda: run(LARGE_ROWS, THREADS)}, rounds=1)["large"]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    work, rates = f"`sv.{job}`", {name: 1 / seconds for name, seconds in usual.items()}
    return [
        row(f"{work} on two threads", rates["two"], "one thread", rates["one"], "runs/s", "at least 1.7"),
        row(f"{work} at {LARGE_ROWS:,} rows", large, "itself at 512 rows", usual["two"], "s", "at most 13"),
        row("The same, peak memory", peak, "the limit", 2, "GB", "under 1"),
    ]


def _seconds(work: dict[str, Callable[[], object]], rounds: int = 5) -> dict[str, float]:
    return {name: timing.wall for name, timing in best_times(work, rounds).items()}


if __name__ == "__main__":
    main()
