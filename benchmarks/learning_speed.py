"""An EM iteration's time beside SPAMS's for 100 patches: python -m benchmarks.learning_speed

The iteration has the paper's settings (50 patch pairs, 3 atoms, ρ = 1). It includes drawing the batch,
building the tables and coding the 50 held-out pairs. SPAMS's time is at its full rate, on 20,000 patches.
"""

from collections import deque

from benchmarks.mvmp_speed import PAIRS, contenders, same_centre_patches, stereo_pairs
from benchmarks.report import report
from benchmarks.timing import HEADER, THREADS, best_times, row
from stereoviz import parallel
from stereoviz.atoms.dictionary import PAPER_PITCH, Dictionary
from stereoviz.learning.em import continue_run
from stereoviz.learning.records import Run
from stereoviz.learning.settings import LearnSettings
from stereoviz.matching.patch_sampler import PatchSampler

PEER = "SPAMS OMP"


def main() -> None:
    parallel.set_threads(THREADS)
    kind, pairs = stereo_pairs()
    run = Run(LearnSettings(), Dictionary.paper())
    draw = PatchSampler(pairs, run.settings.placement, PAPER_PITCH).draw
    peer = contenders(same_centre_patches(pairs, PAIRS))[PEER]
    times = best_times({"EM": lambda: deque(continue_run(run, draw), maxlen=0), PEER: peer})
    lines = [HEADER]
    for clock, unit in (("wall", "ms"), ("cpu", "CPU ms")):
        ours = 1000 * getattr(times["EM"], clock) / run.settings.iterations
        theirs = 1000 * getattr(times[PEER], clock) * run.settings.patches / PAIRS
        lines.append(row(f"An EM iteration, {kind} patches", ours, f"{PEER}, 100 patches", theirs, unit))
    report("learning_speed", lines)


if __name__ == "__main__":
    main()
