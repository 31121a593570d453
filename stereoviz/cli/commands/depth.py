"""`stereoviz depth`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, get_args

import numpy as np
import typer

from stereoviz.api.inputs import PairFiles, open_pair_steps
from stereoviz.cli import options
from stereoviz.cli.inputs import right_image
from stereoviz.cli.optics import NONE_GIVEN, with_optics
from stereoviz.cli.reporting import run_job, summarise
from stereoviz.cli.start_up import working_on
from stereoviz.io.exports.depth_file import (
    DepthFormat,
    depth_file_steps,
    require_depth_output,
    require_metres,
)
from stereoviz.io.images.optics import Optics
from stereoviz.io.outputs import chosen_format
from stereoviz.matching.settings import MatchSettings
from stereoviz.pose.result import PoseEstimate

if TYPE_CHECKING:
    from stereoviz.depth.depth_map import DepthMap

Fill = Annotated[
    bool, typer.Option("--fill", help="Also give a best estimate where the depth is not reliable.")
]
Format = Annotated[
    DepthFormat | None,
    typer.Option("--format", case_sensitive=False, help="By default, the output's suffix."),
]


@with_optics
def depth(
    left: options.Left,
    output: options.Output,
    right: options.RightIfAny = None,
    pose: options.PoseFile = None,
    baseline: options.Baseline = None,
    mask_left: options.MaskLeft = None,
    mask_right: options.MaskRight = None,
    no_auto_mask: options.NoAutoMask = False,
    optics: Optics = NONE_GIVEN,
    rows: options.Rows = None,
    max_parallax: options.MaxParallax = MatchSettings.max_parallax_deg,
    fill: Fill = False,
    kind: Format = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    overwrite: options.Overwrite = False,
    quiet: options.Quiet = False,
) -> None:
    """Map the distance along every ray of the left image.

    The output is .npy or .tif (float32), .png (16-bit millimetres), .ply (coloured points) or .glb (a
    textured mesh).
    """
    right = right_image(left, right, optics)
    settings = MatchSettings(rows=MatchSettings.rows if rows is None else rows, max_parallax_deg=max_parallax)
    files = PairFiles(
        left, right, pose, baseline, mask_left, mask_right, optics=optics, auto_mask=not no_auto_mask
    )
    kind = chosen_format(get_args(DepthFormat), output, kind)
    require_depth_output(output, kind, files.paths, overwrite)
    pair = run_job(open_pair_steps(files), quiet, logged=False)
    settings = replace(settings, rows=pair.default_rows) if rows is None else settings
    if kind == "png" and baseline is None and not (pair.pose and pair.pose.rotation_only):
        require_metres(output, pair.pose.unit if pair.pose else "baselines")

    with working_on(pair, "alignment"):
        from stereoviz.api.depth import pose_and_depth_steps

        found = run_job(pose_and_depth_steps(pair, settings, seed), quiet)
    written = run_job(depth_file_steps(found, kind, output, fill), quiet, logged=False)
    summarise(*_summary(found, settings.rows, fill), written, quiet=quiet)


def _summary(found: "DepthMap", rows: int, fill: bool) -> list[str]:
    pose, reliable = found.pose, found.range[found.reliable]
    share = len(reliable) / np.count_nonzero(~np.isnan(found.range))
    rest = "the rest are best estimates" if fill else "--fill estimates the rest"
    lines = [
        f"Estimated a {pose.summary}." if isinstance(pose, PoseEstimate) else "Used the given pose.",
        f"At {rows} rows, {share:.0%} of the image's depths are reliable; {rest}.",
    ]
    if len(measured := reliable[np.isfinite(reliable)]):
        far = len(reliable) - len(measured)
        lines.append(
            f"Median depth {np.median(measured):.3g} {pose.unit}; {far:,} pixels too far to measure."
        )
    else:
        lines.append("All of the reliable ones are too far to measure.")
    return lines
