"""The pairs that the benchmarks measure on: the sample data where present, and rendered rooms."""

import numpy as np

from benchmarks.timing import SAMPLE_DATA
from stereoviz.api.inputs import open_pair
from stereoviz.sphere.pair import StereoPair
from stereoviz.synthetic.pairs import room_pair

ROOMS = ("room-near", "room-turned", "room-wide")
PHOTOGRAPHS = ("hall", "stairs", "plaza")


def sample_pair(name: str) -> StereoPair:
    """A pair of the sample data with its file's pose, and its truth where there is one."""
    folder = SAMPLE_DATA / name
    left, right, pose = (next(folder.glob(pattern)) for pattern in ("left.*", "right.*", "pose*.json"))
    return open_pair(left, right, pose=pose)


def sample_pairs(names: tuple[str, ...]) -> dict[str, StereoPair]:
    """None at all where the sample data is absent."""
    return {name: sample_pair(name) for name in names if SAMPLE_DATA.is_dir()}


def rendered_pairs(count: int = 12) -> dict[str, StereoPair]:
    """Different rooms, with baselines from 0.1 to 1.2 m and turns of up to 180°."""
    turns = np.random.default_rng(0).permutation(np.linspace(0, 180, count))
    return {
        f"rendered, {baseline:.1f} m, {turn:.0f}°": room_pair(500 + seed, baseline, turn)
        for seed, (baseline, turn) in enumerate(zip(np.linspace(0.1, 1.2, count), turns, strict=True))
    }
