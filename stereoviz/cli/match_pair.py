"""`stereoviz match LEFT RIGHT`."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from stereoviz.api.inputs import PairFiles, open_dictionary, open_pair_steps
from stereoviz.cli.inputs import require_json_output
from stereoviz.cli.reporting import run_job, summarise
from stereoviz.io.atomic import require_writable
from stereoviz.io.results.pairs import write_pairs
from stereoviz.io.results.workspace import is_workspace
from stereoviz.matching.pairs import Pairs
from stereoviz.matching.settings import MatchSettings
from stereoviz.pose.result import PoseEstimate


def match_pair(
    files: PairFiles,
    output: Path,
    dictionary: str | None,
    settings: MatchSettings,
    *,
    use_default_rows: bool,
    rejected: bool,
    seed: int,
    quiet: bool,
) -> None:
    require_output = require_writable if is_workspace(output) else require_json_output
    require_output(output, [*files.paths, Path(dictionary) if dictionary else None])
    scales = open_dictionary(dictionary)
    if is_workspace(output):
        from stereoviz.workspace.document.headless import match_into_workspace_steps

        job = match_into_workspace_steps(
            output, files, scales, dictionary or "default", settings, seed, use_default_rows=use_default_rows
        )
        summarise(*_summary(run_job(job, quiet)), f"Wrote the workspace to {output}.", quiet=quiet)
        return
    pair = run_job(open_pair_steps(files), quiet, logged=False)
    settings = replace(settings, rows=pair.default_rows) if use_default_rows else settings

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
