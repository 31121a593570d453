"""What learning gains with each preset, on real photographs: `python -m benchmarks.presets`.

It needs the sample data, and fails on a missed target.
"""

import sys

import numpy as np
from scipy.stats import sem

import stereoviz as sv
from benchmarks.report import report
from benchmarks.scenes.samples import SAMPLE_DATA, sample_pairs
from stereoviz.learning.evaluation.curves import CurveSettings, at_threshold
from stereoviz.learning.evaluation.evaluate import curves_steps
from stereoviz.progress import finish
from stereoviz.records import Array

# The paper's measure, on more patches than its 100.
SETTINGS = CurveSettings(patches=300, seed=100)
MIN_GAIN = 1.6
_FIXED = {
    "start": sv.Dictionary.paper(),
    "log-spaced": sv.Dictionary.log_spaced(),
    "default": sv.Dictionary.default(),
}


def measure(pair: sv.StereoPair) -> dict[str, Array]:
    """The correspondences in each patch pair, for each dictionary."""
    dictionaries = dict(_FIXED)
    for preset in ("paper", "tuned"):
        *_, last = sv.learn(pair, preset=preset)
        dictionaries[preset] = last.dictionary
    counts = at_threshold(finish(curves_steps([pair], dictionaries, SETTINGS)).found)
    return dict(zip(dictionaries, counts, strict=True))


def main() -> None:
    if not SAMPLE_DATA.is_dir():
        sys.exit(f"This benchmark needs the sample photographs in {SAMPLE_DATA}.")
    flat = sv.open_pair(SAMPLE_DATA / "flat" / "212.jpg", SAMPLE_DATA / "flat" / "214.jpg")
    pairs = {"flat": flat.with_pose(sv.estimate_pose(flat)), **sample_pairs(("hall", "plaza"))}
    results = {name: measure(pair) for name, pair in pairs.items()}
    results["all"] = {name: np.hstack([each[name] for each in results.values()]) for name in results["flat"]}
    lines = [
        "| Image pair | Start | `log-spaced` | `default` | Learned, `paper` | Learned, `tuned` "
        "| `tuned` / start | `tuned` − `default` |",
        "|---" * 8 + "|",
    ]
    gains, leads = {}, {}
    for name, counts in results.items():
        gains[name] = counts["tuned"].mean() / counts["start"].mean()
        leads[name] = counts["tuned"] - counts["default"]
        means = " | ".join(f"{each.mean():.2f}" for each in counts.values())
        lead = f"{leads[name].mean():+.2f} ± {sem(leads[name]):.2f}"
        lines.append(f"| {name} | {means} | {gains[name]:.2f} | {lead} |")
    report("presets", lines)
    if min(gains.values()) < MIN_GAIN or leads["all"].mean() < 0:
        sys.exit("A target was missed.")


if __name__ == "__main__":
    main()
