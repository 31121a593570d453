"""The precision of tracks on the synthetic data set: `python -m benchmarks.track_quality [--views N]`."""

import argparse
import tempfile
from itertools import permutations
from pathlib import Path

import numpy as np

from benchmarks.report import report
from stereoviz.api.datasets import SYNTHETIC_VIEWS, open_dataset, render_dataset_steps
from stereoviz.api.tracks import match_dataset_steps
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.executor import LocalExecutor
from stereoviz.matching.settings import MatchSettings
from stereoviz.progress import finish
from stereoviz.records import Array
from stereoviz.sphere.dataset import DataSet
from stereoviz.sphere.ground_truth import CORRECT_WITHIN, ground_truth_error
from stereoviz.tracks.tracks import Tracks, rows_by_view

_LENGTHS = {
    "2": (2, 2),
    "3 or 4": (3, 4),
    "5 to 9": (5, 9),
    "10 or more": (10, np.inf),
    "**3 or more**": (3, np.inf),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--views", type=int, default=SYNTHETIC_VIEWS)
    parser.add_argument("--seed", type=int, default=0, help="Chooses the room.")
    parser.add_argument("--write", action="store_true", help="Put the table in the docs.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        dataset = open_dataset(finish(render_dataset_steps(Path(name), options.views, seed=options.seed)))
        result = finish(
            match_dataset_steps(dataset, Path(name), Dictionary.default(), MatchSettings(), LocalExecutor())
        )
        tracks = result.found.tracks
        errors = worst_errors(dataset, tracks)
    rows = [
        "| Views in the track | Tracks | Correct in all views | Median of the largest error |",
        "|---|---|---|---|",
    ]
    for label, (shortest, longest) in _LENGTHS.items():
        if len(chosen := errors[(shortest <= tracks.length) & (tracks.length <= longest)]):
            precision, median = np.mean(chosen < CORRECT_WITHIN), np.degrees(np.median(chosen))
            rows.append(f"| {label} | {len(chosen):,} | {precision:.1%} | {median:.3f}° |")
    about = (
        f"The synthetic data set with {options.views} views and {len(dataset.listed)} image pairs "
        f"(seed {options.seed}): {result.verified:,} verified correspondences; "
        f"{result.dropped:,} tracks rejected."
    )
    report("tracks", [about, "", *rows])


def worst_errors(dataset: DataSet, tracks: Tracks) -> Array:
    """Each track's largest error against the ground truth, over all ordered pairs of its observations."""
    worst, track = np.zeros(len(tracks)), tracks.track
    rows = rows_by_view(tracks.view, len(dataset.files))
    for left, right in permutations(range(len(rows)), 2):
        both, first, second = np.intersect1d(track[rows[left]], track[rows[right]], return_indices=True)
        if len(both):
            rays = tracks.ray[rows[left][first]], tracks.ray[rows[right][second]]
            worst[both] = np.maximum(worst[both], ground_truth_error(dataset.pair(left, right), *rays))
    return worst


if __name__ == "__main__":
    main()
