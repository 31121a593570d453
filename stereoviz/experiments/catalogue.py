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

EXPERIMENTS: tuple[Callable[[Study], Job[Section]], ...] = (
    example_patches.steps,
    learned_scales.steps,
    atom_shapes.steps,
    anisotropy.steps,
    against_initial.steps,
    against_random.steps,
    rate_distortion.steps,
    partial(pose_tables.steps, axis="x"),
    partial(pose_tables.steps, axis="z"),
)
