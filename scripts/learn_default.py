"""Learn resources/dictionary.json from rendered rooms and the given photographs.

    python scripts/learn_default.py LEFT RIGHT [LEFT RIGHT ...]

Which photograph a user calls left means nothing, so every pair is also seen swapped, and both sides ship
with the same scales. Averaging the last iterations removes the noise of single batches.
"""

import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np

import stereoviz as sv
from stereoviz.atoms.dictionary import DEFAULT_FILE
from stereoviz.io.json_file import write_json
from stereoviz.learning.em import learn_steps
from stereoviz.learning.settings import LearnSettings
from stereoviz.synthetic.pairs import room_pair

# With the paper's three atoms a patch, the scales fit only each patch's strongest edge.
SETTINGS = LearnSettings(rho=5.0, iterations=60, placement="guided", patches=80, held_out=10, atoms=12)
AVERAGED = 30
# With fewer scales, corresponding atoms more often have the same shape, and matching is quicker.
SCALES = 4
BASELINES = (0.1, 0.2, 0.3, 0.5)


def main(paths: list[Path]) -> None:
    photographs = [sv.open_pair(left, right) for left, right in zip(paths[::2], paths[1::2], strict=True)]
    pairs = [pair.with_pose(sv.estimate_pose(pair)) for pair in photographs]
    pairs += [room_pair(900 + seed, baseline, 45 * seed, rows=256) for seed, baseline in enumerate(BASELINES)]
    start = sv.Dictionary.log_spaced(SCALES)
    steps = list(learn_steps(pairs + [pair.swapped() for pair in pairs], start, SETTINGS))
    last = [side for step in steps[-AVERAGED:] for side in (step.dictionary.left, step.dictionary.right)]
    scales = np.exp(np.log(last).mean(axis=0)).round(2).tolist()
    fields = {"function": start.function, "pitch": start.pitch, "orientations": start.orientations}
    fields |= {"left": scales, "right": scales, "settings": asdict(SETTINGS), "history": []}
    write_json(DEFAULT_FILE, {"format": "stereoviz-dictionary", "version": 1, **fields})


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
