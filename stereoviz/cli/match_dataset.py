"""`stereoviz match DATASET`."""

from dataclasses import replace
from pathlib import Path

from stereoviz.api.datasets import open_dataset_steps
from stereoviz.api.inputs import open_dictionary
from stereoviz.cli.inputs import DataSetFiles
from stereoviz.cli.reporting import run_job, summarise
from stereoviz.errors import InputError
from stereoviz.executor import open_executor
from stereoviz.io.results.workspace import SUFFIX
from stereoviz.matching.settings import MatchSettings


def match_dataset(
    files: DataSetFiles,
    folder: Path,
    dictionary: str | None,
    settings: MatchSettings,
    *,
    use_default_rows: bool,
    rejected: bool,
    seed: int,
    scheduler: str | None,
    quiet: bool,
) -> None:
    if folder.suffix.lower() in (".json", SUFFIX) and not folder.is_dir():
        raise InputError(f"{folder} would be a folder, as a data set gives many files. Name a folder.")
    scales = open_dictionary(dictionary)
    dataset = run_job(open_dataset_steps(files.path, seed, files.calibration), quiet, logged=False)
    with open_executor(scheduler) as executor:
        from stereoviz.api.tracks import TRACKS_NAME, default_rows, match_dataset_steps

        settings = replace(settings, rows=default_rows(dataset)) if use_default_rows else settings
        job = match_dataset_steps(dataset, folder, scales, settings, executor, rejected=rejected)
        result = run_job(job, quiet)
    found, tracks = result.found, result.found.tracks
    lines = [
        f"Verified {result.verified:,} correspondences "
        f"in {len(found.pairs):,} of {len(dataset.listed):,} image pairs.",
        f"Built {len(tracks):,} tracks, {(tracks.length > 2).sum():,} of them over three or more views; "
        f"dropped {result.dropped:,} that are inconsistent or on an occlusion boundary.",
    ]
    if dataset.camera_from_world is None and len(tracks):
        lines.append("The poses are estimated and chained, so they drift; lengths are in first baselines.")
    summarise(*lines, f"Wrote {folder / TRACKS_NAME}, and the pairs to {folder / 'pairs'}.", quiet=quiet)
