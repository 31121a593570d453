"""`stereoviz pose`."""

from typing import Annotated

import typer

from stereoviz.cli import options
from stereoviz.cli.optics import NONE_GIVEN, with_optics
from stereoviz.cli.reporting import run_job, summarise
from stereoviz.cli.start_up import working_on
from stereoviz.io.images.optics import Optics
from stereoviz.pose.result import PoseMethod

Method = Annotated[
    PoseMethod, typer.Option("--method", case_sensitive=False, help="eight-point is the paper's method.")
]
Features = Annotated[
    int | None, typer.Option("--features", metavar="N", help="The most features to use in each image.")
]
NoRansac = Annotated[bool, typer.Option("--no-ransac", help="Fit eight-point to all matches at once.")]


@with_optics
def pose(
    left: options.Left,
    output: options.Output,
    right: options.RightIfAny = None,
    method: Method = "auto",
    features: Features = None,
    no_ransac: NoRansac = False,
    baseline: options.Baseline = None,
    mask_left: options.MaskLeft = None,
    mask_right: options.MaskRight = None,
    no_auto_mask: options.NoAutoMask = False,
    optics: Optics = NONE_GIVEN,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    overwrite: options.Overwrite = False,
    quiet: options.Quiet = False,
) -> None:
    """Estimate right_from_left, such that X_right = R X_left + t, and write it as JSON."""
    from stereoviz.api.inputs import PairFiles, open_pair_steps
    from stereoviz.api.pose import scaled_pose_steps
    from stereoviz.cli.inputs import right_image
    from stereoviz.io.outputs import require_named_output
    from stereoviz.io.results.pose import write_pose

    right = right_image(left, right, optics)
    files = PairFiles(
        left, right, None, baseline, mask_left, mask_right, optics=optics, auto_mask=not no_auto_mask
    )
    require_named_output(output, "json", files.paths, overwrite)
    pair = run_job(open_pair_steps(files), quiet, logged=False)
    job = scaled_pose_steps(pair, method, features=features, ransac=not no_ransac, seed=seed)
    with working_on(pair, "alignment"):
        estimate = run_job(job, quiet)
    write_pose(output, estimate)
    summarise(f"Estimated a {estimate.summary}.", f"Wrote it to {output}.", quiet=quiet)
