"""Asking the user for the lens of images that are not panoramas."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from stereoviz.api.inputs import PairFiles
from stereoviz.io.images.optics import PANORAMA, Optics, UnknownLensError
from stereoviz.io.reading import natural_order
from stereoviz.workspace.core.messages import Message, MessageButton, Messages
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Activity, Workspace
from stereoviz.workspace.document.saving import confirm_and_open
from stereoviz.workspace.inputs.images import OPEN, Inputs, RequestedFiles
from stereoviz.workspace.inputs.lens_preview import LensPreview, preview_steps

PREVIEW = "lens-preview"


@dataclass(frozen=True, eq=False)
class LensPrompt:
    """`files` is None while nothing is asked.

    The preview lags behind the current choice in `files.optics`.
    """

    files: PairFiles | None = None
    preview: LensPreview | None = None


def ask_for_lens(workspace: Workspace, files: PairFiles) -> None:
    workspace.put(LensPrompt(files))
    _preview(workspace, guess=not files.optics)


def change_lens(workspace: Workspace) -> None:
    if files := workspace.state[Inputs].files:
        ask_for_lens(workspace, files)


def try_optics(workspace: Workspace, optics: Optics) -> None:
    if files := workspace.state[LensPrompt].files:
        workspace.update(LensPrompt, files=replace(files, optics=optics))
        # A drag changes the lens faster than previews finish. The running one requests the latest when it
        # ends.
        if not workspace.state[Activity].task(PREVIEW):
            _preview(workspace)


def try_calibration(workspace: Workspace, paths: list[Path]) -> None:
    """Use calibration files instead of a described lens. With no files, the lens is guessed again."""
    prompt = workspace.state[LensPrompt]
    if prompt.files is None:
        return
    ordered = sorted(paths, key=natural_order)
    if len(ordered) == 1 and prompt.preview and prompt.preview.panorama is not None:
        ordered.insert(prompt.preview.panorama, PANORAMA)
    if ordered:
        try_optics(workspace, Optics(tuple(ordered), split=prompt.files.optics.split))
    else:
        workspace.update(LensPrompt, files=replace(prompt.files, optics=Optics()))
        _preview(workspace, guess=True)


def close_lens_prompt(workspace: Workspace, accepted: bool) -> None:
    files = workspace.state[LensPrompt].files
    workspace.cancel(PREVIEW)
    workspace.put(LensPrompt())
    if files and accepted:
        confirm_and_open(workspace, files)


def unknown_lens_error(state: State) -> Message | None:
    refusals = (each for each in state[Messages].items if isinstance(each.error, UnknownLensError))
    return next((each for each in refusals if each.topic == OPEN and each.button is None), None)


def ask_if_lens_unknown(workspace: Workspace) -> None:
    """Replace the error message, which names command-line options, with the lens dialog."""
    refusal, files = unknown_lens_error(workspace.state), workspace.state[RequestedFiles].files
    if refusal and files:
        names = " and ".join(path.name for path in dict.fromkeys((files.left, files.right)))
        text = f"{names} cannot be opened until the lens is known."
        button = MessageButton("Choose the lens…", partial(ask_for_lens, files=files))
        workspace.dismiss(lambda message: message is refusal)
        workspace.post(replace(refusal, text=text, level="warning", button=button))
        ask_for_lens(workspace, files)


def _preview(workspace: Workspace, guess: bool = False) -> None:
    files, earlier = workspace.state[LensPrompt].files, workspace.state[LensPrompt].preview
    assert files is not None

    def show(preview: LensPreview) -> None:
        untouched = workspace.state[LensPrompt].files is files
        workspace.update(LensPrompt, preview=preview)
        if untouched:
            workspace.update(LensPrompt, files=replace(files, optics=preview.optics))
        else:
            _preview(workspace)

    job = partial(preview_steps, files, earlier.picture if earlier else None, guess)
    workspace.start(PREVIEW, "Previewing the lens", job, on_done=show, quiet=True)
