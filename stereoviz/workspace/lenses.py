"""Asking what took a pair of images, with a preview of the sphere that each answer gives."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import cv2

from stereoviz.api.opening import PairFiles, calibration_steps
from stereoviz.errors import InputError
from stereoviz.formats.frame import Frame
from stereoviz.formats.image_file import Picture, read_picture
from stereoviz.formats.optics import SPLITS, LensKind, Optics, UnknownLensError
from stereoviz.formats.panorama import view_steps
from stereoviz.progress import Job, Progress
from stereoviz.records import Array
from stereoviz.sphere.image_circle import Ring, find_ring, looks_unstitched
from stereoviz.sphere.mapping import turned
from stereoviz.workspace.messages import Message, Messages, Remedy
from stereoviz.workspace.opening import OPEN, Opened, Requested, open_files
from stereoviz.workspace.saving import leave
from stereoviz.workspace.state import State
from stereoviz.workspace.workspace import Activity, Workspace

PREVIEW = "lens-preview"
USUAL_FOV_DEG: dict[LensKind | None, float] = {
    "panorama": 360,
    "fisheye": 180,
    "dual-fisheye": 190,
    "mirror": 220,
    "pinhole": 70,
}
_PREVIEW_SIDE = 640
_PREVIEW_ROWS = 256


@dataclass(frozen=True, eq=False)
class Preview:
    """What `optics` make of the left image: a panorama in RGB, or else a `problem`.

    `ring` is the image circle in force, and `remark` holds any notices and warnings.
    """

    picture: Picture | None
    optics: Optics
    ring: Ring | None = None
    sphere: Array | None = None
    problem: str = ""
    remark: str = ""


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
        text = f"{files.left.name} and {files.right.name} cannot be opened until their lens is known."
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

    job = partial(_preview_steps, files, earlier.picture if earlier else None, guess)
    workspace.start(PREVIEW, "Previewing the lens", job, on_done=show, quiet=True)


def _preview_steps(files: PairFiles, picture: Picture | None, guess: bool) -> Job[Preview]:
    preview = Preview(picture, files.optics)
    try:
        picture = picture or _small_picture(files.left)
        frame = Frame(picture.colour, None, picture.width, picture.height)
        optics = _guess(frame) if guess else files.optics
        preview = Preview(picture, optics)
        half = frame.half("side-by-side" if optics.lens == "dual-fisheye" else optics.split, 0)
        preview = replace(preview, ring=optics.ring(half.ring()))
        cameras, _ = yield from calibration_steps(replace(files, optics=optics))
        records = list(view_steps(files.left, picture, None, cameras[0], optics, most_rows=_PREVIEW_ROWS))
        view = records[-1].value
        assert view is not None
        remark = " ".join(text for record in records if (text := record.notice or record.warning))
        preview = replace(preview, sphere=turned(view.image, view.upright, _PREVIEW_ROWS), remark=remark)
    except InputError as error:
        plain = isinstance(error, UnknownLensError) and not preview.optics.calibration
        preview = replace(
            preview, problem="This is no 2:1 panorama. Choose its lens." if plain else str(error)
        )
    yield Progress(1.0, "Previewing the lens", preview)


def _small_picture(path: Path) -> Picture:
    picture = read_picture(path)
    shrink = min(_PREVIEW_SIDE / max(picture.colour.shape), 1)
    size = [max(round(side * shrink), 1) for side in picture.colour.shape[1::-1]]
    return replace(
        picture, colour=cv2.resize(picture.colour, size, interpolation=cv2.INTER_AREA), opaque=None
    )


def _guess(frame: Frame) -> Optics:
    """A first answer for the user to confirm."""
    if frame.is_two_to_one and not looks_unstitched(frame.colour):
        return Optics()
    split = None if frame.is_two_to_one else next((each for each in SPLITS if frame.looks_split(each)), None)
    half = frame.half(split, 0)
    lens: LensKind = "panorama" if half.width > 2 * half.height else "pinhole"
    if half.is_two_to_one:
        if split:
            return Optics(split=split)
        lens = "dual-fisheye"
    elif ring := find_ring(half.colour):
        lens = "mirror" if ring.inner else "fisheye"
    elif half.width == half.height:
        lens = "fisheye"
    return Optics(lens=lens, fov_deg=USUAL_FOV_DEG[lens], split=split)
