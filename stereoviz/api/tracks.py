"""Matching every listed pair of a data set, building tracks, and fusing the dense cloud."""

import re
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from stereoviz.api.inputs import FileName, as_path, open_dictionary
from stereoviz.api.pose import pose_problem
from stereoviz.api.reporting import finish_with_warnings
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.errors import NoAnswerError, require_type
from stereoviz.executor import UNFINISHED, ClusterError, Executor, open_executor
from stereoviz.geometry.cameras import Camera
from stereoviz.geometry.pose import Pose
from stereoviz.io.atomic import folder_of_outputs, require_writable, staged_files
from stereoviz.io.outputs import FORMATS, would_replace
from stereoviz.io.reading import open_input
from stereoviz.io.results.cloud import DENSE_NAME, staged_cloud
from stereoviz.io.results.pairs import write_pairs
from stereoviz.io.results.tracks import TRACKS_NAME, Reconstruction, TrackedView, write_tracks
from stereoviz.matching.match import match_steps
from stereoviz.matching.settings import MatchSettings, Placement
from stereoviz.pose.views_at_fault import CONVENTION, fault_warnings
from stereoviz.progress import Progress, as_part
from stereoviz.sphere.dataset import DataSet, ListedPair
from stereoviz.sphere.pair import StereoPair
from stereoviz.tracks.build import build_tracks_steps
from stereoviz.tracks.fuse import fuse_steps
from stereoviz.tracks.register_views import Closure, Edge, register_views
from stereoviz.tracks.tracks import Links

_STAGE = "Matching the image pairs"
# The number of image pairs after which a wrong pose convention is reported, without waiting for the end.
_EARLY_CHECKS = 3
# The drift that draws a warning, in working pixels. Beyond it, rays fit no point as well as a track requires.
_MAX_DRIFT = 1.0

# An image pair, and the file for its correspondences.
_Work: TypeAlias = tuple[ListedPair, Path | None]


@dataclass(frozen=True, eq=False)
class DataSetMatch:
    """`matched` counts image pairs, `verified` correspondences, and `dropped` rejected tracks.

    `closures` measure the drift of estimated poses.
    """

    found: Reconstruction
    matched: int
    verified: int
    dropped: int
    closures: Sequence[Closure] = ()

    def drift_summary(self) -> str:
        """What is known of the error of estimated poses."""
        if not self.closures:
            return "No image pair is left over to check the estimated poses, so their drift is unknown."
        rotation = np.degrees(max(closure.rotation for closure in self.closures))
        distance = max(closure.distance for closure in self.closures)
        count = len(self.closures)
        others = "1 further image pair" if count == 1 else f"{count:,} further image pairs"
        return (
            f"The estimated poses agree with {others} to within {_rounded_up(rotation)}° "
            f"and {_rounded_up(100 * distance)}% of the first baseline."
        )


def _rounded_up(value: float) -> str:
    return f"{max(np.ceil(100 * value), 1) / 100:g}"


@dataclass(frozen=True, eq=False)
class _Matched:
    cameras: tuple[Camera, Camera]
    pose: Pose
    links: Links
    verified: int
    warnings: list[str]
    pose_problem: str | None


def match_dataset_steps(
    dataset: DataSet,
    folder: Path | None,
    dictionary: Dictionary,
    settings: MatchSettings,
    executor: Executor,
    *,
    rejected: bool = False,
    dense: bool = False,
    overwrite: bool = False,
) -> Generator[Progress[DataSetMatch], None, None]:
    """With a `folder`, write a pairs file for each image pair into its pairs/, and then the other files."""
    match_one = partial(_match_one, dictionary, settings, rejected)
    steps = partial(_reconstruct_steps, dataset.for_one_pass(), match_one, settings, dense, executor)
    if folder is None:
        result = yield from steps(None)
    else:
        with folder_of_outputs(folder):
            for name in (TRACKS_NAME, DENSE_NAME) if dense else (TRACKS_NAME,):
                require_writable(folder / name, [dataset.path])
            if dense and not overwrite and _is_foreign_cloud(folder / DENSE_NAME):
                raise would_replace(f"{folder / DENSE_NAME} was saved by another program", "Rename it")
            with (
                staged_files(folder / "pairs", replaces=_is_pairs_file) as staging,
                _keeping_finished(staging, folder / UNFINISHED),
            ):
                result = yield from steps(staging)
            yield Progress(0.95, "Writing the tracks")
            files = {both: folder / "pairs" / staged.name for both, staged in result.found.pairs.items()}
            result = replace(result, found=replace(result.found, pairs=files))
            _write(folder, result.found)
    yield Progress(1.0, _STAGE, result, warning=_unregistered_warning(result.found))


@contextmanager
def _keeping_finished(staging: Path, kept: Path) -> Iterator[None]:
    """If the cluster fails, keep the finished pairs files, apart from any earlier and complete result."""
    try:
        yield
    except ClusterError as error:
        if not (finished := list(staging.glob("[!.]*.json"))):
            raise
        kept.mkdir(exist_ok=True)
        for path in finished:
            path.replace(kept / path.name)
        raise ClusterError(f"{error} The finished image pairs ({len(finished):,}) are in {kept}.") from error


def _write(folder: Path, found: Reconstruction) -> None:
    """An earlier run's cloud is removed with its tracks, as the new ones may have another frame."""
    tracks_file, dense_file = folder / TRACKS_NAME, folder / DENSE_NAME
    stale = found.dense is None and _names_a_cloud(tracks_file) and not _is_foreign_cloud(dense_file)
    with nullcontext() if found.dense is None else staged_cloud(dense_file, found.dense):
        write_tracks(tracks_file, found, None if found.dense is None else dense_file)
    if stale:
        with suppress(OSError):
            dense_file.unlink()


def _names_a_cloud(tracks_file: Path) -> bool:
    if not tracks_file.is_file():
        return False
    with open_input(tracks_file) as file:
        return f'"dense": "{DENSE_NAME}"'.encode() in file.read(256)


def _is_foreign_cloud(path: Path) -> bool:
    """Whether another program wrote the file, as after cleaning up an earlier cloud."""
    return path.is_file() and not FORMATS["ply"].is_written_in(path)


def _is_pairs_file(path: Path) -> bool:
    """Whether an earlier match of a data set wrote this file."""
    named_so = re.fullmatch(r"\d{2,}-\d{2,}\.json", path.name)
    return bool(named_so) and path.is_file() and FORMATS["json"].is_written_in(path)


def _reconstruct_steps(
    dataset: DataSet,
    match_one: Callable[[_Work], _Matched | str],
    settings: MatchSettings,
    dense: bool,
    executor: Executor,
    pairs_folder: Path | None,
) -> Generator[Progress[Any], None, DataSetMatch]:
    listed, count, pitch = dataset.listed, len(dataset.files), np.pi / settings.rows
    matched, tracked = (0.65, 0.68) if dense else (0.9, 0.95)
    digits = max(len(str(count - 1)), 2)
    paths = [pairs_folder and pairs_folder / f"{a:0{digits}}-{b:0{digits}}.json" for a, b in listed]
    checks: dict[tuple[int, int], str | None] = {}
    cameras: dict[int, Camera] = {}
    reported: set[str] = set()
    edges, files, verified = [], {}, 0
    yield Progress(0.0, _STAGE)
    work = ((ListedPair(dataset, n), path) for n, path in enumerate(paths))
    for number, outcome in enumerate(executor.map(match_one, work)):
        both, fraction = listed[number], matched * (number + 1) / len(listed)
        if isinstance(outcome, str):
            yield Progress(fraction, _STAGE, warning=f"The image pair {list(both)} is left out. {outcome}")
            checks[both] = outcome
            continue
        links = replace(outcome.links, views=np.array(both, np.int32)[outcome.links.views])
        edges.append(Edge(*both, outcome.pose, links))
        cameras.update(zip(both, outcome.cameras, strict=True))
        if path := paths[number]:
            files[both] = path
        verified, checks[both] = verified + outcome.verified, outcome.pose_problem
        if len(checks) == _EARLY_CHECKS < len(listed) and dataset.camera_from_world and all(checks.values()):
            early = f"The poses of the first image pairs do not fit. {outcome.pose_problem} {CONVENTION}"
            yield Progress(fraction, _STAGE, warning=early)
        yield Progress(fraction, _STAGE)
        for warning in outcome.warnings:
            if warning not in reported:
                reported.add(warning)
                yield Progress(fraction, _STAGE, warning=warning)
    if not edges:
        raise NoAnswerError(
            f"No image pair of {dataset.path} could be matched. Use photographs of one place."
        )
    if dataset.camera_from_world:
        for warning in fault_warnings([view.image for view in dataset.files], checks):
            yield Progress(matched, _STAGE, warning=warning)
    poses: Sequence[Pose | None] | None = dataset.camera_from_world
    closures: list[Closure] = []
    if poses is None:
        registration = register_views(edges, count, pitch)
        poses, closures = registration.camera_from_world, registration.closures
        yield Progress(matched, _STAGE, warning=_drift_warning(dataset, closures, pitch))
    all_links = Links.concatenate([edge.links for edge in edges])
    tracks, dropped = yield from as_part(build_tracks_steps(all_links, poses, pitch), matched, tracked)
    views = tuple(
        TrackedView(each.image, cameras.get(n), poses[n], each) for n, each in enumerate(dataset.files)
    )
    found = Reconstruction(views, files, tracks, "metres" if dataset.camera_from_world else "baselines")
    if dense:
        fusing = fuse_steps(dataset, edges, poses, found.unit, settings, executor)
        found = replace(found, dense=(yield from as_part(fusing, tracked, 0.95)))
    return DataSetMatch(found, len(edges), verified, dropped, closures)


def match_dataset(
    dataset: DataSet,
    dictionary: Dictionary | FileName | None = None,
    *,
    output: FileName | None = None,
    placement: Placement = MatchSettings.placement,
    rho: float = MatchSettings.rho,
    rows: int | None = None,
    max_parallax_deg: float = MatchSettings.max_parallax_deg,
    rejected: bool = False,
    dense: bool = False,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> Reconstruction:
    """Match every listed image pair of a data set, and join the correspondences into tracks.

    Parameters
    ----------
    dataset : DataSet
        From `open_dataset`. Missing poses are estimated, and the views registered in one frame.
    dictionary : Dictionary, path or {"default", "paper", "log-spaced"}, optional
        The atoms' scales; by default `Dictionary.default`.
    output : path, optional
        A folder for ``tracks.json``, for each image pair's file in ``pairs/``, and for any ``dense.ply``. By
        default nothing is written.
    placement, rho, rows, max_parallax_deg
        As in `match`. One resolution serves all image pairs.
    rejected : bool, default False
        Whether the pairs files hold the outliers too. Tracks never do.
    dense : bool, default False
        Whether to also fuse a depth map of each view into the reconstruction's ``dense`` cloud.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers share this machine's files.
    overwrite : bool, default False
        Whether to replace a ``dense.ply`` that another program saved.

    Returns
    -------
    Reconstruction
        ``tracks.point`` has shape (n, 3), in the world frame and in ``unit``.

    Raises
    ------
    NoAnswerError
        If no image pair can be matched. A single one that cannot is left out with a warning.

    Examples
    --------
    >>> reconstruction = sv.match_dataset(sv.open_dataset("room"), output="matched", rows=96)
    >>> reconstruction.tracks.point.shape[1], reconstruction.pairs[0, 1].name
    (3, '00-01.json')
    """
    require_type("dataset", dataset, DataSet, "a DataSet from open_dataset")
    settings = MatchSettings(
        placement, rho, default_rows(dataset) if rows is None else rows, max_parallax_deg
    )
    folder, scales = None if output is None else as_path("output", output), open_dictionary(dictionary)
    with open_executor(scheduler) as executor:
        job = match_dataset_steps(
            dataset, folder, scales, settings, executor, rejected=rejected, dense=dense, overwrite=overwrite
        )
        with closing(job):
            return finish_with_warnings(job).found


def default_rows(dataset: DataSet) -> int:
    """One resolution serves all pairs, so that their tracks can be joined."""
    for left, right in dataset.listed:
        with suppress(NoAnswerError):
            return StereoPair(dataset.views[left], dataset.views[right]).default_rows
    return MatchSettings.rows


def _match_one(
    dictionary: Dictionary, settings: MatchSettings, rejected: bool, work: _Work
) -> _Matched | str:
    """The pair's file is written where it is matched. A pair that has no answer gives the reason."""
    listed, path = work
    try:
        pair = listed.load()
        problem = pose_problem(pair)
        *_, last = match_steps(pair, dictionary, settings, snapshots=False)
    except NoAnswerError as error:
        return str(error)
    pairs, warnings = last.value, []
    assert pairs is not None
    if path is not None:
        write_pairs(path, (pairs if rejected else pairs[pairs.verified]).located_in(pair))
    if not problem and not pairs.verified.any():
        warnings.append(f"No correspondence of {pair.names} could be verified. Check their poses and masks.")
    cameras = (pair.left.camera, pair.right.camera)
    warnings += [*pair.left.warnings, *pair.right.warnings]
    return _Matched(
        cameras,
        pairs.pose,
        Links.of(pair, pairs),
        int(pairs.verified.sum()),
        warnings,
        problem or last.warning,
    )


def _drift_warning(dataset: DataSet, closures: Sequence[Closure], pitch: float) -> str | None:
    worst = max(closures, key=lambda closure: closure.rotation, default=None)
    if worst is None or worst.rotation <= _MAX_DRIFT * pitch:
        return None
    left, right = (dataset.files[view].image.name for view in worst.views)
    return (
        f"The estimated poses have drifted: {left} and {right} are {np.degrees(worst.rotation):.2f}° from "
        "what their own image pair shows, so tracks break there and surfaces may be doubled. "
        "Leave out blurred views, match a shorter walk, or give the poses."
    )


def _unregistered_warning(found: Reconstruction) -> str | None:
    names = [view.image.name for view in found.views if view.camera_from_world is None]
    if len(names) == len(found.views):
        return "The views have no common frame, so there are no tracks: no image pair shows enough depth."
    if not names:
        return None
    listing = ", ".join(names[:5]) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")
    return f"No common frame joins these views to the others, so they are in no track: {listing}."
