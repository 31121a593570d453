"""From a plane for each cell to one for each pixel, which puts depth steps on the edges of the image."""

from functools import partial

import cv2
import numpy as np

from stereoviz import parallel
from stereoviz.depth import cost
from stereoviz.depth.cells import Cells, edge_weights, steepness
from stereoviz.depth.consistency import fill_from_behind, round_trips
from stereoviz.depth.labelling import choose_planes
from stereoviz.depth.proposals import nearby_planes
from stereoviz.depth.rectify import CELL, CELL_CENTRES, Grid
from stereoviz.progress import Job, Progress
from stereoviz.records import Array
from stereoviz.simd import LANES
from stereoviz.sphere.auto_mask import AutoMask

f32 = np.float32

_STAGE = "Refining the edges"
_BAND, _OVERLAP = 32, 1
# As for cells: the pixels of disparity that cost the whole penalty, and how colour edges lower that.
_STEP, _EDGE, _EDGE_FLOOR = 1.7, 8, 0.1
# In pixels: the left-right errors up to which a plane is reliable, and is kept at all.
_RELIABLE_WITHIN, _KEPT_WITHIN = 1.0, 1.5
_EPIPOLE_MARGIN = 6
# A filled pixel's range is within this factor of that of the pixel whose plane it takes.
_MAX_FILL_RATIO = f32(2)
# Of the 11×11 pixels round a reliable one, at most this share are at a step; inconsistent ones count half.
_MAX_CLUTTER = 0.3
# The 11×11 cells round it have at least this confidence, counting only texture that varies along the row.
_MIN_SUPPORT = 0.03
# The squared difference between a pixel's two neighbours at which such texture counts half.
_HALF_GRADIENT = 4.0


def pixel_plane_steps(cells: Cells) -> Job[Array]:
    """Each pixel's choice among the planes of the cells round it: (rows, columns, 3)."""
    expected = cells.own.channels + cells.offset.repeat(CELL, 1).repeat(CELL, 2)
    planes, bands = np.empty((*cells.own.grid.shape, 3), f32), parallel.chunks(cells.shape[0], _BAND)
    for band, chosen in zip(bands, parallel.imap(partial(_choose, cells, expected), bands), strict=True):
        planes[CELL * band.start : CELL * band.stop] = chosen[CELL * _OVERLAP : -CELL * _OVERLAP, :, :3]
        yield Progress(band.start / cells.shape[0], _STAGE)
    yield Progress(1.0, _STAGE, planes)


def _choose(cells: Cells, expected: Array, band: slice) -> Array:
    grid, rows = cells.own.grid, cells.rows_round(band, _OVERLAP)
    pixel_rows = (CELL * rows[:, None] + np.arange(CELL)).ravel()
    candidates, seen = np.empty((len(rows), cells.shape[1], 3, LANES), f32), np.empty(LANES, f32)
    nearby_planes(cells.planes, cells.row_trig, cells.column_trig, f32(grid.pitch), rows, seen, candidates)
    costs = np.empty((len(pixel_rows), grid.shape[1], LANES), f32)
    cost.pixel_costs(
        expected, cells.other.channels, cells.tolerance, grid.row_trig, grid.column_trig, cells.angles, rows,
        candidates, cells.window_costs(rows, candidates), costs,
    )  # fmt: skip
    weights = edge_weights(cells.own.channels[:, pixel_rows], _EDGE, _EDGE_FLOOR)
    slopes = steepness(grid.column_trig[:, 1], _STEP * grid.pitch)
    return choose_planes(costs, candidates, grid.row_trig[pixel_rows], grid.column_trig, weights, slopes)


def check_pixels(cells: Cells, planes: Array, other_planes: Array, mask: AutoMask) -> Array:
    """Whether each pixel is reliable. Inconsistent `planes` are replaced."""
    grid, grey, around = cells.own.grid, cells.own.channels[0], (11, 11)
    partners, errors = round_trips(planes, grid, other_planes, cells.other.grid)
    columns = partners.clip(0, cells.other.grid.shape[1] - 1).astype(np.int32)
    errors[np.isnan(grey + np.take_along_axis(cells.other.channels[0], columns, axis=1))] = np.inf
    # The rig has no disparity, so what it hides from the other camera would be filled in at infinity.
    hidden = np.isnan(grey) | _near_rig(grid, mask)
    kept = (errors < _KEPT_WITHIN) & ~hidden
    fill_from_behind(kept, hidden, grid.row_trig, grid.column_trig, _MAX_FILL_RATIO, planes)

    consistent, at_step = kept & (errors < _RELIABLE_WITHIN), np.abs(cv2.Laplacian(partners, -1)) > 1
    clutter = cv2.blur(at_step + f32(0.5) * ~consistent, around)
    gradient = np.nan_to_num(cv2.Sobel(grey, -1, 1, 0, scale=0.25)) ** 2
    gradient = cv2.resize(gradient, cells.shape[::-1], interpolation=cv2.INTER_AREA)
    support = cv2.blur(cells.confidence() * gradient / (gradient + f32(_HALF_GRADIENT)), around)
    reliable = consistent & (clutter < _MAX_CLUTTER) & (grid.column_trig[:, 1] > _EPIPOLE_MARGIN * grid.pitch)
    reliable &= cv2.resize(support, grid.shape[::-1]) > _MIN_SUPPORT
    if cells.max_disparity < np.pi:
        # Whatever exceeds the limit is matched at the limit, in both views alike.
        angles = grid.origin + cells.other.grid.origin + grid.pitch * (np.arange(grid.shape[1]) + partners)
        reliable &= np.pi - angles < cells.max_disparity - _RELIABLE_WITHIN * grid.pitch / 2
    return reliable


def _near_rig(grid: Grid, mask: AutoMask) -> Array:
    """The cells that show the left view's rig, and their neighbours."""
    if mask.rig[0] is None:
        return np.zeros(grid.shape, bool)
    rows, columns = (np.arange(side)[CELL_CENTRES] for side in grid.shape)
    rig = mask.is_rig(grid.local_rays(rows[:, None], columns) @ grid.axes.T)
    return cv2.dilate(rig.view(np.uint8), np.ones((3, 3), np.uint8)).repeat(CELL, 0).repeat(CELL, 1) > 0
