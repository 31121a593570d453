"""The contest of MVMP, SPAMS's OMP and the bare matrix product.

All code 10,000 whitened same-centre pairs of 12×12 patches with 2,880 atoms a side, on two threads.
A pair counts as two patches. MVMP (3 atoms, ρ = 1) is timed from the dictionary's scales, with its
tables and Gram matrices; SPAMS (3 atoms) is handed the tables and builds its own Gram matrices.
"""

import os
from collections.abc import Callable
from importlib import import_module
from types import ModuleType

import numpy as np
from threadpoolctl import threadpool_info

from benchmarks.samples import PHOTOGRAPHS, sample_pairs
from benchmarks.timing import SAMPLE_DATA, THREADS
from stereoviz import parallel
from stereoviz.atoms.dictionary import PAPER_PITCH, Dictionary
from stereoviz.atoms.table import atom_tables
from stereoviz.geometry.rays import random_rays, upright_frame
from stereoviz.pursuit.mvmp import mvmp
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.patches import PatchPairs, cut_patches
from stereoviz.synthetic.pairs import room_pair

PAIRS = 10_000
ATOMS = 3
_PRODUCT_ROWS = 256


def stereo_pairs() -> tuple[str, list[StereoPair]]:
    """Real photographs where the sample data is there, and rendered rooms otherwise."""
    if not SAMPLE_DATA.is_dir():
        return "rendered", [room_pair(seed) for seed in range(3)]
    return "real", list(sample_pairs(PHOTOGRAPHS).values())


def same_centre_patches(pairs: list[StereoPair], count: int) -> PatchPairs:
    rng, parts = np.random.default_rng(0), []
    while sum(map(len, parts)) < count:
        for pair in pairs:
            frames = upright_frame(random_rays(rng, 500))
            parts.append(cut_patches(pair, frames, pair.known_pose.R @ frames, PAPER_PITCH)[0])
    return PatchPairs.concatenate(parts)[:count]


def contenders(patches: PatchPairs) -> dict[str, Callable[[], object]]:
    dictionary, spams = Dictionary.paper(), _spams_at_full_rate()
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


def _spams_at_full_rate() -> ModuleType:
    """Its old OpenBLAS takes a newer processor for a Pentium 4, and runs at a third of its speed."""
    for library in threadpool_info():
        if "numpy.libs" in library["filepath"] and library.get("architecture"):
            os.environ.setdefault("OPENBLAS_CORETYPE", library["architecture"])
    return import_module("spams")
