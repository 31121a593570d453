"""The left-right check: following a site's plane to the other view, and that view's plane back."""

import numpy as np

from stereoviz.depth.rectify import Grid
from stereoviz.kernels import kernel
from stereoviz.records import Array
from stereoviz.sphere.sampling import arctan2

f32 = np.float32
_OUT_OF_VIEW = f32(99)


def round_trips(planes: Array, grid: Grid, other_planes: Array, other_grid: Grid) -> tuple[Array, Array]:
    """Each site's partner as a column of the other view, and by how many pixels it misses on its return.

    The planes are those of cells or of pixels, the same in both views.
    """
    step = grid.shape[0] // len(planes)
    row_trig, column_trig = (trig[step // 2 :: step].copy() for trig in (grid.row_trig, grid.column_trig))
    partners, errors = np.empty((2, *planes.shape[:2]), f32)
    origin, pitch = f32(other_grid.origin), f32(grid.pitch)
    _follow(planes, other_planes, row_trig, column_trig, origin, pitch, f32(step), partners, errors)
    return partners, errors


@kernel
def _follow(
    planes: Array,
    others: Array,
    row_trig: Array,
    column_trig: Array,
    origin: float,
    pitch: float,
    step: float,
    partners: Array,
    errors: Array,
) -> None:
    last = others.shape[1] - 1
    for i in range(len(planes)):
        cos_phi, sin_phi = row_trig[i, 0], row_trig[i, 1]
        for j in range(planes.shape[1]):
            cos, sin = column_trig[j, 0], column_trig[j, 1]
            x = (planes[i, j, 0] * cos_phi + planes[i, j, 1] * sin_phi) * sin + planes[i, j, 2] * cos - cos
            partners[i, j] = column = (arctan2(sin, x) - origin) / pitch
            site, error = (column + f32(0.5)) / step, _OUT_OF_VIEW
            if 0 <= site <= last + 1:
                scale = f32(1) / np.sqrt(x * x + sin * sin)
                other_cos, other_sin = x * scale, sin * scale
                # Either of the two nearest sites may hold the same surface.
                for shift in (-0.5, 0.5):
                    k = min(max(int(site + shift), 0), last)
                    back = (others[i, k, 0] * cos_phi + others[i, k, 1] * sin_phi) * other_sin
                    back += others[i, k, 2] * other_cos - other_cos
                    sine = (other_sin * cos - back * sin) / np.sqrt(back * back + other_sin * other_sin)
                    error = min(error, abs(sine) / pitch)
            errors[i, j] = error


@kernel
def fill_from_behind(
    consistent: Array, masked: Array, row_trig: Array, column_trig: Array, max_ratio: float, planes: Array
) -> None:
    """Give other pixels the farther of the nearest consistent planes on their row: most are occluded.

    A plane across a mask is used only if there is no other. One that would recede or approach by more than
    `max_ratio` stops there, as any slanted plane reaches infinity somewhere.
    """
    columns = planes.shape[1]
    for i in range(len(planes)):
        cos_phi, sin_phi = row_trig[i, 0], row_trig[i, 1]
        before, first_masked, last_masked = -1, columns, -1
        for after in range(columns + 1):
            if after < columns and not consistent[i, after]:
                if masked[i, after]:
                    first_masked, last_masked = min(first_masked, after), after
                continue
            for j in range(before + 1, after):
                cos, sin = column_trig[j, 0], column_trig[j, 1]
                joined_before, joined_after = (
                    before >= 0 and j < first_masked,
                    after < columns and j > last_masked,
                )
                farthest = f32(np.inf)
                for side in range(2):
                    k, joined = (after, joined_after) if side else (before, joined_before)
                    if not 0 <= k < columns or (not joined and (joined_before or joined_after)):
                        continue
                    px, py, pz = planes[i, k, 0], planes[i, k, 1], planes[i, k, 2]
                    radial = px * cos_phi + py * sin_phi
                    there = max(radial * column_trig[k, 1] + pz * column_trig[k, 0], f32(0))
                    here = radial * sin + pz * cos
                    limited = min(max(here, there / max_ratio), there * max_ratio)
                    if limited < farthest:
                        farthest = limited
                        if limited != here:
                            px, py, pz = limited * sin * cos_phi, limited * sin * sin_phi, limited * cos
                        planes[i, j, 0], planes[i, j, 1], planes[i, j, 2] = px, py, pz
            before, first_masked, last_masked = after, columns, -1
