"""The image pairs that the benchmarks use: the sample data where present, and rendered rooms."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from stereoviz.api.inputs import open_pair
from stereoviz.sphere.pair import StereoPair
from stereoviz.synthetic.pairs import room_pair

SAMPLE_DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
ROOMS = ("room-near", "room-turned", "room-wide")
PHOTOGRAPHS = ("hall", "stairs", "plaza")


def sample_pair(name: str) -> StereoPair:
    """An image pair of the sample data with its file's pose, and its ground truth if it has any."""
    folder = SAMPLE_DATA / name
    left, right, pose = (next(folder.glob(pattern)) for pattern in ("left.*", "right.*", "pose*.json"))
    return open_pair(left, right, pose=pose)


def sample_pairs(names: tuple[str, ...]) -> dict[str, StereoPair]:
    """Empty if the sample data is absent."""
    return {name: sample_pair(name) for name in names if SAMPLE_DATA.is_dir()}


def rendered_pairs(count: int = 12) -> dict[str, StereoPair]:
    """Different rooms, with baselines from 0.1 to 1.2 m and rotations of up to 180°."""
    rotations = np.random.default_rng(0).permutation(np.linspace(0, 180, count))
    return {
        f"rendered, {baseline:.1f} m, {rotation:.0f}°": room_pair(500 + seed, baseline, rotation)
        for seed, (baseline, rotation) in enumerate(zip(np.linspace(0.1, 1.2, count), rotations, strict=True))
    }


def without_cache(pair: StereoPair) -> StereoPair:
    """The image pair without its cached pyramid levels, which the baseline does not have either."""
    left, right = (replace(view, image=replace(view.image)) for view in (pair.left, pair.right))
    return replace(pair, left=left, right=right)
