"""Mirrors, fisheyes, narrow lenses and huge files, from opening to export: `python -m benchmarks.cameras`."""

import json
import os
import struct
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

import stereoviz as sv
from benchmarks.report import report
from benchmarks.scenes.samples import SAMPLE_DATA, sample_pairs
from stereoviz.geometry.cameras import pixel_rays
from stereoviz.geometry.lenses import Fisheye, Lens, Pinhole, Unified
from stereoviz.geometry.pose import Pose, pose_difference, relative_pose
from stereoviz.io.exports.colmap_model import write_colmap
from stereoviz.io.exports.source import ExportSource
from stereoviz.io.results.pairs import StoredPairs
from stereoviz.matching.pairs import Pairs
from stereoviz.progress import finish
from stereoviz.sphere.ground_truth import CORRECT_WITHIN, ground_truth_error, has_ground_truth
from stereoviz.sphere.pair import StereoPair
from stereoviz.synthetic.demo import DEMO_FILES
from stereoviz.synthetic.lighting import RenderSettings, light_steps
from stereoviz.synthetic.pairs import place_cameras
from stereoviz.synthetic.render import panorama_steps, photograph_steps
from stereoviz.synthetic.rooms import furnished_room

HUGE = (20_000, 10_000)
_SEEDS = (700, 701)


@dataclass(frozen=True)
class _SimulatedCamera:
    """`visible_deg` is the imaged range of angles off axis; `kalibr` is the lens in Kalibr's terms."""

    lens: Lens
    kalibr: tuple[str, list[float], str, list[float]]
    visible_deg: tuple[float, float]
    baseline: float
    rotation_deg: float
    pitch_deg: float = 0.0


_CAMERAS = {
    "mirror": _SimulatedCamera(
        Unified(960, 900, 250, 250, 485, 446, 0.95),
        ("omni", [0.95, 250, 250, 485, 446], "none", []),
        visible_deg=(30, 115),
        baseline=0.4,
        rotation_deg=20,
        pitch_deg=90,
    ),
    "200° fisheye": _SimulatedCamera(
        Fisheye(900, 900, 260, 260, 452, 447, (-0.01, 0, 0, 0)),
        ("pinhole", [260, 260, 452, 447], "equidistant", [-0.01, 0, 0, 0]),
        visible_deg=(0, 100),
        baseline=0.3,
        rotation_deg=15,
    ),
    "40° pinhole": _SimulatedCamera(
        Pinhole(800, 600, 1100, 1100, 403, 296, (-0.1, 0.02, 0, 0)),
        ("pinhole", [1100, 1100, 403, 296], "radtan", [-0.1, 0.02, 0, 0]),
        visible_deg=(0, 90),
        baseline=0.2,
        rotation_deg=4,
        pitch_deg=15,
    ),
}


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        limits = limit_rows(folder)
        rows = [
            "| Image pair | Rows | Verified | Precision | Pose error: rotation, translation "
            "| COLMAP's reprojection error |",
            "|---" * 6 + "|",
            *(_row(label, pair, folder) for label, pair in _samples().items()),
        ]
        for seed in _SEEDS:
            rows += [
                _row(f"rendered room {seed}, {label}", _rendered(simulated, seed, folder), folder)
                for label, simulated in _CAMERAS.items()
            ]
    report("cameras", [*rows, "", *limits])


def _samples() -> dict[str, StereoPair]:
    if not SAMPLE_DATA.is_dir():
        return {}
    mirror, rig = SAMPLE_DATA / "room-mirror", SAMPLE_DATA / "fisheye-rig"
    left, right = sorted(rig.glob("*.png"))
    return {
        **sample_pairs(("room-turned",)),
        mirror.name: sv.open_pair(
            mirror / "left.jpg", mirror / "right.jpg", calibration=mirror / "camchain.yaml"
        ),
        rig.name: sv.open_pair(left, right, calibration=sorted(rig.glob("*.yaml"))),
    }


def _rendered(simulated: _SimulatedCamera, seed: int, folder: Path) -> StereoPair:
    """The photographs go through JPEG files and a camchain, as a user's do."""
    room, tilt = furnished_room(seed), Rotation.from_euler("x", simulated.pitch_deg, degrees=True).as_matrix()
    level = place_cameras(room, np.random.default_rng(seed), simulated.baseline, simulated.rotation_deg)
    poses = [Pose(tilt @ each.R, tilt @ each.t, "metres") for each in level]
    lit_room = finish(light_steps(room, RenderSettings()))
    off_axis = np.degrees(np.arccos(pixel_rays(simulated.lens)[..., 2]))
    visible = (off_axis >= simulated.visible_deg[0]) & (off_axis <= simulated.visible_deg[1])
    left, right = folder / "left.jpg", folder / "right.jpg"
    for number, path in enumerate((left, right)):
        colour = finish(photograph_steps(lit_room, poses[number], simulated.lens, seed=number)).colour
        Image.fromarray(colour * visible[..., None]).save(path, quality=92)
    names = ("camera_model", "intrinsics", "distortion_model", "distortion_coeffs")
    camera = {
        **dict(zip(names, simulated.kalibr, strict=True)),
        "resolution": [simulated.lens.width, simulated.lens.height],
    }
    (folder / "camchain.yaml").write_text(f"cam0: {json.dumps(camera)}\n")
    pair = sv.open_pair(left, right, relative_pose(*poses), calibration=folder / "camchain.yaml")
    ranges = finish(panorama_steps(lit_room, poses[0], 512)).ranges
    return replace(pair, left=replace(pair.left, ranges=ranges), true_pose=pair.pose)


def _row(label: str, pair: StereoPair, folder: Path) -> str:
    pairs, correct = sv.match(pair), "unknown"
    if has_ground_truth(pair):
        correct = f"{np.mean(ground_truth_error(pair, pairs.left.ray, pairs.right.ray) < CORRECT_WITHIN):.1%}"
    rotation, translation = np.degrees(
        pose_difference(sv.estimate_pose(pair.with_pose(None)), pair.known_pose)
    )
    return (
        f"| {label} | {pairs.settings.rows:,} | {len(pairs):,} | {correct} | "
        f"{rotation:.3f}°, {translation:.2f}° | {_colmap_error(pair, pairs, folder / 'model'):.3f} px |"
    )


def _colmap_error(pair: StereoPair, pairs: Pairs, folder: Path) -> float:
    """By pycolmap's own projection, not from the errors in the file."""
    import pycolmap

    write_colmap(folder, ExportSource.of_pairs("the correspondences", StoredPairs.of(pairs.located_in(pair))))
    model = pycolmap.Reconstruction(folder)
    model.update_point_3d_errors()
    return model.compute_mean_reprojection_error()


def limit_rows(folder: Path) -> list[str]:
    # A child starts from its parent's peak memory, so this one must never hold a huge image.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pool.submit(_write_huge_files, folder).result()
    rows = ["| `stereoviz match` on | Result | Time | Peak memory |", "|---|---|---|---|"]
    size = f"{HUGE[0]}×{HUGE[1]}"
    for kind, label in {
        "plain": f"two {size} JPEGs",
        "progressive": f"two progressive {size} JPEGs",
        "claiming": "a JPEG whose header claims 60000×30000",
    }.items():
        images, output = [folder / f"{kind}-{side}.jpg" for side in (0, 1)], folder / "pairs.json"
        code, seconds, peak = _run("match", *images, "-o", output, "--quiet")
        result = (
            f"exit {code}" if code else f"{len(json.loads(output.read_bytes())['pairs']):,} correspondences"
        )
        rows.append(f"| {label} | {result} | {seconds:.1f} s | {peak:.2f} GB |")
    return rows


def _write_huge_files(folder: Path) -> None:
    for side, path in enumerate(DEMO_FILES[:2]):
        huge = Image.open(path).resize(HUGE, Image.Resampling.BILINEAR)
        huge.save(folder / f"plain-{side}.jpg", quality=90)
        huge.save(folder / f"progressive-{side}.jpg", quality=90, progressive=True)
        sizes = struct.pack(">HH", *HUGE[::-1]), struct.pack(">HH", 30_000, 60_000)
        (folder / f"claiming-{side}.jpg").write_bytes(
            (folder / f"plain-{side}.jpg").read_bytes().replace(*sizes, 1)
        )


def _run(*arguments: object) -> tuple[int, float, float]:
    """A command's exit code, its seconds, and its peak memory in GB."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, "-m", "stereoviz", *map(str, arguments)]) as process:
        _, status, usage = os.wait4(process.pid, 0)
    return os.waitstatus_to_exitcode(status), time.perf_counter() - start, usage.ru_maxrss / 2**20


if __name__ == "__main__":
    main()
