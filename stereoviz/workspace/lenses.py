"""Asking what took a pair of images, with a preview of the sphere that each answer gives."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from stereoviz.api.opening import PairFiles, calibration_steps, lone_panorama
from stereoviz.errors import InputError
from stereoviz.formats.frame import Frame
from stereoviz.formats.image_file import Picture, read_picture
from stereoviz.formats.optics import PANORAMA, SPLITS, LensKind, Optics, UnknownLensError
from stereoviz.formats.panorama import view_steps
from stereoviz.formats.reading import natural_order
from stereoviz.progress import Job, Progress, finish
from stereoviz.records import Array
from stereoviz.sphere.image_circle import Ring, find_ring, looks_unstitched
from stereoviz.sphere.mapping import turned
from stereoviz.sphere.pair import View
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
_MOST_ZOOM = 8
_MARGIN = 0.01


@dataclass(frozen=True, eq=False)
class Preview:
    """What `optics` make of one image: the seen part of a panorama in RGB, or else a `problem`.

    `ring` is the image circle in force, and `remark` holds any notices and warnings. `panorama` is the side,
    0 or 1, that alone is 2:1 and needs no lens. The image is the left one, unless that is it.
    """

    picture: Picture | None
    optics: Optics
    ring: Ring | None = None
    sphere: Array | None = None
    problem: str = ""
    remark: str = ""
    panorama: int | None = None

    @property
    def side(self) -> int:
        return int(self.panorama == 0)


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

    job = partial(_preview_steps, files, earlier.picture if earlier else None, guess)
    workspace.start(PREVIEW, "Previewing the lens", job, on_done=show, quiet=True)


def _preview_steps(files: PairFiles, picture: Picture | None, guess: bool) -> Job[Preview]:
    preview = Preview(picture, files.optics)
    try:
        preview = replace(preview, panorama=lone_panorama(files))
        path = (files.left, files.right)[preview.side]
        picture = picture or _small_picture(path)
        frame = Frame(picture.colour, None, picture.width, picture.height)
        optics = _guess(frame) if guess else files.optics
        preview = replace(preview, picture=picture, optics=optics)
        half = frame.half("side-by-side" if optics.lens == "dual-fisheye" else optics.split, 0)
        preview = replace(preview, ring=optics.ring(half.ring()))
        cameras, _ = yield from calibration_steps(replace(files, optics=optics))
        steps = partial(view_steps, path, picture, None, cameras[preview.side], optics)
        records = list(steps(most_rows=_PREVIEW_ROWS))
        view = records[-1].value
        assert view is not None
        remark = " ".join(text for record in records if (text := record.notice or record.warning))
        preview = replace(preview, sphere=_seen_part(view, steps), remark=remark)
    except InputError as error:
        plain = isinstance(error, UnknownLensError) and not preview.optics.calibration
        preview = replace(
            preview, problem="This is no 2:1 panorama. Choose its lens." if plain else str(error)
        )
    yield Progress(1.0, "Previewing the lens", preview)


def _seen_part(view: View, steps: Callable[..., Job[View]]) -> Array:
    """A narrow lens would be a speck on the whole panorama, so its part is mapped again, larger."""
    outline = view.image.outline
    seen = [np.flatnonzero(outline.max(axis=axis)) / outline.shape[1 - axis] for axis in (1, 0)]
    spans = [(max(each[0] - _MARGIN, 0), min(each[-1] + 2 * _MARGIN, 1)) for each in seen]
    zoom = min(round(1 / max(end - start for start, end in spans)), _MOST_ZOOM)
    if zoom < 2 or view.upright is not None:
        return turned(view.image, view.upright, _PREVIEW_ROWS)
    image = finish(steps(most_rows=zoom * _PREVIEW_ROWS)).image
    box = tuple(
        slice(int(start * count), int(end * count))
        for (start, end), count in zip(spans, image.colour.shape, strict=False)
    )
    part = image.colour[box]
    return part if image.valid is None else np.where(image.valid[box][..., None], part, part // 4)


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
