"""The automatic mask of the open image pair: finding it, outlining it, and switching it off."""

from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from stereoviz.geometry.cameras import Equirectangular
from stereoviz.progress import Job, Progress, as_part
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair
from stereoviz.workspace.core.messages import Message, MessageButton
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.inputs.images import Inputs, posed_image_pair

AUTO_MASK = "auto-mask"
_STAGE = "Looking for the sky and the rig"
_OUTLINE_ROWS, _OUTLINE_STEP = 256, 3


@dataclass(frozen=True, eq=False)
class FoundMask:
    """What `image_pair` shows, in words, and each side's outlines as segments of rays, (count, 2, 3)."""

    image_pair: StereoPair | None = None
    description: str = ""
    outlines: tuple[Array, ...] = ()


def uses_auto_mask(state: State) -> bool:
    image_pair = state[Inputs].image_pair
    return image_pair is None or image_pair.auto_mask


def found_mask(state: State) -> FoundMask | None:
    """None until the mask of the image pair, with its present pose, is known."""
    found = state[FoundMask]
    return found if found.image_pair and found.image_pair is posed_image_pair(state) else None


def toggle_auto_mask(workspace: Workspace) -> None:
    if image_pair := workspace.state[Inputs].image_pair:
        with workspace.batch():
            workspace.dismiss(lambda message: message.topic == AUTO_MASK)
            workspace.update(Inputs, image_pair=replace(image_pair, auto_mask=not image_pair.auto_mask))


def find_auto_mask(workspace: Workspace) -> None:
    """A notice tells of it once, and not again after each change of the pose."""
    workspace.cancel(AUTO_MASK)
    image_pair = posed_image_pair(workspace.state)
    if image_pair is None or not image_pair.auto_mask:
        return

    def show(found: FoundMask) -> None:
        if found.description and not workspace.state[FoundMask].description:
            text = f"The automatic mask leaves out {found.description}, as outlined."
            workspace.post(Message(AUTO_MASK, text, button=MessageButton("Switch it off", toggle_auto_mask)))
        workspace.put(found)

    workspace.start(AUTO_MASK, _STAGE, partial(_find_steps, image_pair), on_done=show, quiet=True)


def _find_steps(image_pair: StereoPair) -> Job[FoundMask]:
    from stereoviz.depth.auto_mask import auto_mask_steps

    mask = yield from as_part(auto_mask_steps(image_pair), 0.0, 0.9)
    outlines = () if mask.empty else tuple(_outline(*both) for both in zip(mask.sky, mask.rig, strict=True))
    yield Progress(1.0, _STAGE, FoundMask(image_pair, mask.describe(image_pair), outlines))


def _outline(*regions: Array | None) -> Array:
    size, segments = np.array([2 * _OUTLINE_ROWS, _OUTLINE_ROWS]), [np.empty((0, 2, 2))]
    for region in (each for each in regions if each is not None):
        small = cv2.resize(region * np.uint8(255), size.tolist(), interpolation=cv2.INTER_AREA) > 127
        for contour in cv2.findContours(small.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
            points = contour[::_OUTLINE_STEP, 0]
            segments.append(np.stack([points, np.roll(points, -1, axis=0)], axis=1))
    ends = np.concatenate(segments)
    # The panorama's seam and poles are no outline.
    inner = ~((ends == 0) | (ends == size - 1)).any(axis=2).all(axis=1)
    return Equirectangular(*size.tolist()).ray_from_pixel(ends[inner])
