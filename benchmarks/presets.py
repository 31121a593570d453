"""What learning gains with each preset, on real photographs: `python -m benchmarks.presets`.

It needs the sample data, and fails on a missed target.
"""

import sys

import numpy as np

import stereoviz as sv
from benchmarks.report import report
from benchmarks.samples import SAMPLE_DATA, sample_pairs
from stereoviz.learning.curves import CurveSettings, at_threshold
from stereoviz.learning.evaluate import curves_steps
from stereoviz.progress import finish
from stereoviz.records import Array

SEEDS = (0, 1, 2)
# The paper's measure, on more patches than its 100.
SETTINGS = CurveSettings(patches=300, seed=100)
MIN_GAIN = 1.6
_FIXED = {
    "start": sv.Dictionary.paper(),
    "log-spaced": sv.Dictionary.log_spaced(),
    "default": sv.Dictionary.default(),
}


def measure(pair: sv.StereoPair) -> dict[str, Array]:
    """Correspondences per patch pair: one value for a fixed dictionary, and one for each seed of a preset."""
    dictionaries = dict(_FIXED)
    for preset in ("paper", "tuned"):
        for seed in SEEDS:
            *_, last = sv.learn(pair, preset=preset, seed=seed)
            dictionaries[f"{preset} {seed}"] = last.dictionary
    counts = at_threshold(finish(curves_steps([pair], dictionaries, SETTINGS)).found).mean(axis=1)
    kinds = np.array([name.split()[0] for name in dictionaries])
    return {kind: counts[kinds == kind] for kind in kinds}


def main() -> None:
    if not SAMPLE_DATA.is_dir():
        sys.exit(f"This benchmark needs the sample photographs in {SAMPLE_DATA}.")
    flat = sv.open_pair(SAMPLE_DATA / "flat" / "212.jpg", SAMPLE_DATA / "flat" / "214.jpg")
    pairs = {"flat": flat.with_pose(sv.estimate_pose(flat)), **sample_pairs(("hall", "plaza"))}
    results = {name: measure(pair) for name, pair in pairs.items()}
    mean = {kind: np.mean([each[kind] for each in results.values()], axis=0) for kind in results["flat"]}
    lines = [
        "| Image pair | Start | `log-spaced` | `default` | Learned, `paper` | Learned, `tuned` "
        "| `tuned` / start |",
        "|---" * 7 + "|",
    ]
    for name, counts in (results | {"mean": mean}).items():
        cells = map(_cell, (*counts.values(), counts["tuned"] / counts["start"]))
        lines.append(f"| {name} | {' | '.join(cells)} |")
    report("presets", lines)
    gains = [each["tuned"].mean() / each["start"].mean() for each in results.values()]
    if min(gains) < MIN_GAIN or mean["tuned"].mean() < mean["default"].mean():
        sys.exit("A target was missed.")


def _cell(values: Array) -> str:
    spread = f" ({values.min():.2f} to {values.max():.2f})" if len(values) > 1 else ""
    return f"{values.mean():.2f}{spread}"


if __name__ == "__main__":
    main()
