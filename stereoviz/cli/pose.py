"""`stereoviz pose`."""

from typing import Annotated

import typer

from stereoviz.cli import options
from stereoviz.cli.reporting import run_job, summarise
from stereoviz.formats.output import require_writable
from stereoviz.matching.settings import PoseMethod

Method = Annotated[
    PoseMethod, typer.Option("--method", case_sensitive=False, help="eight-point is the paper's method.")
]
Features = Annotated[int | None, typer.Option("--features", metavar="N", help="At most this many an image.")]
NoRansac = Annotated[bool, typer.Option("--no-ransac", help="Fit eight-point to all matches at once.")]


def pose(
    left: options.Left,
    right: options.Right,
    output: options.Output,
    method: Method = "auto",
    features: Features = None,
    no_ransac: NoRansac = False,
    baseline: options.Baseline = None,
    mask_left: options.MaskLeft = None,
    mask_right: options.MaskRight = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    quiet: options.Quiet = False,
) -> None:
    """Estimate right_from_left, such that X_right = R X_left + t, and write it as JSON."""
    from stereoviz.api.opening import PairFiles, open_pair_steps
    from stereoviz.api.posing import scaled_pose_steps
    from stereoviz.formats.pose_file import write_pose

    files = PairFiles(left, right, None, baseline, mask_left, mask_right)
    require_writable(output, files.paths)
    pair = run_job(open_pair_steps(files), quiet, logged=False)
    job = scaled_pose_steps(pair, method, features=features, ransac=not no_ransac, seed=seed)
    estimate = run_job(job, quiet)
    write_pose(output, estimate)
    summarise(f"Estimated a {estimate.summary}.", f"Wrote it to {output}.", quiet=quiet)
