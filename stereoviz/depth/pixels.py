"""From a plane for each cell to one for each pixel, which puts depth steps on the edges of the image."""

from functools import partial

import numpy as np

from stereoviz import parallel
from stereoviz.depth import cost
from stereoviz.depth.cells import Cells, edge_weights, steepness
from stereoviz.depth.labelling import choose_planes
from stereoviz.depth.proposals import nearby_planes
from stereoviz.depth.rectify import CELL
from stereoviz.progress import Job, Progress
from stereoviz.records import Array
from stereoviz.simd import LANES

f32 = np.float32

_STAGE = "Refining the edges"
_BAND, _OVERLAP = 32, 1
# As for cells: the pixels of disparity that cost the whole penalty, and how colour edges lower that.
_STEP, _EDGE, _EDGE_FLOOR = 2.1, 12, 0.18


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
