"""Matching every listed pair of a data set, and building tracks."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from stereoviz.api.pose import dataset_pose_warnings
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.errors import NoAnswerError
from stereoviz.executor import Executor
from stereoviz.geometry.cameras import Camera
from stereoviz.geometry.pose import Pose
from stereoviz.io.atomic import folder_of_outputs, require_writable, staged_files
from stereoviz.io.results.pairs import write_pairs
from stereoviz.io.results.tracks import Reconstruction, TrackedView, write_tracks
from stereoviz.matching.match import match_steps
from stereoviz.matching.settings import MatchSettings
from stereoviz.progress import Job, Progress, as_part, finish
from stereoviz.sphere.dataset import DataSet, ListedPair
from stereoviz.sphere.pair import StereoPair
from stereoviz.tracks.build import build_tracks_steps
from stereoviz.tracks.register_views import Edge, register_views
from stereoviz.tracks.tracks import Links

TRACKS_NAME = "tracks.json"

_STAGE = "Matching the image pairs"
# Given poses are checked against the images in so many pairs. A wrong convention shows in any.
_CHECKED_PAIRS = 3


@dataclass(frozen=True, eq=False)
class DataSetMatch:
    """`verified` counts correspondences, and `dropped` the tracks that were rejected."""

    found: Reconstruction
    verified: int
    dropped: int


@dataclass(frozen=True, eq=False)
class _Matched:
    cameras: tuple[Camera, Camera]
    pose: Pose
    links: Links
    verified: int
    warnings: list[str]


def match_dataset_steps(
    dataset: DataSet,
    folder: Path | None,
    dictionary: Dictionary,
    settings: MatchSettings,
    executor: Executor,
    *,
    rejected: bool = False,
) -> Job[DataSetMatch]:
    """Write a pairs file for each listed pair into `folder`/pairs, and then `folder`/tracks.json."""
    listed, count, pitch = dataset.listed, len(dataset.files), np.pi / settings.rows
    digits = max(len(str(count - 1)), 2)
    names = [f"{left:0{digits}}-{right:0{digits}}.json" for left, right in listed]
    checked = set(np.linspace(0, len(listed) - 1, _CHECKED_PAIRS).round().tolist())
    cameras: dict[int, Camera] = {}
    reported: set[str] = set()
    edges, files, verified = [], {}, 0
    with folder_of_outputs(folder):
        require_writable(folder / TRACKS_NAME, [dataset.path])
        with staged_files(folder / "pairs") as staging:
            yield Progress(0.0, _STAGE)
            work = ((ListedPair(dataset, n), staging / name, n in checked) for n, name in enumerate(names))
            outcomes = executor.map(partial(_match_one, dictionary, settings, rejected), work)
            for number, outcome in enumerate(outcomes):
                both, fraction = listed[number], 0.9 * (number + 1) / len(listed)
                if isinstance(outcome, str):
                    yield Progress(
                        fraction, _STAGE, warning=f"The image pair {list(both)} is left out. {outcome}"
                    )
                    continue
                links = replace(outcome.links, views=np.array(both, np.int32)[outcome.links.views])
                edges.append(Edge(*both, outcome.pose, links))
                cameras.update(zip(both, outcome.cameras, strict=True))
                files[both] = folder / "pairs" / names[number]
                verified += outcome.verified
                yield Progress(fraction, _STAGE)
                for warning in outcome.warnings:
                    if warning not in reported:
                        reported.add(warning)
                        yield Progress(fraction, _STAGE, warning=warning)
            if not edges:
                raise NoAnswerError(
                    f"No image pair of {dataset.path} could be matched. Use photographs of one place."
                )
            poses = dataset.camera_from_world or register_views(edges, count, pitch)
            all_links = Links.concatenate([edge.links for edge in edges])
            tracks, dropped = yield from as_part(build_tracks_steps(all_links, poses, pitch), 0.9, 0.95)
            yield Progress(0.95, "Writing the tracks")
        views = (TrackedView(each.image, cameras.get(n), poses[n]) for n, each in enumerate(dataset.files))
        found = Reconstruction(
            tuple(views), files, tracks, "metres" if dataset.camera_from_world else "baselines"
        )
        write_tracks(folder / TRACKS_NAME, found)
    yield Progress(1.0, _STAGE, DataSetMatch(found, verified, dropped), warning=_unregistered_warning(found))


def default_rows(dataset: DataSet) -> int:
    """One resolution serves all pairs, so that their tracks can be joined."""
    for left, right in dataset.listed:
        with suppress(NoAnswerError):
            return StereoPair(dataset.views[left], dataset.views[right]).default_rows
    return MatchSettings.rows


def _match_one(
    dictionary: Dictionary, settings: MatchSettings, rejected: bool, work: tuple[ListedPair, Path, bool]
) -> _Matched | str:
    """The pair's file is written where it is matched. A pair that has no answer gives the reason."""
    listed, path, check = work
    try:
        pair = listed.load()
        warnings = dataset_pose_warnings(pair) if check else []
        pairs = finish(match_steps(pair, dictionary, settings))
    except NoAnswerError as error:
        return str(error)
    write_pairs(path, pair, pairs if rejected else pairs[pairs.verified])
    if not warnings and not pairs.verified.any():
        warnings.append(f"No correspondence of {pair.names} could be verified. Check their poses and masks.")
    cameras = (pair.left.camera, pair.right.camera)
    warnings += [*pair.left.warnings, *pair.right.warnings]
    return _Matched(cameras, pairs.pose, Links.of(pair, pairs), int(pairs.verified.sum()), warnings)


def _unregistered_warning(found: Reconstruction) -> str | None:
    names = [view.image.name for view in found.views if view.camera_from_world is None]
    if len(names) == len(found.views):
        return "The views have no common frame, so there are no tracks: no image pair shows enough depth."
    if not names:
        return None
    listing = ", ".join(names[:5]) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")
    return f"No common frame joins these views to the others, so they are in no track: {listing}."
