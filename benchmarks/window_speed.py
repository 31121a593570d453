"""How quickly the real window responds. It needs a display, and fails on a missed target.

xvfb-run -a -s "-screen 0 1280x720x24" python -m benchmarks.window_speed
"""

import sys

from benchmarks.report import report
from benchmarks.window.first_use import first_use
from benchmarks.window.interaction import huge_images
from benchmarks.window.learning import long_runs, watching
from benchmarks.window.timing import opened_window


def main() -> None:
    findings = []
    with opened_window() as window:
        for measure in (huge_images, watching, long_runs):
            findings += measure(window)
    findings += first_use()
    header = ["| What | Processor time | By the clock | Target |", "|---|---|---|---|"]
    report("window_speed", [*header, *(line for line, _ in findings)])
    if not all(met for _, met in findings):
        sys.exit("A target was missed.")


if __name__ == "__main__":
    main()
