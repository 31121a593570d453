"""Every experiment, in the order of the report. A new one is a module and a line here."""

from collections.abc import Callable
from functools import partial

from stereoviz.experiments import (
    against_initial,
    against_random,
    anisotropy,
    atom_shapes,
    example_patches,
    learned_scales,
    pose_tables,
    rate_distortion,
)
from stereoviz.experiments.section import Section
from stereoviz.experiments.study import Study
from stereoviz.progress import Job

# Each with its rough share of the time, for the progress bar.
EXPERIMENTS: dict[Callable[[Study], Job[Section]], int] = {
    example_patches.steps: 1,
    learned_scales.steps: 1,
    atom_shapes.steps: 1,
    anisotropy.steps: 1,
    against_initial.steps: 1,
    against_random.steps: 1,
    rate_distortion.steps: 50,
    partial(pose_tables.steps, axis="x"): 12,
    partial(pose_tables.steps, axis="z"): 12,
}
