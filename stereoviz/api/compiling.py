"""Filling an empty kernel cache from other processes, since numba compiles on one core at a time.

Each process runs this module, and does small jobs that call the same kernels as the real ones.
"""

import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

import numpy as np

from stereoviz import kernels, parallel
from stereoviz.atoms.dictionary import PAPER_PITCH, Dictionary
from stereoviz.geometry.pose import Pose
from stereoviz.progress import finish
from stereoviz.sphere.pair import StereoPair, View

_ROWS = 64


def _noise() -> StereoPair:
    view = View.from_panorama(np.random.default_rng(0).integers(0, 255, (_ROWS, 2 * _ROWS, 3), np.uint8))
    return StereoPair(view, view, Pose(np.eye(3), [1, 0, 0]))


def _surface() -> None:
    from stereoviz.depth.surface import surface_steps

    finish(surface_steps(_noise(), _ROWS))


def _pursuit() -> None:
    from stereoviz.pursuit.mvmp import mvmp
    from stereoviz.sphere.patches import PATCH_SIZE, PatchPairs

    patches, frames = np.eye(2, PATCH_SIZE**2, dtype=np.float32), np.tile(np.eye(3), (2, 1, 1))
    mvmp(
        PatchPairs.posed(patches, patches, frames, frames, _noise().known_pose, PAPER_PITCH),
        Dictionary.paper(),
    )


def _alignment() -> None:
    from stereoviz.matching.verification import verify
    from stereoviz.sphere.alignment import align

    pair, rays = _noise(), np.eye(3)[1:]
    verify(pair.known_pose, rays, rays, align(pair, _ROWS, rays, rays))


def _depth() -> None:
    from stereoviz.depth.depth_map import depth_steps

    finish(depth_steps(_noise(), _ROWS))


def _learning() -> None:
    from stereoviz.learning.em import learn_steps
    from stereoviz.learning.settings import LearnSettings

    list(learn_steps([_noise()], Dictionary.paper(), LearnSettings(iterations=1)))


@dataclass(frozen=True)
class _Group:
    """`job` compiles the kernels of the modules whose names begin with `modules`; `last` is one of them."""

    job: Callable[[], None]
    modules: tuple[str, ...]
    last: str


_GROUPS = {
    "surface": _Group(_surface, ("depth.",), "depth.labelling:_pass_messages"),
    "pursuit": _Group(_pursuit, ("pursuit.", "atoms."), "pursuit.search:_search"),
    "alignment": _Group(_alignment, ("sphere.alignment", "matching."), "sphere.alignment:_align_windows"),
    "depth": _Group(_depth, (), "depth.cost:pixel_costs"),
    "learning": _Group(_learning, ("learning.",), "atoms.waveforms:_ridge_derivatives"),
}


@contextmanager
def compiling_ahead(*assignments: tuple[str, ...]) -> Iterator[None]:
    """Start a process for each assignment, a list of kernel groups in order of use, unless all are cached."""
    with ExitStack() as processes:
        for groups in assignments if parallel.thread_count() > 1 else ():
            names = [name for name in groups if kernels.needs_compiling(_kernel(_GROUPS[name].last))]
            if names:
                process = subprocess.Popen(
                    [sys.executable, "-m", __name__, *names],
                    cwd=Path(kernels.__file__).parents[1],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                )
                modules = tuple(f"stereoviz.{module}" for name in names for module in _GROUPS[name].modules)
                processes.enter_context(kernels.left_to(process, modules))
        yield


def _kernel(name: str) -> object:
    return resolve_name(f"stereoviz.{name}")


if __name__ == "__main__":
    for group in sys.argv[1:]:
        _GROUPS[group].job()
