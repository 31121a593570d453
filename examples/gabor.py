"""Learn Gabor atoms, and compare them with the paper's ridges on the same patches.

python examples/gabor.py LEFT RIGHT [POSE]
"""

import sys
from dataclasses import replace

import numpy as np

import stereoviz as sv


def gabor(u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """A wave across the atom, under a Gaussian; the constant removes its mean."""
    return (np.cos(3 * u) - np.exp(-9 / 4)) * np.exp(-np.minimum(u * u + v * v, 40))


def main(left: str, right: str, pose: str | None = None) -> None:
    # It comes with no derivatives, so the M step finds them numerically.
    sv.register_function("gabor", gabor)
    pair = sv.open_pair(left, right, pose=pose)
    # Both runs learn from the same batches, as they share a seed; these patches are others.
    patches = sv.sample_patches([pair], count=500, seed=1)
    print("Mean energy of 500 patch pairs; lower is better")
    for function in ("ridge", "gabor"):
        start = replace(sv.Dictionary.paper(), function=function)
        *_, last = sv.learn([pair], init=start, iterations=30, seed=0)
        before, after = (sv.mvmp(patches, each).energy.total.mean() for each in (start, last.dictionary))
        print(f"{function}: {before:.1f} at the start, {after:.1f} learned")


if __name__ == "__main__":
    main(*sys.argv[1:])
