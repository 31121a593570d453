"""`stereoviz match`."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from stereoviz.cli import options
from stereoviz.cli.optics import NONE_GIVEN, with_optics
from stereoviz.cli.reporting import run_job, summarise
from stereoviz.errors import InputError
from stereoviz.formats.optics import Optics
from stereoviz.formats.output import require_writable
from stereoviz.matching.pairs import Pairs
from stereoviz.matching.pose.result import PoseEstimate
from stereoviz.matching.settings import MatchSettings

Rows = Annotated[
    int | None,
    typer.Option("--rows", metavar="N", help="The working height: 512, or more for a narrow lens."),
]
MaxParallax = Annotated[
    float, typer.Option("--max-parallax", metavar="DEG", help="How far along its circle a partner is sought.")
]
Rejected = Annotated[bool, typer.Option("--all", help="Write the rejected pairs too, each with its reason.")]


@with_optics
def match(
    left: options.Source,
    output: options.OutputOrFolder,
    right: options.RightIfAny = None,
    pose: options.PoseFile = None,
    baseline: options.Baseline = None,
    mask_left: options.MaskLeft = None,
    mask_right: options.MaskRight = None,
    optics: Optics = NONE_GIVEN,
    dictionary: options.DictionaryName = None,
    placement: options.PlacementName = MatchSettings.placement,
    rho: options.Rho = MatchSettings.rho,
    rows: Rows = None,
    max_parallax: MaxParallax = MatchSettings.max_parallax_deg,
    rejected: Rejected = False,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
    quiet: options.Quiet = False,
) -> None:
    """Find the atom pairs of two panoramas, verify them, and write JSON or a .stereoviz workspace.

    Given a data set, match each of its pairs and chain them into tracks.
    """
    from stereoviz.api.opening import PairFiles, open_dictionary, open_pair_steps
    from stereoviz.formats.pairs_file import write_pairs
    from stereoviz.formats.workspace_file import is_workspace

    settings = MatchSettings(placement, rho, MatchSettings.rows if rows is None else rows, max_parallax)
    right = left if right is None and optics.split else right
    if right is None:
        from stereoviz.cli.match_dataset import match_dataset

        options.require_dataset(left, pose, baseline, mask_left, mask_right, optics or None)
        scales = open_dictionary(dictionary)
        match_dataset(
            left,
            output,
            scales,
            settings,
            suit_rows=rows is None,
            rejected=rejected,
            seed=seed,
            scheduler=scheduler,
            quiet=quiet,
        )
        return
    if scheduler is not None:
        raise InputError("A scheduler shares out the pairs of a data set. Leave it out for two images.")
    files = PairFiles(left, right, pose, baseline, mask_left, mask_right, optics=optics)
    require_writable(output, [*files.paths, Path(dictionary) if dictionary else None])
    scales = open_dictionary(dictionary)
    if is_workspace(output):
        from stereoviz.workspace.batch import match_into_workspace_steps

        job = match_into_workspace_steps(
            output, files, scales, dictionary or "default", settings, seed, suit_rows=rows is None
        )
        summarise(*_summary(run_job(job, quiet)), f"Wrote the workspace to {output}.", quiet=quiet)
        return
    pair = run_job(open_pair_steps(files), quiet, logged=False)
    settings = replace(settings, rows=rows or pair.suited_rows)

    from stereoviz.api.matching import pose_and_match_steps

    pairs = run_job(pose_and_match_steps(pair, scales, settings, seed), quiet)
    written = pairs if rejected else pairs[pairs.verified]
    write_pairs(output, pair, written)
    summarise(*_summary(pairs), f"Wrote {len(written):,} pairs to {output}.", quiet=quiet)


def _summary(pairs: Pairs) -> list[str]:
    pose, verified = pairs.pose, pairs[pairs.verified]
    lines = [
        f"Estimated a {pose.summary}."
        if isinstance(pose, PoseEstimate)
        else f"Used the given {pose.status} pose.",
        f"Verified {len(verified):,} of MVMP's {len(pairs):,} pairs, at {pairs.settings.rows} rows and "
        f"up to {pairs.settings.max_parallax_deg:g}° of parallax.",
    ]
    if reasons := Counter(pairs.reason[~pairs.verified]).most_common():
        lines.append(f"Rejected: {', '.join(f'{count:,} {reason}' for reason, count in reasons)}.")
    if verified.depth is None:
        lines.append("The cameras share one centre, so there is no depth.")
    elif len(verified):
        measured = verified.depth[np.isfinite(verified.depth)]
        depth = f"median depth {np.median(measured):.3g} {pose.unit}; " if len(measured) else ""
        lines.append(
            f"Median epipolar error {np.degrees(np.median(verified.error)):.3f}°; {depth}"
            f"{len(verified) - len(measured):,} too far to measure."
        )
    return lines
