"""`stereoviz match`."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from stereoviz.api.datasets import open_dataset_steps
from stereoviz.api.inputs import PairFiles, open_dictionary, open_pair_steps
from stereoviz.cli import options
from stereoviz.cli.inputs import DataSetFiles, pair_or_dataset
from stereoviz.cli.optics import NONE_GIVEN, with_optics
from stereoviz.cli.reporting import run_job, summarise
from stereoviz.cli.start_up import working_on
from stereoviz.errors import InputError
from stereoviz.executor import open_executor
from stereoviz.io.images.optics import Optics
from stereoviz.io.outputs import require_named_output, require_workspace_output
from stereoviz.io.results.cloud import DENSE_NAME
from stereoviz.io.results.pairs import write_pairs
from stereoviz.io.results.tracks import TRACKS_NAME
from stereoviz.io.results.workspace import SUFFIX, is_workspace
from stereoviz.matching.pairs import Pairs
from stereoviz.matching.settings import MatchSettings
from stereoviz.pose.result import PoseEstimate

Rejected = Annotated[bool, typer.Option("--all", help="Write the outliers too, each with its reason.")]
Dense = Annotated[
    bool,
    typer.Option("--dense", help="For a data set: also fuse the depth maps of all views into dense.ply."),
]


@with_optics
def match(
    left: options.Source,
    output: options.OutputOrFolder,
    right: options.RightIfAny = None,
    pose: options.PoseFile = None,
    baseline: options.Baseline = None,
    mask_left: options.MaskLeft = None,
    mask_right: options.MaskRight = None,
    no_auto_mask: options.NoAutoMask = False,
    optics: Optics = NONE_GIVEN,
    dictionary: options.DictionaryName = None,
    placement: options.PlacementName = MatchSettings.placement,
    rho: options.Rho = MatchSettings.rho,
    rows: options.Rows = None,
    max_parallax: options.MaxParallax = MatchSettings.max_parallax_deg,
    rejected: Rejected = False,
    dense: Dense = False,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
    overwrite: options.Overwrite = False,
    quiet: options.Quiet = False,
) -> None:
    """Find and verify the atom correspondences of two photographs. Writes JSON or a .stereoviz workspace.

    Given a data set, match each of its image pairs and build tracks.
    """
    settings = MatchSettings(placement, rho, MatchSettings.rows if rows is None else rows, max_parallax)
    files = pair_or_dataset(left, right, pose, baseline, mask_left, mask_right, optics, not no_auto_mask)
    request = _Request(output, dictionary, settings, rows is None, rejected, seed, overwrite, quiet)
    if isinstance(files, DataSetFiles):
        _match_dataset(files, request, scheduler, dense)
    elif dense:
        raise InputError(
            "--dense fuses the views of a data set. For two images, run 'stereoviz depth' with a .ply output."
        )
    elif scheduler is not None:
        raise InputError(
            "A scheduler distributes the image pairs of a data set. Leave it out for two images."
        )
    elif is_workspace(output):
        _match_into_workspace(files, request)
    else:
        _match_pair(files, request)


@dataclass(frozen=True)
class _Request:
    """The options that every kind of match takes."""

    output: Path
    dictionary: str | None
    settings: MatchSettings
    use_default_rows: bool
    rejected: bool
    seed: int
    overwrite: bool
    quiet: bool

    def inputs(self, files: PairFiles) -> list[Path | None]:
        return [*files.paths, Path(self.dictionary) if self.dictionary else None]


def _match_pair(files: PairFiles, request: _Request) -> None:
    output, settings, quiet = request.output, request.settings, request.quiet
    require_named_output(output, "json", request.inputs(files), request.overwrite)
    dictionary = open_dictionary(request.dictionary)
    pair = run_job(open_pair_steps(files), quiet, logged=False)
    settings = replace(settings, rows=pair.default_rows) if request.use_default_rows else settings

    with working_on(pair, "alignment", "pursuit"):
        from stereoviz.api.matching import pose_and_match_steps

        pairs = run_job(pose_and_match_steps(pair, dictionary, settings, request.seed), quiet)
    written = pairs if request.rejected else pairs[pairs.verified]
    write_pairs(output, written.located_in(pair))
    summarise(*_summary(pairs), f"Wrote {len(written):,} pairs to {output}.", quiet=quiet)


def _match_into_workspace(files: PairFiles, request: _Request) -> None:
    require_workspace_output(request.output, request.inputs(files), request.overwrite)
    dictionary = open_dictionary(request.dictionary)

    from stereoviz.workspace.document.headless import match_into_workspace_steps

    job = match_into_workspace_steps(
        request.output,
        files,
        dictionary,
        request.dictionary or "default",
        request.settings,
        request.seed,
        use_default_rows=request.use_default_rows,
    )
    pairs = run_job(job, request.quiet)
    summarise(*_summary(pairs), f"Wrote the workspace to {request.output}.", quiet=request.quiet)


def _match_dataset(files: DataSetFiles, request: _Request, scheduler: str | None, dense: bool) -> None:
    folder, settings, quiet = request.output, request.settings, request.quiet
    if folder.suffix.lower() in (".json", SUFFIX) and not folder.is_dir():
        raise InputError(f"{folder} would be a folder, as a data set gives many files. Name a folder.")
    dictionary = open_dictionary(request.dictionary)
    dataset = run_job(
        open_dataset_steps(files.path, request.seed, files.calibration, files.auto_mask), quiet, logged=False
    )
    with open_executor(scheduler) as executor:
        from stereoviz.api.tracks import default_rows, match_dataset_steps

        settings = replace(settings, rows=default_rows(dataset)) if request.use_default_rows else settings
        job = match_dataset_steps(
            dataset,
            folder,
            dictionary,
            settings,
            executor,
            rejected=request.rejected,
            dense=dense,
            overwrite=request.overwrite,
        )
        result = run_job(job, quiet)
    found, tracks = result.found, result.found.tracks
    lines = [
        f"Verified {result.verified:,} correspondences "
        f"in {len(found.pairs):,} of {len(dataset.listed):,} image pairs.",
        f"Built {len(tracks):,} tracks, {(tracks.length > 2).sum():,} of them over three or more views; "
        f"dropped {result.dropped:,} that are inconsistent or on an occlusion boundary.",
    ]
    if dataset.camera_from_world is None and len(tracks):
        lines.append(f"{result.drift_summary()} Lengths are in first baselines.")
    if found.dense is not None:
        lines.append(f"Fused {len(found.dense):,} points into {folder / DENSE_NAME}.")
    summarise(*lines, f"Wrote {folder / TRACKS_NAME}, and the pairs to {folder / 'pairs'}.", quiet=quiet)


def _summary(pairs: Pairs) -> list[str]:
    pose, verified = pairs.pose, pairs[pairs.verified]
    lines = [
        f"Estimated a {pose.summary}."
        if isinstance(pose, PoseEstimate)
        else f"Used the given {pose.status} pose.",
        f"Verified {len(verified):,} of MVMP's {len(pairs):,} pairs, at {pairs.settings.rows} rows.",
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
