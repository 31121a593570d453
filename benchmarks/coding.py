"""The distributed coder's quality, from decoded bytes, and its speed beside SIFT's.

`--quality` or `--speed` runs that part alone.
"""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from PIL import Image

import stereoviz as sv
from benchmarks.baselines.sift import sift_matches
from benchmarks.report import report
from benchmarks.scenes.samples import PHOTOGRAPHS, ROOMS, sample_pairs
from benchmarks.timing import HEADER, THREADS, best_times, row
from stereoviz import parallel
from stereoviz.coding import metrics
from stereoviz.coding.decoder import decode_steps, decoded_alone
from stereoviz.coding.grid import working_grey
from stereoviz.coding.pursuit import pursuit_steps
from stereoviz.coding.settings import REFERENCE_BPP, ROWS
from stereoviz.progress import finish
from stereoviz.sphere.pair import StereoPair
from stereoviz.synthetic.demo import DEMO_FILES
from stereoviz.synthetic.pairs import room_pair

SIDE_BPP = 0.05
RATES = (0.025, SIDE_BPP, 0.1, REFERENCE_BPP)
# Each baseline in metres, with the gain in dB over `alone` that is the target for `depth`.
TARGETS = {0.1: 3.0, 0.3: 2.0, 0.6: 2.0, 1.2: 0.0}
SAMPLE_TARGETS = {"room-near": 2.0, "room-turned": 2.0, "room-wide": 0.0, "hall": 1.5, "stairs": 1.5}
ROTATIONS_DEG = (0, 30, 90, 170)
FIRST_SEED = 700


class CodedImagePair:
    """One image pair at `SIDE_BPP`, and its right image alone at all `RATES`."""

    def __init__(self, pair: StereoPair) -> None:
        left, self.right = (working_grey(view.image, ROWS) for view in (pair.left, pair.right))
        self.pose, self.reference = pair.known_pose, finish(metrics.reference_steps(left))
        pursuit = finish(pursuit_steps(self.right, max(RATES)))
        self.alone = {bpp: finish(metrics.rate_point_steps(pursuit, bpp, "alone")).psnr for bpp in RATES}
        self.jpeg2000 = {bpp: metrics.jpeg2000_psnr(self.right, bpp) for bpp in RATES}
        self.depth, self.coset = (
            finish(metrics.rate_point_steps(pursuit, SIDE_BPP, kind, self.reference, self.pose))
            for kind in ("depth", "coset")
        )
        self.warped = metrics.warped_psnr(self.right, self.reference, self.pose)

    def loss_with(self, other: "CodedImagePair") -> float:
        """The PSNR lost with another scene's reference, against decoding the same atoms without one."""
        stream = self.depth.encoded.stream
        misled, alone = finish(decode_steps(stream, other.reference, self.pose)), decoded_alone(stream)
        return metrics.psnr(self.right, alone.image) - metrics.psnr(self.right, misled.image)

    def coset_refuses(self, other: "CodedImagePair") -> bool:
        try:
            finish(decode_steps(self.coset.encoded.stream, other.reference, self.pose))
        except sv.NoAnswerError:
            return True
        return False


def _quality_lines() -> list[str]:
    groups = {name: [CodedImagePair(pair)] for name, pair in sample_pairs(ROOMS + PHOTOGRAPHS).items()}
    targets = dict(SAMPLE_TARGETS)
    for index, (baseline, target_db) in enumerate(TARGETS.items()):
        name, first = f"{len(ROTATIONS_DEG)} rendered, {baseline} m", FIRST_SEED + index * len(ROTATIONS_DEG)
        groups[name] = [
            CodedImagePair(room_pair(first + n, baseline, rotation, 2 * ROWS))
            for n, rotation in enumerate(ROTATIONS_DEG)
        ]
        targets[name] = target_db
    return [*_side_lines(groups, targets), "", *_alone_lines(groups), "", _wrong_reference_line(groups)]


def _side_lines(groups: dict[str, list[CodedImagePair]], targets: dict[str, float]) -> list[str]:
    lines = [
        "| Image pair | Independent coding, dB | `depth`: gain over independent coding | Target | Target met "
        "| `depth`: gain over a constant-depth warp | `coset`: gain over independent coding "
        "| Cosets decoded correctly |",
        "|---|---|---|---|---|---|---|---|",
    ]
    for name, results in groups.items():
        gains = [each.depth.psnr - each.alone[SIDE_BPP] for each in results]
        decoded = [each for each in results if each.coset.decoded]
        refused = f", {len(results) - len(decoded)} refused" if decoded != results else ""
        cells = (
            name,
            f"{np.mean([each.alone[SIDE_BPP] for each in results]):.1f}",
            _mean_and_range(gains),
            f"{targets[name]:+.1f}" if name in targets else "",
            f"{sum(gain >= targets[name] for gain in gains)} of {len(gains)}" if name in targets else "",
            _mean_and_range([each.depth.psnr - each.warped for each in results]),
            _mean_and_range([each.coset.psnr - each.alone[SIDE_BPP] for each in decoded]) + refused
            if decoded
            else "refused",
            f"{np.mean([each.coset.correct_fraction for each in decoded]):.0%}" if decoded else "",
        )
        lines.append(f"| {' | '.join(cells)} |")
    return lines


def _alone_lines(groups: dict[str, list[CodedImagePair]]) -> list[str]:
    lines = [
        f"| Independent coding / JPEG 2000, dB | {' | '.join(f'{bpp} bpp' for bpp in RATES)} |",
        "|---" * 5 + "|",
    ]
    for name, results in groups.items():
        means = (
            np.mean([(each.alone[bpp], each.jpeg2000[bpp]) for each in results], axis=0) for bpp in RATES
        )
        lines.append(f"| {name} | {' | '.join(f'{ours:.1f} / {theirs:.1f}' for ours, theirs in means)} |")
    results = [each for group in groups.values() for each in group]
    wins = (sum(each.alone[bpp] > each.jpeg2000[bpp] for each in results) for bpp in RATES)
    return [
        *lines,
        f"| Independent coding wins on | {' | '.join(f'{count} of {len(results)}' for count in wins)} |",
    ]


def _wrong_reference_line(groups: dict[str, list[CodedImagePair]]) -> str:
    results = [each for group in groups.values() for each in group]
    # The first three samples show one room, so each takes a reference from further on.
    crossed = list(zip(results, results[len(ROOMS) :] + results[: len(ROOMS)], strict=True))
    refused = sum(each.coset_refuses(other) for each, other in crossed)
    worst = max(each.loss_with(other) for each, other in crossed)
    return (
        f"With another scene's reference, `depth` loses at most {worst:.2f} dB against the same atoms "
        f"with no reference, and `coset` refuses {refused} of {len(results)} streams. "
        f"With the correct reference, `depth` falls back on "
        f"{sum(each.depth.decoded.fell_back for each in results)}."
    )


def _mean_and_range(gains: list[float]) -> str:
    mean = f"{np.mean(gains):+.2f}"
    return mean if len(gains) == 1 else f"{mean} ({min(gains):+.2f} to {max(gains):+.2f})"


def _speed_lines(folder: Path) -> list[str]:
    """In a process of its own, so that the peak memory is the encoder's."""
    parallel.set_threads(THREADS)
    cv2.setNumThreads(THREADS)
    left, right, pose = folder / "left.png", folder / "right.png", DEMO_FILES[2]
    for source, target in zip(DEMO_FILES, (left, right), strict=False):
        Image.open(source).resize((1024, 512), Image.Resampling.BOX).save(target)
    reference = sv.encode(left, REFERENCE_BPP)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    pair, side = sv.open_pair(left, right, pose=pose), sv.encode(right, SIDE_BPP, role="side")
    times = best_times(
        {
            "encode": lambda: sv.encode(left, REFERENCE_BPP),
            "decode": lambda: sv.decode(side, reference, pose),
            "sift": lambda: sift_matches(pair),
        }
    )
    sift, work = times["sift"].wall, f"`encode` at {REFERENCE_BPP} bpp"
    return [
        HEADER,
        row(work, times["encode"].wall, "SIFT, a 1024×512 image pair", sift, "s", "at most 10"),
        row(f"{work}, peak memory", peak, "the limit", 1, "GB", "under 1"),
        row(f"`decode`, `depth` at {SIDE_BPP} bpp", times["decode"].wall, "SIFT", sift, "s"),
    ]


def main() -> None:
    if "--quality" not in sys.argv:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool, TemporaryDirectory() as folder:
            report("coding_speed", pool.submit(_speed_lines, Path(folder)).result())
    if "--speed" not in sys.argv:
        report("coding", _quality_lines())


if __name__ == "__main__":
    main()
