"""Opening a workspace file: finding its images, and putting everything back without computing it again."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from os.path import isfile, normpath
from pathlib import Path
from typing import Any

from stereoviz.errors import InputError
from stereoviz.io.reading import digest_of
from stereoviz.io.results.workspace import Needed, read_archive
from stereoviz.progress import Job, Progress, as_part
from stereoviz.synthetic.demo import DEMO_FILES
from stereoviz.workspace.document import Document, decode_document
from stereoviz.workspace.learning import start_learning, stop_learning
from stereoviz.workspace.learning_state import Learning, is_running
from stereoviz.workspace.matching import MATCH_KINDS, Match, Matching, match_what_is_missing
from stereoviz.workspace.messages import Message, Remedy
from stereoviz.workspace.opening import OPEN, Opened, read_steps, show_opened
from stereoviz.workspace.posing import CHECK, Posing
from stereoviz.workspace.saving import Saved, work_of
from stereoviz.workspace.stored import put_view
from stereoviz.workspace.workspace import Workspace


@dataclass(frozen=True)
class Request:
    """`located` holds the places that the user gave for files, by their paths in the workspace file."""

    path: Path
    is_autosave: bool = False
    located: Mapping[str, Path] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Locating:
    """The file to ask the user for, by its path in the workspace file."""

    request: Request | None = None
    wanted: str = ""


@dataclass(frozen=True, eq=False)
class _Loaded:
    request: Request
    document: Document
    parts: list[Any]
    opened: Opened
    changed: list[Path]
    moved: bool


@dataclass(frozen=True, eq=False)
class _Restoring:
    loaded: _Loaded | None = None


def add_rules(workspace: Workspace) -> None:
    """Add these last: they put back what the other features' rules clear away for a new pair."""
    workspace.when(lambda state: state[_Restoring], _restore)


def open_workspace(workspace: Workspace, path: Path, *, is_autosave: bool = False) -> None:
    _open(workspace, Request(path.absolute(), is_autosave))


def locate(workspace: Workspace, locating: Locating, path: Path) -> None:
    """Try again with a missing file's new place. Other missing files are sought beside it."""
    if request := locating.request:
        _open(workspace, replace(request, located={**request.located, locating.wanted: path}))


def _open(workspace: Workspace, request: Request) -> None:
    def done(outcome: _Loaded | Locating) -> None:
        if isinstance(outcome, _Loaded):
            _show(workspace, outcome)
            return
        expected = _beside(request.path, outcome.wanted)
        owner = "The unsaved work" if request.is_autosave else request.path.name
        text = f"{owner} needs {expected.name}, which is not in {expected.parent}. Find it, or put it back."
        remedy = Remedy(
            f"Find {expected.name}…".replace("&", "&&"), lambda _: workspace.put(replace(outcome))
        )
        workspace.say(Message(OPEN, text, "error", InputError(text), remedy))

    workspace.start(OPEN, "Opening", partial(_load_steps, request), on_done=done)


def _load_steps(request: Request) -> Job[_Loaded | Locating]:
    stage = f"Opening {request.path.name}"
    yield Progress(0.0, stage)
    archive = read_archive(request.path)
    expected = [_beside(request.path, needed.path) for needed in archive.files]
    # A damaged file is refused before the user is sent to look for its images.
    document, parts = decode_document(request.path, archive, expected)
    files, changed = [], []
    for needed, place in zip(archive.files, expected, strict=True):
        found = _find(request, needed)
        if found is None and place != document.inputs.pose:
            yield Progress(1.0, stage, Locating(request, needed.path))
            return
        files.append(found or place)
        if found is None or digest_of(found) != needed.sha256:
            changed.append(files[-1])
    if files != expected:
        document, parts = decode_document(request.path, archive, files)
    inputs = document.inputs
    if inputs.pose in changed:
        # The pose itself is in the document, which can do without its file.
        inputs, changed = replace(inputs, pose=None), [path for path in changed if path != inputs.pose]
    opened = yield from as_part(read_steps(inputs), 0.1, 1.0)
    opened = replace(opened, unpainted=opened.pair)
    if document.swapped:
        opened = opened.with_sides_swapped()
    assert opened.pair is not None
    pair = replace(opened.pair, pose=document.pose.in_use, baseline=document.pose.baseline)
    opened = replace(opened, pair=pair).with_edits(document.edits)
    yield Progress(1.0, stage, _Loaded(request, document, parts, opened, changed, bool(request.located)))


def _beside(workspace_file: Path, relative: str) -> Path:
    return Path(normpath(workspace_file.resolve().parent / relative))


def _find(request: Request, needed: Needed) -> Path | None:
    """A file that is not in its place is taken from a likely one only if its content is the same."""
    expected = request.located.get(needed.path) or _beside(request.path, needed.path)
    if isfile(expected):  # noqa: PTH113 (it is also False for a name that no file can have)
        return expected
    folders = (request.path.parent, DEMO_FILES[0].parent, *(path.parent for path in request.located.values()))
    likely = (folder / expected.name for folder in folders)
    return next((path for path in filter(isfile, likely) if digest_of(path) == needed.sha256), None)


def _show(workspace: Workspace, loaded: _Loaded) -> None:
    document, pose = loaded.document, loaded.document.pose
    workspace.seed = document.seed
    show_opened(workspace, loaded.opened)
    serial = workspace.state[Opened].serial
    workspace.put(Posing(serial, pose.source, pose.support, given=pose.given, given_source=pose.given_source))
    workspace.put(Matching(document.settings, document.dictionary, document.dictionary_name))
    workspace.put(_Restoring(loaded))


def _restore(workspace: Workspace) -> None:
    loaded, opened = workspace.state[_Restoring].loaded, workspace.state[Opened]
    if loaded is None or opened.pair is None:
        return
    workspace.put(_Restoring())
    document, changed, learning = loaded.document, bool(loaded.changed), loaded.document.learning
    results = {
        placement: Match(
            result.pairs,
            opened.pair.with_pose(result.pairs.pose) if result.out_of_date or changed else opened.pair,
            result.dictionary,
            result.complete,
        )
        for placement, result in document.results.items()
    }
    workspace.update(Matching, results=results)
    if changed:
        _tell_of_changes(workspace, loaded.changed)
    else:
        match_what_is_missing(workspace)
        if document.pose.fit == "fits":
            workspace.cancel(CHECK)
            workspace.update(Posing, fit="fits")
    asked_to_learn = is_running(workspace.state)
    stop_learning(workspace)
    runs = tuple(replace(kept, out_of_date=kept.out_of_date or changed) for kept in learning.runs)
    workspace.update(Learning, **vars(replace(learning, runs=runs)))
    if asked_to_learn:
        start_learning(workspace)
    put_view(workspace, loaded.parts)
    request = loaded.request
    if request.is_autosave:
        own = Path(document.saved_as) if document.saved_as else None
        workspace.put(Saved(opened.session, own, None, request.path))
    else:
        work = None if changed or loaded.moved else work_of(workspace.state)
        workspace.put(Saved(opened.session, request.path, work))


def _tell_of_changes(workspace: Workspace, changed: list[Path]) -> None:
    """The old pairs stay on show until the user asks for new ones."""

    def match_again(_: Workspace) -> None:
        workspace.unsay(lambda message: message.topic == OPEN)
        match_what_is_missing(workspace)

    workspace.cancel(*MATCH_KINDS.values())
    names = " and ".join(path.name for path in changed)
    verb = "has" if len(changed) == 1 else "have"
    text = f"{names} {verb} changed since the workspace was saved, so its results are out of date."
    workspace.say(Message(OPEN, text, "warning", remedy=Remedy("Match again", match_again)))
