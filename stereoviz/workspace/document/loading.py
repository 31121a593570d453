"""Loading a workspace file: finding its images, and restoring the state without computing it again."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from os.path import isfile, normpath
from pathlib import Path
from typing import Any

from stereoviz.errors import InputError
from stereoviz.io.reading import digest_of
from stereoviz.io.results.workspace import InputFile, read_archive
from stereoviz.progress import Job, Progress, as_part
from stereoviz.synthetic.demo import DEMO_FILES
from stereoviz.workspace.core.feature import DocumentPart, Installed
from stereoviz.workspace.core.messages import Message, MessageButton
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.document.file import Document, decode_document
from stereoviz.workspace.document.saving import SavedFile, revision_of
from stereoviz.workspace.inputs.images import OPEN, Inputs, as_new_document, read_steps, switch_images
from stereoviz.workspace.matching.state import start_matching
from stereoviz.workspace.pose.state import has_stale_estimate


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
    """`changed` are the input files whose content differs from when the workspace was saved.

    `parts` are those of the state that features have read from other files.
    """

    request: LoadRequest
    document: Document
    inputs: Inputs
    changed: list[Path]
    parts: list[object]
    fingerprint: str


def open_workspace(workspace: Workspace, path: Path, *, is_autosave: bool = False) -> None:
    _open(workspace, LoadRequest(path.absolute(), is_autosave))


def reload_images(workspace: Workspace) -> None:
    """Read the open files again after they have changed, and keep the work on them."""
    files = workspace.state[Inputs].files
    assert files is not None

    def done(read: Inputs) -> None:
        state, before = workspace.state, workspace.state[Inputs]
        records = {part: part.save(state) for part in state[Installed].document_parts}
        changed = [path for path, digest in read.digests.items() if digest != before.digests.get(path)]
        inputs = replace(
            _restored(read, before.swapped, records),
            images_id=before.images_id + 1,
            document_id=before.document_id,
        )
        switch_images(workspace, inputs, *_loaded_parts(records, state.with_parts(inputs), changed))
        _warn_of_changes(workspace, changed, "it was opened")

    workspace.start(OPEN, "Opening", partial(read_steps, files), on_done=done)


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
    read = yield from as_part(read_steps(files), 0.1, 0.9)
    inputs, parts = _restored(read, document.header.swapped, document.records), list[object]()
    for part, record in document.records.items():
        if part.read_steps:
            parts += yield from as_part(part.read_steps(record, inputs, document.header.seed), 0.9, 1.0)
    yield Progress(1.0, stage, _Loaded(request, document, inputs, changed, parts, archive.fingerprint))


def _restored(read: Inputs, swapped: bool, records: Mapping[DocumentPart[Any], Any]) -> Inputs:
    inputs = replace(read, unpainted=read.image_pair)
    if swapped:
        inputs = inputs.with_sides_swapped()
    for part, record in records.items():
        inputs = part.restore_inputs(record, inputs)
    return inputs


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
    state = workspace.state.with_parts(inputs, *loaded.parts)
    parts = [*document.view, *loaded.parts, *_loaded_parts(document.records, state, loaded.changed)]
    workspace.seed = document.header.seed
    switch_images(workspace, inputs, *parts, _saved_file(loaded, state.with_parts(*parts)))
    _warn_of_changes(workspace, loaded.changed, "the workspace was saved")


def _loaded_parts(
    records: Mapping[DocumentPart[Any], Any], state: State, changed: list[Path]
) -> list[object]:
    return [each for part, record in records.items() for each in part.load(record, state, bool(changed))]


def _saved_file(loaded: _Loaded, state: State) -> SavedFile:
    request, header, document_id = loaded.request, loaded.document.header, state[Inputs].document_id
    if request.is_autosave:
        path = Path(header.saved_as) if header.saved_as else None
        return SavedFile(document_id, path, None, request.path, list(header.saved_fingerprints))
    revision = None if loaded.changed or request.located else revision_of(state)
    return SavedFile(document_id, request.path, revision, fingerprints=[loaded.fingerprint])


def _warn_of_changes(workspace: Workspace, changed: list[Path], since: str) -> None:
    """With a given pose, the old correspondences stay displayed until the user asks for new ones."""

    def match_again(_: Workspace) -> None:
        workspace.dismiss(lambda message: message.topic == OPEN)
        start_matching(workspace)

    if not changed:
        return
    names = " and ".join(path.name for path in changed)
    text = f"{names} {'has' if len(changed) == 1 else 'have'} changed since {since}"
    if has_stale_estimate(workspace.state):
        workspace.post(
            Message(OPEN, f"{text}, so the pose is estimated again, and matching follows.", "warning")
        )
    else:
        button = MessageButton("Match again", match_again)
        workspace.post(Message(OPEN, f"{text}, so the results are out of date.", "warning", button=button))
