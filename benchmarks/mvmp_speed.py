"""MVMP's patches a second beside SPAMS's OMP and the bare matrix product: python -m benchmarks.mvmp_speed

All code 10,000 whitened same-centre pairs of 12×12 patches with 2,880 atoms a side, on two threads.
A pair counts as two patches. MVMP (3 atoms, ρ = 1) is timed from the dictionary's scales, with its
tables and Gram matrices; SPAMS (3 atoms) is handed the tables and builds its own Gram matrices.
"""

from collections.abc import Callable

import numpy as np
import spams

from benchmarks.timing import HEADER, SAMPLE_DATA, THREADS, best_times, row
from stereoviz import parallel
from stereoviz.api.opening import PairFiles, open_pair_steps
from stereoviz.atoms.dictionary import PAPER_PITCH, Dictionary
from stereoviz.atoms.table import atom_tables
from stereoviz.geometry.rays import random_rays, upright_frame
from stereoviz.progress import finish
from stereoviz.pursuit.mvmp import mvmp
from stereoviz.records import Array
from stereoviz.scenes.pairs import room_pair
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.patches import PatchPairs, cut_patches

PAIRS = 10_000
ATOMS = 3
_PRODUCT_ROWS = 256


def stereo_pairs() -> tuple[str, list[StereoPair]]:
    """Real photographs where the sample data is there, and rendered rooms otherwise."""
    if not SAMPLE_DATA.is_dir():
        return "rendered", [room_pair(seed) for seed in range(3)]
    folders = [SAMPLE_DATA / name for name in ("hall", "stairs", "plaza")]
    files = [
        PairFiles(next(folder.glob("left.*")), next(folder.glob("right.*")), folder / "pose-estimated.json")
        for folder in folders
    ]
    return "real", [finish(open_pair_steps(pair_files)) for pair_files in files]


def same_centre_patches(pairs: list[StereoPair], count: int) -> PatchPairs:
    rng, parts = np.random.default_rng(0), []
    while sum(map(len, parts)) < count:
        for pair in pairs:
            frames = upright_frame(random_rays(rng, 500))
            parts.append(cut_patches(pair, frames, pair.known_pose.R @ frames, PAPER_PITCH)[0])
    return PatchPairs.concatenate(parts)[:count]


def contenders(patches: PatchPairs) -> dict[str, Callable[[], object]]:
    dictionary = Dictionary.paper()
    tables = atom_tables(dictionary, patches.size, patches.pitch)
    sides = [(patches.left, tables[0].waveforms), (patches.right, tables[1].waveforms)]
    blocks = [
        (side[rows], table) for side, table in sides for rows in parallel.chunks(len(side), _PRODUCT_ROWS)
    ]

    def correlate(block: tuple[Array, Array]) -> None:
        np.matmul(block[0], block[1].T)

    return {
        "MVMP": lambda: mvmp(patches, dictionary, ATOMS, rho=1.0),
        "SPAMS OMP": lambda: [
            spams.omp(side.T, table.T, L=ATOMS, numThreads=THREADS) for side, table in sides
        ],
        "bare matrix product": lambda: list(parallel.imap(correlate, blocks)),
    }


def main() -> None:
    parallel.set_threads(THREADS)
    kind, pairs = stereo_pairs()
    times = best_times(contenders(same_centre_patches(pairs, PAIRS)))
    ours, work, count = times.pop("MVMP"), f"MVMP, {kind} patches", 2 * PAIRS
    print(HEADER)
    for peer, theirs in times.items():
        print(row(work, count / ours.wall, peer, count / theirs.wall, "patches/s"))
        print(row(work, count / ours.cpu, peer, count / theirs.cpu, "patches/CPU s"))


if __name__ == "__main__":
    main()
