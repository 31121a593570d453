"""Timing against a baseline. The methods are interleaved, so a change in load affects them equally."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

THREADS = 2
HEADER = "| Work | Ours | Baseline | Its result | Ours / baseline | Target |\n|---|---|---|---|---|---|"


@dataclass(frozen=True)
class Timing:
    """Wall-clock seconds, and CPU seconds over all threads."""

    wall: float
    cpu: float


def best_times(methods: Mapping[str, Callable[[], object]], rounds: int = 5) -> dict[str, Timing]:
    """Each method's shortest times over `rounds` runs, after one untimed warm-up run."""
    for work in methods.values():
        work()
    timings = [{name: _time(work) for name, work in methods.items()} for _ in range(rounds)]
    return {
        name: Timing(
            min(timing[name].wall for timing in timings), min(timing[name].cpu for timing in timings)
        )
        for name in methods
    }


def row(work: str, ours: float, baseline: str, theirs: float, unit: str, target: str = "") -> str:
    """One Markdown row to go under `HEADER`."""
    cells = (
        work,
        f"{_figure(ours)} {unit}",
        baseline,
        f"{_figure(theirs)} {unit}",
        f"{ours / theirs:.2f}",
        target,
    )
    return f"| {' | '.join(cells)} |"


def _time(work: Callable[[], object]) -> Timing:
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return Timing(time.perf_counter() - wall, time.process_time() - cpu)


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
