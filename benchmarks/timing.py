"""Timing against a peer. Contenders take turns, so a change in the machine's load hits them alike."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

SAMPLE_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
THREADS = 2
HEADER = "| Work | Ours | Peer | Peer's | Ours / peer's | Target |\n|---|---|---|---|---|---|"


@dataclass(frozen=True)
class Timing:
    """Seconds on the clock, and seconds of processor time over all threads."""

    wall: float
    cpu: float


def best_times(contenders: Mapping[str, Callable[[], object]], rounds: int = 5) -> dict[str, Timing]:
    """Each contender's shortest times over `rounds` turns, after one untimed turn to warm it up."""
    for work in contenders.values():
        work()
    turns = [{name: _time(work) for name, work in contenders.items()} for _ in range(rounds)]
    return {
        name: Timing(min(turn[name].wall for turn in turns), min(turn[name].cpu for turn in turns))
        for name in contenders
    }


def row(work: str, ours: float, peer: str, theirs: float, unit: str, target: str = "") -> str:
    """One Markdown row to go under `HEADER`."""
    cells = work, f"{_figure(ours)} {unit}", peer, f"{_figure(theirs)} {unit}", f"{ours / theirs:.2f}", target
    return f"| {' | '.join(cells)} |"


def _time(work: Callable[[], object]) -> Timing:
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return Timing(time.perf_counter() - wall, time.process_time() - cpu)


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
