"""Making a workspace file with no window, for `match -o F.stereoviz`."""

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
from stereoviz.workspace.document import Document, PoseRecord, Result, write_document_steps
from stereoviz.workspace.opening import read_steps
from stereoviz.workspace.posing import given_source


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
    """Both placements are matched, so that the window has nothing left to compute. Gives the chosen one."""
    opened = yield from as_part(read_steps(files), 0.0, 0.1)
    assert opened.pair is not None
    settings = replace(settings, rows=opened.pair.default_rows) if use_default_rows else settings
    pairs = yield from as_part(pose_and_match_steps(opened.pair, dictionary, settings, seed), 0.1, 0.7)
    results, pose = {settings.placement: Result(pairs, dictionary)}, pairs.pose
    other: Placement = "same-centre" if settings.placement == "guided" else "guided"
    with suppress(NoAnswerError):
        job = match_steps(opened.pair.with_pose(pose), dictionary, replace(settings, placement=other))
        results[other] = Result((yield from as_part(job, 0.7, 0.95)), dictionary)
    if isinstance(pose, PoseEstimate):
        record = PoseRecord(pose, files.baseline, f"estimated ({pose.method})", pose.support)
    else:
        source = given_source(files)
        record = PoseRecord(pose, files.baseline, source, given=pose, given_source=source)
    document = Document(files, record, settings, dictionary, Path(name).name, seed, results=results)
    view = {"showing": {"pair_set": "verified" if settings.placement == "guided" else "paper"}}
    yield from as_part(write_document_steps(path, document, view, opened.digests), 0.95, 1.0, "Saving")
    yield Progress(1.0, "Saving", pairs)
