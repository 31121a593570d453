"""Loading a workspace file: finding its images, and restoring the state without computing it again."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from os.path import isfile, normpath
from pathlib import Path

from stereoviz.errors import InputError
from stereoviz.io.reading import digest_of
from stereoviz.io.results.workspace import InputFile, read_archive
from stereoviz.progress import Job, Progress, as_part
from stereoviz.synthetic.demo import DEMO_FILES
from stereoviz.workspace.core.feature import Installed
from stereoviz.workspace.core.messages import Message, MessageButton
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.document.file import Document, decode_document
from stereoviz.workspace.document.saving import SavedFile, revision_of
from stereoviz.workspace.inputs.images import OPEN, Inputs, as_new_document, read_steps, switch_images
from stereoviz.workspace.matching.state import start_matching


@dataclass(frozen=True)
class LoadRequest:
    """`located` holds the new paths that the user gave for missing files, by their paths in the workspace
    file.
    """

    path: Path
    is_autosave: bool = False
    located: Mapping[str, Path] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class MissingFile:
    """The file to ask the user for, by its path in the workspace file."""

    request: LoadRequest | None = None
    wanted: str = ""


@dataclass(frozen=True, eq=False)
class _Loaded:
    """`changed` are the input files whose content differs from when the workspace was saved."""

    request: LoadRequest
    document: Document
    inputs: Inputs
    changed: list[Path]


def open_workspace(workspace: Workspace, path: Path, *, is_autosave: bool = False) -> None:
    _open(workspace, LoadRequest(path.absolute(), is_autosave))


def locate(workspace: Workspace, missing: MissingFile, path: Path) -> None:
    """Try again with the new path of a missing file.

    Other missing files are looked for in the same folder.
    """
    if request := missing.request:
        _open(workspace, replace(request, located={**request.located, missing.wanted: path}))


def _open(workspace: Workspace, request: LoadRequest) -> None:
    def done(outcome: _Loaded | MissingFile) -> None:
        if isinstance(outcome, _Loaded):
            _show(workspace, outcome)
            return
        expected = _beside(request.path, outcome.wanted)
        owner = "The unsaved work" if request.is_autosave else request.path.name
        text = f"{owner} needs {expected.name}, which is not in {expected.parent}. Find it, or put it back."
        button = MessageButton(
            f"Find {expected.name}…".replace("&", "&&"), lambda _: workspace.put(replace(outcome))
        )
        workspace.post(Message(OPEN, text, "error", InputError(text), button))

    workspace.start(OPEN, "Opening", partial(_load_steps, request, workspace.state[Installed]), on_done=done)


def _load_steps(request: LoadRequest, installed: Installed) -> Job[_Loaded | MissingFile]:
    stage = f"Opening {request.path.name}"
    yield Progress(0.0, stage)
    archive = read_archive(request.path)
    expected = [_beside(request.path, needed.path) for needed in archive.files]
    # A damaged file is refused before the user is asked to find its images.
    document = decode_document(request.path, archive, expected, installed)
    paths, changed = [], []
    for needed, expected_path in zip(archive.files, expected, strict=True):
        found = _find(request, needed)
        if found is None and expected_path != document.header.inputs.pose:
            yield Progress(1.0, stage, MissingFile(request, needed.path))
            return
        paths.append(found or expected_path)
        if found is None or digest_of(found) != needed.sha256:
            changed.append(paths[-1])
    if paths != expected:
        document = decode_document(request.path, archive, paths, installed)
    files = document.header.inputs
    if files.pose in changed:
        # The document holds the pose itself, so it can do without the pose file.
        files, changed = replace(files, pose=None), [path for path in changed if path != files.pose]
    inputs = yield from as_part(read_steps(files), 0.1, 1.0)
    inputs = replace(inputs, unpainted=inputs.image_pair)
    if document.header.swapped:
        inputs = inputs.with_sides_swapped()
    for part, record in document.records.items():
        inputs = part.restore_inputs(record, inputs)
    yield Progress(1.0, stage, _Loaded(request, document, inputs, changed))


def _beside(workspace_file: Path, relative: str) -> Path:
    return Path(normpath(workspace_file.resolve().parent / relative))


def _find(request: LoadRequest, needed: InputFile) -> Path | None:
    """A file that is not at its stored path is taken from a likely folder only if its content is the same."""
    expected = request.located.get(needed.path) or _beside(request.path, needed.path)
    if isfile(expected):  # noqa: PTH113 (it is also False for a name that no file can have)
        return expected
    folders = (request.path.parent, DEMO_FILES[0].parent, *(path.parent for path in request.located.values()))
    likely = (folder / expected.name for folder in folders)
    return next((path for path in filter(isfile, likely) if digest_of(path) == needed.sha256), None)


def _show(workspace: Workspace, loaded: _Loaded) -> None:
    """Collect every feature's parts, and then switch to them in one transition."""
    document, inputs = loaded.document, as_new_document(workspace.state, loaded.inputs)
    state, parts = workspace.state.with_parts(inputs), list(document.view)
    for part, record in document.records.items():
        parts += part.load(record, state, bool(loaded.changed))
    workspace.seed = document.header.seed
    switch_images(workspace, inputs, *parts, _saved_file(loaded, state.with_parts(*parts)))
    if loaded.changed:
        _warn_of_changes(workspace, loaded.changed)


def _saved_file(loaded: _Loaded, state: State) -> SavedFile:
    request, document_id = loaded.request, state[Inputs].document_id
    if request.is_autosave:
        saved_as = loaded.document.header.saved_as
        return SavedFile(document_id, Path(saved_as) if saved_as else None, recovered=request.path)
    needs_saving = loaded.changed or request.located
    return SavedFile(document_id, request.path, None if needs_saving else revision_of(state))


def _warn_of_changes(workspace: Workspace, changed: list[Path]) -> None:
    """The old correspondences stay displayed until the user asks for new ones."""

    def match_again(_: Workspace) -> None:
        workspace.dismiss(lambda message: message.topic == OPEN)
        start_matching(workspace)

    names = " and ".join(path.name for path in changed)
    verb = "has" if len(changed) == 1 else "have"
    text = f"{names} {verb} changed since the workspace was saved, so its results are out of date."
    workspace.post(Message(OPEN, text, "warning", button=MessageButton("Match again", match_again)))
