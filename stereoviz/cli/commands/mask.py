"""`stereoviz mask`."""

from typing import Annotated, Literal

import typer

from stereoviz.api.inputs import PairFiles, open_pair_steps
from stereoviz.cli import options
from stereoviz.cli.inputs import right_image
from stereoviz.cli.optics import NONE_GIVEN, with_optics
from stereoviz.cli.reporting import run_job, summarise
from stereoviz.io.exports.mask_file import require_mask_output, write_mask
from stereoviz.io.images.optics import Optics

Side = Annotated[
    Literal["left", "right"], typer.Option("--side", case_sensitive=False, help="Whose mask to write.")
]


@with_optics
def mask(
    left: options.Left,
    output: options.Output,
    right: options.RightIfAny = None,
    side: Side = "left",
    pose: options.PoseFile = None,
    mask_left: options.MaskLeft = None,
    mask_right: options.MaskRight = None,
    optics: Optics = NONE_GIVEN,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    overwrite: options.Overwrite = False,
    quiet: options.Quiet = False,
) -> None:
    """Write one image's automatic mask as a PNG file, black on the sky and the rig.

    To correct it, edit the file and give it as --mask-left or --mask-right, with --no-auto-mask.
    """
    files = PairFiles(
        left, right_image(left, right, optics), pose, None, mask_left, mask_right, optics=optics
    )
    require_mask_output(output, files.paths, overwrite)
    pair = run_job(open_pair_steps(files), quiet, logged=False)

    # Only now, so that bad input is refused before numba loads.
    from stereoviz.api.auto_mask import pose_and_mask_steps

    found, number = run_job(pose_and_mask_steps(pair, seed), quiet), int(side == "right")
    write_mask(output, found, (pair.left, pair.right)[number].camera, number)
    what = found.describe(pair) or "no sky and no rig"
    summarise(f"Found {what}.", f"Wrote the {side} image's mask to {output}.", quiet=quiet)
