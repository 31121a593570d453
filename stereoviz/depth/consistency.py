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
def fill_from_behind(consistent: Array, row_trig: Array, column_trig: Array, planes: Array) -> None:
    """Give other pixels the farther of the nearest consistent planes on their row: most are occluded."""
    columns = planes.shape[1]
    for i in range(len(planes)):
        before = -1
        for after in range(columns + 1):
            if after < columns and not consistent[i, after]:
                continue
            for j in range(before + 1, after if before >= 0 or after < columns else 0):
                first, second = before if before >= 0 else after, after if after < columns else before
                x, y = row_trig[i, 0] * column_trig[j, 1], row_trig[i, 1] * column_trig[j, 1]
                nearer = (planes[i, first, 0] - planes[i, second, 0]) * x
                nearer += (planes[i, first, 1] - planes[i, second, 1]) * y
                nearer += (planes[i, first, 2] - planes[i, second, 2]) * column_trig[j, 0]
                for axis in range(3):
                    planes[i, j, axis] = planes[i, second if nearer > 0 else first, axis]
            before = after
