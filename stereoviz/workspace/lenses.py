"""Asking what took a pair of images, until an answer opens them."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from stereoviz.api.inputs import PairFiles
from stereoviz.io.images.optics import PANORAMA, Optics, UnknownLensError
from stereoviz.io.reading import natural_order
from stereoviz.workspace.lens_preview import Preview, preview_steps
from stereoviz.workspace.messages import Message, Messages, Remedy
from stereoviz.workspace.opening import OPEN, Opened, Requested, open_files
from stereoviz.workspace.saving import leave
from stereoviz.workspace.state import State
from stereoviz.workspace.workspace import Activity, Workspace

PREVIEW = "lens-preview"


@dataclass(frozen=True, eq=False)
class LensQuestion:
    """`files` is None while nothing is asked. The preview lags behind the answer in `files.optics`."""

    files: PairFiles | None = None
    preview: Preview | None = None


def add_rules(workspace: Workspace) -> None:
    workspace.when(_refusal, _ask_instead)


def ask_for_lens(workspace: Workspace, files: PairFiles) -> None:
    workspace.put(LensQuestion(files))
    _preview(workspace, guess=not files.optics)


def change_lens(workspace: Workspace) -> None:
    if files := workspace.state[Opened].files:
        ask_for_lens(workspace, files)


def try_optics(workspace: Workspace, optics: Optics) -> None:
    if files := workspace.state[LensQuestion].files:
        workspace.update(LensQuestion, files=replace(files, optics=optics))
        # A drag sends answers faster than previews come; the one under way asks for the latest when it ends.
        if not workspace.state[Activity].task(PREVIEW):
            _preview(workspace)


def try_calibration(workspace: Workspace, paths: list[Path]) -> None:
    """In place of any lens that was described. With no files, the lens is guessed anew."""
    question = workspace.state[LensQuestion]
    if question.files is None:
        return
    ordered = sorted(paths, key=natural_order)
    if len(ordered) == 1 and question.preview and question.preview.panorama is not None:
        ordered.insert(question.preview.panorama, PANORAMA)
    if ordered:
        try_optics(workspace, Optics(tuple(ordered), split=question.files.optics.split))
    else:
        workspace.update(LensQuestion, files=replace(question.files, optics=Optics()))
        _preview(workspace, guess=True)


def answer(workspace: Workspace, accepted: bool) -> None:
    files = workspace.state[LensQuestion].files
    workspace.cancel(PREVIEW)
    workspace.put(LensQuestion())
    if files and accepted:
        leave(workspace, partial(open_files, files=files))


def _refusal(state: State) -> Message | None:
    refusals = (each for each in state[Messages].items if isinstance(each.error, UnknownLensError))
    return next((each for each in refusals if each.topic == OPEN and each.remedy is None), None)


def _ask_instead(workspace: Workspace) -> None:
    """The refusal names options of the command line, which are of no use here."""
    refusal, files = _refusal(workspace.state), workspace.state[Requested].files
    if refusal and files:
        names = " and ".join(path.name for path in dict.fromkeys((files.left, files.right)))
        text = f"{names} cannot be opened until the lens is known."
        remedy = Remedy("Choose the lens…", partial(ask_for_lens, files=files))
        workspace.unsay(lambda message: message is refusal)
        workspace.say(replace(refusal, text=text, level="warning", remedy=remedy))
        ask_for_lens(workspace, files)


def _preview(workspace: Workspace, guess: bool = False) -> None:
    files, earlier = workspace.state[LensQuestion].files, workspace.state[LensQuestion].preview
    assert files is not None

    def show(preview: Preview) -> None:
        untouched = workspace.state[LensQuestion].files is files
        workspace.update(LensQuestion, preview=preview)
        if untouched:
            workspace.update(LensQuestion, files=replace(files, optics=preview.optics))
        else:
            _preview(workspace)

    job = partial(preview_steps, files, earlier.picture if earlier else None, guess)
    workspace.start(PREVIEW, "Previewing the lens", job, on_done=show, quiet=True)
