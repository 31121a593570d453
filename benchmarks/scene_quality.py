"""`match --dense` on rendered walks with no poses: `python -m benchmarks.scene_quality [--keep FOLDER]`."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.report import report
from benchmarks.scenes.walks import camera_errors, handheld_path, rendered_walk, similarity, surface_errors
from stereoviz.api.datasets import open_dataset
from stereoviz.geometry.pose import pose_difference, relative_pose
from stereoviz.io.results.tracks import TRACKS_NAME, read_tracks

_SAMPLE = 50_000


@dataclass(frozen=True)
class _Run:
    seconds: float
    gigabytes: float
    said: str


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="Chooses the room and the camera's sway.")
    parser.add_argument("--keep", type=Path, help="A folder for the renders, which later runs use again.")
    parser.add_argument("--write", action="store_true", help="Put the table in the docs.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = options.keep or Path(name)
        walks = {folder / "walk": (6, False), folder / "loop": (60, True)}
        for walk, (views, closed) in walks.items():
            rendered_walk(walk, handheld_path(views, options.seed, closed), options.seed)
        warm_up = Path(name) / "warm-up"
        (warm_up / "photographs").mkdir(parents=True)
        for image in sorted((folder / "walk" / "photographs").iterdir())[:2]:
            shutil.copy(image, warm_up / "photographs")
        _match(warm_up)
        # A child's peak memory starts at its parent's, so the results are read only after both runs.
        runs = [_match(walk) for walk in walks]
        columns = [_figures(walk, run, runs[0], options.seed) for walk, run in zip(walks, runs, strict=True)]
    targets = {
        "Points": "at least 300,000 from six views",
        "Points within 2% of a true surface": "95%",
        "Largest error of a camera's place": "2 mm; 10 mm",
        "CPU time": "at most 15 times",
        "Peak memory": "2 GB",
    }
    rows = [
        f"| {key} | {' | '.join(it[key] for it in columns)} | {targets.get(key, '')} |" for key in columns[0]
    ]
    report("scenes", ["| | Walk of 6 views | Loop of 60 views | Target |", "|---|---|---|---|", *rows])


def _match(walk: Path) -> _Run:
    command = [
        sys.executable,
        "-m",
        "stereoviz",
        "match",
        walk / "photographs",
        "--dense",
        "-o",
        walk / "out",
    ]
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        run = _Run(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9, output.read())
    print(
        f"{walk.name}: {run.seconds:.1f} s, {run.gigabytes:.2f} GB\n{run.said}", file=sys.stderr, flush=True
    )
    if process.returncode:
        sys.exit(f"{walk} could not be matched.")
    return run


def _figures(walk: Path, run: _Run, first: _Run, seed: int) -> dict[str, str]:
    found, truth = read_tracks(walk / "out" / TRACKS_NAME, dense=True), open_dataset(walk)
    both = [
        (view.camera_from_world, pose)
        for view, pose in zip(found.views, truth.camera_from_world, strict=True)
        if view.camera_from_world
    ]
    estimated, true = map(list, zip(*both, strict=True))
    matrix = similarity(estimated, true)
    points = np.random.default_rng(seed).choice(found.dense.point, _SAMPLE) @ matrix[:3] + matrix[3]
    errors = surface_errors(points, truth, views=12)
    rotation = max(
        pose_difference(relative_pose(estimated[0], ours), relative_pose(true[0], theirs))[0]
        for ours, theirs in both
    )
    drift = re.search(r"to within ([\d.]+°) and ([\d.]+)%", run.said)
    baseline = relative_pose(true[0], true[1]).baseline
    return {
        "Views registered": str(len(both)),
        "Points": f"{len(found.dense):,}",
        "Points within 2% of a true surface": f"{np.mean(errors < 0.02):.1%}",
        "Largest error of a camera's place": f"{1000 * camera_errors(estimated, true).max():.2f} mm",
        "Largest error of a rotation from the first view": f"{np.degrees(rotation):.3f}°",
        "The drift that the command reports": f"{drift[1]}, {10 * float(drift[2]) * baseline:.2f} mm",
        "CPU time": f"{run.seconds:.0f} s"
        + ("" if run is first else f", {run.seconds / first.seconds:.1f} times"),
        "Peak memory": f"{run.gigabytes:.2f} GB",
    }


if __name__ == "__main__":
    main()
