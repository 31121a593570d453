"""Previews an image on the sphere through a described lens, and guesses that lens."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from stereoviz.api.inputs import PairFiles, lone_panorama
from stereoviz.errors import InputError
from stereoviz.io.calibration.pair import calibration_steps
from stereoviz.io.images.exif_lens import ExifLens
from stereoviz.io.images.frame import Frame
from stereoviz.io.images.optics import SPLITS, LensKind, Optics, UnknownLensError
from stereoviz.io.images.photograph import DecodedImage, read_image
from stereoviz.io.images.view import view_steps
from stereoviz.progress import Job, Progress, finish
from stereoviz.records import Array
from stereoviz.sphere.image_circle import ImageCircle, find_image_circle
from stereoviz.sphere.mapping import thumbnail
from stereoviz.sphere.pair import View

USUAL_FOV_DEG: dict[LensKind | None, float] = {
    "panorama": 360,
    "fisheye": 180,
    "dual-fisheye": 190,
    "mirror": 220,
    "pinhole": 70,
}
_PREVIEW_SIDE = 640
_PREVIEW_ROWS = 256
_MAX_ZOOM = 8
_MARGIN = 0.01


@dataclass(frozen=True, eq=False)
class LensPreview:
    """One image mapped through `optics`: the covered part of the panorama in RGB, or else a `problem`.

    `ring` is the image circle in use, and `remark` holds any notices and warnings. If only one of the two
    images is a 2:1 panorama, `panorama` is its index and the other is previewed. Otherwise the left one is.
    """

    picture: DecodedImage | None
    optics: Optics
    ring: ImageCircle | None = None
    sphere: Array | None = None
    problem: str = ""
    remark: str = ""
    panorama: int | None = None

    @property
    def side(self) -> int:
        return int(self.panorama == 0)


def preview_steps(files: PairFiles, picture: DecodedImage | None, guess: bool) -> Job[LensPreview]:
    preview = LensPreview(picture, files.optics)
    try:
        preview = replace(preview, panorama=lone_panorama(files))
        path = (files.left, files.right)[preview.side]
        picture = picture or _read_reduced(path)
        frame = Frame(picture.colour, None, picture.width, picture.height)
        optics = _guess(frame, picture.lens) if guess else files.optics
        preview = replace(preview, picture=picture, optics=optics)
        half = frame.half(frame.lens_layout if optics.lens == "dual-fisheye" else optics.split, 0)
        preview = replace(preview, ring=optics.ring(half.ring()))
        cameras, _ = yield from calibration_steps((files.left, files.right), optics)
        steps = partial(view_steps, path, picture, None, cameras[preview.side], optics)
        records = list(steps(max_rows=_PREVIEW_ROWS))
        view = records[-1].value
        assert view is not None
        remark = " ".join(text for record in records if (text := record.notice or record.warning))
        preview = replace(preview, sphere=_covered_part(view, steps), remark=remark)
    except InputError as error:
        plain = isinstance(error, UnknownLensError) and not preview.optics.calibration
        preview = replace(
            preview, problem="This is not a 2:1 panorama. Choose its lens." if plain else str(error)
        )
    yield Progress(1.0, "Previewing the lens", preview)


def _covered_part(view: View, steps: Callable[..., Job[View]]) -> Array:
    """A narrow lens covers little of the panorama, so its part is mapped again at a higher resolution."""
    outline = view.image.outline
    seen = [np.flatnonzero(outline.max(axis=axis)) / outline.shape[1 - axis] for axis in (1, 0)]
    spans = [(max(each[0] - _MARGIN, 0), min(each[-1] + 2 * _MARGIN, 1)) for each in seen]
    zoom = min(round(1 / max(end - start for start, end in spans)), _MAX_ZOOM)
    if zoom < 2 or view.upright is not None:
        return thumbnail(view.image, view.upright, _PREVIEW_ROWS)
    image = finish(steps(max_rows=zoom * _PREVIEW_ROWS)).image
    box = tuple(
        slice(int(start * count), int(end * count))
        for (start, end), count in zip(spans, image.colour.shape, strict=False)
    )
    part = image.colour[box]
    return part if image.valid is None else np.where(image.valid[box][..., None], part, part // 4)


def _read_reduced(path: Path) -> DecodedImage:
    picture = read_image(path)
    shrink = min(_PREVIEW_SIDE / max(picture.colour.shape), 1)
    size = [max(round(side * shrink), 1) for side in picture.colour.shape[1::-1]]
    return replace(
        picture, colour=cv2.resize(picture.colour, size, interpolation=cv2.INTER_AREA), opaque=None
    )


def _guess(frame: Frame, tagged: ExifLens | None) -> Optics:
    """An initial guess for the user to confirm."""
    if frame.looks_dual_fisheye():
        return Optics(lens="dual-fisheye", fov_deg=USUAL_FOV_DEG["dual-fisheye"])
    if frame.is_two_to_one:
        return Optics()
    split = next((each for each in SPLITS if frame.looks_split(each)), None)
    half = frame.half(split, 0)
    lens: LensKind = "panorama" if half.width > 2 * half.height else "pinhole"
    if half.is_two_to_one:
        return Optics(split=split)
    if ring := find_image_circle(half.colour):
        lens = "mirror" if ring.inner else "fisheye"
    elif pinhole := tagged and tagged.camera(half.width, half.height):
        fov = float(np.degrees(2 * np.arctan(half.width / 2 / pinhole.fx)))
        return Optics(lens="pinhole", fov_deg=max(round(fov, 1), 1.0), split=split)
    elif half.width == half.height:
        lens = "fisheye"
    return Optics(lens=lens, fov_deg=USUAL_FOV_DEG[lens], split=split)
