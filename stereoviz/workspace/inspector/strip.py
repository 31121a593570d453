"""The patch-and-atoms strip: each patch as the sum of its atoms and a residual, as in the paper's Fig. 3."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import cv2
import numpy as np

from stereoviz.io.exports.figures import Figure, Tile, TileRow
from stereoviz.records import Array
from stereoviz.workspace.core.state import State
from stereoviz.workspace.export.figures import correspondences_caveat
from stereoviz.workspace.inspector.close_ups import CloseUp
from stereoviz.workspace.inspector.inspection import Inspection, own_step_and_rho

if TYPE_CHECKING:
    from stereoviz.pursuit.explain import Step

STRIP = "Patches and atoms"
_PIXELS = 256
_FRACTION_BITS = 4


def grey_limit(steps: Sequence[Step]) -> float:
    """All images share one grey scale, so that a patch is visibly the sum of its parts."""
    return float(np.abs(steps[0].before).max())


def energy_shares(steps: Sequence[Step]) -> Array:
    """The fraction of each patch's energy that each step captures, then the residual's: (steps + 1, 2)."""
    parts = np.array([*(step.winner.parts for step in steps), steps[-1].after])
    return np.sum(parts**2, axis=-1) / np.sum(steps[0].before ** 2, axis=-1)


def strip_figure(state: State) -> Figure | None:
    if (own := own_step_and_rho(state)) is None:
        return None
    inspection, rows = state[Inspection], []
    steps = inspection.pursuits[own[1]]
    names = [*(f"atom {number + 1}" for number in range(len(steps))), "residual"]
    parts = [steps[0].before, *(step.winner.parts for step in steps), steps[-1].after]
    for side, (view, close_up) in enumerate(zip(inspection.patch_views, inspection.close_ups, strict=True)):
        assert close_up is not None
        shares = zip(names, energy_shares(steps)[:, side], strict=True)
        captions = ["whitened patch", *(f"{name}: {share:.0%}" for name, share in shares)]
        images = (view.image(part[side], grey_limit(steps), _PIXELS) for part in parts)
        tiles = Tile(_with_patch_outline(close_up), "photograph"), *map(Tile, images, captions)
        rows.append(TileRow(("Left", "Right")[side], tiles))
    return Figure((), caveat=correspondences_caveat(state), rows=tuple(rows))


def _with_patch_outline(close_up: CloseUp) -> Array:
    assert close_up.patch is not None
    photo = close_up.photo.copy()
    outline = np.rint((close_up.patch * len(photo) - 0.5) * 2**_FRACTION_BITS).astype(np.int32)
    for grey, width in ((0, 4), (255, 2)):
        cv2.polylines(photo, [outline], True, (grey,) * 3, width, cv2.LINE_AA, _FRACTION_BITS)
    return photo
