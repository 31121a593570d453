"""The pixel grid of a patch: a square in the stereographic plane of its frame."""

from functools import lru_cache

import numpy as np

from stereoviz.geometry.rays import ray_from_plane
from stereoviz.records import Array


@lru_cache(maxsize=32)
def patch_rays(size: int, pitch: float) -> Array:
    """The ray of each pixel, row by row, in the patch's frame: (size², 3)."""
    steps = (np.arange(size) - (size - 1) / 2) * pitch
    rays = ray_from_plane(steps[None, :], steps[:, None]).reshape(-1, 3)
    rays.flags.writeable = False
    return rays
