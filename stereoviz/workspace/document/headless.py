"""Writes a workspace file without a window, for `match -o F.stereoviz`."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from stereoviz.api.inputs import PairFiles
from stereoviz.api.matching import pose_and_match_steps
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.errors import NoAnswerError
from stereoviz.matching.match import match_steps
from stereoviz.matching.pairs import Pairs
from stereoviz.matching.settings import MatchSettings, Placement
from stereoviz.pose.result import PoseEstimate
from stereoviz.progress import Job, Progress, as_part
from stereoviz.workspace.core.feature import Installed
from stereoviz.workspace.core.state import State
from stereoviz.workspace.document.file import content_of, write_content_steps
from stereoviz.workspace.features import FEATURES
from stereoviz.workspace.inputs.images import read_steps
from stereoviz.workspace.matching.state import MatchingState, MatchResult
from stereoviz.workspace.pose.state import PoseState, given_source


def match_into_workspace_steps(
    path: Path,
    files: PairFiles,
    dictionary: Dictionary,
    name: str,
    settings: MatchSettings,
    seed: int,
    *,
    use_default_rows: bool = False,
) -> Job[Pairs]:
    """Match with both placements, so that the window has nothing to compute, and yield the chosen one."""
    inputs = yield from as_part(read_steps(files), 0.0, 0.1)
    assert inputs.image_pair is not None
    settings = replace(settings, rows=inputs.image_pair.default_rows) if use_default_rows else settings
    chosen = yield from as_part(pose_and_match_steps(inputs.image_pair, dictionary, settings, seed), 0.1, 0.7)
    pose, image_pair = chosen.pose, inputs.image_pair.with_pose(chosen.pose)
    results = {settings.placement: MatchResult(chosen, image_pair, dictionary, complete=True)}
    other: Placement = "same-centre" if settings.placement == "guided" else "guided"
    with suppress(NoAnswerError):
        job = match_steps(image_pair, dictionary, replace(settings, placement=other))
        results[other] = MatchResult(
            (yield from as_part(job, 0.7, 0.95)), image_pair, dictionary, complete=True
        )
    if isinstance(pose, PoseEstimate):
        pose_state = PoseState(f"estimated ({pose.method})", pose.support)
    else:
        pose_state = PoseState(given_source(files), given=pose, given_source=given_source(files))
    state = State().with_parts(
        Installed(FEATURES),
        replace(inputs, image_pair=image_pair),
        pose_state,
        MatchingState(settings, dictionary, Path(name).name, results),
    )
    view = {"showing": {"pair_set": "verified" if settings.placement == "guided" else "paper"}}
    content = content_of(state, seed) | {"view": view}
    yield from as_part(write_content_steps(path, content, inputs.digests), 0.95, 1.0, "Saving")
    yield Progress(1.0, "Saving", chosen)
