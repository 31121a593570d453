"""Seconds from starting `stereoviz match` to its exit, and the same for the SIFT script."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.baselines import sift_script
from benchmarks.timing import THREADS, best_times


def process_times(left: Path, right: Path, rounds: int = 5) -> tuple[float, float, float]:
    """The shortest of ours, of ours with an empty kernel cache, and of the script's."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "pairs.json"
        ours = ["-m", "stereoviz", "match", left, right, "-o", output, "-q", "--threads", str(THREADS)]

        def run(arguments: list[str | Path], **variables: str) -> None:
            # A warm start has its bytecode.
            variables = os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | variables
            subprocess.run([sys.executable, *arguments], env=variables, check=True)

        warm = {
            "ours": lambda: run(ours),
            "script": lambda: run([sift_script.__file__, left, right, output.with_stem("sift")]),
        }
        times = best_times(warm, rounds)
        times |= best_times({"cold": lambda: run(ours, NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=folder))}, 1)
    return times["ours"].wall, times["cold"].wall, times["script"].wall
